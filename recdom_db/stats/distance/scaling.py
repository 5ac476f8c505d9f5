"""Transformations and standardisation, applied before distances are taken."""

from dataclasses import replace

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.choices import Metric, Standardise, Transform
from recdom_db.model.codes import Thing
from recdom_db.model.errors import unknown
from recdom_db.model.profiles import Profiles
from recdom_db.model.refusals import Refusal, Why
from recdom_db.stats.distance.additive import mean_of_present
from recdom_db.stats.distance.measure import Measure

_TRANSFORMS = {Transform.LOG: np.log1p, Transform.SQRT: np.sqrt, Transform.CUBEROOT: np.cbrt}
_UNSCALED_METRICS = (Metric.SQEUCLIDEAN, Metric.EUCLIDEAN, Metric.MANHATTAN)


def metric_of(profiles: Profiles, measure: Measure) -> Metric:
    return measure.metric or (Metric.SQEUCLIDEAN if profiles.variable is None else Metric.GOWER)


def is_binary(values: Array) -> Array:
    """The columns that hold only 0 and 1."""
    binary: Array = ((values == 0) | (values == 1) | np.isnan(values)).all(axis=0)
    return binary


def scaled(profiles: Profiles, measure: Measure) -> Profiles:
    """Transforms, then standardises by variable, then by site.

    Attributes in different units cannot be added up as they stand, so unless told otherwise they are standardised
    by variable for the metrics that do not scale them.
    """
    values = profiles.values
    standardise = measure.standardise
    adds_attributes = profiles.variable is not None and metric_of(profiles, measure) in _UNSCALED_METRICS
    if not standardise and adds_attributes and not is_binary(values).all():
        standardise = Standardise.VARIABLE
    if not standardise and not measure.transform:
        return profiles
    if measure.transform:
        values = _transformed(values, measure.transform)
    if standardise in (Standardise.VARIABLE, Standardise.BOTH):
        values = _standardised(values)
    if standardise in (Standardise.SITE, Standardise.BOTH):
        values = _standardised(values.T).T
    return replace(profiles, values=values, relative=False, errors=None)


def _transformed(values: Array, transform: Transform) -> Array:
    """The log is that of 1 + x. Yes/no columns are left as they are."""
    if transform != Transform.CUBEROOT and (values < 0).any():
        raise Refusal(Why.TRANSFORM_NEEDS_POSITIVE, transform=transform)
    return np.where(is_binary(values), values, _TRANSFORMS[transform](values))


def _standardised(values: Array) -> Array:
    """Each column to mean 0 and variance 1. One that does not vary becomes 0."""
    deviations = values - mean_of_present(values)
    df = np.maximum((~np.isnan(values)).sum(axis=0) - 1, 1)
    sd = np.sqrt(np.nansum(deviations**2, axis=0) / df)
    standardised: Array = deviations / np.where(sd > 0, sd, 1)
    return standardised


def term_weights(profiles: Profiles, measure: Measure) -> Array | None:
    """Each column's weight, or None if all count alike. A category's weight goes to each of its columns."""
    if not measure.weights:
        return None
    owners = [term.partition(" = ")[0] for term in profiles.terms]
    for name in measure.weights:
        if name not in owners:
            raise unknown(Thing.TERM, name, dict.fromkeys(owners))
    return np.array([measure.weights.get(name, 1) for name in owners], float)
