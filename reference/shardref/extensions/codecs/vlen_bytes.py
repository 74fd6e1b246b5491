"""The `vlen-bytes` codec."""

from typing import Self

from shardref.core.codecs.interfaces import Context
from shardref.core.codecs.vlen_utf8 import VlenUtf8
from shardref.core.documents import Json, check_members, refuse
from shardref.extensions.data_types.byte_strings import ByteString


class VlenBytes(VlenUtf8):
    """The framing of `vlen-utf8`, around bytes that need not be text."""

    clause = "vlen-bytes.format"

    @classmethod
    def parse(cls, configuration: Json, context: Context) -> Self:
        check_members(configuration, "vlen-bytes", cls.clause, [])
        if not isinstance(context.data_type, ByteString):
            refuse("the data type for vlen-bytes", "bytes", context.data_type.name, cls.clause)
        return cls(context.data_type)
