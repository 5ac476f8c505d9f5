"""Fits each trial from the best data that it has."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from recdom_db.analysis.trials.traits import TraitData, usable
from recdom_db.model.arrays import Array
from recdom_db.model.choices import Spatial
from recdom_db.model.codes import DesignName, ErrorSource, Source
from recdom_db.model.layout import LAYOUT, PLACES, place_number
from recdom_db.model.ranks import ranks
from recdom_db.model.summary import Summary
from recdom_db.stats.trial.anova import fit_trials
from recdom_db.stats.trial.fits import Fit
from recdom_db.stats.trial.layouts import Labels, Plots
from recdom_db.stats.trial.precision import f_test, heritability
from recdom_db.stats.trial.profiles import average_sed
from recdom_db.stats.trial.reported import Reported, fit_reported, with_error

_TERM_COLUMNS = ["trial", "source", "position", "df", "ss", "ms", "f", "p"]


@dataclass(frozen=True)
class AnovaRows:
    """The same whether they were stored or computed on demand."""

    trials: pd.DataFrame
    """A row for each trial that has rows of the trait."""
    terms: pd.DataFrame
    """A row for each source of variation of each."""


@dataclass(frozen=True)
class Fitted:
    data: TraitData
    fits: list[Fit]
    error_source: Array
    """For each trial whose error is not its own residual, where it came from; else None."""

    @cached_property
    def summaries(self) -> list[Summary]:
        return [summary for fit in self.fits for summary in fit.summaries]

    @cached_property
    def with_means(self) -> list[Summary]:
        return [summary for summary in self.summaries if not summary.are_effects]

    @cached_property
    def trials(self) -> Array:
        """Those that could be fitted."""
        return np.concatenate([np.zeros(0, int), *(fit.trials for fit in self.fits)])

    @cached_property
    def anova(self) -> AnovaRows:
        terms = _term_rows(self.fits)
        return AnovaRows(_trial_rows(self), terms[terms["df"].notna()].sort_values(["trial", "position"]))

    @cached_property
    def field_parameters(self) -> pd.DataFrame:
        """trial, term, value"""
        rows = [
            (trial, term, value)
            for fit in self.fits
            if fit.field_fit
            for trial, own in zip(fit.trials, fit.field_fit.parameters, strict=False)
            for term, value in own.items()
        ]
        return pd.DataFrame(rows, columns=["trial", "term", "value"])

    @cached_property
    def classical(self) -> "Fitted":
        """With each trial's classical means and errors. It is this one, where they are the same."""
        if not any(fit.is_mixed for fit in self.fits):
            return self
        return replace(self, fits=[replace(fit, summaries=fit.classical_summaries()) for fit in self.fits])

    def with_error(self, ems: Array, df: Array, source: ErrorSource) -> "Fitted":
        """Gives an error, by trial, to the trials that have none."""
        if np.isnan(ems).all():
            return self
        fits = [with_error(fit, ems, df) for fit in self.fits]
        sources = self.error_source.copy()
        for before, after in zip(self.fits, fits, strict=True):
            lacked = np.isnan(before.mean_square(Source.ERROR).value)
            has_now = ~np.isnan(after.mean_square(Source.ERROR).value)
            sources[before.trials[lacked & has_now]] = source.value
        return replace(self, fits=fits, error_source=sources)


def fit_trait(data: TraitData, spatial: Spatial | None = None) -> Fitted:
    """Plots come before reported means, and those before reported effects."""
    plots = data.used_plots
    reported = data.reported
    fits = fit_trials(_coded(plots), spatial or Spatial.TREND, data.starts)
    is_done = np.zeros(data.trials, bool)
    is_done[plots["trial"]] = True
    sources = np.full(data.trials, None)
    for stored, are_effects in ((data.means, False), (data.effects, True)):
        rows = usable(stored)
        rows = rows[~is_done[rows["trial"]]]
        trials = rows["trial"].to_numpy()
        if are_effects:
            terms = pd.Index(data.effect_names).get_indexer(pd.Index(rows["term"]))
        else:
            terms = rows["treatment"].to_numpy()
        values, reps, se = rows.reindex(columns=["value", "reps", "se"]).to_numpy(float).T
        fits += fit_reported(Reported(trials, terms, values, reps, se), reported, effects=are_effects)
        is_done[trials] = True
        sources[trials[~np.isnan(reported.ems[trials]) | (se > 0)]] = ErrorSource.REPORTED.value
    # An EMS with no df, beside plots that have no error of their own, is taken to come from two blocks.
    df = np.where(np.isnan(reported.df), np.bincount(plots["trial"], minlength=data.trials) - 1, reported.df).clip(1)
    return Fitted(data, fits, sources).with_error(reported.ems, df, ErrorSource.REPORTED)


