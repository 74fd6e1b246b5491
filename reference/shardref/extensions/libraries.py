"""Libraries that only some extensions need."""

from importlib import import_module
from typing import Any

from shardref.core.errors import UnsupportedError


def require(package: str, extension: str) -> Any:
    """Import a package, or say how to get it."""
    try:
        return import_module(package)
    except ImportError:
        problem = f"{extension} needs the package {package}; run: pip install {package}"
        raise UnsupportedError(problem) from None
