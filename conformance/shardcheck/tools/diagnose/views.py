"""A diagnosis for people: in a terminal, as Markdown for a tracker, and as a page."""

import itertools
import json
import re
from collections.abc import Iterator
from dataclasses import asdict

from shardcheck.reports.html import fill_template
from shardcheck.reports.summary import HARM_TITLES
from shardcheck.text import counted, markdown, one_line, printable
from shardcheck.tools.diagnose.document import CauseRecord, DiagnosisFile, ImplementationRecord

_NAMES_SHOWN = 8


def as_json(diagnosis: DiagnosisFile) -> str:
    """The published form."""
    return json.dumps(asdict(diagnosis), indent=1) + "\n"


def as_text(diagnosis: DiagnosisFile, verbose: bool) -> str:
    """A short list of each implementation's causes, or with `verbose` all that is known of each."""
    return printable(
        "\n\n".join("\n".join(_listing(one, verbose)) for one in diagnosis.implementations)
    )


def as_markdown(diagnosis: DiagnosisFile) -> str:
    """A section for each cause, which can be pasted into a bug report by itself."""
    parts = []
    for one in diagnosis.implementations:
        parts += [
            f"# {markdown(_label(one))}",
            markdown(_totals(one)),
            *map(markdown, _leftovers(one)),
        ]
        parts += [part for cause in one.causes for part in _bug_report(one, cause)]
    return "\n\n".join(parts) + "\n"


def as_html(diagnosis: DiagnosisFile) -> str:
    """One page that needs nothing else, and has no script."""
    sections = [
        {
            "label": _label(one),
            "totals": _totals(one),
            "leftovers": list(_leftovers(one, None)),
            "causes": one.causes,
        }
        for one in diagnosis.implementations
    ]
    return fill_template("diagnosis.html", sections=sections, harms=HARM_TITLES)


def _label(one: ImplementationRecord) -> str:
    return one_line(f"{one.name} {one.version}")


def _totals(one: ImplementationRecord) -> str:
    if not one.failures:
        return f"No case failed under version {one.spec}."
    return (
        f"{counted(one.failures, 'failure')} under version {one.spec} came to"
        f" {counted(len(one.causes), 'cause')}, found by {counted(one.experiments, 'experiment')}."
    )


def _leftovers(one: ImplementationRecord, most: int | None = _NAMES_SHOWN) -> Iterator[str]:
    if one.stopped:
        yield f"It stopped early: {one.stopped}."
    if one.unexplained:
        count = counted(len(one.unexplained), "failure")
        yield f"No cause was found for {count}: {_some(one.unexplained, most)}"
    if one.flaky:
        yield f"Flaky, since they did not fail again: {_some(one.flaky, most)}"


def _some(names: list[str], most: int | None = _NAMES_SHOWN) -> str:
    more = len(names) - len(names[:most])
    return ", ".join(names[:most]) + f" and {more} more" * bool(more)


def _listing(one: ImplementationRecord, verbose: bool) -> Iterator[str]:
    yield f"{_label(one)}: {_totals(one)}"
    for harm, group in itertools.groupby(enumerate(one.causes, 1), lambda pair: pair[1].harm):
        yield f"\n{HARM_TITLES[harm]}"
        for number, cause in group:
            yield f"{number:3}. {one_line(cause.title)}"
            count = counted(len(cause.cases), "failure")
            yield f"     {cause.level}, {count}; example: {cause.example}"
            if verbose:
                yield from (
                    f"       {line}".rstrip()
                    for text in _evidence(cause)
                    for line in text.splitlines()
                )
    yield from (
        f"\n{one_line(note)}" for note in _leftovers(one, None if verbose else _NAMES_SHOWN)
    )


def _evidence(cause: CauseRecord) -> Iterator[str]:
    yield from (
        f"{name}: {says}" for name, says in zip(cause.clauses, cause.requirements, strict=True)
    )
    yield from (f"> {line}" for line in cause.detail.splitlines())
    yield _control(cause)
    yield from filter(None, [cause.caveat, cause.metadata, cause.byte_map])
    yield f"Repeat: {one_line(cause.repeat)}\n "


def _control(cause: CauseRecord) -> str:
    if not cause.control:
        return "No case that differs in one thing passes."
    return f"The control, {cause.control}, passes. It differs only in that {cause.difference}."


def _bug_report(one: ImplementationRecord, cause: CauseRecord) -> Iterator[str]:
    yield f"## {markdown(cause.title)}"
    yield markdown(f"{HARM_TITLES[cause.harm]} in {_label(one)}. The level is {cause.level}.")
    pairs = zip(cause.clauses, cause.requirements, strict=True)
    yield "**What the specification requires**\n\n" + "\n".join(
        f"- `{name}`: {markdown(says)}" for name, says in pairs
    )
    yield from [markdown(cause.caveat)] if cause.caveat else []
    yield f"**What happens**\n\n{_fenced(cause.detail)}"
    if picture := cause.picture:
        rows = (("Expected", picture["expected"]), ("Actual", picture["actual"]))
        yield _fenced(
            "\n".join(
                f"{title}:\n" + "\n".join(" ".join(row) for row in cells) for title, cells in rows
            )
        )
    yield markdown(_control(cause))
    yield f"**The example's zarr.json**\n\n{_fenced(cause.metadata, 'json')}"
    yield from [f"**Its bytes**\n\n{_fenced(cause.byte_map)}"] if cause.byte_map else []
    yield f"**To repeat it**\n\n{_fenced(cause.repeat, 'sh')}"
    yield markdown(
        f"It explains {counted(len(cause.cases), 'failing case')}: {_some(cause.cases)}."
    )


def _fenced(text: str, language: str = "text") -> str:
    """A block of code whose fence is longer than any run of backticks inside it."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{printable(text)}\n{fence}"
