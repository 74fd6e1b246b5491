"""The `bytes` data type, which zarr-python calls `variable_length_bytes`."""

import base64
from contextlib import suppress
from typing import Any, Self

import numpy as np

from shardref.core.data_types import Bytes, VariableLength
from shardref.core.documents import Json, check_members, refuse


def parse_bytes(value: Json, clause: str) -> bytes:
    """A fill value that is given in base64, or as a list of byte values."""
    with suppress(ValueError):
        if isinstance(value, str):
            return base64.b64decode(value, validate=True)
        if isinstance(value, list) and all(type(byte) is int for byte in value):
            return bytes(value)
    refuse("fill_value", "base64 or a list of byte values", value, clause)


class ByteString(VariableLength):
    """Any number of bytes."""

    @classmethod
    def parse(cls, name: str, configuration: Json) -> Self:
        check_members(configuration, name, "core.data-type", [])
        return cls(name, np.dtype(object, metadata={"element": bytes}))

    def parse_fill_value(self, value: Json) -> bytes:
        return parse_bytes(value, "byte-string.fill")

    def pack(self, item: Any) -> bytes:
        if not isinstance(item, bytes):
            raise TypeError(f"an element is a {type(item).__name__}, not bytes")
        return item

    def unpack(self, data: Bytes) -> bytes:
        return bytes(data)
