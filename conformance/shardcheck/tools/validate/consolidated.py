"""Comparing a group's consolidated metadata with the metadata that it is a copy of.

Readers such as zarr-python trust the copy, so a stale copy makes them return wrong values.
"""

import json
from collections.abc import Iterator
from contextlib import suppress

from shardcheck.tools.datasets.hierarchy import Hierarchy, consolidated
from shardcheck.tools.datasets.nodes import GROUP, Node
from shardref import Limits, ShardrefError, parse_metadata
from shardref.core.documents import Json

_DEFAULTS: dict[str, Json] = {"attributes": {}, "storage_transformers": []}
_MOST_NAMED = 10


def stale_copies(hierarchy: Hierarchy, prefix: str) -> list[str]:
    """Warnings about the consolidated metadata of one group."""
    problems = list(_problems(hierarchy, prefix))
    if len(problems) > _MOST_NAMED:
        problems[_MOST_NAMED:] = [f"{len(problems) - _MOST_NAMED:,} more nodes differ from it"]
    return [f"the consolidated metadata is stale: {problem}" for problem in problems]


def _problems(hierarchy: Hierarchy, prefix: str) -> Iterator[str]:
    if (copies := consolidated(hierarchy.nodes[prefix])) is None:
        return
    for path, copy in sorted(copies.items()):
        if (node := hierarchy.node_at(prefix + path)) is None:
            yield f"it lists {path[:-1]}, which has no zarr.json"
        elif node.document and (members := _differing(copy, node, hierarchy.limits)):
            yield f"its copy of {path}zarr.json differs in {', '.join(members)}"
    pending = [""]
    while pending:  # Only what a reader reaches through groups belongs in the copy.
        parent = pending.pop()
        for path in sorted(hierarchy.children.get(prefix + parent, ())):
            node, path = hierarchy.nodes[path], path.removeprefix(prefix)
            if node.document and path not in copies:
                yield f"it does not list {path[:-1]}"
            elif node.kind == GROUP:
                pending.append(path)


def _differing(copy: Json, node: Node, limits: Limits) -> list[str]:
    """The members whose meaning differs. Writers of the copy fill in defaults as they go."""
    real = node.document
    if not isinstance(copy, dict) or not isinstance(real, dict):
        return [] if copy == real else ["everything"]
    names = sorted((copy.keys() | real.keys()) - {"consolidated_metadata"})
    members = [name for name in names if _text(copy, name) != _text(real, name)]
    with suppress(ShardrefError):
        meaning = parse_metadata({**real, "attributes": {}}, limits=limits)
        return [
            name
            for name in members
            if name == "attributes" or not _means(meaning, real, copy, name, limits)
        ]
    return members


def _means(meaning: object, real: Json, copy: Json, name: str, limits: Limits) -> bool:
    """Whether the array stays the same if it takes one member from the copy."""
    mixed = {key: value for key, value in {**real, "attributes": {}}.items() if key != name}
    mixed |= {name: copy[name]} if copy.get(name) is not None else {}
    try:
        return parse_metadata(mixed, limits=limits) == meaning
    except ShardrefError:
        return False


def _text(document: Json, name: str) -> str:
    """A member in one spelling, whatever the order of keys and the digits of floats."""
    return json.dumps(document.get(name, _DEFAULTS.get(name)), sort_keys=True, default=float)
