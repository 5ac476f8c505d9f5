"""Least squares for treatments and blocks, with the treatments absorbed so that only a block-sized matrix is left."""

from collections.abc import Sequence

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.summary import Covariance
from recdom_db.stats.trial.groupings import crossed, indicators, levels


def spectrum(matrix: Array) -> tuple[Array, Array]:
    """The eigenvalues of a cross-product matrix that are not zero, and their vectors."""
    values, vectors = np.linalg.eigh(matrix)
    kept = values > 1e-9 * values.max(initial=1.0)
    return values[kept], vectors[:, kept]


class Absorbed:
    """The model y = Xτ + Wβ, for one layout. W has the levels of the `blockings`, and any covariate.

    With R = X′X and N = X′W, the reduced normal equations are Mβ = q, where M = W′W − N′R⁻¹N and
    q = W′y − N′R⁻¹X′y. Then τ = R⁻¹(X′y − Nβ). Every method takes plots × any number of columns.
    """

    def __init__(self, treatment: Array, blockings: Sequence[Array], covariate: Array | None = None) -> None:
        self.treatment = treatment
        self.replication = np.bincount(treatment)
        """The diagonal of R."""
        self._order = np.argsort(treatment, kind="stable")
        columns = [np.zeros((len(treatment), 0)), *map(indicators, blockings)]
        average = [np.zeros(0), *(np.full(levels(codes), 1 / levels(codes)) for codes in blockings)]
        if covariate is not None:
            columns.append((covariate - covariate.mean())[:, None] / covariate.std())
            average.append(np.zeros(1))
        nuisance = np.hstack(columns)
        incidence = self._raw_means(nuisance)
        adjusted = nuisance - incidence[treatment]
        sizes, axes = spectrum(adjusted.T @ adjusted)
        root = axes / np.sqrt(sizes)
        self.basis = adjusted @ root
        """Orthonormal, for what W adds to the treatments. With M⁻ = SS′, it is (W − XR⁻¹N) S."""
        self._loadings = (np.concatenate(average) - incidence) @ root
        """L S, where L = w̄ − R⁻¹N, and w̄ is the average block at the covariate's mean."""
        self.rank = len(sizes)
        self.df = len(treatment) - len(self.replication) - self.rank

    def _raw_means(self, values: Array) -> Array:
        starts = np.cumsum(self.replication) - self.replication
        return np.asarray(np.add.reduceat(values[self._order], starts) / self.replication[:, None])

    def means(self, values: Array) -> Array:
        """Each treatment as it would be in the average block: R⁻¹X′y + L M⁻q."""
        return np.asarray(self._raw_means(values) + self._loadings @ (self.basis.T @ values))

    def residuals(self, values: Array) -> Array:
        return np.asarray(values - self._raw_means(values)[self.treatment] - self.basis @ (self.basis.T @ values))

    @property
    def covariance(self) -> Covariance:
        """Of the means, over the plot variance: R⁻¹ + L M⁻ L′."""
        return Covariance(1 / self.replication, self._loadings, np.eye(self.rank))

    @property
    def leverage(self) -> Array:
        return np.asarray(1 / self.replication[self.treatment] + (self.basis**2).sum(axis=1))


def residual_ss(groupings: Sequence[Array], covariate: Array | None, values: Array) -> tuple[Array, int]:
    """What these groupings leave of each column of values, and its df."""
    finest, *others = sorted(groupings, key=levels, reverse=True)
    fit = Absorbed(finest, [each for each in others if levels(crossed(finest, each)) > levels(finest)], covariate)
    return (fit.residuals(values) ** 2).sum(axis=0), fit.df
