"""Arrangements: shards that pass a cheap test for "dense and in order", and are not.

A tuned reader may copy such a shard in bulk, or fetch neighbours as one range, without going by
every entry. Each arrangement starts from row-major order with no gaps, and departs in one way.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from shardcheck.recipes.faults.shard_edit import InapplicableError, Shard, on_shard, shard_keys
from shardcheck.recipes.recipe import Files
from shardref import Metadata
from shardref.core.codecs.sharding import Sharding
from shardref.core.grids import Position

Chunks = dict[Position, bytes | None]
"""Every inner chunk in row-major order; None where it is empty."""
Slots = list[tuple[list[Position], bytes]]
"""The pieces of the data section in order, each with the entries that point at it."""


@dataclass(frozen=True)
class Arrangement:
    """One way to fill a shard's data section."""

    what: str
    slots: Callable[[Chunks], Slots]
    every: int = 1
    """Only the last of every so many shards is arranged so. The others are in row-major order."""


def arrange(name: str, files: Files, metadata: Metadata) -> None:
    """Arrange the innermost shards under every key."""
    arrangement = ARRANGEMENTS[name]
    keys = shard_keys(files)
    if len(keys) < arrangement.every:
        raise InapplicableError("too few shards are stored")
    for number, key in enumerate(keys, 1):
        slots = _in_order if number % arrangement.every else arrangement.slots
        on_shard(partial(_rebuilt, slots=slots), key=key)(files, metadata)


def _rebuilt(shard: Shard, slots: Callable[[Chunks], Slots]) -> bytes:
    stored, codecs = shard.chunks(), shard.sharding.codecs
    if isinstance(codecs.array_to_bytes, Sharding):
        for position, data in stored.items():
            inner = Shard.unwrapped(data, codecs, shard.inner(position))
            stored[position] = codecs.wrap(_rebuilt(inner, slots))
        return shard.with_chunks(stored)
    if not stored:
        return shard.data
    positions = shard.sharding.inner_grid(shard.representation.shape).positions()
    index, first, data = shard.index(), shard.sections[1].start, b""
    for users, piece in slots({p: bytes(stored[p]) if p in stored else None for p in positions}):
        for position in users:
            index[position] = first + len(data), len(piece)
        data += piece
    return shard.encode_index(index) + data if first else data + shard.encode_index(index)


def _in_order(chunks: Chunks) -> Slots:
    return [([position], data) for position, data in chunks.items() if data is not None]


def _unused(like: bytes) -> tuple[list[Position], bytes]:
    return [], bytes(byte ^ 0x55 for byte in like)


def _swapped(place: Callable[[int], int]) -> Callable[[Chunks], Slots]:
    def slots(chunks: Chunks) -> Slots:
        if len(found := _in_order(chunks)) < 2:
            raise InapplicableError("a shard holds only one chunk")
        second = place(len(found))
        found[second - 1], found[second] = found[second], found[second - 1]
        return found

    return slots


def _moved(chunks: Chunks) -> Slots:
    found = _in_order(chunks)
    middle = len(found) // 2
    return [*found[:middle], _unused(found[middle][1]), *found[middle + 1 :], found[middle]]


def _erased_in_place(chunks: Chunks) -> Slots:
    unused = _unused(_in_order(chunks)[0][1])
    return [unused if data is None else ([position], data) for position, data in chunks.items()]


def _padded(chunks: Chunks) -> Slots:
    found = _in_order(chunks)
    return found + [_unused(found[0][1])] * (len(chunks) - len(found))


def _shared_in_place(chunks: Chunks) -> Slots:
    users: dict[bytes, list[Position]] = {}
    found: Slots = []
    for (position,), data in _in_order(chunks):
        found.append(_unused(data) if data in users else (users.setdefault(data, []), data))
        users[data].append(position)
    return found


ARRANGEMENTS = {
    "middle-swapped": Arrangement(
        "the two middle chunks have changed places", _swapped(lambda count: count // 2)
    ),
    "last-swapped": Arrangement(
        "the last two chunks have changed places", _swapped(lambda count: count - 1)
    ),
    "second-shard-swapped": Arrangement(
        "two chunks have changed places, but only in every second shard",
        _swapped(lambda count: count // 2),
        every=2,
    ),
    "middle-moved": Arrangement("the middle chunk was appended, and its old bytes remain", _moved),
    "erased-in-place": Arrangement("each empty chunk has left its old bytes", _erased_in_place),
    "padded": Arrangement("unused bytes at the end make up for the empty chunks", _padded),
    "shared-in-place": Arrangement(
        "equal chunks share their bytes, and unused bytes take the place of the copies",
        _shared_in_place,
    ),
}
