"""From one combination of the options of `make` to a recipe."""

import json
import math
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from shardcheck.audit.levels import levels
from shardcheck.audit.places import shard_counts
from shardcheck.errors import ShardcheckError, unknown
from shardcheck.files import read_text
from shardcheck.protocol.data import Values, is_text
from shardcheck.recipes import metadata as doc
from shardcheck.recipes.metadata import Json
from shardcheck.recipes.recipe import Recipe, scattered
from shardcheck.recipes.values import PATTERNS
from shardcheck.tools.datasets.npy import load_npy, misfit
from shardcheck.tools.make import parse
from shardref import Metadata, parse_metadata
from shardref.core.codecs.sharding import Sharding
from shardref.core.data_types import parse_data_type

MOST_BYTES = 2**30
MOST_CHUNKS = 2**20
FROM_FLAGS = (
    "shape",
    "shard",
    "inner",
    "data_type",
    "fill",
    "codecs",
    "before",
    "after",
    "index_location",
    "index_codecs",
    "keys",
)


def recipe_for(options: dict[str, Any], spec: str, seed: int, room: int) -> tuple[Recipe, int]:
    """The recipe, and how much of the `room`, in bytes, its values take."""
    source = options["values"]
    if not (isinstance(source, str) and source in PATTERNS):
        if isinstance(source, str) and not source.lower().endswith(".npy"):
            raise unknown("pattern (or .npy file)", source, PATTERNS)
        source = load_npy(source)
    document = (
        _given_document(options) if options["metadata"] is not None else _document(options, source)
    )
    metadata = parse_metadata(document, spec)
    size = _check_size(metadata, document, room)
    if not isinstance(source, str):
        if problem := misfit(source.shape, source.dtype, metadata.array):
            raise ShardcheckError(problem)
        source = np.array(source, metadata.array.dtype)
    recipe = Recipe(
        document,
        layout=parse.parse_layout(options["order"], options["layout"], seed),
        values=source,
    )
    if options["empty"] in ("some", "shards"):
        depth = len(list(levels(document))) if options["empty"] == "some" else 0
        return replace(recipe, holes=scattered(document, depth, every=3 if depth else 2)), size
    if options["empty"] == "all":
        return replace(recipe, values="fill"), size
    holes = (
        ()
        if options["empty"] == "none"
        else parse.parse_regions(options["empty"], metadata.array.shape)
    )
    return replace(recipe, holes=holes), size


def _given_document(options: dict[str, Any]) -> Json:
    if clash := [key for key in FROM_FLAGS if options[key] is not None]:
        raise ShardcheckError(
            f"the metadata already says all that {clash[0].replace('_', '-')} would"
        )
    if isinstance(options["metadata"], dict):
        return doc.unshared(options["metadata"])
    path = Path(options["metadata"])
    path = path / "zarr.json" if path.is_dir() else path
    try:  # Python's bare NaN and Infinity become the strings that the specification asks for.
        return json.loads(read_text(path), parse_constant=str)
    except (ValueError, RecursionError) as error:
        raise ShardcheckError(f"{path} is not JSON: {error}") from None


def _document(options: dict[str, Any], source: str | Values) -> Json:
    if options["shape"] is None and isinstance(source, str):
        raise ShardcheckError("give a shape, values in a .npy file, or a zarr.json to start from")
    if options["inner"] is None:
        raise ShardcheckError("give the inner chunk shape, as in --inner 8x8")
    shape = (
        source.shape
        if options["shape"] is None and not isinstance(source, str)
        else parse.parse_shape(options["shape"])
    )
    data_type = options["data_type"] or (
        "uint16" if isinstance(source, str) else _type_name(source)
    )
    itemsize = parse_data_type(data_type).itemsize

    def chain(key: str, default: str = "") -> list[Json]:
        return parse.parse_codecs(default if options[key] is None else options[key], itemsize)

    codecs = _with_middle(chain("codecs"), doc.VLEN if data_type == "string" else doc.LITTLE)
    index = _with_middle(chain("index_codecs", "crc32c"), doc.LITTLE)
    for chunk_shape in reversed(options["inner"]):
        codecs = [
            doc.sharding(
                parse.parse_shape(chunk_shape),
                *codecs,
                index=index,
                at=options["index_location"] or "end",
            )
        ]
    encoding, separator = re.fullmatch(
        r"(.*?):?([./]?)", options["keys"] or "default/", re.S
    ).groups()  # type: ignore[union-attr]
    return doc.array(
        shape,
        [max(n, 1) for n in shape]
        if options["shard"] is None
        else parse.parse_shape(options["shard"]),
        *chain("before"),
        *codecs,
        *chain("after"),
        data_type=data_type,
        fill=None if options["fill"] is None else parse.parse_fill(options["fill"], data_type),
        chunk_key_encoding=doc.codec(encoding, **({"separator": separator} if separator else {})),
    )


def _type_name(values: Values) -> str:
    return (
        "string"
        if is_text(values.dtype)
        else f"r{8 * values.itemsize}"
        if values.dtype.kind == "V"
        else values.dtype.name
    )


def _with_middle(codecs: list[Json], middle: Json) -> list[Json]:
    """Supply the array-to-bytes codec, where it was left out."""
    names = [codec.get("name") if isinstance(codec, dict) else codec for codec in codecs]
    if any(name in ("bytes", "vlen-utf8", "sharding_indexed") for name in names):
        return codecs
    place = names.count("transpose")
    return [*codecs[:place], middle, *codecs[place:]]


def _check_size(metadata: Metadata, document: Json, room: int) -> int:
    """Fixtures are built in memory, in whole shards."""
    if not isinstance(metadata.codecs.array_to_bytes, Sharding):
        raise ShardcheckError("that array is not sharded")
    pairs = zip(metadata.grid.axes, shard_counts(metadata), strict=True)
    elements = math.prod(axis.span(count - 1).stop if count else 0 for axis, count in pairs)
    chunks = elements // math.prod(map(int, [*levels(document)][-1].configuration["chunk_shape"]))
    size = elements * metadata.array.dtype.itemsize
    if size > room or chunks > MOST_CHUNKS:
        limits = f"{MOST_BYTES:,} bytes in all, and {MOST_CHUNKS:,} chunks in an array"
        raise ShardcheckError(
            f"that is {size:,} bytes in {chunks:,} chunks; the limits are {limits}"
        )
    return size
