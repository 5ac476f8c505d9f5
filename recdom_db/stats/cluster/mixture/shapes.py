"""How sites are spread along a gradient: in one hump, evenly, with a long tail, round a bend, or with breaks.

EM takes each f to be normal. Sites that are spread in another way would then fit better as slices of the gradient,
though nothing parts them. So the rows' positions along a fitted gradient are given other densities, with all else held
as it is. Each gain is the log of a Bayes factor against the normal, and is added to the fit's evidence.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, log_ndtr, ndtr

from recdom_db.model.arrays import Array
from recdom_db.stats.cluster.mixture.cells import Cells, RowPrecision
from recdom_db.stats.cluster.mixture.model import Mixture

_SHARES = np.array([0.85, 0.99])
"""Of the variance of f, that of its uniform or exponential part. The rest is normal, and blurs the ends."""
_STEPS = np.array([-1.2, 0, 1.2])
"""A shape is tried so many standard errors from the rows' mean and scale. These three have a variance of about 1."""
_CLEAR_BREAK = 4.5
"""Humps along a gradient must be so many standard deviations apart. Slices of an even spread are √12 = 3.5 apart."""
_FOR_A_CLEAR_BREAK = 2.5
"""The log prior odds of such humps. With less, two soils on twenty farms pass for one gradient; with more, a chance gap
among so few passes for a break."""
_FOR_A_BEND = 2.0
"""The log prior odds that a second gradient is the bend of the first. Responses that level off make it common."""
_LEAST_VARIANCE = 1e-6
"""Of f, whose variance is about 1. It keeps the densities finite where error explains all of the scatter."""


class _Moments(NamedTuple):
    mean: float
    variance: float
    """Of the true positions, without their error."""
    error_of_mean: float


@dataclass(frozen=True)
class Positions:
    """Where the rows lie along one gradient, as f has it."""

    x: Array
    error: Array
    """The variance of each x about the row's true position."""
    fitted: Array
    """The log of the density that EM gave each x."""
    inside: Array
    """r_i: the row's chance of being in any domain. A misfit has no position."""

    @classmethod
    def along(cls, cells: Cells, mixture: Mixture, axis: int) -> "Positions":
        """Along a principal axis λ of the gradients; 0 is the steepest.

        With e the row's residual from its likeliest centroid and Ω its precision without that gradient, I = λ′Ωλ and
        x = λ′Ωe / I. What is left, D⊥ = e′Ωe − I x², says that the row's variances are a = (ν + D⊥) / (ν + q − 1) times
        the expected. So x has the error variance a / I, and EM gave it a t on ν + q − 1 df, of scale a + a / I.
        """
        assert mixture.centroids is not None
        residuals = cells.values - mixture.centroids[mixture.membership.argmax(axis=1)]
        gradients = mixture.gradients.steepest_first()
        precision = RowPrecision(cells, mixture.weights(cells), gradients.without(axis))
        direction = np.broadcast_to(gradients.means[axis], residuals.shape)
        information = np.maximum(precision.distances(direction), _LEAST_VARIANCE)
        x = precision.products(residuals, direction) / information
        tails = mixture.tails(cells)
        df = tails + cells.dimensions - 1
        inflation = (tails + np.maximum(precision.distances(residuals) - information * x**2, 0)) / df
        error = inflation / information
        inside = np.clip(mixture.membership.sum(axis=1), 1e-12, 1 - 1e-12)
        return cls(x, error, _log_t(x, inflation + error, df), inside)

    @property
    def weights(self) -> Array:
        return np.asarray(self.inside / (1 + self.error))

    def moments(self) -> _Moments:
        share = self.weights / self.weights.sum()
        mean = share @ self.x
        variance = self.true_variance(self.x - mean)
        return _Moments(mean, variance, np.sqrt(share**2 @ (variance + self.error)))

    def true_variance(self, deviations: Array) -> float:
        return max(float(np.average(deviations**2 - self.error, weights=self.weights)), _LEAST_VARIANCE)

    def gain(self, densities: Array) -> float:
        """log Π_i (r_i h_i / t_i + 1 − r_i), for densities h in place of the fitted t.

        Of several sets of densities, with the rows on the last axis, the product is averaged.
        """
        logs = np.log(self.inside * densities * np.exp(-self.fitted) + 1 - self.inside).sum(axis=-1)
        return _log_mean_exp(np.ravel(logs))


def unbroken_gain(cells: Cells, mixture: Mixture) -> float:
    """For the shapes that have no dip along the steepest gradient, and for a second gradient that is only its bend."""
    steepest = Positions.along(cells, mixture, 0)
    gain = _shape_gain(steepest)
    if mixture.gradients.number > 1:
        gain += _log_mean_exp(np.array([0, _bend_gain(steepest, Positions.along(cells, mixture, 1))]))
    return gain


