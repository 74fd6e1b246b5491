"""`shardcheck make`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from shardcheck.cli import options
from shardcheck.recipes.faults.damage import DAMAGES
from shardcheck.recipes.values import PATTERNS
from shardcheck.tools.make.api import make
from shardref import ORDERS
from shardref.core.versions import RELEASED

# Their values never hold a comma, so a comma separates several.
_WORDS = ("data_type", "index_location", "keys", "order", "layout", "damage")


def _several(*names: str, metavar: str, help: str) -> Callable[[options.Command], options.Command]:
    return click.option(*names, multiple=True, metavar=metavar, help=help)


@click.command("make", epilog=f"Kinds of damage: {', '.join(DAMAGES)}.")
@click.argument("folder", type=options.PATH, metavar="DIR")
@_several("--shape", metavar="SHAPE", help="The array's shape: 64,64 or 64x64 or '(64, 64)'.")
@_several("--shard", metavar="SHAPE", help="The shard shape. By default the array's.")
@_several(
    "--inner",
    metavar="SHAPE",
    help="The inner chunk shape. Repeat it to nest; '4x4 or 2x2' gives both.",
)
@_several(
    "--type", "--dtype", "data_type", metavar="TYPE", help="The data type; uint16 by default."
)
@_several(
    "--fill",
    metavar="VALUE",
    help="The fill value: 7, NaN, 0x7fc00001 or 1,2. By default not zero.",
)
@_several(
    "--codecs", metavar="CHAIN", help="Inner codecs, such as transpose:1:0,bytes:big,zstd:3,crc32c."
)
@_several("--before", metavar="CHAIN", help="Codecs before the shard.")
@_several("--after", metavar="CHAIN", help="Codecs after the shard.")
@_several("--index-location", metavar="WHERE", help="end (the default) or start.")
@_several("--index-codecs", metavar="CHAIN", help="bytes,crc32c by default.")
@_several("--keys", metavar="ENCODING", help="default/ (the default), default., v2. or v2/.")
@_several("--from", "metadata", metavar="ZARR_JSON", help="Take all of the above from a zarr.json.")
@_several("--order", metavar="ORDER", help=f"The write order: {', '.join(ORDERS)}.")
@_several(
    "--layout",
    metavar="LAYOUT",
    help="compact, gaps, append-only, shared-bytes or stored-fill; join them with +.",
)
@click.option("--seed", type=int, default=0, metavar="N", help="For the unordered order.")
@_several(
    "--empty",
    metavar="WHAT",
    help="What holds the fill value: none, some, shards, all, or ranges such as 0:2,4:8.",
)
@_several("--values", metavar="PATTERN", help=f"A .npy file, or one of {', '.join(PATTERNS)}.")
@_several("--damage", metavar="NAME", help="Damage the first shard, and write the valid twin too.")
@click.option(
    "--spec", type=options.SPEC, default=RELEASED, help="Clipped inner chunks need the draft."
)
@click.option("--name", metavar="NAME", help="The case is made/NAME.")
@click.option("--force", is_flag=True, help="Replace cases that are there already.")
def command(folder: Path, **given: Any) -> None:
    """Write a fixture as a case under DIR, or into DIR if that ends in .zip.

    Repeat an option to get every combination.
    """
    for key in _WORDS:
        given[key] = tuple(word.strip() for text in given[key] for word in text.split(","))
    chosen: dict[str, Any] = {
        key: list(value) if isinstance(value, tuple) else value
        for key, value in given.items()
        if value != ()
    }
    for fixture in make(folder, **chosen):
        notes = ["needs the 1.1 draft"] * ("clipped" in fixture.case.tags) + [
            f"twin {twin}" for twin in fixture.case.twins
        ]
        click.echo(f"{fixture.array}" + (f"  ({'; '.join(notes)})" if notes else ""))
