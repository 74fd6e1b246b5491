"""The data format: selected elements in C order, little-endian, with no header."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Values = NDArray[Any]


def is_text(dtype: np.dtype[Any]) -> bool:
    """Whether a NumPy type holds strings, in any of its three ways."""
    return dtype.kind in "OUT"


def numpy_type(data_type: str) -> np.dtype[Any]:
    """The NumPy type for a Zarr data type's name."""
    if data_type == "string":
        return np.dtype(object)
    return np.dtype(f"V{int(data_type[1:]) // 8}" if data_type.startswith("r") else data_type)


def to_bytes(values: Values) -> bytes:
    """Encode values, bit for bit."""
    if is_text(values.dtype):
        texts = (str(text).encode() for text in values.flat)
        return b"".join(len(text).to_bytes(4, "little") + text for text in texts)
    return values.astype(values.dtype.newbyteorder("<"), copy=False).tobytes()


def from_bytes(data: bytes, dtype: np.dtype[Any], shape: tuple[int, ...]) -> Values:
    """Decode values. Raises ValueError if the bytes do not fit the shape."""
    if not is_text(dtype):
        values = np.frombuffer(data, dtype.newbyteorder("<")).astype(dtype.newbyteorder("="))
        return values.reshape(shape)
    texts, stop = [], 0
    while stop < len(data):
        start = stop + 4
        stop = start + int.from_bytes(data[stop:start], "little")
        texts.append(data[start:stop].decode())
    if stop != len(data):
        raise ValueError("the last string runs past the end of the data")
    return np.array(texts, dtype).reshape(shape)


def differing(left: Values, right: Values) -> NDArray[np.bool_]:
    """Where two arrays of one shape and type differ in their bits."""
    if is_text(left.dtype):
        return np.asarray(left != right)
    bits = f"V{left.dtype.itemsize}"
    return np.asarray(left.view(bits) != right.view(bits))


def show(element: Values) -> str:
    """One value, with its bits where the number alone would hide them."""
    kind = element.dtype.kind
    if kind == "c":
        return f"({show(element.real)}, {show(element.imag)})"
    if kind == "f" and np.isnan(element):
        return f"NaN:{int(element.view(f'u{element.itemsize}')):#x}"
    if kind == "V":
        return f"0x{element.tobytes().hex()}"
    if kind == "b" and element.tobytes() > b"\x01":
        return f"the byte {element.tobytes()[0]}"
    return repr(element.item()[:40]) if is_text(element.dtype) else str(element[()])
