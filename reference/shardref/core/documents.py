"""JSON, and the few shapes that members of `zarr.json` take.

Many JSON parsers turn every number into a float64. That changes fill values of int64 and uint64
above 2^53, and rounds those of float32 twice. A port needs the digits as they were written.
"""

import json
import re
from collections.abc import Collection
from decimal import Decimal, InvalidOperation
from typing import Any, NoReturn

from shardref.core.errors import InvalidMetadataError, LimitError, UnknownMemberError, brief

Json = Any
Shape = tuple[int, ...]

LONGEST = 2**63 - 1
_EXTENSION_NAME = re.compile(r"[a-z][a-z0-9_.-]+|[A-Za-z][A-Za-z0-9+.-]*:\S+")


class Number(Decimal):
    """A JSON number with a fraction or exponent, kept exact so that it is rounded only once."""

    def __repr__(self) -> str:
        return str(self)


NEGATIVE_ZERO = Number("-0")
"""`-0` is written like an integer, but Python's integers would lose its sign."""


def load_document(text: bytes) -> Json:
    """Parse strict JSON [core.document]. RFC 8259 lets a parser skip a byte order mark."""
    try:
        return json.loads(
            text.decode("utf-8-sig"),
            parse_float=Number,
            parse_int=_parse_int,
            parse_constant=_refuse_constant,
        )
    except RecursionError:
        raise LimitError("the JSON is nested too deeply to parse") from None
    except InvalidOperation:
        raise LimitError("the JSON holds a number with an enormous exponent") from None
    except ValueError as error:
        raise InvalidMetadataError(f"not JSON: {error}", "core.document") from None


def _parse_int(digits: str) -> int | Number:
    if len(digits) > 100:  # Python refuses to make an int of thousands of digits.
        return Number(digits)
    return NEGATIVE_ZERO if digits == "-0" else int(digits)


def _refuse_constant(word: str) -> NoReturn:
    raise ValueError(f'a bare {word} has to be written as the string "{word}"')


def refuse(name: str, wanted: str, value: Json, clause: str) -> NoReturn:
    """Say that a member holds the wrong thing."""
    raise InvalidMetadataError(f"{name} must be {wanted}, not {brief(value)}", clause)


def check_members(
    value: Json, name: str, clause: str, required: Collection[str], optional: Collection[str] = ()
) -> None:
    """Check that an object has its required members, and no unknown one that matters."""
    if not isinstance(value, dict):
        refuse(name, "an object", value, clause)
    for member in required:
        if member not in value:
            raise InvalidMetadataError(f"{name} lacks its required member {member!r}", clause)
    for member, content in value.items():
        if member not in required and member not in optional and not may_ignore(content):
            problem = f"{name} has the unknown member {brief(member)}"
            raise UnknownMemberError(problem, "core.must-understand")


def may_ignore(value: Json) -> bool:
    """Whether something unknown says that it can be passed over [core.must-understand]."""
    return isinstance(value, dict) and value.get("must_understand") is False


def parse_extension(value: Json, name: str) -> tuple[str, dict[str, Json]]:
    """The name and configuration of an extension, in either form [core.short-hand]."""
    if isinstance(value, str):
        value = {"name": value}
    clause = "core.extension-object"
    check_members(value, name, clause, ["name"], ["configuration", "must_understand"])
    configuration = value.get("configuration", {})
    if not isinstance(value["name"], str) or not _EXTENSION_NAME.fullmatch(value["name"]):
        refuse(f"the name of {name}", "a lower-case word or a URI", value["name"], clause)
    if not isinstance(configuration, dict):
        refuse(f"the configuration of {name}", "an object", configuration, clause)
    if not isinstance(value.get("must_understand", True), bool):
        refuse("must_understand", "true or false", value["must_understand"], clause)
    return value["name"], configuration


def parse_integer(value: Json, name: str, clause: str, least: int, most: int = LONGEST) -> int:
    """An integer in a range. JSON has one kind of number, so 2.0 counts; `true` does not."""
    is_number = isinstance(value, int | float | Decimal) and not isinstance(value, bool)
    if is_number and most == LONGEST < value:
        raise LimitError(f"{name} is {brief(value)}, which does not fit in 63 bits")
    if not (is_number and least <= value <= most and value == int(value)):
        bounds = f"of at least {least}" if most == LONGEST else f"from {least} to {most}"
        refuse(name, str(least) if least == most else f"an integer {bounds}", value, clause)
    return int(value)


def parse_integers(value: Json, name: str, clause: str, least: int) -> Shape:
    """A list of integers, such as a shape."""
    if not isinstance(value, list):
        refuse(name, "a list of integers", value, clause)
    return tuple(parse_integer(item, f"each entry of {name}", clause, least) for item in value)


def parse_choice(value: Json, name: str, clause: str, choices: Collection[str]) -> str:
    """One of a few strings."""
    if not isinstance(value, str) or value not in choices:
        refuse(name, " or ".join(map(repr, choices)), value, clause)
    return value
