"""From a domain's predicted means to each treatment's gain, with its 95% interval."""

from dataclasses import dataclass

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.stats.series.panel import Panel


@dataclass(frozen=True)
class Outlook:
    """What one domain can expect of every term."""

    rows: Array
    """Which of the panel's trials are in it."""
    means: Array
    variances: Array
    trials: Array
    t: float

    def gains(self, candidates: Array, check: int | None) -> tuple[Array, Array]:
        """Each term's gain over the check, else over the candidates' mean; and half the width of its interval."""
        terms = np.arange(len(self.means))
        if check is None:
            base = self.means[candidates].mean()
            share = np.isin(terms, candidates) / len(candidates)
            variance = self.variances * (1 - 2 * share) + self.variances[candidates].sum() / len(candidates) ** 2
        else:
            base = self.means[check]
            variance = (self.variances + self.variances[check]) * (terms != check)
        return self.means - base, self.t * np.sqrt(np.maximum(variance, 0))

    def least_differences(self, best: int, others: Array) -> Array:
        """By how much the best must beat each of the others to be told from it."""
        return np.asarray(self.t * np.sqrt(self.variances[best] + self.variances[others]))


def observed_gains(panel: Panel, term: int, check: int | None) -> Array:
    """In each trial, over the check or else the trial's mean. NaN where either was not sown."""

    def by_trial(kept: Array) -> Array:
        counts = np.bincount(panel.row[kept], minlength=len(panel.units))
        return np.bincount(panel.row[kept], panel.value[kept], len(counts)) / np.where(counts, counts, np.nan)

    return np.asarray(
        by_trial(panel.term == term) - by_trial(panel.term >= 0 if check is None else panel.term == check)
    )


def plain_levels(panel: Panel) -> Array:
    return np.concatenate([np.zeros(len(each)) if each.level is None else each.level for each in panel.seasons])


def fair_levels(panel: Panel, means: Array) -> Array:
    """Each trial's general level, less the mean of the treatments that it happened to have."""
    return np.asarray(plain_levels(panel) - np.bincount(panel.row, means[panel.term]) / np.bincount(panel.row))
