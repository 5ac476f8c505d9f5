"""Groups as points: their mean profiles, how well those are known, and how two of them differ."""

from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc, stdtrit

from recdom_db.model.arrays import Array
from recdom_db.model.profiles import Profiles
from recdom_db.stats.cluster.validation import Differences, spread_within, typical_variance
from recdom_db.stats.distance.additive import centroid


@dataclass(frozen=True)
class Centroids:
    """Groups × terms."""

    values: Array
    variances: Array
    """Counting plot error and the spread of sites. NaN where neither is known."""
    site_variance: float
    """Of one typical site about its centroid."""
    df: float
    relative: bool

    @classmethod
    def of(cls, profiles: Profiles, groups: list[Array]) -> "Centroids":
        differences = [Differences.of(profiles, rows) for rows in groups if len(rows) > 1]
        spread, df = spread_within(differences)[2], max(sum(each.df for each in differences), 1.0)
        own = typical_variance(profiles) + np.nan_to_num(spread)
        own = np.where(own > 0, own, np.nan)
        counts = np.array([profiles.present[rows].sum(axis=0) for rows in groups], float)
        sums = np.array([own[rows] @ profiles.present[rows] for rows in groups])
        if np.isnan(spread) and profiles.errors and profiles.has_error.any():
            df = float(profiles.errors.df[profiles.has_error, 0].mean())
        values = np.array([centroid(profiles, rows) for rows in groups])
        return cls(values, sums / np.where(counts, counts, np.nan) ** 2, float(np.median(own)), df, profiles.relative)

    def margins(self) -> Array:
        """Half the width of each value's 95% interval."""
        return np.asarray(stdtrit(self.df, 0.975) * np.sqrt(self.variances))


@dataclass(frozen=True)
class Comparison:
    p: float
    """That the two centroids are the same."""
    kind: str
    """ranking, size, or "" where they cannot be told apart."""
    term: int
    """Where they differ most."""
    difference: float


def compare(centroids: Centroids, first: int, second: int) -> Comparison | None:
    """Two domains differ in ranking if some comparison is clearly positive in one and clearly negative in the other.

    Otherwise the same treatments win in both, and only the size of the response differs. None if they share too little.
    """
    shared = np.flatnonzero(np.isfinite(centroids.values[[first, second]]).all(axis=0))
    if len(shared) <= centroids.relative:
        return None
    values, variances = (part[[first, second]][:, shared] for part in (centroids.values, centroids.variances))
    difference, weight = values[0] - values[1], 1 / variances.sum(axis=0)
    if centroids.relative:
        difference -= np.average(difference, weights=weight if np.isfinite(weight).all() else None)
        a, b = np.triu_indices(len(shared), 1)
        values, variances = values[:, a] - values[:, b], variances[:, a] + variances[:, b]
    dimensions = len(shared) - centroids.relative
    p = float(fdtrc(dimensions, centroids.df, difference**2 @ weight / dimensions))
    # Both signs must hold, so each needs only the root of the level that is left for one comparison.
    t, level = values / np.sqrt(variances), min(np.sqrt(0.05 / (2 * values.shape[1])), 0.05)
    reversal = ((t[0] * t[1] < 0) & (np.abs(t).min(axis=0) > stdtrit(centroids.df, 1 - level))).any()
    most = np.abs(difference).argmax()
    return Comparison(
        p, "" if not p < 0.05 else "ranking" if reversal else "size", int(shared[most]), float(difference[most])
    )
