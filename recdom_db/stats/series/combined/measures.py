"""The usual measures of each treatment's stability over trials. With no gaps they are the textbook ones."""

from dataclasses import dataclass

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.stats.series.forecast.record import Record
from recdom_db.stats.series.stability import regress

_LEAST_TRIALS = 3


@dataclass(frozen=True)
class Measures:
    """For each term. r is its residual from the additive model, in each of its n trials."""

    slope: Array
    """Finlay and Wilkinson's, on the trials' levels."""
    deviation: Array
    """Eberhart and Russell's s²_d: the mean square about that line, less the error's where that is known."""
    ecovalence: Array
    """Wricke's: W = Σ r²."""
    shukla: Array
    """With m = W / (n − 1) and g treatments to a trial, g (m − mean of m / (g − 1)) / (g − 2)."""
    superiority: Array
    """Lin and Binns's: Σ (the trial's best − its own value)² / 2n."""
    cv: Array
    """Francis and Kannenberg's: of its values over the trials, in percent."""


def stability_measures(record: Record, sign: int) -> Measures:
    """`sign` is −1 where less is better."""
    trials = np.where(record.uses >= _LEAST_TRIALS, record.uses, np.nan)

    def total(values: Array) -> Array:
        return np.where(np.isnan(trials), np.nan, np.bincount(record.term, values, record.terms))

    levels = record.additive.levels[record.trial]
    lines = regress(record.term, levels, record.value, record.terms)
    about_line = record.value - lines.intercept[record.term] - lines.slope[record.term] * levels
    ecovalence = total(record.residuals**2)
    mean_square = ecovalence / (trials - 1)
    size = record.sizes.mean() if record.sizes.mean() > 2 else np.nan
    typical = np.nansum(ecovalence) / max(np.nansum(trials - 1), 1)
    best = np.full(record.trials, -np.inf)
    np.maximum.at(best, record.trial, sign * record.value)
    means = record.by_term(record.value)
    spread = np.sqrt(total((record.value - means[record.term]) ** 2) / (trials - 1))
    return Measures(
        slope=lines.slope,
        deviation=total(about_line**2) / (trials - 2) - record.by_term(record.error),
        ecovalence=ecovalence,
        shukla=size * (mean_square - typical / (size - 1)) / (size - 2),
        superiority=total((best[record.trial] - sign * record.value) ** 2) / (2 * trials),
        cv=100 * spread / np.where(record.has_scale & (means > 0), means, np.nan),
    )
