"""What the reports have in common: counts, and failures ordered by the harm that they do."""

from collections import Counter
from collections.abc import Iterable, Sequence

from shardcheck.results.report import HARMS, Harm, ImplementationReport, Report, Result

HARM_TITLES: dict[Harm, str] = {
    "data-loss": "Stored data is lost or corrupted",
    "wrong-values": "Wrong values are read",
    "crash": "It crashes, hangs or breaks the protocol",
    "refuses-valid": "Valid data is refused",
    "accepts-invalid": "Invalid data is accepted, or what is stored is not what was asked for",
    "not-implemented": "Not implemented, by the library's own account",
}
_WORDS = {
    "pass": "passed",
    "must": "failed",
    "should": "failed a should",
    "known": "known failures",
    "declined": "passed by an allowed error",
    "skipped": "skipped",
}
_SKIPS = {
    "twin": "refused, but the twin did not pass",
    "control": "refused, but the control did not pass",
    "declined": "not created, which is allowed",
    "no-values": "accepted, but with no values to compare",
}


def families(report: Report) -> list[str]:
    """In the order in which they ran."""
    return list(
        dict.fromkeys(result.family for one in report.implementations for result in one.results)
    )


def totals(results: Iterable[Result]) -> str:
    """Such as "30 passed, 0 failed, 2 skipped"."""
    counts = Counter(map(_status, results))
    shown = (status for status in _WORDS if counts[status] or status in ("pass", "must"))
    return ", ".join(f"{counts[status]} {_WORDS[status]}" for status in shown)


def cell(results: Iterable[Result]) -> str:
    """Such as "30 ok, 2 known", for a table."""
    counts = Counter(map(_status, results))
    words = {
        "pass": "ok",
        "must": "FAIL",
        "should": "should",
        "known": "known",
        "declined": "declined",
        "skipped": "skip",
    }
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
        _SKIPS.get(result.skipped_because or "") or result.detail.partition(",")[0]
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


def by_harm(results: Sequence[Result]) -> list[tuple[Harm, list[Result]]]:
    """The failures that are not known, the most harmful first, and of those `must` first."""
    new = sorted(
        (one for one in results if one.status in ("must", "should")), key=lambda one: one.level
    )
    groups = [(harm, [one for one in new if _harm(one) == harm]) for harm in HARMS]
    return [(harm, members) for harm, members in groups if members]


def diagnose_command(one: ImplementationReport) -> str | None:
    """The command that finds the causes of an implementation's new failures, if it has any."""
    repeat = next(
        (r.repeat for r in one.results if r.repeat and r.status in ("must", "should")), None
    )
    if repeat is None:
        return None
    return repeat.replace("shardcheck run", "shardcheck diagnose", 1).rpartition(" -k ")[0]


def _status(result: Result) -> str:
    return "declined" if result.declined and result.outcome == "pass" else result.status


def _harm(result: Result) -> Harm:
    """Early reports do not record the harm, so there it is told from the reason."""
    by_reason: dict[str | None, Harm] = {
        "invalid-output": "data-loss",
        "wrong-data": "data-loss" if "write" in result.tags else "wrong-values",
        "refused": "refuses-valid",
        "accepted": "accepts-invalid",
    }
    return result.harm or by_reason.get(result.reason, "crash")
