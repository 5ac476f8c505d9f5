"""The number of groups, by a vote among five criteria."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.choices import Metric
from recdom_db.model.codes import Criterion
from recdom_db.model.grouping import Vote
from recdom_db.model.profiles import Profiles
from recdom_db.stats.cluster.recipe import Recipe
from recdom_db.stats.distance.additive import filled
from recdom_db.stats.distance.distances import completed, measured
from recdom_db.stats.distance.measure import Measure
from recdom_db.stats.distance.ordination import principal_coordinates
from recdom_db.stats.distance.scaling import metric_of

MOST_GROUPS = 10
"""Each number up to this is tried. More groups than that have to be asked for."""
VOTING_ROWS = 600
"""The criteria need every distance, so past this size they judge a seeded sample."""
_MOST_AXES = 30
"""Principal coordinates kept for the criteria that need points. Later ones add time, and little distance."""
_REFERENCE_SETS = 20
"""For the gap statistic. Each costs a tree, and its rule allows for how few they are."""


class Choice(NamedTuple):
    groups: int
    votes: tuple[Vote, ...] = ()


def choose_groups(
    partition: Callable[[int], Array], profiles: Profiles, recipe: Recipe, most: int, heights: Array | None = None
) -> Choice:
    """The recipe's k or, if it has none, the number with most votes, the smaller on a tie.

    `partition(k)` gives the method's labels for k groups. With a tree's `heights`, their largest jump has a vote too.
    """
    if recipe.k:
        return Choice(recipe.k)
    from sklearn.metrics import calinski_harabasz_score, davies_bouldin_score, silhouette_score

    rows = profiles.sample(VOTING_ROWS, recipe.seed)
    tried = {k: partition(k)[rows] for k in range(2, min(MOST_GROUPS, most, (len(rows) + 1) // 2) + 1)}
    tried = {k: labels for k, labels in tried.items() if 1 < len(np.unique(labels)) < len(rows)}
    if not tried:
        return Choice(1)
    apart, points = _distances_and_points(profiles.take(rows), recipe.measure)
    preferred = {
        Criterion.SILHOUETTE: max(tried, key=lambda k: silhouette_score(apart, tried[k], metric="precomputed")),
        Criterion.CALINSKI_HARABASZ: max(tried, key=lambda k: calinski_harabasz_score(points, tried[k])),
        Criterion.DAVIES_BOULDIN: min(tried, key=lambda k: davies_bouldin_score(points, tried[k])),
        Criterion.GAP: gap_choice(points, max(tried), np.random.default_rng(recipe.seed)),
    }
    if heights is not None:
        preferred[Criterion.JUMP] = max(tried, key=lambda k: heights[1 - k] - heights[-k])
    tally = Counter(preferred.values())
    chosen = min(tally, key=lambda k: (-tally[k], k))
    return Choice(chosen, tuple(Vote(criterion, k, k == chosen) for criterion, k in preferred.items()))


def _distances_and_points(profiles: Profiles, measure: Measure) -> tuple[Array, Array]:
    """The square of distances, not squared, and points that lie as nearly as can be at those distances."""
    from scipy.spatial.distance import squareform

    metric = metric_of(profiles, measure)
    apart = squareform(completed(measured(profiles, measure)))
    if metric == Metric.SQEUCLIDEAN:
        apart = np.sqrt(apart)
    if metric in (Metric.SQEUCLIDEAN, Metric.EUCLIDEAN) and not measure.weights and profiles.present.all():
        return apart, filled(profiles)
    return apart, principal_coordinates(apart**2).points[:, :_MOST_AXES]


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
