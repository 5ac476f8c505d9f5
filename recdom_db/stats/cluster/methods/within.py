"""Average linkage within groups: join the two groups whose union has the least mean distance between its members."""

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.grouping import Grouping
from recdom_db.model.profiles import Profiles
from recdom_db.stats.cluster.methods.agglomerate import agglomerate
from recdom_db.stats.cluster.methods.base import from_tree, square
from recdom_db.stats.cluster.recipe import Recipe


def group(profiles: Profiles, recipe: Recipe) -> Grouping:
    # Sums of distances: between each two groups, and inside each.
    between = square(profiles, recipe)
    inside = np.zeros(len(between))
    sizes = np.ones(len(between))

    def merge(a: int, b: int) -> Array:
        inside[a] += inside[b] + between[a, b]
        sizes[a] += sizes[b]
        between[a] = between[:, a] = between[a] + between[b]
        union = sizes[a] + sizes
        return np.asarray((inside[a] + inside + between[a]) / (union * (union - 1) / 2))

    return from_tree(agglomerate(between.copy(), merge), profiles, recipe)
