"""Strings of a fixed width, padded with zeros."""

import re
import sys
from typing import Self

import numpy as np

from shardref.core.data_types import Bytes, DataType, Values
from shardref.core.documents import Json, check_members, parse_integer, refuse
from shardref.core.errors import DamagedDataError
from shardref.extensions.data_types.byte_strings import parse_bytes
from shardref.extensions.data_types.sizes import check_element_size


def _parse_length(name: str, configuration: Json, clause: str) -> int:
    check_members(configuration, name, clause, ["length_bytes"])
    length = parse_integer(configuration["length_bytes"], "length_bytes", clause, 1)
    check_element_size(length)
    return length


class Utf32(DataType):
    """`fixed_length_utf32`: four bytes for each code point [utf32.layout]."""

    @classmethod
    def parse(cls, name: str, configuration: Json) -> Self:
        if (length := _parse_length(name, configuration, "utf32.configuration")) % 4:
            refuse("length_bytes", "a multiple of 4", length, "utf32.configuration")
        return cls(name, np.dtype(f"U{length // 4}"))

    def parse_fill_value(self, value: Json) -> bytes:
        most = self.itemsize // 4
        if not isinstance(value, str) or len(value) > most or re.search("[\ud800-\udfff]", value):
            refuse("fill_value", f"a string of at most {most} code points", value, "utf32.fill")
        return np.array(value, self.dtype).tobytes()

    def from_bytes(self, data: Bytes, endian: str) -> Values:
        values = super().from_bytes(data, endian)
        if (highest := values.view(np.uint32).max(initial=0)) > sys.maxunicode:
            raise DamagedDataError(f"{highest:#x} is not a Unicode code point", "utf32.layout")
        return values


class FixedBytes(DataType):
    """`null_terminated_bytes` and `raw_bytes`, which zarr-python writes unregistered."""

    has_byte_order = False

    @classmethod
    def parse(cls, name: str, configuration: Json) -> Self:
        length = _parse_length(name, configuration, "core.data-type")
        return cls(name, np.dtype(f"{'V' if name == 'raw_bytes' else 'S'}{length}"))

    def parse_fill_value(self, value: Json) -> bytes:
        if len(fill := parse_bytes(value, "core.fill-value")) > self.itemsize:
            refuse("fill_value", f"at most {self.itemsize} bytes", value, "core.fill-value")
        return fill.ljust(self.itemsize, b"\0")
