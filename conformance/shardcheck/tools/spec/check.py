"""Reviewing a checkout of a specification, against pins or against a git revision."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from shardcheck.errors import ShardcheckError
from shardcheck.ledger.clauses import Clause, clauses, errata, extension_pages, pages
from shardcheck.text import counted
from shardcheck.tools.spec.align import Pair, align, clauses_of
from shardcheck.tools.spec.blocks import Block
from shardcheck.tools.spec.changes import Change, block_changes, page_changes
from shardcheck.tools.spec.checkout import Checkout, UnreadableError
from shardcheck.tools.spec.examples import try_example
from shardcheck.tools.spec.key_words import CAPITALS
from shardcheck.tools.spec.pages import Page, Pages, find_pages
from shardref import VERSIONS
from shardref.core.versions import LATEST, RELEASED

EXTENSIONS = "zarr-extensions"
"""The name of the pins of that repository, which has no version."""
_MAIN = "sharding"
_VERSIONS = [version.name for version in VERSIONS]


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


@dataclass(frozen=True)
class _Repository:
    """zarr-specs or zarr-extensions."""

    paths: dict[str, str]
    pinned: dict[str, Pages]

    @property
    def known(self) -> Pages:
        """Every pinned page, for recognising one that has moved. The user's own pins come last."""
        return {name: page for pages in self.pinned.values() for name, page in pages.items()}

    def declared(self, found: Pages) -> str:
        if EXTENSIONS in self.pinned:
            return EXTENSIONS
        version = found[_MAIN].version if _MAIN in found else None
        return version.text if version else "unnamed"

    def closest(self, found: Pages) -> tuple[str, Pages]:
        """The pinned version that the pages name or are most like, and its pages."""

        def distance(version: str, name: str) -> int:
            ours, theirs = (
                side[name].fingerprints if name in side else set()
                for side in (found, self.pinned[version])
            )
            return len(ours ^ theirs)

        version = self.declared(found)
        if version not in self.pinned:
            version = min(self.pinned, key=lambda version: distance(version, _MAIN))
        chosen = {name: page for name, page in self.pinned[version].items() if name in self.paths}
        if version in _VERSIONS:  # A draft that is rebased gets the released version's other pages.
            for name in chosen.keys() - {_MAIN}:
                if distance(RELEASED, name) < distance(version, name):
                    chosen[name] = self.pinned[RELEASED].get(name, chosen[name])
        return version, chosen


def review_against_pins(folder: Path, pinned: dict[str, Pages]) -> Review:
    """Compare a checkout with the pins of the version that it names."""
    repository, new = _recognise(Checkout(folder), pinned)
    version, old = repository.closest(new)
    carried = _with_clauses(new, old)
    are_partial = any(page.title is None for page in old.values())
    if are_partial:
        old, new = _as_far_as_pinned(old, new, version)
    pairs = align(_blocks(old), _blocks(new))
    # Pins hold normative text only, so nothing can be said of the rest.
    pairs = [pair for pair in pairs if pair.old or (pair.new and pair.new.is_normative)]
    review = _review(repository, version, old, new, pairs, version)
    gaps = [*review.gaps, *_unpinned_clauses(carried, version)]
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
        repository, old = _recognise(base, pinned, f"revision {revision} of {folder}")
        new = find_pages(checkout, repository.paths, {**repository.known, **old})
        others = list(_other_pages(base, checkout, [*old.values(), *new.values()]))
    old = _with_clauses(old, repository.closest(old)[1])
    version, pins = repository.closest(new)
    new = _with_clauses(new, pins, only_unchanged=True)
    pairs = align(_sentences(old), _sentences(new))
    review = _review(repository, revision, old, new, pairs, version)
    return replace(review, gaps=[*review.gaps, *others])


