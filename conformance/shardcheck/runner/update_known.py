"""Bringing a known-failures file up to date with a run, and keeping what people wrote in it."""

import re
from collections.abc import Sequence
from pathlib import Path

from shardcheck.files import read_text, write_text
from shardcheck.results.known_failures import numbered_lines
from shardcheck.runner.engine import Outcome

NEW_REASON = "not looked into yet"


def refresh_known_failures(
    path: Path, outcome: Outcome, causes: Sequence[Sequence[str]] = ()
) -> tuple[int, int]:
    """Drop stale entries and add each new failure. Returns how many were added and dropped.

    `causes` has, for each implementation, the lines that a diagnosis found. They take the place
    of lines for single cases that nobody has looked into.
    """
    old = read_text(path) if path.exists() else ""
    report, pairs = outcome.report, zip(outcome.entries, outcome.disproved, strict=True)
    needed = {
        entry.line for entries, disproved in pairs for entry in entries if entry not in disproved
    }
    dropped = {entry.line for disproved in outcome.disproved for entry in disproved} - needed
    added = []
    for number, one in enumerate(report.implementations):
        name = re.sub(r"[\s#]", "_", one.name)
        scope = f" adapter={name}" if len(report.implementations) > 1 else ""
        new = [result for result in one.results if result.outcome == "fail" and not result.known]
        lines = [f"{result.case} kind={result.reason}  # {NEW_REASON}" for result in new]
        if causes:
            ran, lines = {result.case for result in one.results}, list(causes[number])
            dropped |= {
                e.line
                for e in outcome.entries[number]
                if e.reason == NEW_REASON and e.terms[0] in ran
            }
        added += [line.replace("  #", f"{scope}  #", 1) for line in lines]
    kept = [line for number, line in numbered_lines(old.rstrip()) if number not in dropped]
    if not old.strip():
        kept = ["# Failures that shardcheck expects. The reason goes after #.", "format 1", ""]
    if any(
        line.startswith("when ") for line in added
    ):  # So that an older release says why it stops.
        kept = [re.sub(r"^(\W*format\W+)1\b", r"\g<1>2", line) for line in kept]
    ending = "\r\n" if "\r\n" in old else "\n"
    write_text(path, ending.join([*kept, *added]) + ending)
    return len(added), len(dropped)
