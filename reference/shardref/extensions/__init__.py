"""Data types and codecs from outside the core specification. A port of sharding needs none.

Importing this package only registers their names. Their code is loaded when metadata asks for it.
"""

from shardref.core.registry import CODECS, DATA_TYPES

_SMALL_FLOATS = (
    *("bfloat16", "float8_e3m4", "float8_e4m3", "float8_e4m3b11fnuz", "float8_e4m3fnuz"),
    *("float8_e5m2", "float8_e5m2fnuz", "float8_e8m0fnu"),
    *("float6_e2m3fn", "float6_e3m2fn", "float4_e2m1fn"),
)
_DATA_TYPES = {
    "times:Time": ["numpy.datetime64", "numpy.timedelta64"],
    "fixed_strings:Utf32": ["fixed_length_utf32"],
    "fixed_strings:FixedBytes": ["null_terminated_bytes", "raw_bytes"],
    "byte_strings:ByteString": ["bytes", "variable_length_bytes"],
    "structs:Struct": ["struct"],
    "structs:Structured": ["structured"],
    "small_numbers:SmallInteger": ["int2", "int4", "uint2", "uint4"],
    "small_numbers:SmallFloat": [*_SMALL_FLOATS, "float8_e4m3fn"],
    "complex_numbers:ComplexAlias": ["complex_float32", "complex_float64"],
    "complex_numbers:SmallComplex": [f"complex_{part}" for part in ("float16", *_SMALL_FLOATS)],
}
_CODECS = {
    "vlen-bytes": "vlen_bytes:VlenBytes",
    "packbits": "packbits:PackBits",
    "bitround": "bitround:BitRound",
    "scale_offset": "scale_offset:ScaleOffset",
    "cast_value": "cast_value:CastValue",
    "reshape": "reshape:Reshape",
    # Only these are ever run. Others in numcodecs, such as pickle, can execute code from the data.
    "numcodecs.bitround": "bitround:NumcodecsBitRound",
    **{
        f"numcodecs.{name.lower()}": f"numcodecs_arrays:{name}"
        for name in (
            "AsType",
            "Delta",
            "FixedScaleOffset",
            "PackBits",
            "Quantize",
            "PCodec",
            "Zfpy",
        )
    },
    **{
        f"numcodecs.{name.lower()}": f"numcodecs_bytes:{name}"
        for name in (
            *("Blosc", "Bz2", "Gzip", "Lz4", "Lzma", "Zlib", "Zstd", "Shuffle"),
            *("Adler32", "Crc32", "Crc32c", "Fletcher32"),
        )
    },
    "numcodecs.jenkins_lookup3": "numcodecs_bytes:JenkinsLookup3",
}

TYPE_NAMES = tuple(name for names in _DATA_TYPES.values() for name in names)
CODEC_NAMES = tuple(_CODECS)

for _class, _names in _DATA_TYPES.items():
    for _name in _names:
        DATA_TYPES.add(_name, f"{__name__}.data_types.{_class}")
for _name, _class in _CODECS.items():
    CODECS.add(_name, f"{__name__}.codecs.{_class}")
