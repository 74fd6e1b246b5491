"""The data types and codecs that are known, by the names that metadata gives them."""

from collections.abc import Iterator
from functools import cached_property
from importlib import import_module
from typing import Any

from shardref.core.errors import UnsupportedError


class Registry:
    """Classes by name. Each is imported only when some metadata asks for it."""

    def __init__(self, entry_point_group: str, classes: dict[str, str]) -> None:
        self._group = entry_point_group
        self._classes: dict[str, type | str] = dict(classes)

    def add(self, name: str, implementation: type | str) -> None:
        """Add or replace a class, given as itself or as "module:Class"."""
        self._classes[name] = implementation

    def find(self, name: str) -> Any:
        """The class for a name, or None. An installed package cannot replace a built-in class."""
        found = self._classes.get(name) or self._installed.get(name)
        if isinstance(found, str):
            try:
                module, _, attribute = found.partition(":")
                found = getattr(import_module(module), attribute)
                if not isinstance(found, type):
                    raise TypeError("it is not a class")
                self._classes[name] = found
            except Exception as error:  # Importing another package can raise anything.
                raise UnsupportedError(f"the code for {name!r} cannot be loaded: {error}") from None
        return found

    def __iter__(self) -> Iterator[str]:
        return iter({**self._classes, **self._installed})

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and (name in self._classes or name in self._installed)

    @cached_property
    def _installed(self) -> dict[str, str]:
        from importlib.metadata import entry_points  # Slow to load, and seldom needed.

        return {point.name: point.value for point in entry_points(group=self._group)}


_TYPES, _CODECS = "shardref.core.data_types", "shardref.core.codecs"

DATA_TYPES = Registry(
    "shardref.data_types",
    {
        "bool": f"{_TYPES}:Bool",
        **{f"int{bits}": f"{_TYPES}:Integer" for bits in (8, 16, 32, 64)},
        **{f"uint{bits}": f"{_TYPES}:Integer" for bits in (8, 16, 32, 64)},
        **{f"float{bits}": f"{_TYPES}:Float" for bits in (16, 32, 64)},
        **{f"complex{bits}": f"{_TYPES}:Complex" for bits in (64, 128)},
        "string": f"{_TYPES}:String",
    },
)
"""The raw types r8, r16 and so on are too many to list. `parse_data_type` knows them."""

CODECS = Registry(
    "shardref.codecs",
    {
        "transpose": f"{_CODECS}.transpose:Transpose",
        "bytes": f"{_CODECS}.bytes:BytesCodec",
        "vlen-utf8": f"{_CODECS}.vlen_utf8:VlenUtf8",
        "sharding_indexed": f"{_CODECS}.sharding:Sharding",
        "crc32c": f"{_CODECS}.crc32c:Crc32c",
        "gzip": f"{_CODECS}.compressors:Gzip",
        "zstd": f"{_CODECS}.compressors:Zstd",
        "blosc": f"{_CODECS}.compressors:Blosc",
    },
)
