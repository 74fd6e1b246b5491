"""The implementations under examination, and how to start each."""

import os
import shlex
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from shardcheck.adapters.base import Starter, Timeouts
from shardcheck.adapters.in_process import InProcessAdapter
from shardcheck.adapters.process import ProcessAdapter
from shardcheck.errors import ShardcheckError, unknown
from shardcheck.peers import DEFAULT_PEERS, PEERS, known_failures_of, node_folder
from shardcheck.protocol.serving import Library
from shardcheck.results.known_failures import NONE_KNOWN, KnownFailures, read_known_failures

_LAUNCHER = Path(__file__).parent.parent / "peers" / "launch.py"


@dataclass(frozen=True)
class Implementation:
    """An implementation, not yet started."""

    start: Starter
    arguments: tuple[str, ...] = ()
    """What names it on the command line."""
    known: KnownFailures = NONE_KNOWN
    peer: str | None = None
    """Its name, if it is built in."""
    argv: tuple[str, ...] = ()

    @property
    def files(self) -> list[Path]:
        """The files that it was given: its program, and the list of its known failures."""
        words = [word for word in self.argv if os.path.isfile(word)]  # noqa: PTH113
        return [*map(Path, words), *filter(None, [self.known.path])]


def of_command(command: str | Sequence[str], timeouts: Timeouts) -> Implementation:
    """Any program that speaks the protocol. No shell sees the command."""
    try:
        argv = _split(command) if isinstance(command, str) else list(map(str, command))
    except ValueError as error:
        raise ShardcheckError(f"cannot split the command {command!r}: {error}") from None
    if not argv:
        raise ShardcheckError("the adapter's command is empty")
    text = command if isinstance(command, str) else shlex.join(argv)
    return Implementation(
        partial(ProcessAdapter, argv, timeouts), ("--cmd", text), argv=tuple(argv)
    )


def of_library(library: Library) -> Implementation:
    """A library in this process."""
    return Implementation(lambda _: InProcessAdapter(library))


def of_peer(name: str, timeouts: Timeouts, python: str | None = None) -> Implementation:
    """A built-in adapter, with the failures that it is known to have."""
    if name not in PEERS:
        raise unknown("built-in adapter", name, PEERS)
    argv = [python or sys.executable, str(_LAUNCHER), name]
    if name == "zarrita":
        if python:
            raise ShardcheckError("zarrita runs on Node, so --python does not apply to it")
        if not (node_folder() / "node_modules" / "zarrita").is_dir() or not shutil.which("node"):
            raise ShardcheckError(
                "zarrita is not installed. With Node, run: shardcheck install zarrita"
            )
        argv = ["node", str(_LAUNCHER.parent / "zarrita" / "adapter.mjs"), str(node_folder())]
    known = read_known_failures(known_failures_of(name), is_built_in=True)
    arguments = (name, "--python", python) if python else (name,)
    return Implementation(
        partial(ProcessAdapter, argv, timeouts), arguments, known, name, tuple(argv)
    )


def choose(
    names: Sequence[str],
    commands: Sequence[str | Sequence[str]],
    python: str | None,
    timeouts: Timeouts,
) -> list[Implementation]:
    """The implementations of a command line."""
    if python and not names:
        raise ShardcheckError("--python needs the name of a built-in adapter, such as zarr-python")
    names = names or ([] if commands else DEFAULT_PEERS)
    peers = [of_peer(name, timeouts, python) for name in dict.fromkeys(names)]
    return peers + [of_command(command, timeouts) for command in commands]


def _split(command: str) -> list[str]:
    if os.name == "nt":  # There a backslash is part of a path.
        return [word.strip('"') for word in shlex.split(command, posix=False)]
    return shlex.split(command)
