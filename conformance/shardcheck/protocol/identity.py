"""What an adapter says of itself in its hello."""

from collections.abc import Iterable
from dataclasses import dataclass

PROTOCOL = 1
FEATURES = ("write", "step", "integer", "list", "points", "http")
OPTIONAL_TYPES = (
    *("bool", "int8", "int16", "int32", "int64", "uint32", "uint64"),
    *("float16", "float32", "float64", "complex64", "complex128", "raw", "string"),
)
OPTIONAL_CODECS = ("transpose", "crc32c", "gzip", "zstd", "blosc", "vlen-utf8")
OPTIONAL = (
    *(f"dtype:{name}" for name in OPTIONAL_TYPES),
    *(f"codec:{name}" for name in OPTIONAL_CODECS),
    *("key:v2", "grid:rectilinear"),
)
"""What `lacks` can name. The rest is the baseline."""


@dataclass(frozen=True)
class Capabilities:
    """What an implementation takes on. The defaults are everything, under the draft."""

    spec: str = "1.1-draft"
    features: Iterable[str] = FEATURES
    lacks: Iterable[str] = ()

    def has(self, need: str) -> bool:
        """Whether it may be sent something. A need that is not optional is an opt-in."""
        return need not in self.lacks if need in OPTIONAL else need in self.features

    def missing(self, needs: Iterable[str]) -> list[str]:
        """The needs that it does not meet."""
        return [need for need in needs if not self.has(need)]


@dataclass(frozen=True)
class Identity:
    """An implementation."""

    name: str
    version: str
    capabilities: Capabilities

    def warnings(self) -> list[str]:
        """Declarations that have no effect."""
        features, lacks = self.capabilities.features, self.capabilities.lacks
        return [
            *(f"the feature {name!r} is unknown" for name in features if name not in FEATURES),
            *(f"{name!r} in lacks excuses nothing" for name in lacks if name not in OPTIONAL),
        ]
