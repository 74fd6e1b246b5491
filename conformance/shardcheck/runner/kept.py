"""What `--keep` leaves beside a case's store, so that its requests can be sent again."""

import json
import shlex
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from shardcheck.files import read_json
from shardcheck.schemas import convert

_SERVER_FILE = "server.json"


@dataclass(frozen=True)
class KeptServer:
    """Where and how a kept store was served over HTTP."""

    port: int
    name: str
    manner: str | None

    @classmethod
    def load(cls, folder: Path) -> Self | None:
        """None unless the folder is that of a kept case with reads over HTTP."""
        path = folder / _SERVER_FILE
        return convert(read_json(path), cls, path, "server") if path.is_file() else None


def serving_command(folder: Path) -> str | None:
    """The command that has to be running before a kept case's requests can be repeated."""
    is_served = (folder / _SERVER_FILE).is_file()
    return shlex.join(["shardcheck", "serve", str(folder)]) if is_served else None


def keep(folder: Path, sent: Sequence[dict[str, Any]], server: KeptServer | None) -> None:
    """Write the requests, ready to be piped into the adapter, and say how to use them."""
    messages = [{"op": "hello", "protocol": 1}, *sent]
    lines = (json.dumps({"id": number, **one}) + "\n" for number, one in enumerate(messages))
    (folder / "requests.jsonl").write_text("".join(lines))
    if server:
        (folder / _SERVER_FILE).write_text(json.dumps(asdict(server)) + "\n")
        (folder / "README.txt").write_text(
            "The requests in requests.jsonl name a server that has stopped. Start it again with\n\n"
            f"    {serving_command(folder)}\n\n"
            "and then send those requests to your adapter's standard input.\n",
            "utf-8",
        )
