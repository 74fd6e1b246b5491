"""Reading a real zarr.json as far as it goes: as people save it, and with unknown extensions."""

import codecs
import json
from dataclasses import dataclass, field

from shardcheck.files import decode_text
from shardcheck.recipes.metadata import LITTLE, Json, gzip
from shardcheck.tools.datasets.findings import Finding
from shardref import (
    InvalidMetadataError,
    Limits,
    Metadata,
    Store,
    UnsupportedError,
    needed_version,
    parse_metadata,
)
from shardref.core.codecs.parsing import CODECS
from shardref.core.data_types import parse_data_type
from shardref.core.documents import Number, check_members, load_document, may_ignore, parse_integer
from shardref.core.errors import LimitError, brief
from shardref.core.metadata import METADATA_KEY

_SHARDING = "sharding_indexed"
_OPAQUE = [LITTLE, gzip()]
"""Stands in for codecs that cannot be run: its size is unknown, and it is never decoded."""


@dataclass
class Node:
    """What a store's metadata came to."""

    kind: str = "array"
    """array, group, "unsharded array", "Zarr v2 array" or "Zarr v2 group"."""
    document: Json = None
    metadata: Metadata | None = None
    """Set if its shards can be examined."""
    needs: str | None = None
    can_decode: bool = True
    findings: list[Finding] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)


def read_node(store: Store, limits: Limits) -> Node | None:
    """The node at the top of a store, or None if there is none."""
    part = store.get(METADATA_KEY, 0, limits.metadata_bytes)
    if part is None:
        kinds = {".zarray": "Zarr v2 array", ".zgroup": "Zarr v2 group"}
        return next((Node(kind) for key, kind in kinds.items() if store.get(key, 0, 1)), None)
    node = Node()
    try:
        limits.check("metadata_bytes", part.size)
        node.document = _load(part.data, node)
        if isinstance(node.document, dict) and node.document.get("node_type") == "group":
            node.kind = "group"
            optional = ["attributes", "consolidated_metadata"]
            check_members(
                node.document, "the group", "core.document", ["zarr_format", "node_type"], optional
            )
            parse_integer(node.document["zarr_format"], "zarr_format", "core.zarr-format", 3, 3)
        else:
            _read_array(node, limits)
    except (InvalidMetadataError, UnsupportedError) as error:
        # There is no registry of members, as there is of names: an unknown one can only be refused.
        if isinstance(error, UnsupportedError) and "unknown member" not in error.problem:
            node.unchecked.append(f"any shard, because of an {error.problem}")
        else:
            node.findings.append(Finding.of(error))
    except LimitError as error:
        raise error.under(METADATA_KEY) from None
    return node


def _load(data: bytes, node: Node) -> Json:
    if data.startswith(codecs.BOM_UTF8):
        node.warnings.append(
            "zarr.json starts with a byte order mark, which many JSON parsers refuse"
        )
    try:
        return load_document(data)
    except InvalidMetadataError as error:
        try:  # Another encoding, or the bare NaN and Infinity that Python writes.
            document = json.loads(decode_text(data), parse_float=Number, parse_constant=str)
        except (ValueError, ArithmeticError, RecursionError):
            raise error from None
        node.findings.append(Finding.of(error))
        return document


def _read_array(node: Node, limits: Limits) -> None:
    chain = node.document.get("codecs") if isinstance(node.document, dict) else None
    if isinstance(chain, list) and chain and _SHARDING not in map(_name, chain):
        node.kind = "unsharded array"
        return
    try:
        node.metadata = parse_metadata(node.document, limits=limits)
    except UnsupportedError:
        _stand_in(node)
        node.metadata = parse_metadata(node.document, limits=limits)
    node.needs = needed_version(node.document, limits)


def _name(extension: Json) -> Json:
    return extension.get("name") if isinstance(extension, dict) else extension


def _lacking(chain: Json) -> list[str]:
    """The codecs in one list that the reference cannot run."""
    names = []
    for item in chain if isinstance(chain, list) else []:
        settings = item.get("configuration") if isinstance(item, dict) else None
        if _name(item) not in CODECS and not may_ignore(item):
            names.append(f"codec {brief(_name(item))}")
        elif isinstance(settings, dict) and settings.get("cname") == "snappy":
            names.append("blosc's snappy compressor")
    return names


def _stand_in(node: Node) -> None:
    """Replace whatever lies below the deepest index that can still be found."""
    document, lacking, deepest, levels = node.document, [], None, 0
    chain = document.get("codecs")
    while isinstance(chain, list) and not (lacking := _lacking(chain)):
        found = [
            item.get("configuration")
            for item in chain
            if isinstance(item, dict) and _name(item) == _SHARDING
        ]
        if (
            not found
            or not isinstance(found[0], dict)
            or (lacking := _lacking(found[0].get("index_codecs")))
        ):
            break
        deepest, chain, levels = found[0], found[0].get("codecs"), levels + 1
    try:
        parse_data_type(document.get("data_type"))
    except UnsupportedError:
        lacking.append(f"data type {brief(_name(document['data_type']))}")
        document.update(data_type="uint8", fill_value=0)
    except InvalidMetadataError:
        return
    if deepest is not None and lacking:
        deepest["codecs"], node.can_decode = _OPAQUE, False
        what = "the content of inner chunks" + (f" below level {levels}" if levels > 1 else "")
        node.unchecked.append(
            f"{what} and the metadata for it, because the reference lacks the {', '.join(lacking)}"
        )
