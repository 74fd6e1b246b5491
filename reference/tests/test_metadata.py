"""What zarr.json may say, and what is said when it may not."""

import json
from dataclasses import replace

import pytest

import shardref
from documents import BLOSC, CRC, GZIP, LITTLE, VLEN, codec, document, sharding, transpose
from shardref import (
    InvalidMetadataError,
    LimitError,
    Limits,
    NeedsDraftError,
    UnsupportedError,
    parse_metadata,
)

BASE = document((4, 6), (4, 6), sharding((2, 3)))


def inner(*codecs):
    return {"codecs": [sharding((2, 3), *codecs)]}


def rectilinear(*cuts, kind="inline"):
    return {"chunk_grid": codec("rectilinear", kind=kind, chunk_shapes=list(cuts))}


def fill_bits(data_type, text):
    metadata = document(
        (1,), (1,), VLEN if data_type == "string" else LITTLE, data_type=data_type, fill="?"
    )
    return parse_metadata(json.dumps(metadata).replace('"?"', text).encode()).array.fill_value


@pytest.mark.parametrize(
    ("data_type", "text", "bits"),
    [
        ("bool", "true", "01"),
        ("int8", "-0", "00"),
        ("int64", "-9223372036854775808", "8000000000000000"),
        ("uint64", "18446744073709551615", "ffffffffffffffff"),
        ("float16", '"NaN"', "7e00"),
        ("float32", '"NaN"', "7fc00000"),
        ("float64", '"NaN"', "7ff8000000000000"),
        ("float32", '"-Infinity"', "ff800000"),
        ("float32", '"0x7F800001"', "7f800001"),
        ("float32", "-0", "80000000"),
        ("float64", "-0.0", "8000000000000000"),
        ("float32", "0.1", "3dcccccd"),
        ("float32", "16777217", "4b800000"),
        ("float32", "16777219", "4b800002"),
        # Just off a tie that rounding to float64 first would land on.
        ("float32", "1.00000005960464477539062500001", "3f800001"),
        ("float32", "1.00000017881393432617187499999", "3f800001"),
        ("float16", "65519.99", "7bff"),
        ("float16", "65520", "7c00"),
        ("float32", "1e999", "7f800000"),
        pytest.param("float32", "9" * 5000, "7f800000", id="5000-digits"),
        ("float32", "-1e-999", "80000000"),
        ("complex64", '[1, "NaN"]', "7fc000003f800000"),
        ("r24", "[1, 2, 3]", "030201"),
        ("string", '"\\u00e9"', "a9c3"),
    ],
)
def test_fill_values_bit_for_bit(data_type, text, bits):
    assert fill_bits(data_type, text)[::-1].hex() == bits


@pytest.mark.parametrize(
    ("data_type", "text", "clause"),
    [
        ("bool", "1", "fill.bool"),
        ("uint8", "256", "fill.integer"),
        ("uint8", "2.0", "fill.integer"),
        ("uint8", "true", "fill.integer"),
        ("float32", "true", "fill.float"),
        ("float32", '"0x7fc0"', "fill.float-bits"),
        ("float32", "NaN", "core.document"),
        ("complex64", "1", "fill.complex"),
        ("r16", "[1]", "fill.raw"),
        ("r8", "[256]", "fill.raw"),
        ("string", '"\\ud800"', "fill.string"),
    ],
)
def test_invalid_fill_values(data_type, text, clause):
    with pytest.raises(InvalidMetadataError) as caught:
        fill_bits(data_type, text)
    assert caught.value.clause == clause


