"""Reading pages from a checkout, and finding those that have moved."""

import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice

from shardcheck.tools.spec.blocks import Block, classify
from shardcheck.tools.spec.checkout import Checkout, UnreadableError
from shardcheck.tools.spec.markdown import parse_markdown
from shardcheck.tools.spec.rst import parse_rst
from shardcheck.tools.spec.sources import Sources

MAIN_PAGE = "sharding"
MOST_FILES_SEARCHED = 1000
_SUFFIXES = (".rst", ".md")
_VERSION = re.compile(r"Version:? ?([\w.+-]*)")
_SAME_PAGE = 0.5
"""The share of a page's own paragraphs that a file has to hold, to be taken for that page."""


@dataclass(frozen=True)
class Page:
    """A page of a specification, read from a checkout or loaded from pins."""

    path: str
    blocks: list[Block]
    title: str | None = None
    """None for pins that an earlier release wrote."""
    version: Block | None = None
    """What follows "Version:" at its top."""
    sources: list[str] = field(default_factory=list)
    """Its own file, and those that it includes."""
    faults: list[tuple[str, int, str]] = field(default_factory=list)

    @property
    def fingerprints(self) -> set[str]:
        """Those of its normative blocks."""
        return {block.fingerprint for block in self.blocks if block.is_normative}


Pages = dict[str, Page]
"""By the name that the ledger gives each."""


def blocks_of(pages: Pages) -> dict[str, list[Block]]:
    """The blocks of each page."""
    return {name: page.blocks for name, page in pages.items()}


def read_page(checkout: Checkout, path: str) -> Page:
    """One page, with the files that it includes."""
    sources, parse = Sources(checkout), parse_markdown if path.endswith(".md") else parse_rst
    try:
        blocks = list(classify(parse(sources.text(path), path, sources)))
    except RecursionError:
        raise UnreadableError(f"{path} is nested too deeply") from None
    title = next((block.text for block in blocks if block.form == "heading"), "")
    return Page(path, blocks, title, _take_version(blocks), sources.paths, sources.faults)


def _take_version(blocks: list[Block]) -> Block | None:
    """Remove the Version line from the blocks, since it is compared on its own."""
    for place, block in enumerate(blocks[:-1]):
        if block.form == "paragraph" and (found := _VERSION.fullmatch(block.text)):
            if found[1]:
                return blocks.pop(place).with_text(found[1])
            if name := re.match(r"[\w.+-]+", blocks[place + 1].text):
                return blocks.pop(place + 1).with_text(name[0])
    return None


def find_pages(checkout: Checkout, paths: Mapping[str, str], known: Pages) -> Pages:
    """The pages that the checkout has: at their usual paths, or wherever their known text is."""
    found = {}
    for name, usual in paths.items():
        places = [known[name].path, usual] if name in known else [usual]
        if path := next((path for path in places if (checkout.root / path).exists()), None):
            found[name] = read_page(checkout, path)

    # Paragraphs that several pages share, such as their conventions, identify none of them.
    counts = Counter(mark for page in known.values() for mark in page.fingerprints)

    def likeness(name: str, page: Page) -> float:
        own = {mark for mark in known[name].fingerprints if counts[mark] == 1}
        return len(own & page.fingerprints) / max(len(own), 1)

    doubtful = [
        name
        for name in paths
        if name in known and (name not in found or likeness(name, found[name]) < _SAME_PAGE)
    ]
    taken, others = {path for page in found.values() for path in page.sources}, []
    for path in islice(checkout.paths(*_SUFFIXES), MOST_FILES_SEARCHED if doubtful else 0):
        if path not in taken:
            with suppress(UnreadableError):
                others.append(read_page(checkout, path))
    for name in doubtful:
        candidates = [page for page in others if likeness(name, page) >= _SAME_PAGE]
        if name not in found:
            candidates += [page for page in others if page.title == known[name].title != ""]
        if candidates:
            found[name] = max(candidates, key=lambda page: likeness(name, page))
            others.remove(found[name])
    return {name: found[name] for name in paths if name in found}
