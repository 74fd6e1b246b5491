"""Holding a checkout of the specification against the pins."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path

from shardcheck.errors import ShardcheckError
from shardcheck.files import read_text
from shardcheck.ledger.clauses import errata, pages
from shardcheck.tools.spec.examples import try_example
from shardcheck.tools.spec.pins import Pin, Pins
from shardcheck.tools.spec.text import Block, blocks
from shardref import VERSIONS
from shardref.core.versions import LATEST

_MAIN = "sharding"


@dataclass(frozen=True)
class Remark:
    """Something to say about one place in the text."""

    path: str
    line: int
    what: str
    clauses: tuple[str, ...] = ()
    fails: bool = True


@dataclass(frozen=True)
class Review:
    """What a checkout came to."""

    declared: str
    """The version that its sharding page names."""
    baseline: str
    """The pinned version that it was held against."""
    remarks: list[Remark]
    pins: Pins
    """Its own, with clauses carried over."""
    examples: int


def review(checkout: Path, pinned: dict[str, Pins]) -> Review:
    """Compare every page that the ledger draws on."""
    paths = pages()
    if not (checkout / paths[_MAIN]).is_file():
        raise ShardcheckError(
            f"{checkout} is not a checkout of zarr-specs: it has no {paths[_MAIN]}"
        )
    sources = {
        page: read_text(checkout / path)
        for page, path in paths.items()
        if (checkout / path).is_file()
    }
    texts = {page: blocks(sources[page]) if page in sources else [] for page in paths}
    label = re.search(r"^:?Version:\s+([\w.+-]+)", sources[_MAIN], re.MULTILINE)
    declared = label[1] if label else "unnamed"

    def compared(page: str, version: str) -> tuple[list[Remark], list[Pin]]:
        return _compare(
            paths[page],
            pinned[version].get(page, []),
            [b for b in texts[page] if b.kind == "normative"],
        )

    baseline = (
        declared
        if declared in pinned
        else min(pinned, key=lambda version: len(compared(_MAIN, version)[0]))
    )
    names = [version.name for version in VERSIONS]
    earlier = (
        [name for name in names[: names.index(baseline)] if name in pinned]
        if baseline in names
        else []
    )
    remarks, pins, examples = [], {}, 0
    for page, path in paths.items():
        # A draft may be rebased, which gives it the released version's other pages.
        candidates = [compared(page, version) for version in (baseline, *earlier * (page != _MAIN))]
        changes, pins[page] = min(candidates, key=lambda candidate: len(candidate[0]))
        remarks += changes
        for block in texts[page]:
            if problem := errata().get(block.fingerprint):
                remarks.append(Remark(path, block.line, f"known erratum: {problem}", fails=False))
            if block.kind == "literal" and (
                outcome := try_example(block.text, baseline if baseline in names else LATEST)
            ):
                examples += outcome.was_fed
                remarks += [
                    Remark(path, block.line, what, clauses, fails)
                    for what, clauses, fails in outcome.remarks
                ]
    return Review(declared, baseline, remarks, pins, examples)


def _compare(path: str, old: list[Pin], new: list[Block]) -> tuple[list[Remark], list[Pin]]:
    """What changed, and the new text's pins."""
    remarks: list[Remark] = []
    carried: dict[int, tuple[str, ...]] = {}
    before, after = [pin.fingerprint for pin in old], [block.fingerprint for block in new]
    steps = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    gone = [n for step, low, high, _, _ in steps if step != "equal" for n in range(low, high)]
    for step, low, _, first, last in steps:
        for n in range(first, last):
            # A paragraph that has only moved within its section is the same paragraph.
            moved = [k for k in gone if (before[k], old[k].section) == (after[n], new[n].section)]
            if step == "equal" or moved:
                carried[n] = old[low + n - first if step == "equal" else moved[0]].clauses
                gone = [k for k in gone if step == "equal" or k != moved[0]]
    for _, low, high, first, last in steps:
        lost, come = (
            [old[k] for k in range(low, high) if k in gone],
            [n for n in range(first, last) if n not in carried],
        )
        line = new[min(first, len(new) - 1)].line if new else 1
        remarks += _remarks(path, lost, [new[n] for n in come], line, old[low - 1] if low else None)
        for place, n in enumerate(come):
            carried[n] = lost[place].clauses if len(lost) == len(come) else _all_clauses(lost)
    return remarks, [
        Pin(block.fingerprint, block.section, carried[n]) for n, block in enumerate(new)
    ]


def _all_clauses(pins: list[Pin]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for pin in pins for name in pin.clauses))


def _remarks(
    path: str, lost: list[Pin], come: list[Block], line: int, neighbour: Pin | None
) -> Iterator[Remark]:
    if not come:
        for pin in lost:
            yield Remark(
                path, line, f'a normative paragraph was removed from "{pin.section}"', pin.clauses
            )
    for place, block in enumerate(come):
        if lost:
            clauses = lost[place].clauses if len(lost) == len(come) else _all_clauses(lost)
            yield Remark(
                path, block.line, f'a normative paragraph changed in "{block.section}"', clauses
            )
        else:
            near = neighbour.clauses if neighbour and neighbour.section == block.section else ()
            after = ", after the one for" if near else ""
            yield Remark(
                path, block.line, f'a normative paragraph is new in "{block.section}"{after}', near
            )
