"""The `packbits` codec."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from shardref.core.codecs.interfaces import ArrayToBytes, Context
from shardref.core.data_types import Bool, Bytes, Complex, DataType, Float, Integer, Values
from shardref.core.documents import Json, check_members, parse_choice, parse_integer, refuse
from shardref.core.errors import DamagedDataError
from shardref.core.representation import Representation

_CONFIGURATION, _LAYOUT = "packbits.configuration", "packbits.layout"
# The page's JSON Schema spells these differently from its text.
_SCHEMA_MEMBERS = {"start_bit": "first_bit", "end_bit": "last_bit"}
_PADDINGS = {name: name for name in ("none", "first_byte", "last_byte")}
_PADDINGS |= {"start_byte": "first_byte", "end_byte": "last_byte"}


@dataclass(frozen=True)
class PackBits(ArrayToBytes):
    """Some bits of each number, lowest first, in one sequence that is padded to whole bytes."""

    part: DataType
    """The data type, or the type of each part of a complex number."""
    bits: range
    padding_encoding: str

    @classmethod
    def parse(cls, configuration: Json, context: Context) -> Self:
        given = {_SCHEMA_MEMBERS.get(name, name): value for name, value in configuration.items()}
        optional = ["padding_encoding", "first_bit", "last_bit"]
        check_members(given, "packbits", _CONFIGURATION, [], optional)
        whole = context.data_type
        part = whole.part if isinstance(whole, Complex) else whole
        if not isinstance(part, Bool | Integer | Float):
            refuse("the data type for packbits", "bool or a number", whole.name, _CONFIGURATION)
        highest = 0 if isinstance(part, Bool) else part.info.bits - 1
        given = {name: value for name, value in given.items() if value is not None}
        first = parse_integer(given.get("first_bit", 0), "first_bit", _CONFIGURATION, 0, highest)
        last = given.get("last_bit", highest)
        last = parse_integer(last, "last_bit", _CONFIGURATION, first, highest)
        padding = configuration.get("padding_encoding", "none")
        parse_choice(padding, "padding_encoding", _CONFIGURATION, _PADDINGS)
        return cls(part, range(first, last + 1), _PADDINGS[padding])

    def encode(self, values: Values, representation: Representation) -> Bytes:
        stored = np.frombuffer(representation.data_type.to_bytes(values, "little"), np.uint8)
        rows = np.unpackbits(stored, bitorder="little").reshape(-1, 8 * self.part.itemsize)
        packed = np.packbits(rows[:, self.bits.start : self.bits.stop], bitorder="little")
        before, after = self._padding_bytes(representation)
        return before + packed.tobytes() + after

    def decode(self, data: Bytes, representation: Representation) -> Values:
        if len(data) != (size := self.encoded_size(representation)):
            problem = f"{len(data)} bytes where the shape {list(representation.shape)} takes {size}"
            raise DamagedDataError(problem, _LAYOUT)
        before, after = self._padding_bytes(representation)
        start, stop, count = len(before), size - len(after), self._bit_count(representation)
        sequence = np.unpackbits(np.frombuffer(data[start:stop], np.uint8), bitorder="little")
        if (data[:start], data[stop:]) != (before, after) or sequence[count:].any():
            raise DamagedDataError(f"the padding is not {-count % 8} zero bits", _LAYOUT)
        kept = sequence[:count].reshape(-1, len(self.bits))
        rows = np.zeros((len(kept), 8 * self.part.itemsize), np.uint8)
        rows[:, self.bits.start : self.bits.stop] = kept
        if isinstance(self.part, Integer) and self.part.bounds[0] < 0:
            rows[:, self.bits.stop :] = kept[:, -1:]  # The sign is extended.
        stored = np.packbits(rows, bitorder="little").tobytes()
        return representation.data_type.from_bytes(stored, "little").reshape(representation.shape)

    def encoded_size(self, representation: Representation) -> int:
        return (self._bit_count(representation) + 7) // 8 + (self.padding_encoding != "none")

    def _bit_count(self, representation: Representation) -> int:
        parts = representation.data_type.itemsize // self.part.itemsize
        return math.prod(representation.shape) * parts * len(self.bits)

    def _padding_bytes(self, representation: Representation) -> tuple[bytes, bytes]:
        """What stands before the sequence, and what after it."""
        count = bytes([-self._bit_count(representation) % 8])
        places = {"none": (b"", b""), "first_byte": (count, b""), "last_byte": (b"", count)}
        return places[self.padding_encoding]
