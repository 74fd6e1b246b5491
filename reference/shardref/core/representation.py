"""What a codec is told about the array that it encodes."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from shardref.core.data_types import DataType, Values
from shardref.core.documents import Shape


@dataclass(frozen=True)
class Representation:
    """A decoded representation [core.representations], with its fill value.

    It describes a whole array, a shard, an inner chunk or a shard index, and holds no elements.
    """

    shape: Shape
    data_type: DataType
    fill_value: bytes
    """The bytes of one element, in the machine's byte order. For a string, its UTF-8."""

    @property
    def dtype(self) -> np.dtype[Any]:
        """The NumPy type that holds the elements in memory."""
        return self.data_type.dtype

    @property
    def nbytes(self) -> int:
        """The size of such an array in memory."""
        return math.prod(self.shape) * self.data_type.itemsize

    def with_shape(self, shape: Shape) -> "Representation":
        """The same kind of array in another shape."""
        return Representation(shape, self.data_type, self.fill_value)

    def fill_element(self) -> Values:
        """The fill value as an array of rank 0."""
        return self.data_type.element(self.fill_value)

    def filled(self) -> Values:
        """A new array that holds the fill value throughout."""
        return np.broadcast_to(self.fill_element(), self.shape).copy()

    def is_fill(self, values: Values) -> bool:
        """Whether every element is the fill value, bit for bit."""
        return self.data_type.all_equal(values, self.fill_value)
