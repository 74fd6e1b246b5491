"""`shardcheck install`."""

import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import click

from shardcheck import peers
from shardcheck.errors import ShardcheckError


@click.command("install")
@click.argument("name", type=click.Choice(list(peers.PEERS)))
def command(name: str) -> None:
    """Install the library behind a built-in adapter.

    Python libraries go into this environment. zarrita goes into your cache folder, or into
    $SHARDCHECK_CACHE, at pinned versions.
    """
    folder = None
    argv = [sys.executable, "-m", "pip", "install", *shlex.split(peers.PEERS[name].packages)]
    if name == "zarrita":
        if not (npm := shutil.which("npm")):
            raise ShardcheckError("zarrita needs Node.js 20 or later, with npm on the PATH")
        folder, argv = (
            peers.node_folder(),
            [npm, "ci", "--ignore-scripts", "--no-audit", "--no-fund"],
        )
        folder.mkdir(parents=True, exist_ok=True)
        for file in ("package.json", "package-lock.json", "libraries.mjs"):
            shutil.copyfile(Path(peers.__file__).with_name("zarrita") / file, folder / file)
    if subprocess.call(argv, cwd=folder):
        raise ShardcheckError(f"{shlex.join(argv)} failed")
