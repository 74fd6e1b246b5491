"""What became of each requirement between two texts, and how much that matters."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from shardcheck.text import counted
from shardcheck.tools.spec.align import Pair, clauses_of
from shardcheck.tools.spec.blocks import Block
from shardcheck.tools.spec.key_words import CAPITALS, shift, strength
from shardcheck.tools.spec.pages import Pages

_REQUIREMENT_KINDS = ("reversed", "removed", "weakened", "strengthened", "added")
_TO_REVIEW = ("fault", *_REQUIREMENT_KINDS, "version", "changed", "reworded", "moved")
KINDS = (*_TO_REVIEW, "note", "informative")
"""The weightiest first."""


@dataclass(frozen=True)
class Change:
    """Something to say about one place in the new text."""

    kind: str
    path: str
    line: int
    what: str
    old: str = ""
    new: str = ""
    clauses: tuple[str, ...] = ()
    nearby: tuple[str, ...] = ()
    """For a new requirement, the clauses of the text just before it."""
    strength: int = 0

    @property
    def needs_review(self) -> bool:
        """Whether it makes the check fail."""
        return self.kind in _TO_REVIEW

    @property
    def rank(self) -> tuple[int, int, int, bool]:
        """The order of a review. Any change to a MUST comes before any change to a SHOULD."""
        place = KINDS.index(self.kind)
        if self.kind in _REQUIREMENT_KINDS:
            return 1, -self.strength, place, not self.clauses
        return place, -self.strength, 0, not self.clauses


def page_changes(old: Pages, new: Pages, pairs: list[Pair]) -> Iterator[Change]:
    """Pages that are gone, have moved, or name another version."""
    for name, before in old.items():
        after = new.get(name)
        if after is None:
            lost = [p.old for p in pairs if p.page == name and p.old and p.old.is_normative]
            if before.fingerprints:
                what = (
                    f"the page {name} is gone, and no other file has its text;"
                    f" {counted(len(lost), 'requirement')} can no longer be checked"
                )
                yield Change("fault", before.path, 1, what, clauses=clauses_of(lost))
            continue
        if after.path != before.path:
            yield Change("note", after.path, 1, f"this page has moved here from {before.path}")
        was, now = (page.version.text if page.version else "none" for page in (before, after))
        if was != now and (before.version or before.title is not None):
            line = after.version.line if after.version else 1
            yield Change("version", after.path, line, "the Version line changed", was, now)


def block_changes(new: Pages, pairs: list[Pair]) -> Iterator[Change]:
    """The changes inside the pages that are still there."""
    changes = []
    previous: Block | None = None
    for pair in (pair for pair in pairs if pair.page in new):
        if change := _change(pair, new[pair.page].path):
            is_next = previous and pair.new and previous.section == pair.new.section
            if change.kind == "added" and is_next:
                change = replace(change, nearby=clauses_of([previous]))
            changes.append(change)
        if pair.old and pair.old.is_normative and pair.new:
            previous = replace(pair.old, section=pair.new.section)
    for _, group in groupby(changes, _paragraph_or_sentence):
        parts = list(group)
        yield replace(
            parts[0],
            old=" ".join(part.old for part in parts if part.old),
            new=" ".join(part.new for part in parts if part.new),
            strength=max(part.strength for part in parts),
        )


def _paragraph_or_sentence(change: Change) -> object:
    """Each changed requirement is shown alone. New and informative text is shown by paragraph."""
    is_alone = change.needs_review and change.kind != "added"
    return object() if is_alone else (change.path, change.line, change.what)


def _change(pair: Pair, page_path: str) -> Change | None:
    old, new = pair.old, pair.new
    block, place = new or old, new or pair.near
    assert block
    verdict = _verdict(pair)
    if verdict is None:
        return None
    kind, what = verdict
    words = [word for side in (old, new) if side for word in side.key_words or ()]
    old_text, new_text = _texts(old, new)
    return Change(
        kind,
        place.path if place else page_path,
        place.line if place else 1,
        f'{what}, in "{block.section}"' if block.section else what,
        old_text,
        new_text,
        () if kind in ("note", "informative") else clauses_of([old, new]),
        strength=strength(words),
    )


def _verdict(pair: Pair) -> tuple[str, str] | None:
    """The kind of a change and a sentence for it, or None if nothing changed."""
    old, new = pair.old, pair.new
    binding = [block for block in (old, new) if block and block.is_normative]
    if not binding:
        return _informative(old, new)
    noun = "a requirement" if binding[-1].form == "paragraph" else f"a normative {binding[-1].form}"
    if not (old and new):
        return (
            ("added", f"added: {noun} is new") if new else ("removed", f"removed: {noun} is gone")
        )
    if not old.is_normative:
        return "added", "added: this text has become normative"
    if not new.is_normative:
        return "removed", "removed: this text is no longer normative"
    if old.fingerprint == new.fingerprint:
        if pair.gap is None:
            return None
        if old.section != new.section:
            return "moved", f'moved: {noun} has come here from "{old.section}"'
        if new.is_ordered or new.form == "heading":
            return "moved", f"moved: {noun} has another place among steps or definitions"
        return "note", f"{noun} has moved within its section"
    if old.key_words is None or new.key_words is None:
        return "changed", f"changed: {noun} differs from the pinned text"
    kind, how = shift(old.key_words, new.key_words)
    if kind != "reworded":
        return kind, f"{kind}: {noun} {how}"
    if new.form != "paragraph":
        return "changed", f"changed: {noun} has other content"
    return kind, f"reworded: {noun} changed, but its key words did not"


def _informative(old: Block | None, new: Block | None) -> tuple[str, str] | None:
    if old and new and old.fingerprint == new.fingerprint:
        return None
    if any(block and CAPITALS.search(block.text) for block in (old, new)):
        return "note", "text with a key word changed where the page says that nothing is normative"
    return "informative", "text that is not normative changed"


def _texts(old: Block | None, new: Block | None) -> tuple[str, str]:
    """The words to show. Of a diagram or an example, those are the lines that differ."""
    before, after = (
        [" ".join(line.split()) for line in block.text.splitlines()] if block else []
        for block in (old, new)
    )
    if len(before) > 1 and len(after) > 1 and set(before) != set(after):
        before, after = [x for x in before if x not in after], [x for x in after if x not in before]
    return " ".join(before), " ".join(after)
