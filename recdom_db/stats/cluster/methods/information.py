"""The information statistic for presence and absence: join the two groups whose union gains the least information."""

import numpy as np
from scipy.special import xlogy

from recdom_db.model.arrays import Array
from recdom_db.model.grouping import Grouping
from recdom_db.model.profiles import Profiles
from recdom_db.stats.cluster.methods.agglomerate import agglomerate
from recdom_db.stats.cluster.methods.base import from_tree, presences
from recdom_db.stats.cluster.recipe import Recipe


def information(counts: Array, sizes: Array) -> Array:
    """I = Σ_j [N log N − a_j log a_j − (N − a_j) log(N − a_j)], for N sites of which a_j have attribute j.

    Lance and Williams (1968), The Computer Journal 11, 195.
    """
    size = np.asarray(sizes)[..., None]
    return np.asarray((xlogy(size, size) - xlogy(counts, counts) - xlogy(size - counts, size - counts)).sum(axis=-1))


def group(profiles: Profiles, recipe: Recipe) -> Grouping:
    counts = presences(profiles, recipe.method).copy()
    sizes = np.ones(len(profiles))

    def merge(a: int, b: int) -> Array:
        counts[a] += counts[b]
        sizes[a] += sizes[b]
        own = information(counts, sizes)
        return np.asarray(information(counts[a] + counts, sizes[a] + sizes) - own[a] - own).round(9)

    # Two single sites gain 2 log 2 for each attribute in which they differ. Rounding keeps equal gains tied.
    mismatches = counts @ (1 - counts).T
    costs = np.round(2 * np.log(2) * (mismatches + mismatches.T), 9)
    return from_tree(agglomerate(costs, merge), profiles, recipe)
