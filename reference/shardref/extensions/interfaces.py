"""What a package needs in order to add a data type or a codec. These names are public."""

from shardref.core.codecs.interfaces import ArrayToArray, ArrayToBytes, BytesToBytes, Context
from shardref.core.data_types import Bytes, DataType, Values, VariableLength, parse_data_type
from shardref.core.documents import Json, check_members, parse_choice, parse_integer, refuse
from shardref.core.registry import CODECS, DATA_TYPES
from shardref.core.representation import Representation

__all__ = [
    "CODECS",
    "DATA_TYPES",
    "ArrayToArray",
    "ArrayToBytes",
    "Bytes",
    "BytesToBytes",
    "Context",
    "DataType",
    "Json",
    "Representation",
    "Values",
    "VariableLength",
    "check_members",
    "parse_choice",
    "parse_data_type",
    "parse_integer",
    "refuse",
]
