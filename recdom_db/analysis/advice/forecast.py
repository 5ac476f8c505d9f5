"""The one forecast on which all advice draws."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from recdom_db.analysis.advice.evidence import Evidence, Series
from recdom_db.analysis.advice.markets import Markets
from recdom_db.analysis.advice.menus import Menu
from recdom_db.analysis.advice.places import Gazetteer
from recdom_db.analysis.advice.standards import Standards, TraitMeans
from recdom_db.analysis.omissions import (
    GoalsUnused,
    GuessedDirection,
    LeftOut,
    MissingCosts,
    Omission,
    PriceOfHarm,
    WithoutTrait,
)
from recdom_db.analysis.seasons.lasting import LEAST_RECURRING, AcrossSeasons
from recdom_db.analysis.study import Study
from recdom_db.model.arrays import Array
from recdom_db.model.refusals import Refusal, TooLittleData, Why
from recdom_db.stats.cluster.recipe import Recipe
from recdom_db.stats.series.curves.model import CurvedModel, moved_to_common_rates
from recdom_db.stats.series.forecast.model import Model
from recdom_db.stats.series.forecast.places import Places
from recdom_db.stats.series.forecast.record import Record
from recdom_db.stats.series.lasting import lasting_domains

_YARDSTICK_SDS = 10
"""A trait with no scale of its own is taken to have a mean of so many standard deviations of its interaction."""


@dataclass(frozen=True)
class Forecast:
    across: AcrossSeasons
    _models: dict[Record, Model | CurvedModel] = field(default_factory=dict)
    _means: dict[str, TraitMeans] = field(default_factory=dict)
    _site_gains: dict[Series, Array] = field(default_factory=dict)

    @property
    def study(self) -> Study:
        return self.across.study

    @property
    def sign(self) -> int:
        return self.study.trait.sign

    @cached_property
    def evidence(self) -> Evidence:
        zones = self.across.zones
        panel = self.across.outcomes
        return Evidence(self.study, panel, zones.of_rows(panel) if zones else np.full(len(panel.units), -1))

    @property
    def series(self) -> list[Series]:
        options = self.study.options
        has_limits = options.hold or options.max_cost is not None or options.max_risk is not None
        has_limits = has_limits or options.at_least or options.at_most or options.index
        if (has_limits or options.is_scenario) and not self.across.outcomes.relative:
            raise Refusal(Why.LIMIT_ON_EFFECTS)
        return self.evidence.series

    def required(self) -> "Forecast":
        if not self.series:
            raise TooLittleData(Why.NO_ADVICE)
        for series in self.series:
            menu = self.menu(series.eligible)
            if self.standards and not self.has_advice_for(series):
                raise Refusal(Why.NOTHING_WITHIN_LIMITS, traits=list(self.standards.failures))
            if self.markets and (menu.is_too_dear | menu.fails)[self.sites.market[series.sites]].all(axis=1).any():
                costs = self.markets.costs[np.ix_(self.sites.market[series.sites], self.treatments[menu.terms])]
                raise Refusal(Why.NOTHING_AFFORDABLE, least=costs[:, ~menu.fails].min(axis=1).max())
        return self

    def has_advice_for(self, series: Series) -> bool:
        return not self.menu(series.eligible).fails.all()

    @cached_property
    def left_out(self) -> LeftOut:
        uncosted = (MissingCosts(self.evidence.names(self._uncosted)),) if len(self._uncosted) else ()
        trait = self.study.trait
        unused = (
            (PriceOfHarm(trait.name),)
            if trait.less_is_better and "price" in self.study.costs.terms_of(trait.name)
            else ()
        )
        of_data = (*self.across.given_left_out, *self.across.outcome_profiles.left_out, *self.evidence.left_out)
        return (*of_data, *uncosted, *unused, *self.on_direction, *self._on_standards())

    @property
    def on_direction(self) -> LeftOut:
        traits = [
            self.study.trait,
            *(self.study.others[name].trait for name in self.index if name in self.study.others),
        ]
        guessed = tuple(each.name for each in traits if each.is_direction_guessed)
        return (GuessedDirection(guessed),) if guessed else ()

    @cached_property
    def gazetteer(self) -> Gazetteer:
        return Gazetteer(self.across.attributes, np.unique(self.across.outcomes.sites))

    @cached_property
    def sites(self) -> Places:
        zones = self.across.zones
        sites = replace(self.gazetteer.sites, zone=zones.labels) if zones else self.gazetteer.sites
        if self.markets is None:
            return sites
        return replace(sites, market=self.markets.at(self.study.experiment.sites.index, self.across.attributes.table))

    def model(self, series: Series) -> Model | CurvedModel:
        if series.record not in self._models:
            self._models[series.record] = self.fitted(series.record)
        return self._models[series.record]

    def fitted(self, record: Record) -> Model | CurvedModel:
        """To these trials alone: the kinds of site come from them too."""
        seed = self.study.options.seed
        panel = self.across.outcomes.take(record.unit)
        kinds = np.full(len(self.sites), -1)
        if panel.recurring() >= LEAST_RECURRING:
            kinds = lasting_domains(panel, Recipe(seed=seed)).of_sites(np.arange(len(kinds)))
        layout = self.evidence.layout
        if layout is None:
            return Model(record, self.sites, kinds, seed)
        return CurvedModel(
            layout, Model(moved_to_common_rates(layout, record), self.sites, kinds, seed, are_rates=True)
        )

    def site_gains(self, series: Series) -> Array:
        """The series' sites × its terms."""
        if series not in self._site_gains:
            self._site_gains[series] = self.model(series).gains(
                self.sites.take(series.sites), series.terms, series.baseline
            )
        return self._site_gains[series]

    def yardstick(self, series: Series) -> float:
        """That against which a benefit is judged."""
        return self.mean_yield(series) or float(_YARDSTICK_SDS * np.sqrt(series.record.interaction))

    def mean_yield(self, series: Series) -> float | None:
        """None for bare effects, and for a trait with no natural zero."""
        record = series.record
        levels = [each.level for each in self.across.outcomes.seasons if each.level is not None]
        if levels and (record.has_scale or (not record.relative and np.concatenate(levels).min() > 0)):
            return float(np.concatenate(levels)[record.unit].mean())
        return None

    # The other traits

    def means_of(self, trait: str) -> TraitMeans:
        if trait not in self._means:
            own = self if trait == self.study.trait.name else Forecast(AcrossSeasons.of(self.study.others[trait]))
            self._means[trait] = own._overall_means(self._under_test)
        return self._means[trait]

    @property
    def _under_test(self) -> Array:
        return np.asarray(self.treatments[np.unique(np.concatenate([each.terms for each in self.series]))])

    def _overall_means(self, current: Array) -> TraitMeans:
        """At the level of the `current` treatments' trials. A lone trial has no model, and stands as it is."""
        values, variances, trials = np.full((3, len(self.study.experiment.treatments)), [[np.nan], [0], [0]])
        if self.study.fitted.with_means and self.across.outcomes.relative:
            whole = self.evidence.whole
            values[self.treatments] = whole.plain_means
            trials[self.treatments] = whole.uses
            for series in reversed(self.series):
                record = series.record
                terms = np.union1d(series.terms, np.flatnonzero(record.uses * np.isin(self.treatments, current)))
                found = self.model(series).mean_gains(self.sites.take(series.sites), terms, series.baseline)
                is_current = np.isin(self.treatments[terms], current)
                level = record.level_of(found.values, terms, is_current | ~is_current.any())
                values[self.treatments[terms]] = np.clip(found.values + level, record.value.min(), record.value.max())
                variances[self.treatments[terms]] = found.variances
        return TraitMeans(self.study.trait, values, variances, trials.astype(int))

    @cached_property
    def standards(self) -> Standards | None:
        """None with no limit and no index."""
        goals = self.study.goals
        if not (goals and self.series and self.across.outcomes.relative):
            return None
        means = {name: self.means_of(name) for name in (self.study.trait.name, *goals)}
        for name in goals:
            if np.isnan(means[name].values[self._under_test]).all():
                raise Refusal(Why.GOAL_WITHOUT_VALUES, trait=name)
        return Standards(goals, means, self.study.trait.name, self._under_test)

    @cached_property
    def index(self) -> dict[str, float]:
        """Each trait's weight. Where costs are counted, money is the index."""
        weights = self.standards.weights if self.standards else {}
        if weights and self.markets and self.study.options.index:
            raise Refusal(Why.INDEX_WITH_PRICES)
        return {} if self.markets else weights

    @cached_property
    def bonus(self) -> Array:
        """What the index adds to each term's worth."""
        return (
            self.standards.bonus[self.treatments] if self.standards and self.index else np.zeros(len(self.treatments))
        )

    @cached_property
    def fails(self) -> Array:
        return self.standards.fails[self.treatments] if self.standards else np.zeros(len(self.treatments), bool)

    def _on_standards(self) -> Iterator[Omission]:
        if self.study.goals and (self.standards is None or self.standards.weights != self.index):
            yield GoalsUnused(has_prices=self.standards is not None)
        for name in self.study.goals if self.standards else ():
            yield from self.study.others[name].excluded if name in self.study.others else ()
            lacking = self._under_test[np.isnan(self.means_of(name).values[self._under_test])]
            is_limit = self.study.goals[name].has_limit
            if len(lacking) and (is_limit or name in self.index):
                yield WithoutTrait(name, tuple(self.study.experiment.treatment_names[lacking]), is_limit)

    # What is worth most

    @property
    def treatments(self) -> Array:
        return self.evidence.treatments

    @cached_property
    def _priced(self) -> Markets | None:
        return Markets.of(self.study) if self.across.outcomes.relative and self.series else None

    @cached_property
    def _uncosted(self) -> Array:
        if self._priced is None:
            return np.zeros(0, int)
        needed = np.unique(np.concatenate([np.append(each.eligible, each.checks) for each in self.series]))
        return np.asarray(needed[np.isnan(self._priced.costs[:, self.treatments[needed]]).any(axis=0)])

    @cached_property
    def markets(self) -> Markets | None:
        """None unless there is a price, and every treatment that may be advised has a cost."""
        if self._priced and len(self._uncosted) and self.study.options.needs_prices:
            raise Refusal(Why.COSTS_LACKING, treatments=self.evidence.names(self._uncosted))
        return None if len(self._uncosted) else self._priced

    @cached_property
    def sown_markets(self) -> Array:
        """That of each site that is advised."""
        return np.asarray(self.sites.market[np.concatenate([each.sites for each in self.series])])

    def menu(self, terms: Array) -> Menu:
        if not self.across.outcomes.relative:
            return Menu.of_effects(terms, self.sign)
        if self.markets is None:
            return Menu(terms, self.sign, -self.bonus[None, terms], np.zeros((1, len(terms)), bool), self.fails[terms])
        terms = terms[np.isfinite(self.markets.costs[:, self.treatments[terms]]).all(axis=0)]
        most = self.study.options.max_cost
        is_too_dear = self.markets.costs[:, self.treatments[terms]] > (np.inf if most is None else most * (1 + 1e-9))
        return Menu(terms, self.sign, self.markets.charges[:, self.treatments[terms]], is_too_dear, self.fails[terms])

    def worth(self, series: Series, places: Places | None = None) -> Array:
        """Places, or else the series' sites, × the options of its menu."""
        menu = self.menu(series.eligible)
        if places is not None:
            return menu.worth(self.model(series).gains(places, menu.terms, series.baseline), places.market)
        gains = self.site_gains(series)[:, np.searchsorted(series.terms, menu.terms)]
        return menu.worth(gains, self.sites.market[series.sites])

    def option_names(self, series: Series) -> Sequence[str]:
        return self._option_names[series]

    @cached_property
    def _option_names(self) -> dict[Series, Sequence[str]]:
        return {each: self._named_options(each) for each in self.series}

    def _named_options(self, series: Series) -> Sequence[str]:
        menu = self.menu(series.eligible)
        names = self.evidence.names(menu.terms)
        if menu.combinations is None:
            return names
        return [
            ", ".join(f"{factor} {self.level_of(factor, half > 0)}" for factor, half in zip(names, row, strict=True))
            for row in menu.combinations
        ]

    def level_of(self, factor: str, is_plus: bool) -> str:
        return self._two_levels.get(factor, ["−", "+"])[int(is_plus)]

    @cached_property
    def _two_levels(self) -> dict[str, list[str]]:
        with_means = self.study.fitted.with_means
        return dict(self.study.factorial(with_means).two_level) if with_means else {}