def _shape_gain(positions: Positions) -> float:
    """The normal, the even and the tailed shapes are taken as equally likely. The tail is on the side of the skew."""
    mean, variance, error_of_mean = positions.moments()
    steps = _STEPS * error_of_mean
    deviations = positions.x - (mean + steps)[:, None, None]
    scales = np.sqrt(variance) * np.exp(steps / np.sqrt(2 * (variance + error_of_mean**2)))[:, None]
    sd = np.sqrt(_SHARES)[:, None, None, None] * scales
    blur = np.sqrt(scales**2 - sd**2 + positions.error)
    side = 1 if positions.weights @ (positions.x - mean) ** 3 > 0 else -1
    even = positions.gain(_even(deviations, sd, blur))
    tailed = positions.gain(_tailed(side * deviations, sd, blur)) - np.log(2)
    return _log_mean_exp(np.array([0, even, tailed]))


def _bend_gain(first: Positions, second: Positions) -> float:
    """The second positions are normal about a parabola in the first. Its two further coefficients cost log n (BIC)."""
    powers = np.vander(first.x, 3)
    root = np.sqrt(second.weights)
    residuals = second.x - powers @ np.linalg.lstsq(powers * root[:, None], second.x * root)[0]
    densities = _normal(residuals, second.true_variance(residuals) + second.error)
    return second.gain(densities) - float(np.log(len(residuals))) + _FOR_A_BEND


def broken_gain(axes: Sequence[Positions], membership: Array) -> float:
    """For a normal hump at the mean position of each of these domains; −∞ unless clear breaks part them all.

    Domains that lie on one line, or in one plane, share its directions. The mixture makes each pay for a centroid of
    its own, and with many treatments they would lose to the unbroken gradients however wide the gaps. Here a hump of N
    rows costs ½ log |N W⁻¹ (W + V)| for its mean, with V the covariance of all positions and W that of x within a hump,
    and each share but the last costs ½ log n. The whole had already paid ½ log n on each axis for its one mean.
    """
    x = np.column_stack([each.x for each in axes])
    errors = np.column_stack([each.error for each in axes])[:, :, None] * np.eye(len(axes))
    weights = axes[0].weights
    pull = membership * weights[:, None]
    means = pull.T @ x / np.maximum(pull.sum(axis=0), 1e-12)[:, None]
    covariance = _true_covariance(x - means[membership.argmax(axis=1)], errors, weights)
    within = covariance + np.median(errors, axis=0)
    first, second = np.triu_indices(len(means), 1)
    if _squared_lengths(means[first] - means[second], within).min() < _CLEAR_BREAK**2:
        return -np.inf
    sizes = membership.sum(axis=0)
    of_rows = covariance + errors
    humps = np.exp(-_squared_lengths(x - means[:, None], of_rows) / 2) / np.sqrt(np.linalg.det(2 * np.pi * of_rows))
    together = replace(axes[0], fitted=np.sum([each.fitted for each in axes], axis=0))
    overall = _true_covariance(x - np.average(x, axis=0, weights=weights), errors, weights)
    of_means = len(axes) * (np.log(sizes).sum() - np.log(sizes.sum()))
    of_means += len(sizes) * np.log(np.linalg.det(within + overall) / np.linalg.det(within))
    of_shares = (len(sizes) - 1) * np.log(sizes.sum())
    return together.gain(sizes @ humps / sizes.sum()) - float(of_means + of_shares) / 2 + _FOR_A_CLEAR_BREAK


def _true_covariance(deviations: Array, errors: Array, weights: Array) -> Array:
    """Of positions, without their errors."""
    products = deviations[:, :, None] * deviations[:, None]
    variances, turn = np.linalg.eigh(np.average(products - errors, axis=0, weights=weights))
    return np.asarray(turn * np.maximum(variances, _LEAST_VARIANCE) @ turn.T)


def _squared_lengths(deviations: Array, covariance: Array) -> Array:
    """d′ C⁻¹ d, over the last axis."""
    return np.asarray(np.einsum("...a,...ab,...b->...", deviations, np.linalg.inv(covariance), deviations))


def _log_mean_exp(logs: Array) -> float:
    return float(np.logaddexp.reduce(logs) - np.log(len(logs)))


def _normal(x: Array, variance: Array) -> Array:
    return np.asarray(np.exp(-(x**2) / (2 * variance)) / np.sqrt(2 * np.pi * variance))


def _log_t(x: Array, variance: Array, df: Array) -> Array:
    constant = gammaln((df + 1) / 2) - gammaln(df / 2) - np.log(df * np.pi * variance) / 2
    return np.asarray(constant - (df + 1) / 2 * np.log1p(x**2 / (variance * df)))


def _even(x: Array, sd: Array, blur: Array) -> Array:
    """The density of a uniform on ± a = √3 sd, plus a normal: (Φ((a − |x|) / blur) − Φ((−a − |x|) / blur)) / 2a."""
    half = np.sqrt(3) * sd
    return np.asarray((ndtr((half - abs(x)) / blur) - ndtr((-half - abs(x)) / blur)) / (2 * half))


def _tailed(x: Array, sd: Array, blur: Array) -> Array:
    """The density of an exponential less its mean, plus a normal. With y = x / sd + 1 and b = blur / sd, it is

    exp(b²/2 − y) Φ(y / b − b) / sd.
    """
    y = x / sd + 1
    b = blur / sd
    return np.asarray(np.exp(b**2 / 2 - y + log_ndtr(y / b - b)) / sd)
