"""The classical linkages, by fastcluster."""

from dataclasses import dataclass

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


@dataclass(frozen=True)
class _HandedOver:
    """fastcluster copies an array even when told that it may overwrite it. This is its own copy, at half the memory."""

    values: Array

    def __array__(self, dtype: object = None, copy: object = None) -> Array:
        return self.values


def tree(distances: Array, method: Method) -> Array:
    """Overwrites the distances. For the geometric methods they, and the heights, are squared Euclidean."""
    import fastcluster

    if method in GEOMETRIC:
        np.sqrt(distances, out=distances)
    merges: Array = fastcluster.linkage(_HandedOver(distances), str(method), preserve_input=False)
    if method in GEOMETRIC:
        merges[:, 2] **= 2
    return merges
