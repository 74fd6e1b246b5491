"""Fixtures to order."""

import hashlib
import itertools
import math
import os
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from shardcheck.audit.levels import levels, name_of
from shardcheck.cases.case import Case
from shardcheck.cases.format import STORE_FOLDER
from shardcheck.cases.save import save_cases
from shardcheck.errors import ShardcheckError
from shardcheck.protocol.data import Values
from shardcheck.recipes.build import Definition, build_with_twins
from shardcheck.recipes.faults.damage import DAMAGES, damage
from shardcheck.recipes.faults.shard_edit import InapplicableError
from shardcheck.recipes.recipe import Recipe
from shardcheck.tools.make.recipe import FROM_FLAGS, MOST_BYTES, recipe_for
from shardref import NeedsDraftError, ShardrefError
from shardref.core.versions import LATEST, RELEASED

MOST_COMBINATIONS = 1000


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
        for key in (*FROM_FLAGS, "metadata", "order", "layout", "empty", "values", "damage")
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
            recipe, size = recipe_for(options, spec, seed, room)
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
        damaged_recipe = replace(recipe, fault=damage(name, depth))
        purpose, clauses = (
            f"A fixture made to order, in which {DAMAGES[name].what}.",
            ("ruling.damage", DAMAGES[name].clause),
        )
        try:
            return build_with_twins(
                Definition(definition.id, purpose, clauses, damaged_recipe, "refusal")
            )
        except InapplicableError as error:
            problems.append(error)
    raise ShardcheckError(f"cannot apply {name}: {problems[-1]}")
