"""Validating an array, or every array under a group. Nothing here ever writes."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from shardcheck.audit.arrays import looks_like_a_shard
from shardcheck.audit.places import shard_at, shard_counts, shard_positions
from shardcheck.audit.shards import audit_shard
from shardcheck.errors import ShardcheckError
from shardcheck.protocol.data import Values
from shardcheck.tools.datasets.findings import Finding
from shardcheck.tools.datasets.locations import Below, Target, find_target, node_paths
from shardcheck.tools.datasets.nodes import Node, read_node
from shardref import Array, Layout, LimitError, Limits, Metadata, ShardrefError, Store, StoreError
from shardref.access.threads import DEFAULT_THREADS, map_on_threads
from shardref.core.grids import Position
from shardref.core.limits import DEFAULT_LIMITS
from shardref.core.versions import LATEST, RELEASED

VALIDATION_FORMAT = 1
MOST_PROBED = 10**7
"""Shards to ask for one by one, where a store cannot list."""


@dataclass
class NodeReport:
    """What was found of one array, or of a group whose metadata is at fault."""

    path: str
    kind: str
    needs: str | None = None
    """The oldest version of the specification that allows it."""
    shards: int = 0
    possible_shards: int = 0
    chunks: int = 0
    """Innermost chunks that are stored."""
    stored_bytes: int = 0
    unused_bytes: int = 0
    findings: list[Finding] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)
    error: str | None = None
    """Why the examination could not be finished."""

    @property
    def status(self) -> str:
        """error, invalid, passed-over, partly-checked or valid."""
        if self.error or self.findings:
            return "error" if self.error else "invalid"
        return (
            "passed-over"
            if self.kind != "array"
            else "partly-checked"
            if self.unchecked
            else "valid"
        )


@dataclass
class Validation:
    """The result of `validate`."""

    location: str
    index_only: bool
    arrays: list[NodeReport]

    def exit_status(self, strict: bool = False) -> int:
        """2 if anything could not be examined, 1 if anything is at fault, and otherwise 0."""
        statuses = {one.status for one in self.arrays}
        doubts = any(
            one.unchecked or one.warnings or one.needs not in (None, RELEASED)
            for one in self.arrays
        )
        return 2 if "error" in statuses else int("invalid" in statuses or (strict and doubts))

    def to_json(self) -> dict[str, Any]:
        """The form that `--json` writes."""
        arrays = [{"status": one.status, **asdict(one)} for one in self.arrays]
        return {
            "format": VALIDATION_FORMAT,
            "location": self.location,
            "index_only": self.index_only,
            "arrays": arrays,
        }


@dataclass(frozen=True)
class _Job:
    index_only: bool
    intended: Values | None
    limits: Limits
    jobs: int
    progress: Callable[[str, int, int | None], None]


def validate(
    location: str | os.PathLike[str],
    *,
    index_only: bool = False,
    values: Values | str | os.PathLike[str] | None = None,
    limits: Limits = DEFAULT_LIMITS,
    jobs: int = DEFAULT_THREADS,
    store_options: Mapping[str, str] | None = None,
    progress: Callable[[str, int, int | None], None] = lambda *_: None,
) -> Validation:
    """Check every shard at a location, going on past faults. `values` are the intended ones."""
    if values is not None:
        from shardcheck.tools.datasets.npy import load_npy

        values = load_npy(values)
        if index_only:
            raise ShardcheckError("values cannot be compared from the indexes alone")
    job = _Job(index_only, values, limits, jobs, progress)
    try:
        target = find_target(location, store_options or {})
        top = read_node(target.store, limits)
    except ShardrefError as error:
        raise ShardcheckError(f"{os.fspath(location)}: {error}") from None
    if top and "group" not in top.kind:
        return Validation(
            target.name, index_only, [_report(".", target.store, top, job, target.key)]
        )
    if values is not None:
        raise ShardcheckError(
            f"values can be compared with one array, and {target.name} is not one"
        )
    return Validation(target.name, index_only, list(_walk(target, top, job)))


def _walk(target: Target, top: Node | None, job: _Job) -> Iterator[NodeReport]:
    paths = node_paths(target.store)
    if paths is None and top:
        listed = top.document.get("consolidated_metadata") if top.document else None
        if not isinstance(listed, dict) or not isinstance(listed.get("metadata"), dict):
            raise ShardcheckError(
                f"{target.name} is a group that cannot be listed; name its arrays one by one"
            )
        paths = [f"{path}/" for path in sorted(listed["metadata"]) if ".." not in path.split("/")]
    if not paths and not top:
        raise ShardcheckError(f"there is no zarr.json at or under {target.name}")
    if top and (top.findings or top.warnings):
        yield _report(".", target.store, top, job)
    for prefix in paths or []:
        store, path = Below(target.store, prefix), prefix.rstrip("/")
        try:
            node = read_node(store, job.limits)
        except ShardrefError as error:
            yield NodeReport(path, "array", error=str(error))
            continue
        if node is None:
            yield NodeReport(path, "array", error="it is listed, but has no zarr.json")
        elif "group" not in node.kind or node.findings or node.warnings:
            yield _report(path, store, node, job)


def _report(path: str, store: Store, node: Node, job: _Job, only: str | None = None) -> NodeReport:
    report = NodeReport(
        path,
        node.kind,
        node.needs,
        findings=node.findings,
        warnings=node.warnings,
        unchecked=node.unchecked,
    )
    if job.intended is not None and not node.findings and not (node.metadata and node.can_decode):
        raise ShardcheckError(
            f"values cannot be compared: {'; '.join(node.unchecked) or f'this is a {node.kind}'}"
        )
    if node.metadata:
        try:
            _audit(report, store, node.metadata, node.can_decode and not job.index_only, job, only)
        except (StoreError, LimitError) as error:
            report.error = str(error)
        except MemoryError:
            report.error = "there is not enough memory for its chunks or indexes"
    return report


def _audit(
    report: NodeReport, store: Store, metadata: Metadata, decode: bool, job: _Job, only: str | None
) -> None:
    report.possible_shards = math.prod(shard_counts(metadata))
    positions, total = _positions(report, store, metadata, only, job.intended is not None)
    if job.intended is not None:
        from shardcheck.tools.datasets.npy import check_fit
        from shardcheck.tools.validate.compare import compare_shard

        check_fit(job.intended, metadata.array)

    def examine(position: Position) -> NodeReport:
        """Only counts and findings leave a thread, so memory follows one index."""
        key, part = metadata.key_encoding.encode(position), NodeReport("", "")
        if shard := audit_shard(store, key, metadata, position, decode=decode):
            maps = [inner for _, inner in shard.walk()]
            part.shards, part.stored_bytes = 1, shard.size
            part.chunks = sum(len(inner.entries) - len(inner.nested) for inner in maps)
            part.unused_bytes = sum(inner.unused_bytes() for inner in maps)
            part.findings = [
                Finding.of(fault, metadata, position) for fault in shard.all_faults(key)
            ]
        if job.intended is not None and not part.findings:
            part.findings = compare_shard(
                Array(store, b"", metadata, LATEST, Layout(), 1), position, job.intended
            )
        return part

    for done, part in enumerate(map_on_threads(examine, positions, job.jobs), 1):
        for name in ("shards", "chunks", "stored_bytes", "unused_bytes", "findings"):
            setattr(report, name, getattr(report, name) + getattr(part, name))
        job.progress(report.path, done, total)


def _positions(
    report: NodeReport, store: Store, metadata: Metadata, only: str | None, needs_all: bool
) -> tuple[Iterable[Position], int]:
    """The shards to look at, and how many. A listing spares asking for absent ones."""
    if only is not None:
        if (position := shard_at(metadata, only)) is None or not store.get(only, 0, 1):
            raise ShardcheckError(f"the array has no shard {only}")
        return [position], 1
    try:
        found = {key: shard_at(metadata, key) for key in store.keys() if looks_like_a_shard(key)}
    except StoreError as error:
        if report.possible_shards > MOST_PROBED:
            problem = (
                f"{error}, and {report.possible_shards:,} shards are too many to ask for one by one"
            )
            raise StoreError(problem) from None
        return shard_positions(metadata), report.possible_shards
    if strays := [key for key, position in found.items() if position is None]:
        # Shrinking an array may leave these, so they are no fault.
        report.warnings.append(
            f"{len(strays)} keys such as {strays[0]} name no shard of this array, and were not read"
        )
    if needs_all:
        return shard_positions(metadata), report.possible_shards
    listed = sorted(position for position in found.values() if position is not None)
    return listed, len(listed)
