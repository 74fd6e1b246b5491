"""`numpy.datetime64` and `numpy.timedelta64`."""

from typing import Self

import numpy as np

from shardref.core.data_types import Bytes, DataType, Values, parse_data_type
from shardref.core.documents import (
    NEGATIVE_ZERO,
    Json,
    check_members,
    parse_choice,
    parse_integer,
    refuse,
)

_UNITS = ("Y", "M", "W", "D", "h", "m", "s", "ms", "us", "μs", "ns", "ps", "fs", "as", "generic")
_INT64 = parse_data_type("int64")
_NOT_A_TIME = -(2**63)


class Time(DataType):
    """An int64 count of some unit, whose lowest value means "not a time"."""

    @classmethod
    def parse(cls, name: str, configuration: Json) -> Self:
        clause = "time.configuration"
        check_members(configuration, name, clause, ["unit", "scale_factor"])
        unit = parse_choice(configuration["unit"], "unit", clause, _UNITS)
        scale = parse_integer(configuration["scale_factor"], "scale_factor", clause, 1, 2**31 - 1)
        step = "" if unit == "generic" else f"[{scale}{unit}]"
        return cls(name, np.dtype(name.removeprefix("numpy.") + step))

    def parse_fill_value(self, value: Json) -> bytes:
        count = _NOT_A_TIME if value == "NaT" else 0 if value is NEGATIVE_ZERO else value
        if type(count) is not int or not _NOT_A_TIME <= count < 2**63:
            refuse("fill_value", '"NaT" or an integer of 64 bits', value, "time.fill")
        return _INT64.parse_fill_value(count)

    # NumPy does not swap the bytes of a time that has no unit.

    def to_bytes(self, values: Values, endian: str) -> bytes:
        return _INT64.to_bytes(values.view(np.int64), endian)

    def from_bytes(self, data: Bytes, endian: str) -> Values:
        return _INT64.from_bytes(data, endian).view(self.dtype)
