"""Trials that come as means or effects, and errors that come from elsewhere than a trial's own replication."""

from dataclasses import dataclass, replace

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.codes import DesignName, Source
from recdom_db.model.summary import Covariance, Summary
from recdom_db.stats.trial.anova import Fit, Term


@dataclass(frozen=True)
class ReportedErrors:
    """By trial; NaN where none was reported."""

    ems: Array
    df: Array
    reps: Array


def fit_reported(
    trial: Array, term: Array, value: Array, reps: Array, errors: ReportedErrors, *, effects: bool
) -> list[Fit]:
    """A mean of r plots has variance EMS / r. An effect, with r plots on each side of it, has variance 2 EMS / r."""
    order = np.lexsort((term, trial))
    trial, term, value = trial[order], term[order], value[order]
    reps = np.where(np.isnan(reps[order]), errors.reps[trial], reps[order])
    starts = np.flatnonzero(np.diff(trial, prepend=-1)).tolist()
    alike: dict[bytes, list[tuple[int, int]]] = {}
    for start, stop in zip(starts, [*starts[1:], len(trial)], strict=False):
        alike.setdefault(term[start:stop].tobytes() + reps[start:stop].tobytes(), []).append((start, stop))
    fits = []
    for spans in alike.values():
        rows = np.array(spans)[:, :1] + np.arange(spans[0][1] - spans[0][0])
        trials, values, counted = trial[rows[:, 0]], value[rows], bool(np.isfinite(reps[rows[0]]).all())
        weights = reps[rows[0]] if counted else np.ones(rows.shape[1])
        ems, df = errors.ems[trials], errors.df[trials]
        mean = np.full(len(trials), np.nan) if effects else values @ weights / weights.sum()
        terms = [Term(Source.ERROR, df, ems * df)]
        if counted and not effects:
            terms.insert(
                0, Term(Source.TREATMENTS, len(weights) - 1, (values - mean[:, None]) ** 2 @ weights, Source.ERROR)
            )
        summary = Summary(
            trials,
            term[rows[0]],
            values,
            np.where((ems > 0) & counted, ems, np.nan),
            (Covariance.independent((2 if effects else 1) / weights),),
            df[:, None],
            np.zeros(len(weights), int),
            reps[rows[0]],
            effects,
        )
        design = DesignName.REPORTED_EFFECTS if effects else DesignName.REPORTED_MEANS
        fits.append(Fit(trials, design, 0 if effects else len(weights), mean, terms, [summary]))
    return fits


def with_error(fit: Fit, ems: Array, df: Array) -> Fit:
    """Gives this error, by trial, to those of the fit's trials that have none of their own."""
    own_ems, own_df = fit.mean_square(Source.ERROR)
    taken = np.isnan(own_ems) & np.isfinite(ems[fit.trials])
    if not taken.any():
        return fit
    new_ems, new_df = np.where(taken, ems[fit.trials], own_ems), np.where(taken, df[fit.trials], own_df)
    terms = [*(term for term in fit.terms if term.source != Source.ERROR), Term(Source.ERROR, new_df, new_ems * new_df)]
    summaries = []
    for summary in fit.summaries:
        lacking = np.isin(summary.trials, fit.trials[taken]) & (ems[summary.trials] > 0)
        lacking &= np.isfinite(summary.replication).all()
        scale = np.where(lacking, ems[summary.trials], summary.scale)
        summaries.append(
            replace(summary, scale=scale, df=np.where(lacking[:, None], df[summary.trials, None], summary.df))
        )
    return replace(fit, terms=terms, summaries=summaries)
