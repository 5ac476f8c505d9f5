"""One trait of one experiment, with all that was asked of it. Every analysis starts here."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from recdom_db.analysis.nutrients import Doses
from recdom_db.analysis.omissions import (
    AssumedDf,
    BorrowedError,
    EmptiedCells,
    Excluded,
    FieldUnused,
    LeftOut,
    LostPlots,
    MeansUnused,
    Names,
    NoValue,
    Origin,
    Trials,
    WithoutTrend,
)
from recdom_db.analysis.trials.fitting import Fitted
from recdom_db.analysis.trials.traits import Trait, usable
from recdom_db.model.arrays import Array
from recdom_db.model.choices import Spatial
from recdom_db.model.codes import DesignName, ErrorSource, Thing
from recdom_db.model.costs import Costs
from recdom_db.model.errors import unknown
from recdom_db.model.experiment import Experiment, SavedAnalysis, Sites
from recdom_db.model.goals import Goal
from recdom_db.model.options import AnalysisOptions, quantity
from recdom_db.model.refusals import Refusal, Why
from recdom_db.model.summary import Summary
from recdom_db.stats.trial.anova import MOST_TREND_PLOTS
from recdom_db.stats.trial.factorial import Factorial, Rates, common_rates, numeric_levels

POOL = "pool"


@dataclass(frozen=True)
class GroupTable:
    """The user's groups, from a file or a DataFrame."""

    origin: Origin
    rows: pd.DataFrame
    """site, site_id and domain, with those of season and trial that it fills in. No site is in two domains."""


@dataclass(frozen=True)
class NewFarms:
    source: str
    attributes: pd.DataFrame
    """As text, with a row for each farm, by name."""


