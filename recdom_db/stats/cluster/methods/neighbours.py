"""Average linkage of very many points, on squared Euclidean distances, with no table of them.

The mean squared distance between two groups is |c − c′|² + s + s′, for centroids c and mean squared radii s. So a
group's nearest is found in a k-d tree of (c, √s). A merger never brings a group nearer to a third than both its parts
were, so all pairs that are each other's nearest can merge at once (Murtagh 1983, Computer Journal 26, 354–359).
"""

import numpy as np

from recdom_db.model.arrays import Array

_LEAST_POINTS = 2000
_MOST_DIMENSIONS = 10
_LEAST_DISTINCT = 0.9


def suits(points: Array) -> bool:
    """A k-d tree is slow in many dimensions, and equal points merge only one pair at a time."""
    rows, dimensions = points.shape
    is_large = rows >= _LEAST_POINTS and dimensions <= _MOST_DIMENSIONS
    return bool(is_large and len(np.unique(points, axis=0)) >= _LEAST_DISTINCT * rows)


def average_linkage(points: Array) -> Array:
    """As scipy gives it: a row for each merger, with the two nodes, the height and the size."""
    nodes = np.arange(len(points))
    centroids = points.astype(float)
    radii = np.zeros(len(points))
    sizes = np.ones(len(points))
    rounds = []
    while len(nodes) > 1:
        first, second = _mutual_neighbours(centroids, radii)
        apart = ((centroids[first] - centroids[second]) ** 2).sum(axis=1)
        together = sizes[first] + sizes[second]
        rounds.append(np.column_stack([nodes[first], nodes[second], apart + radii[first] + radii[second], together]))
        share = sizes[second] / together
        centroids[first] += share[:, None] * (centroids[second] - centroids[first])
        radii[first] = (1 - share) * radii[first] + share * radii[second] + share * (1 - share) * apart
        sizes[first] = together
        nodes[first] = nodes.max() + 1 + np.arange(len(first))
        nodes, centroids, radii, sizes = (np.delete(each, second, axis=0) for each in (nodes, centroids, radii, sizes))
    return _by_height(np.vstack(rounds))


def _mutual_neighbours(centroids: Array, radii: Array) -> tuple[Array, Array]:
    """The closest pair is always one, even if ties make no two name each other."""
    from scipy.spatial import KDTree

    own = np.arange(len(radii))
    tree = KDTree(np.column_stack([centroids, np.sqrt(radii)]))
    distances, nearest = tree.query(np.column_stack([centroids, 0 * radii]), 2)
    rank = (np.asarray(nearest)[:, 0] == own).astype(int)
    other = np.asarray(nearest)[own, rank]
    first = np.flatnonzero((other[other] == own) & (own < other))
    if not len(first):
        first = np.array([(np.asarray(distances)[own, rank] ** 2 + radii).argmin()])
    return first, other[first]


def _by_height(merges: Array) -> Array:
    leaves = len(merges) + 1
    heights = np.zeros(2 * leaves - 1)
    for node, (first, second, height, _) in enumerate(merges.tolist(), leaves):
        heights[node] = max(height, heights[int(first)], heights[int(second)])  # Rounding must not put it below a part.
    merges[:, 2] = heights[leaves:]
    order = np.argsort(merges[:, 2], kind="stable")
    numbers = np.append(np.arange(leaves), leaves + np.argsort(order))
    merges[:, :2] = np.sort(numbers[merges[:, :2].astype(int)], axis=1)
    return np.asarray(merges[order])
