"""The files that one page is put together from."""

import hashlib
import posixpath
from dataclasses import dataclass, field

from shardcheck.files import decode_text
from shardcheck.tools.spec.checkout import Checkout, UnreadableError

MOST_PAGE_BYTES = 500_000
MOST_INCLUDES = 100
_SPHINX_ROOT = "docs"


@dataclass
class Sources:
    """Reads a page and what it includes, within limits that also end a loop of includes."""

    checkout: Checkout
    paths: list[str] = field(default_factory=list)
    faults: list[tuple[str, int, str]] = field(default_factory=list)
    """The path, line and problem of each include that could not be read."""
    size: int = 0

    def text(self, path: str) -> str:
        """The text of the page, or of a file that it includes."""
        data = self.checkout.read(path)
        self.size += len(data)
        if len(self.paths) > MOST_INCLUDES:
            raise UnreadableError(f"a page may have {MOST_INCLUDES} includes at most")
        if self.size > MOST_PAGE_BYTES:
            raise UnreadableError(f"{path} makes its page larger than {MOST_PAGE_BYTES:,} bytes")
        self.paths.append(path)
        return decode_text(data)

    def stand_in(self, target: str, origin: str) -> str:
        """Words for a file that is not parsed, such as a picture. They change when it does."""
        try:
            digest = hashlib.sha256(self.checkout.read(resolve(target, origin))).hexdigest()
        except UnreadableError:
            return target
        return f"{posixpath.basename(target)} with SHA-256 {digest[:12]}"


def resolve(target: str, origin: str) -> str:
    """The path that a file names. As in Sphinx, a leading slash stands for the docs folder."""
    folder = _SPHINX_ROOT if target.startswith("/") else posixpath.dirname(origin)
    return posixpath.normpath(posixpath.join(folder, target.lstrip("/")))
