"""The rows of the matrix, and which of them a case belongs to. Both follow from a case's tags."""

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

from shardcheck.protocol.features import feature


@dataclass(frozen=True)
class Row:
    """Something that a data producer can choose, or that a program can ask for."""

    name: str
    title: str
    has_tag: Callable[[str], bool]


def _row(name: str, title: str, *prefixes: str) -> Row:
    """A row for the tags that start with any of the prefixes. By default that is its name."""
    return Row(name, title, lambda tag: tag.startswith(prefixes or name))


def _extensions(name: str, title: str, prefix: str) -> Row:
    def has_tag(tag: str) -> bool:
        return tag.startswith(prefix) and bool((found := feature(tag)) and found.is_opt_in)

    return Row(name, title, has_tag)


def _exactly(name: str, title: str, *tags: str) -> Row:
    return Row(name, title, lambda tag: tag in tags)


PLAIN = _exactly("plain", "Plain shards")
"""The row of the cases that belong to no other row of their table."""
_RARE = ("fill", "extension-types", "extension-codecs")
_LAYOUTS = (
    PLAIN,
    _row("index-start", "Index at the start"),
    _row(
        "index-codecs",
        "Unusual index codecs",
        *("index-big-endian", "index-transposed", "index-two-checksums"),
    ),
    _row("index-no-checksum", "Index without a checksum"),
    _row("nested", "Nested shards"),
    _row("gzip", "gzip", "codec:gzip"),
    _row("zstd", "zstd", "codec:zstd"),
    _row("blosc", "blosc", "codec:blosc"),
    _row("inner-checksum", "Checksum on inner chunks"),
    _row("two-compressors", "Several codecs on a chunk"),
    _row("transpose-inner", "Transpose inside the shard"),
    _row("transpose-before", "Transpose before the shard"),
    _row("codec-after", "Codec after the shard"),
    _row("big-endian", "Big-endian elements"),
    _exactly("bool", "bool", "dtype:bool"),
    _exactly("float16", "float16", "dtype:float16"),
    _exactly("complex", "Complex numbers", "dtype:complex64", "dtype:complex128"),
    _exactly("raw", "Raw bits", "dtype:raw"),
    _exactly("string", "Strings", "dtype:string"),
    _row(
        "fill",
        "Special fill values",
        *("fill:bits", "fill:infinity", "fill:nan", "fill:negative-zero", "fill:over-53-bits"),
    ),
    _row("rank-0", "No axes"),
    _row("empty-axis", "An axis of length 0"),
    _row("v2-keys", "Version 2 keys", "key:v2"),
    _row("rectilinear", "Rectilinear grid", "grid:rectilinear"),
    _extensions("extension-types", "Extension data types", "dtype:"),
    _extensions("extension-codecs", "Extension codecs", "codec:"),
    _row("selections", "Steps, lists and points", "select:", "empty-selection"),
)


@dataclass(frozen=True)
class Table:
    """One part of the matrix."""

    name: str
    title: str
    explanation: str
    rows: tuple[Row, ...]

    def rows_of(self, tags: Collection[str]) -> set[Row]:
        """The rows that a case of this table belongs to."""
        return {row for row in self.rows if any(map(row.has_tag, tags))} or {PLAIN}

    def rows_at_fault(self, tags: Collection[str]) -> set[Row]:
        """A fault that needs a rare feature says little about the common ones that go with it."""
        rows = self.rows_of(tags)
        return {row for row in rows if row.name in _RARE} or rows


READING = Table(
    "reading",
    "Reading",
    "Can the library read a valid array that has this feature?",
    (
        *_LAYOUTS,
        _row("gaps", "Unused or shared bytes", "gaps", "shared-bytes", "append-only"),
        _row("http", "Over HTTP"),
    ),
)
WRITING = Table(
    "writing",
    "Writing",
    "Does the library leave valid shards with the right values?",
    (*_LAYOUTS, _row("create", "Creating an array"), _row("resize", "Resizing an array")),
)
FAULTS = Table(
    "faults",
    "Faulty arrays",
    "Does the library report an error, and not return wrong values? Version 1.0 forbids inner"
    " chunks that do not divide the shard, so a library passes that row by refusing them. The"
    " reference follows the 1.1 draft, and reads them.",
    (
        _row("invalid-metadata", "Invalid metadata"),
        _row("damaged", "Damaged shards"),
        _row("clipped", "Inner chunks that do not divide"),
    ),
)
TABLES = (READING, WRITING, FAULTS)

_TAG_OF_TRAIT = {
    "after-shard": "codec-after",
    "inner:crc32c": "inner-checksum",
    "inner:transpose": "transpose-inner",
    "two-after-chunk": "two-compressors",
    "type:complex": "dtype:complex64",
    "unused-bytes": "gaps",
}


def as_tags(trigger: Iterable[str]) -> set[str]:
    """The traits by which a diagnosis names a cause, as tags. Most traits are tags already."""
    return {
        _TAG_OF_TRAIT.get(trait) or re.sub("^(inner|before|after|index):", "codec:", trait)
        for trait in trigger
    }


def table_of(tags: Collection[str]) -> Table:
    """The one table that a case belongs to."""
    if FAULTS.rows_of(tags) != {PLAIN}:
        return FAULTS
    return WRITING if {"write", "create", "resize"} & set(tags) else READING
