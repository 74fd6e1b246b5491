"""`shardcheck list`."""

from collections import Counter
from pathlib import Path

import click

from shardcheck.cases.filters import Filter
from shardcheck.cases.load import load_cases
from shardcheck.cli import options
from shardcheck.ledger.clauses import clauses
from shardcheck.text import one_line


@click.command("list")
@click.argument(
    "what", type=click.Choice(["cases", "families", "tags", "clauses"]), default="cases"
)
@options.filter_options
@click.option(
    "--corpus",
    type=options.PATH,
    metavar="DIR",
    help="Use the cases in this folder, not the built-in ones.",
)
def command(what: str, chosen: Filter, corpus: Path | None) -> None:
    """List the chosen cases, or count them by family, tag or clause."""
    cases = chosen.matches(load_cases(corpus))
    if what == "cases":
        lines = [f"{case.id}  {case.purpose}" for case in cases]
    elif what == "clauses":
        counts = Counter(name for case in cases for name in case.clauses)
        lines = [f"{counts[c.id]:5}  {c.id}  ({c.level}) {c.says}" for c in clauses().values()]
    else:
        counts = Counter(
            name for case in cases for name in (case.tags if what == "tags" else [case.family])
        )
        lines = [f"{count:5}  {name}" for name, count in sorted(counts.items())]
    click.echo("\n".join(map(one_line, lines)))
