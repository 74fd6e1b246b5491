"""z5, through z5py."""

from importlib.metadata import version
from pathlib import Path
from typing import Any

import z5py

from shardcheck.protocol.data import Values
from shardcheck.protocol.identity import Capabilities, Identity
from shardcheck.protocol.selections import Selection
from shardcheck.protocol.serving import Library


class Z5(Library):
    """It opens arrays through their parent group only."""

    def __init__(self) -> None:
        types = ["bool", "float16", "complex64", "complex128", "raw", "string"]
        lacks = [*(f"dtype:{name}" for name in types), "codec:vlen-utf8", "grid:rectilinear"]
        self.identity = Identity("z5py", version("z5py"), Capabilities("1.0", ["write"], lacks))

    def open(self, location: str) -> Any:
        path = Path(location)
        return z5py.File(str(path.parent), "r+", use_zarr_format=True, zarr_format=3)[path.name]

    def read(self, array: Any, selection: Selection) -> Any:
        return array[selection]

    def write(self, array: Any, selection: Selection, values: Values) -> None:
        array[selection] = values
