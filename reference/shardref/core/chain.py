"""Codec chains. A shard's inner chunks go through a chain, which may itself hold a shard."""

from dataclasses import dataclass

from shardref.core.codecs.interfaces import ArrayToArray, ArrayToBytes, BytesToBytes
from shardref.core.data_types import Bytes, Values
from shardref.core.errors import DamagedDataError, LimitError
from shardref.core.limits import DEFAULT_LIMITS, Limits
from shardref.core.representation import Representation


@dataclass(frozen=True)
class Chain:
    """A list of codecs, in the only form that it can take [core.chain-form]."""

    array_to_array: tuple[ArrayToArray, ...]
    array_to_bytes: ArrayToBytes
    bytes_to_bytes: tuple[BytesToBytes, ...]
    limits: Limits = DEFAULT_LIMITS

    def encode(self, values: Values, representation: Representation) -> Bytes:
        """Apply each codec in turn [core.encoding]."""
        inputs = self.inputs(representation)
        for place, codec in enumerate(self.array_to_array):
            values = codec.encode(values, inputs[place])
        return self.wrap(self.array_to_bytes.encode(values, inputs[-1]))

    def decode(self, data: Bytes, representation: Representation) -> Values:
        """Undo each codec, last first [core.decoding]."""
        self.limits.check("chunk_bytes", representation.nbytes)
        inputs = self.inputs(representation)
        values = self.array_to_bytes.decode(self.unwrap(data, representation), inputs.pop())
        for codec in reversed(self.array_to_array):
            values = codec.decode(values, inputs.pop())
        return values

    def wrap(self, data: Bytes) -> Bytes:
        """Apply the bytes-to-bytes codecs alone."""
        for codec in self.bytes_to_bytes:
            data = codec.encode(data)
        return data

    def unwrap(self, data: Bytes, representation: Representation) -> Bytes:
        """Undo the bytes-to-bytes codecs alone."""
        sizes = self._sizes(representation)[:-1] if self.bytes_to_bytes else []
        for codec in reversed(self.bytes_to_bytes):
            data = self._decode_within_limits(codec, data, sizes.pop(), representation)
        return data

    def inputs(self, representation: Representation) -> list[Representation]:
        """What each array-to-array codec receives, and last what the array-to-bytes codec does."""
        inputs = [representation]
        for codec in self.array_to_array:
            inputs.append(codec.encoded_representation(inputs[-1]))
        return inputs

    def received(self, representation: Representation) -> Representation:
        """What reaches the array-to-bytes codec. For sharding, its shape is the shard shape."""
        return self.inputs(representation)[-1]

    def encoded_size(self, representation: Representation) -> int | None:
        """The size of every encoded chunk, or None if it varies."""
        return self._sizes(representation)[-1]

    def _sizes(self, representation: Representation) -> list[int | None]:
        """The size after the array-to-bytes codec, and after each codec that follows it."""
        sizes = [self.array_to_bytes.encoded_size(self.received(representation))]
        for codec in self.bytes_to_bytes:
            sizes.append(None if sizes[-1] is None else codec.encoded_size(sizes[-1]))
        return sizes

    def _decode_within_limits(
        self, codec: BytesToBytes, data: Bytes, size: int | None, representation: Representation
    ) -> Bytes:
        """Not part of the format: a guard against a few bytes that inflate to fill the memory."""
        cap = min(representation.nbytes + self.limits.inflated_bytes, self.limits.chunk_bytes)
        if (decoded := codec.decode(data, cap if size is None else size)) is not None:
            return decoded
        if size is None:
            limit = f"inflated_bytes={self.limits.inflated_bytes}"
            raise LimitError(f"{len(data)} bytes inflate past the limit {limit}")
        problem = f"{len(data)} bytes inflate to more than the {size} expected"
        raise DamagedDataError(problem, "core.decoding")
