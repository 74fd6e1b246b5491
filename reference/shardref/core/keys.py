"""Chunk key encodings: the name under which each shard is stored."""

import re
from dataclasses import dataclass

from shardref.core.documents import Json, check_members, parse_choice, parse_extension
from shardref.core.errors import unknown_extension
from shardref.core.grids import Position

_DEFAULT_SEPARATORS = {"default": "/", "v2": "."}


@dataclass(frozen=True)
class KeyEncoding:
    """`default` gives c/1/23 [key.default], and `v2` gives 1.23 [key.v2]."""

    name: str
    separator: str

    def encode(self, position: Position) -> str:
        """The key of a chunk, relative to the array."""
        parts = [str(index) for index in position]
        if self.name == "default":
            return self.separator.join(["c", *parts])
        return self.separator.join(parts) or "0"

    def decode(self, key: str, rank: int) -> Position | None:
        """The chunk that a key names, or None if it is no key of this encoding."""
        position = tuple(map(int, re.findall("[0-9]{1,20}", key)))[:rank]
        return position if len(position) == rank and self.encode(position) == key else None


def parse_key_encoding(value: Json) -> KeyEncoding:
    """The `chunk_key_encoding` of an array [core.chunk-key-encoding]."""
    name, configuration = parse_extension(value, "chunk_key_encoding")
    if name not in _DEFAULT_SEPARATORS:
        raise unknown_extension("chunk key encoding", name)
    check_members(configuration, "chunk_key_encoding", f"key.{name}", [], ["separator"])
    separator = configuration.get("separator", _DEFAULT_SEPARATORS[name])
    return KeyEncoding(name, parse_choice(separator, "separator", f"key.{name}", ["/", "."]))
