"""The analysis of variance of each trial. Trials that share a layout are fitted together."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.codes import DesignName, Source
from recdom_db.model.progress import steps
from recdom_db.model.summary import Covariance, Summary
from recdom_db.stats.trial.designs import Design, connected_sets, design_name, levels, read_design
from recdom_db.stats.trial.least_squares import Absorbed, indicators, within_ss
from recdom_db.stats.trial.reml import TwoStrata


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


def fit_trials(plots: Plots) -> list[Fit]:
    return [_fit(plots, rows, read_design(*layout)) for layout, rows in steps(_layouts(plots), "Fitting trials")]


def is_zero_error(ems: Array, treatment_ms: Array, mean: Array) -> Array:
    """An EMS that is zero but for rounding, as when means were copied into every block. It measures no precision."""
    is_zero: Array = (ems <= 1e-20 * mean**2) | ((ems <= 1e-4 * treatment_ms) & (ems <= (0.003 * mean) ** 2))
    return is_zero


def _layouts(plots: Plots) -> list[tuple[Array, Array]]:
    """Each distinct layout as four rows of codes, with the plots of the trials that have it."""
    if not len(plots.trial):
        return []
    columns = plots.treatment, plots.rep, plots.block, plots.whole_plot
    codes = np.stack([_within_trial(plots.trial, column) for column in columns], axis=1)
    order = np.lexsort([column for column in (*codes.T[::-1], plots.trial) if column.any()] or [plots.trial])
    codes = codes[order]
    starts = np.flatnonzero(np.diff(plots.trial[order], prepend=-1))
    data, width = codes.tobytes(), codes.strides[0]
    alike: dict[bytes, list[int]] = {}
    for start, stop in zip(starts.tolist(), [*starts[1:].tolist(), len(order)], strict=True):
        alike.setdefault(data[start * width : stop * width], []).append(start)
    sized = ((np.array(firsts), len(key) // width) for key, firsts in alike.items())
    return [
        (codes[firsts[0] :][:size].T.astype(int), order[firsts[:, None] + np.arange(size)]) for firsts, size in sized
    ]


def _within_trial(trial: Array, codes: Array) -> Array:
    """Renumbers labels from 0 in each trial, keeping their order."""
    if codes.min() == codes.max():
        return np.zeros(len(codes), np.int32)
    span = int(codes.max()) + 2
    distinct, position = np.unique(trial * span + codes + 1, return_inverse=True)
    first = np.searchsorted(distinct, np.arange(trial.max() + 1) * span)
    return np.asarray(position - first[trial], np.int32)


def _fit(plots: Plots, rows: Array, design: Design) -> Fit:
    values, trials = plots.value[rows], plots.trial[rows[:, 0]]
    mean = values.mean(axis=1)
    values = values - mean[:, None]
    design, fit, strata = _least_squares(design, values)
    smallest = design.blocks if design.units is None else design.units
    connected = fit.rank == levels(smallest) - 1
    sets = np.zeros(len(fit.replication), int) if connected else connected_sets(design.treatment, smallest)
    result = Fit(
        trials,
        design_name(design, fit.df, connected),
        len(sets),
        mean,
        _terms(design, values, fit, sets),
        [],
        rows,
        fit.residuals,
        fit.leverage,
    )
    ems = result.mean_square(Source.ERROR)[0]
    usable = np.where(is_zero_error(ems, result.mean_square(Source.TREATMENTS)[0], mean), np.nan, 1.0)
    terms = plots.treatment[rows[:, np.cumsum(fit.replication) - 1]]
    if strata is None:
        # Least-squares means: each treatment as it would be in the average block.
        loadings = 1 / levels(smallest) - fit.incidence
        means = mean[:, None] + fit.raw_means + fit.totals @ fit.inverse @ loadings.T
        covariance = Covariance(1 / fit.replication, loadings, fit.inverse)
        df = np.full((len(trials), 1), float(fit.df))
        whole = Summary(trials, terms[0], means, ems * usable, (covariance,), df, sets, fit.replication)
        return replace(result, summaries=list(by_terms(whole, terms)))
    sets = sets * 0 if connected or not design.blocks.any() else connected_sets(design.treatment, design.blocks)
    summaries = [
        Summary(
            trials[[i]],
            terms[i],
            mean[i] + means[None],
            variance * usable[[i]],
            shares,
            df[None],
            sets,
            fit.replication,
        )
        for i, (means, variance, shares, df) in enumerate(strata.trials())
    ]
    return replace(result, summaries=summaries)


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
