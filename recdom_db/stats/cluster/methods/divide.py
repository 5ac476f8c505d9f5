"""Division under any criterion, recorded as a tree so that it is cut and drawn like the others."""

import heapq
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from recdom_db.model.arrays import Array


@dataclass(frozen=True)
class Split:
    gain: float
    side: Array
    """Which of the group's rows go to one side."""
    attribute: int = -1
    """For a monothetic method, the column that decides."""


def divide(size: int, best_split: Callable[[Array], Split | None]) -> tuple[Array, list[tuple[Array, Split]]]:
    """Always divides the group that gains most. Returns the tree, and the divisions in order with their rows."""
    waiting: list[tuple[float, int, Array, Split]] = []
    divisions: list[tuple[Array, Split]] = []

    def consider(rows: Array) -> None:
        if len(rows) > 1:
            split = best_split(rows) or Split(0.0, np.arange(len(rows)) < len(rows) // 2)
            # To nine figures, so that rounding error breaks no tie, in any unit.
            heapq.heappush(waiting, (-float(f"{split.gain:.9g}"), int(rows[0]), rows, split))

    consider(np.arange(size))
    while waiting:
        _, _, rows, split = heapq.heappop(waiting)
        divisions.append((rows, split))
        consider(rows[split.side])
        consider(rows[~split.side])
    return _as_merges(divisions, size), divisions


def _as_merges(divisions: list[tuple[Array, Split]], size: int) -> Array:
    """The divisions undone from last to first, each at the height of its gain."""
    node = np.arange(size)
    merges = []
    for step, (rows, split) in enumerate(reversed(divisions)):
        children = sorted((node[rows[split.side][0]], node[rows[~split.side][0]]))
        merges.append((*children, split.gain, len(rows)))
        node[rows] = size + step
    return np.array(merges, float).reshape(-1, 4)
