"""Fixtures to order."""

import hashlib
import itertools
import json
import math
import os
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from shardcheck.audit.places import shard_counts
from shardcheck.building import documents as doc
from shardcheck.building import spelling
from shardcheck.building.cases import Definition, build_with_twins
from shardcheck.building.damage import DAMAGES, damage
from shardcheck.building.documents import Json
from shardcheck.building.levels import levels, name_of
from shardcheck.building.patterns import PATTERNS
from shardcheck.building.recipes import Recipe, scattered
from shardcheck.building.surgery import InapplicableError
from shardcheck.cases.folders import STORE_FOLDER
from shardcheck.cases.model import Case
from shardcheck.cases.saving import save_cases
from shardcheck.errors import ShardcheckError, unknown
from shardcheck.files import read_text
from shardcheck.inspection.comparing import check_fit, load_npy
from shardcheck.protocol.data import Values, is_text
from shardref import Metadata, NeedsDraftError, ShardrefError, parse_metadata
from shardref.core.codecs.sharding import Sharding
from shardref.core.data_types import parse_data_type
from shardref.core.versions import LATEST, RELEASED

MOST_COMBINATIONS = 1000
MOST_BYTES = 2**30
MOST_CHUNKS = 2**20
_FROM_FLAGS = (
    "shape",
    "shard",
    "inner",
    "data_type",
    "fill",
    "codecs",
    "before",
    "after",
    "index_location",
    "index_codecs",
    "keys",
)


@dataclass(frozen=True)
class Fixture:
    """A case that `make` wrote."""

    case: Case
    folder: Path

    @property
    def array(self) -> Path:
        """The Zarr array."""
        return self.folder / STORE_FOLDER

    @property
    def values(self) -> Values:
        """What it holds, or would without its damage."""
        return self.case.requests[0].block.values(self.case.data_type)


def make(
    folder: str | os.PathLike[str],
    *,
    shape: Any = None,
    shard: Any = None,
    inner: Any = None,
    data_type: Any = None,
    fill: Any = None,
    codecs: Any = None,
    before: Any = None,
    after: Any = None,
    index_location: Any = None,
    index_codecs: Any = None,
    keys: Any = None,
    metadata: Any = None,
    order: Any = "morton",
    layout: Any = "compact",
    seed: int = 0,
    empty: Any = "none",
    values: Any = "position",
    damage: Any = None,
    spec: str = RELEASED,
    name: str | None = None,
    force: bool = False,
) -> list[Fixture]:
    """Write fixtures as cases under `folder`, or into it if it is named as a zip.

    The options are those of `shardcheck make`. A list of values gives every combination, but a
    list of integers is a shape, and `inner` lists the levels of nesting. Twins are written too,
    and are not returned. Raises ShardcheckError, and then has written nothing.
    """
    given = dict(locals())
    choices = {
        key: _alternatives(given[key])
        for key in (*_FROM_FLAGS, "metadata", "order", "layout", "empty", "values", "damage")
    }
    nesting = [] if inner is None else [inner] if _is_one(inner) else list(inner)
    choices["inner"] = (
        list(
            itertools.product(
                *(re.split(r"\s+or\s+", x) if isinstance(x, str) else [x] for x in nesting)
            )
        )
        if nesting
        else [None]
    )
    if (count := math.prod(map(len, choices.values()))) > MOST_COMBINATIONS:
        raise ShardcheckError(
            f"that is {count:,} combinations, and the limit is {MOST_COMBINATIONS:,}"
        )
    if name is not None and not re.fullmatch("[a-z0-9][a-z0-9._-]{0,80}", name):
        raise ShardcheckError(
            f"the name {name!r} may hold only lower-case letters, digits, '.', '_' and '-'"
        )
    root, built, room = Path(folder), dict[str, list[Case]](), MOST_BYTES
    for combination in itertools.product(*choices.values()):
        options = dict(zip(choices, combination, strict=True))
        try:
            recipe, size = _recipe(options, spec, seed, room)
            cases = _build(recipe, options["damage"], _name(name, options, choices, recipe))
        except NeedsDraftError as error:
            raise ShardcheckError(
                f"{error.problem}. To write it all the same, pass --spec {LATEST}"
            ) from None
        except ShardrefError as error:
            raise ShardcheckError(f"that array is not possible: {error}") from None
        built[cases[-1].id], room = cases, room - size
    save_cases([case for cases in built.values() for case in cases], root, replace=force)
    return [Fixture(cases[-1], root / case_id) for case_id, cases in built.items()]


