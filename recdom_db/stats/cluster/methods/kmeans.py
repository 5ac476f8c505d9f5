"""k-means, by scikit-learn, from seeded restarts."""

from functools import cache

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.choices import Method
from recdom_db.model.grouping import Caveat, Grouping
from recdom_db.model.profiles import Profiles
from recdom_db.stats.cluster.methods.base import coordinates
from recdom_db.stats.cluster.methods.votes import choose_groups
from recdom_db.stats.cluster.recipe import Recipe

_RESTARTS = 25
"""One start often ends in a poor local optimum."""
_MANY_ROWS = 1000
_RESTARTS_WITH_MANY_ROWS = 5
"""Fewer, to keep down the time."""


def group(profiles: Profiles, recipe: Recipe) -> Grouping:
    from sklearn.cluster import KMeans

    points = coordinates(profiles, recipe.measure)
    distinct = len(np.unique(points, axis=0))
    restarts = _RESTARTS if len(points) <= _MANY_ROWS else _RESTARTS_WITH_MANY_ROWS

    @cache
    def partition(groups: int) -> Array:
        return np.asarray(KMeans(min(groups, distinct), n_init=restarts, random_state=recipe.seed).fit_predict(points))

    choice = choose_groups(partition, profiles, recipe, distinct)
    caveats = () if profiles.present.all() else (Caveat.GAPS_FILLED,)
    return Grouping.named(partition(choice.groups), Method.KMEANS, votes=choice.votes, caveats=caveats)
