"""Partial reads: follow a window down through the indexes, and fetch only what it touches."""

from shardref.access.extents import Extent
from shardref.access.windows import Window
from shardref.core.chain import Bytes, Chain
from shardref.core.codecs.index import entry_faults, look_up
from shardref.core.codecs.sharding import Sharding
from shardref.core.errors import ShardrefError
from shardref.core.representation import Representation


def open_shard(chain: Chain) -> Sharding | None:
    """The chain's sharding codec, unless a later codec hides the shard's bytes."""
    codec = chain.array_to_bytes
    return codec if isinstance(codec, Sharding) and not chain.bytes_to_bytes else None


def as_received(window: Window, chain: Chain) -> Window:
    """The window as the chain's array-to-bytes codec sees it."""
    for transpose in chain.array_to_array:
        window = window.transposed(transpose)
    return window


def read_into(window: Window, extent: Extent, chain: Chain, chunk: Representation) -> None:
    """Fill a window from the stored chunk or shard at `extent` [core.partial-decoding]."""
    if sharding := open_shard(chain):
        _read_shard(as_received(window, chain), extent, sharding, chain.received(chunk))
    else:
        _copy_out(window, extent.fetch_all(), chain, chunk)


def _read_shard(window: Window, extent: Extent, sharding: Sharding, shard: Representation) -> None:
    if (fetched := extent.fetch_index(sharding, shard.shape)) is None:
        _copy_out(window, None, sharding.codecs, shard)
        return
    encoded_index, size = fetched
    _, data_section = sharding.sections(shard.shape, size)
    index = sharding.decode_index(encoded_index, shard.shape)
    for fault in entry_faults(index, data_section):
        raise fault

    grid = sharding.inner_grid(shard.shape)
    wanted = []
    for position, part in window.split(grid):
        if entry := look_up(index, position):
            wanted.append((entry, (position, part)))
        else:
            _copy_out(part, None, sharding.codecs, shard)

    # A nested shard is entered through its own index. Anything else is fetched whole.
    is_nested = open_shard(sharding.codecs) is not None
    nested = ((extent.inner(entry), label) for entry, label in wanted)
    for source, (position, part) in nested if is_nested else extent.fetch_chunks(wanted):
        inner = shard.with_shape(grid.chunk_shape(position))
        try:
            if isinstance(source, Extent):
                read_into(part, source, sharding.codecs, inner)
            else:
                _copy_out(part, source, sharding.codecs, inner)
        except ShardrefError as error:
            raise error.within(position) from None


def _copy_out(window: Window, data: Bytes | None, chain: Chain, chunk: Representation) -> None:
    """What is not stored reads as the fill value [core.fill-value]."""
    elements, places = window.indexers()
    values = chunk.fill_element() if data is None else chain.decode(data, chunk)[elements]
    window.buffer[places] = values
