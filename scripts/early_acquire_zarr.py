"""An adapter for acquire-zarr before 0.3, for old_releases.py.

Those releases always write a group that holds an array named 0.
"""

import tempfile
from pathlib import Path
from typing import Any

import acquire_zarr as acquire

from shardcheck.peers.acquire_zarr_adapter import AcquireZarr
from shardcheck.peers.creation import Json
from shardcheck.protocol.data import Values
from shardcheck.protocol.serving import serve


class EarlyAcquireZarr(AcquireZarr):
    """Moves the finished array to where it was asked for, and changes none of its bytes."""

    def stream(self, location: str, array: Json, values: Values) -> None:
        with tempfile.TemporaryDirectory(dir=Path(location).parent) as group:
            settings: Any = acquire.StreamSettings(store_path=group, version=acquire.ZarrVersion.V3)
            settings.dimensions.extend(array.pop("dimensions"))
            for name, value in array.items():
                setattr(settings, name, value)
            acquire.ZarrStream(settings).append(values)  # The stream closes as it is dropped.
            Path(group, "0").rename(location)


if __name__ == "__main__":
    serve(EarlyAcquireZarr())
