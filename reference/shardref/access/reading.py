"""Partial reads: follow a window down through the indexes, and fetch only what it touches.

The result is that of `Chain.decode`, which needs the whole shard.
"""

import numpy as np

from shardref.access.extents import Extent
from shardref.access.nesting import Allowance
from shardref.access.windows import Window
from shardref.core.chain import Chain
from shardref.core.codecs.index import EMPTY, Entry, ShardIndex, check_entry
from shardref.core.codecs.sharding import Sharding
from shardref.core.codecs.transpose import Transpose
from shardref.core.data_types import Bytes
from shardref.core.errors import ShardrefError
from shardref.core.representation import Representation


def open_shard(chain: Chain) -> Sharding | None:
    """The chain's sharding codec, if its inner chunks can be read and written one by one.

    A later codec hides the shard's bytes, and an earlier one may move or change its elements.
    """
    if chain.bytes_to_bytes or not isinstance(codec := chain.array_to_bytes, Sharding):
        return None
    return codec if all(isinstance(one, Transpose) for one in chain.array_to_array) else None


def as_received(window: Window, chain: Chain) -> Window:
    """The window as an open shard sees it."""
    for transpose in chain.array_to_array:
        assert isinstance(transpose, Transpose)
        window = window.transposed(transpose)
    return window


def read_into(
    window: Window, extent: Extent, chain: Chain, chunk: Representation, allowance: Allowance
) -> None:
    """Fill a window from the stored chunk or shard at `extent` [core.partial-decoding]."""
    if sharding := open_shard(chain):
        _read_shard(as_received(window, chain), extent, sharding, chain.received(chunk), allowance)
    elif (data := extent.fetch_all()) is None:
        _fill(window, chunk)
    else:
        _decode(window, data, chain, chunk, allowance)


def _read_shard(
    window: Window, extent: Extent, sharding: Sharding, shard: Representation, allowance: Allowance
) -> None:
    if (fetched := extent.fetch_index(sharding, shard.shape)) is None:
        _fill(window, shard)
        return
    encoded_index, size = fetched
    index = sharding.read_index(encoded_index, shard.shape, size)
    _check_entries(index)

    grid = sharding.inner_grid(shard.shape)
    wanted = []
    for position, part in window.split(grid):
        if entry := index.look_up(position):
            wanted.append((entry, (position, part)))
        else:
            _fill(part, shard)
    allowance = allowance.divided(size, [entry.nbytes for entry, _ in wanted])

    # A nested shard is entered through its own index. Anything else is fetched whole.
    is_nested = open_shard(sharding.codecs) is not None
    nested = ((extent.inner(entry), label) for entry, label in wanted)
    for source, (position, part) in nested if is_nested else extent.fetch_chunks(wanted):
        inner = shard.with_shape(grid.chunk_shape(position))
        try:
            if isinstance(source, Extent):
                read_into(part, source, sharding.codecs, inner, allowance)
            else:
                _decode(part, source, sharding.codecs, inner, allowance)
        except ShardrefError as error:
            raise error.within(position) from None


def _check_entries(index: ShardIndex) -> None:
    """Check the whole index. It may have millions of entries, so NumPy finds the doubtful ones."""
    offsets, sizes = index.array[..., 0], index.array[..., 1]
    start, stop = index.data_section.start, index.data_section.stop
    is_empty = (offsets == EMPTY) & (sizes == EMPTY)
    fits = (offsets >= start) & (offsets <= stop) & (sizes <= stop - np.minimum(offsets, stop))
    for position in map(tuple, np.argwhere(~is_empty & ~fits)[:1].tolist()):
        check_entry(position, Entry(*index.array[position].tolist()), index.data_section)


def _decode(
    window: Window, data: Bytes, chain: Chain, chunk: Representation, allowance: Allowance
) -> None:
    allowance.check_whole(data, chain, chunk)
    elements, places = window.indexers()
    window.buffer[places] = chain.decode(data, chunk)[elements]


def _fill(window: Window, chunk: Representation) -> None:
    """What is not stored reads as the fill value [core.fill-value]."""
    window.buffer[window.indexers()[1]] = chunk.fill_element()
