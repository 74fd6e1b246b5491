"""The `scale_offset` codec."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from shardref.core.codecs.interfaces import Context
from shardref.core.data_types import Integer, Values
from shardref.core.documents import Json, check_members, refuse
from shardref.extensions.casting import cast, widened
from shardref.extensions.codecs.arithmetic import Arithmetic

_CLAUSE = "scale_offset.configuration"


@dataclass(frozen=True)
class ScaleOffset(Arithmetic):
    """(value - offset) * scale, with every step in the array's own type [scale_offset.rules]."""

    offset: int | float
    scale: int | float
    name = "scale_offset"

    @classmethod
    def parse(cls, configuration: Json, context: Context) -> Self:
        check_members(configuration, cls.name, _CLAUSE, [], ["offset", "scale"])
        data_type, numbers = cls.real_type(context.data_type), {"offset": 0, "scale": 1}
        for member in numbers.keys() & configuration.keys():
            bits = cls.parse_scalar(configuration[member], member, data_type)
            numbers[member] = widened(data_type.element(bits), data_type).item()
        if numbers["scale"] == 0:
            refuse("scale", "a number that decoding can divide by", configuration["scale"], _CLAUSE)
        return cls(data_type, data_type, **numbers)

    def forward(self, values: Values) -> Values:
        if (self.offset, self.scale) == (0, 1):
            return values
        return self._step(operator.mul, self._step(operator.sub, values, self.offset), self.scale)

    def backward(self, values: Values) -> Values:
        if (self.offset, self.scale) == (0, 1):
            return values
        divide: Callable[[Any, Any], Any] = operator.truediv
        if isinstance(self.decoded_type, Integer):
            divide, wide = operator.floordiv, widened(values, self.decoded_type)
            if (uneven := wide[wide % self.scale != 0]).size:
                raise ValueError(f"{uneven[0]} is not a multiple of the scale {self.scale}")
        return self._step(operator.add, self._step(divide, values, self.scale), self.offset)

    def _step(self, operation: Callable[[Any, Any], Any], values: Values, number: Any) -> Values:
        data_type = self.decoded_type
        if isinstance(data_type, Integer):
            wide, (low, high) = widened(values, data_type), data_type.bounds
            for end in (wide.min(), wide.max()):  # Each operation is monotonic.
                if not low <= (result := operation(int(end), number)) <= high:
                    raise ValueError(f"{result} does not fit in {data_type}")
            return cast(operation(wide, number), data_type)
        with np.errstate(all="ignore"):
            if "fn" in data_type.name:  # With no infinity to overflow to, that is an error.
                return cast(operation(widened(values, data_type), number), data_type)
            return np.asarray(operation(values, np.array(number, data_type.dtype)))
