"""The lines of the classical analysis of variance."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.codes import Source
from recdom_db.stats.trial.designs import Design, Units
from recdom_db.stats.trial.fits import MeanSquare, Term
from recdom_db.stats.trial.groupings import indicators
from recdom_db.stats.trial.least_squares import residual_ss, spectrum
from recdom_db.stats.trial.strata import Classical

_CONFOUNDED = {
    Source.BLOCKS_IN_REPLICATES: Source.CONFOUNDED_TREATMENTS,
    Source.WHOLE_PLOTS: Source.WHOLE_PLOT_TREATMENTS,
    Source.FIRST_STRIPS: Source.FIRST_STRIP_TREATMENTS,
    Source.SECOND_STRIPS: Source.SECOND_STRIP_TREATMENTS,
    Source.CROSSINGS: Source.CROSSING_TREATMENTS,
    Source.SUB_PLOTS: Source.SUB_PLOT_TREATMENTS,
}
"""For each kind of unit, the treatments that can be compared only between such units."""


def error_of(units: Units) -> Source:
    error = _CONFOUNDED[units.source].error
    assert error is not None
    return error


def added_contrasts(columns: Array, earlier: Array) -> Array:
    """Orthonormal weights on the treatments, as rows, for what these columns can tell apart and the earlier cannot."""
    sizes, axes = spectrum(earlier.T @ earlier)
    basis = earlier @ (axes / np.sqrt(sizes))
    left = columns - basis @ (basis.T @ columns)
    sizes, axes = spectrum(left.T @ left)
    return np.asarray((left @ (axes / np.sqrt(sizes))).T)


def confounded_contrasts(sets: Array, sets_of_units: Sequence[Array]) -> list[Array]:
    """For each kind of unit, the comparisons among its connected sets of treatments that no larger kind has."""
    earlier = indicators(sets)
    found = []
    for own in sets_of_units:
        found.append(added_contrasts(indicators(own), earlier) if own.any() else np.zeros((0, len(sets))))
        earlier = np.hstack([earlier, found[-1].T])
    return found


def lines(
    design: Design, covariate: Array | None, values: Array, error: Term, classical: Classical, confounded: list[Array]
) -> list[Term]:
    """Blocks come in sequence, and are not adjusted for treatments. Every line that is tested, or tests, is adjusted.

    `values` are plots × trials, about their means. `confounded` has the contrasts of each of the random units.
    """
    terms = []
    groupings: list[Array] = []
    left = Term(Source.ERROR, len(values) - 1, (values**2).sum(axis=0))
    none = np.zeros((0, 0))
    for units, weights in (*((each, none) for each in design.fixed), *zip(design.random, confounded, strict=True)):
        groupings.append(units.codes)
        before, left = left, _residual(groupings, None, values)
        terms += _stratum(units, weights, classical) if len(weights) else [_reduction(units.source, before, left)]
    if covariate is not None:
        terms.append(_reduction(Source.COVARIATE, _residual([*groupings, design.treatment], None, values), error))
        left = _residual(groupings, covariate, values)
    terms += [_reduction(Source.TREATMENTS, left, error), error]
    return [replace(term, ss=np.maximum(term.ss, 0)) for term in terms if term.df]


def _residual(groupings: Sequence[Array], covariate: Array | None, values: Array) -> Term:
    ss, df = residual_ss(groupings, covariate, values)
    return Term(Source.ERROR, df, ss)


def _reduction(source: Source, before: Term, after: Term) -> Term:
    return Term(source, before.df - after.df, before.ss - after.ss)


def _stratum(units: Units, weights: Array, classical: Classical) -> list[Term]:
    error = error_of(units)
    at = classical.errors.index(error)
    df = int(classical.df[0, at])
    test = classical.test(weights)
    return [
        Term(_CONFOUNDED[units.source], len(weights), test.ss, MeanSquare(test.error, test.error_df)),
        Term(error, df, classical.mean_squares[:, at] * df),
    ]
