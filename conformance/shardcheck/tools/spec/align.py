"""Working out which block of the new text is which block of the old text."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from shardcheck.tools.spec.blocks import Block

_ALIKE_IN_PLACE = 0.35
_ALIKE_ELSEWHERE = 0.6
"""The share of their words that two sentences need in common, to be taken for one sentence."""


@dataclass(eq=False)
class Pair:
    """A block before and after. One side is None if it was added or removed."""

    page: str
    old: Block | None
    new: Block | None
    gap: int | None = None
    """Which run of differences it lies in. None if it is unchanged and in its old place."""
    near: Block | None = None
    """For a removal, the block of the new text that is nearest to where it was."""


def align(old: dict[str, list[Block]], new: dict[str, list[Block]]) -> list[Pair]:
    """Pair the blocks of several pages. Those of each new page come in their order."""
    pairs = [
        pair
        for page in {**new, **old}
        for pair in _in_sequence(page, old.get(page, []), new.get(page, []))
    ]
    gone = [pair for pair in pairs if not pair.new]
    come = [pair for pair in pairs if not pair.old]
    _join_equal(gone, come, lambda pair, block: (pair.page, block.section, block.fingerprint))
    _join_equal(gone, come, lambda _, block: block.fingerprint)
    _join_alike(gone, come)
    _join_pins(gone, come, lambda pair, block: (pair.page, pair.gap, block.section))
    _join_pins(gone, come, lambda pair, _: (pair.page, pair.gap))
    return [pair for pair in pairs if pair.old or pair.new]


def clauses_of(blocks: Iterable[Block | None]) -> tuple[str, ...]:
    """The clauses of several blocks, each once."""
    return tuple(dict.fromkeys(name for block in blocks if block for name in block.clauses))


def _in_sequence(page: str, old: list[Block], new: list[Block]) -> Iterator[Pair]:
    marks = [[block.fingerprint for block in blocks] for blocks in (old, new)]
    steps = SequenceMatcher(None, marks[0], marks[1], autojunk=False).get_opcodes()
    for gap, (step, low, high, first, last) in enumerate(steps):
        if step == "equal":
            yield from (
                Pair(page, *two) for two in zip(old[low:high], new[first:last], strict=True)
            )
        else:
            around = new[max(first - 1, 0) : first + 1]
            for block in old[low:high]:
                near = [other for other in around if other.section == block.section] or around
                yield Pair(page, block, None, gap, near[0] if near else None)
            yield from (Pair(page, None, block, gap) for block in new[first:last])


_Key = Callable[[Pair, Block], Hashable]


def _groups(gone: list[Pair], come: list[Pair], key: _Key) -> list[tuple[list[Pair], list[Pair]]]:
    """The removals and additions that are still unpaired, grouped by a key."""
    groups = defaultdict[Hashable, tuple[list[Pair], list[Pair]]](lambda: ([], []))
    for pair in gone:
        if pair.old:
            groups[key(pair, pair.old)][0].append(pair)
    for pair in come:
        if pair.new and not pair.old:
            groups[key(pair, pair.new)][1].append(pair)
    return list(groups.values())


def _join(removal: Pair, addition: Pair) -> None:
    addition.old, removal.old = removal.old, None


def _join_equal(gone: list[Pair], come: list[Pair], key: _Key) -> None:
    for removals, additions in _groups(gone, come, key):
        for removal, addition in zip(removals, additions, strict=False):
            _join(removal, addition)


def _join_alike(gone: list[Pair], come: list[Pair]) -> None:
    """Pair blocks of one page by their words, the most alike first."""
    candidates = []
    for removals, additions in _groups(gone, come, lambda pair, _: pair.page):
        words = {pair: _words(pair.old or pair.new) for pair in removals + additions}
        for removal in (pair for pair in removals if words[pair]):
            for addition in additions:
                ours, theirs = words[removal], words[addition]
                share = 2 * len(ours & theirs) / (len(ours) + len(theirs))
                if share >= (_ALIKE_IN_PLACE if removal.gap == addition.gap else _ALIKE_ELSEWHERE):
                    candidates.append((share, removal, addition))
    for _, removal, addition in sorted(candidates, key=lambda candidate: -candidate[0]):
        old, new = removal.old, addition.new
        if old and new and old.form == new.form and not addition.old:
            _join(removal, addition)


def _words(block: Block | None) -> set[str]:
    return set(re.findall(r"\w+", block.text.lower())) if block else set()


def _join_pins(gone: list[Pair], come: list[Pair], key: _Key) -> None:
    """A pin has no words, so it is paired with whatever normative text took its place."""
    pins = [pair for pair in gone if pair.old and not pair.old.text]
    normative = [pair for pair in come if pair.new and pair.new.is_normative]
    for removals, additions in _groups(pins, normative, key):
        if len(removals) == len(additions):
            for removal, addition in zip(removals, additions, strict=True):
                _join(removal, addition)
        elif additions and removals and (first := removals[0].old):
            merged = replace(first, key_words=None, clauses=clauses_of(p.old for p in removals))
            for pair in removals:
                pair.old = None
            for pair in additions:
                pair.old = merged
