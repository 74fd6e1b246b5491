"""acquire-zarr, a writer that streams frames into a new array and cannot read."""

from importlib.metadata import version
from typing import Any

import acquire_zarr as acquire

from shardcheck.peers.creation import Json
from shardcheck.peers.creation_options import for_acquire_zarr
from shardcheck.protocol.data import Values
from shardcheck.protocol.identity import Capabilities, Identity
from shardcheck.protocol.serving import Library


class AcquireZarr(Library):
    """It is given all the frames at once."""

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
        asked = for_acquire_zarr(metadata)
        array = {
            "dimensions": [acquire.Dimension(**_enumerated(axis)) for axis in asked["axes"]],
            "data_type": getattr(acquire.DataType, metadata["data_type"].upper()),
        }
        if asked["compression"]:
            array["compression"] = acquire.CompressionSettings(**_enumerated(asked["compression"]))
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


def _enumerated(settings: Json) -> Json:
    kinds = {
        "kind": acquire.DimensionType,
        "compressor": acquire.Compressor,
        "codec": acquire.CompressionCodec,
    }
    return {
        name: getattr(kinds[name], value) if name in kinds else value
        for name, value in settings.items()
    }
