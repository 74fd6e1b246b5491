"""What the reports have in common: counts, and failures grouped into problems."""

import itertools
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from shardcheck.results.report import ImplementationReport, Report, Result

_WORDS = {
    "pass": "passed",
    "must": "failed",
    "should": "failed a should",
    "known": "known failures",
    "skipped": "skipped",
}
_PRECISION = 0.75


@dataclass(frozen=True)
class Problem:
    """Failures that probably have one cause."""

    title: str
    results: list[Result]


def families(report: Report) -> list[str]:
    """In the order in which they ran."""
    return list(
        dict.fromkeys(result.family for one in report.implementations for result in one.results)
    )


def totals(results: Iterable[Result]) -> str:
    """Such as "30 passed, 0 failed, 2 skipped"."""
    counts = Counter(result.status for result in results)
    shown = (status for status in _WORDS if counts[status] or status in ("pass", "must"))
    return ", ".join(f"{counts[status]} {_WORDS[status]}" for status in shown)


def cell(results: Iterable[Result]) -> str:
    """Such as "30 ok, 2 known", for a table."""
    counts = Counter(result.status for result in results)
    words = {"pass": "ok", "must": "FAIL", "should": "should", "known": "known", "skipped": "skip"}
    return ", ".join(f"{counts[status]} {word}" for status, word in words.items() if counts[status])


def notes(one: ImplementationReport) -> list[str]:
    """What a reader has to know besides the results."""
    return [
        *([f"Stopped early: {one.stopped}"] if one.stopped else []),
        *(f"Stale known failure, which no longer fails that way: {entry}" for entry in one.stale),
        *(f"Notice: {warning}" for warning in one.warnings),
    ]


def known_reasons(one: ImplementationReport) -> list[tuple[str, int]]:
    """Each reason for a known failure, and how many cases it covers."""
    return Counter(
        r.known_because or "no reason given" for r in one.results if r.known
    ).most_common()


def skip_reasons(one: ImplementationReport) -> str:
    """Why cases were skipped, in a line."""
    reasons = Counter(
        "twin did not pass" if " twin " in result.detail else result.detail.partition(",")[0]
        for result in one.results
        if result.outcome == "skipped"
    )
    return "; ".join(f"{count} {reason}" for reason, count in reasons.most_common())


def http_cost(one: ImplementationReport) -> str:
    """What was fetched against the least possible, over the HTTP cases that passed."""
    pairs = [(result.cost, result.least) for result in one.results if result.cost and result.least]
    sums = [
        sum(pair[side][unit] for pair in pairs) for side in (0, 1) for unit in ("requests", "bytes")
    ]
    return (
        "{0:,} requests for {1:,} bytes; the least is {3:,} bytes, in {2:,} requests".format(*sums)
        if pairs
        else ""
    )


def problems(results: Sequence[Result]) -> list[Problem]:
    """Group new failures under the tags that best tell them from the passes. `must` comes first."""
    passed = [result for result in results if result.outcome == "pass"]
    left = [result for result in results if result.status in ("must", "should")]
    passes = (
        Counter(tags for result in passed for tags in _combinations(result)) if left else Counter()
    )
    found = []
    while left:
        fails = Counter(tags for result in left for tags in _combinations(result))
        share = {tags: count / (count + passes[tags]) for tags, count in fails.items() if count > 1}
        telling = [tags for tags in share if share[tags] >= _PRECISION]
        if not telling:
            break
        best = max(telling, key=lambda tags: (fails[tags] * share[tags] ** 4, -len(tags)))
        members = [result for result in left if set(best) <= set(result.tags)]
        found.append(Problem(f"tagged {' + '.join(best)}, where {passes[best]} pass", members))
        left = [result for result in left if not set(best) <= set(result.tags)]
    for family, reason in dict.fromkeys((result.family, result.reason) for result in left):
        members = [result for result in left if (result.family, result.reason) == (family, reason)]
        found.append(Problem(f"in {family}, {reason}", members))
    for problem in found:
        problem.results.sort(key=lambda result: (result.level != "must", not result.wrong_values))
    return sorted(found, key=lambda problem: problem.results[0].level != "must")


def _combinations(result: Result) -> list[tuple[str, ...]]:
    return [*((tag,) for tag in result.tags), *itertools.combinations(sorted(result.tags), 2)]