def _is_one(given: Any) -> bool:
    return not isinstance(given, list | tuple) or all(isinstance(item, int) for item in given)


def _alternatives(given: Any) -> list[Any]:
    return given if isinstance(given, list) and given and not _is_one(given) else [given]


def _recipe(options: dict[str, Any], spec: str, seed: int, room: int) -> tuple[Recipe, int]:
    source = options["values"]
    if not (isinstance(source, str) and source in PATTERNS):
        if isinstance(source, str) and not source.lower().endswith(".npy"):
            raise unknown("pattern (or .npy file)", source, PATTERNS)
        source = load_npy(source)
    document = (
        _given_document(options) if options["metadata"] is not None else _document(options, source)
    )
    metadata = parse_metadata(document, spec)
    size = _check_size(metadata, document, room)
    if not isinstance(source, str):
        check_fit(source, metadata.array)
        source = np.array(source, metadata.array.data_type)
    recipe = Recipe(
        document,
        layout=spelling.parse_layout(options["order"], options["layout"], seed),
        values=source,
    )
    if options["empty"] in ("some", "shards"):
        depth = len(list(levels(document))) if options["empty"] == "some" else 0
        return replace(recipe, holes=scattered(document, depth, every=3 if depth else 2)), size
    if options["empty"] == "all":
        return replace(recipe, values="fill"), size
    holes = (
        ()
        if options["empty"] == "none"
        else spelling.parse_regions(options["empty"], metadata.array.shape)
    )
    return replace(recipe, holes=holes), size


def _given_document(options: dict[str, Any]) -> Json:
    if clash := [key for key in _FROM_FLAGS if options[key] is not None]:
        raise ShardcheckError(
            f"the metadata already says all that {clash[0].replace('_', '-')} would"
        )
    if isinstance(options["metadata"], dict):
        return doc.unshared(options["metadata"])
    path = Path(options["metadata"])
    path = path / "zarr.json" if path.is_dir() else path
    try:  # Python's bare NaN and Infinity become the strings that the specification asks for.
        return json.loads(read_text(path), parse_constant=str)
    except (ValueError, RecursionError) as error:
        raise ShardcheckError(f"{path} is not JSON: {error}") from None


def _document(options: dict[str, Any], source: str | Values) -> Json:
    if options["shape"] is None and isinstance(source, str):
        raise ShardcheckError("give a shape, values in a .npy file, or a zarr.json to start from")
    if options["inner"] is None:
        raise ShardcheckError("give the inner chunk shape, as in --inner 8x8")
    shape = (
        source.shape
        if options["shape"] is None and not isinstance(source, str)
        else spelling.parse_shape(options["shape"])
    )
    data_type = options["data_type"] or (
        "uint16" if isinstance(source, str) else _type_name(source)
    )
    itemsize = parse_data_type(data_type).itemsize

    def chain(key: str, default: str = "") -> list[Json]:
        return spelling.parse_codecs(default if options[key] is None else options[key], itemsize)

    codecs = _with_middle(chain("codecs"), doc.VLEN if data_type == "string" else doc.LITTLE)
    index = _with_middle(chain("index_codecs", "crc32c"), doc.LITTLE)
    for chunk_shape in reversed(options["inner"]):
        codecs = [
            doc.sharding(
                spelling.parse_shape(chunk_shape),
                *codecs,
                index=index,
                at=options["index_location"] or "end",
            )
        ]
    encoding, separator = re.fullmatch(
        r"(.*?):?([./]?)", options["keys"] or "default/", re.S
    ).groups()  # type: ignore[union-attr]
    return doc.array(
        shape,
        [max(n, 1) for n in shape]
        if options["shard"] is None
        else spelling.parse_shape(options["shard"]),
        *chain("before"),
        *codecs,
        *chain("after"),
        data_type=data_type,
        fill=None if options["fill"] is None else spelling.parse_fill(options["fill"], data_type),
        chunk_key_encoding=doc.codec(encoding, **({"separator": separator} if separator else {})),
    )


