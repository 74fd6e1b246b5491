"""The `sharding_indexed` codec.

A shard is its inner chunks, each encoded alone, and an index that says where they are:

    index_location "end"      | chunk | chunk | ... | index |
    index_location "start"    | index | chunk | chunk | ... |

Chunks may lie in any order [sharding.any-order] with unused bytes around them
[sharding.unused-space], so a reader goes by the index alone. This writer leaves no gaps, and takes
the chunks with the last axis fastest. A writer's other choices are in access/layouts.py.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

from shardref.core.chain import Chain
from shardref.core.codecs.index import (
    Entry,
    Index,
    ShardIndex,
    build_index,
    check_entry,
    index_representation,
)
from shardref.core.codecs.interfaces import ArrayToBytes, Context
from shardref.core.codecs.parsing import known_codecs, parse_chain
from shardref.core.data_types import Bytes, Values, view
from shardref.core.documents import Json, Shape, check_members, parse_choice, parse_integers, refuse
from shardref.core.errors import DamagedDataError, InvalidMetadataError, ShardrefError
from shardref.core.grids import Axis, Grid, Position
from shardref.core.representation import Representation


def cut_axis(shard_length: int, chunk_length: int) -> Axis:
    """As many whole inner chunks as fit, then one clipped to what is left [sharding.clipping].

    12 by 5 gives 5, 5, 2. Under 1.0 nothing is ever left [sharding.divides], so both versions
    share this code. Only the shard clips: a codec never learns where the array ends.
    """
    whole, rest = divmod(shard_length, chunk_length)
    runs = [(chunk_length, whole), (rest, 1)]
    return Axis(tuple((length, count) for length, count in runs if length and count))


@dataclass(frozen=True)
class Sharding(ArrayToBytes):
    """The codec's configuration.

    The shard shape is not part of it. That is the shape which the codec receives: after any
    transpose, and when nested, that of the enclosing inner chunk [sharding.shard-shape].
    """

    chunk_shape: Shape
    codecs: Chain
    index_codecs: Chain
    index_location: str

    # An array to a shard, and back.

    def encode(self, values: Values, representation: Representation) -> Bytes:
        """Encode each inner chunk that is not empty, and join them."""
        grid = self.inner_grid(representation.shape)
        chunks = {}
        for position in grid.positions():
            inner = representation.with_shape(grid.chunk_shape(position))
            part = view(values, grid.region(position))
            if not self.is_empty(part, inner):
                chunks[position] = self.codecs.encode(part, inner)
        return self.join(chunks, representation.shape)

    def decode(self, data: Bytes, representation: Representation) -> Values:
        """Split the shard, and decode each inner chunk that is not empty."""
        grid = self.inner_grid(representation.shape)
        values = representation.filled()  # What no chunk covers [sharding.empty-is-fill].
        for position, chunk in self.split(data, representation.shape).items():
            inner = representation.with_shape(grid.chunk_shape(position))
            part = view(values, grid.region(position))
            try:
                part[...] = self.codecs.decode(chunk, inner)
            except ShardrefError as error:
                raise error.within(position) from None
        return values

    def is_empty(self, values: Values, inner: Representation) -> bool:
        """A writer may leave out a chunk that holds only the fill value."""
        return inner.is_fill(values)

    # Encoded inner chunks to a shard, and back.

    def join(self, chunks: Mapping[Position, Bytes], shard_shape: Shape) -> Bytes:
        """Append each chunk, note its offset, and add the index [sharding.index-placement]."""
        at_start = self.index_location == "start"
        offset = self.index_size(shard_shape) if at_start else 0
        entries = {}
        for position, chunk in chunks.items():
            entries[position] = Entry(offset, len(chunk))
            offset += len(chunk)
        index = self.write_index(entries, shard_shape)
        return b"".join([index, *chunks.values()] if at_start else [*chunks.values(), index])

    def split(self, data: Bytes, shard_shape: Shape) -> dict[Position, Bytes]:
        """Read the index, and cut out each chunk at its offset."""
        index = self.read_index(data, shard_shape, len(data))
        chunks: dict[Position, Bytes] = {}
        for position, entry in index.entries().items():
            check_entry(position, entry, index.data_section)
            chunks[position] = memoryview(data)[entry.offset : entry.offset + entry.nbytes]
        return chunks

    # Entries to the bytes of an index, and back.

    def write_index(self, entries: Mapping[Position, Entry], shard_shape: Shape) -> Bytes:
        """The encoded index, in which every chunk without an entry is empty."""
        return self.encode_index(build_index(entries, self.inner_grid(shard_shape).shape))

    def read_index(self, data: Bytes, shard_shape: Shape, shard_size: int) -> ShardIndex:
        """The index of a shard. `data` is the whole shard, or the end of it that has the index."""
        index_section, data_section = self.sections(shard_shape, shard_size)
        start = 0 if self.index_location == "start" else len(data) - len(index_section)
        encoded = data[start : start + len(index_section)]
        return ShardIndex(self.decode_index(encoded, shard_shape), data_section)

    def encode_index(self, index: Index) -> Bytes:
        """Apply the index codecs [sharding.index-codecs]."""
        return self.index_codecs.encode(index, index_representation(index.shape[:-1]))

    def decode_index(self, data: Bytes, shard_shape: Shape) -> Index:
        """Undo the index codecs."""
        counts = self.inner_grid(shard_shape).shape
        try:
            return self.index_codecs.decode(data, index_representation(counts))
        except DamagedDataError as error:
            raise DamagedDataError(f"in the index, {error.problem}", error.clause) from None

    # What follows from the shard shape.

    def inner_grid(self, shard_shape: Shape) -> Grid:
        """The inner chunks, which start afresh in every shard [sharding.chunks-per-shard]."""
        return Grid(tuple(map(cut_axis, shard_shape, self.chunk_shape)))

    def index_size(self, shard_shape: Shape) -> int:
        """16 bytes for each inner chunk, plus what the index codecs add [sharding.index-size]."""
        counts = self.inner_grid(shard_shape).shape
        size = self.index_codecs.encoded_size(index_representation(counts))
        assert size is not None, "parsing refuses index codecs of variable size"
        return size

    def sections(self, shard_shape: Shape, shard_size: int) -> tuple[range, range]:
        """Which bytes of a shard are the index, and which are left for chunks."""
        size = self.index_size(shard_shape)
        if shard_size < size:
            problem = f"a shard of {shard_size} bytes cannot hold its index of {size}"
            raise DamagedDataError(problem, "sharding.index-size")
        if self.index_location == "start":
            return range(size), range(size, shard_size)
        return range(shard_size - size, shard_size), range(shard_size - size)

    # Checking the configuration. Encoding and decoding need nothing below this line.

    @classmethod
    def parse(cls, configuration: Json, context: Context) -> Self:
        context = replace(context, depth=context.depth + 1)
        context.limits.check("nesting", context.depth)
        required, optional = ["chunk_shape", "codecs", "index_codecs"], ["index_location"]
        check_members(
            configuration, "sharding_indexed", "sharding.configuration", required, optional
        )
        chunk_shape = _parse_chunk_shape(configuration["chunk_shape"], context)
        inner, index = _inner_contexts(chunk_shape, context)
        location = configuration.get("index_location", "end")  # [sharding.index-location-default]
        return cls(
            chunk_shape,
            parse_chain(configuration["codecs"], "codecs", "sharding.codecs", inner),
            _parse_index_codecs(configuration["index_codecs"], index),
            parse_choice(location, "index_location", "sharding.index-location", ["start", "end"]),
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
                f" {min(uneven)} on axis {axis}; version {context.version.name} forbids that"
            )
            raise InvalidMetadataError(problem, "sharding.divides")
    return chunk_shape


def _inner_contexts(chunk_shape: Shape, shard: Context) -> tuple[Context, Context]:
    """What the inner codecs and the index codecs will receive, so that they can be checked."""
    chunk_lengths, counts = [], []
    for shard_lengths, chunk_length in zip(shard.lengths, chunk_shape, strict=True):
        cuts = [cut_axis(shard_length, chunk_length) for shard_length in shard_lengths]
        chunk_lengths.append(frozenset(length for cut in cuts for length, _ in cut.runs))
        counts.append(frozenset(cut.count for cut in cuts))
    shard.limits.check("index_entries", math.prod(max(axis, default=0) for axis in counts))
    index, lengths = index_representation(()), (*counts, frozenset([2]))
    return (
        replace(shard, lengths=tuple(chunk_lengths)),
        replace(shard, lengths=lengths, data_type=index.data_type, fill_value=index.fill_value),
    )


def _parse_index_codecs(value: Json, context: Context) -> Chain:
    """A reader has to know the index's size before it has read anything."""
    name, clause = "index_codecs", "sharding.index-codecs"
    chain = parse_chain(value, name, clause, context)
    if chain.encoded_size(context.largest) is None:
        names = [codec[0] for codec in known_codecs(value, name, clause, context)]
        refuse(name, "of fixed size", names, "sharding.index-fixed-size")
    return chain
