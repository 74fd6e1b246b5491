"""A data type and a codec that shardref finds through the entry points in pyproject.toml."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np

from shardref.extensions.interfaces import (
    Bytes,
    BytesToBytes,
    Context,
    DataType,
    Json,
    check_members,
    parse_integer,
    refuse,
)

# The clauses that errors cite. `shardcheck explain` describes them.
TYPE, FILL, CODECS = "core.data-type", "core.fill-value", "core.codecs"


class Rgb(DataType):
    """A colour of three bytes. Its fill value is written like "#ff8000"."""

    has_byte_order = False
    default_fill_value = "#ff00ff"  # For `shardcheck make`.

    @classmethod
    def parse(cls, name: str, configuration: Json) -> Self:
        check_members(configuration, name, TYPE, required=[])
        return cls(name, np.dtype([("red", "u1"), ("green", "u1"), ("blue", "u1")]))

    def parse_fill_value(self, value: Json) -> bytes:
        if not isinstance(value, str) or not re.fullmatch("#[0-9a-f]{6}", value):
            refuse("fill_value", 'a colour such as "#ff8000"', value, FILL)
        return bytes.fromhex(value[1:])


@dataclass(frozen=True)
class Xor(BytesToBytes):
    """Flips the same bits in every byte."""

    mask: int

    @classmethod
    def parse(cls, configuration: Json, context: Context) -> Self:
        check_members(configuration, "example.xor", CODECS, required=[], optional=["mask"])
        return cls(parse_integer(configuration.get("mask", 255), "mask", CODECS, 0, 255))

    def encode(self, data: Bytes) -> Bytes:
        return bytes(byte ^ self.mask for byte in data)

    def decode(self, data: Bytes, most: int) -> Bytes:
        return self.encode(data)

    def encoded_size(self, size: int) -> int:
        """A size that is known in advance lets the codec be used for a shard's index too."""
        return size
