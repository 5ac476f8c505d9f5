"""The data as the mixture takes them, and the density of one row."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import digamma, gammaln

from recdom_db.model.arrays import Array

MISFIT_BREADTH = 4.0
"""The scale of the misfits' t, as a multiple of a typical row's whole variance. Narrower, and it competes with the
domains for ordinary sites; broader, and an odd site is cheaper to keep in a domain."""
MISFIT_DF = 6.0
"""Few, so that even a wild row has some density as a misfit, and does not drag a centroid toward it."""
_SPREAD_PER_ERROR = 0.3
_SPREAD_PER_TOTAL = 0.1
"""τ² is expected to be the larger of these shares of a typical row's error and of its whole variance. Smaller shares
make domains out of the ordinary differences between sites; larger ones take real domains for spread."""
_SPREAD_PER_TOTAL_WITHOUT_ERRORS = 0.5
"""Where no error is known, τ² has to hold the plot error too."""
_USUAL_LOG_VARIANCE = 0.5
_USUAL_TRIALS = 4
"""A few trials say little of how much their error variances differ. So the variance of the logs leans toward the
usual one, as if so many more trials had shown it."""


class Gradients(NamedTuple):
    """The posterior of the λ's, as gradients × columns."""

    means: Array
    variances: Array

    @classmethod
    def none(cls, columns: int) -> "Gradients":
        return cls(np.zeros((0, columns)), np.zeros((0, columns)))

    @property
    def number(self) -> int:
        return len(self.means)

    def steepest_first(self) -> "Gradients":
        """Turned to their principal axes, which changes no row's density."""
        turn = np.linalg.svd(self.means, full_matrices=False).U.T
        return Gradients(turn @ self.means, turn**2 @ self.variances)

    def without(self, index: int) -> "Gradients":
        return Gradients(np.delete(self.means, index, axis=0), np.delete(self.variances, index, axis=0))


class Misfits(NamedTuple):
    """Each row, if it belongs to no domain."""

    log_density: Array
    weights: Array
    """u w for each of its cells."""


@dataclass(frozen=True)
class Cells:
    """Rows × columns, centred on each column's mean, with zeros for gaps."""

    values: Array
    """y"""
    present: Array
    """1 or 0."""
    variances: Array
    """v"""
    df: Array
    """Of each row's v."""
    log_level: Array
    """z, centred."""
    free_level: bool

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Array) -> "Cells":
        return Cells(
            self.values[rows],
            self.present[rows],
            self.variances[rows],
            self.df[rows],
            self.log_level[rows],
            self.free_level,
        )

    @property
    def columns(self) -> int:
        """p"""
        return int(self.values.shape[1])

    @cached_property
    def dimensions(self) -> Array:
        """q"""
        return np.asarray(self.present.sum(axis=1) - self.free_level)

    @cached_property
    def mean_dimensions(self) -> float:
        return float(self.dimensions.mean())

    @cached_property
    def counted(self) -> float:
        """c"""
        return 1 - self.free_level / self.columns

    @cached_property
    def absent(self) -> Array:
        return 1 - self.present

    @cached_property
    def error(self) -> Array:
        """v_i: the mean of each row's error variances."""
        return np.asarray(self.variances.sum(axis=1) / self.present.sum(axis=1))

    @cached_property
    def typical_error(self) -> float:
        return float(np.median(self.error))

    @cached_property
    def total_variance(self) -> float:
        """Of a typical row about the columns' means. Never zero, even where most rows are the same."""
        squares = self.values**2
        return float(np.median(squares.sum(axis=1) / self.dimensions)) or float(squares.mean()) or 1.0

    @cached_property
    def spread_prior(self) -> Array:
        """The centre of the priors on log τ² and γ."""
        if self.typical_error:
            expected = max(_SPREAD_PER_ERROR * self.typical_error, _SPREAD_PER_TOTAL * self.total_variance)
        else:
            expected = _SPREAD_PER_TOTAL_WITHOUT_ERRORS * self.total_variance
        return np.array([np.log(expected), 0.0])

    @cached_property
    def misfits(self) -> Misfits:
        """A row is measured from the mean of the others. With few rows its own pull on the mean would flatter it."""
        counts = self.present.sum(axis=0)
        residuals = self.values * counts / np.maximum(counts - 1, 1)
        weights = self.present / (self.variances + MISFIT_BREADTH * self.total_variance)
        precision = RowPrecision(self, weights, Gradients.none(self.columns))
        distances = precision.distances(residuals)
        tails = np.full(len(self), MISFIT_DF)
        tail_weights = (tails + self.dimensions) / (tails + distances)
        return Misfits(precision.log_density(distances, tails), weights * tail_weights[:, None])

    def directions(self, gradients: Gradients) -> Array:
        """L"""
        return np.concatenate([self._level, gradients.means]) if gradients.number else self._level

    @cached_property
    def _level(self) -> Array:
        return np.ones((int(self.free_level), self.columns))


