"""The classical linkages, by fastcluster."""

from dataclasses import dataclass

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.grouping import Grouping
from recdom_db.model.options import MethodOptions
from recdom_db.model.profiles import Profiles
from recdom_db.stats.cluster.methods.base import condensed, from_tree

GEOMETRIC = ("ward", "centroid", "median")


def group(profiles: Profiles, options: MethodOptions) -> Grouping:
    return from_tree(tree(condensed(profiles, options), str(options.method)), profiles, options)


@dataclass(frozen=True)
class _HandedOver:
    """fastcluster copies an array even when told that it may overwrite it. This is its own copy, at half the memory."""

    values: Array

    def __array__(self, dtype: object = None, copy: object = None) -> Array:
        return self.values


def tree(distances: Array, method: str) -> Array:
    """Overwrites the distances. For the geometric methods they, and the heights, are squared Euclidean."""
    import fastcluster

    if method in GEOMETRIC:
        np.sqrt(distances, out=distances)
    merges: Array = fastcluster.linkage(_HandedOver(distances), method, preserve_input=False)
    merges[:, 2] **= 2 if method in GEOMETRIC else 1
    return merges
