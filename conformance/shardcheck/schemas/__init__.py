"""JSON Schemas for cases, protocol messages and reports."""

import json
import textwrap
from functools import cache
from pathlib import Path
from typing import Any

from shardcheck.errors import ShardcheckError

SCHEMAS = ("case", "request", "reply", "report")


def schema_text(name: str) -> str:
    """One of the schemas."""
    return Path(__file__).with_name(f"{name}.schema.json").read_text("utf-8")


@cache
def _validator(name: str) -> Any:
    from jsonschema import Draft202012Validator  # Slow to load, and a plain run never needs it.

    return Draft202012Validator(json.loads(schema_text(name)))


def check_against(name: str, content: Any, source: object) -> None:
    """Refuse content that does not fit a schema, and say where."""
    for error in _validator(name).iter_errors(content):
        problem = textwrap.shorten(error.message, 200)
        raise ShardcheckError(f"{source} is not a valid {name}: at {error.json_path}, {problem}")
