"""The adapter's side of the protocol, for libraries that Python can call."""

import json
import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from shardcheck.protocol.data import Values, from_bytes, to_bytes
from shardcheck.protocol.identity import PROTOCOL, Identity
from shardcheck.protocol.selections import Selection, from_wire


class Library(ABC):
    """The few calls that an adapter makes. It passes things on, and corrects nothing."""

    identity: Identity
    refusals: tuple[type[BaseException], ...] = (Exception,)
    """How the library reports a failure in its ordinary way. A Rust panic is no Exception."""

    @abstractmethod
    def open(self, location: str) -> Any:
        """Open the array at a path or URL."""

    @abstractmethod
    def read(self, array: Any, selection: Selection) -> Any:
        """Anything that NumPy can take as an array."""

    @abstractmethod
    def write(self, array: Any, selection: Selection, values: Values) -> None:
        """Store the values, and flush."""

    def dtype(self, array: Any) -> np.dtype[Any]:
        """The type in which the library takes values."""
        dtype: np.dtype[Any] = np.dtype(array.dtype)
        return dtype

    def load(self, array: Any, data: bytes, shape: tuple[int, ...]) -> Values:
        """The values of a write."""
        return from_bytes(data, self.dtype(array), shape)


class Server:
    """Answers requests. It keeps the last array open, which exposes stale caches."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._open: dict[str, Any] = {}

    def answer(self, request: dict[str, Any]) -> dict[str, Any]:
        """The reply to one request."""
        if request["op"] == "hello":
            return {"id": request["id"], **self._hello()}
        try:
            self._perform(request)
        except _LibraryError as failure:
            return {"id": request["id"], "status": failure.args[0], "message": failure.args[1]}
        except Exception as error:  # The adapter's own slip must never pass for a refusal.
            return {"id": request["id"], "status": "crash", "message": f"in the adapter: {error!r}"}
        return {"id": request["id"], "status": "ok"}

    def _hello(self) -> dict[str, Any]:
        identity = self._library.identity
        return {
            "protocol": PROTOCOL,
            "name": identity.name,
            "version": identity.version,
            "spec": identity.capabilities.spec,
            "features": list(identity.capabilities.features),
            "lacks": list(identity.capabilities.lacks),
        }

    def _perform(self, request: dict[str, Any]) -> None:
        location, library, file = request["array"], self._library, Path(request["data"])
        if location not in self._open:
            self._open = {location: self._call(library.open, location)}
        array, selection = self._open[location], from_wire(request)
        if request["op"] == "read":
            file.write_bytes(to_bytes(np.asarray(self._call(library.read, array, selection))))
        else:
            values = library.load(array, file.read_bytes(), tuple(request["shape"]))
            self._call(library.write, array, selection, values)

    def _call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return function(*arguments)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            is_refusal = isinstance(error, self._library.refusals)
            status = "error" if is_refusal and not isinstance(error, MemoryError) else "crash"
            raise _LibraryError(status, f"{type(error).__name__}: {error}") from None


class _LibraryError(Exception):
    """The status and the message of a reply."""


def serve(library: Library) -> None:
    """Speak the protocol on standard input and output, until the input ends."""
    replies = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(2, 1)  # Whatever the library prints goes to standard error.
    server = Server(library)
    for line in sys.stdin:
        print(json.dumps(server.answer(json.loads(line))), file=replies, flush=True)
