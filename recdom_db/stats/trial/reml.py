"""Generalised least-squares means where blocks or whole plots are random, with the variance ratio by REML."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.summary import Covariance
from recdom_db.stats.trial.least_squares import Absorbed, generalised_inverse, spectrum

_GRID = np.linspace(0, 1, 41)
_PASSES = 6
"""Each pass narrows the range twentyfold, so six leave γ / (1 + γ) within 1e-8."""


class TrialEstimates(NamedTuple):
    means: Array
    variance: float
    """σ²"""
    strata: tuple[Covariance, Covariance]
    """The plots' and the units' shares of the means' covariance, over σ²."""
    df: Array
    """Of each stratum."""


class TwoStrata:
    """y = Xτ + (fixed blocks) + Zu + e, with var(u) = γσ² and var(e) = σ².

    Once the fixed effects are out, the data fall into the plot residual (sum of squares S on f df) and m independent
    unit contrasts z_j, of variance σ²(1 + γλ_j). REML minimises

        (f + m) log(S + Σ z_j² / (1 + γλ_j)) + Σ log(1 + γλ_j)    over γ ≥ 0.

    Patterson and Thompson (1971), Biometrika 58, 545–554.
    """

    def __init__(self, fit: Absorbed, fixed: int) -> None:
        """The first `fixed` nuisance columns of the fit are the fixed blocks, and the rest are the units."""
        self._fit = fit
        self._fixed = fixed
        information = fit.information
        sweep = generalised_inverse(information[:fixed, :fixed])[0] @ information[:fixed, fixed:]
        eigenvalues, vectors = spectrum(information[fixed:, fixed:] - information[fixed:, :fixed] @ sweep)
        self.eigenvalues = eigenvalues
        """λ"""
        self._squares = ((fit.totals[:, fixed:] - fit.totals[:, :fixed] @ sweep) @ vectors) ** 2 / eigenvalues
        """z², as trials × contrasts."""
        self._df = fit.df + len(eigenvalues)
        """f + m"""

    def trials(self) -> Iterator[TrialEstimates]:
        """Solves each trial's mixed-model equations (M + G⁻¹) β = q, where G⁻¹ is 1/γ for a unit and 0 for a block."""
        fit = self._fit
        is_unit = np.arange(len(fit.information)) >= self._fixed
        loadings = ~is_unit / self._fixed - fit.incidence
        ratios = self._ratios()
        variances = self._total(ratios[:, None])[:, 0] / self._df
        for raw, totals, ratio, variance in zip(fit.raw_means, fit.totals, ratios, variances, strict=True):
            # Scaling the units by √γ keeps the mixed-model equations finite at γ = 0.
            root = np.where(is_unit, np.sqrt(ratio), 1.0)
            scaling = np.outer(root, root)
            inverse = scaling * generalised_inverse(scaling * fit.information + np.diag(is_unit))[0]
            # How much of each unit's own effect is passed on to the estimates as error.
            passed_on = inverse @ fit.information[:, is_unit] - np.eye(len(is_unit))[:, is_unit]
            unit_variance, df = self._strata(ratio)
            unit_core = unit_variance * passed_on @ passed_on.T
            plots = Covariance(1 / fit.replication, loadings, inverse - unit_core)
            units = Covariance(np.zeros(len(raw)), loadings, unit_core)
            yield TrialEstimates(raw + loadings @ (inverse @ totals), variance, (plots, units), df)

    def _total(self, ratios: Array) -> Array:
        """S + Σ z_j² / (1 + γλ_j), for trials × values of γ."""
        shrunk = self._squares[:, None, :] / (1 + ratios[:, :, None] * self.eigenvalues)
        total: Array = self._fit.ss[:, None] + shrunk.sum(axis=2)
        return total

    def _ratios(self) -> Array:
        """γ, from a grid on γ / (1 + γ) that closes in on the minimum, for every trial at once."""
        rows = np.arange(len(self._squares))
        low = np.zeros(len(rows))
        high = np.full(len(rows), 1 - 1e-6)
        for _ in range(_PASSES):
            shares = low[:, None] + (high - low)[:, None] * _GRID
            ratios = shares / (1 - shares)
            deviance = self._df * np.log(self._total(ratios) + 1e-300)
            deviance += np.log1p(ratios[:, :, None] * self.eigenvalues).sum(axis=2)
            best = deviance.argmin(axis=1)
            low = shares[rows, np.maximum(best - 1, 0)]
            high = shares[rows, np.minimum(best + 1, len(_GRID) - 1)]
        chosen: Array = ratios[rows, best]
        return chosen

    def _strata(self, ratio: float) -> tuple[float, Array]:
        """The unit stratum's variance over σ², γ + c, and both strata's df.

        c makes its estimate uncorrelated with that of σ², so that Satterthwaite's rule can treat the two as
        independent mean squares. In a balanced split plot they are the whole-plot and the sub-plot errors.
        With w_j = 1 / (1 + γλ_j), the REML information is in proportion to

            I_pp = f + Σ w²,    I_pu = Σ λ w²,    I_uu = Σ λ² w².

        Then c = I_pu / I_uu, the plots have I_pp − I_pu² / I_uu df, and the units (γ + c)² I_uu.
        """
        w = 1 / (1 + ratio * self.eigenvalues)
        plots = self._fit.df + (w**2).sum()
        both = (self.eigenvalues * w**2).sum()
        units = ((self.eigenvalues * w) ** 2).sum()
        variance = ratio + both / units
        return variance, np.array([plots - both**2 / units, variance**2 * units])
