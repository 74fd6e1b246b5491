"""A case, in memory."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from shardcheck.protocol.data import Values, from_bytes, numpy_type
from shardcheck.protocol.selections import Selection, shape_of

CORPUS_VERSION = "1"


@dataclass(frozen=True)
class Expected:
    """What one version of the specification makes of a case."""

    valid: bool
    level: str
    expectation: str
    twin: str | None = None
    """For a refusal, the id of the valid case that differs by the one fault."""


@dataclass(frozen=True)
class Block:
    """A selection, and its values in the data format."""

    selection: Selection
    data: bytes = field(repr=False)

    def values(self, data_type: str) -> Values:
        """The values as a NumPy array."""
        return from_bytes(self.data, numpy_type(data_type), shape_of(self.selection))


@dataclass(frozen=True)
class Cost:
    """Requests for shards over HTTP, and the bytes in their bodies."""

    requests: int
    bytes: int


@dataclass(frozen=True)
class Request:
    """A read with the values to expect, or a write with the values to store."""

    op: str
    block: Block
    after: Block | None = None
    """What the array holds after a write: all of it, unless it is enormous."""
    http: Cost | None = None
    """Set if the read goes over HTTP, to the least that it can cost."""


@dataclass(frozen=True)
class Run:
    """Bytes at an offset, `repeat` times over."""

    offset: int
    data: bytes
    repeat: int = 1


@dataclass(frozen=True)
class SparseFile:
    """A file too big to commit: zeros, but for its runs."""

    size: int
    runs: tuple[Run, ...]


StoreFiles = Mapping[str, bytes | SparseFile]


@dataclass(frozen=True)
class Case:
    """A store, some requests, and what should come of them."""

    id: str
    purpose: str
    clauses: tuple[str, ...]
    tags: tuple[str, ...]
    needs: tuple[str, ...]
    """The features, and the optional parts of the format, that it cannot be run without."""
    data_type: str
    versions: Mapping[str, Expected]
    requests: tuple[Request, ...]
    store: StoreFiles = field(repr=False)
    since: str = CORPUS_VERSION

    @property
    def family(self) -> str:
        """The first half of the id."""
        return self.id.partition("/")[0]

    @property
    def document(self) -> bytes:
        """The store's zarr.json."""
        document = self.store["zarr.json"]
        assert isinstance(document, bytes)
        return document

    @property
    def twins(self) -> list[str]:
        """The cases that its refusals lean on."""
        return sorted({verdict.twin for verdict in self.versions.values() if verdict.twin})
