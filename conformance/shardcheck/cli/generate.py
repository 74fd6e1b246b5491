"""`shardcheck generate`."""

import sys
from pathlib import Path

import click

from shardcheck.cases.filters import Filter
from shardcheck.cli import options
from shardcheck.text import printable
from shardcheck.tools.generate import check_corpus, write_corpus


@click.command("generate")
@click.argument("folder", type=options.PATH, metavar="DIR")
@click.option("--check", is_flag=True, help="Write nothing, and say how DIR differs.")
@options.filter_options
def command(folder: Path, check: bool, chosen: Filter) -> None:
    """Write the corpus, or the chosen cases and their twins, to DIR."""
    if not check:
        written, total = write_corpus(folder, chosen)
        click.echo(f"Wrote {written} of {total} cases to {folder}; any others were up to date.")
        return
    lines, is_same = check_corpus(folder, chosen)
    click.echo(printable("\n".join(lines)))
    sys.exit(0 if is_same else 1)
