"""The number of groups, by a vote among five criteria."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.options import MethodOptions
from recdom_db.model.profiles import Profiles
from recdom_db.stats.distance.additive import filled
from recdom_db.stats.distance.distances import completed, distances
from recdom_db.stats.distance.ordination import principal_coordinates
from recdom_db.stats.distance.scaling import metric_of, term_weights

MOST_GROUPS = 10
VOTING_ROWS = 600
_REFERENCE_SETS = 20


def choose_groups(
    partition: Callable[[int], Array],
    profiles: Profiles,
    options: MethodOptions,
    most: int,
    heights: Array | None = None,
) -> tuple[int, list[dict[str, Any]]]:
    """The number with most votes, the smaller on a tie, and each criterion's vote."""
    from scipy.spatial.distance import squareform
    from sklearn.metrics import calinski_harabasz_score, davies_bouldin_score, silhouette_score

    rows = profiles.sample(VOTING_ROWS, options.seed)
    tried = {k: partition(k)[rows] for k in range(2, min(MOST_GROUPS, most, (len(rows) + 1) // 2) + 1)}
    tried = {k: labels for k, labels in tried.items() if 1 < len(np.unique(labels)) < len(rows)}
    if not tried:
        return 1, []
    sample, metric, weights = profiles.take(rows), metric_of(profiles, options), term_weights(profiles, options)
    apart = squareform(completed(distances(sample, metric, weights, options.joint_absences)))
    apart = np.sqrt(apart) if metric == "sqeuclidean" else apart
    as_they_are = "euclidean" in metric and weights is None and sample.present.all()
    points = filled(sample) if as_they_are else principal_coordinates(apart**2)[0][:, :30]
    votes = {
        "silhouette": max(tried, key=lambda k: silhouette_score(apart, tried[k], metric="precomputed")),
        "Calinski-Harabasz": max(tried, key=lambda k: calinski_harabasz_score(points, tried[k])),
        "Davies-Bouldin": min(tried, key=lambda k: davies_bouldin_score(points, tried[k])),
        "gap": gap_choice(points, max(tried), np.random.default_rng(options.seed)),
    }
    if heights is not None:
        votes["jump"] = max(tried, key=lambda k: heights[1 - k] - heights[-k])
    tally = Counter(votes.values())
    chosen = min(tally, key=lambda k: (-tally[k], k))
    return chosen, [{"criterion": name, "groups": k, "chosen": k == chosen} for name, k in votes.items()]


def gap_choice(points: Array, most: int, rng: np.random.Generator) -> int:
    """The least k with Gap(k) ≥ Gap(k + 1) − s(k + 1), on Ward's groups. It is the one criterion that can say 1.

    The reference is uniform over the box of the principal axes. Tibshirani, Walther and Hastie (2001), JRSS B 63.
    """
    from scipy.cluster.hierarchy import linkage

    def log_dispersions(table: Array) -> Array:
        # A Ward merge at height h adds h² / 2 to the sum of squares within groups.
        within = np.cumsum(linkage(table, "ward")[:, 2] ** 2 / 2)[::-1]
        return np.asarray(np.log(np.append(within, 0)[: most + 1] + 1e-12 * within[0]))

    centred = points - points.mean(axis=0)
    rotated = centred @ np.linalg.svd(centred, full_matrices=False)[2].T
    boxes = (rng.uniform(rotated.min(axis=0), rotated.max(axis=0), rotated.shape) for _ in range(_REFERENCE_SETS))
    reference = np.array([log_dispersions(box) for box in boxes])
    gap = reference.mean(axis=0) - log_dispersions(rotated)
    enough = gap[:-1] >= gap[1:] - reference.std(axis=0)[1:] * np.sqrt(1 + 1 / _REFERENCE_SETS)
    return int(enough.argmax()) + 1 if enough.any() else most
