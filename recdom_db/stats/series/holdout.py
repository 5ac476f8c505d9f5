"""Scores a forecast on trials that had no part in making it."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
from scipy.special import stdtr

from recdom_db.model.arrays import Array
from recdom_db.model.estimate import Estimate
from recdom_db.stats.inference import t_critical


@dataclass(frozen=True)
class Score:
    """An entry for each held-out trial. The errors are mean squares, once a trial's free level is out."""

    differences: Array
    """The error of foretelling no difference at all."""
    plain: Array
    """Of the treatments' plain means."""
    blanket: Array
    by_domain: Array
    by_site: Array
    gains: Array
    """What the domain's advice was worth above the blanket advice."""

    @classmethod
    def joined(cls, scores: Sequence["Score"]) -> "Score":
        return cls(*(np.concatenate([getattr(score, each.name) for score in scores]) for each in fields(cls)))

    def foretold(self, errors: Array) -> float:
        """The share of the differences between treatments."""
        total = np.nansum(self.differences)
        return float(1 - np.nansum(errors) / total) if total else np.nan


def mean_squares(errors: Array, relative: bool) -> Array:
    """Of each row, which has NaN for what was not sown."""
    counts = np.isfinite(errors).sum(axis=1)
    total = np.nansum(errors**2, axis=1) - relative * np.nansum(errors, axis=1) ** 2 / np.maximum(counts, 1)
    return np.asarray(np.maximum(total, 0) / np.where(counts > relative, counts, np.nan))


def outcome(observed: Array, expected: Array) -> Array:
    """What each trial gave with the best expected of the options that it had. NaN where it had no choice."""
    was_sown = np.isfinite(observed)
    best = np.where(was_sown, expected, -np.inf).argmax(axis=1)
    return np.where(was_sown.sum(axis=1) > 1, observed[np.arange(len(best)), best], np.nan)


def chance_of_benefit(gains: Array) -> float:
    """That the mean gain is above zero, by Student's t over the trials. A half if nothing can be said."""
    gains = gains[np.isfinite(gains)]
    if len(gains) < 2 or not gains.any():
        return 0.5
    return float(stdtr(len(gains) - 1, gains.mean() * np.sqrt(len(gains)) / max(gains.std(ddof=1), 1e-300)))


@dataclass(frozen=True)
class _Mean:
    value: float
    variance: float
    count: int


def error_ratio(errors: Sequence[Array]) -> Estimate:
    """Of the first row of each season's errors to the second, averaged over the seasons on the log scale."""
    means = []
    for pair in errors:
        own, other = pair[:, np.isfinite(pair).all(axis=0)]
        if len(own) > 1 and own.sum() > 0 and other.sum() > 0:
            influence = own / own.mean() - other / other.mean()
            means.append(_Mean(np.log(own.sum() / other.sum()), influence.var(ddof=1) / len(own), len(own)))
    return Estimate(*np.exp(_pooled(means)))


def mean_gain(gains: Sequence[Array]) -> Estimate:
    known = [own[np.isfinite(own)] for own in gains]
    return Estimate(
        *_pooled([_Mean(own.mean(), own.var(ddof=1) / len(own), len(own)) for own in known if len(own) > 1])
    )


def _pooled(means: list[_Mean]) -> Array:
    """Over seasons, the interval is the wider of those from the spread between seasons and from that between trials."""
    if not means:
        return np.full(3, np.nan)
    values, variances, counts = np.array([(each.value, each.variance, each.count) for each in means]).T
    shares = counts / counts.sum()
    mean = shares @ values
    margin = t_critical(counts.sum() - len(means)) * np.sqrt(shares**2 @ variances)
    if len(means) > 1:
        between = shares**2 @ (values - mean) ** 2 * len(means) / (len(means) - 1)
        margin = max(margin, t_critical(len(means) - 1) * np.sqrt(between))
    return np.array([mean, mean - margin, mean + margin])
