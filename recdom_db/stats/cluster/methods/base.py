"""What the methods share: their distances, their demands on the data, and the step from a tree to groups."""

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.choices import Method
from recdom_db.model.grouping import Grouping
from recdom_db.model.profiles import Profiles
from recdom_db.model.refusals import Refusal, Why
from recdom_db.stats.cluster.methods.votes import choose_groups
from recdom_db.stats.cluster.recipe import Recipe
from recdom_db.stats.cluster.trees import cut
from recdom_db.stats.distance.additive import filled
from recdom_db.stats.distance.distances import completed, measured
from recdom_db.stats.distance.measure import Measure
from recdom_db.stats.distance.scaling import is_binary, term_weights

MOST_IN_SQUARE = 5_000
"""For the methods that hold every distance twice over, in a square. At this size it takes 200 MB."""


def condensed(profiles: Profiles, measure: Measure) -> Array:
    """The distances of already scaled profiles, with none missing."""
    return completed(measured(profiles, measure))


def square(profiles: Profiles, recipe: Recipe) -> Array:
    from scipy.spatial.distance import squareform

    require_at_most(profiles, recipe.method, MOST_IN_SQUARE)
    return np.asarray(squareform(condensed(profiles, recipe.measure)))


def coordinates(profiles: Profiles, measure: Measure) -> Array:
    """The rows as points, whose squared distances are the weighted ones if nothing is missing."""
    weights = term_weights(profiles, measure)
    return filled(profiles) * (1.0 if weights is None else np.sqrt(weights))


def require_at_most(profiles: Profiles, method: Method, most: int) -> None:
    if len(profiles) > most:
        raise Refusal(Why.TOO_MANY_SITES, method=method, most=most, sites=len(profiles))


def presences(profiles: Profiles, method: Method) -> Array:
    """The values, for a method that needs presence and absence with no gaps."""
    binary = is_binary(profiles.values)
    if not binary.all():
        raise Refusal(Why.METHOD_NEEDS_PRESENCES, method=method, term=profiles.terms[binary.argmin()])
    if not profiles.present.all():
        row, column = np.argwhere(~profiles.present)[0]
        raise Refusal(
            Why.METHOD_NEEDS_EVERY_ANSWER, method=method, site=profiles.names[row], term=profiles.terms[column]
        )
    require_at_most(profiles, method, MOST_IN_SQUARE)
    return profiles.values


def from_tree(tree: Array, profiles: Profiles, recipe: Recipe) -> Grouping:
    """Cuts into the recipe's k groups, or where the vote says. Rows that are identical are never parted."""
    heights = tree[:, 2]
    most = 1 + int(np.count_nonzero(heights > 0))
    choice = choose_groups(lambda k: cut(tree, k), profiles, recipe, most, heights)
    labels = cut(tree, min(choice.groups, most))
    if recipe.reallocate:
        labels = _reallocated(labels, coordinates(profiles, recipe.measure))
    return Grouping.named(labels, recipe.method, reallocated=recipe.reallocate, tree=tree, votes=choice.votes)


def _reallocated(labels: Array, points: Array) -> Array:
    from sklearn.cluster import KMeans

    centres = np.array([points[labels == label].mean(axis=0) for label in range(labels.max() + 1)])
    return np.asarray(KMeans(len(centres), init=centres, n_init=1, tol=0).fit_predict(points))
