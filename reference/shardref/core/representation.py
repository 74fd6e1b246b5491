"""What a codec is told about the array that it encodes."""

import math
from dataclasses import dataclass

import numpy as np

from shardref.core.data_types import STRING, DataType, Values
from shardref.core.documents import Shape


@dataclass(frozen=True)
class Representation:
    """A decoded representation [core.representations], with the array's fill value."""

    shape: Shape
    data_type: DataType
    fill_value: bytes

    @property
    def dtype(self) -> DataType:
        """The NumPy type that holds the elements in memory."""
        return self.data_type

    @property
    def nbytes(self) -> int:
        """The size of such an array in memory."""
        return math.prod(self.shape) * self.data_type.itemsize

    def with_shape(self, shape: Shape) -> "Representation":
        """The same kind of array in another shape."""
        return Representation(shape, self.data_type, self.fill_value)

    def fill_element(self) -> Values:
        """The fill value as an array of rank 0. A Python float would alter a signalling NaN."""
        if self.data_type == STRING:
            return np.array(self.fill_value.decode(), STRING)
        return np.frombuffer(self.fill_value, self.data_type).reshape(())

    def filled(self) -> Values:
        """A new array that holds the fill value throughout."""
        return np.broadcast_to(self.fill_element(), self.shape).copy()

    def is_fill(self, values: Values) -> bool:
        """Whether every element is the fill value, bit for bit."""
        if self.data_type == STRING:
            return all(text.encode() == self.fill_value for text in values.flat)
        # The first element nearly always settles it, and saves a copy of the rest.
        first_is_fill = values.flat[:1].tobytes() == self.fill_value
        return first_is_fill and values.tobytes() == self.fill_value * values.size
