"""Data types, as the NumPy types that hold them in memory."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shardref.core.documents import Json, parse_extension, refuse
from shardref.core.errors import UnsupportedError, brief

Values = NDArray[Any]
DataType = np.dtype[Any]

CORE_TYPES = (
    *("bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
    *("float16", "float32", "float64", "complex64", "complex128"),
)
STRING: DataType = np.dtype(object)
"""Strings are held as Python objects."""


def view(values: Values, region: Iterable[slice | int]) -> Values:
    """Part of an array, as an array. Without the ellipsis, NumPy can give a scalar."""
    index: Any = (*region, ...)
    part: Values = values[index]
    return part


def parse_data_type(value: Json) -> DataType:
    """A core type [type.core], raw bits as NumPy's void [type.raw], or `string`."""
    name, configuration = parse_extension(value, "data_type")
    if name == "string" and not configuration:
        return STRING
    raw = re.fullmatch(r"r([1-9][0-9]{0,8})", name)
    if not raw and name not in CORE_TYPES:
        raise UnsupportedError(f"unknown data type {brief(value)}", "core.must-understand")
    if not isinstance(value, str):
        refuse("a core data type", "a plain string", value, "core.data-type")
    if raw and int(raw[1]) % 8:
        refuse("a raw data type", "a whole number of bytes", name, "type.raw")
    return np.dtype(f"V{int(raw[1]) // 8}" if raw else name)
