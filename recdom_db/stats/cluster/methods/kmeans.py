"""k-means, by scikit-learn, from seeded restarts."""

from functools import cache

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.grouping import Grouping
from recdom_db.model.options import MethodOptions
from recdom_db.model.profiles import Profiles
from recdom_db.stats.cluster.methods.base import coordinates
from recdom_db.stats.cluster.methods.votes import choose_groups


def group(profiles: Profiles, options: MethodOptions) -> Grouping:
    from sklearn.cluster import KMeans

    points = coordinates(profiles, options)
    distinct, restarts = len(np.unique(points, axis=0)), 25 if len(points) <= 1000 else 5

    @cache
    def partition(groups: int) -> Array:
        return np.asarray(KMeans(min(groups, distinct), n_init=restarts, random_state=options.seed).fit_predict(points))

    groups, votes = (options.k, []) if options.k else choose_groups(partition, profiles, options, distinct)
    notes = () if profiles.present.all() else ("For k-means, a missing value is taken as its term's mean.",)
    return Grouping.named(partition(groups), "kmeans", evidence={"votes": votes}, notes=notes)
