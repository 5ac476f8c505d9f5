"""Whether a season's errors are alike, and how its variation divides."""

import numpy as np
from scipy.special import chdtrc

from recdom_db.model.arrays import Array
from recdom_db.model.profiles import Profiles
from recdom_db.stats.distance.additive import mean_of_present
from recdom_db.stats.distance.distances import comparable_sets


def bartlett(ems: Array, df: Array) -> tuple[float, float]:
    """χ² and p for equal error variances (Bartlett 1937)."""
    if len(ems) < 2:
        return np.nan, np.nan
    statistic = df.sum() * np.log(ems @ df / df.sum()) - df @ np.log(ems)
    statistic /= 1 + ((1 / df).sum() - 1 / df.sum()) / (3 * (len(ems) - 1))
    return float(statistic), float(chdtrc(len(ems) - 1, statistic))


def components(profiles: Profiles) -> tuple[float, float, float]:
    """The variances of treatments, of site × treatment and of the error of one mean, by the method of moments.

    The interaction's mean square estimates the last two together. Without an EMS they cannot be parted: the second
    then holds both, and the third is NaN. No estimate goes below zero.
    """
    values, present = profiles.values, profiles.present
    df = present.sum() - sum(values.shape) + len(np.unique(comparable_sets(profiles)))
    if df <= 0:
        return np.nan, np.nan, np.nan
    effects = mean_of_present(values)
    interaction = np.nansum((values - effects) ** 2) / df
    treatments = np.var(effects, ddof=1) - interaction * np.mean(1 / present.sum(axis=0))
    error = np.nanmean(profiles.variances) if profiles.has_error.mean() >= 0.5 else np.nan
    return max(float(treatments), 0), max(float(interaction - np.nan_to_num(error)), 0), float(error)
