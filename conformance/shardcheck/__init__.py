"""A conformance suite for Zarr v3's `sharding_indexed` codec.

Public, and kept stable: the names below, `shardcheck.proposals`, `shardcheck.strategies` and
`shardcheck.testing`. Every other module is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from shardcheck.version import __version__ as __version__

if TYPE_CHECKING:
    from shardcheck.cases.case import Case
    from shardcheck.cases.load import load_cases
    from shardcheck.errors import ShardcheckError
    from shardcheck.tools.make.api import make
    from shardcheck.tools.validate.api import validate

__all__ = ["Case", "ShardcheckError", "load_cases", "make", "validate"]

# Loaded on first use: `--help` stays quick, and an adapter can run where only NumPy is installed.
_HOMES = {
    "Case": "cases.case",
    "ShardcheckError": "errors",
    "load_cases": "cases.load",
    "make": "tools.make.api",
    "validate": "tools.validate.api",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'shardcheck' has no attribute {name!r}")
    return getattr(import_module(f"shardcheck.{_HOMES[name]}"), name)
