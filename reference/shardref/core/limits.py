"""Caps on sizes that come from a file. The specification sets none."""

from dataclasses import dataclass

from shardref.core.errors import LimitError


@dataclass(frozen=True)
class Limits:
    """How much the reference is willing to take on."""

    rank: int = 32
    nesting: int = 16
    """Levels of sharding."""
    metadata_bytes: int = 2**26
    index_entries: int = 2**24
    """Inner chunks in one shard."""
    chunk_bytes: int = 2**31
    """Anything that has to be held whole: a chunk, or a shard with a codec after it."""
    inflated_bytes: int = 2**28
    """What a decompressor may add to a chunk's own size, where metadata fixes no size."""
    shared_chunks: int = 2**18
    """Inner chunks that nested shards may stand for, beyond one for each byte that is stored."""

    def check(self, name: str, amount: int) -> None:
        """Refuse an amount above the limit of that name."""
        if amount > (limit := getattr(self, name)):
            raise LimitError(f"{amount} is past the limit {name}={limit}")


DEFAULT_LIMITS = Limits()