def _coded(plots: pd.DataFrame) -> Plots:
    labels = {name: ranks(plots[name]) for name in LAYOUT if name in plots and name not in PLACES}
    has_places = all(name in plots for name in PLACES)
    return Plots(
        plots["trial"].to_numpy(),
        Labels(plots["treatment"].to_numpy(), **labels),
        plots["value"].to_numpy(),
        places=np.column_stack([_numbers(plots[name]) for name in PLACES]) if has_places else None,
        covariate=plots["covariate"].to_numpy() if "covariate" in plots else None,
    )


def _numbers(places: pd.Series) -> Array:
    codes, labels = pd.factorize(places)
    return np.asarray(np.array([*map(place_number, labels), np.nan])[codes])


def _trial_rows(fitted: Fitted) -> pd.DataFrame:
    data = fitted.data
    columns = {
        name: np.full(data.trials, np.nan)
        for name in ("mean", "ems", "df", "f", "p", "sed", "plain_sed", "heritability")
    }
    design = np.full(data.trials, None)
    treatments = np.zeros(data.trials, int)
    for rows in (data.errors, data.effects, data.means, data.plots):
        design[rows["trial"]] = DesignName.NO_DATA.value
        design[rows["trial"][rows["excluded"].notna()]] = DesignName.EXCLUDED.value
    for fit in fitted.fits:
        design[fit.trials] = fit.design.value
        treatments[fit.trials] = fit.treatments
        columns["mean"][fit.trials] = fit.mean
        columns["ems"][fit.trials], columns["df"][fit.trials] = fit.mean_square(Source.ERROR)
        columns["f"][fit.trials], columns["p"][fit.trials] = f_test(fit, Source.TREATMENTS)
        for summary in fit.summaries:
            columns["sed"][summary.trials] = sed = average_sed(summary)
            columns["heritability"][summary.trials] = heritability(summary.estimates, sed)
        for summary in fit.field_fit.plain if fit.field_fit else ():
            columns["plain_sed"][summary.trials] = average_sed(summary)
    plots = np.bincount(data.used_plots["trial"], minlength=data.trials)
    columns["df"][np.isnan(columns["df"]) & (plots > 0)] = 0
    has_own_error = pd.isna(fitted.error_source) & np.isfinite(columns["ems"])
    trials = pd.DataFrame(
        {
            "trial": np.arange(data.trials),
            "design": design,
            "treatments": treatments,
            "plots": plots,
            "lost": np.bincount(data.plots["trial"][data.plots["value"].isna()], minlength=data.trials),
            **columns,
            "error_source": np.where(has_own_error, ErrorSource.PLOTS.value, fitted.error_source),
        }
    )
    return trials[trials["design"].notna()]


def _term_rows(fits: list[Fit]) -> pd.DataFrame:
    parts = []
    for fit in fits:
        size = len(fit.trials)
        for position, term in enumerate(fit.terms):
            ms, df = fit.mean_square(term.source)
            f, p = f_test(fit, term.source)
            source = np.full(size, term.source.value, object)
            parts.append((fit.trials, source, np.full(size, position), df, term.ss, ms, f, p))
    columns = map(np.concatenate, zip(*parts, strict=True))
    return pd.DataFrame(dict(zip(_TERM_COLUMNS, columns, strict=False)), columns=_TERM_COLUMNS)
