"""One small sharded array for each extension, with values that it stores without loss."""

import numpy as np

import shardref
from documents import BIG, CRC, LITTLE, codec, document, sharding
from shardref.core.data_types import Complex, Float, Integer
from shardref.extensions import TYPE_NAMES

SHAPE, SHARD, CHUNK = (6, 10), (6, 6), (3, 3)
SECONDS = codec("numpy.datetime64", unit="s", scale_factor=10)
RECORD = codec(
    "struct",
    fields=[
        {"name": "a", "data_type": "uint8"},
        {"name": "b", "data_type": "float64"},
        {"name": "c", "data_type": "int16"},
    ],
)
CONFIGURED = {
    "numpy.datetime64": (SECONDS, "NaT"),
    "numpy.timedelta64": (codec("numpy.timedelta64", unit="ns", scale_factor=1), -5),
    "fixed_length_utf32": (codec("fixed_length_utf32", length_bytes=12), "é"),
    "null_terminated_bytes": (codec("null_terminated_bytes", length_bytes=3), "YQ=="),
    "raw_bytes": (codec("raw_bytes", length_bytes=3), "YWJj"),
    "bytes": ("bytes", "AP8="),
    "variable_length_bytes": ("variable_length_bytes", "AP8="),
    "struct": (RECORD, {"a": 1, "b": "NaN", "c": -2}),
    "structured": (codec("structured", fields=[["a", "uint8"], ["b", "uint8"]]), "AQI="),
}


def array_of(data_type, fill, *inner, before=(), index=(LITTLE, CRC), chunk=CHUNK):
    shard = sharding(chunk, *inner, index=index)
    return document(SHAPE, SHARD, *before, shard, data_type=data_type, fill=fill)


def of_type(name, order=BIG):
    plain = name, [1, 2] if name.startswith("complex") else 1
    data_type, fill = CONFIGURED.get(name, plain)
    return array_of(data_type, fill, codec("vlen-bytes") if "AP8=" in [fill] else order)


def numcodec(name, **configuration):
    return codec(f"numcodecs.{name}", **configuration)


SCALED = codec("scale_offset", offset=-4, scale=2)
CAST = codec(
    "cast_value", data_type="int16", scalar_map={"encode": [["NaN", -9]], "decode": [[-9, "NaN"]]}
)
FLAT = codec("reshape", shape=[[0, 1]])
BYTES_CODECS = {
    **{name: {} for name in ("adler32", "crc32", "crc32c", "fletcher32", "jenkins_lookup3")},
    **{name: {"level": 1} for name in ("bz2", "gzip", "zlib", "zstd")},
    "blosc": {"cname": "zstd", "shuffle": -1},
    "lz4": {},
    "lzma": {"preset": 0},
    "shuffle": {"elementsize": 2},
}
FILTERS = {
    "astype": {"encode_dtype": "<i2", "decode_dtype": "<f4"},
    "bitround": {"keepbits": 9},
    "delta": {"dtype": "<f4"},
    "fixedscaleoffset": {"offset": 0.5, "scale": 2, "dtype": "<f4", "astype": "<i2"},
    "quantize": {"digits": 2, "dtype": "<f4"},
}
SAMPLES = {
    **{name: of_type(name) for name in TYPE_NAMES},
    "struct-little": of_type("struct", LITTLE),
    "packbits-bool": array_of("bool", True, codec("packbits", padding_encoding="first_byte")),
    "packbits-int4": array_of("int4", -1, codec("packbits", padding_encoding="last_byte")),
    "packbits-complex": array_of("complex_float6_e2m3fn", [1, 2], codec("packbits")),
    "packbits-range": array_of("int16", -1, codec("packbits", first_bit=0, last_bit=6)),
    "packbits-index": array_of("uint16", 1, index=[codec("packbits"), CRC]),
    "bitround-inside": array_of("float32", 1, codec("bitround", keepbits=9), LITTLE),
    "bitround-before": array_of("uint16", 1, before=[codec("bitround", keepbits=9)]),
    "scale_offset-inside": array_of("float32", 1, SCALED, LITTLE),
    "scale_offset-before": array_of("int16", 1, before=[SCALED]),
    "cast_value-inside": array_of("float32", "NaN", CAST, LITTLE),
    "cast_value-before": array_of("float64", "NaN", before=[SCALED, CAST]),
    "reshape-inside": array_of("uint16", 1, FLAT, LITTLE),
    "reshape-before": array_of("uint16", 1, before=[FLAT], chunk=(4,)),
    "reshape-index": array_of("uint16", 1, index=[codec("reshape", shape=[-1]), LITTLE]),
    **{
        f"numcodecs.{name}": array_of("uint16", 1, LITTLE, numcodec(name, **given))
        for name, given in BYTES_CODECS.items()
    },
    **{
        f"numcodecs.{name}": array_of("float32", 1, numcodec(name, **given), LITTLE)
        for name, given in FILTERS.items()
    },
    "numcodecs.astype-before": array_of(
        "float32", 1, before=[numcodec("astype", **FILTERS["astype"])]
    ),
    "numcodecs.crc32-index": array_of("uint16", 1, index=[LITTLE, numcodec("crc32")]),
    "numcodecs.packbits": array_of("bool", True, numcodec("packbits"), codec("bytes")),
    "numcodecs.pcodec": array_of("int32", 1, numcodec("pcodec")),
    "numcodecs.zfpy": array_of("float64", 1, numcodec("zfpy")),
}


def needs(name):
    """The optional packages that the reference needs for a sample."""
    return [package for package in ("pcodec", "zfpy") if package in name]


def values_for(metadata):
    """Numbers that differ from their neighbours, with one chunk of the fill value."""
    array = shardref.parse_metadata(metadata).array
    values = _numbered(np.arange(60).reshape(SHAPE), array.data_type)
    values[3:, :3] = array.fill_element()
    return values


def _numbered(numbers, data_type):
    dtype = data_type.dtype
    if dtype.names:
        values = np.empty(SHAPE, dtype)
        for place, (name, field) in enumerate(data_type.fields):
            values[name] = _numbered(numbers + place, field)
        return values
    if isinstance(data_type, Integer):
        low, high = data_type.bounds
        return (numbers % min(high - low + 1, 64) + max(low, -30)).astype(dtype)
    if isinstance(data_type, Float | Complex):
        return (numbers % 5 + 1.0).astype(dtype)
    if dtype.kind in "OV":
        return np.array([[b"%d\xff" % n for n in row] for row in numbers], dtype)
    return numbers % 3 == 0 if dtype.kind == "b" else numbers.astype(dtype)


def bits(values):
    values = np.asarray(values)
    return values.tolist() if values.dtype == object else values.tobytes()
