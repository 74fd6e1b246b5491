"""What the runner needs of an adapter, wherever that runs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from shardcheck.errors import ShardcheckError
from shardcheck.protocol.identity import PROTOCOL, Capabilities, Identity
from shardref import VERSIONS


class AdapterError(Exception):
    """The adapter gave no usable reply, and cannot be asked again."""

    def __init__(self, reason: str, detail: str, may_be_late: bool = False) -> None:
        super().__init__(detail)
        self.reason, self.detail = reason, detail
        self.may_be_late = may_be_late
        """The case before this one could be the cause."""


class LateError(AdapterError):
    """It misbehaved over an earlier case, and that has only shown now."""


class StartupError(ShardcheckError):
    """The adapter never said a proper hello."""


@dataclass(frozen=True)
class Reply:
    """A well-formed answer to a read or a write."""

    status: str
    message: str = ""


@dataclass(frozen=True)
class Timeouts:
    """In seconds."""

    request: float = 30
    startup: float = 30


class Adapter(Protocol):
    """A running implementation that has said hello."""

    identity: Identity

    def begin(self, patience: float = 0) -> None:
        """A new case starts. Raises LateError if the last one's fault shows within some seconds."""

    def ask(self, request: dict[str, Any]) -> Reply:
        """Send a request, which has no id yet. Raises AdapterError."""

    def stderr(self) -> str:
        """The end of what it has written there since `begin`."""

    def close(self) -> LateError | None:
        """End it politely, and report anything more that it said."""

    def kill(self) -> None:
        """End it and all its children now. Any thread may call this."""


Starter = Callable[[Callable[[Adapter], None]], Adapter]
"""Starts an adapter. It shows it to the callback first, so that a slow start can be killed."""


def parse_hello(reply: dict[str, Any]) -> Identity:
    """Check the reply to hello."""
    if reply.get("protocol") != PROTOCOL:
        raise AdapterError("protocol", f'its hello needs "protocol": {PROTOCOL}')
    for name in ("name", "version", "spec"):
        if not isinstance(reply.get(name), str):
            raise AdapterError("protocol", f'its hello needs "{name}" as a string')
    if reply["spec"] not in (known := [version.name for version in VERSIONS]):
        raise AdapterError("protocol", f'its "spec" is {reply["spec"]!r}, not one of {known}')
    lists = {name: reply.get(name) or [] for name in ("features", "lacks")}
    for name, value in lists.items():
        if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
            raise AdapterError("protocol", f'its hello needs "{name}" as a list of strings')
    capabilities = Capabilities(reply["spec"], tuple(lists["features"]), tuple(lists["lacks"]))
    return Identity(reply["name"][:200], reply["version"][:200], capabilities)


def parse_reply(reply: dict[str, Any]) -> Reply:
    """Check the reply to a read or a write."""
    status = reply.get("status")
    if status not in ("ok", "error", "crash"):
        problem = f'the reply\'s "status" is {status!r:.80}, not "ok", "error" or "crash"'
        raise AdapterError("protocol", problem)
    return Reply(status, str(reply.get("message") or "")[:4000])
