"""The case format: a case as the files of its folder, and back."""

import hashlib
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from shardcheck.cases.case import Block, Case, Cost, Expected, Request, Run, SparseFile
from shardcheck.files import format_json
from shardcheck.protocol.selections import from_wire, to_wire

CASE_FORMAT = 1
CASE_FILE = "case.json"
STORE_FOLDER = "array.zarr"


def to_files(case: Case) -> dict[str, bytes]:
    """The files of a case's folder, by relative path."""
    names: dict[bytes, str] = {}

    def block(given: Block) -> dict[str, Any]:
        name = names.setdefault(given.data, f"values-{len(names)}.bin")
        return {**to_wire(given.selection), "data": name}

    def request(given: Request) -> dict[str, Any]:
        entry = {"op": given.op, **block(given.block)}
        if given.after:
            entry["after"] = block(given.after)
        if given.http:
            entry["http"] = asdict(given.http)
        return entry

    description: dict[str, Any] = {
        "format": CASE_FORMAT,
        "id": case.id,
        "purpose": case.purpose,
        "since": case.since,
        "clauses": case.clauses,
        "tags": case.tags,
        "needs": case.needs,
        "data_type": case.data_type,
        "store": STORE_FOLDER,
        "versions": {
            name: {field: value for field, value in asdict(verdict).items() if value is not None}
            for name, verdict in case.versions.items()
        },
        "requests": [request(given) for given in case.requests],
    }
    files = {name: data for data, name in names.items()}
    for key, value in case.store.items():
        if isinstance(value, bytes):
            files[f"{STORE_FOLDER}/{key}"] = value
        else:
            runs = [
                {"offset": r.offset, "hex": r.data.hex(), "repeat": r.repeat} for r in value.runs
            ]
            description.setdefault("sparse", {})[key] = {"size": value.size, "runs": runs}
    return {CASE_FILE: (format_json(description) + "\n").encode(), **files}


def from_files(description: Any, files: Mapping[str, bytes]) -> Case:
    """The case that a parsed case.json describes. Raises KeyError for a missing file."""

    def block(entry: Any) -> Block:
        return Block(from_wire(entry), files[entry["data"]])

    def request(entry: Any) -> Request:
        after = block(entry["after"]) if "after" in entry else None
        http = Cost(entry["http"]["requests"], entry["http"]["bytes"]) if "http" in entry else None
        return Request(entry["op"], block(entry), after, http)

    prefix = description["store"] + "/"
    store: dict[str, bytes | SparseFile] = {"zarr.json": files[prefix + "zarr.json"]}
    store |= {name[len(prefix) :]: data for name, data in files.items() if name.startswith(prefix)}
    for key, entry in description.get("sparse", {}).items():
        runs = (
            Run(run["offset"], bytes.fromhex(run["hex"]), run["repeat"]) for run in entry["runs"]
        )
        store[key] = SparseFile(entry["size"], tuple(runs))
    return Case(
        id=description["id"],
        purpose=description["purpose"],
        clauses=tuple(description["clauses"]),
        tags=tuple(description["tags"]),
        needs=tuple(description["needs"]),
        data_type=description["data_type"],
        versions={
            name: Expected(entry["valid"], entry["level"], entry["expectation"], entry.get("twin"))
            for name, entry in description["versions"].items()
        },
        requests=tuple(map(request, description["requests"])),
        store=store,
        since=description["since"],
    )


def digest(files: Mapping[str, bytes]) -> str:
    """The hash of a case's folder: of the lines that `sha256sum` prints for its sorted files."""
    lines = (f"{hashlib.sha256(files[name]).hexdigest()}  {name}\n" for name in sorted(files))
    return hashlib.sha256("".join(lines).encode()).hexdigest()
