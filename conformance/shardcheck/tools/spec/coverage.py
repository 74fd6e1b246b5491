"""Which clauses the blocks of a page state, and what a check leaves uncovered."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from shardcheck.ledger.clauses import Clause, clauses
from shardcheck.text import counted
from shardcheck.tools.spec.align import align, clauses_of
from shardcheck.tools.spec.blocks import Block
from shardcheck.tools.spec.checkout import Checkout, UnreadableError
from shardcheck.tools.spec.pages import Page, Pages, blocks_of


def carry_clauses(found: Pages, pins: Pages, only_unchanged: bool = False) -> Pages:
    """Give blocks the clauses of their pins, or on a page with no pins those of their section."""
    blocks: dict[str, list[Block]] = {name: [] for name in found}
    for pair in align(blocks_of(pins), blocks_of(found)):
        if (block := pair.new) is None:
            continue
        pin, names = pair.old, clauses_of([pair.old])
        if not block.is_normative or (
            only_unchanged and not (pin and pin.fingerprint == block.fingerprint)
        ):
            names = ()
        elif pair.page not in pins:
            sections = (*block.outer_sections, block.section)
            names = tuple(c.id for c in _stated_on(pair.page) if c.section in sections)
        blocks[pair.page].append(replace(block, clauses=names))
    return {name: replace(page, blocks=blocks[name]) for name, page in found.items()}


def _stated_on(page: str) -> list[Clause]:
    """A ruling names the section that is silent, and so no paragraph states it."""
    return [c for c in clauses().values() if c.page == page and not c.id.startswith("ruling.")]


def unpinned_clauses(found: Pages, version: str) -> Iterator[str]:
    """A sentence that names the clauses that no block states, if there are any."""
    pinned = set(clauses_of(block for page in found.values() for block in page.blocks))
    lost = [
        clause.id
        for page in found
        for clause in _stated_on(page)
        if clause.id not in pinned
        and (version in clause.versions or not (clause.since or clause.until))
    ]
    if lost:
        yield f"No paragraph is pinned to {counted(len(lost), 'clause')}: {', '.join(lost)}."


def other_pages(base: Checkout, checkout: Checkout, read: list[Page]) -> Iterator[str]:
    """Changed pages that no clause rests on are named, though they are not reviewed."""

    def content(side: Checkout, path: str) -> list[bytes] | None:
        try:
            return side.read(path).split()
        except UnreadableError:
            return None

    suffixes = {Path(page.path).suffix for page in read}
    others = {*base.paths(*suffixes), *checkout.paths(*suffixes)}
    others -= {path for page in read for path in page.sources}
    if changed := sorted(path for path in others if content(base, path) != content(checkout, path)):
        yield (
            f"The ledger has no clause from {counted(len(changed), 'other page')} that changed,"
            f" so review that text yourself: {', '.join(changed)}."
        )
