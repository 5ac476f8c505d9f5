"""The additive model value = level of the row + effect of the column, for tables with gaps."""

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.profiles import Profiles


def mean_of_present(values: Array, axis: int = 0) -> Array:
    """NaN, and no warning, where nothing is present."""
    counts = (~np.isnan(values)).sum(axis=axis)
    means: Array = np.nansum(values, axis=axis) / np.where(counts, counts, np.nan)
    return means


def two_way(values: Array, weights: Array | None = None) -> tuple[Array, Array]:
    """Least-squares levels and effects, with the effects averaging zero. NaN is a gap.

    A row's plain average depends on which columns it has, and so invents differences between rows. Its level does not.
    """
    present = ~np.isnan(values)
    if weights is None and present.all():
        return values.mean(axis=1), values.mean(axis=0) - values.mean()
    weight = present * (1.0 if weights is None else weights)
    zeroed = np.nan_to_num(values)
    if values.shape[1] > values.shape[0]:  # The equations are solved on the shorter side.
        levels = _column_effects(zeroed.T, weight.T)
        effects = _averages(zeroed.T - levels, weight.T)
    else:
        effects = _column_effects(zeroed, weight)
    effects = np.where(present.any(axis=0), effects, np.nan)
    effects -= mean_of_present(effects)
    return _averages(zeroed - np.nan_to_num(effects), weight), effects


def _averages(values: Array, weight: Array) -> Array:
    """The weighted mean of each row."""
    totals = weight.sum(axis=1)
    averages: Array = (values * weight).sum(axis=1) / np.where(totals, totals, np.nan)
    return averages


def _column_effects(values: Array, weight: Array) -> Array:
    """Solves the normal equations C β = Q that are left once the rows' levels are absorbed.

    With N the weights, C = diag(column totals) − N′ diag(1 / row totals) N, and Q_j = Σ_i n_ij (y_ij − ȳ_i).
    """
    share = weight / np.maximum(weight.sum(axis=1, keepdims=True), 1e-300)
    information = np.diag(weight.sum(axis=0)) - weight.T @ share
    totals = (weight * (values - (share * values).sum(axis=1, keepdims=True))).sum(axis=0)
    return np.asarray(np.linalg.lstsq(information, totals, rcond=1e-10)[0])


def levelled(profiles: Profiles, rows: Array | slice = slice(None)) -> Array:
    """These rows' values, with their free levels set so that they agree with each other as well as they can."""
    values = profiles.values[rows]
    if not profiles.relative or profiles.present[rows].all():
        return values
    result: Array = values - two_way(values)[0][:, None]
    return result


def centroid(profiles: Profiles, rows: Array) -> Array:
    """The plain mean of the rows, as Mead takes it. NaN for a term that none of them has."""
    return mean_of_present(levelled(profiles, rows))


def filled(profiles: Profiles) -> Array:
    """The values about each term's mean, with a gap taken as that mean. For methods that cannot skip one."""
    return np.where(profiles.present, profiles.values - mean_of_present(profiles.values), 0.0)
