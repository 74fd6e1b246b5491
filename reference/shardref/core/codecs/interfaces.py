"""The three kinds of codec [core.chain-form], and what a codec knows while it is parsed.

In every method, `representation` describes the decoded array: the input of `encode`, and the
output of `decode`.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar, Self

from shardref.core.data_types import Bytes, DataType, Values
from shardref.core.documents import Json
from shardref.core.limits import Limits
from shardref.core.representation import Representation
from shardref.core.versions import Version

Lengths = tuple[frozenset[int], ...]
"""For each axis, every length that it can have.

One list of codecs may meet several shapes. A 12x8 shard cut by 5x4 has inner chunks of 5x4 and of
2x4, so its inner codecs get ({5, 2}, {4}). A rectilinear grid also gives several lengths.
"""


@dataclass(frozen=True)
class Context:
    """What a codec will receive, and the rules in force."""

    lengths: Lengths
    data_type: DataType
    fill_value: bytes
    version: Version
    limits: Limits
    depth: int = 0
    """How many sharding codecs enclose this one."""
    warnings: list[str] = field(default_factory=list)
    """A codec adds a sentence here for metadata that it accepts but other readers may refuse."""

    @property
    def largest(self) -> Representation:
        """The largest array that the codec will receive."""
        shape = tuple(max(lengths, default=1) for lengths in self.lengths)
        return Representation(shape, self.data_type, self.fill_value)


class Codec(ABC):
    """One entry of a list of codecs."""

    @classmethod
    @abstractmethod
    def parse(cls, configuration: Json, context: Context) -> Self:
        """Check a configuration against what the codec will receive."""


class ArrayToArray(Codec):
    """Turns an array into another, whose shape, data type and fill value may all differ."""

    is_elementwise: ClassVar[bool] = False
    """Whether each element stays in its place, and is encoded without regard to the others."""

    @abstractmethod
    def encode(self, values: Values, representation: Representation) -> Values: ...

    @abstractmethod
    def decode(self, values: Values, representation: Representation) -> Values: ...

    def encoded_representation(self, representation: Representation) -> Representation:
        """What the next codec receives."""
        return representation

    def encoded_lengths(self, lengths: Lengths) -> Lengths:
        """The same for every possible shape at once. A codec that changes shapes needs both."""
        return lengths


class ArrayToBytes(Codec):
    """Turns an array into bytes."""

    @abstractmethod
    def encode(self, values: Values, representation: Representation) -> Bytes: ...

    @abstractmethod
    def decode(self, data: Bytes, representation: Representation) -> Values: ...

    def encoded_size(self, representation: Representation) -> int | None:
        """The number of bytes, or None if it depends on the values."""
        return None


class BytesToBytes(Codec):
    """Turns bytes into other bytes."""

    @abstractmethod
    def encode(self, data: Bytes) -> Bytes: ...

    @abstractmethod
    def decode(self, data: Bytes, most: int) -> Bytes | None:
        """A decompressor stops, and returns None, if it would give more than `most` bytes."""

    def encoded_size(self, size: int) -> int | None:
        """The number of bytes that `size` bytes become, or None if it depends on the data."""
        return None
