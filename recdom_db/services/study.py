"""One trait of one experiment, read from the archive once. Every analysis starts here, and needs no database after."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np
import pandas as pd

from recdom_db.model.arrays import Array
from recdom_db.model.errors import RecdomError, unknown
from recdom_db.model.options import DataOptions, quantity
from recdom_db.model.result import Result
from recdom_db.model.summary import Summary
from recdom_db.model.wording import count, listing
from recdom_db.services.fitting import Fitted, Trait, find_trait, fit_trait, load_trait, usable
from recdom_db.services.scope import chosen_trials, exclusion_notes, name_trials
from recdom_db.stats.trial.factorial import Factorial, Rates, common_rates, numeric_levels
from recdom_db.store.experiment import Experiment, no_experiment, read_attributes, read_experiment, site_ids
from recdom_db.store.session import Session

Settings = TypeVar("Settings", bound=DataOptions, covariant=True)
Other = TypeVar("Other", bound=DataOptions)


@dataclass(frozen=True)
class Stored:
    """What the archive holds beside the results."""

    sites: pd.Series
    """Names by id: the experiment's sites or, if it has no trials, all."""
    site_ids: dict[str, int]
    site_attributes: pd.DataFrame
    trial_attributes: pd.DataFrame
    tables: dict[str, pd.DataFrame]
    """Prices, costs and saved groupings."""

    @classmethod
    def read(cls, session: Session, experiment: Experiment) -> "Stored":
        sites = experiment.trials.drop_duplicates("site_id").set_index("site_id")["site"]
        sites = sites if len(sites) else session.rows("site").set_index("id")["name"]
        tables = {
            name: session.rows(name, experiment_id=experiment.id) for name in ("price", "factor_cost", "grouping")
        }
        tables["treatment_cost"] = session.rows("treatment_cost", treatment_id=experiment.treatments["id"])
        tables["grouping_member"] = session.rows("grouping_member", grouping_id=tables["grouping"]["id"])
        attributes = (
            read_attributes(session, "site", sites.index),
            read_attributes(session, "trial", experiment.trials["id"]),
        )
        return cls(sites, site_ids(session), *attributes, tables)


