"""Values that the user gives, in memory or as a .npy file."""

import os

import numpy as np

from shardcheck.errors import ShardcheckError
from shardcheck.protocol.data import Values, is_text
from shardref.core.representation import Representation


def load_npy(source: Values | str | os.PathLike[str]) -> Values:
    """Values as they are, or from a .npy file, which is mapped and not read."""
    if isinstance(source, np.ndarray):
        return source
    try:
        values = np.load(source, mmap_mode="r", allow_pickle=False)
    except OSError as error:
        raise ShardcheckError(f"cannot read {source}: {error.strerror or error}") from None
    except (ValueError, EOFError):
        values = None
    if not isinstance(values, np.ndarray):
        raise ShardcheckError(f"{source} is not a .npy file of numbers or fixed-width strings")
    return values


def check_fit(values: Values, array: Representation) -> None:
    """Values are compared by their bits, so nothing is ever cast."""
    if values.shape != array.shape:
        raise ShardcheckError(
            f"the values have the shape {list(values.shape)}, but the array {list(array.shape)}"
        )
    if values.dtype.newbyteorder("=") != array.dtype and not (
        is_text(array.dtype) and values.dtype.kind in "OU"
    ):
        raise ShardcheckError(f"the values are {values.dtype}, but the array is {array.dtype}")
