"""A conformance suite for Zarr v3's `sharding_indexed` codec.

Public, and kept stable: the names below, `shardcheck.strategies` and `shardcheck.testing`.
Every other module is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from shardcheck.building.ordering import make
    from shardcheck.cases.corpus import load_cases
    from shardcheck.cases.model import Case
    from shardcheck.errors import ShardcheckError
    from shardcheck.inspection.validation import validate

__version__ = "0.1.0"
__all__ = ["Case", "ShardcheckError", "load_cases", "make", "validate"]

# Loaded on first use: `--help` stays quick, and an adapter can run where only NumPy is installed.
_HOMES = {
    "Case": "cases.model",
    "ShardcheckError": "errors",
    "load_cases": "cases.corpus",
    "make": "building.ordering",
    "validate": "inspection.validation",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'shardcheck' has no attribute {name!r}")
    return getattr(import_module(f"shardcheck.{_HOMES[name]}"), name)
