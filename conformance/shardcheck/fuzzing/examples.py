"""Strategies for whole cases: a store, what is asked of it, and what should come of that."""

from dataclasses import replace

from hypothesis import reject
from hypothesis import strategies as st

from shardcheck.building.cases import Definition, build
from shardcheck.building.damage import DAMAGES, damage
from shardcheck.building.documents import Json, unshared
from shardcheck.building.levels import is_clipped, levels
from shardcheck.building.recipes import Read, Recipe, Write, scattered
from shardcheck.building.surgery import InapplicableError
from shardcheck.cases.model import Case
from shardcheck.families.faults import IN_THE_CODEC, UNRECOGNISED
from shardcheck.fuzzing.arrays import EVERYTHING, chance, documents, layouts, one_of
from shardcheck.fuzzing.requests import reads, steps, writes
from shardcheck.protocol.identity import Capabilities

EXAMPLE_ID = "fuzz/example"
_STORED = ("position", "position", "position", "noise", "extremes", "striped")
# Those that are faults in any document.
_MISWRITTEN = {
    **UNRECOGNISED,
    **{
        name: IN_THE_CODEC[name]
        for name in (
            "no-codecs",
            "no-index-codecs",
            "chunk-rank-high",
            "index-gzip",
            "location-middle",
        )
    },
}
_ENTRY_DAMAGE = (
    "offset-past-end",
    "overflowing-entry",
    "empty-offset-only",
    "zero-bytes",
    "shorter-than-index",
)
_LOSSY_DAMAGE = ("cut-short", "no-index", "changed-entry", "offset-past-end", "shorter-than-index")


@st.composite
def stores(draw: st.DrawFn, document: Json) -> Recipe:
    """A valid store for a document, in any layout and with holes at any level."""
    layout = draw(layouts())
    recipe = Recipe(
        document, layout=layout, values="striped" if layout.share_bytes else one_of(draw, _STORED)
    )
    if chance(draw, 2):
        depth = draw(st.integers(0, len(list(levels(document)))))
        holes = scattered(
            document, depth, every=draw(st.integers(2, 4)), first=draw(st.integers(0, 1))
        )
        recipe = replace(recipe, holes=holes)
    return replace(recipe, beyond_edge=chance(draw, 6))


@st.composite
def definitions(draw: st.DrawFn, capabilities: Capabilities = EVERYTHING) -> Definition:
    """Reads, writes, updates, clipped shapes, invalid metadata and damage."""
    kinds = ["read"] * 4 + ["clipped"] * 2 + ["damaged"] * 3 + ["miswritten"]
    kind = one_of(
        draw, kinds + ["write", "write", "update", "update", "update"] * capabilities.has("write")
    )
    clipped = True if kind == "clipped" else False if kind in ("damaged", "miswritten") else None
    document = draw(documents(capabilities, clipped))
    recipe, shape = draw(stores(document)), tuple(document["shape"])
    clauses = ["sharding.entry"]
    if kind == "damaged":
        return _damaged(draw, recipe, capabilities)
    if kind in ("clipped", "miswritten"):
        is_write = capabilities.has("write") and chance(draw, 2)
        values = None if is_write or chance(draw, 4) else recipe.values
        recipe = replace(recipe, values=values, steps=(Write() if is_write else Read(),))
    elif kind == "read":
        parts = draw(st.lists(reads(shape, capabilities), min_size=1, max_size=3))
        if capabilities.has("http") and chance(draw, 8):
            parts = [replace(part, http=True) for part in parts]
        recipe = replace(recipe, steps=(*parts, *[Read()] * draw(st.booleans())))
    else:
        taken = (*draw(steps(shape, capabilities, 3)), draw(writes(shape, capabilities)))
        recipe = replace(
            recipe,
            values=None if kind == "write" else recipe.values,
            steps=(*taken, *[Read()] * draw(st.booleans())),
        )
        clauses.append("core.encoding")
    if kind != "miswritten":
        what = "Clipped shapes" if is_clipped(document) else "Requests"
        return Definition(
            EXAMPLE_ID, f"{what} that a random search came upon.", tuple(clauses), recipe
        )
    name = one_of(
        draw,
        [name for name in _MISWRITTEN if name != "index-gzip" or capabilities.has("codec:gzip")],
    )
    wrong = _MISWRITTEN[name]
    cited = (wrong.clause, *["ruling.invalid-metadata"] * (name not in UNRECOGNISED))
    recipe = replace(recipe, fault=wrong.fault(name))
    return Definition(EXAMPLE_ID, f"The metadata has {wrong.what}.", cited, recipe, "refusal")


@st.composite
def cases(draw: st.DrawFn, capabilities: Capabilities = EVERYTHING) -> Case:
    """A whole case, as the corpus holds them, but with no twin."""
    try:
        return build(draw(definitions(capabilities)))
    except InapplicableError:
        reject()


def _damaged(draw: st.DrawFn, recipe: Recipe, capabilities: Capabilities) -> Definition:
    # The array is one whole shard, because a refusal is owed only for what is read whole.
    document = unshared(recipe.document)
    grid = document["chunk_grid"]["configuration"]
    shape = tuple(
        cut[0] if isinstance(cut, list) else cut
        for cut in grid.get("chunk_shapes", grid.get("chunk_shape"))
    )
    document["shape"] = list(shape)
    recipe = Recipe(document, layout=replace(recipe.layout, share_bytes=False, inner=None))
    depth = draw(st.integers(0, len(list(levels(document))) - 1))
    way = one_of(draw, ["whole"] * 4 + ["part"] + ["update"] * capabilities.has("write"))
    names = {"whole": tuple(DAMAGES), "part": _ENTRY_DAMAGE, "update": _LOSSY_DAMAGE}[way]
    ruling, expectation = "ruling.damage", "refusal"
    if way == "part":
        recipe = replace(recipe, steps=(draw(reads(shape, capabilities)),))
        ruling, expectation = "ruling.beside-damage", "either"
    top = next(levels(document))
    counts = [
        min(lengths) // n
        for lengths, n in zip(top.lengths, top.configuration["chunk_shape"], strict=True)
    ]
    if way == "update" and max(counts, default=1) > 2 and not recipe.layout.store_fill:
        # The first chunk is neither the damaged one nor the only other.
        recipe = replace(recipe, steps=(Write(tuple(slice(0, 1) for _ in shape)),))
        ruling, depth = "ruling.damaged-update", 0
    # Most kinds of damage need something of the array, so take the first that fits.
    first = draw(st.integers(0, len(names) - 1))
    for name in (*names[first:], *names[:first]):
        purpose = f"In an array that a random search came upon, {DAMAGES[name].what}."
        spoilt = replace(recipe, fault=damage(name, depth))
        definition = Definition(
            EXAMPLE_ID, purpose, (ruling, DAMAGES[name].clause), spoilt, expectation
        )
        try:
            build(definition)
        except InapplicableError:
            continue
        return definition
    reject()
