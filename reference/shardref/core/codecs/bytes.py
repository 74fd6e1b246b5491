"""The `bytes` codec."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from shardref.core.chain import Bytes
from shardref.core.data_types import STRING, DataType, Values
from shardref.core.documents import Json, check_members, parse_choice
from shardref.core.errors import DamagedDataError, InvalidMetadataError
from shardref.core.representation import Representation


@dataclass(frozen=True)
class BytesCodec:
    """Elements of a fixed size, last axis fastest [bytes.layout]."""

    stored_type: DataType
    """The data type in its stored byte order. Each part of a complex number swaps alone."""

    @classmethod
    def parse(cls, configuration: Json, data_type: DataType) -> Self:
        if data_type == STRING:
            raise InvalidMetadataError("the bytes codec cannot encode strings", "type.string")
        has_byte_order = data_type.itemsize > 1 and data_type.kind != "V"
        required = ["endian"] if has_byte_order else []
        check_members(configuration, "bytes", "bytes.endian", required, ["endian"])
        endian = configuration.get("endian", "little")
        parse_choice(endian, "endian", "bytes.endian", ["little", "big"])
        return cls(data_type.newbyteorder("<" if endian == "little" else ">"))

    def encode(self, values: Values, representation: Representation) -> Bytes:
        return values.astype(self.stored_type, copy=False).tobytes()

    def decode(self, data: Bytes, representation: Representation) -> Values:
        if len(data) != representation.nbytes:
            shape, size = list(representation.shape), representation.nbytes
            problem = f"{len(data)} bytes where the shape {shape} takes {size}"
            raise DamagedDataError(problem, "bytes.layout")
        if self.stored_type.kind == "b" and (highest := np.frombuffer(data, np.uint8).max()) > 1:
            raise DamagedDataError(f"a bool is stored as {highest}, not 0 or 1", "bytes.bool")
        values = np.frombuffer(data, self.stored_type).reshape(representation.shape)
        return values.astype(representation.data_type, copy=False)

    def encoded_size(self, representation: Representation) -> int:
        return representation.nbytes