@pytest.mark.parametrize(
    ("members", "clause", "shown"),
    [
        ({"zarr_format": 2}, "core.zarr-format", "must be 3, not 2"),
        ({"node_type": "group"}, "core.node-type", "'group'"),
        ({"shape": 4}, "core.shape", "not 4"),
        ({"shape": [4, -1]}, "core.shape", "not -1"),
        ({"attributes": []}, "core.attributes", "[]"),
        ({"dimension_names": ["x", 1]}, "core.dimension-names", "['x', 1]"),
        ({"storage_transformers": {}}, "core.storage-transformers", "{}"),
        ({"data_type": {"name": "uint8"}}, "core.data-type", "plain string"),
        ({"data_type": "r12"}, "type.raw", "'r12'"),
        ({"data_type": "string", "fill_value": ""}, "type.string", "cannot encode strings"),
        ({"data_type": "UInt16"}, "core.extension-object", "'UInt16'"),
        ({"chunk_grid": 3}, "core.extension-object", "not 3"),
        ({"chunk_grid": {"name": 3}}, "core.extension-object", "not 3"),
        ({"chunk_grid": {"name": "regular", "configuration": []}}, "core.extension-object", "[]"),
        ({"chunk_grid": codec("regular", chunk_shape=[4])}, "grid.regular", "[4]"),
        ({"chunk_grid": codec("regular", chunk_shape=[4, 0])}, "grid.positive", "not 0"),
        (rectilinear([2], 6), "grid.rectilinear-edges", "at least 4"),
        (rectilinear([[2, 0], 4], 6), "grid.rectilinear-edges", "not 0"),
        (rectilinear(4, 6, kind="other"), "grid.rectilinear", "'other'"),
        ({"chunk_key_encoding": codec("v2", separator="-")}, "key.v2", "'-'"),
        ({"codecs": {}}, "core.codecs", "a list"),
        ({"codecs": [sharding((2, 3)), LITTLE]}, "core.codecs", "exactly one"),
        ({"codecs": [sharding((2,))]}, "sharding.rank", "[2]"),
        ({"codecs": [sharding((2, True))]}, "sharding.chunk-shape", "True"),
        ({"codecs": [sharding((2, 3), at="middle")]}, "sharding.index-location", "'middle'"),
        (
            {"codecs": [sharding((2, 3), index=[LITTLE, GZIP, CRC])]},
            "sharding.index-fixed-size",
            "gzip",
        ),
        (
            {"codecs": [codec("sharding_indexed", chunk_shape=[2, 3])]},
            "sharding.configuration",
            "'codecs'",
        ),
        (inner(CRC, LITTLE), "core.chain-form", "in the order"),
        (inner(codec("bytes")), "bytes.endian", "'endian'"),
        (inner({**LITTLE, "must_understand": 0}), "core.extension-object", "not 0"),
        (inner(VLEN), "type.string", "uint16"),
        (inner(transpose(1, 1), LITTLE), "transpose.order", "[1, 1]"),
        (inner(LITTLE, codec("gzip", level=10)), "gzip.level", "from 0 to 9"),
        (inner(LITTLE, codec("zstd", level=1, checksum=1)), "zstd.configuration", "true or false"),
    ],
)
def test_invalid_metadata_names_the_key_the_value_and_the_rule(members, clause, shown):
    with pytest.raises(InvalidMetadataError) as caught:
        parse_metadata({**BASE, **members})
    message = str(caught.value)
    assert (
        message.startswith("zarr.json: ") and message.endswith(f"[{clause}]") and shown in message
    )


@pytest.mark.parametrize(
    "members",
    [
        {"extra": {"name": "x"}},
        {"data_type": "decimal128"},
        {"data_type": "urn:example:Date"},
        {"chunk_grid": {"name": "hexagonal", "must_understand": False}},
        {"chunk_key_encoding": "fanout"},
        {"storage_transformers": ["cache"]},
        inner(LITTLE, "zfp"),
        inner(LITTLE, codec("blosc", **{**BLOSC["configuration"], "cname": "snappy"})),
    ],
)
def test_unknown_extensions_are_unsupported_and_not_invalid(members):
    with pytest.raises(UnsupportedError):
        parse_metadata({**BASE, **members})


def test_spelling_does_not_change_meaning():
    ignorable = {"name": "unknown", "must_understand": False}
    respelt = {
        **BASE,
        "codecs": [sharding((2.0, 3), LITTLE, ignorable, index=[LITTLE, "crc32c"])],
        "chunk_key_encoding": "default",
        "storage_transformers": [ignorable],
        "dimension_names": [None, None],
        "extra": ignorable,
    }
    assert parse_metadata(b"\xef\xbb\xbf" + json.dumps(respelt).encode()) == parse_metadata(BASE)
    assert parse_metadata({**BASE, "fill_value": 1}) != parse_metadata(BASE)


