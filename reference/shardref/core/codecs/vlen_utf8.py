"""The `vlen-utf8` codec."""

import math
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from shardref.core.codecs.interfaces import ArrayToBytes, Context
from shardref.core.data_types import Bytes, String, Values, VariableLength
from shardref.core.documents import Json, check_members, refuse
from shardref.core.errors import DamagedDataError
from shardref.core.representation import Representation


@dataclass(frozen=True)
class VlenUtf8(ArrayToBytes):
    """The number of strings, then each one's length and UTF-8 [vlen-utf8.format].

    The numbers are little-endian uint32, and a length counts bytes.
    """

    data_type: VariableLength
    clause: ClassVar[str] = "vlen-utf8.format"

    @classmethod
    def parse(cls, configuration: Json, context: Context) -> Self:
        check_members(configuration, "vlen-utf8", cls.clause, [])
        if not isinstance(context.data_type, String):
            refuse("the data type for vlen-utf8", "string", context.data_type.name, "type.string")
        return cls(context.data_type)

    def encode(self, values: Values, representation: Representation) -> Bytes:
        pieces = [values.size.to_bytes(4, "little")]
        for item in map(self.data_type.pack, values.flat):
            pieces += [len(item).to_bytes(4, "little"), item]
        return b"".join(pieces)

    def decode(self, data: Bytes, representation: Representation) -> Values:
        count, expected = self._uint32(data, 0), math.prod(representation.shape)
        if count != expected:
            raise DamagedDataError(f"{count} strings where {expected} belong", self.clause)
        items, stop = [], 4
        for _ in range(count):
            start, stop = stop + 4, stop + 4 + self._uint32(data, stop)
            items.append(self.data_type.unpack(data[start:stop]))
        if stop != len(data):
            raise DamagedDataError(f"the strings take {stop} bytes, not {len(data)}", self.clause)
        return np.array(items, object).reshape(representation.shape)

    def _uint32(self, data: Bytes, offset: int) -> int:
        if offset + 4 > len(data):
            problem = f"the strings run past the end, at byte {len(data)}"
            raise DamagedDataError(problem, self.clause)
        return int.from_bytes(data[offset : offset + 4], "little")
