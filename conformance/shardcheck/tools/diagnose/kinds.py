"""Joining causes that are most likely one bug.

A library that checks nothing has one bug, not fifty, and one bug often shows in several
circumstances. A joined cause keeps all of its triggers.
"""

import re
from collections import defaultdict
from collections.abc import Hashable

from shardcheck.runner.patterns import FILL_FOR_DATA
from shardcheck.tools.diagnose.causes import Cause, Terms
from shardcheck.tools.diagnose.phrases import worth_saying
from shardcheck.tools.diagnose.search import harm_rank

_CIRCUMSTANCES = re.compile(
    r"absent-shard|empty-entries|overhang|several-requests|one-axis|.*>=[23]"
    r"|fill:(not-)?zero|writes:fill"
)
"""Traits that only give a bug the chance to show, when the trigger has something rarer too."""
_NEXT_TO_FILL = {"absent-shard", "empty-entries", "writes:fill", "fill:zero", "fill:not-zero"}
"""Data that is lost only beside these was most likely taken for the fill value."""
_ALIKE = {
    "^select:(list|points)$": "select",
    "^(inner|after):(gzip|zstd|blosc|crc32c)$": r"\2",
    "^index-checksum$": "crc32c",
    "^blosc-unaligned$": "blosc",
    "^d?type:(?!string).*": "type",
    "^fill:(nan-payload|signalling-nan)$": "fill:bits",
    "^(setting:[^:]+:[^:]+):.*": r"\1",
}
_SAME_CHECK = {
    "sharding.entry": "bytes.layout",
    "core.decoding": "bytes.layout",
    "zstd.format": "gzip.format",
    "blosc.format": "gzip.format",
}
"""Rules that a library checks in one place: a chunk's length, and a decompressor's verdict."""
_WHOLE_KIND = 5
"""With this many different rules unchecked in one way, they are reported together."""


def joined_by_kind(causes: list[Cause]) -> list[Cause]:
    """Join the causes that leave the same rule unchecked, or that leave many of a kind so."""
    kinds: dict[Hashable, list[Cause]] = defaultdict(list)
    for cause in causes:
        kinds[_kind(_most_general(cause, causes))].append(cause)
    groups: dict[Hashable, list[Cause]] = defaultdict(list)
    for kind, members in kinds.items():
        is_whole_kind = len({_broken_rule(cause) for cause in members}) >= _WHOLE_KIND
        is_whole_kind |= members[0].triggers[0].example.symptom == "crashes-on-invalid"
        for cause in members:
            groups[kind, None if is_whole_kind else _broken_rule(cause)].append(cause)
    return [_joined(group) for group in groups.values()]


def _most_general(cause: Cause, causes: list[Cause]) -> Cause:
    """The cause with the least of this one's rare traits that fails at the same kind of request."""

    def manner(one: Cause) -> Hashable:
        example = one.triggers[0].example
        return example.op, example.symptom, example.expected.expectation, example.traits.has("http")

    rare = _rare(cause)
    wider = [
        other
        for other in causes
        if _rare(other) < rare and _rare(other) - {"type"} and manner(other) == manner(cause)
    ]
    is_sound_data = not cause.triggers[0].example.recipe.fault
    return min(wider, key=lambda one: len(_rare(one))) if wider and is_sound_data else cause


def _kind(cause: Cause) -> Hashable:
    example = cause.triggers[0].example
    if example.traits.has("invalid-metadata"):
        return "invalid-metadata", example.symptom
    if example.traits.has("damaged") and example.expected.expectation != "values":
        return "damaged", example.symptom, example.op
    if example.traits.has("damaged"):  # It fails on damage in a shard that it was not asked for.
        return (
            "untouched",
            example.symptom,
            cause.triggers[0].terms & {"select:step", "select:list"},
        )
    # One mistake fails several oddities of a server, of a compressor's frames or of an arrangement.
    for term in cause.triggers[0].terms:
        if term.startswith(("server:", "framing:", "arrangement:")) and example.failure:
            family = (
                term.partition("-")[0] if term.startswith("framing:") else term.partition(":")[0]
            )
            is_fill = example.failure.pattern == FILL_FOR_DATA
            return family, example.harm, example.op, example.expected.expectation, is_fill
    terms, op = cause.triggers[0].terms, example.op
    if "near-fill" in terms:  # Values that look like the fill value come in many forms.
        return "near-fill", op, terms & {"type:complex", "other-nan"}
    rare = _rare(cause)
    is_about_fill = any(term.startswith("fill:") for term in rare)
    # Metadata is understood in the same way for every request.
    if is_about_fill or "transpose-decides-division" in rare or not example.expected.valid:
        return rare - {"type"}, example.symptom
    plain = frozenset(worth_saying(terms)) - {"rank>=2", "several-requests"}
    is_dropped = op == "write" and example.failure and example.failure.pattern == FILL_FOR_DATA
    if is_dropped and not rare and plain & _NEXT_TO_FILL:
        return "taken-for-fill"
    return rare or plain, op, example.traits.has("http"), example.symptom


def _rare(cause: Cause) -> Terms:
    """A trigger's telling traits, whatever the selection, type, setting or place of a codec."""
    terms = frozenset(worth_saying(cause.triggers[0].terms))
    for pattern, general in _ALIKE.items():
        terms = frozenset(re.sub(pattern, general, term) for term in terms)
    return frozenset(term for term in terms if not _CIRCUMSTANCES.fullmatch(term))


def _broken_rule(cause: Cause) -> frozenset[str]:
    if cause.triggers[0].example.expected.expectation == "values":
        return frozenset()
    rules = (
        term[len("breaks:") :] for term in cause.triggers[0].terms if term.startswith("breaks:")
    )
    return frozenset(_SAME_CHECK.get(rule, rule) for rule in rules)


def _joined(group: list[Cause]) -> Cause:
    shown = min(
        group,
        key=lambda cause: (
            harm_rank(cause.example),
            cause.example.expected.level,
            len(cause.terms),
        ),
    )
    triggers = [
        trigger
        for cause in sorted(group, key=lambda one: one is not shown)
        for trigger in cause.triggers
    ]
    failures = {name: one for cause in group for name, one in cause.failures.items()}
    return Cause(triggers, shown.example, shown.terms, shown.control, failures)
