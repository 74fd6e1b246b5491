"""Traits in words: how each reads after "when", which others it implies, and its clause."""

import re

from shardcheck.cases.manners import MANNERS
from shardcheck.cases.traits import COMPRESSORS
from shardcheck.recipes.arrangements import ARRANGEMENTS
from shardcheck.recipes.framings import FRAMINGS
from shardcheck.tools.diagnose.causes import Terms

# For each trait: how it reads after "when", its clause, and the traits that it implies.
_TRAITS: dict[str, tuple[str, str, str]] = {
    "nested": ("shards are nested", "sharding.nesting", ""),
    "transpose-decides-division": (
        "a transpose before the shard decides whether the inner chunks divide it",
        "sharding.shard-shape",
        "transpose-before clipped rank>=2 chunk-past-shard",
    ),
    "clipped": ("the inner chunks do not divide the shard", "sharding.divides", ""),
    "chunk-past-shard": ("an inner chunk is longer than its shard", "sharding.divides", "clipped"),
    "transpose-before": ("a transpose stands before the shard", "sharding.kind", "rank>=2"),
    "before-inner-shard": (
        "a transpose stands before an inner shard",
        "sharding.nesting",
        "transpose-before nested rank>=2",
    ),
    "inner:transpose": ("the inner chunks are transposed", "transpose.permutes", "rank>=2"),
    "two-transposes": ("several transposes follow each other", "transpose.permutes", "rank>=2"),
    "rotation": ("the transpose is not its own inverse", "transpose.permutes", "rank>=3"),
    "after-shard": ("a codec follows the sharding codec", "sharding.kind", ""),
    "after-inner-shard": (
        "a codec follows an inner sharding codec",
        "sharding.nesting",
        "after-shard nested",
    ),
    "compressed-shard": ("the shard is compressed as a whole", "sharding.kind", "after-shard"),
    "two-after-shard": (
        "several codecs follow the sharding codec",
        "core.chain-form",
        "after-shard",
    ),
    "compressed-chunks": ("the inner chunks are compressed", "sharding.codecs", ""),
    "two-compressors": (
        "the inner chunks pass several compressors",
        "core.chain-form",
        "compressed-chunks two-after-chunk",
    ),
    "two-after-chunk": (
        "the inner chunks pass several bytes-to-bytes codecs",
        "core.chain-form",
        "",
    ),
    "inner:crc32c": ("the inner chunks have a checksum", "crc32c.checksum", ""),
    "index-start": ("the index is at the start", "sharding.index-location", ""),
    "index-end": ("the index is at the end", "sharding.index-location", ""),
    "index-location-omitted": (
        "index_location is left out",
        "sharding.index-location-default",
        "index-end",
    ),
    "index-checksum": ("the index has a checksum", "crc32c.checksum", ""),
    "index-no-checksum": ("the index has no checksum", "sharding.index-size", ""),
    "index-two-checksums": ("the index has two checksums", "sharding.index-size", "index-checksum"),
    "index-big-endian": ("the index is big-endian", "sharding.index-codecs", ""),
    "index-transposed": ("the index is transposed", "sharding.index-codecs", ""),
    "big-endian": ("the inner chunks are big-endian", "bytes.endian", ""),
    "endian-omitted": ("the bytes codec names no byte order", "bytes.endian", "type:one-byte"),
    "blosc-unaligned": (
        "blosc's typesize does not divide the size of an element",
        "blosc.format",
        "inner:blosc",
    ),
    "several-frames": (
        "a chunk is several gzip members or zstd frames",
        "ruling.several-frames",
        "",
    ),
    "zstd-streamed": ("a zstd frame does not state its size", "zstd.format", "inner:zstd"),
    "unused-bytes": ("the shard has unused bytes", "sharding.unused-space", ""),
    "append-only": (
        "the shard holds superseded chunks",
        "sharding.append-only",
        "unused-bytes out-of-order",
    ),
    "out-of-order": (
        "the chunks lie in another order than their index entries",
        "sharding.any-order",
        "",
    ),
    "shared-bytes": ("index entries share their bytes", "ruling.shared-bytes", "out-of-order"),
    "stored-fill": ("a chunk of fill values is stored", "sharding.entry", ""),
    "empty-entries": ("an inner chunk is empty", "sharding.empty-is-fill", ""),
    "all-entries-empty": (
        "every inner chunk of a stored shard is empty",
        "sharding.empty-marker",
        "empty-entries stored-fill",
    ),
    "absent-shard": ("a shard is absent", "core.fill-value", ""),
    "overhang": ("a shard reaches past the array's edge", "grid.overhang", ""),
    "beyond-edge": ("a shard holds values beyond the array's edge", "grid.overhang", "overhang"),
    "grid:rectilinear": ("the grid is rectilinear", "grid.rectilinear", ""),
    "key:v2": ("the keys use the v2 encoding", "key.v2", ""),
    "key:dot": ("the keys are separated by dots", "core.chunk-key-encoding", ""),
    "key:separator-omitted": ("the keys' separator is left out", "core.chunk-key-encoding", ""),
    "rank-0": ("the array has no axes", "core.shape", ""),
    "one-axis": ("the array has one axis", "core.shape", ""),
    "empty-axis": ("an axis has length 0", "core.shape", ""),
    "attributes": ("the array has attributes", "core.attributes", ""),
    "named-axes": ("the axes have names", "core.dimension-names", ""),
    "doubtful-spelling": (
        "zarr.json uses a short-hand or optional spelling",
        "ruling.spelling",
        "",
    ),
    "type:complex": ("the elements are complex", "type.core", "type:float type:wide"),
    "type:float": ("the elements are floats", "type.core", "type:wide"),
    "type:64-bit": ("the elements have 64 bits", "type.core", "type:wide"),
    "type:wide": ("the elements have more than 16 bits", "type.core", ""),
    "type:signed": ("the elements are signed integers", "type.core", ""),
    "type:one-byte": ("the elements are single bytes", "type.core", ""),
    "fill:zero": ("the fill value is zero", "core.fill-value", ""),
    "fill:not-zero": ("the fill value is not zero", "core.fill-value", ""),
    "fill:bits": ("the fill value is given as bits", "fill.float-bits", "type:float"),
    "fill:nan": ("the fill value is NaN", "fill.float-names", "type:float"),
    "fill:nan-payload": (
        "the fill value is a NaN with a payload",
        "fill.float-bits",
        "fill:bits type:float",
    ),
    "fill:signalling-nan": (
        "the fill value is a signalling NaN",
        "fill.float-bits",
        "fill:nan-payload fill:bits type:float",
    ),
    "fill:infinity": ("the fill value is infinite", "fill.float-names", "type:float"),
    "fill:negative-zero": ("the fill value is -0.0", "fill.float", "type:float"),
    "fill:over-53-bits": (
        "the fill value is an integer that no double holds",
        "fill.integer",
        "type:64-bit type:wide",
    ),
    "near-fill": (
        "the values look like the fill value but differ in their bits",
        "sharding.empty-is-fill",
        "",
    ),
    "other-nan": (
        "the values are NaNs with other bits than the fill value",
        "ruling.nan-payload",
        "near-fill type:float",
    ),
    "writes:fill": ("the fill value is written", "sharding.empty-is-fill", ""),
    "writes:zeros": ("zeros or empty strings are written", "sharding.empty-is-fill", ""),
    "writes:noise": ("the values do not compress", "core.encoding", ""),
    "writes:one-byte-off": (
        "a chunk differs from the fill value in one byte",
        "sharding.empty-is-fill",
        "",
    ),
    "writes:almost-fill": (
        "the values are nearly all the fill value",
        "sharding.empty-is-fill",
        "",
    ),
    "select:step": ("a range has a step", "core.elements", ""),
    "select:integer": ("an axis is selected by an integer", "core.elements", ""),
    "select:list": ("an axis is selected by a list", "core.elements", ""),
    "select:points": ("points are selected", "core.elements", ""),
    "empty-selection": ("the selection is empty", "ruling.empty-selection", ""),
    "write-after-read": ("the array was read before", "core.encoding", "several-requests"),
    "several-requests": ("other requests came before", "core.encoding", ""),
    "grows": ("the array grows", "ruling.resize", ""),
    "shrinks": ("the array shrinks", "ruling.resize", ""),
}
_SIZES = {
    "rank": "the array has {} or more axes",
    "levels": "there are {} or more levels of shards",
    "chunk-bytes": "an inner chunk takes {} bytes or more",
    "chunk-elements": "an inner chunk has {} or more elements",
    "chunks-per-shard": "a shard has {} or more inner chunks",
    "shards": "the array has {} or more shards",
    "shard-bytes": "a shard takes {} bytes or more",
    "length": "an axis has {} or more elements",
}
_IN_THE_SUBJECT = {
    "write",
    "update",
    "create",
    "resize",
    "partial",
    "http",
    "damaged",
    "invalid-metadata",
}


