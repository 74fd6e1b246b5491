"""Writing a recipe's store with the reference."""

from dataclasses import replace

from shardcheck.audit.places import shard_counts
from shardcheck.building.model import Model
from shardcheck.building.patterns import position
from shardcheck.building.recipes import Files, Recipe
from shardcheck.files import format_json
from shardref import Array, MemoryStore, Metadata
from shardref.core.versions import LATEST


def write_store(recipe: Recipe, metadata: Metadata, model: Model) -> Files:
    """The valid store, before any fault."""
    store, text = MemoryStore(), (format_json(recipe.document) + "\n").encode()
    if recipe.values is not None:
        writing, values, selection = metadata, model.values, model.window
        if recipe.beyond_edge or (recipe.layout.store_fill and not recipe.window):
            # Write whole shards, as if the array reached their far edge.
            pairs = zip(metadata.grid.axes, shard_counts(metadata), strict=True)
            shape = tuple(axis.span(count - 1).stop if count else 0 for axis, count in pairs)
            writing = replace(metadata, array=metadata.array.with_shape(shape))
            values = position(writing.array, 5) if recipe.beyond_edge else writing.array.filled()
            values[(*selection, ...)] = model.values
            selection = ()
        if recipe.encoder:
            writing = replace(writing, codecs=recipe.encoder(writing.codecs))
        Array(store, text, writing, LATEST, recipe.layout, threads=1).write(values, selection)
    files: Files = {"zarr.json": text, **store.values}
    if recipe.edit:
        recipe.edit(files, metadata)
    return files
