"""The `transpose` codec."""

from dataclasses import dataclass
from typing import Self, TypeVar

from shardref.core.codecs.interfaces import ArrayToArray, Context, Lengths
from shardref.core.data_types import Values
from shardref.core.documents import Json, check_members, parse_integers, refuse
from shardref.core.representation import Representation

T = TypeVar("T")


@dataclass(frozen=True)
class Transpose(ArrayToArray):
    """Axis i of the encoded array is axis order[i] of the decoded one [transpose.permutes]."""

    order: tuple[int, ...]

    @classmethod
    def parse(cls, configuration: Json, context: Context) -> Self:
        check_members(configuration, "transpose", "transpose.order", ["order"])
        order = parse_integers(configuration["order"], "order", "transpose.order", 0)
        if sorted(order) != (axes := list(range(len(context.lengths)))):
            refuse("order", f"a permutation of {axes}", [*order], "transpose.order")
        return cls(order)

    def permute(self, per_axis: tuple[T, ...]) -> tuple[T, ...]:
        """Put anything that has one entry for each axis, such as a shape, in encoded order."""
        return tuple(per_axis[axis] for axis in self.order)

    def encode(self, values: Values, representation: Representation) -> Values:
        return values.transpose(self.order)

    def decode(self, values: Values, representation: Representation) -> Values:
        return values.transpose([self.order.index(axis) for axis in range(values.ndim)])

    def encoded_representation(self, representation: Representation) -> Representation:
        return representation.with_shape(self.permute(representation.shape))

    def encoded_lengths(self, lengths: Lengths) -> Lengths:
        return self.permute(lengths)
