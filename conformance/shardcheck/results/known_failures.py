"""Known failures: a file that people type, with one entry on each line.

nested                              # a tag
damage/zero-* kind=accepted         # ids or patterns, and how they fail
rank-0 write !partial version<3.2   # every term has to hold
"""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion, Version

from shardcheck.errors import ShardcheckError, unknown
from shardcheck.files import read_text
from shardcheck.protocol.identity import Identity
from shardcheck.results.report import REASONS

KNOWN_FORMAT = 1
_TERM = re.compile(r"!?[A-Za-z0-9*?\[][A-Za-z0-9*?\[\]!:/._-]*")


@dataclass(frozen=True)
class Entry:
    """One line."""

    line: int
    text: str
    terms: tuple[str, ...]
    reason: str
    kinds: tuple[str, ...] = ()
    versions: SpecifierSet | None = None
    adapter: str | None = None

    def applies_to(self, identity: Identity) -> bool:
        """Whether it speaks of this implementation. A range holds no unparsable version."""
        if self.adapter not in (None, re.sub(r"[\s#]", "_", identity.name)):
            return False
        try:
            return not self.versions or self.versions.contains(Version(identity.version), True)
        except InvalidVersion:
            return False

    def matches(self, case_id: str, tags: Collection[str]) -> bool:
        """Whether it names a case."""

        def holds(term: str) -> bool:
            if "/" in term:
                return fnmatchcase(case_id, term)
            return any(fnmatchcase(name, term) for name in (*tags, case_id.partition("/")[0]))

        return all(holds(term.removeprefix("!")) != term.startswith("!") for term in self.terms)

    def excuses(self, case_id: str, tags: Collection[str], reason: str | None) -> bool:
        """Whether it names a case, and the way in which that failed."""
        return bool(reason) and reason in (self.kinds or REASONS) and self.matches(case_id, tags)


@dataclass(frozen=True)
class KnownFailures:
    """A file's entries."""

    entries: tuple[Entry, ...] = ()
    path: Path | None = None
    is_built_in: bool = False
    """Our own lists give a notice when stale, since a peer's fix is not the user's fault."""

    @property
    def source(self) -> str:
        """The file's name, for a message."""
        return self.path.name if self.path and self.is_built_in else str(self.path)

    def of(self, identity: Identity) -> list[Entry]:
        """The entries that speak of an implementation."""
        return [entry for entry in self.entries if entry.applies_to(identity)]


NONE_KNOWN = KnownFailures()


def excuse(
    entries: Iterable[Entry], case_id: str, tags: Collection[str], reason: str
) -> Entry | None:
    """The first entry that covers a failure."""
    return next((entry for entry in entries if entry.excuses(case_id, tags, reason)), None)


def read_known_failures(path: Path, is_built_in: bool = False) -> KnownFailures:
    """Parse a file. A mistake is reported with its line."""
    entries = []
    for number, line in numbered_lines(read_text(path)):
        try:
            if entry := _parse_line(number, line):
                entries.append(entry)
        except ShardcheckError as error:
            raise ShardcheckError(f"{path}, line {number}: {error}") from None
    return KnownFailures(tuple(entries), path, is_built_in)


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """Lines as an editor counts them, whatever ends them."""
    return enumerate(re.split(r"\r\n|\r|\n", text), 1)


def _parse_line(number: int, line: str) -> Entry | None:
    text, _, reason = (part.strip() for part in line.lstrip("\ufeff").partition("#"))
    if not text:
        return None
    if version := re.fullmatch(r"format\W+(\d{1,9})", text):
        if int(version[1]) > KNOWN_FORMAT:
            raise ShardcheckError(f"format {version[1]} needs a newer shardcheck")
        return None
    options: dict[str, str] = {}
    terms = []
    for word in re.sub(r"\s*([<>]=?|[=!~]?=|,)\s*", r"\1", text).split():
        if option := re.fullmatch(r"(kind|adapter)=(.*)|(version)([<>=!~].*)", word):
            name = option[1] or option[3]
            options[name] = ",".join(filter(None, [options.get(name), option[2] or option[4]]))
        elif _TERM.fullmatch(word):
            terms.append(word)
        else:
            raise ShardcheckError(
                f"{word!r} is not a case id, pattern or tag, nor kind=, adapter= or a range such"
                " as version<2.0; a reason goes after #"
            )
    if not terms:
        raise ShardcheckError("the entry names no case id, pattern or tag")
    if len(terms) > 1 and any(re.fullmatch(r"[^!*?\[]+/[^*?\[]+", term) for term in terms):
        raise ShardcheckError("a case id stands alone: one to a line, with the reason after #")
    kinds = tuple(options["kind"].split(",")) if "kind" in options else ()
    for kind in kinds:
        if kind not in REASONS:
            raise unknown("kind of failure", kind, REASONS)
    versions = _parse_range(options["version"]) if "version" in options else None
    reason = reason or "no reason given"
    return Entry(
        number,
        " ".join(text.split()),
        tuple(terms),
        reason,
        kinds,
        versions,
        options.get("adapter"),
    )


def _parse_range(text: str) -> SpecifierSet:
    try:
        return SpecifierSet(re.sub(r"^=(?!=)", "==", text))
    except InvalidSpecifier:
        raise ShardcheckError(f"version{text} is not a range such as version>=1.2,<2") from None
