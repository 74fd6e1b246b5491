"""The `crc32c` codec.

CRC-32C takes each byte's lowest bit first, with the reflected polynomial 0x82F63B78. It starts from
0xFFFFFFFF, and its result is XORed with 0xFFFFFFFF. The ASCII bytes "123456789" give 0xE3069283.
"""

from dataclasses import dataclass
from typing import Self

from crc32c import crc32c

from shardref.core.codecs.interfaces import BytesToBytes, Context
from shardref.core.data_types import Bytes
from shardref.core.documents import Json, check_members
from shardref.core.errors import DamagedDataError

_CLAUSE = "crc32c.checksum"


@dataclass(frozen=True)
class Crc32c(BytesToBytes):
    """Appends the Castagnoli checksum, not zlib's, as a little-endian uint32 [crc32c.checksum]."""

    @classmethod
    def parse(cls, configuration: Json, context: Context) -> Self:
        check_members(configuration, "crc32c", "crc32c.configuration", [])
        return cls()

    def encode(self, data: Bytes) -> Bytes:
        return b"".join([data, crc32c(data).to_bytes(4, "little")])

    def decode(self, data: Bytes, most: int) -> Bytes:
        if len(data) < 4:
            raise DamagedDataError(f"{len(data)} bytes cannot hold a checksum", _CLAUSE)
        payload = memoryview(data)[:-4]
        stored, computed = int.from_bytes(data[-4:], "little"), crc32c(payload)
        if stored != computed:
            problem = f"the stored checksum is {stored:#010x}, but the bytes give {computed:#010x}"
            raise DamagedDataError(problem, _CLAUSE)
        return payload

    def encoded_size(self, size: int) -> int:
        return size + 4
