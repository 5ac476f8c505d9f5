"""Each treatment's yield against the trial's general level (Hildebrand 1984, Agronomy Journal 76, 271–274)."""

from dataclasses import dataclass

import numpy as np

from recdom_db.model.arrays import Array


@dataclass(frozen=True)
class Lines:
    """yield = intercept + slope × index, for each treatment. NaN with fewer than three trials."""

    trials: Array
    intercept: Array
    slope: Array
    slope_se: Array
    r_squared: Array


def regress(treatment: Array, index: Array, value: Array, treatments: int) -> Lines:
    """A slope above 1 marks a treatment that gains most on good sites, and one below 1 a treatment for poor ones."""

    def total(weights: Array) -> Array:
        return np.bincount(treatment, weights, treatments)

    trials = np.bincount(treatment, minlength=treatments)
    size = np.where(trials > 2, trials, np.nan)
    x_mean = total(index) / size
    y_mean = total(value) / size
    x = index - x_mean[treatment]
    y = value - y_mean[treatment]
    xx = total(x * x)
    xy = total(x * y)
    yy = total(y * y)
    with np.errstate(divide="ignore", invalid="ignore"):
        slope = xy / xx
        se = np.sqrt(np.maximum(yy - slope * xy, 0) / (size - 2) / xx)
        return Lines(trials, intercept=y_mean - slope * x_mean, slope=slope, slope_se=se, r_squared=slope * xy / yy)
