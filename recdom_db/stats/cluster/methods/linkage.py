"""The classical linkages."""

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.choices import Method
from recdom_db.model.grouping import Grouping
from recdom_db.model.profiles import Profiles
from recdom_db.stats.cluster.methods.base import condensed, from_tree
from recdom_db.stats.cluster.recipe import Recipe

GEOMETRIC = (Method.WARD, Method.CENTROID, Method.MEDIAN)


def group(profiles: Profiles, recipe: Recipe) -> Grouping:
    return from_tree(tree(condensed(profiles, recipe.measure), recipe.method), profiles, recipe)


def tree(distances: Array, method: Method) -> Array:
    """Overwrites the distances. For the geometric methods they, and the heights, are squared Euclidean."""
    from scipy.cluster.hierarchy import linkage

    if method in GEOMETRIC:
        np.sqrt(distances, out=distances)
    merges: Array = linkage(distances, str(method))  # type: ignore[arg-type]
    if method in GEOMETRIC:
        merges[:, 2] **= 2
    return merges
