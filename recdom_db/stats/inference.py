"""The level of every test and interval, Student's t, and p-values adjusted for the number of tests. NaN is no test."""

from typing import overload

import numpy as np
from scipy.special import stdtr, stdtrit

from recdom_db.model.arrays import Array

LEVEL = 0.05
"""Tests are at this level, and intervals cover 1 − LEVEL."""


@overload
def t_critical(df: float) -> float: ...
@overload
def t_critical(df: Array) -> Array: ...
def t_critical(df: float | Array) -> float | Array:
    """The value that |t| exceeds with probability LEVEL."""
    critical: float | Array = stdtrit(np.asarray(df, float), 1 - LEVEL / 2)
    return critical


@overload
def two_sided_p(t: float, df: float) -> float: ...
@overload
def two_sided_p(t: Array, df: float | Array) -> Array: ...
def two_sided_p(t: float | Array, df: float | Array) -> float | Array:
    """The chance of a t at least as far from zero, on either side."""
    return 2 * stdtr(df, -np.abs(t))


def holm(p: Array) -> Array:
    """Holds the chance of any false alarm to the level, whatever the dependence (Holm 1979).

    Of m p-values in rising order, the i-th is multiplied by m − i + 1, and is at least as large as the one before.
    """
    tested = np.flatnonzero(~np.isnan(p))
    order = tested[np.argsort(p[tested], kind="stable")]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted


def discoveries(p: Array, tests: int, rate: float) -> Array:
    """Which of the smallest p-values of so many tests pass at this rate of false discovery (Benjamini–Hochberg)."""
    ordered = np.sort(p)
    passing = ordered[ordered <= rate * np.arange(1, len(p) + 1) / max(tests, 1)]
    return p <= passing[-1] if len(passing) else np.zeros(len(p), bool)
