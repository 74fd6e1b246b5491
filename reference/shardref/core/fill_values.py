"""Fill values. They are kept as bits, because by value -0.0 equals 0.0 and NaN equals nothing."""

import math
import re
from decimal import Decimal

import numpy as np

from shardref.core.data_types import DataType
from shardref.core.documents import NEGATIVE_ZERO, Json, refuse

_NAN = {2: "0x7e00", 4: "0x7fc00000", 8: "0x7ff8000000000000"}
_INFINITIES = {"Infinity": math.inf, "-Infinity": -math.inf}


def parse_fill_value(value: Json, data_type: DataType) -> bytes:
    """One element as it lies in memory; for a string, its UTF-8."""
    parsers = {"b": _bool, "i": _integer, "u": _integer, "f": _float, "c": _complex, "V": _raw}
    return parsers.get(data_type.kind, _string)(value, data_type)


def _bool(value: Json, data_type: DataType) -> bytes:
    if not isinstance(value, bool):
        refuse("fill_value", "true or false", value, "fill.bool")
    return bytes([value])


def _integer(value: Json, data_type: DataType) -> bytes:
    bounds = np.iinfo(data_type)
    if not (type(value) is int or value is NEGATIVE_ZERO) or not bounds.min <= value <= bounds.max:
        wanted = f"an integer from {bounds.min} to {bounds.max}, with no fraction or exponent"
        refuse("fill_value", wanted, value, "fill.integer")
    return np.array(int(value), data_type).tobytes()


def _float(value: Json, data_type: DataType) -> bytes:
    size = data_type.itemsize
    if value == "NaN":  # One particular NaN [fill.float-names].
        value = _NAN[size]
    if isinstance(value, str) and value in _INFINITIES:
        return np.array(_INFINITIES[value], data_type).tobytes()
    if isinstance(value, str):
        if not re.fullmatch(f"0x[0-9a-fA-F]{{{2 * size}}}", value):
            wanted = f'"NaN", "Infinity", "-Infinity", or "0x" and {2 * size} hexadecimal digits'
            refuse("a fill_value in quotes", wanted, value, "fill.float-bits")
        return np.array(int(value, 16), f"u{size}").tobytes()
    if isinstance(value, bool) or not isinstance(value, int | float | Decimal):
        refuse("fill_value", "a number or a string", value, "fill.float")
    return _nearest(Decimal(value), data_type)


def _nearest(exact: Decimal, data_type: DataType) -> bytes:
    """Round half to even [fill.float]."""
    double = float(exact)
    # Rounding to float64 can land on a tie between two narrower floats that the number itself
    # is not on. A tie has an even last bit, so an inexact result moves to its odd neighbour.
    is_even = int(np.array(double).view(np.uint64)) % 2 == 0
    if data_type.itemsize < 8 and is_even and Decimal(double) != exact:
        double = math.nextafter(double, math.inf if exact > Decimal(double) else -math.inf)
    with np.errstate(over="ignore"):  # Too large a number rounds to infinity.
        return np.array(double).astype(data_type).tobytes()


def _complex(value: Json, data_type: DataType) -> bytes:
    if not isinstance(value, list) or len(value) != 2:
        refuse("fill_value", "a real and an imaginary part", value, "fill.complex")
    return b"".join(_float(part, np.dtype(f"f{data_type.itemsize // 2}")) for part in value)


def _raw(value: Json, data_type: DataType) -> bytes:
    # The text asks for N entries for rN. It can only mean one for each byte.
    is_list = isinstance(value, list) and len(value) == data_type.itemsize
    if not is_list or not all(type(byte) is int and 0 <= byte <= 255 for byte in value):
        refuse("fill_value", f"a list of {data_type.itemsize} byte values", value, "fill.raw")
    return bytes(value)


def _string(value: Json, data_type: DataType) -> bytes:
    # JSON can spell half a surrogate pair, which is not Unicode text.
    if not isinstance(value, str) or re.search("[\ud800-\udfff]", value):
        refuse("fill_value", "a Unicode string", value, "fill.string")
    return value.encode()
