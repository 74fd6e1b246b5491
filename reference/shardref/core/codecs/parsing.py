"""Lists of codecs in metadata, checked against what each codec will receive."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from shardref.core.chain import ArrayToBytes, BytesToBytes, Chain
from shardref.core.codecs.bytes import BytesCodec
from shardref.core.codecs.compressors import Blosc, Gzip, Zstd
from shardref.core.codecs.crc32c import Crc32c
from shardref.core.codecs.index import index_representation
from shardref.core.codecs.sharding import Sharding, cut_axis
from shardref.core.codecs.transpose import Transpose
from shardref.core.codecs.vlen_utf8 import VlenUtf8
from shardref.core.data_types import DataType
from shardref.core.documents import (
    Json,
    Shape,
    check_members,
    may_ignore,
    parse_choice,
    parse_extension,
    parse_integers,
    refuse,
)
from shardref.core.errors import NeedsDraftError, UnsupportedError, brief
from shardref.core.layouts import Layout
from shardref.core.limits import Limits
from shardref.core.versions import LATEST, Version

_BYTES_TO_BYTES: dict[str, Callable[[Json], BytesToBytes]] = {
    "crc32c": Crc32c.parse,
    "gzip": Gzip.parse,
    "zstd": Zstd.parse,
    "blosc": Blosc.parse,
}
_ARRAY_TO_BYTES = ("bytes", "vlen-utf8", "sharding_indexed")
CODECS = ("transpose", *_ARRAY_TO_BYTES, *_BYTES_TO_BYTES)


@dataclass(frozen=True)
class Context:
    """What a codec will receive, and the rules in force."""

    lengths: tuple[frozenset[int], ...]
    """Every length that each axis can have. Clipping and rectilinear grids give several."""
    data_type: DataType
    version: Version
    limits: Limits
    layout: Layout
    depth: int = 0


def parse_chain(value: Json, name: str, clause: str, context: Context) -> Chain:
    """Array-to-array codecs, one array-to-bytes codec, then the rest [core.chain-form]."""
    codecs = _known_codecs(value, name, clause)
    names = [codec for codec, _ in codecs]
    middles = [place for place, codec in enumerate(names) if codec in _ARRAY_TO_BYTES]
    if len(middles) != 1:
        refuse(name, "a list with exactly one array-to-bytes codec", names, clause)
    middle = middles[0]
    if set(names[:middle]) - {"transpose"} or "transpose" in names[middle:]:
        wanted = "in the order array-to-array, array-to-bytes, bytes-to-bytes"
        refuse(name, wanted, names, "core.chain-form")

    before = tuple(Transpose.parse(given, len(context.lengths)) for _, given in codecs[:middle])
    for transpose in before:
        context = replace(context, lengths=transpose.permute(context.lengths))
    after = tuple(_BYTES_TO_BYTES[codec](given) for codec, given in codecs[middle + 1 :])
    return Chain(before, _parse_array_to_bytes(*codecs[middle], context), after, context.limits)


def _known_codecs(value: Json, name: str, clause: str) -> list[tuple[str, Json]]:
    if not isinstance(value, list):
        refuse(name, "a list", value, clause)
    codecs = []
    for item in value:
        codec, configuration = parse_extension(item, "a codec")
        if codec in CODECS:
            codecs.append((codec, configuration))
        elif not may_ignore(item):
            raise UnsupportedError(f"unknown codec {brief(codec)}", "core.must-understand")
    return codecs


def _parse_array_to_bytes(codec: str, configuration: Json, context: Context) -> ArrayToBytes:
    if codec == "bytes":
        return BytesCodec.parse(configuration, context.data_type)
    if codec == "vlen-utf8":
        return VlenUtf8.parse(configuration, context.data_type)
    return _parse_sharding(configuration, replace(context, depth=context.depth + 1))


def _parse_sharding(configuration: Json, context: Context) -> Sharding:
    context.limits.check("nesting", context.depth)
    required = ["chunk_shape", "codecs", "index_codecs"]
    check_members(
        configuration, "sharding_indexed", "sharding.configuration", required, ["index_location"]
    )
    chunk_shape = _parse_chunk_shape(configuration["chunk_shape"], context)
    cuts = [
        [cut_axis(shard_length, chunk_length) for shard_length in lengths]
        for lengths, chunk_length in zip(context.lengths, chunk_shape, strict=True)
    ]
    most_chunks = tuple(max((cut.count for cut in axis), default=0) for axis in cuts)
    context.limits.check("index_entries", math.prod(most_chunks))

    lengths = tuple(frozenset(length for cut in axis for length, _ in cut.runs) for axis in cuts)
    inner = replace(context, lengths=lengths, layout=context.layout.inner or context.layout)
    location = configuration.get("index_location", "end")  # [sharding.index-location-default]
    return Sharding(
        chunk_shape,
        parse_chain(configuration["codecs"], "codecs", "sharding.codecs", inner),
        _parse_index_codecs(configuration["index_codecs"], most_chunks, context),
        parse_choice(location, "index_location", "sharding.index-location", ["start", "end"]),
        context.layout,
    )


def _parse_chunk_shape(value: Json, context: Context) -> Shape:
    chunk_shape = parse_integers(value, "the inner chunk_shape", "sharding.chunk-shape", 1)
    if len(chunk_shape) != len(context.lengths):
        wanted = f"of the shard's rank, {len(context.lengths)}"
        refuse("the inner chunk_shape", wanted, value, "sharding.rank")
    for axis, (lengths, chunk_length) in enumerate(zip(context.lengths, chunk_shape, strict=True)):
        uneven = [length for length in lengths if length % chunk_length]
        if uneven and context.version.must_divide:
            problem = (
                f"the inner chunk length {chunk_length} does not divide the shard length"
                f" {min(uneven)} on axis {axis}; version {context.version.name} forbids that,"
                f" so this array needs {LATEST}"
            )
            raise NeedsDraftError(problem, "sharding.divides")
    return chunk_shape


def _parse_index_codecs(value: Json, chunks_per_shard: Shape, context: Context) -> Chain:
    index = index_representation(chunks_per_shard)
    lengths = tuple(frozenset([length]) for length in index.shape)
    context = replace(context, lengths=lengths, data_type=np.dtype(np.uint64))
    chain = parse_chain(value, "index_codecs", "sharding.index-codecs", context)
    if chain.encoded_size(index) is None:
        names = [
            codec for codec, _ in _known_codecs(value, "index_codecs", "sharding.index-codecs")
        ]
        refuse("index_codecs", "of fixed size", names, "sharding.index-fixed-size")
    return chain
