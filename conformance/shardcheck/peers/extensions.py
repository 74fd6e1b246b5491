"""The extensions that each built-in adapter's library implements, as features."""

from contextlib import suppress
from importlib.util import find_spec

_FLOAT8 = ("e3m4", "e4m3b11fnuz", "e4m3fnuz", "e5m2", "e5m2fnuz", "e8m0fnu")
_ZARRS_FLOATS = (
    *("bfloat16", "float4_e2m1fn", "float6_e2m3fn", "float6_e3m2fn"),
    *(f"float8_{kind}" for kind in (*_FLOAT8, "e4m3")),
)
_NUMPY_TYPES = ("numpy.datetime64", "numpy.timedelta64", "fixed_length_utf32")
_NUMCODECS = (
    *("adler32", "astype", "bitround", "blosc", "bz2", "crc32", "crc32c", "delta"),
    *("fixedscaleoffset", "fletcher32", "gzip", "jenkins_lookup3", "lz4", "lzma", "packbits"),
    *("quantize", "shuffle", "zlib", "zstd"),
)


def _features(types: tuple[str, ...], codecs: tuple[str, ...]) -> list[str]:
    return [*(f"dtype:{name}" for name in types), *(f"codec:{name}" for name in codecs)]


# It also has `struct`, but opens only one field at a time, and a request is for whole elements.
TENSORSTORE = _features(
    (
        *("int2", "int4", "bfloat16", "float4_e2m1fn"),
        *(f"float8_{kind}" for kind in (*_FLOAT8, "e4m3fn")),
    ),
    (),
)
ZARRS = _features(
    (
        *(*_NUMPY_TYPES, "bytes", "variable_length_bytes", "int2", "int4", "uint2", "uint4"),
        *_ZARRS_FLOATS,
        *(f"complex_{part}" for part in (*_ZARRS_FLOATS, "float16", "float32", "float64")),
    ),
    (
        *("vlen-bytes", "packbits", "bitround", "reshape"),
        *(f"numcodecs.{name}" for name in ("bitround", "fixedscaleoffset", "shuffle")),
    ),
)


def of_zarr_python() -> list[str]:
    """Its releases differ, so the installed one is asked."""
    import zarr.registry

    types, codecs = [], []
    with suppress(ImportError):  # Before 3.1 it had no extension types.
        from zarr.dtype import data_type_registry

        names = (*_NUMPY_TYPES, "null_terminated_bytes", "raw_bytes", "variable_length_bytes")
        for name in (*names, "bytes", "struct", "structured"):
            with suppress(ValueError, TypeError):
                data_type_registry.match_json(_example(name), zarr_format=3)  # type: ignore[arg-type]
                types.append(name)
    cast_value = ("cast_value",) if find_spec("cast_value_rs") else ()
    numcodecs = (f"numcodecs.{name}" for name in _NUMCODECS)
    for name in ("vlen-bytes", "scale_offset", *cast_value, *numcodecs):
        with suppress(KeyError, ValueError):
            zarr.registry.get_codec_class(name)
            codecs.append(name)
    return _features(tuple(types), tuple(codecs))


def _example(name: str) -> object:
    if name in ("bytes", "variable_length_bytes"):
        return name
    configuration = {
        "struct": {"fields": [{"name": "a", "data_type": "uint8"}]},
        "structured": {"fields": [["a", "uint8"]]},
    }.get(name, {"unit": "s", "scale_factor": 1} if "numpy" in name else {"length_bytes": 4})
    return {"name": name, "configuration": configuration}
