"""`shardcheck spec`."""

import os
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import click

from shardcheck.cases.case import Case
from shardcheck.cases.load import load_cases
from shardcheck.cli import options
from shardcheck.files import write_text
from shardcheck.ledger.clauses import cite
from shardcheck.results.report import read_report
from shardcheck.text import counted, markdown, one_line
from shardcheck.tools.spec.check import Remark, review
from shardcheck.tools.spec.diff import Difference, behaviour, difference
from shardcheck.tools.spec.pins import load_pins, save_pins

_CHECKOUT = click.argument("checkout", type=options.PATH)
_PINS = click.option(
    "--pins",
    type=options.PATH,
    metavar="DIR",
    help="A folder of pins that override the built-in ones.",
)
_MARKDOWN = click.option(
    "--markdown", "summary", type=options.PATH, metavar="FILE", help="Write a summary as Markdown."
)
_CASES_NAMED = 4

Outline = list[tuple[int, str]]
"""Lines, each with its depth. Depth 0 is a heading."""


@click.group("spec")
def command() -> None:
    """Check and compare versions of the specification."""


@command.command("check")
@_CHECKOUT
@_PINS
@_MARKDOWN
def check(checkout: Path, pins: Path | None, summary: Path | None) -> None:
    """Say which normative paragraphs of a zarr-specs checkout differ from the pinned text."""
    found, cases = review(checkout, load_pins(pins)), load_cases()
    failing = [remark for remark in found.remarks if remark.fails]
    paragraphs = counted(sum(map(len, found.pins.values())), "normative paragraph")
    outline = [
        (0, f"The text says it is version {found.declared}, and is held against {found.baseline}")
    ]
    outline.append(
        (1, f"{paragraphs} read, {counted(found.examples, 'JSON example')} fed to the reference")
    )
    for title, remarks in (
        ("Notes", [r for r in found.remarks if not r.fails]),
        ("To review", failing),
    ):
        outline += [(0, title)] * bool(remarks) + [
            line for remark in remarks for line in _remark(remark, cases)
        ]
    advice = "After review, update the clauses and cases, then run: shardcheck spec pin CHECKOUT"
    _show(
        [
            *outline,
            (
                0,
                f"{counted(len(failing), 'change')} to review. {advice}"
                if failing
                else "No normative text has changed.",
            ),
        ],
        summary,
    )
    if os.environ.get("GITHUB_ACTIONS") == "true":
        for remark in found.remarks:
            click.echo(_annotation(remark, cases))
    sys.exit(1 if failing else 0)


@command.command("pin")
@_CHECKOUT
@_PINS
def pin(checkout: Path, pins: Path | None) -> None:
    """Accept a checkout's text as the version that it names. Paragraphs keep their clauses."""
    found = review(checkout, load_pins(pins))
    click.echo(f"Pinned version {found.declared} in {save_pins(pins, found.declared, found.pins)}.")
    if any("is new" in remark.what for remark in found.remarks):
        click.echo(
            "New paragraphs have no clause yet: name theirs in that file, if they bear on shards."
        )


@command.command("diff")
@click.argument("old", type=options.SPEC)
@click.argument("new", type=options.SPEC)
@click.argument("reports", nargs=-1, type=options.PATH, metavar="[REPORT.json]...")
@_MARKDOWN
@click.option("-v", "--verbose", is_flag=True, help="Keep every case's purpose beside its id.")
def diff(
    old: str, new: str, reports: tuple[Path, ...], summary: Path | None, verbose: bool
) -> None:
    """Say what changes between two versions, and what implementations make of it."""
    implementations = [one for path in reports for one in read_report(path).implementations]
    found = difference(old, new, load_cases())
    outline = list(_difference(found, old, new, verbose))
    outline += [(0, f"With the arrays that {new} newly allows")] * bool(implementations)
    for one in implementations:
        worst, counts = behaviour(one, found.newly_valid)
        outline.append((1, f"{one.label} {worst}"))
        outline += [
            (2, f"{counted(count, 'case')}: {what}") for what, count in counts.most_common()
        ]
    _show(outline, summary)
    sys.exit(1 if found.broken else 0)


def _difference(found: Difference, old: str, new: str, verbose: bool) -> Iterator[tuple[int, str]]:
    yield 0, f"Clauses, from {old} to {new}"
    yield from ((1, f"dropped {cite(clause.id)}") for clause in found.dropped)
    yield from ((1, f"added {cite(clause.id)}") for clause in found.added)
    yield 0, f"{counted(len(found.changed), 'case')} with another expectation"

    def shift(case: Case) -> str:
        return " -> ".join(
            f"{case.versions[v].level} {case.versions[v].expectation}" for v in (old, new)
        )

    for change, count in Counter(map(shift, found.changed)).items():
        yield 1, f"{change}: {count}"
        yield from (
            (2, f"{case.id}  {case.purpose * verbose}".rstrip())
            for case in found.changed
            if shift(case) == change
        )
    if found.broken:
        yield (
            0,
            f"NOT compatible: these cases of {old} lose their bytes or values under {new}",
        )
        yield from ((1, name) for name in found.broken)
    else:
        yield (
            0,
            f"Compatible: run under both, all {found.kept} cases that are valid under {old}"
            " keep their bytes and values",
        )


def _citing(remark: Remark, cases: list[Case]) -> Iterator[tuple[str, str]]:
    for name in remark.clauses:
        ids = [case.id for case in cases if name in case.clauses]
        yield (
            name,
            counted(len(ids), "case")
            + (f", such as {', '.join(ids[:_CASES_NAMED])}" if ids else ""),
        )


def _remark(remark: Remark, cases: list[Case]) -> Iterator[tuple[int, str]]:
    yield 1, f"{remark.path}:{remark.line}: {remark.what}"
    for name, covered in _citing(remark, cases):
        yield from ((2, cite(name)), (3, covered))
    if remark.fails and not remark.clauses:
        yield 2, "No clause or case rests on it."


def _annotation(remark: Remark, cases: list[Case]) -> str:
    """A workflow command. Its path is relative to the repository, wherever that is checked out."""
    lines = [remark.what, *(f"{name}: {covered}" for name, covered in _citing(remark, cases))]
    message = "%0A".join(one_line(line).replace("%", "%25") for line in lines)
    kind = "error" if remark.fails else "notice"
    return f"::{kind} file={remark.path},line={remark.line},title=shardcheck::{message}"


def _show(outline: Outline, summary: Path | None) -> None:
    click.echo("\n".join("  " * depth + one_line(text) for depth, text in outline))
    if summary:
        lines = (
            f"{'  ' * (depth - 1)}- {markdown(text)}" if depth else f"\n### {markdown(text)}\n"
            for depth, text in outline
        )
        write_text(summary, "\n".join(lines).lstrip() + "\n")
