"""The model: a plain NumPy array that says what every request should give."""

from dataclasses import dataclass

import numpy as np

from shardcheck.audit.places import Box
from shardcheck.cases.case import Block, Request
from shardcheck.protocol.data import Values, to_bytes
from shardcheck.protocol.selections import completed, numpy_index, shape_of
from shardcheck.recipes.recipe import Recipe, Step, Write
from shardcheck.recipes.values import PATTERNS
from shardref.core.data_types import view
from shardref.core.representation import Representation


@dataclass
class Model:
    """An array's values, kept by NumPy indexing alone. No decoding ever feeds it."""

    array: Representation
    window: Box
    values: Values
    generation: int = 0

    @classmethod
    def of(cls, recipe: Recipe, array: Representation) -> "Model":
        """The values that a recipe's store starts with."""
        window = tuple(slice(0, n, 1) for n in array.shape)
        if recipe.window:
            window = tuple(slice(span.start, span.stop, 1) for span in recipe.window)
        like = array.with_shape(shape_of(window))
        source = "fill" if recipe.values is None else recipe.values
        values = PATTERNS[source](like, 0) if isinstance(source, str) else source.copy()
        for hole in recipe.holes:
            view(values, hole)[...] = array.fill_element()
        return cls(array, window, values)

    def perform(self, step: Step) -> Request:
        """Take a step, and return it as a request with its expected values."""
        selection = completed(step.selection, self.array.shape) if step.selection else self.window
        index = numpy_index(selection, tuple(span.start for span in self.window))
        if not isinstance(step, Write):
            return Request("read", Block(selection, to_bytes(self.values[index])))
        self.generation += 1
        if isinstance(step.values, str):
            like = self.array.with_shape(self.values.shape)
            new = PATTERNS[step.values](like, self.generation)[index]
        else:
            new = np.broadcast_to(step.values, shape_of(selection)).reshape(
                self.values[index].shape
            )
        self.values[index] = new
        after = Block(self.window, to_bytes(self.values))
        return Request("write", Block(selection, to_bytes(new)), after)
