"""The values that a caller writes, checked and turned into the array's data type."""

import numpy as np
from numpy.typing import ArrayLike

from shardref.core.data_types import DataType, Float, Values, VariableLength
from shardref.core.documents import Shape
from shardref.core.errors import RequestError


def conform(given: ArrayLike, shape: Shape, data_type: DataType) -> Values:
    """The caller's values in the array's type. Only floats are ever rounded."""
    try:
        if isinstance(given, np.ndarray):
            values = given.astype(data_type.dtype, casting="safe", copy=False)
        else:
            values = np.asarray(given, data_type.dtype)
            if _changed(given, values, data_type):
                raise ValueError("some would change")
        if isinstance(data_type, VariableLength):
            for item in values.flat:
                data_type.pack(item)
        return np.broadcast_to(values, shape)
    except (TypeError, ValueError, OverflowError) as error:
        raise RequestError(f"the values do not fit {data_type} {list(shape)}: {error}") from None


def _changed(given: ArrayLike, values: Values, data_type: DataType) -> bool:
    """Whether NumPy has cut a number, a string or a time short, as it does without a word."""
    kind = values.dtype.kind
    if isinstance(data_type, Float) or kind in "cO" or values.dtype.names:
        return False
    if kind in "mM" and np.asarray(given).dtype.kind not in "iu":
        return not np.array_equal(values, np.asarray(given, f"{kind}8"), equal_nan=True)
    if kind in "SU":
        return bool((values != np.asarray(given, kind)).any())
    plain = values.view(np.int64) if kind in "mM" else values
    return bool((plain.astype(object) != np.asarray(given, object)).any())
