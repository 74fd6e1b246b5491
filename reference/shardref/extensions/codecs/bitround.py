"""The `bitround` codec."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from shardref.core.codecs.interfaces import ArrayToArray, Context
from shardref.core.data_types import Complex, DataType, Float, Integer, Values
from shardref.core.documents import Json, check_members, parse_integer, refuse
from shardref.core.representation import Representation
from shardref.extensions.casting import bit_lengths, widened
from shardref.extensions.data_types.times import Time

_CLAUSE = "bitround.configuration"


@dataclass(frozen=True)
class BitRound(ArrayToArray):
    """Rounds to `keepbits` bits, with ties to even [bitround.rounding]. Decoding changes nothing.

    The page does not say that the fill value is rounded, so it is passed on as it is.
    """

    part: DataType
    """The data type, or the type of each part of a complex number."""
    keepbits: int
    is_elementwise = True
    least_keepbits: ClassVar[int] = 1

    @classmethod
    def parse(cls, configuration: Json, context: Context) -> Self:
        check_members(configuration, "bitround", _CLAUSE, ["keepbits"])
        whole = context.data_type
        part = whole.part if isinstance(whole, Complex) else whole
        if not isinstance(part, Integer | Float | Time):
            refuse("the data type for bitround", "a number or a time", whole.name, _CLAUSE)
        keepbits = parse_integer(configuration["keepbits"], "keepbits", _CLAUSE, cls.least_keepbits)
        return cls(part, min(keepbits, 64))

    def encode(self, values: Values, representation: Representation) -> Values:
        parts = values.flatten().view(self.part.dtype)
        unsigned = f"u{self.part.itemsize}"
        bits = parts.view(unsigned).astype(np.uint64)
        width = self.part.info.bits if isinstance(self.part, Integer | Float) else 64
        sign = np.uint64(1 << (width - 1))
        if isinstance(self.part, Float):
            dropped = np.full_like(bits, max(self.part.info.nmant - self.keepbits, 0))
            dropped[~np.isfinite(widened(parts, self.part))] = 0  # A NaN has to stay one.
        else:
            dropped = np.maximum(bit_lengths(bits), self.keepbits) - np.uint64(self.keepbits)
        is_unsigned = isinstance(self.part, Integer) and self.part.bounds[0] == 0
        highest = np.where(is_unsigned | (bits >= sign), sign | (sign - 1), sign - 1)
        rounded = _round_off(bits, dropped, highest)
        return rounded.astype(unsigned).view(values.dtype).reshape(values.shape)

    def decode(self, values: Values, representation: Representation) -> Values:
        return values


class NumcodecsBitRound(BitRound):
    """The older name, under which numcodecs also allows 0 bits."""

    least_keepbits = 0


def _round_off(bits: Values, dropped: Values, highest: Values) -> Values:
    """Clear the lowest bits. Round down where rounding up would pass `highest`."""
    unit = np.uint64(1) << dropped
    rest = bits & (unit - np.uint64(1))
    down, is_odd = bits - rest, (bits & unit) != 0
    goes_up = (rest > unit - rest) | ((rest == unit - rest) & is_odd)
    return np.where(goes_up & (highest - down >= unit), down + unit, down)
