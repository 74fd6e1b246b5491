"""Selections for the specimens' geometry, by the feature that an adapter declares for them."""

from numpy import s_

from shardcheck.protocol.selections import Points, Selection

_SHARD = [(row, column) for row in range(6) for column in range(8)]

# With inner chunks of 2x4. None names an element twice, so they serve for writes too.
DISTINCT: dict[str, tuple[str, list[Selection]]] = {
    "ranges": (
        "ranges within a chunk, across chunks and shards, and up to the edge",
        [
            s_[3:4, 5:7],
            s_[2:4, 4:8],
            s_[1:5, 2:7],
            s_[5:8, 7:12],
            s_[0:6, 0:8],
            s_[0:11, 3:4],
            s_[9:11, 12:14],
        ],
    ),
    "steps": (
        "steps smaller and larger than a chunk, which start inside one",
        [
            s_[1:11:2, 0:14:3],
            s_[0:11:5, 1:14:9],
            s_[0:6:2, 0:8:4],
            s_[1:10:3, 3:13],
            s_[7:8:20, 2:14:5],
        ],
    ),
    "integers": ("integers, which drop an axis", [s_[3, :], s_[:, 9], s_[10, 13], s_[7, 3:6]]),
    "lists": (
        "lists in any order, one of them a permutation of a whole shard",
        [
            ([3, 1, 2], [0, 5]),
            ([10, 0, 7, 1], [13, 2, 8, 3, 7]),
            ([5, 3, 1, 0, 2, 4], [7, 0, 6, 1, 5, 2, 4, 3]),
            ([1, 0], slice(0, 4)),
            (slice(1, 9), [9, 4]),
            ([4], [6]),
        ],
    ),
    "mixed": (
        "integers, lists and steps together",
        [(3, [6, 1, 12, 2]), ([8, 2, 3], 5), ([9, 0, 4], slice(1, 14, 4)), (slice(0, 11, 3), 8)],
    ),
    "points": (
        "points in any order, once as many as a shard has elements",
        [
            Points(((10, 13), (0, 0), (3, 5), (7, 2), (2, 4), (5, 8))),
            Points(tuple(_SHARD[step * 29 % 48] for step in range(48))),
            Points(((4, 1),)),
        ],
    ),
}

# For reads only. Some have a whole shard's or chunk's size without being all of it.
REPEATING: dict[str, list[Selection]] = {
    "lists": [
        ([2, 2, 9, 2], [5, 13, 5]),
        ([0, 0, 1, 1, 5, 5], [0, 1, 2, 3, 4, 5, 7, 7]),
        ([1, 1], slice(0, 4)),
    ],
    "mixed": [(6, [3, 3, 11])],
    "points": [Points(((1, 1), (9, 9), (1, 1), (1, 2))), Points(tuple(_SHARD[:24] * 2))],
}
