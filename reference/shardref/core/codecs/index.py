"""The shard index: for each inner chunk, where its bytes are."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shardref.core.documents import Shape
from shardref.core.errors import DamagedDataError
from shardref.core.grids import Position
from shardref.core.representation import Representation

EMPTY = 2**64 - 1
"""Both fields of an empty chunk's entry hold this [sharding.empty-marker]."""

Index = NDArray[np.uint64]


class Entry(NamedTuple):
    """The offset counts from the shard's first byte, wherever the index is [sharding.entry]."""

    offset: int
    nbytes: int


def index_representation(chunks_per_shard: Shape) -> Representation:
    """The index is an array like any other, with a last axis of 2 [sharding.index-shape]."""
    return Representation((*chunks_per_shard, 2), np.dtype(np.uint64), b"\xff" * 8)


def build_index(entries: Mapping[Position, Entry], chunks_per_shard: Shape) -> Index:
    """Every inner chunk has an entry, even beyond the array's edge [sharding.index-full]."""
    index = index_representation(chunks_per_shard).filled()
    for position, entry in entries.items():
        index[position] = entry
    return index


def look_up(index: Index, position: Position) -> Entry | None:
    """The entry of an inner chunk, or None if the chunk is empty."""
    entry = Entry(*index[position].tolist())
    return None if entry == (EMPTY, EMPTY) else entry


def stored_entries(index: Index) -> dict[Position, Entry]:
    """The entries that are not empty, last axis fastest."""
    is_stored = (index != EMPTY).any(axis=-1)
    positions = map(tuple, np.argwhere(is_stored).tolist())
    return dict(zip(positions, map(Entry._make, index[is_stored].tolist()), strict=True))


def entry_faults(index: Index, data_section: range) -> Iterator[DamagedDataError]:
    """Every entry must be empty or lie within the bytes that are not the index."""
    offsets, sizes = index[..., 0], index[..., 1]
    start, stop = data_section.start, data_section.stop
    is_empty = (offsets == EMPTY) & (sizes == EMPTY)
    # The sum can wrap around in 64 bits, unless both terms are known to be small.
    fits = (offsets >= start) & (offsets <= stop) & (sizes <= stop) & (index.sum(axis=-1) <= stop)
    for position in map(tuple, np.argwhere(~is_empty & ~fits).tolist()):
        offset, nbytes = index[position].tolist()
        entry = f"the entry (offset {offset}, nbytes {nbytes})"
        if EMPTY in (offset, nbytes):
            fault = DamagedDataError(f"{entry} is half an empty marker", "sharding.empty-marker")
        else:
            problem = f"{entry} leaves the data section, bytes {start} to {stop}"
            fault = DamagedDataError(problem, "sharding.data-section")
        yield fault.within(position)