@pytest.mark.parametrize(
    ("metadata", "needs"),
    [
        (BASE, "1.0"),
        (document((4, 6), (4, 6), transpose(1, 0), sharding((3, 2))), "1.0"),
        (document((6, 4), (6, 4), transpose(1, 0), sharding((3, 2))), "1.1-draft"),
        (document((8,), (8,), sharding((4,), sharding((3,)))), "1.1-draft"),
        ({**BASE, **rectilinear([2, 3], 6)}, "1.1-draft"),
    ],
)
def test_the_caller_is_told_when_an_array_needs_the_draft(metadata, needs):
    assert shardref.needed_version(metadata) == needs
    if needs != "1.0":
        with pytest.raises(NeedsDraftError, match=r"needs 1\.1-draft"):
            parse_metadata(metadata, "1.0")


def nested(depth):
    return sharding((1,), nested(depth - 1)) if depth else LITTLE


@pytest.mark.parametrize(
    ("text", "word"),
    [
        (json.dumps(document([1] * 33, [1] * 33, LITTLE)), "rank"),
        (json.dumps(document([1], [1], nested(17))), "nesting"),
        (json.dumps(document([2**60], [2**60], sharding((1,)))), "index_entries"),
        (json.dumps(document([2**63], [1], LITTLE)), "63 bits"),
        ("[" * 100_000, "too deeply"),
        ("1e" + "9" * 30, "exponent"),
    ],
    ids=lambda value: value[:12],
)
def test_limits(text, word):
    with pytest.raises(LimitError, match=word):
        parse_metadata(text.encode())


def test_limits_can_be_changed():
    deep = document([1], [1], nested(17))
    assert parse_metadata(deep, limits=Limits(nesting=17)).array.shape == (1,)
    with pytest.raises(LimitError, match="metadata_bytes=5"):
        parse_metadata(json.dumps(BASE).encode(), limits=replace(Limits(), metadata_bytes=5))


@pytest.mark.parametrize(
    "text", [b"", b"[]", b"\xff", b"{", b'{"node_type": "array", "shape": 1.5}']
)
def test_what_is_not_a_document(text):
    with pytest.raises(InvalidMetadataError, match=r"core\.document"):
        parse_metadata(text)


def test_a_fraction_is_shown_as_it_was_written():
    with pytest.raises(InvalidMetadataError, match=r"not 2\.50 "):
        parse_metadata(json.dumps(BASE).replace("[2, 3]", "[2.50, 3]").encode())


@pytest.mark.parametrize(
    ("encoding", "position", "key"),
    [
        ("default", (1, 23), "c/1/23"),
        ("default", (), "c"),
        (codec("default", separator="."), (1, 23), "c.1.23"),
        ("v2", (1, 23), "1.23"),
        ("v2", (), "0"),
        (codec("v2", separator="/"), (1, 23), "1/23"),
    ],
)
def test_keys(encoding, position, key):
    keys = parse_metadata({**BASE, "chunk_key_encoding": encoding}).key_encoding
    assert (keys.encode(position), keys.decode(key, len(position))) == (key, position)
    assert keys.decode(key + "x", len(position)) is None


def test_a_run_of_edges_is_never_expanded():
    grid = parse_metadata({**BASE, **rectilinear([2, [4, 2**60]], 6)}).grid
    assert grid.axes[0].span(2**59) == range(2**61 - 2, 2**61 + 2)
    assert grid.axes[0].locate(2**61) == 2**59


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: parse_metadata(BASE, "2.0"),
        lambda: shardref.Layout("hilbert"),
        lambda: shardref.Layout(gaps=(0, -1, 0)),
    ],
)
def test_bad_options(mistake):
    with pytest.raises(shardref.RequestError):
        mistake()
