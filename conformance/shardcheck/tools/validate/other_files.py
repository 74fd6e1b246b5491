"""Files that are neither metadata nor shards of a known array."""

import re
from dataclasses import dataclass, field

from shardcheck.audit.arrays import looks_like_a_shard
from shardcheck.text import counted
from shardcheck.tools.validate.results import NodeReport

# Writers add a mark to the name of the file that they are about to replace.
_TEMPORARY = re.compile(r"(?i)[._~-](partial|part|tmp|temp|__lock)\b|~$|(^|/)\.?zarr\.json.")
_AMONG_SHARDS = re.compile(r"\.?(c[./\\]|[0-9]+([./\\]|$))")
_DEFAULT_KEY = re.compile(r"(^|/)c([./][0-9]+)*$")
_V2_KEY = re.compile(r"/[0-9]+([./][0-9]+)*$")


@dataclass
class Tally:
    """How many keys of one kind there are, and the first in alphabetical order."""

    count: int = 0
    first: str = ""

    def add(self, key: str) -> None:
        """Count one more."""
        self.first = min(self.first, key) if self.count else key
        self.count += 1

    def __str__(self) -> str:
        return f"{counted(self.count, 'file')}, such as {self.first}"


@dataclass
class OtherFiles:
    """Those in the folder of one array or group."""

    unused_keys: Tally = field(default_factory=Tally)
    leftovers: Tally = field(default_factory=Tally)
    unrelated: Tally = field(default_factory=Tally)
    unreadable: Tally = field(default_factory=Tally)

    def add(self, key: str, is_in_array: bool) -> None:
        """Count a key, which is relative to the node."""
        if is_in_array and looks_like_a_shard(key):
            self.unused_keys.add(key)
        elif _TEMPORARY.search(key) or (is_in_array and _AMONG_SHARDS.match(key)):
            self.leftovers.add(key)
        elif is_in_array:
            self.unrelated.add(key)

    def describe(self, report: NodeReport) -> None:
        """None of these is a fault: shrinking an array, for example, may leave unused keys."""
        if (unused := self.unused_keys).count:
            report.warnings.append(
                f"{unused.count} keys such as {unused.first} name no shard of this array,"
                " and were not read"
            )
        if self.leftovers.count:
            report.warnings.append(f"a writer that did not finish may have left {self.leftovers}")
        if self.unreadable.count:
            report.warnings.append(
                f"{self.unreadable}, could not be read; a link may be broken, or may form a loop"
            )
        if self.unrelated.count:
            report.notes.append(f"the folder also holds {self.unrelated}")


def lost_array(key: str, is_in_group: bool) -> str | None:
    """The prefix of the array that a key with no array would belong to, if it is like a shard's.

    A bare number is a common name for other files, so outside a group it does not count.
    """
    found = _DEFAULT_KEY.search(key) or (_V2_KEY.search(key) if is_in_group else None)
    return key[: found.start() + found[0].startswith("/")] if found else None
