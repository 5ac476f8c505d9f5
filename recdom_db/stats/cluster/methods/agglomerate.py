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
    nearest, rows = costs.argmin(axis=1), np.arange(size)
    node, leaves, alive, merges = np.arange(size), np.ones(size), np.ones(size, bool), []
    for step in range(size - 1):
        first = int(np.where(alive, costs[rows, nearest], np.inf).argmin())
        a, b = sorted((first, int(nearest[first])))
        merges.append((*sorted(node[[a, b]]), costs[a, b], leaves[a] + leaves[b]))
        joined = merge(a, b)
        node[a], leaves[a], alive[b] = size + step, leaves[a] + leaves[b], False
        costs[a] = costs[:, a] = np.where(alive & (rows != a), joined, np.inf)
        costs[b] = costs[:, b] = np.inf
        # A union can be nearer to a third group than either part was, so those rows look again too.
        stale = alive & ((nearest == a) | (nearest == b) | (rows == a) | (costs[a] <= costs[rows, nearest]))
        nearest[stale] = costs[stale].argmin(axis=1)
    return np.array(merges, float).reshape(-1, 4)
