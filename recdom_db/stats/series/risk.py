"""How a gain varies from farm to farm and from season to season.

The distribution keeps the shape of the trials' own gains, which is often skewed or has two humps. It is a mixture with
one normal for each trial: if the gains d have true variance T² and a trial has error variance v, its true gain is

    N(d̄ + B (d − d̄), B v),        B = T² / (T² + v),

so plot error, which no farmer's field suffers, is taken out.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import chdtri, gammaincinv, ndtr

from recdom_db.model.arrays import Array

POOR_SHARE = 0.25
"""CIMMYT's minimum returns are the mean of this share of the results, from the worst up."""
_LEAST_REAL = 0.1
"""However large the errors, this share of the variance is taken to be real."""
_TRIALS_BORROWED = 3
"""The series' usual spread counts as so many trials."""
_FACTORS = 10
_SCALES = 6
_ENOUGH_DF = 40
_FAR = 9.0
"""Standard deviations."""


def real_variance(deviations: Array, errors: Array) -> float:
    seen = np.mean(deviations**2)
    return float(max(seen - errors.mean(), _LEAST_REAL * seen))


def mean_of_worst(values: Array) -> float:
    return float(np.sort(values)[: int(np.ceil(POOR_SHARE * len(values)))].mean())


@dataclass(frozen=True)
class Spread:
    centres: Array
    variances: Array
    weights: Array

    @classmethod
    def of_trials(cls, gains: Array, errors: Array) -> "Spread":
        if not len(gains):
            return cls(gains, gains, gains)
        deviations = gains - gains.mean()
        real = real_variance(deviations, errors) if deviations.any() else errors.mean()
        trust = np.divide(real, real + errors, out=np.ones(len(gains)), where=errors > 0)
        return cls(gains.mean() + trust * deviations, trust * errors, np.full(len(gains), 1 / len(gains)))

    def ahead(self, mean: float, variance_of_mean: float, usual_variance: float, scales: bool) -> "Spread":
        """For a season to come, about the forecast mean.

        The variance of that counts twice: the mean is unsure by so much, and the trials' spread about their own mean
        is too small by so much. Few trials say little of their spread, so the usual one is mixed in.

        `scales` is for the response to an input, which a season makes larger or smaller, and seldom turns into a
        loss. As far as the mean is clear of zero, the doubt is then a factor with a gamma distribution.
        """
        trials = len(self.centres)
        centres = mean + np.append(self.centres - self.mean, 0)
        variances = np.append(self.variances, usual_variance)
        weights = np.append(np.ones(trials), _TRIALS_BORROWED) / (trials + _TRIALS_BORROWED)
        doubt = 2 * variance_of_mean
        if not (scales and mean and doubt):
            return Spread(centres, variances + doubt, weights)
        shape = max(mean**2 / doubt, 1)
        factors = gammaincinv(shape, _evenly(_FACTORS))[:, None]
        factors /= factors.mean()
        rest = max(doubt - mean**2 * factors.var(), 0)
        return Spread(
            (factors * centres).ravel(), (factors**2 * variances).ravel() + rest, np.tile(weights, _FACTORS) / _FACTORS
        )

    def of_unsure_width(self, df: int) -> "Spread":
        """As Student's t is to the normal: mixed over evenly spaced quantiles of the scale √(df / χ²)."""
        if df >= _ENOUGH_DF:
            return self
        scales = np.sqrt(df / chdtri(df, _evenly(_SCALES)))[:, None]
        centres = self.mean + scales * (self.centres - self.mean)
        return Spread(centres.ravel(), (scales**2 * self.variances).ravel(), np.tile(self.weights, _SCALES) / _SCALES)

    @property
    def mean(self) -> float:
        return float(self.weights @ self.centres)

    def below(self, limit: float) -> float:
        return float(self.weights @ ndtr((limit - self.centres) / self._sds))

    def quantile(self, share: float) -> float:
        reach = _FAR * self._sds.max()
        return float(brentq(lambda x: self.below(x) - share, self.centres.min() - reach, self.centres.max() + reach))

    @property
    def poor(self) -> float:
        """The mean of the worst results: for each normal, E(x; x < q) = μ Φ(z) − σ φ(z)."""
        z = (self.quantile(POOR_SHARE) - self.centres) / self._sds
        return float(self.weights @ (self.centres * ndtr(z) - self._sds * _bell(z)) / (self.weights @ ndtr(z)))

    @property
    def _sds(self) -> Array:
        """A trial with no error is all but a point."""
        return np.asarray(np.maximum(np.sqrt(self.variances), 1e-9 * (np.abs(self.centres).max() or 1)))


def _evenly(count: int) -> Array:
    """The middles of so many equal shares."""
    return (np.arange(count) + 0.5) / count


def _bell(z: Array) -> Array:
    return np.asarray(np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi))
