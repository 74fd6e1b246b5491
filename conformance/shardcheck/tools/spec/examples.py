"""Giving the specification's JSON examples to the reference."""

import json
import re

from shardcheck.recipes.metadata import LITTLE, Json, array
from shardcheck.tools.spec.blocks import Block
from shardcheck.tools.spec.changes import Change
from shardref import ShardrefError, UnknownMemberError, UnsupportedError, parse_metadata

_ARRAY_TO_BYTES = ("bytes", "vlen-utf8", "sharding_indexed")


def try_example(block: Block, version: str) -> tuple[bool, list[Change]]:
    """Whether an example could be given to the reference, and what is wrong with it."""

    def remark(kind: str, what: str, clause: str | None = None) -> Change:
        return Change(kind, block.path, block.line, what, clauses=(clause,) if clause else ())

    mended = re.sub(r",(\s*[}\]])", r"\1", block.text)
    try:
        example = json.loads(mended)
    except (ValueError, RecursionError) as error:
        return False, [remark("fault", f"this example is not JSON: {error}")]
    remarks = []
    if mended != block.text:
        remarks.append(remark("note", "this example has trailing commas, which JSON forbids"))
    if (document := _as_array(example)) is None:
        return False, remarks
    try:
        parse_metadata(document, version)
    except ShardrefError as error:
        # An example may well show an extension that is made up.
        if isinstance(error, UnsupportedError) and not isinstance(error, UnknownMemberError):
            remarks.append(
                remark("note", f"the reference cannot check this example: {error.problem}")
            )
        else:
            what = f"the reference refuses this example: {error.problem}"
            remarks.append(remark("fault", what, error.clause))
    return True, remarks


def _as_array(example: Json) -> Json:
    """A whole array's metadata, or one made up around an example that gives codecs alone."""
    if example.get("node_type") == "array":
        return example
    codecs = example.get("codecs")
    if not isinstance(codecs, list) or not all(isinstance(codec, dict) for codec in codecs):
        return None
    settings = [codec.get("configuration") for codec in codecs]
    shapes = [
        one["chunk_shape"]
        for one in settings
        if isinstance(one, dict) and isinstance(one.get("chunk_shape"), list)
    ]
    shape = [2 * n if type(n) is int and n > 0 else 2 for n in shapes[0]] if shapes else [4, 4]
    has_middle = any(codec.get("name") in _ARRAY_TO_BYTES for codec in codecs)
    document = array(shape, shape, *[LITTLE] * (not has_middle), *codecs)
    if "data_type" in example:
        fill = "" if example["data_type"] == "string" else 0
        document.update(data_type=example["data_type"], fill_value=example.get("fill_value", fill))
    return document
