"""Standalone scripts for bug reports. Each needs one library, and fails while the bug lives."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from shardcheck.cases.case import Block, Case
from shardcheck.errors import ShardcheckError
from shardcheck.protocol.data import numpy_type
from shardcheck.protocol.selections import Points, Selection, features_of, shape_of
from shardcheck.text import one_line


@dataclass(frozen=True)
class _Dialect:
    imports: str
    opens: str
    reads: str = "{}"
    writes: str = "{} = values"


_ZARR = _Dialect("import zarr", 'zarr.open_array(path, mode="r+")')
_FUSED = (
    '\n\nzarr.config.set({"codec_pipeline.path": "zarr.core.codec_pipeline.FusedCodecPipeline"})'
)
_ZARRS = (
    '\n\nzarr.config.set({"codec_pipeline": {"path": "zarrs.ZarrsCodecPipeline", "strict": True}})'
)
SCRIPTED = {
    "zarr-python": _ZARR,
    "zarr-python-fused": replace(_ZARR, imports=_ZARR.imports + _FUSED),
    "zarrs-python": replace(_ZARR, imports=_ZARR.imports + _ZARRS),
    "tensorstore": _Dialect(
        "import tensorstore",
        'tensorstore.open({"driver": "zarr3", "kvstore": f"{path.as_uri()}/"}).result()',
        reads="{}.read().result()",
    ),
    "zarrs": _Dialect(
        "import zarrista\n\n\n"
        "def packed(values):\n"
        "    if values.dtype != object:\n        return zarrista.ArrayBytes(values.tobytes())\n"
        "    texts = [text.encode() for text in values.flat]\n"
        "    offsets = np.cumsum([0, *map(len, texts)]).tolist()\n"
        '    return zarrista.ArrayBytes(b"".join(texts), offsets=offsets)\n',
        "zarrista.Array.open(zarrista.store.FilesystemStore(path))",
        reads="{}.to_numpy()",
        writes="{} = packed(values)",
    ),
    "z5py": _Dialect(
        "import z5py",
        'z5py.File(str(path.parent), "r+", use_zarr_format=True, zarr_format=3)["array"]',
    ),
}

_REFUSED = """except MemoryError:
    raise
except Exception as error:
    print("Refused, which is fine:", error)"""
_SETUP = """
path = Path(tempfile.mkdtemp()) / "array"
files["../zarr.json"] = b'{"zarr_format": 3, "node_type": "group"}'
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


def standalone_script(case: Case, peer: str, spec: str, finding: str = "") -> str:
    """A script that makes a case's requests of one library."""
    if "built-sparse" in case.tags:
        raise ShardcheckError(f"{case.id} has a file that is too big for a script")
    dialect, is_refusal = SCRIPTED[peer], case.versions[spec].expectation == "refusal"
    comments = [f"{case.id}: {case.purpose}", *finding.splitlines()]
    lines = [
        *(f"# {one_line(line)}" for line in comments),
        "import tempfile\nfrom pathlib import Path\n\nimport numpy as np",
        dialect.imports,
        "",
    ]
    if "grid:rectilinear" in case.tags and "zarr." in dialect.opens:
        lines.append('zarr.config.set({"array.rectilinear_chunks": True})')
    lines.append("files = {")
    for key, data in case.store.items():
        assert isinstance(data, bytes)
        text = (
            repr(re.sub(rb"\r?\n\s*", b" ", data))
            if key == "zarr.json"
            else f"bytes.fromhex({data.hex()!r})"
        )
        lines.append(f"    {key!r}: {text},")
    lines += ["}", _SETUP]
    if case.versions[spec].expectation == "values":
        return "\n".join([*lines, f"array = {dialect.opens}", *_requests(case, dialect, False), ""])
    # One read that is refused says nothing of the next.
    is_one_piece = is_refusal or "write" in case.tags
    for piece in [case] if is_one_piece else [replace(case, requests=(r,)) for r in case.requests]:
        body = [f"array = {dialect.opens}", *_requests(piece, dialect, is_refusal)]
        lines += ["try:", *(f"    {line}" for line in body), _REFUSED]
    if is_refusal:
        lines.append('else:\n    raise SystemExit("This should have been refused.")')
    return "\n".join([*lines, ""])


def _requests(case: Case, dialect: _Dialect, is_refusal: bool) -> Iterator[str]:
    for request in case.requests[:1] if is_refusal else case.requests:
        if request.after:
            yield f"values = {_values(request.block, case.data_type)}"
            yield dialect.writes.format(_indexed(request.block.selection))
            yield "show_shards()"
            if is_refusal and "clipped" not in case.tags:  # Reading back would refuse too late.
                return
        block = request.after or request.block
        yield f"expected = {_values(block, case.data_type)}"
        yield f"check({dialect.reads.format(_indexed(block.selection))}, expected)"


def _values(block: Block, data_type: str) -> str:
    values, shape = block.values(data_type), shape_of(block.selection)
    dtype = "object" if data_type == "string" else repr(numpy_type(data_type).str)
    if values.dtype.kind in "biuO":
        return f"np.array({values.tolist()!r}, {dtype}).reshape({shape})"
    return f"np.frombuffer(bytes.fromhex({block.data.hex()!r}), {dtype}).reshape({shape})"


def _indexed(selection: Selection) -> str:
    def listed(indices: object) -> str:
        return f"np.array({indices}, int)"

    if isinstance(selection, Points):
        columns = [list(axis) for axis in zip(*selection.coordinates, strict=True)] or [[]]
        return f"array.vindex[{', '.join(map(listed, columns))}]"
    entries = [
        f"{x.start}:{x.stop}" + f":{x.step}" * (x.step > 1)
        if isinstance(x, slice)
        else listed(x)
        if isinstance(x, list)
        else str(x)
        for x in selection
    ]
    return f"array{'.oindex' * ('list' in features_of(selection))}[{', '.join(entries) or '()'}]"
