"""The values that a caller writes, checked and turned into the array's data type."""

import numpy as np
from numpy.typing import ArrayLike

from shardref.core.data_types import Bool, DataType, Integer, Raw, Values, VariableLength
from shardref.core.documents import Shape
from shardref.core.errors import RequestError


def conform(given: ArrayLike, shape: Shape, data_type: DataType) -> Values:
    """The caller's values in the array's type. Only floats are ever rounded."""
    try:
        if isinstance(given, np.ndarray):
            values = given.astype(data_type.dtype, casting="safe", copy=False)
        else:
            values = np.asarray(given, data_type.dtype)
            is_exact = isinstance(data_type, Bool | Integer | Raw)
            if is_exact and (values.astype(object) != np.asarray(given, object)).any():
                raise ValueError("some would change")
        if isinstance(data_type, VariableLength):
            for item in values.flat:
                data_type.pack(item)
        return np.broadcast_to(values, shape)
    except (TypeError, ValueError, OverflowError) as error:
        raise RequestError(f"the values do not fit {data_type} {list(shape)}: {error}") from None
