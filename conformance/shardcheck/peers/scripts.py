"""Standalone scripts for bug reports. Each needs one library, and fails while the bug lives."""

import json
import re
import textwrap
from collections.abc import Iterator
from dataclasses import replace
from pprint import pformat
from typing import Any

import numpy as np

from shardcheck.cases.case import (
    Block,
    Case,
    CreateRequest,
    ReadRequest,
    Request,
    ResizeRequest,
    WriteRequest,
)
from shardcheck.cases.stores import CaseStore
from shardcheck.errors import ShardcheckError
from shardcheck.peers.creation import NoOptionError
from shardcheck.peers.script_calls import CALLS, Calls
from shardcheck.protocol.data import numpy_type
from shardcheck.protocol.selections import Points, Selection, features_of, shape_of
from shardcheck.text import one_line

SCRIPTED = tuple(CALLS)
"""The built-in adapters that a script can be written for."""

_LARGEST_FILE = 2**24
_IMPORTS = "import json\nimport tempfile\nfrom pathlib import Path\n\nimport numpy as np"
_REFUSED = """except MemoryError:
    raise
except Exception as error:
    print("Refused, which is fine:", error)"""
_SETUP = """
path = Path(tempfile.mkdtemp()) / "array"
(path.parent / "zarr.json").write_text(json.dumps({"zarr_format": 3, "node_type": "group"}))
for key, data in files.items():
    (path / key).parent.mkdir(parents=True, exist_ok=True)
    (path / key).write_bytes(data)


def show_shards():
    for file in path.rglob("*"):
        if file.is_file() and file.name != "zarr.json":
            print(file.relative_to(path), file.read_bytes()[:200].hex())


def check(actual, expected):
    actual = np.asarray(actual, expected.dtype).reshape(expected.shape)
    bits = np.ndarray.tolist if expected.dtype == object else np.ndarray.tobytes
    if bits(actual) != bits(expected):
        raise SystemExit(f"expected\\n{expected}\\nbut got other bits:\\n{actual}")

"""
_CHECK_METADATA = '''
def agrees(asked, stored):
    """A library may leave out a default, respell the fill value, and choose how Blosc shuffles."""
    if isinstance(asked, dict) and isinstance(stored, dict):
        names = asked.keys() & stored.keys() - {"fill_value", "shuffle", "typesize"}
        return all(agrees(asked[name], stored[name]) for name in names)
    if isinstance(asked, list) and isinstance(stored, list):
        return len(asked) == len(stored) and all(map(agrees, asked, stored))
    return asked == stored


def check_metadata(asked):
    if not (path / "zarr.json").exists():
        raise SystemExit("The library reported no error, but stored no zarr.json.")
    stored = json.loads((path / "zarr.json").read_bytes())
    lost = asked.get("attributes", {}).keys() - stored.get("attributes", {}).keys()
    if lost or not agrees(asked, stored):
        raise SystemExit(f"expected\\n{asked}\\nbut zarr.json holds:\\n{stored}")

'''
_NOTHING_STORED = """if (path / "zarr.json").exists():
    raise SystemExit("The library reported an error, but stored the invalid zarr.json.")"""


def standalone_script(case: Case, peer: str, spec: str, finding: str = "") -> str:
    """A script that makes a case's requests of one library."""
    calls, expectation = CALLS[peer], case.versions[spec].expectation
    creates = isinstance(case.requests[0], CreateRequest)
    if not creates and not calls.opens:
        raise ShardcheckError(f"{peer} can only create arrays, and {case.id} does not create one")
    lines = list(_preamble(case, calls, finding))
    if expectation == "values":
        return "\n".join([*lines, _requests(case, calls, is_refusal=False), ""])
    # One read that is refused says nothing of the next, so each is tried by itself.
    only_reads = all(isinstance(request, ReadRequest) for request in case.requests)
    pieces = [replace(case, requests=(request,)) for request in case.requests]
    is_refusal = expectation == "refusal"
    for piece in pieces[:1] if is_refusal else pieces if only_reads else [case]:
        lines += ["try:", textwrap.indent(_requests(piece, calls, is_refusal), "    "), _REFUSED]
    if is_refusal:
        lines.append('else:\n    raise SystemExit("This should have been refused.")')
        lines += [_NOTHING_STORED] * creates
    return "\n".join([*lines, ""])


def _preamble(case: Case, calls: Calls, finding: str) -> Iterator[str]:
    yield from (f"# {one_line(x)}" for x in [f"{case.id}: {case.purpose}", *finding.splitlines()])
    yield _IMPORTS
    if _needs_ml_dtypes(numpy_type(case.data_type)):
        yield "import ml_dtypes"
    yield from (calls.imports, "")
    if "grid:rectilinear" in case.tags and "zarr.open_array" in (calls.opens or ""):
        yield 'zarr.config.set({"array.rectilinear_chunks": True})'
    yield "files = {"
    for key in case.initial_files:
        part = CaseStore(case.store).get(key, 0, _LARGEST_FILE)
        if not part or part.size > _LARGEST_FILE:
            raise ShardcheckError(f"{case.id} has a file that is too big for a script")
        data = bytes(part.data)
        on_one_line = repr(re.sub(rb"\r?\n\s*", b" ", data))
        yield f"    {key!r}: {on_one_line if key == 'zarr.json' else _hexadecimal(data)},"
    yield from ("}", _SETUP)
    if any(isinstance(request, CreateRequest | ResizeRequest) for request in case.requests):
        yield _CHECK_METADATA
        yield f"metadata = json.loads({json.dumps(json.loads(case.document))!r})"


