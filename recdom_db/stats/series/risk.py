"""How a gain varies from farm to farm and from season to season.

The distribution keeps the shape of the trials' own gains, which is often skewed or has two humps. Plot error, which no
farmer's field suffers, is taken out by EM. With weights w on a grid of true gains x, and a trial's gain d
having error variance v, each step is

    w(x) ← the mean over the trials of  w(x) N(d; x, v) / Σ w N(d; ·, v).

It starts from a normal, and takes more steps the more trials there are, so few trials leave it smooth.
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
_GRID = 100
_STEPS_BY_ROOT = 2
"""Steps of EM, for each unit of the square root of the number of trials."""
_MOST_STEPS = 100
_MOST_TRIALS = 5000
_FACTORS = 10
_SCALES = 6
_LEAST_DF = 3
_ENOUGH_DF = 40
_FAR = 9.0
"""Standard deviations."""


def real_variance(deviations: Array, errors: Array) -> float:
    seen = np.mean(deviations**2)
    return float(max(seen - errors.mean(), _LEAST_REAL * seen))


def between_seasons(gains: Array, seasons: Array) -> tuple[float, float]:
    """The variance of the mean of the seasons' means, and the df of the gains' variance, by Satterthwaite's rule.

    Two seasons that differ widely say little of how widely seasons differ, however many trials each had.
    """
    season = np.unique(seasons, return_inverse=True)[1]
    means = np.bincount(season, gains) / np.bincount(season)
    if len(means) < 2 or not np.ptp(gains):
        return 0.0, max(len(gains) - 1, _LEAST_DF)
    within = np.mean((gains - means[season]) ** 2)
    between = means.var(ddof=1)
    df = (within + between) ** 2 / (within**2 / (len(gains) - 1) + between**2 / len(means))
    return float(between / len(means)), max(float(df), _LEAST_DF)


def mean_of_worst(values: Array) -> float:
    return float(np.sort(values)[: int(np.ceil(POOR_SHARE * len(values)))].mean())


@dataclass(frozen=True)
class Spread:
    centres: Array
    variances: Array
    weights: Array
    trials: int = 0
    """Behind it."""

    @classmethod
    def of_trials(cls, gains: Array, errors: Array) -> "Spread":
        trials = len(gains)
        if not (errors.any() and np.ptp(gains)):
            return cls(gains, errors / max(trials, 1), np.ones(trials) / max(trials, 1), trials)
        grid, step = np.linspace(gains.min(), gains.max(), _GRID, retstep=True)
        blur = step**2 / 4
        sample = slice(None, None, -(-trials // _MOST_TRIALS))
        likelihoods = _bell((gains[sample, None] - grid) / np.sqrt(errors[sample, None] + blur))
        weights = _bell((grid - gains.mean()) / np.sqrt(real_variance(gains - gains.mean(), errors) + blur)) + 1e-12
        for _ in range(min(round(_STEPS_BY_ROOT * np.sqrt(trials)), _MOST_STEPS)):
            weights *= (likelihoods / (likelihoods @ weights)[:, None]).mean(axis=0)
        return cls(grid + gains.mean() - weights @ grid, np.full(_GRID, blur), weights, trials)

    def ahead(self, mean: float, variance_of_mean: float, usual_variance: float, scales: bool) -> "Spread":
        """For a season to come, about the forecast mean.

        The variance of that counts twice: the mean is unsure by so much, and the trials' spread about their own mean
        is too small by so much. Few trials say little of their spread, so the usual one is mixed in.

        `scales` is for the response to an input, which a season makes larger or smaller, and seldom turns into a
        loss. As far as the mean is clear of zero, the doubt is then a factor with a gamma distribution.
        """
        centres = mean + np.append(self.centres - self.mean, 0)
        variances = np.append(self.variances, usual_variance)
        weights = np.append(self.trials * self.weights, _TRIALS_BORROWED) / (self.trials + _TRIALS_BORROWED)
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

    def of_unsure_width(self, df: float) -> "Spread":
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
