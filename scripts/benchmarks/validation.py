"""The speed of `validate`, and how it scales."""

import os
import statistics
from collections.abc import Iterator
from pathlib import Path

import shardref
from benchmarks.measuring import Row, medians, python, random_values, ratio, with_peak, workload
from shardcheck.recipes.metadata import zstd

_SHAPE = (1024, 512, 512)
_TENSORSTORE = """
import sys, tensorstore
store = {"driver": "file", "path": sys.argv[1]}
tensorstore.open({"driver": "zarr3", "kvstore": store}).result().read().result()
"""


def speed_and_scale(scratch: Path) -> Iterator[Row]:
    """512 MiB of values in zstd shards, and then ten times as many shards."""
    small, large = scratch / "small", scratch / "large"
    shardref.create_array(small, workload(_SHAPE, 256, 32, zstd(1))).write(random_values(_SHAPE))
    shardref.create_array(large, workload((10 * _SHAPE[0], *_SHAPE[1:]), 256, 32, zstd(1)))
    for shard in small.glob("c/*/*/*"):
        first, *rest = shard.relative_to(small / "c").parts
        for copy in range(10):  # Links, so that both sizes are read from the page cache.
            link = large.joinpath("c", str(int(first) + 4 * copy), *rest)
            link.parent.mkdir(parents=True, exist_ok=True)
            os.link(shard, link)
    ours, theirs, tenfold = medians(
        lambda: python("-m", "shardcheck", "validate", small),
        lambda: python("-c", _TENSORSTORE, small),
        lambda: python("-m", "shardcheck", "validate", large),
    )
    yield ratio(
        "`validate` of 512 MiB, against tensorstore's read; whole processes", ours, theirs, 1.25
    )
    yield ratio("`validate` at ten times the size: time", tenfold, ours, 11)
    yield ratio(
        "`validate` at ten times the size: peak memory", _peak(large), _peak(small), 1.2, "MiB"
    )


def _peak(folder: Path) -> float:
    check = f"assert shardcheck.validate({str(folder)!r}).exit_status() == 0"
    code = f"import shardcheck\n{check}\nprint(peak())"
    return statistics.median(with_peak(code)[0] for _ in range(3))
