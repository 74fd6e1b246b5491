"""The versions of the sharding specification, and all that differs between them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from shardref.core.errors import RequestError, brief


@dataclass(frozen=True)
class Version:
    """One version of the specification. Only proposed versions need `codecs` and `rules`."""

    name: str
    must_divide: bool
    """Whether the inner chunk shape has to divide the shard shape [sharding.divides]."""
    codecs: Mapping[str, type] = field(default_factory=dict, hash=False)
    """Classes that this version adds to the registered codecs, or puts in their place."""
    rules: tuple[Callable[[Any], None], ...] = ()
    """Further checks. Each takes the parsed `Metadata`, and may raise `InvalidMetadataError`."""


VERSIONS = (  # Oldest first.
    Version("1.0", must_divide=True),
    Version("1.1-draft", must_divide=False),
)
RELEASED = "1.0"
LATEST = VERSIONS[-1].name

PROPOSED: dict[str, Version] = {}
"""The versions that `add_version` has added in this process."""


def add_version(version: Version) -> None:
    """Make a proposed version known. It counts as later than all the others."""
    if version.name in (known.name for known in VERSIONS):
        raise RequestError(f"version {brief(version.name)} exists already; choose another name")
    PROPOSED[version.name] = version


def known_versions() -> tuple[Version, ...]:
    """The published versions, and then the proposed ones."""
    return (*VERSIONS, *PROPOSED.values())


def version_named(name: str) -> Version:
    """Look a version up."""
    for version in known_versions():
        if version.name == name:
            return version
    known = ", ".join(version.name for version in known_versions())
    raise RequestError(f"there is no specification version {brief(name)}; choose from {known}")
