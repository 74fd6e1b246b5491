"""acquire-zarr, a writer that streams frames into a new array and cannot read."""

from importlib.metadata import version
from typing import Any

import acquire_zarr as acquire

from shardcheck.peers.creation import Json, NoOptionError, PlainShards, plain_shards, shuffle_number
from shardcheck.protocol.data import Values
from shardcheck.protocol.identity import Capabilities, Identity
from shardcheck.protocol.serving import Library


class AcquireZarr(Library):
    """The first axis is left open, as in an acquisition, so its length is what was appended."""

    def __init__(self) -> None:
        types = ["bool", "float16", "complex64", "complex128", "raw", "string"]
        codecs = ["transpose", "gzip", "vlen-utf8"]
        if not hasattr(acquire.Compressor, "ZSTD"):
            codecs.append("zstd")
        lacks = [*(f"dtype:{name}" for name in types), *(f"codec:{name}" for name in codecs)]
        lacks += ["read", "key:v2", "grid:rectilinear"]
        capabilities = Capabilities("1.0", ["create"], lacks)
        self.identity = Identity("acquire-zarr", version("acquire-zarr"), capabilities)

    def open(self, location: str) -> Any:
        raise NotImplementedError("acquire-zarr cannot open an array")

    def create(self, location: str, metadata: Json, values: Values) -> None:
        shards = plain_shards(metadata)
        array = {
            "dimensions": _dimensions(metadata, shards),
            "data_type": getattr(acquire.DataType, metadata["data_type"].upper()),
        }
        if shards.compressor:
            array["compression"] = _compression(shards)
        self.stream(location, array, values)

    def stream(self, location: str, array: Json, values: Values) -> None:
        """Append the values to an array with these settings, as releases since 0.7 take them."""
        settings = acquire.StreamSettings(
            store_path=location, arrays=[acquire.ArraySettings(**array)]
        )
        stream = acquire.ZarrStream(settings)
        try:
            if values.size:
                stream.append(values)
        finally:
            stream.close()


def _dimensions(metadata: Json, shards: PlainShards) -> list[Any]:
    shape = metadata["shape"]
    if not len(shape) == len(shards.shard_shape) == len(shards.chunk_shape):
        raise NoOptionError("shapes with different numbers of axes")
    names = metadata.get("dimension_names") or [f"axis{axis}" for axis in range(len(shape))]
    dimensions = []
    for axis, (shard, chunk) in enumerate(zip(shards.shard_shape, shards.chunk_shape, strict=True)):
        if chunk and shard % chunk:
            raise NoOptionError("a shard that is not a whole number of chunks")
        is_in_frame = axis >= len(shape) - 2
        dimensions.append(
            acquire.Dimension(
                name=names[axis],
                kind=acquire.DimensionType.SPACE if is_in_frame else acquire.DimensionType.OTHER,
                array_size_px=shape[axis] if axis or is_in_frame else 0,
                chunk_size_px=chunk,
                shard_size_chunks=shard // chunk if chunk else 1,
            )
        )
    return dimensions


def _compression(shards: PlainShards) -> Any:
    settings = shards.settings
    if shards.compressor == "zstd" and not settings.get("checksum"):
        return acquire.CompressionSettings(
            compressor=acquire.Compressor.ZSTD,
            codec=acquire.CompressionCodec.ZSTD,
            level=settings["level"],
            shuffle=0,
        )
    if shards.compressor == "blosc" and settings["cname"] in ("lz4", "zstd"):
        return acquire.CompressionSettings(
            compressor=acquire.Compressor.BLOSC1,
            codec=getattr(acquire.CompressionCodec, f"BLOSC_{settings['cname'].upper()}"),
            level=settings["clevel"],
            shuffle=shuffle_number(settings),
        )
    raise NoOptionError(f"{shards.compressor} with these settings")
