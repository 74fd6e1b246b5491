"""Selections: on the wire, in Python, and what they mean by NumPy's indexing."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Points:
    """Single elements, each given by all its coordinates."""

    coordinates: tuple[tuple[int, ...], ...]

    def per_axis(self, rank: int) -> tuple[Any, ...]:
        """One array of coordinates for each axis, as NumPy's advanced indexing takes them."""
        return tuple(np.array(self.coordinates, np.int64).reshape(-1, rank).T)


Axes = tuple[slice | int | list[int], ...]
"""An entry for each axis. Lists are orthogonal, and an integer drops its axis."""
Selection = Axes | Points


def from_wire(message: Mapping[str, Any]) -> Selection:
    """The selection of a request."""
    if "points" in message:
        return Points(tuple(map(tuple, message["points"])))
    return tuple(
        slice(entry["start"], entry["stop"], entry["step"]) if isinstance(entry, dict) else entry
        for entry in message["selection"]
    )


def to_wire(selection: Selection) -> dict[str, Any]:
    """The fields of a request that say what it selects."""
    fields: dict[str, Any]
    if isinstance(selection, Points):
        fields = {"points": [list(point) for point in selection.coordinates]}
    else:
        entries = [
            {"start": x.start, "stop": x.stop, "step": x.step} if isinstance(x, slice) else x
            for x in selection
        ]
        fields = {"selection": entries}
    return {**fields, "shape": list(shape_of(selection))}


def completed(selection: Selection, shape: tuple[int, ...]) -> Selection:
    """Spell out omitted axes and the omitted fields of ranges."""
    if isinstance(selection, Points):
        return selection
    padded = (*selection, *[slice(None)] * (len(shape) - len(selection)))
    pairs = zip(padded, shape, strict=True)
    return tuple(slice(*x.indices(length)) if isinstance(x, slice) else x for x, length in pairs)


def elements(entry: slice | int | list[int]) -> range | list[int]:
    """The coordinates that one axis's entry names."""
    if isinstance(entry, slice):
        return range(entry.start, entry.stop, entry.step)
    return [entry] if isinstance(entry, int) else entry


def shape_of(selection: Selection) -> tuple[int, ...]:
    """The shape of the selected values."""
    if isinstance(selection, Points):
        return (len(selection.coordinates),)
    return tuple(len(elements(entry)) for entry in selection if not isinstance(entry, int))


def features_of(selection: Selection) -> set[str]:
    """What an adapter has to declare before it is sent this selection."""
    if isinstance(selection, Points):
        return {"points"}
    kinds = {"integer" for entry in selection if isinstance(entry, int)}
    kinds |= {"list" for entry in selection if isinstance(entry, list)}
    return kinds | {"step" for entry in selection if isinstance(entry, slice) and entry.step > 1}


def numpy_index(selection: Selection, origin: tuple[int, ...]) -> Any:
    """Index an array that starts at `origin`. Integers keep their axis, so reshape the result."""
    if isinstance(selection, Points):
        axes = selection.per_axis(len(origin))
        return tuple(axis - start for axis, start in zip(axes, origin, strict=True))
    pairs = zip(selection, origin, strict=True)
    return (*np.ix_(*(np.array(elements(x), np.int64) - start for x, start in pairs)), ...)


def element_at(selection: Selection, place: tuple[int, ...]) -> tuple[int, ...]:
    """The array coordinates of one of the selected values."""
    if isinstance(selection, Points):
        return selection.coordinates[place[0]]
    places = iter(place)
    return tuple(x if isinstance(x, int) else elements(x)[next(places)] for x in selection)


def describe(selection: Selection) -> str:
    """A selection much as Python would spell it."""

    def axis(entry: slice | int | list[int]) -> str:
        if isinstance(entry, slice):
            return f"{entry.start}:{entry.stop}" + (f":{entry.step}" if entry.step > 1 else "")
        return str(entry)

    if isinstance(selection, Points):
        text = f"points {[list(point) for point in selection.coordinates]}"
    else:
        text = f"[{', '.join(map(axis, selection))}]"
    return text if len(text) <= 80 else text[:76] + " ...]"


def arguments(selection: Selection) -> dict[str, Any]:
    """A selection as the reference takes it."""
    if isinstance(selection, Points):
        return {"points": selection.coordinates}
    return {"selection": selection}
