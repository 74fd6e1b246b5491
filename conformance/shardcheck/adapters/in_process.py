"""An adapter inside the runner's own process: quick to write and to debug, but with no time-out."""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, build_opener

import numpy as np

from shardcheck.adapters.base import parse_reply
from shardcheck.protocol.data import Values
from shardcheck.protocol.identity import Identity
from shardcheck.protocol.messages import Reply
from shardcheck.protocol.selections import Selection
from shardcheck.protocol.serving import Library, Server

_UNDECLARED = "the runner sends no request that was not declared"


class InProcessAdapter:
    """Calls a library directly."""

    can_fail_late = False

    def __init__(self, library: Library) -> None:
        self.identity = library.identity
        self._server = Server(library)

    def begin(self) -> None:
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
    reader: Callable[[str, Selection], Any] | None
    writer: Callable[[str, Selection, Values], None] | None
    creator: Callable[[str, dict[str, Any], Values], None] | None
    resizer: Callable[[str, tuple[int, ...]], None] | None

    def open(self, location: str) -> str:
        return location

    def read(self, array: str, selection: Selection) -> Any:
        assert self.reader, _UNDECLARED
        return self.reader(array, selection)

    def write(self, array: str, selection: Selection, values: Values) -> None:
        assert self.writer, _UNDECLARED
        self.writer(array, selection, values)

    def create(self, location: str, metadata: dict[str, Any], values: Values) -> None:
        assert self.creator, _UNDECLARED
        self.creator(location, metadata, values)

    def resize(self, array: str, shape: tuple[int, ...]) -> None:
        assert self.resizer, _UNDECLARED
        self.resizer(array, shape)

    def load(self, array: str, data: bytes, shape: tuple[int, ...]) -> Values:
        try:
            return super().load(array, data, shape)
        except (ValueError, TypeError, KeyError, AttributeError):
            # The metadata is invalid, and refusing it is for the function to do.
            return np.frombuffer(data, f"u{len(data) // math.prod(shape)}").reshape(shape)

    def dtype(self, array: str) -> np.dtype[Any]:
        if array.startswith("http:"):
            with build_opener(ProxyHandler({})).open(f"{array}/zarr.json") as reply:
                return self.dtype_to_create(json.load(reply))
        return self.dtype_to_create(json.loads(Path(array, "zarr.json").read_bytes()))
