"""The shard index: for each inner chunk, where its bytes are."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shardref.core.data_types import parse_data_type
from shardref.core.documents import Shape
from shardref.core.errors import DamagedDataError
from shardref.core.grids import Position
from shardref.core.representation import Representation

EMPTY = 2**64 - 1
"""Both fields of an empty chunk's entry hold this [sharding.empty-marker]."""

Index = NDArray[np.uint64]
_UINT64 = parse_data_type("uint64")


class Entry(NamedTuple):
    """The offset counts from the shard's first byte, wherever the index is [sharding.entry]."""

    offset: int
    nbytes: int


def check_entry(position: Position, entry: Entry, data_section: range) -> None:
    """An entry that is not empty has to lie within the bytes that are not the index."""
    offset, nbytes = entry
    start, stop = data_section.start, data_section.stop
    if offset == EMPTY or nbytes == EMPTY:
        problem, clause = "is half an empty marker", "sharding.empty-marker"
    elif offset < start or offset + nbytes > stop:  # In 64 bits, this sum could overflow.
        problem = f"leaves the data section, bytes {start} to {stop}"
        clause = "sharding.data-section"
    else:
        return
    problem = f"the entry (offset {offset}, nbytes {nbytes}) {problem}"
    raise DamagedDataError(problem, clause).within(position)


def index_representation(chunks_per_shard: Shape) -> Representation:
    """The index is an array like any other, with a last axis of 2 [sharding.index-shape]."""
    return Representation((*chunks_per_shard, 2), _UINT64, b"\xff" * 8)


def build_index(entries: Mapping[Position, Entry], chunks_per_shard: Shape) -> Index:
    """Every inner chunk has an entry, even beyond the array's edge [sharding.index-full]."""
    index = index_representation(chunks_per_shard).filled()
    for position, entry in entries.items():
        index[position] = entry
    return index


@dataclass(frozen=True)
class ShardIndex:
    """An index as it was read from a shard. Its entries are not yet checked."""

    array: Index
    data_section: range
    """The bytes of the shard that are not the index."""

    def look_up(self, position: Position) -> Entry | None:
        """The entry of an inner chunk, or None if the chunk is empty."""
        entry = Entry(*self.array[position].tolist())
        return None if entry == (EMPTY, EMPTY) else entry

    def entries(self) -> dict[Position, Entry]:
        """What `look_up` gives for every chunk that is not empty, last axis fastest."""
        is_stored = (self.array != EMPTY).any(axis=-1)
        positions = map(tuple, np.argwhere(is_stored).tolist())
        return dict(zip(positions, map(Entry._make, self.array[is_stored].tolist()), strict=True))
