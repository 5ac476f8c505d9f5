"""Whether a season's errors are alike, and how its variation divides."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from recdom_db.model.arrays import Array
from recdom_db.model.profiles import Profiles
from recdom_db.stats.distance.additive import mean_of_present
from recdom_db.stats.distance.distances import comparable_sets


class Bartlett(NamedTuple):
    chi_square: float
    p: float


def bartlett(ems: Array, df: Array) -> Bartlett:
    """Tests whether k error variances s_i², on f_i df, are equal (Bartlett 1937). With f = Σ f_i and s² pooled,

    χ² = (f log s² − Σ f_i log s_i²) / (1 + (Σ 1/f_i − 1/f) / (3 (k − 1))),    on k − 1 df.
    """
    if len(ems) < 2:
        return Bartlett(np.nan, np.nan)
    chi_square = df.sum() * np.log(ems @ df / df.sum()) - df @ np.log(ems)
    chi_square /= 1 + ((1 / df).sum() - 1 / df.sum()) / (3 * (len(ems) - 1))
    return Bartlett(float(chi_square), float(chdtrc(len(ems) - 1, chi_square)))


class Variation(NamedTuple):
    """Variances. No estimate goes below zero."""

    treatments: float
    interaction: float
    """Of site × treatment."""
    error: float
    """Of one mean."""


def components(profiles: Profiles) -> Variation:
    """By the method of moments.

    The interaction's mean square estimates interaction and error together. Without an EMS they cannot be parted: the
    interaction then holds both, and the error is NaN.
    """
    values = profiles.values
    df = profiles.present.sum() - sum(values.shape) + len(np.unique(comparable_sets(profiles)))
    if df <= 0:
        return Variation(np.nan, np.nan, np.nan)
    effects = mean_of_present(values)
    mean_square = np.nansum((values - effects) ** 2) / df
    treatments = np.var(effects, ddof=1) - mean_square * np.mean(1 / profiles.present.sum(axis=0))
    error = np.nanmean(profiles.variances) if profiles.mostly_measured else np.nan
    return Variation(max(float(treatments), 0), max(float(mean_square - np.nan_to_num(error)), 0), float(error))
