"""Pins: the fingerprint of each normative block of a version, with the clauses that it states.

Pins hold none of the specification's sentences.
"""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from shardcheck.errors import ShardcheckError
from shardcheck.files import check_format, read_json, write_text
from shardcheck.ledger.clauses import pages as page_paths
from shardcheck.tools.spec.blocks import Block
from shardcheck.tools.spec.key_words import CAPITALS
from shardcheck.tools.spec.pages import MAIN_PAGE, Page, Pages

PINS_FORMAT = 1
BUILT_IN = Path(__file__).with_name("pins")


def load_pins(folder: Path | None) -> dict[str, Pages]:
    """The pinned pages of every version. Those in `folder` take the place of the built-in ones."""
    found: dict[str, Pages] = {}
    for path in [
        *sorted(BUILT_IN.glob("*.json")),
        *sorted(folder.glob("*.json") if folder else []),
    ]:
        content = read_json(path)
        check_format(content, PINS_FORMAT, path)
        try:
            found.pop(version := str(content["version"]), None)  # The user's own come last.
            found[version] = {
                name: _page(name, pins, content.get("files", {}).get(name, {}))
                for name, pins in content["pages"].items()
            }
        except (KeyError, TypeError, AttributeError):
            raise ShardcheckError(f"{path} is not a file of pins") from None
    return found


def _page(name: str, pins: list[Any], file: dict[str, Any]) -> Page:
    path = str(file.get("path") or page_paths().get(name, name))
    blocks = [
        Block(
            path,
            line=0,
            form=pin.get("form", "paragraph"),
            text="",
            fingerprint=str(pin["fingerprint"]),
            key_words=tuple(map(str, pin.get("key_words", []))) if file else None,
            section=str(pin["section"]),
            clauses=tuple(map(str, pin["clauses"])),
        )
        for pin in pins
    ]
    version = Block.of(path, 0, "paragraph", str(file["version"])) if file.get("version") else None
    return Page(path, blocks, file.get("title"), version)


def save_pins(folder: Path | None, version: str, pages: Pages) -> Path:
    """Write a version's pins, one to a line so that a review can read the difference."""
    files, lists = [], []
    for name, page in pages.items():
        file = {
            "path": page.path,
            "title": page.title,
            "version": page.version and page.version.text,
        }
        files.append(f"  {json.dumps(name)}: {json.dumps(file)}")
        pins = [f"   {json.dumps(_pin(block))}" for block in page.blocks if block.is_normative]
        lists.append(f"  {json.dumps(name)}: [\n" + ",\n".join(pins) + "\n  ]")
    members = [
        f' "format": {PINS_FORMAT}',
        f' "version": {json.dumps(version)}',
        ' "files": {\n' + ",\n".join(files) + "\n }",
        ' "pages": {\n' + ",\n".join(lists) + "\n }",
    ]
    path = (folder or BUILT_IN) / f"{version}.json"
    write_text(path, "{\n" + ",\n".join(members) + "\n}\n")
    return path


def _pin(block: Block) -> dict[str, Any]:
    pin = {"fingerprint": block.fingerprint, "section": block.section, "clauses": block.clauses}
    if block.form != "paragraph":
        pin["form"] = block.form
    if block.key_words:
        pin["key_words"] = block.key_words
    return pin


def as_far_as_pinned(old: Pages, new: Pages, version: str) -> tuple[Pages, Pages]:
    """Leave out what the first release of shardcheck read differently, so that its pins hold."""
    old, new = dict(old), dict(new)
    for name in old.keys() & new.keys():
        pins, page = old[name], new[name]
        informative = {block.fingerprint for block in page.blocks} - page.fingerprints
        kept = [pin for pin in pins.blocks if pin.clauses or pin.fingerprint not in informative]
        named = Block.of(pins.path, 0, "paragraph", version) if name == MAIN_PAGE else None
        old[name] = replace(pins, blocks=kept, version=named if page.version else None)
        read = [b for b in page.blocks if _was_read(b) or b.fingerprint in pins.fingerprints]
        new[name] = replace(page, blocks=read)
    return old, new


def _was_read(block: Block) -> bool:
    if block.is_aside and block.is_normative and not CAPITALS.search(block.text):
        return False
    return block.form not in ("diagram", "directive", "picture", "heading")
