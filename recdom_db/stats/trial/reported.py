"""Trials that come as means or effects, and errors that come from elsewhere than a trial's own replication."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.codes import DesignName, Source
from recdom_db.model.summary import Covariance, Summary
from recdom_db.stats.trial.fits import Fit, Term


@dataclass(frozen=True)
class ReportedErrors:
    """By trial; NaN where none was reported."""

    ems: Array
    df: Array
    reps: Array


@dataclass(frozen=True)
class Reported:
    """An entry for each reported value; NaN where its reps or its standard error was not given."""

    trial: Array
    term: Array
    value: Array
    reps: Array
    se: Array


def fit_reported(given: Reported, errors: ReportedErrors, *, effects: bool) -> list[Fit]:
    """Trials with the same terms, replication and relative precision make one fit."""
    order = np.lexsort((given.term, given.trial))
    trial = given.trial[order]
    term = given.term[order]
    value = given.value[order]
    reps = np.where(np.isnan(given.reps[order]), errors.reps[trial], given.reps[order])
    variance = np.where(given.se > 0, given.se**2, np.nan)[order]
    largest = np.full(len(errors.ems), np.nan)
    np.fmax.at(largest, trial, variance)
    # A mean with no standard error, beside others that have one, is taken to be as poor as the poorest.
    share = np.where(np.isnan(variance), largest[trial], variance) / largest[trial]
    starts = np.flatnonzero(np.diff(trial, prepend=-1)).tolist()
    alike: dict[bytes, list[range]] = {}
    for start, stop in pairwise([*starts, len(trial)]):
        key = b"".join(each[start:stop].tobytes() for each in (term, reps, share))
        alike.setdefault(key, []).append(range(start, stop))
    fits = []
    for spans in alike.values():
        rows = np.array([span.start for span in spans])[:, None] + np.arange(len(spans[0]))
        fit = _fit(trial[rows[:, 0]], term[rows[0]], value[rows], reps[rows[0]], errors, effects)
        has_standard_errors = np.isfinite(share[rows[0]]).all()
        fits.append(_with_variances(fit, share[rows[0]], largest[fit.trials], errors) if has_standard_errors else fit)
    return fits


def _error_df(reported: Array, reps: Array) -> Array:
    """Where none is reported, that of t treatments in r complete blocks, (r − 1)(t − 1), with r at least 2."""
    blocks = np.fmax(reps.mean(), 2)
    return np.where(np.isnan(reported), (blocks - 1) * max(len(reps) - 1, 1), reported)


def _fit(trials: Array, terms: Array, values: Array, reps: Array, errors: ReportedErrors, effects: bool) -> Fit:
    """A mean of r plots has variance EMS / r. An effect, with r plots on each side of it, has variance 2 EMS / r."""
    has_reps = bool(np.isfinite(reps).all())
    weights = reps if has_reps else np.ones(len(terms))
    ems = errors.ems[trials]
    df = np.where(np.isnan(ems), np.nan, _error_df(errors.df[trials], reps))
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
    treatments = Term(Source.TREATMENTS, len(terms) - 1, (values - mean[:, None]) ** 2 @ weights)
    lines = [treatments, error] if has_reps else [error]
    return Fit(trials, DesignName.REPORTED_MEANS, len(terms), mean, lines, [summary])


def _with_variances(fit: Fit, share: Array, largest: Array, errors: ReportedErrors) -> Fit:
    """Mean j of trial i has the variance `largest[i] * share[j]`.

    With the reps r known, and no EMS reported, the EMS is the average of r × variance.
    """
    summary = fit.summaries[0]
    reps = summary.replication
    df = _error_df(errors.df[fit.trials], reps)
    ems_over_largest = (reps * share).mean()
    unit = ems_over_largest if np.isfinite(ems_over_largest) else share.mean()
    summary = replace(summary, scale=largest * unit, strata=(Covariance.independent(share / unit),), df=df[:, None])
    ems = np.where(np.isnan(errors.ems[fit.trials]), largest * ems_over_largest, errors.ems[fit.trials])
    terms = [*(term for term in fit.terms if term.source != Source.ERROR), Term(Source.ERROR, df, ems * df)]
    return replace(fit, terms=terms, summaries=[summary])


def with_error(fit: Fit, ems: Array, df: Array) -> Fit:
    """Gives this error, by trial, to those of the fit's trials that have none of their own."""
    own = fit.mean_square(Source.ERROR)
    taken = np.isnan(own.value) & np.isfinite(ems[fit.trials])
    for summary in fit.summaries:  # Means with standard errors need no EMS.
        taken &= ~np.isin(fit.trials, summary.trials[np.isfinite(summary.scale)])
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
