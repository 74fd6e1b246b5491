"""Audit a small array in full, as a writer left it."""

import re
from collections.abc import Iterable

from shardcheck.audit.places import shard_at
from shardcheck.audit.shards import audit_shard
from shardref import DamagedDataError, Metadata, Store

_KEY = re.compile(r"c|(c[./])?[0-9]+([./][0-9]+)*")


def looks_like_a_shard(key: str) -> bool:
    """Whether some encoding could have made a key. Other files, such as locks, are allowed."""
    return _KEY.fullmatch(key) is not None


def array_faults(store: Store, metadata: Metadata, keys: Iterable[str]) -> list[DamagedDataError]:
    """Every fault in the shards under some keys, counting a key that the array does not have."""
    faults = []
    for key in filter(looks_like_a_shard, keys):
        if (position := shard_at(metadata, key)) is None:
            problem = "no shard of this array has that key"
            faults.append(DamagedDataError(problem, "core.chunk-key-encoding").under(key))
        elif shard := audit_shard(store, key, metadata, position):
            faults += shard.all_faults(key)
    return faults
