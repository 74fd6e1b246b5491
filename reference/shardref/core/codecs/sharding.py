"""The `sharding_indexed` codec.

A shard is its inner chunks, each encoded alone, and an index that says where they are:

    index_location "end"      | chunk | chunk | ... | index |
    index_location "start"    | index | chunk | chunk | ... |

Chunks may lie in any order [sharding.any-order] with unused bytes around them
[sharding.unused-space], so a reader goes by the index alone.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

from shardref.core.chain import Bytes, Chain
from shardref.core.codecs.index import (
    Entry,
    Index,
    build_index,
    entry_faults,
    index_representation,
    stored_entries,
)
from shardref.core.data_types import Values, view
from shardref.core.documents import Shape
from shardref.core.errors import DamagedDataError, ShardrefError
from shardref.core.grids import Axis, Grid, Position
from shardref.core.layouts import COMPACT, Layout, lay_out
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
class Sharding:
    """The codec's configuration.

    The shard shape is not part of it. That is the shape which the codec receives: after any
    transpose, and when nested, that of the enclosing inner chunk [sharding.shard-shape].
    """

    chunk_shape: Shape
    codecs: Chain
    index_codecs: Chain
    index_location: str
    layout: Layout = field(default=COMPACT, compare=False)
    """Chosen at run time, and never recorded [sharding.strategy-not-recorded]."""

    # Arrays to bytes, and back.

    def encode(self, values: Values, representation: Representation) -> Bytes:
        """Encode each inner chunk that holds anything but the fill value, and join them."""
        grid = self.inner_grid(representation.shape)
        chunks = {}
        for position in grid.positions():
            chunk = view(values, grid.region(position))
            if self.layout.store_fill or not representation.is_fill(chunk):
                chunks[position] = self.codecs.encode(chunk, representation.with_shape(chunk.shape))
        return self.join(chunks, representation.shape)

    def decode(self, data: Bytes, representation: Representation) -> Values:
        """Start from the fill value [sharding.empty-is-fill], and add each stored chunk."""
        grid = self.inner_grid(representation.shape)
        values = representation.filled()
        for position, chunk in self.split(data, representation.shape).items():
            inner = representation.with_shape(grid.chunk_shape(position))
            try:
                view(values, grid.region(position))[...] = self.codecs.decode(chunk, inner)
            except ShardrefError as error:
                raise error.within(position) from None
        return values

    def encoded_size(self, representation: Representation) -> None:
        """Empty chunks and unused bytes make the size vary."""
        return

    # Encoded inner chunks to a shard, and back.

    def join(self, chunks: Mapping[Position, Bytes], shard_shape: Shape) -> Bytes:
        """Put encoded chunks and their index together [sharding.index-placement]."""
        counts = self.inner_grid(shard_shape).shape

        def encode_index(entries: Mapping[Position, Entry]) -> Bytes:
            index = build_index(entries, counts)
            return self.index_codecs.encode(index, index_representation(counts))

        at_start = self.index_location == "start"
        first_offset = self.index_size(shard_shape) if at_start else 0
        pieces, entries = lay_out(chunks, counts, first_offset, self.layout, encode_index)
        index = encode_index(entries)
        return b"".join([index, *pieces] if at_start else [*pieces, index])

    def split(self, data: Bytes, shard_shape: Shape) -> dict[Position, Bytes]:
        """Cut the encoded chunks out of a shard."""
        shard = memoryview(data)
        index_section, data_section = self.sections(shard_shape, len(shard))
        index = self.decode_index(shard[index_section.start : index_section.stop], shard_shape)
        for fault in entry_faults(index, data_section):
            raise fault
        entries = stored_entries(index).items()
        return {position: shard[offset : offset + nbytes] for position, (offset, nbytes) in entries}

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

    def decode_index(self, data: Bytes, shard_shape: Shape) -> Index:
        """Undo the index codecs [sharding.index-codecs]. The entries are not yet checked."""
        counts = self.inner_grid(shard_shape).shape
        try:
            return self.index_codecs.decode(data, index_representation(counts))
        except DamagedDataError as error:
            raise DamagedDataError(f"in the index, {error.problem}", error.clause) from None
