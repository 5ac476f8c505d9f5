"""Loads one trait, measured or a formula, and fits each trial from the best data that it has."""

from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np
import pandas as pd

from recdom_db.model.arrays import Array
from recdom_db.model.errors import RecdomError, unknown
from recdom_db.model.summary import Summary
from recdom_db.model.wording import listing
from recdom_db.stats.trial.anova import Fit, Plots, fit_trials
from recdom_db.stats.trial.expressions import Expression
from recdom_db.stats.trial.reported import ReportedErrors, fit_reported, with_error
from recdom_db.store.experiment import Experiment, ranks, read_values
from recdom_db.store.session import Session


@dataclass(frozen=True)
class Trait:
    name: str
    unit: str = ""
    id: int | None = None
    formula: Expression | None = None


def find_trait(experiment: Experiment, asked: str | None) -> Trait:
    """With none asked for, the only one; else the only one with yield in its name."""
    names = list(experiment.traits["name"])
    if asked is None:
        likely = names if len(names) == 1 else [name for name in names if "yield" in name.casefold()]
        if not names:
            raise RecdomError(f"{experiment.name} has no results yet. Import some, or use --on attributes.")
        if len(likely) != 1:
            raise RecdomError(f"Say which trait, with --trait: {listing(likely or names, 20, 'or')}.")
        asked = likely[0]
    if (stored := experiment.trait(asked)) is not None:
        return Trait(stored["name"], stored["unit"], int(stored["id"]))
    formulas = experiment.definitions.query("kind == 'formula'").set_index("name")["text"]
    if asked not in formulas and not any(sign in asked for sign in "+-*/(×"):
        raise unknown("trait", asked, [*names, *formulas.index], experiment.name)
    formula = Expression(formulas.get(asked, asked))
    if not formula.names:
        raise RecdomError(f"The formula {asked} names no trait. Use {listing(names, last='or')}.")
    for name in formula.names:
        if experiment.trait(name) is None:
            raise unknown("trait", name, names, experiment.name)
    units = {find_trait(experiment, name).unit for name in formula.names}
    # Only a plain sum or difference is sure to keep the unit.
    plain = formula.degree == 1 and set(map(abs, formula.coefficients()[0].values())) == {1}
    return Trait(asked, units.pop() if len(units) == 1 and plain else "", formula=formula)


@dataclass(frozen=True)
class TraitData:
    """One trait's stored rows, lost and excluded ones included. The number in each is `value`."""

    plots: pd.DataFrame
    means: pd.DataFrame
    effects: pd.DataFrame
    errors: pd.DataFrame
    trials: int
    """In the whole experiment."""

    @cached_property
    def used_plots(self) -> pd.DataFrame:
        return usable(self.plots)

    @cached_property
    def effect_names(self) -> list[str]:
        return list(self.effects.sort_values(["position", "term"])["term"].unique())

    @cached_property
    def reported(self) -> ReportedErrors:
        errors = self.errors[self.errors["excluded"].isna()].set_index("trial").reindex(range(self.trials))
        return ReportedErrors(*(errors[name].to_numpy(float) for name in ("ems", "df", "reps")))


def usable(rows: pd.DataFrame) -> pd.DataFrame:
    kept = rows["value"].notna() & rows["excluded"].isna()
    return rows if kept.all() else rows[kept]


def load_trait(session: Session, experiment: Experiment, trait: Trait, trials: Array) -> TraitData:
    if trait.formula:
        parts = {
            name: load_trait(session, experiment, find_trait(experiment, name), trials) for name in trait.formula.names
        }
        return _computed(trait.formula, parts)
    plots, means, effects, errors = (
        read_values(session, experiment, table, trait.id or 0, trials).rename(
            columns={"mean": "value", "estimate": "value"}
        )
        for table in ("observation", "reported_mean", "reported_effect", "reported_error")
    )
    return TraitData(plots, means, effects, errors, len(experiment.trials))


def _computed(formula: Expression, parts: dict[str, TraitData]) -> TraitData:
    """Plot by plot. Means and effects can only be added up, and the EMS of their sum is not known."""

    def combine(level: str, keys: list[str]) -> pd.DataFrame:
        frames = {name: getattr(part, level).set_index(keys) for name, part in parts.items()}
        rows = reduce(pd.DataFrame.combine_first, frames.values())
        value = formula.evaluate(lambda name: frames[name]["value"].reindex(rows.index).to_numpy(float))
        if level != "plots" and formula.degree > 1:
            value[:] = np.nan
        elif level == "effects":
            value -= formula.coefficients()[1]
        return rows.assign(value=value).reset_index()

    first = next(iter(parts.values()))
    levels = {"plots": ["trial", "no"], "means": ["trial", "treatment"], "effects": ["trial", "term"]}
    plots, means, effects = (combine(level, keys) for level, keys in levels.items())
    return TraitData(plots, means, effects, first.errors.iloc[:0], first.trials)


@dataclass(frozen=True)
class Fitted:
    data: TraitData
    fits: list[Fit]
    error_source: Array
    """For each trial whose error is not its own residual, where it came from."""

    @cached_property
    def summaries(self) -> list[Summary]:
        return [summary for fit in self.fits for summary in fit.summaries]

    def with_error(self, ems: Array, df: Array, source: str) -> "Fitted":
        """Gives an error, by trial, to the trials that have none."""
        if np.isnan(ems).all():
            return self
        fits, sources = [with_error(fit, ems, df) for fit in self.fits], self.error_source.copy()
        for before, after in zip(self.fits, fits, strict=True):
            sources[
                before.trials[np.isnan(before.mean_square("error")[0]) > np.isnan(after.mean_square("error")[0])]
            ] = source
        return replace(self, fits=fits, error_source=sources)


def fit_trait(data: TraitData) -> Fitted:
    """Plots come before reported means, and those before reported effects."""
    plots, reported = data.used_plots, data.reported
    layout = {name: ranks(plots[name]) for name in ("rep", "block", "whole_plot")}
    fits = fit_trials(Plots(**layout, **{name: plots[name].to_numpy() for name in ("trial", "treatment", "value")}))
    done, sources = np.zeros(data.trials, bool), np.full(data.trials, None)
    done[plots["trial"]] = True
    for rows, are_effects in ((usable(data.means), False), (usable(data.effects), True)):
        rows = rows[~done[rows["trial"]]]
        terms = pd.Index(data.effect_names).get_indexer(rows["term"]) if are_effects else rows["treatment"].to_numpy()
        values, reps = (rows[name].to_numpy(float) for name in ("value", "reps"))
        fits += fit_reported(rows["trial"].to_numpy(), terms, values, reps, reported, effects=are_effects)
        done[rows["trial"]] = True
        sources[rows["trial"]] = np.where(np.isnan(reported.ems[rows["trial"]]), None, "reported")  # type: ignore[call-overload]
    return Fitted(data, fits, sources).with_error(reported.ems, reported.df, "reported")
