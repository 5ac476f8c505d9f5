"""The mixture's parameters, as they stand between two rounds of EM."""

from dataclasses import dataclass

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.stats.cluster.mixture.cells import Cells, Gradients

SPREAD_DF = 16.0
"""How much sites differ in their distance from a centroid, as the df of a variance. With more, a few sites that stray
look like a domain; with fewer, a small domain passes for the tail of a large one."""
MOST_DF = 40.0
"""Keeps the tails a little heavier than normal, however well the errors are known."""
GRADIENT_VARIANCE = 1.5
"""The least that a gradient is expected to add to a row's variance, in its direction, as a multiple of that variance.
If it could fall to zero, a gradient that is not there would cost nothing."""


@dataclass(frozen=True)
class Mixture:
    """A start has only the first four fields. A round of EM fills in the rest."""

    membership: Array
    """r, as rows × domains. What is left of 1 belongs to no domain."""
    spread: Array
    """log τ² and γ."""
    between: float
    """b"""
    gradients: Gradients
    evidence: float = -np.inf
    centroids: Array | None = None
    """μ, as domains × columns."""
    tail_weights: Array | float = 1.0
    """u, as rows × domains."""
    shifts: Array | None = None
    """s, as rows × domains × directions."""
    converged: bool = False
    """More rounds would be wasted on it."""

    @classmethod
    def start(cls, cells: Cells, labels: Array, groups: int, like: "Mixture | None" = None) -> "Mixture":
        """With each row wholly in the domain that its label names, and the spread and gradients of `like`."""
        membership = (labels == np.arange(groups)[:, None]).astype(float).T
        if like:
            return cls(membership, like.spread, cells.total_variance, like.gradients)
        return cls(membership, cells.spread_prior, cells.total_variance, Gradients.none(cells.columns))

    def with_gradient(self, cells: Cells, direction: Array, variance: float) -> "Mixture":
        """A start with one more gradient, along this unit vector, on which the rows have this variance."""
        typical = self.typical_variance(cells)
        added = direction * np.sqrt(max(variance - cells.typical_error, GRADIENT_VARIANCE * typical))
        means = np.vstack([self.gradients.means, added])
        variances = np.vstack([self.gradients.variances, np.zeros(cells.columns)])
        return Mixture(self.membership, self.spread, self.between, Gradients(means, variances))

    @property
    def groups(self) -> int:
        """k"""
        return int(self.membership.shape[1])

    @property
    def pull(self) -> Array:
        """r u: how much each row counts toward each centroid."""
        return np.asarray(self.membership * self.tail_weights)

    def within(self, cells: Cells) -> Array:
        """τ_i² = τ² · exp(γ z_i)"""
        return np.asarray(np.exp(self.spread[0] + self.spread[1] * cells.log_level))

    def weights(self, cells: Cells) -> Array:
        """w"""
        return np.asarray(cells.present / (cells.variances + self.within(cells)[:, None]))

    def typical_variance(self, cells: Cells) -> float:
        """v + τ² for a typical row."""
        return float(cells.typical_error + np.exp(self.spread[0]))

    def tails(self, cells: Cells) -> Array:
        """ν_i, Satterthwaite's df for v_i + τ_i². With h = v_i / (v_i + τ_i²),

        1 / ν_i = h² / df_i + (1 − h)² / SPREAD_DF + 1 / MOST_DF.
        """
        h = cells.error / (cells.error + self.within(cells))
        return np.asarray(1 / (h**2 / cells.df + (1 - h) ** 2 / SPREAD_DF + 1 / MOST_DF))

    def separation(self, cells: Cells) -> float:
        """The distance between the closest two centroids, in standard deviations of a typical row."""
        if self.centroids is None or self.groups < 2:
            return np.inf
        first, second = np.triu_indices(self.groups, 1)
        squared = (self.centroids[first] - self.centroids[second]) ** 2 @ self.weights(cells).mean(axis=0)
        return float(np.sqrt(squared.min()))
