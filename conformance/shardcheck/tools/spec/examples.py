"""Feeding the specification's JSON examples to the reference."""

import json
import re
from dataclasses import dataclass, field

from shardcheck.recipes.metadata import LITTLE, Json, array
from shardref import ShardrefError, UnsupportedError, parse_metadata


@dataclass
class Outcome:
    """Remarks as (what, clauses, whether it fails the check)."""

    was_fed: bool = False
    remarks: list[tuple[str, tuple[str, ...], bool]] = field(default_factory=list)


def try_example(text: str, version: str) -> Outcome | None:
    """None if a literal block is not a JSON object, or is only a sketch of one."""
    if not text.lstrip().startswith("{") or re.search(r"\.\.\.|<\w+>", text):
        return None
    outcome, mended = Outcome(), re.sub(r",(\s*[}\]])", r"\1", text)
    try:
        example = json.loads(mended)
    except (ValueError, RecursionError) as error:
        outcome.remarks.append((f"this example is not JSON: {error}", (), True))
        return outcome
    if mended != text:
        outcome.remarks.append(
            ("known erratum: this example has trailing commas, which JSON forbids", (), False)
        )
    if (document := _as_array(example)) is not None:
        outcome.was_fed = True
        try:
            parse_metadata(document, version)
        except ShardrefError as error:
            # An example may well show an extension that is made up.
            is_fault = not isinstance(error, UnsupportedError) or "unknown member" in error.problem
            lead = (
                "the reference refuses this example"
                if is_fault
                else "the reference cannot check this example"
            )
            outcome.remarks.append(
                (
                    f"{lead}: {error.problem}",
                    (error.clause,) if error.clause and is_fault else (),
                    is_fault,
                )
            )
    return outcome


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
    has_middle = any(codec.get("name") in ("bytes", "sharding_indexed") for codec in codecs)
    return array(shape, shape, *[LITTLE] * (not has_middle), *codecs)
