"""Array metadata: `zarr.json`, checked and turned into values."""

import copy
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import dropwhile

from shardref.core.chain import Chain
from shardref.core.codecs.interfaces import Context
from shardref.core.codecs.parsing import parse_chain
from shardref.core.data_types import parse_data_type
from shardref.core.documents import (
    Json,
    Shape,
    check_members,
    load_document,
    may_ignore,
    parse_choice,
    parse_extension,
    parse_integer,
    parse_integers,
    refuse,
)
from shardref.core.errors import (
    InvalidMetadataError,
    NeedsDraftError,
    ShardrefError,
    UnsupportedError,
    unknown_extension,
)
from shardref.core.grids import Grid, Position, parse_chunk_grid
from shardref.core.keys import KeyEncoding, parse_key_encoding
from shardref.core.limits import DEFAULT_LIMITS, Limits
from shardref.core.representation import Representation
from shardref.core.versions import Version, default_version, known_versions, version_named

METADATA_KEY = "zarr.json"

_REQUIRED = (
    *("zarr_format", "node_type", "shape", "data_type"),
    *("chunk_grid", "chunk_key_encoding", "fill_value", "codecs"),
)
_OPTIONAL = ("attributes", "storage_transformers", "dimension_names")


@dataclass(frozen=True)
class Metadata:
    """What a `zarr.json` means. Documents that differ only in spelling give equal values."""

    array: Representation
    """The whole array's shape, data type and fill value."""
    grid: Grid
    key_encoding: KeyEncoding
    codecs: Chain
    dimension_names: tuple[str | None, ...]
    attributes: dict[str, Json] = field(hash=False)
    warnings: tuple[str, ...] = field(default=(), compare=False)
    """What was accepted here, but may be refused by other readers."""

    def chunk(self, position: Position) -> Representation:
        """What the codecs receive: a full shard, even at the array's edge [grid.overhang]."""
        return self.array.with_shape(self.grid.chunk_shape(position))


def _parse(document: Json, version: Version, limits: Limits) -> Metadata:
    """Check each member of a parsed `zarr.json`, under one version."""
    if version.prepare and isinstance(document, dict):
        document = version.prepare(copy.deepcopy(document))
    if isinstance(document, dict):  # First, so that a group is told so and not what it lacks.
        parse_choice(document.get("node_type"), "node_type", "core.node-type", ["array"])
    check_members(document, "the document", "core.document", _REQUIRED, _OPTIONAL)
    parse_integer(document["zarr_format"], "zarr_format", "core.zarr-format", 3, 3)
    _check_storage_transformers(document.get("storage_transformers", []))
    attributes = document.get("attributes", {})
    if not isinstance(attributes, dict):
        refuse("attributes", "an object", attributes, "core.attributes")

    shape = parse_integers(document["shape"], "shape", "core.shape", 0)
    limits.check("rank", len(shape))
    data_type = parse_data_type(document["data_type"])
    grid = parse_chunk_grid(document["chunk_grid"], shape)
    lengths = tuple(frozenset(length for length, _ in axis.runs) for axis in grid.axes)
    fill_value = data_type.fill_value_in(document)
    context = Context(lengths, data_type, fill_value, version, limits)
    metadata = Metadata(
        Representation(shape, data_type, fill_value),
        grid,
        parse_key_encoding(document["chunk_key_encoding"]),
        parse_chain(document["codecs"], "codecs", "core.codecs", context),
        _parse_dimension_names(document.get("dimension_names", [None] * len(shape)), shape),
        attributes,
        tuple(dict.fromkeys(context.warnings)),
    )
    for rule in version.rules:
        rule(metadata)
    return metadata


def _check_storage_transformers(value: Json) -> None:
    if not isinstance(value, list):
        refuse("storage_transformers", "a list", value, "core.storage-transformers")
    for item in value:
        name, _ = parse_extension(item, "a storage transformer")
        if not may_ignore(item):
            raise unknown_extension("storage transformer", name)


def _parse_dimension_names(value: Json, shape: Shape) -> tuple[str | None, ...]:
    is_list = isinstance(value, list) and len(value) == len(shape)
    if not is_list or not all(isinstance(name, str | None) for name in value):
        refuse("dimension_names", f"{len(shape)} strings or nulls", value, "core.dimension-names")
    return tuple(value)


# The rest only works out which version an array needs.


def parse_metadata(
    document: bytes | Json, version: str | Version | None = None, limits: Limits = DEFAULT_LIMITS
) -> Metadata:
    """Check a `zarr.json`, given as bytes or already parsed. By default the draft applies."""
    rules = version if isinstance(version, Version) else version_named(version or default_version())
    try:
        if isinstance(document, bytes):
            limits.check("metadata_bytes", len(document))
            document = load_document(document)
        return _parse(document, rules, limits)
    except (InvalidMetadataError, UnsupportedError) as error:
        later = list(dropwhile(lambda other: other != rules, known_versions()))[1:]
        if (needed := _first_to_allow(document, later, limits)) is None:
            raise error.under(METADATA_KEY) from None
        refusal = NeedsDraftError(f"{error.problem}, so this array needs {needed.name}")
        refusal.clause, refusal.needs = error.clause, needed.name
        raise refusal.under(METADATA_KEY) from None
    except ShardrefError as error:
        raise error.under(METADATA_KEY) from None


def needed_version(document: bytes | Json, limits: Limits = DEFAULT_LIMITS) -> str:
    """The oldest version of the specification under which a `zarr.json` is valid."""
    parse_metadata(document, None, limits)  # If no version allows it, this says why.
    document = load_document(document) if isinstance(document, bytes) else document
    needed = _first_to_allow(document, known_versions(), limits)
    assert needed is not None
    return needed.name


def _first_to_allow(document: Json, versions: Iterable[Version], limits: Limits) -> Version | None:
    for version in versions:
        with suppress(ShardrefError):
            _parse(document, version, limits)
            return version
    return None
