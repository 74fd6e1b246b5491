"""`shardcheck validate`."""

import json
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import click

from shardcheck.cli import options
from shardcheck.cli.progress import progress_bar
from shardcheck.files import write_text
from shardcheck.text import counted, one_line
from shardcheck.tools.validate.api import NodeReport, validate
from shardref import Limits
from shardref.core.versions import RELEASED


@click.command("validate")
@click.argument("location")
@click.option("--index-only", is_flag=True, help="Fetch nothing but indexes.")
@click.option(
    "--values",
    type=options.PATH,
    metavar="FILE.npy",
    help="Also compare the array with these values.",
)
@click.option(
    "--strict",
    is_flag=True,
    help="Fail on a warning, a need for the draft, or anything left unchecked.",
)
@click.option(
    "--json", "json_file", type=options.PATH, metavar="FILE", help="Write the result as JSON."
)
@options.store_options
@options.limit_options
@options.jobs_option
def command(
    location: str,
    index_only: bool,
    values: Path | None,
    strict: bool,
    json_file: Path | None,
    store_options: dict[str, str],
    limits: Limits,
    jobs: int,
) -> None:
    """Check an array, one of its shards, or every array under a group. It never writes there.

    LOCATION is a folder, a zip file, or a URL such as https://... or s3://...
    """
    with progress_bar() as progress:
        result = validate(
            location,
            index_only=index_only,
            values=values,
            limits=limits,
            jobs=jobs,
            store_options=store_options,
            progress=progress,
        )
    lines = [line for one in result.arrays for line in _lines(one, location, index_only)]
    if len(result.arrays) != 1:
        counts = Counter(one.status for one in result.arrays)
        lines.append(
            ", ".join(f"{count} {status}" for status, count in counts.items())
            or "The group holds no array."
        )
    click.echo("\n".join(map(one_line, lines)), err=str(json_file) == "-")
    if json_file:
        write_text(json_file, json.dumps(result.to_json(), indent=1) + "\n")
    sys.exit(result.exit_status(strict))


def _lines(one: NodeReport, location: str, index_only: bool) -> Iterator[str]:
    verdicts = {
        "error": f"COULD NOT BE CHECKED: {one.error}",
        "invalid": f"INVALID, {counted(len(one.findings), 'fault')}",
        "passed-over": f"passed over ({one.kind})",
        "partly-checked": "only partly checked, and no fault in that part",
        "valid": "indexes are valid; no chunk was read" if index_only else "valid",
    }
    yield f"{location if one.path == '.' else one.path}: {verdicts[one.status]}"
    if one.needs:
        version = f"needs version {one.needs}" + ", since inner chunks are clipped" * (
            one.needs != RELEASED
        )
        shards = f"{one.shards:,} of {counted(one.possible_shards, 'shard')}"
        size = f"{counted(one.stored_bytes, 'byte')}, {one.unused_bytes:,} unused"
        yield f"  {version}; {shards}, {counted(one.chunks, 'chunk')}, {size}"
    yield from (f"  {finding}" for finding in one.findings)
    yield from (f"  warning: {warning}" for warning in one.warnings)
    yield from (f"  not checked: {what}" for what in one.unchecked)
