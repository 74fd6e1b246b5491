"""Comparing two builds of a case. Compressed bytes vary by library, so their content counts."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from shardcheck.audit.places import shard_at
from shardcheck.audit.shards import entry_faults
from shardcheck.cases.case import Case
from shardcheck.cases.runs import SparseFile, content
from shardref import DamagedDataError, ShardrefError, parse_metadata
from shardref.core.chain import Chain
from shardref.core.codecs.compressors import Compressor
from shardref.core.codecs.sharding import Sharding
from shardref.core.data_types import Bytes
from shardref.core.representation import Representation

_COMPRESSED = {"codec:gzip", "codec:zstd", "codec:blosc"}


def differences(old: Case, new: Case, corpus: Mapping[str, Case]) -> list[str]:
    """What has changed, in words."""
    found = []
    for version in {**old.versions, **new.versions}:
        before, after = old.versions.get(version), new.versions.get(version)
        if before and after and before.valid != after.valid:
            found.append(
                f"validity changed: now {'valid' if after.valid else 'invalid'} under {version}"
            )
        elif before != after:
            found.append(f"expectation {'changed' if before else 'added'} for {version}")
    if [(r.op, r.block, r.after) for r in old.requests] != [
        (r.op, r.block, r.after) for r in new.requests
    ]:
        found.append("values changed")
    if keys := [
        key for key in sorted({*old.store, *new.store}) if not _is_same(key, old, new, corpus)
    ]:
        kept = "" if "values changed" in found else ", for the same values"
        found.append(f"bytes changed in {', '.join(keys)}{kept}")
    elif old.store == new.store and [r.http for r in old.requests] != [
        r.http for r in new.requests
    ]:
        found.append("least cost changed")
    if replace(old, versions=new.versions, requests=new.requests, store=new.store) != new:
        found.append("description changed")
    return found


def _is_same(key: str, old: Case, new: Case, corpus: Mapping[str, Case]) -> bool:
    before, after = old.store.get(key), new.store.get(key)
    if before == after:
        return True
    before, after = _in_memory(before), _in_memory(after)
    if not (isinstance(before, bytes) and isinstance(after, bytes) and _COMPRESSED & set(new.tags)):
        return False
    try:  # Invalid metadata lies over the shards of its twin.
        metadata = parse_metadata(
            (corpus[new.twins[0]] if "invalid-metadata" in new.tags else new).document
        )
        if (position := shard_at(metadata, key)) is None:
            return False
        chain, shard = metadata.codecs, metadata.chunk(position)
        return bool(_content(before, chain, shard) == _content(after, chain, shard))
    except ShardrefError:
        return False


def _in_memory(file: bytes | SparseFile | None) -> bytes | None:
    if isinstance(file, SparseFile):
        return content(file) if file.size < 2**26 else None
    return file


def _compresses(chain: Chain) -> bool:
    middle = chain.array_to_bytes
    is_inside = isinstance(middle, Sharding) and _compresses(middle.codecs)
    return is_inside or any(isinstance(codec, Compressor) for codec in chain.bytes_to_bytes)


def _content(data: Bytes, chain: Chain, chunk: Representation) -> Any:
    """A value that is equal for two encodings that differ in their compressed streams alone."""
    sharding, shard = chain.array_to_bytes, chain.received(chunk)
    try:
        data = bytes(chain.unwrap(data, chunk))
        if not isinstance(sharding, Sharding) or not _compresses(sharding.codecs):
            return data
        index = sharding.read_index(data, shard.shape, len(data))
    except DamagedDataError as fault:
        return fault.clause if data else data
    faults = {fault.inner_chunk[0]: fault.clause for fault in entry_faults(index)}
    entries = sorted((entry, at) for at, entry in index.entries().items() if at not in faults)
    grid, reached, pieces = sharding.inner_grid(shard.shape), index.data_section.start, []
    for (offset, nbytes), position in entries:
        inner = shard.with_shape(grid.chunk_shape(position))
        content = _content(data[offset : offset + nbytes], sharding.codecs, inner)
        pieces.append((position, offset > reached, offset < reached, content))
        reached = offset + nbytes
    return pieces, faults, reached < index.data_section.stop
