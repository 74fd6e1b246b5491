"""z5, through z5py."""

from importlib.metadata import version
from pathlib import Path
from typing import Any

import z5py

from shardcheck.peers.creation import (
    Json,
    NoOptionError,
    PlainShards,
    fill_number,
    plain_shards,
    shuffle_number,
)
from shardcheck.protocol.data import Values
from shardcheck.protocol.identity import Capabilities, Identity
from shardcheck.protocol.selections import Selection
from shardcheck.protocol.serving import Library


class Z5(Library):
    """It opens arrays through their parent group only."""

    def __init__(self) -> None:
        types = ["bool", "float16", "complex64", "complex128", "raw", "string"]
        lacks = [*(f"dtype:{name}" for name in types), "codec:vlen-utf8", "grid:rectilinear"]
        capabilities = Capabilities("1.0", ["write", "create"], lacks)
        self.identity = Identity("z5py", version("z5py"), capabilities)

    def open(self, location: str) -> Any:
        return _parent(location)[Path(location).name]

    def read(self, array: Any, selection: Selection) -> Any:
        return array[selection]

    def write(self, array: Any, selection: Selection, values: Values) -> None:
        array[selection] = values

    def create(self, location: str, metadata: Json, values: Values) -> None:
        shards = plain_shards(metadata, ["fill_value", "attributes"])
        array = _parent(location).create_dataset(
            Path(location).name,
            data=values,
            chunks=shards.chunk_shape,
            shards=shards.shard_shape,
            fillvalue=fill_number(metadata),
            **_compression(shards),
        )
        for name, value in metadata.get("attributes", {}).items():
            array.attrs[name] = value


def _parent(location: str) -> Any:
    return z5py.File(str(Path(location).parent), "r+", use_zarr_format=True, zarr_format=3)


def _compression(shards: PlainShards) -> Json:
    settings = shards.settings
    if shards.compressor is None:
        return {"compression": "raw"}
    if shards.compressor in ("gzip", "zstd") and not settings.get("checksum"):
        return {"compression": shards.compressor, "level": settings["level"]}
    if shards.compressor == "blosc":
        return {
            "compression": "blosc",
            "codec": settings["cname"],
            "level": settings["clevel"],
            "shuffle": shuffle_number(settings),
            "blocksize": settings.get("blocksize", 0),
        }
    raise NoOptionError(f"{shards.compressor} with these settings")