@dataclass(frozen=True)
class Study(Generic[Settings]):
    experiment: Experiment
    stored: Stored
    options: Settings
    trait: Trait
    trials: Array
    """Positions in the experiment."""
    fitted: Fitted
    notes: list[str] = field(default_factory=list)
    """What was left out so far, and why. Later steps add to it."""

    @staticmethod
    def load(session: Session, name: str | None, options: Other, needs_results: bool = True) -> "Study[Other]":
        experiment = read_experiment(session, name) if needs_results or name else no_experiment(session)
        trials = chosen_trials(experiment, options.season)
        trait = find_trait(experiment, options.trait) if needs_results else Trait("")
        fitted = fit_trait(load_trait(session, experiment, trait, trials))
        study = Study(experiment, Stored.read(session, experiment), options, trait, trials, fitted)
        if not needs_results:
            return study
        measured = (
            [find_trait(experiment, each).name for each in trait.formula.names] if trait.formula else [trait.name]
        )
        study.notes.extend([*exclusion_notes(session, experiment, trials, measured), *study._gaps()])
        return study._with_asked_error()

    def using(self, options: Other) -> "Study[Other]":
        """The same data under other options, with the same notes."""
        return Study(self.experiment, self.stored, options, self.trait, self.trials, self.fitted, self.notes)

    def result(self, tables: Any, summary: Any = ()) -> Result:
        settings = {"experiment": self.experiment.name, "trait": self.trait.name, **self.options.settings()}
        return Result(tables, summary, list(dict.fromkeys(self.notes)), settings)

    def site_id(self, name: str) -> int:
        """By name or alias, for one of the experiment's sites."""
        if self.stored.site_ids.get(name) not in self.stored.sites.index:
            raise unknown("site", name, self.stored.sites, self.experiment.name)
        return self.stored.site_ids[name]

    def set_aside(self, trials: Array, why: str) -> None:
        if len(trials):
            self.notes.append(f"Left out, {why}: {name_trials(self.experiment, trials)}.")

    @cached_property
    def seasons(self) -> dict[str, list[Summary]]:
        """The summaries of each season that has any, in order of time."""
        season, labels = pd.factorize(self.experiment.trials["season"])
        found: dict[int, list[Summary]] = {}
        for summary in self.fitted.summaries:
            own = season[summary.trials]
            for number in np.unique(own).tolist():
                found.setdefault(number, []).append(summary.take(own == number))
        return {labels[number]: found[number] for number in sorted(found)}

    def factorial(self, summaries: list[Summary]) -> Factorial:
        sown = np.unique(np.concatenate([summary.terms for summary in summaries]))
        return Factorial(self.levels, self.rates, sown)

    @cached_property
    def levels(self) -> dict[str, list[str]]:
        return {name: list(levels.fillna("")) for name, levels in self.experiment.levels.items()}

    @cached_property
    def rates(self) -> dict[str, Rates]:
        """One range for every season, so that their effects can be compared."""
        summaries = [summary for summary in self.fitted.summaries if not summary.are_effects]
        numeric = {name: numeric_levels(levels) for name, levels in self.levels.items()}
        found = {name: common_rates(numbers, summaries) for name, numbers in numeric.items() if numbers is not None}
        return {name: rates for name, rates in found.items() if rates}

    def _gaps(self) -> list[str]:
        data, notes = self.fitted.data, []
        fitted = np.concatenate([self.trials[:0], *(fit.trials for fit in self.fitted.fits)])
        excluded = np.concatenate(
            [rows["trial"][rows["excluded"].notna()] for rows in (data.plots, data.means, data.effects)]
        )
        if len(empty := np.setdiff1d(self.trials, np.union1d(fitted, excluded))):
            curved = self.trait.formula and self.trait.formula.degree > 1
            why = " (the formula needs plots, and must not divide by zero or take the log of it)" * bool(curved)
            notes.append(f"Left out, with no value of {self.trait.name}{why}: {name_trials(self.experiment, empty)}.")
        lost = data.plots[data.plots["value"].isna() & data.plots["excluded"].isna() & ~data.plots["trial"].isin(empty)]
        if len(lost):
            notes.append(
                f"{count(len(lost), 'plot')} had no value, at "
                f"{name_trials(self.experiment, np.unique(lost['trial']), 5)}."
            )
            names = self.experiment.treatments["name"].to_numpy()
            emptied, left = (rows["trial"] * len(names) + rows["treatment"] for rows in (lost, data.used_plots))
            if len(gone := np.setdiff1d(emptied, left[left.isin(emptied)])):
                cells = (
                    f"{names[cell % len(names)]} at {name_trials(self.experiment, [cell // len(names)])}"
                    for cell in gone
                )
                notes.append(f"No plot is left, and so no mean, for {listing(cells, 5)}.")
        if len(both := np.intersect1d(usable(data.means)["trial"], data.used_plots["trial"])):
            notes.append(f"Plots were used, and not the reported means, at {name_trials(self.experiment, both)}.")
        return notes

    def _with_asked_error(self) -> "Study[Settings]":
        asked, size = self.options.error, len(self.experiment.trials)
        if asked is None:
            return self
        ems, df = np.full(size, np.nan), np.full(size, np.nan)
        if asked == "pool":
            for summaries in self.seasons.values():
                for summary in summaries if self.levels and not summaries[0].are_effects else ():
                    ems[summary.trials], df[summary.trials] = self.factorial(summaries).pooled_error(summary)
            if np.isnan(ems).all():
                raise RecdomError(
                    "--error pool needs interactions of three or more factors, and there are "
                    "none. Give a mean square instead."
                )
        elif self.options.error_df is None or not quantity(asked, "--error"):
            raise RecdomError("--error needs a mean square above zero, and --error-df its degrees of freedom.")
        else:
            ems[:], df[:] = float(asked), self.options.error_df
        source = "pooled interactions" if asked == "pool" else "given"
        fitted = self.fitted.with_error(ems, df, source)
        if len(given := np.flatnonzero(fitted.error_source == source)):
            origin = "pooled from high-order interactions" if asked == "pool" else "the one that you gave"
            self.notes.append(f"The error is not measured, but {origin}, at {name_trials(self.experiment, given)}.")
        return replace(self, fitted=fitted)
