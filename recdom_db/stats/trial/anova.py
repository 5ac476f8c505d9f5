"""The analysis of variance of each trial. Trials that share a layout are fitted together."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.codes import DesignName, Source
from recdom_db.model.progress import steps
from recdom_db.model.summary import Covariance, Summary
from recdom_db.stats.trial.designs import Design, connected_sets, design_name, levels, read_design
from recdom_db.stats.trial.least_squares import Absorbed, indicators, within_ss
from recdom_db.stats.trial.reml import TwoStrata

_ROUNDING_CV = 1e-10
"""An error as small as this, beside the mean, is the computer's own rounding."""
_COPIED_CV = 0.003
_COPIED_SHARE = 1e-4
"""So is one from the rounding of typed figures, if it is also this small beside the treatments' mean square. Either
sign alone can come from a real trial."""


@dataclass(frozen=True)
class Plots:
    """The plots that have a value. Labels are codes, with −1 for none."""

    trial: Array
    treatment: Array
    rep: Array
    block: Array
    whole_plot: Array
    value: Array


@dataclass(frozen=True)
class Term:
    """One line of the analysis of variance."""

    source: Source
    df: Array | int
    ss: Array
    against: Source | None = None
    """The source whose mean square tests it."""


class MeanSquare(NamedTuple):
    """By trial; NaN where the source has no df."""

    value: Array
    df: Array


@dataclass(frozen=True)
class Fit:
    """Trials of one layout, with a row for each in every array."""

    trials: Array
    design: DesignName
    treatments: int
    mean: Array
    terms: list[Term]
    summaries: list[Summary]
    rows: Array | None = None
    """Where each plot came from in `Plots`."""
    residuals: Array | None = None
    leverage: Array | None = None

    def mean_square(self, source: Source | None) -> MeanSquare:
        """All NaN for a source that these trials lack, and for None, which is what an untested term is `against`."""
        for term in self.terms:
            if term.source == source:
                df = np.broadcast_to(np.where(np.greater(term.df, 0), term.df, np.nan), self.mean.shape)
                return MeanSquare(term.ss / df, df)
        return MeanSquare(np.full(self.mean.shape, np.nan), np.full(self.mean.shape, np.nan))


class _Layout(NamedTuple):
    codes: Array
    """Four rows of codes, for the treatment, replicate, block and whole plot of each plot."""
    rows: Array
    """Trials × plots: the positions in `Plots` of the trials that have it."""


def fit_trials(plots: Plots) -> list[Fit]:
    return [_fit(plots, each.rows, read_design(*each.codes)) for each in steps(_layouts(plots), "Fitting trials")]


def is_zero_error(ems: Array, treatment_ms: Array, mean: Array) -> Array:
    """An EMS that is zero but for rounding, as when means were copied into every block. It measures no precision."""
    is_copied = (ems <= _COPIED_SHARE * treatment_ms) & (ems <= (_COPIED_CV * mean) ** 2)
    is_zero: Array = is_copied | (ems <= (_ROUNDING_CV * mean) ** 2)
    return is_zero


