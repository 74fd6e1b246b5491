"""An adapter inside the runner's own process: quick to write and to debug, but with no time-out."""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from shardcheck.adapters.base import Reply, parse_reply
from shardcheck.protocol.data import Values, numpy_type
from shardcheck.protocol.identity import Identity
from shardcheck.protocol.selections import Selection
from shardcheck.protocol.serving import Library, Server


class InProcessAdapter:
    """Calls a library directly."""

    def __init__(self, library: Library) -> None:
        self.identity = library.identity
        self._server = Server(library)

    def begin(self, patience: float = 0) -> None:
        pass

    def ask(self, request: dict[str, Any]) -> Reply:
        return parse_reply(self._server.answer({"id": 1, **request}))

    def stderr(self) -> str:
        return ""

    def close(self) -> None:
        pass

    def kill(self) -> None:
        pass


@dataclass
class Functions(Library):
    """A library given as plain functions of a path."""

    identity: Identity
    reader: Callable[[str, Selection], Any]
    writer: Callable[[str, Selection, Values], None] | None

    def open(self, location: str) -> str:
        return location

    def read(self, array: str, selection: Selection) -> Any:
        return self.reader(array, selection)

    def write(self, array: str, selection: Selection, values: Values) -> None:
        assert self.writer, "the runner sends no write that was not declared"
        self.writer(array, selection, values)

    def load(self, array: str, data: bytes, shape: tuple[int, ...]) -> Values:
        try:
            return super().load(array, data, shape)
        except (ValueError, TypeError, KeyError, AttributeError):
            # The metadata is invalid, and refusing it is for the function to do.
            return np.frombuffer(data, f"u{len(data) // math.prod(shape)}").reshape(shape)

    def dtype(self, array: str) -> np.dtype[Any]:
        name = json.loads(Path(array, "zarr.json").read_bytes())["data_type"]
        return numpy_type(name["name"] if isinstance(name, dict) else name)
