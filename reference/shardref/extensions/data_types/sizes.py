"""A cap on the size of one element, since a few bytes of metadata can name any size."""

from shardref.core.errors import LimitError

ELEMENT_BYTES = 2**24


def check_element_size(size: int) -> None:
    """Refuse an element that is too large to hold a fill value for."""
    if size > ELEMENT_BYTES:
        raise LimitError(f"an element of {size} bytes is past the limit of {ELEMENT_BYTES}")
