"""The complex types that are named after their parts, such as `complex_bfloat16`."""

from typing import Self

import numpy as np

from shardref.core.data_types import Complex, DataType, parse_data_type
from shardref.core.documents import Json, check_members
from shardref.extensions.data_types.structs import Struct


def _part_of(name: str, configuration: Json) -> DataType:
    check_members(configuration, name, "core.data-type", [])
    return parse_data_type(name.removeprefix("complex_"))


class ComplexAlias(Complex):
    """Other names for complex64 and complex128."""

    @classmethod
    def parse(cls, name: str, configuration: Json) -> Self:
        return cls(name, np.dtype(f"c{2 * _part_of(name, configuration).itemsize}"))


class SmallComplex(Struct, Complex):
    """NumPy has no such numbers, so they are held as records with the fields `real` and `imag`."""

    @classmethod
    def parse(cls, name: str, configuration: Json) -> Self:
        part = _part_of(name, configuration)
        return cls.of(name, (("real", part), ("imag", part)))

    @property
    def part(self) -> DataType:
        return self.fields[0][1]

    def parse_fill_value(self, value: Json) -> bytes:
        return Complex.parse_fill_value(self, value)
