"""The command line of scripts/matrix."""

import sys
import tempfile
from pathlib import Path

import click

from matrix_site.libraries import RUN, is_installed, load, measure
from matrix_site.pages import write_picture, write_site
from shardcheck.cases.load import load_cases
from shardcheck.errors import ShardcheckError
from shardcheck.peers import PEERS
from shardcheck.text import printable

FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(PEERS)), metavar="[NAME]...")
@click.option("--out", type=FOLDER, default="site", help="Where the site goes; site by default.")
@click.option(
    "--results",
    type=FOLDER,
    help="Keep each library's results in this folder, and reuse those that are there already.",
)
@click.option("--family", "families", multiple=True, help="Run only the cases of this family.")
@click.option("--time", "seconds", default=600.0, help="Seconds allowed for each diagnosis.")
@click.option("--picture", type=click.Path(path_type=Path), help="Also write a PNG of the matrix.")
@click.option(
    "--update-known-failures",
    "updates_known",
    is_flag=True,
    help="Bring the built-in list of each library that is diagnosed up to date.",
)
def main(
    names: tuple[str, ...],
    out: Path,
    results: Path | None,
    families: tuple[str, ...],
    seconds: float,
    picture: Path | None,
    updates_known: bool,
) -> None:
    """Run and diagnose built-in adapters, and build a site that shows them against features.

    With no NAME, it takes every adapter that is installed or that has results already.
    """
    options = [word for family in families for word in ("--family", family)]
    corpus = {case.id: case for case in load_cases()}
    with tempfile.TemporaryDirectory() as scratch:
        folders = {name: (results or Path(scratch)) / name for name in names or PEERS}
        libraries = []
        for name, folder in folders.items():
            if names or (folder / RUN).exists() or is_installed(name):
                measure(name, folder, options, seconds, updates_known)
                libraries.append(load(name, folder, corpus))
            else:
                click.echo(f"{name} is left out. To add it: shardcheck install {name}", err=True)
    write_site(libraries, out)
    if picture:
        write_picture(out, picture)
    click.echo(f"The matrix of {len(libraries)} libraries is at {out / 'index.html'}")


try:
    main(prog_name="scripts/matrix")
except (ShardcheckError, OSError) as error:
    click.echo(f"scripts/matrix: {printable(str(error))}", err=True)
    sys.exit(2)
