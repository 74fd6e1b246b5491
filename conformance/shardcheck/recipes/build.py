"""Turning a definition into its case, with the twins that its refusals need."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from shardcheck.audit.levels import is_clipped, name_of
from shardcheck.cases.case import CORPUS_VERSION, Case, Expected, Request
from shardcheck.ledger.clauses import level_of
from shardcheck.recipes.metadata import dividing
from shardcheck.recipes.recipe import Recipe
from shardcheck.recipes.store import BuiltStore
from shardcheck.recipes.tags import needs_of, request_tags
from shardref import VERSIONS

_CLAUSES_BY_TAG = {
    "clipped": ("sharding.clipping", "sharding.rounds-up", "sharding.divides"),
    "nested": ("sharding.nesting",),
    # What the text leaves open can never be a `must`, whoever defines the case.
    "shared-bytes": ("ruling.shared-bytes",),
    "other-nan": ("ruling.nan-payload",),
    "dtype:raw": ("ruling.raw-fill",),
    "empty-selection": ("ruling.empty-selection",),
}


@dataclass(frozen=True)
class Definition:
    """A recipe, why it is there, and what it should come to where its shapes are allowed."""

    id: str
    purpose: str
    clauses: tuple[str, ...]
    recipe: Recipe
    expectation: str = "values"
    twin: str | None = None
    """For a refusal. If none is named, one is built from the recipe without its fault."""
    since: str = CORPUS_VERSION


def build_with_twins(definition: Definition) -> list[Case]:
    """The twins that a case needs and does not name, and last the case itself."""
    case, twins = build(definition), []
    sound = replace(definition.recipe, fault=None)
    like = replace(definition, clauses=("sharding.entry",), expectation="values", twin=None)
    if f"{case.id}-twin" in case.twins:
        purpose = f"The valid twin of {case.id}: the same, without its fault."
        twins += build_with_twins(
            replace(like, id=f"{case.id}-twin", purpose=purpose, recipe=sound)
        )
    if f"{case.id}-dividing" in case.twins:
        purpose = f"The twin of {case.id} that 1.0 allows: the same, with inner shapes that divide."
        recipe = replace(sound, document=dividing(sound.document), edit=None)
        twins.append(build(replace(like, id=f"{case.id}-dividing", purpose=purpose, recipe=recipe)))
    return [*twins, case]


def build(definition: Definition) -> Case:
    """One case."""
    built = BuiltStore.of(definition.recipe)
    requests = built.take(definition.recipe.steps)
    if definition.recipe.fault:
        built.apply_fault(definition.recipe.fault)
    return assemble(definition, built, requests)


def assemble(definition: Definition, built: BuiltStore, requests: Sequence[Request]) -> Case:
    """A case around a store and requests that exist already."""
    document, shape = definition.recipe.document, built.metadata.array.shape
    tags = {*built.tags, *request_tags(requests, shape, is_stored=len(built.files) > 1)}
    if tags & {"partial", "write", "http", "invalid-metadata", "built-sparse", "empty-axis"}:
        tags.discard("single-shard")
    implied = (name for tag, names in _CLAUSES_BY_TAG.items() if tag in tags for name in names)
    clauses = tuple(dict.fromkeys([*definition.clauses, *implied]))
    return Case(
        id=definition.id,
        purpose=definition.purpose,
        clauses=clauses,
        tags=tuple(sorted(tags)),
        needs=needs_of(tags),
        data_type=name_of(document["data_type"]),
        versions={v.name: _verdict(definition, clauses, v.must_divide) for v in VERSIONS},
        requests=tuple(requests),
        store=built.files,
        since=definition.since,
    )


def _verdict(definition: Definition, clauses: tuple[str, ...], must_divide: bool) -> Expected:
    if must_divide and is_clipped(definition.recipe.document):
        return Expected(False, "must", "refusal", f"{definition.id}-dividing")
    expectation = definition.expectation
    if expectation == "values" and "ruling.raw-fill" in clauses:
        expectation = "either"
    twin = definition.twin or f"{definition.id}-twin" if expectation == "refusal" else None
    return Expected(definition.recipe.fault is None, level_of(clauses), expectation, twin)
