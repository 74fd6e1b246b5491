"""Exact conversion between real number types, with a chosen rounding [cast_value.rules].

NumPy's own casts round one way only, sometimes twice, and wrap around in silence.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from shardref.core.data_types import DataType, Float, Integer, Values


def _nearest_away(values: Values) -> Values:
    whole = np.trunc(values)
    return np.where(np.abs(values - whole) >= 0.5, whole + np.sign(values), whole)


ROUNDINGS: dict[str, Callable[[Values], Any]] = {
    "nearest-even": np.rint,
    "towards-zero": np.trunc,
    "towards-positive": np.ceil,
    "towards-negative": np.floor,
    "nearest-away": _nearest_away,
}


def widened(values: Values, data_type: DataType) -> Values:
    """The same numbers as float64, int64 or uint64."""
    if isinstance(data_type, Integer):
        return values.astype(np.uint64 if data_type.name == "uint64" else np.int64)
    with np.errstate(invalid="ignore"):  # A signalling NaN.
        return values.astype(np.float64)


def cast(
    wide: Values, target: DataType, rounding: str = "nearest-even", out_of_range: str | None = None
) -> Values:
    """Widened numbers in another type. Raises ValueError for one that has no place there."""
    flat = wide.reshape(-1)
    with np.errstate(all="ignore"):
        if isinstance(target, Integer):
            return _to_integers(flat, target, rounding, out_of_range).reshape(wide.shape)
        assert isinstance(target, Float)
        return _to_floats(flat, target, rounding, out_of_range).reshape(wide.shape)


def bit_lengths(unsigned: Values) -> Values:
    """The place of each highest set bit, counting from 1, as uint64."""
    unsigned = unsigned.astype(np.uint64)
    for shift in (1, 2, 4, 8, 16, 32):
        unsigned |= unsigned >> np.uint64(shift)
    lengths: Values = np.bitwise_count(unsigned).astype(np.uint64)
    return lengths


def _refuse_any(is_bad: Values, values: Values, target: DataType) -> None:
    if is_bad.any():
        raise ValueError(f"{values[is_bad][0]} does not fit in {target}")


def _to_integers(given: Values, target: Integer, rounding: str, out_of_range: str | None) -> Values:
    low, high = target.bounds
    if given.dtype.kind == "f":
        _refuse_any(~np.isfinite(given), given, target)
        values = ROUNDINGS[rounding](given)
        below, above = values < float(low), values >= float(high + 1)
        magnitudes = np.fmod(np.abs(values), 2.0**64).astype(np.uint64)
        bits = np.where(values < 0, -magnitudes, magnitudes)
    else:
        below, above, bits = given < low, given > high, given.astype(np.uint64)
    if out_of_range is None:
        _refuse_any(below | above, given, target)
    elif out_of_range == "clamp":
        bits[below], bits[above] = low % 2**64, high
    wrapped: Values = (bits & np.uint64(high - low)).astype(f"u{target.itemsize}")
    return wrapped.view(target.dtype)


def _to_floats(given: Values, target: Float, rounding: str, out_of_range: str | None) -> Values:
    info, round_ = target.info, ROUNDINGS[rounding]
    values = given if given.dtype.kind == "f" else _shortened(given, info.nmant + 1, round_)
    # Scaling by a power of two is exact, and makes the target's last bit the units digit.
    exponents = np.maximum(np.frexp(values)[1] - 1, info.minexp) - info.nmant
    rounded = np.ldexp(round_(np.ldexp(values, -exponents)), exponents)
    low, high, is_finite = float(info.min), float(info.max), np.isfinite(values)
    below, above = is_finite & (rounded < low), is_finite & (rounded > high)
    _refuse_any((below | above) & (out_of_range != "clamp"), given, target)
    has_nan, has_infinity = np.isnan(_kept(np.nan, target)), np.isinf(_kept(np.inf, target))
    _refuse_any(np.isnan(values) & ~has_nan | np.isinf(values) & ~has_infinity, given, target)
    rounded[below], rounded[above] = (-np.inf, np.inf) if has_infinity else (low, high)
    narrow: Values = rounded.astype(target.dtype)
    return narrow


def _kept(value: float, target: Float) -> Values:
    return np.array(value).astype(target.dtype).astype(np.float64)


def _shortened(integers: Values, precision: int, round_: Callable[[Values], Any]) -> Values:
    """Integers rounded to so many bits, as floats. A plain cast could round twice."""
    one, signs = np.uint64(1), np.where(integers < 0, -1.0, 1.0)
    magnitudes = np.abs(integers).astype(np.uint64)
    shifts = np.maximum(bit_lengths(magnitudes), np.uint64(precision)) - np.uint64(precision)
    kept, dropped = magnitudes >> shifts, magnitudes & ((one << shifts) - one)
    # Only the last kept bit matters to a rounding, and how the dropped ones compare with a half.
    twice, unit = dropped << one, one << shifts
    fractions = np.select([dropped == 0, twice < unit, twice == unit], [0, 0.25, 0.5], 0.75)
    last_bits = np.abs(round_(signs * ((kept & one) + fractions)))
    shortened: Values = signs * np.ldexp((kept & ~one) + last_bits, shifts.astype(np.int32))
    return shortened
