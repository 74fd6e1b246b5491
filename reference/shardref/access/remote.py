"""HTTP and object stores, through the optional `obstore` package."""

from collections.abc import Iterator
from typing import Any

from shardref.access.stores import Part
from shardref.core.errors import StoreError


class RemoteStore:
    """A store at a URL, for reading. `options` go to `obstore.store.from_url`."""

    def __init__(self, url: str, **options: Any) -> None:
        try:
            from obstore.store import from_url
        except ImportError:
            raise StoreError("reading from a URL needs obstore: pip install obstore") from None
        if url.startswith("http://"):
            options.setdefault("client_options", {"allow_http": True})
        try:
            self._store = from_url(url, **options)
        except Exception as error:
            raise _failure(error, url) from None

    def get(self, key: str, start: int, length: int) -> Part | None:
        try:
            return self._get(key, start, length)
        except FileNotFoundError:
            return None
        except Exception as error:  # obstore's errors have no common base.
            raise _failure(error, key) from None

    def _get(self, key: str, start: int, length: int) -> Part:
        try:
            return self._request(key, {"suffix": -start} if start < 0 else (start, start + length))
        except FileNotFoundError:
            raise
        except Exception:
            # Some stores have no suffix ranges, and none has a range of an empty value.
            # With the size known neither matters, and a real failure just fails again.
            size = self._store.head(key)["size"]
        span = range(size)[start:][:length]
        if not span:
            return Part(b"", size)
        return self._request(key, None if len(span) == size else (span.start, span.stop))

    def _request(self, key: str, span: Any) -> Part:
        reply = self._store.get(key, options={} if span is None else {"range": span})
        size = reply.meta["size"]
        return Part(reply.bytes().to_bytes(), size)

    def keys(self, prefix: str = "") -> Iterator[str]:
        try:
            for batch in self._store.list(prefix or None):
                yield from (item["path"] for item in batch)
        except Exception as error:
            raise _failure(error, prefix) from None


def _failure(error: Exception, key: str) -> StoreError:
    return StoreError(str(error).partition("\n")[0]).under(key)
