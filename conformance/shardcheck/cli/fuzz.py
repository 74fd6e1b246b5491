"""`shardcheck fuzz`."""

import math
import secrets
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path

import click

from shardcheck.adapters.subjects import Subject
from shardcheck.cli import INTERRUPTED, options
from shardcheck.cli.progress import progress_bar
from shardcheck.fuzzing.campaign import Campaign, Plan, fuzz
from shardcheck.fuzzing.findings import save_finding
from shardcheck.reports.text import counted, one_line, printable

DEFAULT_EXAMPLES = 200
_REACH = (
    *("nested", "clipped", "empty-chunks", "absent-shard", "transpose-before", "codec-after"),
    *("index-start", "gaps", "grid:rectilinear", "partial", "write", "update", "http"),
    *("damaged", "invalid-metadata"),
)


@click.command("fuzz", cls=options.WithArgv)
@options.subject_options
@options.known_options
@click.option(
    "--seed", type=click.IntRange(0), metavar="N", help="Repeats a run. By default it is random."
)
@click.option(
    "--examples",
    type=click.IntRange(1),
    metavar="N",
    help=f"How many; {DEFAULT_EXAMPLES} unless --time is given.",
)
@click.option(
    "--time",
    "seconds",
    type=options.SECONDS,
    metavar="SECONDS",
    help="Stop searching after this long.",
)
@click.option(
    "--out",
    type=options.PATH,
    default="findings",
    metavar="DIR",
    help="Where failures are saved; findings by default.",
)
@click.option(
    "-x", "stop_at_first", is_flag=True, help="Stop searching once a batch has a failure."
)
@options.jobs_option
def command(
    subjects: list[Subject],
    strict: bool,
    seed: int | None,
    examples: int | None,
    seconds: float | None,
    out: Path,
    stop_at_first: bool,
    jobs: int,
    workdir: Path | None,
) -> None:
    """Generate arrays and requests, pair every writer with every reader, and shrink what fails."""
    if out.suffix.lower() == ".zip" or (out.exists() and not out.is_dir()):
        raise click.BadParameter(f"{out} is not a folder", param_hint="--out")
    seed = secrets.randbelow(10**6) if seed is None else seed
    plan = Plan(
        seed,
        examples or (None if seconds else DEFAULT_EXAMPLES),
        seconds,
        jobs,
        stop_at_first=stop_at_first,
        workdir=workdir,
    )
    click.echo(f"Seed {seed}")
    with progress_bar() as progress:
        campaign = fuzz(subjects, plan, progress)
    click.echo(printable("\n".join([*_reach(campaign), *_findings(campaign, out)])))
    if campaign.stopped == "interrupted":
        sys.exit(INTERRUPTED)
    if any(strict or finding.level == "must" for finding in campaign.findings):
        sys.exit(1)
    sys.exit(2 if campaign.stopped else 0)


def _reach(campaign: Campaign) -> Iterator[str]:
    tally = campaign.tally
    labels = [
        "the reference",
        *(one_line(f"{one.name} {one.version}") for one in campaign.identities[1:]),
    ]
    examples, relays = counted(tally.examples, "example"), counted(tally.relays, "array")
    yield f"Tried {examples}, and {relays} that all took turns at."
    yield "Reached: " + ", ".join(f"{tally.tags[tag]} {tag}" for tag in _REACH)
    for writer, label in enumerate(labels):
        readers = [
            f"{name} {count}"
            for reader, name in enumerate(labels)
            if (count := tally.pairs[writer, reader])
        ]
        if readers:
            yield f"Stores that {label} wrote, as met by: {', '.join(readers)}"
    for (player, reason), count in sorted(tally.known.items()):
        yield f"Known, {labels[player]}, {counted(count, 'time')}: {reason}"
    for identity in campaign.identities:
        yield from (
            f"Notice: {one_line(identity.name)}: {warning}" for warning in identity.warnings()
        )
    if campaign.stopped:
        yield f"Stopped early: {campaign.stopped}"


def _findings(campaign: Campaign, out: Path) -> Iterator[str]:
    for finding in campaign.findings:
        case_id, identity = (
            save_finding(campaign, finding, out),
            campaign.identities[finding.player],
        )
        names = campaign.subjects[finding.player].arguments or ("reference",)
        size = counted(math.prod(finding.definition.recipe.document["shape"]), "element")
        repeat = ["shardcheck", "run", *names, "--corpus", str(out), "-k", case_id, "--keep"]
        who = one_line(identity.name)
        yield f"\n{who} ({finding.level}): {finding.failure.reason}, in an array of {size}"
        yield f"  Tags: {' '.join(finding.case.tags)}"
        yield from (f"  > {line}" for line in finding.failure.detail.splitlines())
        yield f"  Saved: {out / case_id}"
        yield f"  Repeat: {shlex.join(repeat)}"
    findings = counted(len(campaign.findings), "finding")
    new = f"{counted(campaign.failures, 'new failure')}, shrunk to {findings}."
    yield f"\n{new if campaign.findings else 'No new failure.'}"
