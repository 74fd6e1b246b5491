"""A bound on the work that nested shards can cause.

Entries may share their bytes, and a nested shard may be compressed. Either way, a file of a few
kilobytes can stand for more inner chunks than any machine could visit. So a stored shard gets an
allowance of one chunk for each of its bytes, plus `Limits.shared_chunks`. Each level divides its
allowance among its chunks by their sizes. A shard that repeats nothing always has enough, because
an entry takes 16 bytes. One that repeats too much runs out on the first way down.
"""

import math
from collections.abc import Collection
from dataclasses import dataclass

from shardref.core.chain import Chain
from shardref.core.codecs.sharding import Sharding
from shardref.core.data_types import Bytes
from shardref.core.errors import LimitError, ShardrefError
from shardref.core.limits import Limits
from shardref.core.representation import Representation


@dataclass(frozen=True)
class Allowance:
    """How many inner chunks a shard may stand for."""

    limits: Limits
    per_byte: float | None = None
    """None for a shard that is stored under a key of its own."""

    def chunks(self, shard_size: int) -> float:
        """The allowance of a shard that is stored in this many bytes."""
        if self.per_byte is None:
            return shard_size + self.limits.shared_chunks
        return shard_size * self.per_byte

    def divided(self, shard_size: int, chunk_sizes: Collection[int]) -> "Allowance":
        """The allowance for those chunks of a shard that are about to be visited."""
        if len(chunk_sizes) > (chunks := self.chunks(shard_size)):
            raise LimitError(
                "nested shards repeat the same bytes so often that they stand for more chunks"
                f" than the limit shared_chunks={self.limits.shared_chunks}"
            )
        return Allowance(self.limits, chunks / max(sum(chunk_sizes), 1))

    def check_whole(self, data: Bytes, chain: Chain, chunk: Representation) -> None:
        """Look through the indexes of something that is about to be decoded whole."""
        sharding = chain.array_to_bytes
        if isinstance(sharding, Sharding) and _most_chunks(chain, chunk) > self.chunks(len(data)):
            shard = chain.received(chunk)
            chunks = sharding.split(chain.unwrap(data, chunk), shard.shape)
            allowance = self.divided(len(data), list(map(len, chunks.values())))
            grid = sharding.inner_grid(shard.shape)
            for position, inner in chunks.items():
                try:
                    shape = grid.chunk_shape(position)
                    allowance.check_whole(inner, sharding.codecs, shard.with_shape(shape))
                except ShardrefError as error:
                    raise error.within(position) from None


def _most_chunks(chain: Chain, chunk: Representation) -> int:
    """How many innermost chunks there are if none is empty."""
    if not isinstance(sharding := chain.array_to_bytes, Sharding):
        return 1
    shard = chain.received(chunk)
    largest = shard.with_shape(tuple(map(min, shard.shape, sharding.chunk_shape)))
    count = math.prod(sharding.inner_grid(shard.shape).shape)
    return count * _most_chunks(sharding.codecs, largest)