def _requests(case: Case, calls: Calls, is_refusal: bool) -> str:
    lines = [] if isinstance(case.requests[0], CreateRequest) else [f"array = {calls.opens}"]
    for request in case.requests:
        lines += _change(request, case, calls)
        # A faulty array might be refused when it is read back, but that would be too late.
        # Only a write of clipped chunks is read back, to show the data that it loses.
        shows_loss = request.op == "write" and "clipped" in case.tags
        if is_refusal and request.after and not shows_loss:
            break
        lines += _checks(request, case, calls)
    return "\n".join(lines)


def _change(request: Request, case: Case, calls: Calls) -> Iterator[str]:
    """The statements of a request that changes the array."""
    match request:
        case WriteRequest():
            yield f"values = {_values(request.block, case.data_type)}"
            yield _call(calls.writes, request.block.selection)
            yield "show_shards()"
        case CreateRequest():
            yield f"options = {_options(case, calls)}"
            yield f"values = {_values(request.block, case.data_type)}"
            yield from (calls.creates, "show_shards()")
        case ResizeRequest():
            yield from (f"shape = {list(request.shape)}", calls.resizes)


def _checks(request: Request, case: Case, calls: Calls) -> Iterator[str]:
    """The statements that read, and that compare what the array holds with what it should."""
    if isinstance(request, CreateRequest):
        yield "check_metadata(metadata)"
    elif isinstance(request, ResizeRequest):
        yield 'check_metadata(metadata | {"shape": shape})'
    block = request.after or request.block
    if calls.opens and (block.data or isinstance(request, ReadRequest)):
        if isinstance(request, CreateRequest):
            yield f"array = {calls.opens}"
        yield f"expected = {_values(block, case.data_type)}"
        yield f"check({_call(calls.reads, block.selection)}, expected)"


def _options(case: Case, calls: Calls) -> str:
    try:
        options = calls.options(json.loads(case.document))
    except NoOptionError as error:
        raise ShardcheckError(f"there is no script for {case.id}: {error}") from None
    # Python writes these three floats as names that a script does not have.
    text = pformat(options, sort_dicts=False, width=90)
    return re.sub(r"(?<=': )(-?inf|nan)(?=[,}])", r'float("\1")', text)


def _hexadecimal(data: bytes) -> str:
    return f"bytes.fromhex({data.hex()!r})"


def _dtype(dtype: np.dtype[Any]) -> str:
    if _needs_ml_dtypes(dtype):
        return f"ml_dtypes.{dtype.name}"
    return "object" if dtype.kind == "O" else repr(dtype.descr if dtype.names else dtype.str)


def _needs_ml_dtypes(dtype: np.dtype[Any]) -> bool:
    return str(dtype.type.__module__) == "ml_dtypes"


def _values(block: Block, data_type: str) -> str:
    values, shape = block.values(data_type), shape_of(block.selection)
    dtype = _dtype(values.dtype)
    if values.dtype.kind in "biuO":
        return f"np.array({values.tolist()!r}, {dtype}).reshape({shape})"
    return f"np.frombuffer({_hexadecimal(block.data)}, {dtype}).reshape({shape})"


def _call(template: str, selection: Selection) -> str:
    if "{index}" in template:
        return template.format(index=_indexed(selection))
    if features_of(selection) - ({"step"} if "{steps}" in template else set()):
        raise ShardcheckError("this library cannot be asked for that kind of selection")
    assert not isinstance(selection, Points)
    ranges = [axis for axis in selection if isinstance(axis, slice)]
    return template.format(
        starts=[axis.start for axis in ranges],
        stops=[axis.stop for axis in ranges],
        steps=[axis.step for axis in ranges],
        counts=list(shape_of(selection)),
    )


def _indexed(selection: Selection) -> str:
    def listed(indices: object) -> str:
        return f"np.array({indices}, int)"

    def entry(axis: slice | int | list[int]) -> str:
        if isinstance(axis, slice):
            return f"{axis.start}:{axis.stop}" + (f":{axis.step}" if axis.step > 1 else "")
        return listed(axis) if isinstance(axis, list) else str(axis)

    if isinstance(selection, Points):
        columns = [list(axis) for axis in zip(*selection.coordinates, strict=True)] or [[]]
        return f"array.vindex[{', '.join(map(listed, columns))}]"
    indexer = "array.oindex" if "list" in features_of(selection) else "array"
    return f"{indexer}[{', '.join(map(entry, selection)) or '()'}]"
