"""The classical linkages, by fastcluster."""

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.grouping import Grouping
from recdom_db.model.options import MethodOptions
from recdom_db.model.profiles import Profiles
from recdom_db.stats.methods.base import condensed, from_tree

GEOMETRIC = ("ward", "centroid", "median")


def group(profiles: Profiles, options: MethodOptions) -> Grouping:
    return from_tree(tree(condensed(profiles, options), str(options.method)), profiles, options)


def tree(distances: Array, method: str) -> Array:
    """Overwrites the distances. For the geometric methods they, and the heights, are squared Euclidean."""
    import fastcluster

    if method in GEOMETRIC:
        np.sqrt(distances, out=distances)
    merges: Array = fastcluster.linkage(distances, method, preserve_input=False)
    merges[:, 2] **= 2 if method in GEOMETRIC else 1
    return merges