def _layouts(plots: Plots) -> list[_Layout]:
    """Two trials have one layout if their plots, renumbered and sorted, have the same codes."""
    if not len(plots.trial):
        return []
    columns = (plots.treatment, plots.rep, plots.block, plots.whole_plot)
    codes = np.stack([_within_trial(plots.trial, column) for column in columns], axis=1)
    # Columns that never vary are left out, since sorting on them takes as long as on any other.
    order = np.lexsort([column for column in (*codes.T[::-1], plots.trial) if column.any()] or [plots.trial])
    codes = codes[order]
    starts = np.flatnonzero(np.diff(plots.trial[order], prepend=-1)).tolist()
    as_bytes = codes.tobytes()
    width = codes.strides[0]
    starts_of_layout: dict[bytes, list[int]] = {}
    for start, stop in pairwise([*starts, len(order)]):
        starts_of_layout.setdefault(as_bytes[start * width : stop * width], []).append(start)
    layouts = []
    for key, own_starts in starts_of_layout.items():
        positions = np.array(own_starts)[:, None] + np.arange(len(key) // width)
        layouts.append(_Layout(codes[positions[0]].T.astype(int), order[positions]))
    return layouts


def _within_trial(trial: Array, codes: Array) -> Array:
    """Renumbers labels from 0 in each trial, keeping their order."""
    if codes.min() == codes.max():
        return np.zeros(len(codes), np.int32)
    span = int(codes.max()) + 2
    distinct, position = np.unique(trial * span + codes + 1, return_inverse=True)
    first = np.searchsorted(distinct, np.arange(trial.max() + 1) * span)
    return np.asarray(position - first[trial], np.int32)


def _fit(plots: Plots, rows: Array, design: Design) -> Fit:
    mean = plots.value[rows].mean(axis=1)
    values = plots.value[rows] - mean[:, None]
    design, squares, strata = _least_squares(design, values)
    connected = squares.rank == levels(design.smallest) - 1
    sets = np.zeros(len(squares.replication), int) if connected else connected_sets(design.treatment, design.smallest)
    fit = Fit(
        trials=plots.trial[rows[:, 0]],
        design=design_name(design, squares.df, connected),
        treatments=len(sets),
        mean=mean,
        terms=_terms(design, values, squares, sets),
        summaries=[],
        rows=rows,
        residuals=squares.residuals,
        leverage=squares.leverage,
    )
    # The plots are in order of treatment, so each treatment's last plot names it.
    treatments = plots.treatment[rows[:, np.cumsum(squares.replication) - 1]]
    if strata is None:
        return replace(fit, summaries=_least_squares_means(fit, squares, treatments, sets))
    if not connected:  # Random units join their treatments, and only the fixed blocks can still keep them apart.
        sets = connected_sets(design.treatment, design.blocks) if design.blocks.any() else np.zeros_like(sets)
    return replace(fit, summaries=_combined_means(fit, strata, treatments, sets, squares.replication))


def _usable(fit: Fit, variances: Array) -> Array:
    """NaN for the trials whose error is zero."""
    ems = fit.mean_square(Source.ERROR).value
    return np.where(is_zero_error(ems, fit.mean_square(Source.TREATMENTS).value, fit.mean), np.nan, variances)


def _least_squares_means(fit: Fit, squares: Absorbed, treatments: Array, sets: Array) -> list[Summary]:
    """Each treatment as it would be in the average of the b blocks.

    With L = 1/b − R⁻¹N, the means are R⁻¹X′y + L M⁻q, and their covariance is σ² (R⁻¹ + L M⁻ L′).
    """
    loadings = 1 / len(squares.information) - squares.incidence
    summary = Summary(
        trials=fit.trials,
        terms=treatments[0],
        estimates=fit.mean[:, None] + squares.raw_means + squares.totals @ squares.inverse @ loadings.T,
        scale=_usable(fit, fit.mean_square(Source.ERROR).value),
        strata=(Covariance(1 / squares.replication, loadings, squares.inverse),),
        df=np.full((len(fit.trials), 1), float(squares.df)),
        sets=sets,
        replication=squares.replication,
    )
    return list(by_terms(summary, treatments))


def _combined_means(fit: Fit, strata: TwoStrata, treatments: Array, sets: Array, replication: Array) -> list[Summary]:
    """From both strata. Each trial has its own ratio of variances, and so a summary to itself."""
    estimates = list(strata.trials())
    scale = _usable(fit, np.array([each.variance for each in estimates]))
    return [
        Summary(
            trials=fit.trials[[row]],
            terms=treatments[row],
            estimates=fit.mean[row] + each.means[None],
            scale=scale[[row]],
            strata=each.strata,
            df=each.df[None],
            sets=sets,
            replication=replication,
        )
        for row, each in enumerate(estimates)
    ]


def _least_squares(design: Design, values: Array) -> tuple[Design, Absorbed, TwoStrata | None]:
    """The fit with every block and unit fixed, and the two strata if both can be estimated."""
    blocks = indicators(design.blocks)
    if design.units is not None:
        fit = Absorbed(design.treatment, np.hstack([blocks, indicators(design.units)]), values)
        strata = TwoStrata(fit, blocks.shape[1])
        if fit.df and len(strata.eigenvalues):
            return design, fit, strata
        # Whole plots with no replication at all leave plain means. Otherwise the units stand as fixed blocks.
        design = Design(design.treatment, design.blocks if design.split and not fit.df else design.units)
        blocks = indicators(design.blocks)
    return design, Absorbed(design.treatment, blocks, values), None


def _terms(design: Design, values: Array, fit: Absorbed, sets: Array) -> list[Term]:
    """Sums of squares in sequence, so that treatments are adjusted for everything above them."""
    blocks = levels(design.blocks)
    left = within_ss(design.blocks, values)
    top = Source.BLOCKS if design.units is None or design.split else Source.REPLICATES
    terms = [Term(top, blocks - 1, (values**2).sum(axis=1) - left)]
    if design.units is not None:
        within_units = within_ss(design.units, values)
        units_df = levels(design.units) - blocks
        if sets.any():
            between = Absorbed(sets[design.treatment], indicators(design.blocks), values)
            sets_df = len(design.treatment) - blocks - between.df
            confounded = Source.WHOLE_PLOT_TREATMENTS if design.split else Source.CONFOUNDED_TREATMENTS
            terms.append(Term(confounded, sets_df, left - between.ss, against=Source.WHOLE_PLOT_ERROR))
            terms.append(Term(Source.WHOLE_PLOT_ERROR, units_df - sets_df, between.ss - within_units))
        else:
            units = Source.WHOLE_PLOTS if design.split else Source.BLOCKS_IN_REPLICATES
            terms.append(Term(units, units_df, left - within_units))
        left = within_units
    terms.append(Term(Source.TREATMENTS, len(sets) - levels(sets), left - fit.ss, against=Source.ERROR))
    terms.append(Term(Source.ERROR, fit.df, fit.ss))
    return [replace(term, ss=np.maximum(term.ss, 0)) for term in terms if term.df]


def by_terms(summary: Summary, terms: Array) -> Iterator[Summary]:
    """Trials of one layout can still differ in which treatments they have."""
    if (terms == terms[0]).all():
        yield summary
        return
    alike: dict[bytes, list[int]] = {}
    for row, own in enumerate(terms):
        alike.setdefault(own.tobytes(), []).append(row)
    for rows in alike.values():
        yield replace(summary.take(np.array(rows)), terms=terms[rows[0]])
