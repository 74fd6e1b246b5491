"""`shardcheck adapter`."""

import shlex
import sys
from pathlib import Path

import click

from shardcheck import adapters
from shardcheck.adapters.subjects import Subject
from shardcheck.cases.corpus import load_cases
from shardcheck.cli import options
from shardcheck.reports.text import printable
from shardcheck.running.benches import Workspace
from shardcheck.running.checkup import check_up
from shardcheck.running.pools import Pool

_STARTERS = {"python": "adapter.py.txt", "javascript": "adapter.mjs.txt"}


@click.group("adapter")
def command() -> None:
    """Print a starter adapter, or check a new one."""


@command.command("new")
@click.argument("language", type=click.Choice(list(_STARTERS)))
def new(language: str) -> None:
    """Print a short adapter that works as it stands."""
    click.echo(
        (Path(adapters.__file__).with_name("starters") / _STARTERS[language]).read_text("utf-8"),
        nl=False,
    )


@command.command("check", cls=options.WithArgv)
@options.subject_options
def check(subjects: list[Subject], workdir: Path | None) -> None:
    """Try an adapter one step at a time, and advise on what goes wrong."""
    if len(subjects) != 1:
        raise click.UsageError(
            "name one adapter, as in: shardcheck adapter check --cmd 'python adapter.py'"
        )
    problems = 0
    with Workspace(workdir) as workspace, Pool(subjects[0], workspace) as pool:
        for step in check_up(pool, load_cases()):
            problems += bool(step.problem)
            lines = [*step.problem.splitlines(), *[f"Advice: {step.advice}"] * bool(step.advice)]
            click.echo(
                printable(
                    "\n".join(
                        [
                            f"{'FAIL' if step.problem else 'ok  '}  {step.what}",
                            *(f"      {line}" for line in lines),
                        ]
                    )
                )
            )
        pool.close()
    if problems:
        click.echo(
            "\nIf the adapter is right, these are the library's faults: see `shardcheck run`."
        )
        sys.exit(1)
    click.echo(
        f"\nThe adapter works. Next: {shlex.join(['shardcheck', 'run', *subjects[0].arguments])}"
    )
