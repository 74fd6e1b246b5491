"""Turning a definition into its case, with the twins that its refusals need."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

from shardcheck.audit.arrays import array_faults
from shardcheck.audit.places import shard_counts
from shardcheck.building.costs import least_cost
from shardcheck.building.levels import dividing, is_clipped, name_of
from shardcheck.building.model import Model
from shardcheck.building.recipes import Files, Read, Recipe
from shardcheck.building.stores import write_store
from shardcheck.building.surgery import InapplicableError
from shardcheck.building.tags import (
    codec_tags,
    document_tags,
    layout_tags,
    near_fill_tags,
    needs_of,
    request_tags,
)
from shardcheck.cases.model import CORPUS_VERSION, Case, Request, Verdict
from shardcheck.cases.stores import CaseStore
from shardcheck.spec.ledger import level_of
from shardref import VERSIONS, Metadata, parse_metadata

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
        twins += build_with_twins(replace(like, id=f"{case.id}-twin", purpose=purpose, recipe=sound))
    if f"{case.id}-dividing" in case.twins:
        purpose = f"The twin of {case.id} that 1.0 allows: the same, with inner shapes that divide."
        recipe = replace(sound, document=dividing(sound.document), edit=None)
        twins.append(build(replace(like, id=f"{case.id}-dividing", purpose=purpose, recipe=recipe)))
    return [*twins, case]


def build(definition: Definition) -> Case:
    """One case."""
    recipe = definition.recipe
    metadata = parse_metadata(recipe.document, layout=recipe.layout)
    model = Model.of(recipe, metadata.array)
    files = write_store(recipe, metadata, model)
    tags = _store_tags(recipe, metadata, files)
    requests = []
    for step in recipe.steps:
        request = model.perform(step)
        if isinstance(step, Read) and step.http:
            request = replace(request, http=least_cost(files, metadata, request.block.selection))
        if request.op == "write":
            tags |= near_fill_tags(model.values, metadata.array)
        requests.append(request)
    if recipe.fault:
        recipe.fault.apply(files, metadata)
        is_damage = recipe.fault.name.startswith("damage:")
        if is_damage and not array_faults(CaseStore(files), metadata):
            raise InapplicableError("nobody could detect that damage in this array")
        tags |= {recipe.fault.name, "damaged" if is_damage else "invalid-metadata"}
    return assemble(definition, files, requests, tags)


def assemble(
    definition: Definition, files: Files, requests: Iterable[Request], given: Iterable[str]
) -> Case:
    """A case around a store and requests that exist already."""
    recipe, requests = definition.recipe, tuple(requests)
    shape = tuple(map(int, recipe.document["shape"]))
    tags = {*given, *recipe.tags, *document_tags(recipe.document)}
    tags |= set(request_tags(requests, shape, is_stored=len(files) > 1))
    if "invalid-metadata" in tags:
        tags |= codec_tags(str(files["zarr.json"]))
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
        data_type=name_of(recipe.document["data_type"]),
        versions={v.name: _verdict(definition, clauses, v.must_divide) for v in VERSIONS},
        requests=requests,
        store=files,
        since=definition.since,
    )


def _store_tags(recipe: Recipe, metadata: Metadata, files: Files) -> set[str]:
    shape, counts = metadata.array.shape, shard_counts(metadata)
    ends = [axis.span(n - 1).stop if n else 0 for axis, n in zip(metadata.grid.axes, counts, strict=True)]
    facts = {
        "overhang": tuple(ends) != shape,
        "beyond-edge": recipe.beyond_edge and tuple(ends) != shape,
        "empty-chunks": recipe.holes,
        "absent-shard": len(files) - 1 < math.prod(counts),
        "built-sparse": not all(isinstance(value, bytes) for value in files.values()),
        # One stored shard that is the whole array, read whole: all that a bare codec can do.
        "single-shard": math.prod(counts) == 1 == len(files) - 1 and tuple(ends) == shape,
    }
    layout = None if recipe.values is None else recipe.layout
    return {tag for tag, holds in facts.items() if holds} | layout_tags(layout)


def _verdict(definition: Definition, clauses: tuple[str, ...], must_divide: bool) -> Verdict:
    if must_divide and is_clipped(definition.recipe.document):
        return Verdict(False, "must", "refusal", f"{definition.id}-dividing")
    expectation = definition.expectation
    if expectation == "values" and "ruling.raw-fill" in clauses:
        expectation = "either"
    twin = definition.twin or f"{definition.id}-twin" if expectation == "refusal" else None
    return Verdict(definition.recipe.fault is None, level_of(clauses), expectation, twin)
