"""The fill value of a float, as exact bits."""

import math
import re
from decimal import Decimal
from typing import Any

import numpy as np

from shardref.core.documents import Json, refuse

_INFINITIES = {"Infinity": math.inf, "-Infinity": -math.inf}


def parse_float(value: Json, dtype: np.dtype[Any], nan: str) -> bytes:
    """A number, a name or hexadecimal bits. "NaN" stands for the bits `nan` [fill.float-names]."""
    size = dtype.itemsize
    if value == "NaN":
        value = nan
    if isinstance(value, str) and value in _INFINITIES:
        return np.array(_INFINITIES[value], dtype).tobytes()
    if isinstance(value, str):
        if not re.fullmatch(f"0x[0-9a-fA-F]{{{2 * size}}}", value):
            wanted = f'"NaN", "Infinity", "-Infinity", or "0x" and {2 * size} hexadecimal digits'
            refuse("a fill_value in quotes", wanted, value, "fill.float-bits")
        return np.array(int(value, 16), f"u{size}").tobytes()
    if isinstance(value, bool) or not isinstance(value, int | float | Decimal):
        refuse("fill_value", "a number or a string", value, "fill.float")
    exact = Decimal(value)
    with np.errstate(over="ignore"):  # Ties go to even, and too large a number to infinity.
        return np.array(float(exact) if size == 8 else narrowable(exact)).astype(dtype).tobytes()


def narrowable(exact: Decimal) -> float:
    """A float64 that rounds to float32 or float16 just as the exact number does [fill.float].

    The goal is to round the written decimal only once. A port that can parse a decimal straight
    into a float32 needs none of this. The number 16777217.000000001 should become 16777218, but its
    nearest float64 is 16777217: a tie between two float32 values, which goes down to 16777216.
    A tie has an even last bit, so moving an inexact result to its odd neighbour avoids all ties.
    """
    double = float(exact)
    is_even = int(np.array(double).view(np.uint64)) % 2 == 0
    if is_even and Decimal(double) != exact:
        return math.nextafter(double, math.inf if exact > Decimal(double) else -math.inf)
    return double
