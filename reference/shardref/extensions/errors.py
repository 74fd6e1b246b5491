"""Turning the failures of arithmetic, and of other libraries, into the reference's own errors."""

from collections.abc import Iterator
from contextlib import contextmanager

from shardref.core.errors import ShardrefError


@contextmanager
def reraised_as(kind: type[ShardrefError], lead: str, clause: str | None) -> Iterator[None]:
    """The same failure is the caller's fault in `encode`, and the data's in `decode`."""
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:  # numcodecs has no exception class of its own.
        problem = error.problem if isinstance(error, ShardrefError) else error
        raise kind(f"{lead}: {problem}", clause) from None
