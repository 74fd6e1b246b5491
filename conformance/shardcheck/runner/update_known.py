"""Bringing a known-failures file up to date with a run, and keeping what people wrote in it."""

import re
from pathlib import Path

from shardcheck.files import read_text, write_text
from shardcheck.results.known_failures import KNOWN_FORMAT, numbered_lines
from shardcheck.runner.engine import Outcome

_NEW_REASON = "not looked into yet"


def refresh_known_failures(path: Path, outcome: Outcome) -> tuple[int, int]:
    """Drop stale entries and add each new failure. Returns how many were added and dropped."""
    old = read_text(path) if path.exists() else ""
    report, pairs = outcome.report, zip(outcome.entries, outcome.disproved, strict=True)
    needed = {
        entry.line for entries, disproved in pairs for entry in entries if entry not in disproved
    }
    dropped = {entry.line for disproved in outcome.disproved for entry in disproved} - needed
    lines = [line for number, line in numbered_lines(old.rstrip()) if number not in dropped]
    if not old.strip():
        lines = [
            "# Failures that shardcheck expects. The reason goes after #.",
            f"format {KNOWN_FORMAT}",
            "",
        ]
    added = []
    for one in report.implementations:
        name = re.sub(r"[\s#]", "_", one.name)
        scope = f" adapter={name}" if len(report.implementations) > 1 else ""
        for result in one.results:
            if result.status in ("must", "should"):
                added.append(f"{result.case} kind={result.reason}{scope}  # {_NEW_REASON}")
    ending = "\r\n" if "\r\n" in old else "\n"
    write_text(path, ending.join([*lines, *added]) + ending)
    return len(added), len(dropped)
