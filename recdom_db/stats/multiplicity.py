"""p-values adjusted for the number of tests. NaN is no test."""

import numpy as np

from recdom_db.model.arrays import Array


def holm(p: Array) -> Array:
    """Holds the chance of any false alarm to the level, whatever the dependence (Holm 1979)."""
    tested = np.flatnonzero(~np.isnan(p))
    order, adjusted = tested[np.argsort(p[tested], kind="stable")], np.full(len(p), np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted


def discoveries(p: Array, tests: int, rate: float) -> Array:
    """Which of the smallest p-values of so many tests pass at this rate of false discovery (Benjamini–Hochberg)."""
    ordered = np.sort(p)
    passing = ordered[ordered <= rate * np.arange(1, len(p) + 1) / max(tests, 1)]
    return p <= passing[-1] if len(passing) else np.zeros(len(p), bool)
