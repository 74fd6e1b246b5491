"""Checking a new adapter one step at a time, with advice for the usual slips."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from shardcheck.adapters.base import StartupError
from shardcheck.cases.case import Case
from shardcheck.protocol.identity import FEATURES, OPTIONAL
from shardcheck.results.report import Failure
from shardcheck.runner.pool import Pool

_ORDER = "The data file holds the selected elements in C order, little-endian, with no header."
_BASICS = (
    ("reads a whole array", ("index/baseline", "index/at-end"), _ORDER),
    (
        "reads part of one",
        ("baseline/selection-ranges-holes", "selection/ranges-plain"),
        f"`stop` is exclusive. {_ORDER}",
    ),
    (
        "hands big-endian data over as little-endian",
        ("types/uint16-big-endian",),
        "The data file is little-endian whatever the array's own byte order.",
    ),
    (
        "reports a failure and lives on",
        ("metadata/unknown-data-type",),
        'Catch the library\'s errors, and answer with "status": "error".',
    ),
)
_SILENCE = "If it works by hand, it may be buffering: flush standard output after each reply."


@dataclass(frozen=True)
class Step:
    """One thing checked."""

    what: str
    problem: str = ""
    advice: str = ""


def check_up(pool: Pool, cases: Sequence[Case]) -> Iterator[Step]:
    """Stop at the first basic step that fails, since the rest would only repeat it."""
    pool.warm_up()
    identity, by_id = pool.identity, {case.id: case for case in cases}
    capabilities = identity.capabilities
    yield Step(f"says hello as {identity.name} {identity.version}, for version {capabilities.spec}")
    for warning in identity.warnings():
        yield Step(
            "declares only what exists",
            warning,
            f"Features: {', '.join(FEATURES)}. Lacks: {', '.join(OPTIONAL)}.",
        )

    def attempt(what: str, candidates: Sequence[Case], advice: str) -> Step:
        """A library may have a real fault in one case, so any of a few will do."""
        failures = []
        for case in candidates:
            trial = pool.examine(case, case.versions[capabilities.spec].expectation)
            if not trial.failure:
                return Step(what)
            failures.append(_failed(what, case, trial.failure, trial.stderr, advice))
        return failures[0]

    for number, (what, names, advice) in enumerate(_BASICS):
        if runnable := [
            by_id[name] for name in names if not capabilities.missing(by_id[name].needs)
        ]:
            step = attempt(what, runnable, advice)
            yield step
            if step.problem and number == 0:
                return
    plain = [
        case
        for case in cases
        if case.versions[capabilities.spec].valid and not capabilities.missing(case.needs)
    ]
    for need in (need for need in (*FEATURES, *OPTIONAL) if capabilities.has(need)):
        users = sorted(
            (case for case in plain if need in case.needs), key=lambda case: _oddness(case, need)
        )
        where = (
            f'take "{need}" out of "features"' if need in FEATURES else f'add "{need}" to "lacks"'
        )
        advice = f"If the library does not have this, {where}, and those cases will be skipped."
        try:
            yield (
                attempt(f"has {need}", users[:2], advice)
                if users
                else Step(f"has {need}, which cannot be tried")
            )
        except StartupError as error:
            yield Step("starts again after a failure", str(error))
            return


def _oddness(case: Case, need: str) -> tuple[bool, int, int]:
    """Prefer a case that needs little else, has data, and uses the commonest kind of index."""
    unusual = [
        tag
        for tag in case.tags
        if tag.startswith(("index-", "nested", "codec-after", "transpose-before", "empty-sel"))
    ]
    others = set(case.needs) - {need, "codec:crc32c"}
    return (
        len(case.store) == 1 and "write" not in case.needs,
        len(unusual) + 2 * len(others),
        len(case.tags),
    )


def _failed(what: str, case: Case, failure: Failure, stderr: str, advice: str) -> Step:
    if "bytes swapped" in failure.detail:
        advice = "The byte order is wrong: the data file is always little-endian."
    elif failure.reason == "timeout":
        advice = _SILENCE
    elif failure.reason == "protocol":
        advice = "Standard output is for one line of JSON for each request. Log to standard error."
    said = f"\nIts standard error: {stderr[-600:]}" if stderr else ""
    return Step(what, f"{case.id}: {failure.detail}{said}", advice)
