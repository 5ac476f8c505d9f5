"""Generalised least-squares means where blocks or whole plots are random, with the variance ratio by REML."""

from collections.abc import Iterator

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.summary import Covariance
from recdom_db.stats.trial.least_squares import Absorbed, generalised_inverse, spectrum


class TwoStrata:
    """y = Xτ + (fixed blocks) + Zu + e, with var(u) = γσ² and var(e) = σ².

    Once the fixed effects are out, the data fall into the plot residual (sum of squares S on f df) and m independent
    unit contrasts z_j, of variance σ²(1 + γλ_j). REML minimises

        (f + m) log(S + Σ z_j² / (1 + γλ_j)) + Σ log(1 + γλ_j)    over γ ≥ 0.

    Patterson and Thompson (1971), Biometrika 58, 545–554.
    """

    def __init__(self, fit: Absorbed, fixed: int) -> None:
        """The first `fixed` nuisance columns of the fit are the fixed blocks, and the rest are the units."""
        self._fit, self._fixed = fit, fixed
        information = fit.information
        sweep = generalised_inverse(information[:fixed, :fixed])[0] @ information[:fixed, fixed:]
        self.eigenvalues, vectors = spectrum(information[fixed:, fixed:] - information[fixed:, :fixed] @ sweep)
        self._squares = ((fit.totals[:, fixed:] - fit.totals[:, :fixed] @ sweep) @ vectors) ** 2 / self.eigenvalues

    def trials(self) -> Iterator[tuple[Array, float, tuple[Covariance, Covariance], Array]]:
        """For each trial: its means, σ², the two strata's shares of the means' covariance over σ², and their df."""
        fit, fixed = self._fit, self._fixed
        is_unit = np.arange(len(fit.information)) >= fixed
        loadings = ~is_unit / fixed - fit.incidence
        ratios = self._ratios()
        variances = self._total(ratios[:, None])[:, 0] / (fit.df + len(self.eigenvalues))
        for raw, totals, ratio, variance in zip(fit.raw_means, fit.totals, ratios, variances, strict=True):
            # Scaling the units by √γ keeps the mixed-model equations finite at γ = 0.
            scaling = np.outer(*[np.where(is_unit, np.sqrt(ratio), 1.0)] * 2)
            inverse = scaling * generalised_inverse(scaling * fit.information + np.diag(is_unit))[0]
            passed_on = inverse @ fit.information[:, is_unit] - np.eye(len(is_unit))[:, is_unit]
            unit_variance, df = self._strata(ratio)
            unit_core = unit_variance * passed_on @ passed_on.T
            plots = Covariance(1 / fit.replication, loadings, inverse - unit_core)
            units = Covariance(np.zeros(len(raw)), loadings, unit_core)
            yield raw + loadings @ (inverse @ totals), variance, (plots, units), df

    def _total(self, ratios: Array) -> Array:
        shrunk = self._squares[:, None, :] / (1 + ratios[:, :, None] * self.eigenvalues)
        total: Array = self._fit.ss[:, None] + shrunk.sum(axis=2)
        return total

    def _ratios(self) -> Array:
        """A grid on γ/(1 + γ), narrowed five times, for every trial at once."""
        rows, grid = np.arange(len(self._squares)), np.linspace(0, 1, 41)
        low, high = np.zeros(len(rows)), np.full(len(rows), 1 - 1e-6)
        for _ in range(6):
            shares = low[:, None] + (high - low)[:, None] * grid
            ratios = shares / (1 - shares)
            deviance = (self._fit.df + len(self.eigenvalues)) * np.log(self._total(ratios) + 1e-300)
            best = (deviance + np.log1p(ratios[:, :, None] * self.eigenvalues).sum(axis=2)).argmin(axis=1)
            low, high = shares[rows, np.maximum(best - 1, 0)], shares[rows, np.minimum(best + 1, len(grid) - 1)]
        chosen: Array = ratios[rows, best]
        return chosen

    def _strata(self, ratio: float) -> tuple[float, Array]:
        """The unit stratum's variance over σ², γ + c, and both strata's df.

        c makes its estimate uncorrelated with that of σ², so that Satterthwaite's rule can treat the two as
        independent mean squares. In a balanced split plot they are the whole-plot and the sub-plot errors.
        """
        inverse = 1 / (1 + ratio * self.eigenvalues)
        units, both = ((self.eigenvalues * inverse) ** 2).sum(), (self.eigenvalues * inverse**2).sum()
        variance = ratio + both / units
        return variance, np.array([self._fit.df + (inverse**2).sum() - both**2 / units, variance**2 * units])
