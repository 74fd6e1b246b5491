"""Each library's options for a `create` request, as plain data.

Adapters pass these to their libraries, and standalone scripts print them.
"""

import base64

from shardcheck.peers.creation import (
    CHECKED_INDEX,
    Json,
    NoOptionError,
    fill_number,
    plain_shards,
    split_codecs,
)

_SHUFFLES = ("noshuffle", "shuffle", "bitshuffle")
"""In the order in which the Blosc library numbers them."""


def for_zarr_python(metadata: Json) -> Json:
    """Arguments of `create_array`. They use `shards=`, as most people do, wherever they can."""
    if metadata["chunk_grid"]["name"] != "regular":
        raise NoOptionError("this chunk grid")
    shape = tuple(metadata["chunk_grid"]["configuration"]["chunk_shape"])
    chunking: Json = {"chunks": shape}
    before, serializer, after = split_codecs(metadata["codecs"])
    sharding = serializer.get("configuration", {})
    if not before and not after and sharding.get("index_codecs") == CHECKED_INDEX:
        shards = {"shape": shape, "index_location": sharding.get("index_location", "end")}
        chunking = {"chunks": tuple(sharding["chunk_shape"]), "shards": shards}
        before, serializer, after = split_codecs(sharding["codecs"])
    members = ("shape", "chunk_key_encoding", "dimension_names", "attributes")
    return {
        **{name: metadata[name] for name in members if name in metadata},
        "dtype": metadata["data_type"],
        "fill_value": _fill_for_zarr_python(metadata),
        **chunking,
        "filters": before,
        "serializer": serializer,
        "compressors": after,
    }


def _fill_for_zarr_python(metadata: Json) -> object:
    """It takes JSON's forms of a number. But for a type of bytes, it would take text literally."""
    data_type, fill = metadata["data_type"], metadata["fill_value"]
    name = data_type["name"] if isinstance(data_type, dict) else data_type
    if name.endswith("bytes"):
        return base64.b64decode(fill) if isinstance(fill, str) else bytes(fill)
    return fill


def for_z5py(metadata: Json) -> Json:
    """Arguments of `create_dataset`."""
    shards = plain_shards(metadata, ["fill_value"])
    settings = shards.settings
    options = {
        "chunks": shards.chunk_shape,
        "shards": shards.shard_shape,
        "fillvalue": fill_number(metadata),
        "compression": shards.compressor or "raw",
    }
    if shards.compressor in ("gzip", "zstd") and not settings.get("checksum"):
        options["level"] = settings["level"]
    elif shards.compressor == "blosc":
        options |= {
            "codec": settings["cname"],
            "level": settings["clevel"],
            "shuffle": _SHUFFLES.index(settings["shuffle"]),
            "blocksize": settings.get("blocksize", 0),
        }
    elif shards.compressor:
        raise NoOptionError(f"{shards.compressor} with these settings")
    return options


def for_cpp_zarr(metadata: Json) -> Json:
    """Arguments of `write_zarr`. It chooses Blosc's shuffle itself."""
    shards = plain_shards(metadata, ["separator"])
    options = {
        "zarr_format": 3,
        "chunks": shards.chunk_shape,
        "shards": shards.shard_shape,
        "dimension_separator": shards.separator,
        "cname": "none",
    }
    if shards.compressor == "gzip":
        options |= {"cname": "gzip", "clevel": shards.settings["level"]}
    elif shards.compressor == "blosc" and not shards.settings.get("blocksize"):
        options |= {name: shards.settings[name] for name in ("cname", "clevel")}
    elif shards.compressor:
        raise NoOptionError(f"{shards.compressor} with these settings")
    return options


def for_gdal(metadata: Json) -> Json:
    """The axes by name and length, the no-data value, and the options of `CreateMDArray`."""
    shards = plain_shards(metadata, ["fill_value", "dimension_names", "separator"])
    settings = shards.settings
    if metadata["data_type"] == "bool":
        raise NoOptionError("bool elements")
    options = {
        "BLOCKSIZE": ",".join(map(str, shards.shard_shape)),
        "SHARD_CHUNK_SHAPE": ",".join(map(str, shards.chunk_shape)),
        "DIM_SEPARATOR": shards.separator,
        "COMPRESS": (shards.compressor or "none").upper(),
    }
    if shards.compressor == "gzip":
        options["GZIP_LEVEL"] = settings["level"]
    elif shards.compressor == "zstd":
        options["ZSTD_LEVEL"] = settings["level"]
        options["ZSTD_CHECKSUM"] = "YES" if settings.get("checksum") else "NO"
    elif shards.compressor == "blosc":
        options["BLOSC_CNAME"] = settings["cname"]
        options["BLOSC_CLEVEL"] = settings["clevel"]
        options["BLOSC_SHUFFLE"] = ("NONE", "BYTE", "BIT")[_SHUFFLES.index(settings["shuffle"])]
        options["BLOSC_BLOCKSIZE"] = settings.get("blocksize", 0)
    elif shards.compressor:
        raise NoOptionError(shards.compressor)
    return {
        "axes": list(zip(_axis_names(metadata), metadata["shape"], strict=True)),
        "fill": fill_number(metadata),
        "options": [f"{name}={value}" for name, value in options.items()],
    }


def for_acquire_zarr(metadata: Json) -> Json:
    """The settings of each axis and of the compressor, with the members of enumerations by name.

    As in an acquisition, the first axis is left open unless it is one of a frame's two.
    """
    shards, shape = plain_shards(metadata, ["dimension_names"]), metadata["shape"]
    if not len(shape) == len(shards.shard_shape) == len(shards.chunk_shape):
        raise NoOptionError("shapes with different numbers of axes")
    axes = []
    for axis, name in enumerate(_axis_names(metadata)):
        shard, chunk = shards.shard_shape[axis], shards.chunk_shape[axis]
        if chunk and shard % chunk:
            raise NoOptionError("a shard that is not a whole number of chunks")
        is_in_frame = axis >= len(shape) - 2
        axes.append(
            {
                "name": name,
                "kind": "SPACE" if is_in_frame else "OTHER",
                "array_size_px": shape[axis] if axis or is_in_frame else 0,
                "chunk_size_px": chunk,
                "shard_size_chunks": shard // chunk if chunk else 1,
            }
        )
    settings, compression = shards.settings, None
    if shards.compressor == "zstd" and not settings.get("checksum"):
        compression = {"compressor": "ZSTD", "codec": "ZSTD", "level": settings["level"]}
    elif (
        shards.compressor == "blosc"
        and settings["cname"] in ("lz4", "zstd")
        and not settings.get("blocksize")
    ):
        compression = {
            "compressor": "BLOSC1",
            "codec": f"BLOSC_{settings['cname'].upper()}",
            "level": settings["clevel"],
            "shuffle": _SHUFFLES.index(settings["shuffle"]),
        }
    elif shards.compressor:
        raise NoOptionError(f"{shards.compressor} with these settings")
    return {"axes": axes, "compression": compression}


def _axis_names(metadata: Json) -> list[str]:
    """For libraries in which every axis has to have a name."""
    names = metadata.get("dimension_names") or [None] * len(metadata["shape"])
    return [name or f"axis{axis}" for axis, name in enumerate(names)]
