"""The `cast_value` codec."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from shardref.core.codecs.interfaces import Context
from shardref.core.data_types import DataType, Integer, Values, parse_data_type
from shardref.core.documents import Json, check_members, parse_choice, refuse
from shardref.core.errors import InvalidMetadataError
from shardref.extensions.casting import ROUNDINGS, cast, widened
from shardref.extensions.codecs.arithmetic import Arithmetic
from shardref.extensions.errors import reraised_as

ScalarMap = tuple[tuple[bytes, bytes], ...]
_CLAUSE = "cast_value.configuration"


@dataclass(frozen=True)
class CastValue(Arithmetic):
    """The same numbers in another type: mapped, or else rounded and brought into range."""

    rounding: str
    out_of_range: str | None
    encode_map: ScalarMap
    decode_map: ScalarMap
    name = "cast_value"

    @classmethod
    def parse(cls, configuration: Json, context: Context) -> Self:
        optional = ["rounding", "out_of_range", "scalar_map"]
        check_members(configuration, cls.name, _CLAUSE, ["data_type"], optional)
        source = cls.real_type(context.data_type)
        target = cls.real_type(parse_data_type(configuration["data_type"]))
        rounding = configuration.get("rounding", "nearest-even")
        if "out_of_range" in configuration:
            choices = ["clamp", "wrap"] if isinstance(target, Integer) else ["clamp"]
            parse_choice(configuration["out_of_range"], "out_of_range", _CLAUSE, choices)
        maps = configuration.get("scalar_map", {})
        check_members(maps, "scalar_map", _CLAUSE, [], ["encode", "decode"])
        codec = cls(
            source,
            target,
            parse_choice(rounding, "rounding", _CLAUSE, ROUNDINGS),
            configuration.get("out_of_range"),
            cls._parse_map(maps.get("encode", []), source, target),
            cls._parse_map(maps.get("decode", []), target, source),
        )
        codec._check_fill_value(source.element(context.fill_value).reshape(1))
        return codec

    @classmethod
    def _parse_map(cls, pairs: Json, source: DataType, target: DataType) -> ScalarMap:
        if not isinstance(pairs, list) or any(
            not isinstance(p, list) or len(p) != 2 for p in pairs
        ):
            refuse("each member of scalar_map", "a list of pairs", pairs, _CLAUSE)
        member = "a number in scalar_map"
        return tuple(
            (cls.parse_scalar(old, member, source), cls.parse_scalar(new, member, target))
            for old, new in pairs
        )

    def _check_fill_value(self, fill: Values) -> None:
        """Otherwise an empty chunk and an absent shard would read differently."""
        lead = "the fill value does not survive cast_value"
        with reraised_as(InvalidMetadataError, lead, "cast_value.fill"):
            before = widened(fill, self.decoded_type)
            after = widened(self.backward(self.forward(fill)), self.decoded_type)
            if not np.array_equal(before, after, equal_nan=True):
                raise ValueError(f"{before[0]} comes back as {after[0]}")

    def forward(self, values: Values) -> Values:
        return self._convert(values, self.decoded_type, self.encoded_type, self.encode_map)

    def backward(self, values: Values) -> Values:
        return self._convert(values, self.encoded_type, self.decoded_type, self.decode_map)

    def _convert(
        self, values: Values, source: DataType, target: DataType, pairs: ScalarMap
    ) -> Values:
        wide, results = widened(values, source), np.empty(values.shape, target.dtype)
        is_left = np.ones(values.shape, bool)
        for old, new in pairs:  # Of two pairs for one number, the first counts.
            key = widened(source.element(old), source)
            matches = is_left & (np.isnan(wide) if np.isnan(key) else wide == key)
            results[matches], is_left = target.element(new), is_left & ~matches
        results[is_left] = cast(wide[is_left], target, self.rounding, self.out_of_range)
        return results
