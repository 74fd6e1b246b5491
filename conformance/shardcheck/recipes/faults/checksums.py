"""Faults that only a checksum can reveal: well-formed bytes that stand for other values.

Each shard of an array is spoilt in another way, so one case tries many ways to skip a check.
"""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from shardcheck.audit.places import shard_at
from shardcheck.protocol.data import Values, is_text
from shardcheck.recipes.faults.shard_edit import InapplicableError, Shard, shard_keys
from shardcheck.recipes.framings import with_framing
from shardcheck.recipes.recipe import Fault, Files
from shardref import Metadata
from shardref.core.chain import Chain
from shardref.core.codecs.compressors import Gzip, Zstd
from shardref.core.codecs.crc32c import Crc32c
from shardref.core.codecs.index import index_representation
from shardref.core.representation import Representation


@dataclass(frozen=True)
class Checksum:
    """Where a checksum stands."""

    depth: int
    """0 for the array's own codecs, 1 for those that its sharding codec lists, and so on."""
    is_of_index: bool = False
    number: int = 0
    """Which of that chain's checksums, from the innermost. It counts on from shard to shard."""
    framings: tuple[str, ...] = ()
    """The forms that the changed frame takes from shard to shard, if not the ordinary one."""


@dataclass(frozen=True)
class Sums:
    """What a forged checksum can be made from."""

    old: int
    right: int
    """That of the changed bytes."""
    payload: bytes


@dataclass(frozen=True)
class Spoil:
    """How the data is changed, and what is stored as its checksum."""

    stored: Callable[[Sums], int]
    change: str = "reversed"
    """Or "fill", which makes an index all empty, or "zeros"."""
    where: float = 0.0
    """How far through the shard the changed chunk lies."""


SPOILS = (
    Spoil(lambda sums: sums.old),
    Spoil(lambda sums: sums.old, where=0.99),
    Spoil(lambda sums: sums.old, where=0.4),
    Spoil(lambda sums: 0),
    Spoil(lambda sums: sums.old, "fill"),
    Spoil(lambda sums: 2**32 - 1, where=0.99),
    Spoil(lambda sums: sums.right ^ 0x1),
    Spoil(lambda sums: sums.right ^ 0x1000),
    Spoil(lambda sums: sums.right ^ 0x100000),
    Spoil(lambda sums: sums.right ^ 0x80000000),
    Spoil(lambda sums: int.from_bytes(sums.right.to_bytes(4, "big"), "little")),
    Spoil(lambda sums: sums.right ^ (2**32 - 1)),
    Spoil(lambda sums: zlib.crc32(sums.payload)),
    Spoil(lambda sums: 2**32 - 1, "fill"),
    Spoil(lambda sums: 0, "zeros"),
)
SPOILS_IN_WORDS = (
    (3, "the old checksum (shards 0 to 2)"),
    (6, "a checksum of 0 (3), the old checksum over empty data (4), all ones (5)"),
    (
        15,
        "one wrong byte (6 to 9), the bytes reversed (10) or inverted (11),"
        " another algorithm (12), all ones over empty data (13), or zeros throughout (14)",
    ),
)
"""For a case's purpose: how many shards it takes to reach each group of spoils."""


def spoilt(place: str, checksum: Checksum, spoils: tuple[Spoil, ...] = SPOILS) -> Fault:
    """Change what one checksum guards, in each stored shard by the next of the spoils."""

    def apply(files: Files, metadata: Metadata) -> None:
        for number, key in enumerate(shard_keys(files)):
            position, data = shard_at(metadata, key), files[key]
            assert position is not None and isinstance(data, bytes)
            spoil = spoils[number % len(spoils)]
            at = replace(checksum, number=checksum.number + number)
            files[key] = _spoil(data, metadata.codecs, metadata.chunk(position), at, spoil)

    what = f"bytes have changed under the {place.replace('-', ' ')} checksum"
    return Fault(f"damage:changed-under-{place}-checksum", apply, what)


def _spoil(data: bytes, chain: Chain, like: Representation, at: Checksum, spoil: Spoil) -> bytes:
    if at.depth == 0:
        return _forge(data, chain, like, at, spoil)
    shard, below = Shard.unwrapped(data, chain, like), replace(at, depth=at.depth - 1)
    if at.is_of_index and not below.depth:
        start, stop = shard.sections[0].start, shard.sections[0].stop
        index = index_representation(shard.index().shape[:-1])
        forged = _forge(shard.data[start:stop], shard.sharding.index_codecs, index, at, spoil)
        return bytes(chain.wrap(shard.data[:start] + forged + shard.data[stop:]))
    if not (chunks := shard.chunks()):
        raise InapplicableError("the shard holds no chunk")
    place, where = divmod(spoil.where * len(chunks), 1)
    position = sorted(chunks)[int(place)]
    inner, codecs = shard.inner(position), shard.sharding.codecs
    chunks[position] = _spoil(
        bytes(chunks[position]), codecs, inner, below, replace(spoil, where=where)
    )
    return bytes(chain.wrap(shard.with_chunks(chunks)))


def _forge(data: bytes, chain: Chain, like: Representation, at: Checksum, spoil: Spoil) -> bytes:
    """Encode other values. Every checksum but the chosen one is right."""
    if at.framings:
        chain = with_framing(chain, at.framings[at.number % len(at.framings)])
    codecs = chain.bytes_to_bytes
    places = [place for place, codec in enumerate(codecs) if _checksum_span(codec)]
    if not places:
        raise InapplicableError("there is no such checksum")
    place, values = places[at.number % len(places)], chain.decode(data, like)
    inside, codec = replace(chain, bytes_to_bytes=codecs[:place]), codecs[place]
    payload = bytes(inside.encode(_changed(values, like, at, spoil), like))
    old, new = codec.encode(inside.encode(values, like)), bytearray(codec.encode(payload))
    span = _checksum_span(codec)
    assert span
    sums = Sums(int.from_bytes(old[span], "little"), int.from_bytes(new[span], "little"), payload)
    stored = spoil.stored(sums)  # It can be right by itself: any crc32c of a crc32c is the same.
    new[span] = (stored ^ 0x40 if stored == sums.right else stored).to_bytes(4, "little")
    return bytes(replace(chain, bytes_to_bytes=codecs[place + 1 :]).wrap(bytes(new)))


def _changed(values: Values, like: Representation, at: Checksum, spoil: Spoil) -> Values:
    if spoil.change == "fill":
        return np.full_like(values, 2**64 - 1) if at.is_of_index else like.filled()
    if spoil.change == "zeros" and not is_text(values.dtype):
        return np.zeros_like(values)
    # The two fields of an index entry stay together, so that each entry is still sound.
    return np.flip(values, tuple(range(values.ndim - at.is_of_index))) if values.ndim else values


def _checksum_span(codec: object) -> slice | None:
    if isinstance(codec, Crc32c) or (isinstance(codec, Zstd) and codec.checksum):
        return slice(-4, None)
    return slice(-8, -4) if isinstance(codec, Gzip) else None
