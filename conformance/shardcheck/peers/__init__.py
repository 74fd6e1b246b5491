"""The built-in adapters. Each is thin, corrects nothing, and needs only its own library."""

import os
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Peer:
    """A library that shardcheck has an adapter for."""

    adapter: str
    """The module and class, under this package."""
    packages: str
    """What pip has to install."""


PEERS = {
    "zarr-python": Peer("zarr_adapter.ZarrPython", "zarr"),
    "tensorstore": Peer("tensorstore_adapter.Tensorstore", "tensorstore"),
    "zarr-python-fused": Peer("zarr_adapter.Fused", "'zarr>=3.4'"),
    "zarrs": Peer("zarrista_adapter.Zarrista", "zarrista numpy obstore"),
    "zarrs-python": Peer("zarr_adapter.ZarrsPipeline", "zarrs"),
    "z5py": Peer("z5py_adapter.Z5", "z5py"),
    "zarrita": Peer("", ""),
    "reference": Peer("reference_adapter.Reference", "numpy crc32c blosc backports.zstd"),
}
DEFAULT_PEERS = ("zarr-python", "tensorstore")


def known_failures_of(name: str) -> Path:
    """The file that lists a peer's faults."""
    return Path(__file__).with_name("known") / f"{name}.txt"


def node_folder() -> Path:
    """Where `shardcheck install zarrita` puts npm packages."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("SHARDCHECK_CACHE") or cache / "shardcheck") / "zarrita"
