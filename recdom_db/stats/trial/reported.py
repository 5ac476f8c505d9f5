"""Trials that come as means or effects, and errors that come from elsewhere than a trial's own replication."""

from dataclasses import dataclass, replace
from itertools import pairwise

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
    """The arrays have an entry for each reported value. Trials with the same terms and replication make one fit."""
    order = np.lexsort((term, trial))
    trial = trial[order]
    term = term[order]
    value = value[order]
    reps = np.where(np.isnan(reps[order]), errors.reps[trial], reps[order])
    starts = np.flatnonzero(np.diff(trial, prepend=-1)).tolist()
    alike: dict[bytes, list[range]] = {}
    for start, stop in pairwise([*starts, len(trial)]):
        alike.setdefault(term[start:stop].tobytes() + reps[start:stop].tobytes(), []).append(range(start, stop))
    fits = []
    for spans in alike.values():
        rows = np.array([span.start for span in spans])[:, None] + np.arange(len(spans[0]))
        fits.append(_fit(trial[rows[:, 0]], term[rows[0]], value[rows], reps[rows[0]], errors, effects))
    return fits


def _fit(trials: Array, terms: Array, values: Array, reps: Array, errors: ReportedErrors, effects: bool) -> Fit:
    """A mean of r plots has variance EMS / r. An effect, with r plots on each side of it, has variance 2 EMS / r."""
    has_reps = bool(np.isfinite(reps).all())
    weights = reps if has_reps else np.ones(len(terms))
    ems = errors.ems[trials]
    df = errors.df[trials]
    summary = Summary(
        trials=trials,
        terms=terms,
        estimates=values,
        scale=np.where((ems > 0) & has_reps, ems, np.nan),
        strata=(Covariance.independent((2 if effects else 1) / weights),),
        df=df[:, None],
        sets=np.zeros(len(terms), int),
        replication=reps,
        are_effects=effects,
    )
    error = Term(Source.ERROR, df, ems * df)
    if effects:
        return Fit(trials, DesignName.REPORTED_EFFECTS, 0, np.full(len(trials), np.nan), [error], [summary])
    mean = values @ weights / weights.sum()
    treatments = Term(Source.TREATMENTS, len(terms) - 1, (values - mean[:, None]) ** 2 @ weights, against=Source.ERROR)
    lines = [treatments, error] if has_reps else [error]
    return Fit(trials, DesignName.REPORTED_MEANS, len(terms), mean, lines, [summary])


def with_error(fit: Fit, ems: Array, df: Array) -> Fit:
    """Gives this error, by trial, to those of the fit's trials that have none of their own."""
    own = fit.mean_square(Source.ERROR)
    taken = np.isnan(own.value) & np.isfinite(ems[fit.trials])
    if not taken.any():
        return fit
    new_ems = np.where(taken, ems[fit.trials], own.value)
    new_df = np.where(taken, df[fit.trials], own.df)
    terms = [*(term for term in fit.terms if term.source != Source.ERROR), Term(Source.ERROR, new_df, new_ems * new_df)]
    summaries = []
    for summary in fit.summaries:
        lacking = np.isin(summary.trials, fit.trials[taken]) & (ems[summary.trials] > 0)
        lacking &= np.isfinite(summary.replication).all()  # An EMS says nothing of means of unknown replication.
        scale = np.where(lacking, ems[summary.trials], summary.scale)
        strata_df = np.where(lacking[:, None], df[summary.trials, None], summary.df)
        summaries.append(replace(summary, scale=scale, df=strata_df))
    return replace(fit, terms=terms, summaries=summaries)