class RowPrecision:
    """Each row's precision matrix: its cells' weights, less what its level and the gradients can absorb.

    It is W − W L′ A⁻¹ L W, where A = L W L′ + the prior precision of the shifts: 0 for a level, and 1 for an f. Doubt
    about a gradient adds Σ_j w_ij var(λ_j) to the latter.
    """

    def __init__(self, cells: Cells, weights: Array, gradients: Gradients) -> None:
        self._dimensions = cells.dimensions
        self.weights = weights
        self.directions = cells.directions(gradients)
        size = len(self.directions)
        products = (self.directions[:, None] * self.directions).reshape(size**2, cells.columns)
        information = (weights @ products.T).reshape(len(cells), size, size)
        for at, variances in enumerate(gradients.variances, start=int(cells.free_level)):
            information[:, at, at] += 1 + weights @ variances
        inverse, determinants = _inverses_and_determinants(information)
        self.shift_covariance = inverse
        """A⁻¹"""
        self._log_determinant = np.log(weights + cells.absent).sum(axis=1) - np.log(determinants)
        if cells.free_level:  # This makes it the determinant in an orthonormal basis of the row's contrasts.
            self._log_determinant += np.log(cells.dimensions + 1)

    def distances(self, residuals: Array) -> Array:
        """D = e′We − a′A⁻¹a, where a = L W e, for each row's residuals e."""
        return self.products(residuals, residuals)

    def products(self, first: Array, second: Array) -> Array:
        """e₁′We₂ − a₁′A⁻¹a₂, for each row's two vectors."""
        weighted = self.weights * first
        along_first = weighted @ self.directions.T
        along_second = (self.weights * second) @ self.directions.T
        absorbed = np.einsum("na,nab,nb->n", along_first, self.shift_covariance, along_second)
        return np.asarray(np.vecdot(weighted, second) - absorbed)

    def log_density(self, distances: Array, tails: Array) -> Array:
        """Of the multivariate t, for each row's D, or for rows × domains of them:

        log Γ((ν + q)/2) − log Γ(ν/2) − (q/2) log νπ + ½ log |precision| − ((ν + q)/2) log(1 + D/ν).
        """
        half = self._dimensions / 2
        constant = gammaln(tails / 2 + half) - gammaln(tails / 2) - half * np.log(tails * np.pi)
        constant += self._log_determinant / 2
        return np.asarray((constant - (tails / 2 + half) * np.log1p(np.maximum(distances.T, 0) / tails)).T)


def _inverses_and_determinants(matrices: Array) -> tuple[Array, Array]:
    """Of positive definite ones, by Gauss–Jordan elimination of all at once. A call to LAPACK for each of these tiny
    matrices would cost more than all the rest."""
    swept = matrices.transpose(1, 2, 0).copy()
    determinants = np.ones(len(matrices))
    for at in range(len(swept)):
        column = swept[:, at].copy()
        determinants *= column[at]
        swept[:, at] = 0
        swept[at, at] = 1
        row = swept[at] / column[at]
        swept -= column[:, None] * row
        swept[at] = row
    return swept.transpose(2, 0, 1), determinants


class Moderated(NamedTuple):
    variances: Array
    df: Array


def moderated(variances: Array, df: Array) -> Moderated:
    """Shrinks error variances toward each other, by empirical Bayes on their logs. NaN ones get the common value.

    Each s² on d df becomes (d s² + d₀ s₀²) / (d + d₀), on d + d₀ df. The variance of the logs, beyond what their df
    explain, estimates ψ′(d₀/2), which is close to 2 / (d₀ − 1). Their mean then gives s₀².
    Smyth (2004), Statistical Applications in Genetics and Molecular Biology 3, article 3.
    """
    from scipy.special import polygamma

    known = np.isfinite(variances)
    trials = known.sum()
    logs = np.log(variances[known]) - digamma(df[known] / 2) + np.log(df[known] / 2)
    excess = logs.var(ddof=1) - polygamma(1, df[known] / 2).mean() if trials > 1 else 0.0
    excess = (max(excess, 0) * trials + _USUAL_LOG_VARIANCE * _USUAL_TRIALS) / (trials + _USUAL_TRIALS)
    prior_df = 1 + 2 / excess
    common = np.exp(logs.mean() + digamma(prior_df / 2) - np.log(prior_df / 2))
    own_df = np.where(known, df, 0)
    return Moderated((np.nan_to_num(variances) * own_df + common * prior_df) / (own_df + prior_df), own_df + prior_df)
