"""How precise a trial was, and the tests in its analysis of variance. NaN wherever there is no answer."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import fdtrc

from recdom_db.model.arrays import Array
from recdom_db.model.codes import Source
from recdom_db.stats.inference import t_critical
from recdom_db.stats.trial.fits import Fit, MeanSquare, is_zero_error


def _if_positive(values: ArrayLike) -> Array:
    numbers = np.asarray(values, float)
    return np.where(numbers > 0, numbers, np.nan)


def cv(ems: ArrayLike, mean: ArrayLike) -> Array:
    """The coefficient of variation, 100 √EMS / mean, where the mean is above zero."""
    return np.asarray(100 * np.sqrt(np.asarray(ems, float)) / _if_positive(mean))


def lsd(sed: ArrayLike, df: ArrayLike) -> Array:
    """The least significant difference at 5%: t × SED, with t two-sided on the error df."""
    return np.asarray(t_critical(_if_positive(df)) * np.asarray(sed, float))


def repeatability(f: ArrayLike) -> Array:
    """The share of the variance of the treatment means that is not error: 1 − 1/F, and never below 0."""
    return np.asarray(1 - 1 / np.maximum(np.asarray(f, float), 1))


def heritability(means: Array, sed: Array) -> Array:
    """Of the means in each row: σ²_g / (σ²_g + SED² / 2), with σ²_g their variance less SED² / 2, and never below 0.

    It holds for any design, and in complete blocks is the repeatability. Piepho and Möhring (2007), Genetics 177.
    """
    if means.shape[1] < 2:
        return np.full(len(means), np.nan)
    return np.asarray(1 - sed**2 / 2 / np.maximum(means.var(axis=1, ddof=1), sed**2 / 2))


def pooled_ems(ems: Array, df: Array) -> float:
    """Σ df · EMS / Σ df."""
    return float(ems @ df / df.sum()) if len(ems) else np.nan


class FTest(NamedTuple):
    f: Array
    p: Array


def f_test(fit: Fit, source: Source) -> FTest:
    """A mean square over its error's, for each trial of the fit."""
    if source.error is None:
        return FTest(*np.full((2, len(fit.trials)), np.nan))
    blend = next((term.error for term in fit.terms if term.source == source), None)
    return variance_ratio(fit.mean_square(source), blend or fit.mean_square(source.error), fit.mean)


def variance_ratio(tested: MeanSquare, error: MeanSquare, mean: Array) -> FTest:
    """An error of zero tests nothing."""
    f = tested.value / np.where(is_zero_error(error.value, tested.value, mean), np.nan, error.value)
    return FTest(f, fdtrc(tested.df, error.df, f))
