"""Agglomeration under any criterion, for the linkages that no library has."""

from collections.abc import Callable

import numpy as np

from recdom_db.model.arrays import Array


def agglomerate(costs: Array, merge: Callable[[int, int], Array]) -> Array:
    """Joins the cheapest pair again and again. Ties go to the earliest rows.

    `merge(a, b)` puts the union in a's place and returns its cost against every place. `costs` is overwritten.
    """
    size = len(costs)
    np.fill_diagonal(costs, np.inf)
    rows = np.arange(size)
    nearest = costs.argmin(axis=1)
    node = np.arange(size)
    leaves = np.ones(size)
    alive = np.ones(size, bool)
    merges = []
    for step in range(size - 1):
        first = int(np.where(alive, costs[rows, nearest], np.inf).argmin())
        a, b = sorted((first, int(nearest[first])))
        merges.append((*sorted(node[[a, b]]), costs[a, b], leaves[a] + leaves[b]))
        joined = merge(a, b)
        node[a] = size + step
        leaves[a] += leaves[b]
        alive[b] = False
        costs[a] = costs[:, a] = np.where(alive & (rows != a), joined, np.inf)
        costs[b] = costs[:, b] = np.inf
        # A union can be nearer to a third group than either part was, so those rows look again too.
        stale = alive & ((nearest == a) | (nearest == b) | (rows == a) | (costs[a] <= costs[rows, nearest]))
        nearest[stale] = costs[stale].argmin(axis=1)
    return np.array(merges, float).reshape(-1, 4)
