"""What the methods share: their distances, their demands on the data, and the step from a tree to groups."""

from dataclasses import replace
from typing import Any

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.errors import RecdomError
from recdom_db.model.grouping import Grouping
from recdom_db.model.options import MethodOptions
from recdom_db.model.profiles import Profiles
from recdom_db.stats.cluster.methods.votes import choose_groups
from recdom_db.stats.cluster.trees import cut
from recdom_db.stats.distance.additive import filled
from recdom_db.stats.distance.distances import completed, distances
from recdom_db.stats.distance.scaling import is_binary, metric_of, term_weights

MOST_IN_SQUARE = 5_000


def condensed(profiles: Profiles, options: MethodOptions) -> Array:
    metric, weights = metric_of(profiles, options), term_weights(profiles, options)
    return completed(distances(profiles, metric, weights, options.joint_absences))


def square(profiles: Profiles, options: MethodOptions) -> Array:
    from scipy.spatial.distance import squareform

    require_at_most(profiles, options, MOST_IN_SQUARE)
    return np.asarray(squareform(condensed(profiles, options)))


def coordinates(profiles: Profiles, options: MethodOptions) -> Array:
    weights = term_weights(profiles, options)
    return filled(profiles) * (1.0 if weights is None else np.sqrt(weights))


def require_at_most(profiles: Profiles, options: MethodOptions, most: int) -> None:
    if len(profiles) > most:
        raise RecdomError(
            f"--method {options.method} takes at most {most:,} sites, and there are {len(profiles):,}. "
            "Use --method precision, kmeans or average."
        )


def presences(profiles: Profiles, options: MethodOptions) -> Array:
    """The values, for a method that needs presence and absence with no gaps."""
    binary = is_binary(profiles.values)
    if not binary.all():
        raise RecdomError(
            f'--method {options.method} is for yes/no surveys, and "{profiles.terms[binary.argmin()]}" is measured on '
            "a scale. Choose yes/no attributes with --on attributes --attribute NAME, or use --method divisive."
        )
    if not profiles.present.all():
        row, column = np.argwhere(~profiles.present)[0]
        raise RecdomError(
            f"--method {options.method} needs every answer, and {profiles.names[row]} has none for "
            f'"{profiles.terms[column]}". Fill it in, or use --method average --metric jaccard.'
        )
    require_at_most(profiles, options, MOST_IN_SQUARE)
    return profiles.values


def from_tree(tree: Array, profiles: Profiles, options: MethodOptions, **evidence: list[dict[str, Any]]) -> Grouping:
    """Cuts at --k, or where the vote says. Rows that are identical are never parted."""
    most = 1 + int(np.count_nonzero(tree[:, 2] > 0))
    if options.k:
        groups = min(options.k, most)
    else:
        groups, evidence["votes"] = choose_groups(lambda k: cut(tree, k), profiles, options, most, tree[:, 2])
    labels = cut(tree, groups)
    if options.reallocate:
        labels = _reallocated(labels, coordinates(profiles, options))
    origin = f"{options.method}{', reallocated' * options.reallocate}"
    return replace(Grouping.named(labels, origin, tree=tree), evidence=evidence)


def _reallocated(labels: Array, points: Array) -> Array:
    from sklearn.cluster import KMeans

    centres = np.array([points[labels == label].mean(axis=0) for label in range(labels.max() + 1)])
    return np.asarray(KMeans(len(centres), init=centres, n_init=1, tol=0).fit_predict(points))
