"""Stores on this machine, and the interface that all stores share."""

import os
import secrets
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, NamedTuple, Protocol, cast, runtime_checkable

from shardref.core.chain import Bytes
from shardref.core.errors import StoreError


class Part(NamedTuple):
    """Some bytes of a stored value, and the size of all of it."""

    data: bytes
    size: int


@runtime_checkable
class Store(Protocol):
    """Keys and values. Any failure is a `StoreError`, and never passes for absence."""

    def get(self, key: str, start: int, length: int) -> Part | None:
        """Up to `length` bytes, or None if the key is absent. `start` < 0 counts from the end."""

    def keys(self, prefix: str = "") -> Iterator[str]:
        """Every key under a prefix that is empty or ends in a slash."""


@runtime_checkable
class WritableStore(Store, Protocol):
    """A store that can be changed."""

    def set(self, key: str, value: Bytes | None) -> None:
        """Replace a value in one step, or erase it."""


@contextmanager
def _reporting(key: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Each of zip's compression methods fails in its own way.
        raise StoreError(str(error) or repr(error)).under(key) from None


def _read_part(file: BinaryIO, size: int, start: int, length: int) -> Part:
    offset = max(size + start, 0) if start < 0 else min(start, size)
    file.seek(offset)
    return Part(file.read(min(length, size - offset)), size)


@dataclass(frozen=True)
class MemoryStore:
    """A dictionary."""

    values: dict[str, bytes] = field(default_factory=dict)

    def get(self, key: str, start: int, length: int) -> Part | None:
        value = self.values.get(key)
        return (
            None if value is None else Part(bytes(memoryview(value)[start:][:length]), len(value))
        )

    def keys(self, prefix: str = "") -> Iterator[str]:
        return iter([key for key in self.values if key.startswith(prefix)])

    def set(self, key: str, value: Bytes | None) -> None:
        if value is None:
            self.values.pop(key, None)
        else:
            self.values[key] = bytes(value)


@dataclass(frozen=True)
class FolderStore:
    """A folder, with a file for each key."""

    root: Path

    def get(self, key: str, start: int, length: int) -> Part | None:
        path = self.root / key
        with _reporting(key):
            try:  # Unlike `exists`, this raises where it is not allowed to look.
                path.lstat()
            except (FileNotFoundError, NotADirectoryError):
                return None
            if not path.is_file():  # Opening a pipe would wait for ever.
                raise OSError(f"{path} is not a readable file")
            with path.open("rb") as file:
                return _read_part(file, os.fstat(file.fileno()).st_size, start, length)

    def keys(self, prefix: str = "") -> Iterator[str]:
        with _reporting(prefix), os.scandir(self.root / prefix) as listing:
            entries = sorted((entry.name, entry.is_dir()) for entry in listing)
        for name, is_folder in entries:
            yield from self.keys(f"{prefix}{name}/") if is_folder else [prefix + name]

    def set(self, key: str, value: Bytes | None) -> None:
        path = self.root / key
        with _reporting(key):
            if value is None:
                path.unlink(missing_ok=True)
                return
            path.parent.mkdir(parents=True, exist_ok=True)
            # A reader sees the old value or the new one, and never half of either.
            temporary = path.with_name(f".{path.name}.{secrets.token_hex(8)}.partial")
            try:
                temporary.write_bytes(value)
                temporary.replace(path)
            finally:
                temporary.unlink(missing_ok=True)


class ZipStore:
    """A zip file, or a folder inside one, for reading."""

    def __init__(self, path: Path, prefix: str = "") -> None:
        with _reporting(str(path)):
            self._archive = zipfile.ZipFile(path)
        self._members = {  # Where a name was written twice, the later one counts.
            member.filename.removeprefix(prefix): member
            for member in self._archive.infolist()
            if member.filename.startswith(prefix) and not member.is_dir()
        }

    def get(self, key: str, start: int, length: int) -> Part | None:
        if (member := self._members.get(key)) is None:
            return None
        with _reporting(key), self._archive.open(member) as file:
            return _read_part(cast(BinaryIO, file), member.file_size, start, length)

    def keys(self, prefix: str = "") -> Iterator[str]:
        return (key for key in self._members if key.startswith(prefix))
