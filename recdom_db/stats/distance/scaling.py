"""Transformations and standardisation, applied before distances are taken."""

from dataclasses import replace

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.errors import RecdomError, unknown
from recdom_db.model.options import DistanceOptions, pairs, quantity
from recdom_db.model.profiles import Profiles
from recdom_db.stats.distance.additive import mean_of_present

_TRANSFORMS = {"log": np.log1p, "sqrt": np.sqrt, "cuberoot": np.cbrt}


def metric_of(profiles: Profiles, options: DistanceOptions) -> str:
    return options.metric or ("sqeuclidean" if profiles.variable is None else "gower")


def is_binary(values: Array) -> Array:
    """The columns that hold only 0 and 1."""
    binary: Array = ((values == 0) | (values == 1) | np.isnan(values)).all(axis=0)
    return binary


def require_not_negative(profiles: Profiles, what: str, otherwise: str) -> None:
    if (profiles.values < 0).any():
        cure = "Use --on means" if profiles.variable is None else "Leave out what is negative"
        raise RecdomError(
            f"{what} makes no sense for negative values, and these profiles have some. {cure}, or {otherwise}."
        )


def scaled(profiles: Profiles, options: DistanceOptions) -> Profiles:
    """Transforms, then standardises by variable, then by site.

    Attributes in different units cannot be added up as they stand, so unless told otherwise they are standardised
    by variable for the metrics that do not scale them.
    """
    values, standardise = profiles.values, options.standardise
    if profiles.variable is not None and metric_of(profiles, options) in ("sqeuclidean", "euclidean", "manhattan"):
        standardise = standardise or (None if is_binary(values).all() else "variable")
    if not standardise and not options.transform:
        return profiles
    if options.transform:
        if options.transform != "cuberoot":
            require_not_negative(profiles, f"--transform {options.transform}", "--transform cuberoot")
        values = np.where(is_binary(values), values, _TRANSFORMS[options.transform](values))
    if standardise in ("variable", "both"):
        values = _standardised(values)
    if standardise in ("site", "both"):
        values = _standardised(values.T).T
    return replace(profiles, values=values, relative=False, errors=None)


def _standardised(values: Array) -> Array:
    deviations = values - mean_of_present(values)
    spread = np.sqrt(np.nansum(deviations**2, axis=0) / np.maximum((~np.isnan(values)).sum(axis=0) - 1, 1))
    standardised: Array = deviations / np.where(spread > 0, spread, 1)
    return standardised


def term_weights(profiles: Profiles, options: DistanceOptions) -> Array | None:
    """A category's weight goes to each of its columns."""
    given = pairs(options.weight, "--weight", "TERM=WEIGHT")
    owners = [term.partition(" = ")[0] for term in profiles.terms]
    for name in given:
        if name not in owners:
            raise unknown("term", name, dict.fromkeys(owners))
    return np.array([quantity(given.get(name, "1"), f"The weight of {name}") for name in owners]) if given else None
