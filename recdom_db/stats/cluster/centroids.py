"""Groups as points: their mean profiles, how well those are known, and how two of them differ."""

from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc, stdtrit

from recdom_db.model.arrays import Array
from recdom_db.model.codes import Difference
from recdom_db.model.profiles import Profiles
from recdom_db.stats.cluster.validation import Differences, spread_within, typical_variance
from recdom_db.stats.distance.additive import centroid
from recdom_db.stats.inference import LEVEL, t_critical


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
        """The mean of n sites has variance Σ (v_i + τ²) / n², with v_i a site's error and τ² the spread of sites."""
        differences = [Differences.of(profiles, rows) for rows in groups if len(rows) > 1]
        spread = spread_within(differences).variance
        df = max(sum(each.df for each in differences), 1.0)
        if np.isnan(spread) and profiles.errors and profiles.has_error.any():
            df = float(profiles.errors.df[profiles.has_error, 0].mean())
        of_site = typical_variance(profiles) + np.nan_to_num(spread)
        of_site = np.where(of_site > 0, of_site, np.nan)
        counts = np.array([profiles.present[rows].sum(axis=0) for rows in groups], float)
        sums = np.array([of_site[rows] @ profiles.present[rows] for rows in groups])
        variances = sums / np.where(counts, counts, np.nan) ** 2
        values = np.array([centroid(profiles, rows) for rows in groups])
        return cls(values, variances, float(np.median(of_site)), df, profiles.relative)

    def margins(self) -> Array:
        """Half the width of each value's 95% interval."""
        return np.asarray(t_critical(self.df) * np.sqrt(self.variances))


@dataclass(frozen=True)
class Comparison:
    p: float
    """That the two centroids are the same."""
    kind: Difference
    term: int
    """Where they differ most."""
    difference: float


def compare(centroids: Centroids, first: int, second: int) -> Comparison | None:
    """F = Σ (d_j² / var d_j) / dimensions, for the difference d between two centroids. None if they share too little.

    Two domains that differ do so in ranking if some comparison is clearly positive in one and clearly negative in the
    other. Otherwise the same treatments win in both, and only the size of the response differs.
    """
    shared = np.flatnonzero(np.isfinite(centroids.values[[first, second]]).all(axis=0))
    dimensions = len(shared) - centroids.relative
    if dimensions <= 0:
        return None
    values = centroids.values[[first, second]][:, shared]
    variances = centroids.variances[[first, second]][:, shared]
    difference = values[0] - values[1]
    weight = 1 / variances.sum(axis=0)
    if centroids.relative:
        difference -= np.average(difference, weights=weight if np.isfinite(weight).all() else None)
    p = float(fdtrc(dimensions, centroids.df, difference**2 @ weight / dimensions))
    kind = Difference.UNCLEAR
    if p < LEVEL:
        kind = Difference.RANKING if _is_reversed(values, variances, centroids) else Difference.SIZE
    most = np.abs(difference).argmax()
    return Comparison(p, kind, int(shared[most]), float(difference[most]))


def _is_reversed(values: Array, variances: Array, centroids: Centroids) -> bool:
    """Whether a comparison clearly changes sign between two rows: a pair of treatments or, for effects, a term."""
    if centroids.relative:
        a, b = np.triu_indices(values.shape[1], 1)
        values = values[:, a] - values[:, b]
        variances = variances[:, a] + variances[:, b]
    t = values / np.sqrt(variances)
    # Both signs must hold, so each needs only the root of the level that is left for one comparison.
    level = min(np.sqrt(LEVEL / (2 * values.shape[1])), LEVEL)
    return bool(((t[0] * t[1] < 0) & (np.abs(t).min(axis=0) > stdtrit(centroids.df, 1 - level))).any())
