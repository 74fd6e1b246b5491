"""Reviewing a checkout of a specification, against pins or against a git revision."""

from dataclasses import dataclass, replace
from pathlib import Path

from shardcheck.ledger.clauses import errata
from shardcheck.text import counted
from shardcheck.tools.spec.align import Pair, align
from shardcheck.tools.spec.blocks import Block
from shardcheck.tools.spec.changes import Change, block_changes, page_changes
from shardcheck.tools.spec.checkout import Checkout
from shardcheck.tools.spec.coverage import carry_clauses, other_pages, unpinned_clauses
from shardcheck.tools.spec.examples import try_example
from shardcheck.tools.spec.pages import Pages, blocks_of, find_pages
from shardcheck.tools.spec.pins import as_far_as_pinned
from shardcheck.tools.spec.repositories import Repository, recognise
from shardref import VERSIONS
from shardref.core.versions import LATEST


@dataclass(frozen=True)
class Review:
    """The result of checking a checkout."""

    declared: str
    """The version that its sharding page names, or else the name of its repository."""
    against: str
    """The pinned version or the git revision that it was compared with."""
    pages: Pages
    """Its pages, whose blocks have the clauses of the blocks that they replace."""
    changes: list[Change]
    """The weightiest first."""
    errata: list[Change]
    """Known mistakes in text that has not changed."""
    gaps: list[str]
    """What the check could not cover."""
    examples: int


def review_against_pins(folder: Path, pinned: dict[str, Pages]) -> Review:
    """Compare a checkout with the pins of the version that it names."""
    repository, new = recognise(Checkout(folder), pinned)
    version, old = repository.closest(new)
    carried = carry_clauses(new, old)
    are_partial = any(page.title is None for page in old.values())
    if are_partial:
        old, new = as_far_as_pinned(old, new, version)
    pairs = align(blocks_of(old), blocks_of(new))
    # Pins hold normative text only, so nothing can be said of the rest.
    pairs = [pair for pair in pairs if pair.old or (pair.new and pair.new.is_normative)]
    review = _review(repository, version, old, new, pairs, version)
    gaps = [*review.gaps, *unpinned_clauses(carried, version)]
    if are_partial:
        gaps.append(
            "These pins come from an earlier shardcheck, and leave out diagrams, pictures and"
            " headings. Run `shardcheck spec pin` again to add them."
        )
    return replace(review, pages=carried, gaps=gaps)


def review_against_revision(folder: Path, revision: str, pinned: dict[str, Pages]) -> Review:
    """Compare a checkout with a git revision. Pins serve only to name the clauses."""
    checkout = Checkout(folder)
    with checkout.at_revision(revision) as base:
        repository, old = recognise(base, pinned, f"revision {revision} of {folder}")
        new = find_pages(checkout, repository.paths, {**repository.known, **old})
        others = list(other_pages(base, checkout, [*old.values(), *new.values()]))
    old = carry_clauses(old, repository.closest(old)[1])
    version, pins = repository.closest(new)
    new = carry_clauses(new, pins, only_unchanged=True)
    pairs = align(_sentences(old), _sentences(new))
    review = _review(repository, revision, old, new, pairs, version)
    return replace(review, gaps=[*review.gaps, *others])


def _review(
    repository: Repository, against: str, old: Pages, new: Pages, pairs: list[Pair], version: str
) -> Review:
    changes = [*page_changes(old, new, pairs), *block_changes(new, pairs)]
    for path, line, problem in dict.fromkeys(f for page in new.values() for f in page.faults):
        changes.append(Change("fault", path, line, f"this include was not read: {problem}"))

    old_blocks = [block for page in old.values() for block in page.blocks]
    has_words = any(block.text for block in old_blocks)
    unchanged = {block.fingerprint for block in old_blocks}
    rules = version if any(version == known.name for known in VERSIONS) else LATEST
    standing: list[Change] = []
    examples = 0
    for block in (block for page in new.values() for block in page.blocks):
        remarks: list[Change] = []
        if block.form == "example":
            was_parsed, remarks = try_example(block, rules)
            examples += was_parsed
        if mistake := errata().get(block.fingerprint):
            remarks = [Change("note", block.path, block.line, f"known mistake: {mistake}")]
        for remark in remarks:
            is_news = block.fingerprint not in unchanged if has_words else remark.needs_review
            (changes if is_news else standing).append(remark)

    absent = [path for name, path in repository.paths.items() if name not in new]
    gap = f"The checkout lacks {counted(len(absent), 'page')}: {', '.join(absent)}."
    gaps = [gap] if absent else []
    changes.sort(key=lambda change: change.rank)
    return Review(repository.declared(new), against, new, changes, standing, gaps, examples)


def _sentences(pages: Pages) -> dict[str, list[Block]]:
    return {
        name: [sentence for block in page.blocks for sentence in block.sentences()]
        for name, page in pages.items()
    }
