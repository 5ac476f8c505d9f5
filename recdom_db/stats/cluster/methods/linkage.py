"""The classical linkages."""

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.choices import Method, Metric
from recdom_db.model.grouping import Grouping
from recdom_db.model.profiles import Profiles
from recdom_db.stats.cluster.methods import neighbours
from recdom_db.stats.cluster.methods.base import condensed, coordinates, from_tree
from recdom_db.stats.cluster.recipe import Recipe
from recdom_db.stats.distance.distances import MOST_ROWS
from recdom_db.stats.distance.scaling import metric_of

GEOMETRIC = (Method.WARD, Method.CENTROID, Method.MEDIAN)


def group(profiles: Profiles, recipe: Recipe) -> Grouping:
    is_plain = metric_of(profiles, recipe.measure) is Metric.SQEUCLIDEAN and profiles.present.all()
    if recipe.method is Method.AVERAGE and is_plain and len(profiles) <= MOST_ROWS:
        points = coordinates(profiles, recipe.measure)
        if neighbours.suits(points):
            return from_tree(neighbours.average_linkage(points), profiles, recipe)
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