def worth_saying(terms: Terms) -> list[str]:
    """The traits that no other implies, and that are not about the kind of request."""
    implied = {word for term in terms if term in _TRAITS for word in _TRAITS[term][2].split()}
    for term in terms:
        kind = term.partition(":")[0]
        if kind == "dtype" or term in ("type:complex", "type:float"):
            implied |= {other for other in terms if other.startswith("type:") and kind == "dtype"}
        if term.startswith("dtype:struct"):  # The others are the types of its fields.
            implied |= {other for other in terms - {term} if other.startswith("dtype:")}
        if term == "index-start":  # In nested shards, another level may have it at the end.
            implied.add("index-end")
        if kind == "fill" and term != "fill:not-zero":
            implied.add("fill:not-zero")
        implied |= {
            "inner": {"compressed-chunks"},
            "after": {"after-shard", "compressed-shard"},
        }.get(kind, set())
        if kind == "framing":
            implied |= {
                "compressed-chunks",
                "several-frames",
                *(f"inner:{name}" for name in COMPRESSORS),
            }
        if kind == "arrangement":
            implied |= {"out-of-order", "unused-bytes", "shared-bytes"}
        if term.startswith("levels>="):
            implied.add("nested")
    said = [term for term in terms - implied - _IN_THE_SUBJECT if not term.startswith("breaks:")]
    order = list(_TRAITS)
    return sorted(said, key=lambda term: (order.index(term) if term in order else len(order), term))


def condition(term: str) -> str:
    """Such as "the index is at the start"."""
    if term in _TRAITS:
        return _TRAITS[term][0]
    if bound := re.fullmatch(r"(.*)>=([0-9]+)", term):
        return _SIZES[bound[1]].format(f"{int(bound[2]):,}")
    match term.split(":"):
        case "dtype", name:
            return f"the data type is {name}"
        case "inner", name:
            return f"the inner chunks use {name}"
        case ("before" | "after") as side, name:
            return f"{name} stands {side} the shard"
        case "index", name:
            return f"the index uses {name}"
        case "server", name if name in MANNERS:
            return f"the server {MANNERS[name].what}"
        case "framing", name if name in FRAMINGS:
            return f"a {name.partition('-')[0]} frame has {FRAMINGS[name].what}"
        case "arrangement", name if name in ARRANGEMENTS:
            return ARRANGEMENTS[name].what
        case "setting", name, member, value:
            return f"the {member} of {name} is {value}"
    return f"the case is tagged {term}"


def clause_of(term: str) -> str | None:
    """The clause that a trait is about, if it is about one."""
    return _TRAITS[term][1] if term in _TRAITS else None
