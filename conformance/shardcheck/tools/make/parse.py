"""The options of `make`, as people type them."""

import json
import re
from collections.abc import Sequence
from typing import Any

from shardcheck.audit.places import Box
from shardcheck.errors import ShardcheckError, unknown
from shardcheck.recipes import metadata as doc
from shardcheck.recipes.metadata import Json
from shardref import ORDERS, Layout

ShapeLike = str | int | Sequence[int]

_LAYOUTS: dict[str, dict[str, Any]] = {
    "compact": {},
    "gaps": {"gaps": (3, 5, 7)},
    "append-only": {"append_only": True},
    "shared-bytes": {"share_bytes": True},
    "stored-fill": {"store_fill": True},
}
_CODECS = ("bytes", "transpose", "crc32c", "gzip", "zstd", "blosc", "vlen-utf8")


def parse_shape(given: ShapeLike) -> tuple[int, ...]:
    """64,64 or 64x64 or (64, 64) or [64 64]. () has rank 0."""
    if not isinstance(given, str):
        given = str(given) if isinstance(given, int) else ",".join(map(str, given))
    words = [word for word in re.split(r"[\s,;xX*\u00d7]+", given.strip().strip("()[]")) if word]
    if not all(re.fullmatch("[0-9]{1,18}", word) for word in words):
        raise ShardcheckError(f"{given!r} is not a shape such as 64,64 or 64x64")
    if any(len(word) > 1 and word[0] == "0" for word in words):
        raise ShardcheckError(
            f"{given!r} seems to have thousands separators; write 1000, not 1,000"
        )
    return tuple(map(int, words))


def parse_fill(given: Any, data_type: str) -> Json:
    """A fill value as JSON spells it, or as Python does. Checking it is left to the reference."""
    if isinstance(given, str) and data_type != "string":
        words = {
            "nan": "NaN",
            "inf": "Infinity",
            "infinity": "Infinity",
            "true": True,
            "false": False,
        }
        words |= {"-inf": "-Infinity", "-infinity": "-Infinity"}
        text = given.strip()
        if text.lower() in words:
            return words[text.lower()]
        if "," in text or text.startswith("["):
            return [
                parse_fill(part.strip(' "'), data_type) for part in text.strip("()[]").split(",")
            ]
        for number in (int, float):
            try:
                return -0.0 if text == "-0" and "int" not in data_type else number(text)
            except ValueError:
                continue
        return text.strip('"')
    if isinstance(given, complex):
        given = (given.real, given.imag)
    if isinstance(given, tuple):
        return [parse_fill(part, data_type) for part in given]
    return (
        parse_fill(str(given), data_type)
        if isinstance(given, float) or hasattr(given, "dtype")
        else given
    )


def parse_codecs(given: str, itemsize: int) -> list[Json]:
    """Such as transpose:1:0,bytes:big,gzip:5,crc32c; or none; or the JSON list itself."""
    if given.lstrip().startswith(("[", "{")):
        try:
            parsed = json.loads(given)
        except (ValueError, RecursionError) as error:
            raise ShardcheckError(f"the codecs are not JSON: {error}") from None
        return parsed if isinstance(parsed, list) else [parsed]
    words = [word for word in re.split(r"[\s+]+|,(?!\d)", given.lower()) if word and word != "none"]
    return [_codec(*re.split("[:,=]", word), itemsize=itemsize) for word in words]


def _codec(name: str, *settings: str, itemsize: int) -> Json:
    if name not in _CODECS:
        raise unknown("codec", name, _CODECS)
    try:
        match name, settings:
            case "bytes", () | (_,):
                return doc.codec("bytes", endian=settings[0] if settings else "little")
            case "crc32c" | "vlen-utf8", ():
                return doc.CRC if name == "crc32c" else doc.VLEN
            case "transpose", (_, *_):
                return doc.transpose(*map(int, settings))
            case "gzip", () | (_,):
                return doc.gzip(*map(int, settings))
            case "zstd", () | (_,) | (_, "checksum"):
                return doc.zstd(*map(int, settings[:1]), *[True] * (len(settings) == 2))  # type: ignore[arg-type]
            case "blosc", _ if len(settings) <= 3:
                cname, level, shuffle = (*settings, *("lz4", "5", "shuffle")[len(settings) :])
                return doc.blosc(cname, shuffle, int(level), itemsize)
    except ValueError:
        pass
    forms = "bytes:big, transpose:1:0, gzip:5, zstd:3:checksum, blosc:lz4:5:shuffle"
    raise ShardcheckError(
        f"cannot read the settings of {':'.join([name, *settings])}; the forms are {forms}"
    )


def parse_layout(order: str, layout: str, seed: int) -> Layout:
    """A write order, and layouts joined by +."""
    if order not in ORDERS:
        raise unknown("write order", order, ORDERS)
    choices: dict[str, Any] = {}
    for name in layout.split("+"):
        if name not in _LAYOUTS:
            raise unknown("layout", name, _LAYOUTS)
        choices |= _LAYOUTS[name]
    return Layout(order, seed, **choices)


def parse_regions(given: str, shape: tuple[int, ...]) -> tuple[Box, ...]:
    """Such as 0:2,4:8 with more joined by +."""
    boxes = []
    for region in given.split("+"):
        spans = [
            re.fullmatch(r"\s*(\d*):(\d*)\s*", part) for part in region.strip("[] ").split(",")
        ]
        if len(spans) != len(shape) or not all(spans):
            forms = "none, some, shards, all, or ranges such as 0:2,4:8 with one for each axis"
            raise ShardcheckError(f"cannot read {given!r} as what is empty; give {forms}")
        boxes.append(tuple(slice(int(m[1] or 0), int(m[2]) if m[2] else None) for m in spans if m))
    return tuple(boxes)
