"""The `vlen-utf8` codec."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from shardref.core.chain import Bytes
from shardref.core.data_types import STRING, DataType, Values
from shardref.core.documents import Json, check_members, refuse
from shardref.core.errors import DamagedDataError
from shardref.core.representation import Representation

_CLAUSE = "vlen-utf8.format"


@dataclass(frozen=True)
class VlenUtf8:
    """The number of strings, then each one's length and UTF-8 [vlen-utf8.format]."""

    @classmethod
    def parse(cls, configuration: Json, data_type: DataType) -> Self:
        check_members(configuration, "vlen-utf8", _CLAUSE, [])
        if data_type != STRING:
            refuse("the data type for vlen-utf8", "string", data_type.name, "type.string")
        return cls()

    def encode(self, values: Values, representation: Representation) -> Bytes:
        pieces = [values.size.to_bytes(4, "little")]
        for text in map(str.encode, values.flat):
            pieces += [len(text).to_bytes(4, "little"), text]
        return b"".join(pieces)

    def decode(self, data: Bytes, representation: Representation) -> Values:
        count, expected = _uint32(data, 0), math.prod(representation.shape)
        if count != expected:
            raise DamagedDataError(f"{count} strings where {expected} belong", _CLAUSE)
        texts, stop = [], 4
        for _ in range(count):
            start, stop = stop + 4, stop + 4 + _uint32(data, stop)
            try:
                texts.append(str(data[start:stop], "utf-8"))
            except UnicodeDecodeError:
                raise DamagedDataError(f"string {len(texts)} is not UTF-8", _CLAUSE) from None
        if stop != len(data):
            raise DamagedDataError(f"the strings take {stop} bytes, not {len(data)}", _CLAUSE)
        return np.array(texts, STRING).reshape(representation.shape)

    def encoded_size(self, representation: Representation) -> None:
        return None


def _uint32(data: Bytes, offset: int) -> int:
    if offset + 4 > len(data):
        raise DamagedDataError(f"the strings run past the end, at byte {len(data)}", _CLAUSE)
    return int.from_bytes(data[offset : offset + 4], "little")
