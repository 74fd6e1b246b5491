"""`shardcheck run`."""

import sys
from pathlib import Path

import click

from shardcheck.adapters.implementations import Implementation
from shardcheck.cases.filters import Filter
from shardcheck.cases.load import files_of_corpus, load_cases
from shardcheck.cli import INTERRUPTED, options
from shardcheck.cli.progress import progress_bar
from shardcheck.errors import ShardcheckError
from shardcheck.files import check_outputs
from shardcheck.reports import write_reports
from shardcheck.reports.terminal import print_report
from shardcheck.runner.engine import Options, run
from shardcheck.runner.interrupts import uninterrupted
from shardcheck.runner.update_known import refresh_known_failures
from shardcheck.text import one_line


@click.command("run", cls=options.WithArgv)
@options.implementation_options
@options.exec_options
@options.known_options
@click.option(
    "--update-known-failures", is_flag=True, help="Write or refresh that file from this run."
)
@options.filter_options
@click.option(
    "--corpus", type=options.PATH, metavar="DIR", help="Other cases than the built-in ones."
)
@click.option(
    "--spec", type=options.SPEC, help="Hold adapters to this version, whatever they declare."
)
@click.option("-x", "exit_first", is_flag=True, help="Stop at the first failure that counts.")
@click.option("--keep", is_flag=True, help="Keep each case's files, and say where.")
@options.jobs_option
@options.report_options
def command(
    implementations: list[Implementation],
    chosen: Filter,
    corpus: Path | None,
    spec: str | None,
    strict: bool,
    exit_first: bool,
    keep: bool,
    jobs: int,
    workdir: Path | None,
    update_known_failures: Path | None,
    outputs: dict[str, Path],
    verbose: bool,
) -> None:
    """Run the corpus against built-in adapters, or against any program that speaks the protocol.

    NAME is zarr-python or tensorstore (both by default), zarr-python-fused, zarrs, zarrs-python,
    z5py, zarrita or reference.
    """
    cases = load_cases(corpus)
    inputs = [path for one in implementations for path in one.files]
    check_outputs(outputs.values(), [*inputs, update_known_failures, *files_of_corpus(corpus)])
    repeat = (*(["--corpus", str(corpus)] if corpus else []), *(["--spec", spec] if spec else []))
    settings = Options(jobs, spec, strict, exit_first, workdir, keep, repeat)
    with progress_bar() as progress:
        outcome = run(implementations, chosen.apply(cases), cases, settings, progress)
    report = outcome.report
    notes = [f"Kept the files of {name} in {folder}" for name, folder in outcome.kept.items()]
    try:  # Files come first, so that a closed pipe cannot lose them.
        with uninterrupted():
            write_reports(report, outputs, strict)
            if update_known_failures and report.complete:
                added, dropped = refresh_known_failures(update_known_failures, outcome)
                notes.append(f"{update_known_failures}: {added} entries added, {dropped} dropped.")
    finally:
        if Path("-") not in outputs.values():
            print_report(report, strict, verbose)
    for note in notes:
        click.echo(one_line(note), err=Path("-") in outputs.values())
    if outcome.was_interrupted or outcome.lost_adapter:
        sys.exit(INTERRUPTED if outcome.was_interrupted else 2)
    if update_known_failures and not report.complete:
        raise ShardcheckError(f"the run stopped early, so {update_known_failures} is unchanged")
    if report.is_at_fault(strict) and not update_known_failures:
        sys.exit(1)
    if not report.complete:
        raise ShardcheckError("the run stopped early, so not every case was examined")
    if all(r.outcome == "skipped" for one in report.implementations for r in one.results):
        raise ShardcheckError("every chosen case was skipped, so nothing was examined")
