"""HTTP and object stores, through the optional `obstore` package."""

import os
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from shardref.access.stores import Part
from shardref.core.errors import StoreError

_RETRIES = {"max_retries": 5, "retry_timeout": timedelta(seconds=60)}
_ENDPOINTS = ("endpoint", "aws_endpoint", "endpoint_url", "aws_endpoint_url")


class RemoteStore:
    """A store at a URL, for reading. `options` go to `obstore.store.from_url`."""

    def __init__(self, url: str, **options: Any) -> None:
        try:
            from obstore.store import HTTPStore, from_url
        except ImportError:
            raise StoreError("reading from a URL needs obstore: pip install obstore") from None
        endpoints = [options.get(name) or os.environ.get(name.upper(), "") for name in _ENDPOINTS]
        if any(address.startswith("http://") for address in (url, *endpoints)):
            options.setdefault("client_options", {"allow_http": True})
        try:
            self._store = from_url(url, **{"retry_config": _RETRIES, **options})
        except Exception as error:  # obstore's errors have no common base.
            raise _failure(error, url) from None
        self._can_list = not isinstance(self._store, HTTPStore)

    def get(self, key: str, start: int, length: int) -> Part | None:
        try:
            return self._get(key, start, length)
        except FileNotFoundError:
            return None
        except Exception as error:
            raise _failure(error, key) from None

    def keys(self, prefix: str = "") -> Iterator[str]:
        if not self._can_list:
            raise StoreError("plain HTTP cannot list keys")
        try:
            for batch in self._store.list(prefix or None):
                yield from (item["path"] for item in batch)
        except Exception as error:
            raise _failure(error, prefix) from None

    def _get(self, key: str, start: int, length: int) -> Part:
        """Ask ever less of the server. A real failure just fails again."""
        try:
            return self._ranged(key, {"suffix": -start} if start < 0 else (start, start + length))
        except FileNotFoundError:
            raise
        except Exception:  # It may have no suffix ranges, and none has a range of an empty value.
            size = self._store.head(key)["size"]
        if not (span := range(size)[start:][:length]):
            return Part(b"", size)
        try:
            return self._ranged(key, (span.start, span.stop))
        except Exception:  # It may have no ranges at all.
            pieces, offset = [], 0
            for piece in self._store.get(key).stream():
                pieces.append(
                    memoryview(piece)[
                        max(span.start - offset, 0) : max(span.stop - offset, 0)
                    ].tobytes()
                )
                offset += len(piece)
            return Part(b"".join(pieces), offset)

    def _ranged(self, key: str, span: Any) -> Part:
        reply = self._store.get(key, options={"range": span})
        size = reply.meta["size"]
        return Part(reply.bytes().to_bytes(), size)


def _failure(error: Exception, key: str) -> StoreError:
    return StoreError(str(error).partition("\n")[0]).under(key)
