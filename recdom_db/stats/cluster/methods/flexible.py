"""Lance and Williams's (1967) flexible strategy: d(h, a ∪ b) = (1 − β)/2 · (d(h, a) + d(h, b)) + β d(a, b)."""

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.grouping import Grouping
from recdom_db.model.profiles import Profiles
from recdom_db.stats.cluster.methods.agglomerate import agglomerate
from recdom_db.stats.cluster.methods.base import from_tree, square
from recdom_db.stats.cluster.recipe import Recipe


def group(profiles: Profiles, recipe: Recipe) -> Grouping:
    apart = square(profiles, recipe)

    def merge(a: int, b: int) -> Array:
        return np.asarray((1 - recipe.beta) / 2 * (apart[a] + apart[b]) + recipe.beta * apart[a, b])

    return from_tree(agglomerate(apart, merge), profiles, recipe)
