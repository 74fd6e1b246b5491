"""Pins: the fingerprint of each normative paragraph of a version, and its clauses."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from shardcheck.errors import ShardcheckError
from shardcheck.files import check_format, read_json, write_text

PINS_FORMAT = 1
BUILT_IN = Path(__file__).with_name("pins")


@dataclass(frozen=True)
class Pin:
    """One paragraph. One with no clause does not bear on shards, and is still watched."""

    fingerprint: str
    section: str
    clauses: tuple[str, ...]


Pins = dict[str, list[Pin]]
"""By the name of the page, in the order of the text."""


def load_pins(folder: Path | None) -> dict[str, Pins]:
    """The pins of every version. Those in `folder` take the place of the built-in ones."""
    found = {}
    for path in [
        *sorted(BUILT_IN.glob("*.json")),
        *sorted(folder.glob("*.json") if folder else []),
    ]:
        content = read_json(path)
        check_format(content, PINS_FORMAT, path)
        try:
            found[str(content["version"])] = {
                page: [
                    Pin(str(p["fingerprint"]), str(p["section"]), tuple(map(str, p["clauses"])))
                    for p in pins
                ]
                for page, pins in content["pages"].items()
            }
        except (KeyError, TypeError, AttributeError):
            raise ShardcheckError(f"{path} is not a file of pins") from None
    return found


def save_pins(folder: Path | None, version: str, pins: Pins) -> Path:
    """Write a version's pins, one to a line so that a review can read the difference."""
    pages = ",\n".join(
        f"  {json.dumps(page)}: [\n"
        + ",\n".join(f"   {json.dumps(asdict(pin))}" for pin in listed)
        + "\n  ]"
        for page, listed in pins.items()
    )
    path = (folder or BUILT_IN) / f"{version}.json"
    write_text(
        path,
        f'{{\n "format": {PINS_FORMAT},\n "version": {json.dumps(version)},\n'
        f' "pages": {{\n{pages}\n }}\n}}\n',
    )
    return path
