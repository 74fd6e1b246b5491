"""Codec chains. A shard's inner chunks go through a chain, which may itself hold a shard."""

from dataclasses import dataclass
from typing import Protocol

from shardref.core.codecs.transpose import Transpose
from shardref.core.data_types import Values
from shardref.core.errors import DamagedDataError, LimitError
from shardref.core.limits import DEFAULT_LIMITS, Limits
from shardref.core.representation import Representation

Bytes = bytes | memoryview
"""Cutting a memoryview copies nothing."""


class ArrayToBytes(Protocol):
    """`encoded_size` is None where the size depends on the values."""

    def encode(self, values: Values, representation: Representation) -> Bytes: ...
    def decode(self, data: Bytes, representation: Representation) -> Values: ...
    def encoded_size(self, representation: Representation) -> int | None: ...


class BytesToBytes(Protocol):
    """`decode` may stop, and return None, once it has more than `most` bytes."""

    def encode(self, data: Bytes) -> Bytes: ...
    def decode(self, data: Bytes, most: int) -> Bytes | None: ...
    def encoded_size(self, size: int) -> int | None: ...


@dataclass(frozen=True)
class Chain:
    """A list of codecs, in the only form that it can take [core.chain-form]."""

    array_to_array: tuple[Transpose, ...]
    array_to_bytes: ArrayToBytes
    bytes_to_bytes: tuple[BytesToBytes, ...]
    limits: Limits = DEFAULT_LIMITS

    def encode(self, values: Values, representation: Representation) -> Bytes:
        """Apply each codec in turn [core.encoding]."""
        for transpose in self.array_to_array:
            values = transpose.encode(values)
        data = self.array_to_bytes.encode(values, self.received(representation))
        for codec in self.bytes_to_bytes:
            data = codec.encode(data)
        return data

    def decode(self, data: Bytes, representation: Representation) -> Values:
        """Undo each codec, last first [core.decoding]."""
        self.limits.check("chunk_bytes", representation.nbytes)
        data = self.unwrap(data, representation)
        values = self.array_to_bytes.decode(data, self.received(representation))
        for transpose in reversed(self.array_to_array):
            values = transpose.decode(values)
        return values

    def unwrap(self, data: Bytes, representation: Representation) -> Bytes:
        """Undo the bytes-to-bytes codecs alone, never inflating more than can be right."""
        sizes = self._sizes(representation)
        for codec, size in zip(reversed(self.bytes_to_bytes), reversed(sizes[:-1]), strict=True):
            cap = representation.nbytes + self.limits.inflated_bytes
            decoded = codec.decode(
                data, min(cap, self.limits.chunk_bytes) if size is None else size
            )
            if decoded is None and size is None:
                limit = f"inflated_bytes={self.limits.inflated_bytes}"
                raise LimitError(f"{len(data)} bytes inflate past the limit {limit}")
            if decoded is None:
                problem = f"{len(data)} bytes inflate to more than the {size} expected"
                raise DamagedDataError(problem, "core.decoding")
            data = decoded
        return data

    def received(self, representation: Representation) -> Representation:
        """What reaches the array-to-bytes codec. For sharding, its shape is the shard shape."""
        for transpose in self.array_to_array:
            representation = representation.with_shape(transpose.permute(representation.shape))
        return representation

    def encoded_size(self, representation: Representation) -> int | None:
        """The size of every encoded chunk, or None if it varies."""
        return self._sizes(representation)[-1]

    def _sizes(self, representation: Representation) -> list[int | None]:
        """The size after the array-to-bytes codec, and after each codec that follows it."""
        sizes = [self.array_to_bytes.encoded_size(self.received(representation))]
        for codec in self.bytes_to_bytes:
            sizes.append(None if sizes[-1] is None else codec.encoded_size(sizes[-1]))
        return sizes