@dataclass(frozen=True)
class Study:
    experiment: Experiment
    options: AnalysisOptions
    trait: Trait
    """With no name, where sites are compared on their attributes alone."""
    trials: Array
    """Those that were asked for."""
    fitted: Fitted
    excluded: tuple[Excluded, ...]
    sites: Sites
    costs: Costs
    saved: Mapping[str, SavedAnalysis]
    group_table: GroupTable | None = None
    on_covariate: LeftOut = ()
    goals: Mapping[str, Goal] = field(default_factory=dict)
    """The limits and weights that hold for this analysis, by trait."""
    others: Mapping[str, "Study"] = field(default_factory=dict)
    """The same trials, for each other trait that has a goal or is to be listed."""
    listed_traits: Names = ()
    unlisted_traits: Names = ()
    """Those for which a list has no room."""

    @cached_property
    def left_out(self) -> LeftOut:
        if not self.trait.name:
            return ()
        errors = (*self._borrowed_errors(), *self._assumed_df())
        return (*self.excluded, *self._gaps(), *self._unused_means(), *errors, *self._fields(), *self.on_covariate)

    @cached_property
    def classical(self) -> "Study":
        """With the means and errors of the classical analysis, whose tests are exact."""
        return self if self.fitted.classical is self.fitted else replace(self, fitted=self.fitted.classical)

    def site_id(self, name: str) -> int:
        """By name or alias, for one of the experiment's sites."""
        if self.sites.ids.get(name) not in self.sites.names.index:
            raise unknown(Thing.SITE, name, self.sites.names, self.experiment.name)
        return self.sites.ids[name]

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

    @property
    def treatments_by_season(self) -> dict[str, int]:
        """How many had a mean in any of its trials."""
        return {
            season: len({term for each in summaries if not each.are_effects for term in each.terms.tolist()})
            for season, summaries in self.seasons.items()
        }

    @cached_property
    def levels(self) -> dict[str, list[str]]:
        """For each factor, every treatment's level, or ""."""
        return {str(name): list(levels.fillna("")) for name, levels in self.experiment.levels.items()}

    @cached_property
    def rates(self) -> dict[str, Rates]:
        """One range for every season, so that their effects can be compared."""
        found = {}
        for name, levels in self.levels.items():
            numbers = numeric_levels(levels)
            if numbers is not None and (rates := common_rates(numbers, self.fitted.with_means)):
                found[name] = rates
        return found

    @cached_property
    def doses(self) -> Doses:
        return Doses.of(self.experiment)

    @cached_property
    def omitted_nutrients(self) -> list[str]:
        return self.doses.omitted(self.fitted.with_means)

    def factorial(self, summaries: list[Summary]) -> Factorial:
        sown = np.unique(np.concatenate([summary.terms for summary in summaries]))
        return Factorial(self.levels, self.rates, sown)

    def with_asked_error(self) -> "Study":
        """With the error of `--error` at the trials that have none."""
        asked = self.options.error
        if asked is None:
            return self
        if asked == POOL:
            return replace(self, fitted=self.fitted.with_error(*self._pooled_errors(), ErrorSource.POOLED))
        if self.options.error_df is None or not quantity(asked, "--error"):
            raise Refusal(Why.ERROR_INCOMPLETE)
        everywhere = np.ones(len(self.experiment.trials))
        fitted = self.fitted.with_error(
            float(asked) * everywhere, self.options.error_df * everywhere, ErrorSource.GIVEN
        )
        return replace(self, fitted=fitted)

    def _pooled_errors(self) -> tuple[Array, Array]:
        ems, df = np.full((2, len(self.experiment.trials)), np.nan)
        for summaries in self.seasons.values():
            if self.levels and not summaries[0].are_effects:
                factorial = self.factorial(summaries)
                for summary in summaries:
                    ems[summary.trials], df[summary.trials] = factorial.pooled_error(summary)
        if np.isnan(ems).all():
            raise Refusal(Why.NOTHING_TO_POOL)
        return ems, df

    def _gaps(self) -> LeftOut:
        data = self.fitted.data
        excluded = [rows["trial"][rows["excluded"].notna()] for rows in (data.plots, data.means, data.effects)]
        empty = np.setdiff1d(self.trials, np.concatenate([self.fitted.trials, *excluded]))
        without_value = (NoValue(self.trait.name, positions(empty), self.trait.is_curved),) if len(empty) else ()
        lost = data.plots[data.plots["value"].isna() & data.plots["excluded"].isna() & ~data.plots["trial"].isin(empty)]
        if lost.empty:
            return without_value
        return (*without_value, LostPlots(len(lost), positions(np.unique(lost["trial"]))), *self._emptied(lost))

    def _emptied(self, lost: pd.DataFrame) -> LeftOut:
        names = self.experiment.treatment_names
        used = self.fitted.data.used_plots
        lost_cells = lost["trial"] * len(names) + lost["treatment"]
        used_cells = used["trial"] * len(names) + used["treatment"]
        trials, treatments = np.divmod(np.setdiff1d(lost_cells, used_cells[used_cells.isin(lost_cells)]), len(names))
        return (EmptiedCells(tuple(names[treatments]), positions(trials)),) if len(trials) else ()

    def _fields(self) -> LeftOut:
        plots = self.fitted.data.used_plots
        if self.options.spatial is Spatial.OFF or "field_row" not in plots:
            return ()
        placed = plots["trial"][plots["field_row"].notna()].to_numpy()
        # A design on rows and columns uses them, even where a trend would add nothing.
        designs = (DesignName.LATIN_SQUARE, DesignName.ROW_COLUMN)
        used = [fit.trials for fit in self.fitted.fits if fit.field_fit or fit.design in designs]
        unused = np.setdiff1d(placed, np.concatenate([placed[:0], *used]))
        too_large = (
            np.flatnonzero(np.bincount(placed) > MOST_TREND_PLOTS)
            if self.options.spatial in (None, Spatial.TREND)
            else unused[:0]
        )
        found = (FieldUnused(positions(unused)), WithoutTrend(positions(too_large), MOST_TREND_PLOTS))
        return tuple(each for each in found if each.trials)

    def _unused_means(self) -> LeftOut:
        data = self.fitted.data
        both = np.intersect1d(usable(data.means)["trial"], data.used_plots["trial"])
        return (MeansUnused(positions(both)),) if len(both) else ()

    def _borrowed_errors(self) -> LeftOut:
        source = ErrorSource.POOLED if self.options.error == POOL else ErrorSource.GIVEN
        trials = np.flatnonzero(self.fitted.error_source == source.value)
        return (BorrowedError(source, positions(trials)),) if len(trials) else ()

    def _assumed_df(self) -> LeftOut:
        is_reported = self.fitted.error_source == ErrorSource.REPORTED.value
        trials = np.flatnonzero(is_reported & np.isnan(self.fitted.data.reported.df))
        if len(trials):
            tested = [summary.trials[np.isfinite(summary.scale)] for summary in self.fitted.summaries]
            trials = np.intersect1d(trials, np.concatenate(tested))
        return (AssumedDf(positions(trials)),) if len(trials) else ()


def positions(trials: Array) -> Trials:
    return tuple(trials.tolist())