def _recognise(
    checkout: Checkout, pinned: dict[str, Pages], label: str = ""
) -> tuple[_Repository, Pages]:
    """Which repository a checkout is of, and its pages."""
    repositories = [
        _Repository(pages(), {name: pinned[name] for name in pinned if name != EXTENSIONS}),
        _Repository(extension_pages(), {EXTENSIONS: pinned.get(EXTENSIONS, {})}),
    ]
    repositories.sort(key=lambda r: not any((checkout.root / p).exists() for p in r.paths.values()))
    for repository in repositories:
        if found := find_pages(checkout, repository.paths, repository.known):
            return repository, found
    raise ShardcheckError(
        f"{label or checkout.root} is not a checkout of zarr-specs or of zarr-extensions:"
        f" it has none of their pages, such as {pages()[_MAIN]}"
    )


def _review(
    repository: _Repository, against: str, old: Pages, new: Pages, pairs: list[Pair], version: str
) -> Review:
    changes = [*page_changes(old, new, pairs), *block_changes(new, pairs)]
    for path, line, problem in {fault: 0 for page in new.values() for fault in page.faults}:
        changes.append(Change("fault", path, line, f"this include was not read: {problem}"))

    old_blocks = [block for page in old.values() for block in page.blocks]
    has_words = any(block.text for block in old_blocks)
    unchanged = {block.fingerprint for block in old_blocks}
    standing: list[Change] = []
    examples = 0
    for block in (block for page in new.values() for block in page.blocks):
        remarks: list[Change] = []
        if block.form == "example":
            was_parsed, remarks = try_example(block, version if version in _VERSIONS else LATEST)
            examples += was_parsed
        if mistake := errata().get(block.fingerprint):
            remarks = [Change("note", block.path, block.line, f"known mistake: {mistake}")]
        for remark in remarks:
            is_news = block.fingerprint not in unchanged if has_words else remark.needs_review
            (changes if is_news else standing).append(remark)

    absent = [path for name, path in repository.paths.items() if name not in new]
    gaps = [f"The checkout lacks {counted(len(absent), 'page')}: {', '.join(absent)}."] * bool(
        absent
    )
    changes.sort(key=lambda change: change.rank)
    return Review(repository.declared(new), against, new, changes, standing, gaps, examples)


def _blocks(pages: Pages) -> dict[str, list[Block]]:
    return {name: page.blocks for name, page in pages.items()}


def _sentences(pages: Pages) -> dict[str, list[Block]]:
    return {
        name: [sentence for block in page.blocks for sentence in block.sentences()]
        for name, page in pages.items()
    }


def _with_clauses(found: Pages, pins: Pages, only_unchanged: bool = False) -> Pages:
    """Give blocks the clauses of their pins, or on a page with no pins those of their section."""
    blocks: dict[str, list[Block]] = {name: [] for name in found}
    for pair in align(_blocks(pins), _blocks(found)):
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


def _as_far_as_pinned(old: Pages, new: Pages, version: str) -> tuple[Pages, Pages]:
    """Leave out what the first release of shardcheck read differently, so that its pins hold."""
    old, new = dict(old), dict(new)
    for name in old.keys() & new.keys():
        pins, page = old[name], new[name]
        informative = {block.fingerprint for block in page.blocks} - page.fingerprints
        kept = [pin for pin in pins.blocks if pin.clauses or pin.fingerprint not in informative]
        named = Block.of(pins.path, 0, "paragraph", version) if name == _MAIN else None
        old[name] = replace(pins, blocks=kept, version=named if page.version else None)
        read = [b for b in page.blocks if _was_read(b) or b.fingerprint in pins.fingerprints]
        new[name] = replace(page, blocks=read)
    return old, new


def _was_read(block: Block) -> bool:
    if block.is_aside and block.is_normative and not CAPITALS.search(block.text):
        return False
    return block.form not in ("diagram", "picture", "heading")


def _stated_on(page: str) -> list[Clause]:
    """A ruling names the section that is silent, and so no paragraph states it."""
    return [c for c in clauses().values() if c.page == page and not c.id.startswith("ruling.")]


def _unpinned_clauses(found: Pages, version: str) -> Iterator[str]:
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


def _other_pages(base: Checkout, checkout: Checkout, read: list[Page]) -> Iterator[str]:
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
