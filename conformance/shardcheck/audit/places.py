"""Between the array's coordinates and the inner chunks that hold them, through any nesting."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from shardref import Metadata
from shardref.core.chain import Chain
from shardref.core.codecs.sharding import Sharding
from shardref.core.codecs.transpose import Transpose
from shardref.core.grids import Axis, Grid, Position
from shardref.core.representation import Representation

Box = tuple[slice, ...]


@dataclass(frozen=True)
class Place:
    """A shard or an inner chunk, and where in the array it lies.

    Behind a codec such as `reshape`, an inner chunk is no box of the array. It then has the spans
    of the smallest shard or chunk around it that is one.
    """

    spans: tuple[range, ...]
    """The elements along each axis, in the order of the axes that its codec receives."""
    axes: tuple[int, ...]
    """Which of the array's axes each of those is."""
    chain: Chain
    received: Representation
    """What its array-to-bytes codec receives."""
    is_box: bool = True
    """Whether the axes of `received` are those of `spans`."""

    @classmethod
    def of_shard(cls, metadata: Metadata, position: Position) -> "Place":
        """A cell of the array's own grid."""
        spans = tuple(map(Axis.span, metadata.grid.axes, position))
        axes = tuple(range(len(spans)))
        return cls(spans, axes, metadata.codecs, metadata.chunk(position))._through_chain()

    def _through_chain(self) -> "Place":
        spans, axes, is_box = self.spans, self.axes, self.is_box
        for codec in self.chain.array_to_array:
            if is_box and isinstance(codec, Transpose):
                spans, axes = codec.permute(spans), codec.permute(axes)
            elif not codec.is_elementwise:
                is_box = False
        return Place(spans, axes, self.chain, self.chain.received(self.received), is_box)

    @property
    def grid(self) -> Grid | None:
        """Its inner chunks, if it is a shard."""
        codec = self.chain.array_to_bytes
        return codec.inner_grid(self.received.shape) if isinstance(codec, Sharding) else None

    def inner(self, *path: Position) -> "Place":
        """The inner chunk at one position for each level below this one."""
        if not path:
            return self
        codec, grid, spans = self.chain.array_to_bytes, self.grid, self.spans
        assert isinstance(codec, Sharding) and grid
        if self.is_box:
            spans = tuple(map(range.__getitem__, spans, grid.region(path[0])))
        chunk = self.received.with_shape(grid.chunk_shape(path[0]))
        place = Place(spans, self.axes, codec.codecs, chunk, self.is_box)
        return place._through_chain().inner(*path[1:])

    def box(self, shape: Sequence[int]) -> Box:
        """Its part of an array of this shape, in the array's order of axes."""
        spans = [self.spans[self.axes.index(axis)] for axis in range(len(shape))]
        pairs = zip(spans, shape, strict=True)
        return tuple(slice(min(span.start, n), min(span.stop, n), 1) for span, n in pairs)

    def path_to(self, element: Sequence[int]) -> list[Position]:
        """The inner chunk that holds an element, at each level whose chunks are boxes."""
        if (grid := self.grid) is None or not self.is_box:
            return []
        inside = (
            element[axis] - span.start for axis, span in zip(self.axes, self.spans, strict=True)
        )
        position = tuple(map(Axis.locate, grid.axes, inside))
        return [position, *self.inner(position).path_to(element)]

    def descendants(self, depth: int) -> Iterator["Place"]:
        """The inner chunks `depth` levels down, or the innermost ones if those come first."""
        if depth == 0 or (grid := self.grid) is None:
            yield self
            return
        for position in grid.positions():
            yield from self.inner(position).descendants(depth - 1)


def shard_at(metadata: Metadata, key: str) -> Position | None:
    """The shard that a key names, or None if it names none that holds part of the array."""
    position = metadata.key_encoding.decode(key, len(metadata.array.shape))
    if position is None:
        return None
    triples = zip(metadata.grid.axes, position, metadata.array.shape, strict=True)
    inside = all(index < axis.count and axis.span(index).start < n for axis, index, n in triples)
    return position if inside else None


def shard_counts(metadata: Metadata) -> tuple[int, ...]:
    """The shards along each axis that hold part of the array. A rectilinear grid can list more."""
    pairs = zip(metadata.grid.axes, metadata.array.shape, strict=True)
    return tuple(axis.locate(length - 1) + 1 if length else 0 for axis, length in pairs)


def whole_shards_shape(metadata: Metadata) -> tuple[int, ...]:
    """The shape that the array would have if it reached the far edge of its last shards."""
    pairs = zip(metadata.grid.axes, shard_counts(metadata), strict=True)
    return tuple(axis.span(count - 1).stop if count else 0 for axis, count in pairs)


def shard_positions(metadata: Metadata) -> Iterator[Position]:
    """Every shard that holds part of the array, lazily however many there are."""

    def positions(counts: tuple[int, ...]) -> Iterator[Position]:
        if not counts:
            yield ()
            return
        yield from ((first, *rest) for first in range(counts[0]) for rest in positions(counts[1:]))

    counts = shard_counts(metadata)
    return positions(counts) if all(counts) else iter(())
