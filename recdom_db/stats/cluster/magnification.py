"""How far good sites magnify the differences between treatments."""

import numpy as np
from scipy.special import softmax, xlogy

from recdom_db.model.arrays import Array
from recdom_db.stats.distance.additive import mean_of_present

_POWERS = np.linspace(0, 1, 11)
"""From differences that take no notice of the yield level, to differences in proportion to it."""
_LOG_PRIOR = np.log([10.0, *np.linspace(1, 2, 9), 10.0])
"""Most weight is on the two ends, which are the usual models: treatments add to the yield, or multiply it."""
_CUT_DISCOUNT = 0.8
"""A sharp cut overstates the cost of two kinds of site that overlap. At the full cost two soils are often missed; at
much less, the power is chosen to open a chance gap in a gradient."""
_MOST_ROWS = 2000
"""More rows would cost time, and hardly change the power."""
_LEAST_UNEXPLAINED = 1e-9
"""As a share of the slopes' sum of squares. It keeps rounding from choosing among powers that all fit exactly."""


def magnifications(values: Array, log_levels: Array) -> Array:
    """exp(β z_i) for the posterior median of the power β, where z is the log of a row's free level. NaN is a gap.

    Row i has the slope b_i = Σ_j y_ij m_ij / S_i on the mean profile, where m_i is that profile centred on the row's
    own terms and S_i = Σ_j m_ij². The model is b_i = c exp(β z_i), with an error of variance σ² / S_i. The median is
    exactly 0 where the data lean that way, and the rows then stay as they are.
    """
    rows = slice(None, None, 1 + len(values) // _MOST_ROWS)
    profile = np.where(np.isnan(values[rows]), np.nan, mean_of_present(values))
    profile -= mean_of_present(profile, axis=1)[:, None]
    sizes = np.nansum(profile**2, axis=1)
    is_used = sizes > 0
    if not log_levels.any() or is_used.sum() < 3:
        return np.ones(len(values))
    slopes = np.nansum(values[rows] * profile, axis=1)[is_used] / sizes[is_used]
    factors = np.exp(np.outer(_POWERS, log_levels[rows][is_used]))
    chances = softmax(_LOG_PRIOR + _log_likelihoods(slopes, sizes[is_used], factors))
    power = _POWERS[np.searchsorted(chances.cumsum(), 0.5)]
    return np.asarray(np.exp(power * log_levels))


def _log_likelihoods(slopes: Array, sizes: Array, factors: Array) -> Array:
    """For each power's factors, −(n − 1)/2 log RSS, with one c for all rows or with a c for each side of a cut.

    A fertile soil yields more and responds less than a poor one, which would hide the magnification within each. So the
    rows are put in order of b / exp(β z), and may be cut anywhere. A cut that leaves the share π on one side costs
    −n (π log π + (1 − π) log(1 − π)) for saying which rows are where, and log n for π and the second c.
    """
    rows = len(slopes)
    order = np.argsort(slopes / factors, axis=1)
    products = np.take_along_axis(sizes * factors * slopes, order, axis=1)
    squares = np.take_along_axis(sizes * factors**2, order, axis=1)
    explained = products.cumsum(axis=1) ** 2 / squares.cumsum(axis=1)
    from_the_end = products[:, ::-1].cumsum(axis=1) ** 2 / squares[:, ::-1].cumsum(axis=1)
    explained[:, :-1] += from_the_end[:, -2::-1]
    unexplained = np.maximum(1 - explained / (sizes @ slopes**2), _LEAST_UNEXPLAINED)
    share = np.arange(1, rows + 1) / rows
    cost = np.log(rows) * (share < 1) - rows * (xlogy(share, share) + xlogy(1 - share, 1 - share))
    return np.asarray((-(rows - 1) / 2 * np.log(unexplained) - _CUT_DISCOUNT * cost).max(axis=1))
