"""Start a built-in adapter: `python launch.py NAME`, under an interpreter without shardcheck."""

import importlib
import importlib.util
import shlex
import sys
from pathlib import Path


def main(name: str) -> None:
    # Load this one package by its path. Its parent may be another interpreter's site-packages.
    source = Path(__file__).resolve().parent.parent / "__init__.py"
    spec = importlib.util.spec_from_file_location("shardcheck", source)
    assert spec and spec.loader
    sys.modules["shardcheck"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["shardcheck"])

    peer = importlib.import_module("shardcheck.peers").PEERS[name]
    module, _, factory = peer.adapter.partition(".")
    try:
        library = getattr(importlib.import_module(f"shardcheck.peers.{module}"), factory)()
    except ImportError as error:
        install = shlex.join([sys.executable, "-m", "pip", "install", *peer.packages])
        if peer.registry != "pypi":
            install = f"shardcheck install {name}"
        sys.exit(f"{name} is not installed ({error}). To install it: {install}")
    importlib.import_module("shardcheck.protocol.serving").serve(library)


if __name__ == "__main__":
    main(sys.argv[1])
