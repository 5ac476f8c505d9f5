"""Scores domains on seasons that had no part in making them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.estimate import Estimate
from recdom_db.model.profiles import Profiles
from recdom_db.stats.inference import t_critical
from recdom_db.stats.series.prediction import Prediction

ONE_AT_A_TIME_UP_TO = 20
FOLDS = 10


def folds(seasons: int) -> list[list[int]]:
    """Each season by itself or, in a long series, in ten interleaved sets."""
    sets = seasons if seasons <= ONE_AT_A_TIME_UP_TO else FOLDS
    return [list(range(first, seasons, sets)) for first in range(sets)]


@dataclass(frozen=True)
class Score:
    """One held-out season, with an entry for each trial. Each error is by domain, then with one blanket prediction."""

    errors: Array
    """Squared error of prediction from the season's other sites."""
    forecast_errors: Array
    """Squared error of prediction from the other seasons alone."""
    gains: Array
    """What the domain's advised treatment gave above the blanket one."""


def score(
    season: Profiles, columns: Array, domains: Array, by_domain: Prediction, blanket: Prediction, sign: Array
) -> Score:
    """`domains` has each trial's domain, with −1 for one that is not placed and so gets the blanket prediction.

    `sign` is +1 or −1 for each term that advice can choose, as more or less is better, and 0 for the others.
    """
    values, present = season.values, season.present
    site = np.unique(season.sites, return_inverse=True)[1]

    def mean_of_others(groups: Array) -> tuple[Array, Array]:
        totals = []
        for part in (np.nan_to_num(values), present * 1.0):
            cell = np.unique(groups * len(site) + site, return_inverse=True)[1]
            in_group, at_site = np.zeros((groups.max() + 1, part.shape[1])), np.zeros((cell.max() + 1, part.shape[1]))
            np.add.at(in_group, groups, part)
            np.add.at(at_site, cell, part)
            totals.append(in_group[groups] - at_site[cell])
        return totals[0] / np.where(totals[1] > 0.5, totals[1], np.nan), totals[1]

    overall, _ = mean_of_others(site * 0)
    own, others = mean_of_others(domains + 1)
    placed = (domains >= 0)[:, None]
    shrunk = overall + placed * by_domain.components.trust(others) * np.nan_to_num(own - overall)
    general = np.broadcast_to(blanket.means[0, columns], values.shape)
    advised = np.where(placed, by_domain.means[:, columns][domains], general)
    advised = np.where(np.isnan(advised), general, advised)
    return Score(
        np.array([_squared_error(values - each, season.relative) for each in (shrunk, overall)]),
        np.array([_squared_error(values - each, season.relative) for each in (advised, general)]),
        _outcome(values, advised, sign, season.relative) - _outcome(values, general, sign, season.relative),
    )


def _squared_error(errors: Array, relative: bool) -> Array:
    counts = np.isfinite(errors).sum(axis=1)
    total = np.nansum(errors**2, axis=1) - relative * np.nansum(errors, axis=1) ** 2 / np.maximum(counts, 1)
    return np.where(counts > relative, total, np.nan)


def _outcome(values: Array, predicted: Array, sign: Array, relative: bool) -> Array:
    """What following the prediction gave: the best treatment's response, or half of each main effect, as chosen."""
    open_to_choice = np.isfinite(values + predicted) & (sign != 0)
    if relative:
        best = np.where(open_to_choice, predicted * sign, -np.inf).argmax(axis=1)
        return np.where(open_to_choice.sum(axis=1) > 1, (values * sign)[np.arange(len(best)), best], np.nan)
    gained = np.where(open_to_choice, np.sign(predicted) * values / 2, 0).sum(axis=1)
    return np.where(open_to_choice.any(axis=1), gained, np.nan)


@dataclass(frozen=True)
class _Mean:
    value: float
    variance: float
    count: int


def error_ratio(errors: Sequence[Array]) -> Estimate:
    """Of squared error by domain to squared error without, averaged over seasons on the log scale."""
    means = []
    for pair in errors:
        own, blanket = pair[:, np.isfinite(pair).all(axis=0)]
        if len(own) > 1 and own.sum() > 0 and blanket.sum() > 0:
            influence = own / own.mean() - blanket / blanket.mean()
            means.append(_Mean(np.log(own.sum() / blanket.sum()), influence.var(ddof=1) / len(own), len(own)))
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
