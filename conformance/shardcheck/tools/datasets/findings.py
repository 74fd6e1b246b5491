"""What `validate` and `inspect` can find."""

from dataclasses import dataclass

from shardcheck.audit.places import Box, Place
from shardref import Metadata, ShardrefError
from shardref.core.grids import Position


@dataclass(frozen=True)
class Finding:
    """One fault, and what it affects."""

    key: str
    problem: str
    clause: str | None = None
    inner_chunk: tuple[Position, ...] = ()
    """Its position at each level of nesting."""
    region: tuple[tuple[int, int], ...] | None = None
    """The elements affected: start and stop on each of the array's axes."""

    @classmethod
    def of(
        cls, error: ShardrefError, metadata: Metadata | None = None, shard: Position = ()
    ) -> "Finding":
        """The finding for an error in metadata, or in a shard."""
        region = None
        if metadata:
            place = Place.of_shard(metadata, shard).inner(*error.inner_chunk)
            region = bounds(place.box(metadata.array.shape))
        return cls(error.key or "zarr.json", error.problem, error.clause, error.inner_chunk, region)

    def __str__(self) -> str:
        places = [self.key, *(f"inner chunk {list(position)}" for position in self.inner_chunk)]
        text = f"{', '.join(places)}: {self.problem}" + (f" [{self.clause}]" if self.clause else "")
        if self.region is None:
            return text
        if any(start == stop for start, stop in self.region):
            return f"{text}; lies beyond the array's edge"
        return f"{text}; affects [{', '.join(f'{start}:{stop}' for start, stop in self.region)}]"


def bounds(box: Box) -> tuple[tuple[int, int], ...]:
    """A box as plain numbers."""
    return tuple((span.start, span.stop) for span in box)
