"""Source values for the NumPy types that only extensions use."""

import hashlib
import math
from typing import Any

import numpy as np

from shardcheck.protocol.data import Values, holds_bytes, without_ignored_bits
from shardref.core.representation import Representation

_LETTERS = "aé形🧩"


def is_extension(dtype: np.dtype[Any]) -> bool:
    """Whether no core data type, nor `string`, is held in this NumPy type."""
    return bool(dtype.kind in "mMUS" or dtype.names or holds_bytes(dtype) or _is_small(dtype))


def _is_small(dtype: np.dtype[Any]) -> bool:
    return dtype.type.__module__.startswith("ml_dtypes")


def numbered(numbers: Values, dtype: np.dtype[Any]) -> Values:
    """An element for each number, so that neighbours differ. None is a NaN."""
    if dtype.names:
        records = np.empty(len(numbers), dtype)
        for place, name in enumerate(dtype.names):
            records[name] = numbered(numbers + 3 * place, dtype[name])
        return records
    if dtype.kind in "mM":
        return (numbers + 1_000_003).astype(np.int64).view(dtype)
    if dtype.kind == "U":
        return np.array([f"{_LETTERS[n % 4]}{n}" for n in numbers.tolist()], dtype)
    if dtype.kind in "OS":
        return np.array([b"%d" % n + b"\0\xff" * (n % 3) for n in numbers.tolist()], dtype)
    if dtype.type is np.void:
        return np.repeat(numbers % 240 + 1, dtype.itemsize).astype(np.uint8).view(dtype)
    if _is_small(dtype):
        choices = _finite_values(dtype)
        return np.asarray(choices[(numbers * 7 + 1) % len(choices)])
    return np.asarray(numbers % 3 == 0 if dtype.kind == "b" else numbers % 100 + 1, dtype)


def _finite_values(dtype: np.dtype[Any]) -> Values:
    patterns = (np.arange(256) + 0x3F00 * (dtype.itemsize - 1)).astype(f"u{dtype.itemsize}")
    masked = np.frombuffer(without_ignored_bits(patterns.tobytes(), dtype), patterns.dtype)
    values = np.unique(masked).view(dtype)
    with np.errstate(invalid="ignore"):
        choices: Values = values[np.isfinite(values.astype(np.float64))]
    return choices[: len(choices) - (len(choices) % 7 == 0)]  # Steps of 7 have to reach them all.


def scrambled(like: Representation, generation: int) -> Values:
    """Valid elements in no order. Arbitrary bits would not all be valid."""
    data = hashlib.shake_128(b"noise %d" % generation).digest(4 * math.prod(like.shape))
    return numbered(np.frombuffer(data, "<u4").astype(np.int64), like.dtype).reshape(like.shape)


def beside_fill(like: Representation, every: int) -> Values:
    """The fill value, with the smallest possible change to one element in every so many."""
    values = like.filled().reshape(-1)
    if like.dtype.hasobject:
        values[::every] = np.array(like.fill_value + b"\0", object)
    else:
        values.view(np.uint8)[:: every * like.dtype.itemsize] ^= 1
    return values.reshape(like.shape)