def _type_name(values: Values) -> str:
    return (
        "string"
        if is_text(values.dtype)
        else f"r{8 * values.itemsize}"
        if values.dtype.kind == "V"
        else values.dtype.name
    )


def _with_middle(codecs: list[Json], middle: Json) -> list[Json]:
    """Supply the array-to-bytes codec, where it was left out."""
    names = [codec.get("name") if isinstance(codec, dict) else codec for codec in codecs]
    if any(name in ("bytes", "vlen-utf8", "sharding_indexed") for name in names):
        return codecs
    place = names.count("transpose")
    return [*codecs[:place], middle, *codecs[place:]]


def _check_size(metadata: Metadata, document: Json, room: int) -> int:
    """Fixtures are built in memory, in whole shards."""
    if not isinstance(metadata.codecs.array_to_bytes, Sharding):
        raise ShardcheckError("that array is not sharded")
    pairs = zip(metadata.grid.axes, shard_counts(metadata), strict=True)
    elements = math.prod(axis.span(count - 1).stop if count else 0 for axis, count in pairs)
    chunks = elements // math.prod(map(int, [*levels(document)][-1].configuration["chunk_shape"]))
    size = elements * metadata.array.data_type.itemsize
    if size > room or chunks > MOST_CHUNKS:
        limits = f"{MOST_BYTES:,} bytes in all, and {MOST_CHUNKS:,} chunks in an array"
        raise ShardcheckError(
            f"that is {size:,} bytes in {chunks:,} chunks; the limits are {limits}"
        )
    return size


def _name(
    name: str | None, options: dict[str, Any], choices: dict[str, list[Any]], recipe: Recipe
) -> str:
    """The name given, or one from the content; and then whatever varies."""
    source = recipe.values if isinstance(recipe.values, str | None) else recipe.values.tolist()
    content = repr((recipe.document, recipe.layout, recipe.holes, source, options["damage"]))
    mark = hashlib.sha256(content.encode(errors="replace")).hexdigest()[:6]
    varied = [options[key] for key in choices if len(choices[key]) > 1]
    if name and not varied:
        return name
    shape = "x".join(str(int(n)) for n in recipe.document["shape"]) or "scalar"
    words = [name] if name else [shape, name_of(recipe.document["data_type"])]
    words += [value for value in varied if isinstance(value, str) and value not in words]
    return f"{re.sub('[^a-z0-9._]+', '-', '-'.join(words).lower()).strip('-')[:100]}-{mark}"


def _build(recipe: Recipe, name: str | None, case_name: str) -> list[Case]:
    definition = Definition(
        f"made/{case_name}", "A fixture made to order.", ("sharding.entry",), recipe
    )
    if name in (None, "none"):
        return build_with_twins(definition)
    assert name
    problems = []
    for depth, _ in enumerate(
        levels(recipe.document)
    ):  # Some damage fits the innermost level only.
        spoilt = replace(recipe, fault=damage(name, depth))
        purpose, clauses = (
            f"A fixture made to order, in which {DAMAGES[name].what}.",
            ("ruling.damage", DAMAGES[name].clause),
        )
        try:
            return build_with_twins(Definition(definition.id, purpose, clauses, spoilt, "refusal"))
        except InapplicableError as error:
            problems.append(error)
    raise ShardcheckError(f"cannot apply {name}: {problems[-1]}")
