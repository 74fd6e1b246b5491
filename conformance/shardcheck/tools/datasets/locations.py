"""From whatever a person points at to the arrays there."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from shardcheck.audit.arrays import looks_like_a_shard
from shardcheck.errors import ShardcheckError
from shardref import Part, RemoteStore, Store, StoreError, open_store

NODE_KEYS = ("zarr.json", ".zarray", ".zgroup")


@dataclass(frozen=True)
class Below:
    """The part of a store under a prefix."""

    store: Store
    prefix: str

    def get(self, key: str, start: int, length: int) -> Part | None:
        return self.store.get(self.prefix + key, start, length)

    def keys(self, prefix: str = "") -> Iterator[str]:
        return (key.removeprefix(self.prefix) for key in self.store.keys(self.prefix + prefix))


@dataclass(frozen=True)
class Target:
    """A store, and one shard in it if that is what was pointed at."""

    store: Store
    name: str
    key: str | None = None


def find_target(location: str | os.PathLike[str], options: Mapping[str, str]) -> Target:
    """An array or group, its zarr.json or a shard: in a folder, in a zip file or at a URL."""
    text = os.fspath(location)
    is_url = "://" in text

    def store_at(place: str) -> Store:
        return RemoteStore(place, **options) if is_url else open_store(Path(place or "/"))

    place = text.rstrip("/") if is_url else Path(text).expanduser().absolute().as_posix()
    parent, _, last = place.rpartition("/")
    if last in NODE_KEYS:
        return Target(store_at(parent), text)
    store = store_at(place)
    if not is_node(store):
        parts = place.split("/")
        for cut in reversed(range(3 if is_url else 1, len(parts))):
            if not looks_like_a_shard(key := "/".join(parts[cut:])):
                break
            if (outer := store_at("/".join(parts[:cut]))).get("zarr.json", 0, 1):
                return Target(outer, text, key)
    is_in_zip = any(candidate.is_file() for candidate in Path(place).parents)
    if not is_url and not is_in_zip and not Path(place).exists():
        raise ShardcheckError(f"{text} does not exist")
    return Target(store, text)


def is_node(store: Store) -> bool:
    """Whether the top of a store is an array or a group, of either Zarr format."""
    return any(store.get(key, 0, 1) for key in NODE_KEYS)


def node_paths(store: Store) -> list[str] | None:
    """The prefix of every node below the top, or None if the store cannot list."""
    try:
        paths = {
            key.rpartition("/")[0] for key in store.keys() if key.rpartition("/")[2] in NODE_KEYS
        }
    except StoreError:
        return None
    # macOS adds such a folder to the zip files that it makes.
    return sorted(f"{path}/" for path in paths if path and not path.startswith("__MACOSX"))
