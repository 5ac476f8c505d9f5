"""The one forecast on which all advice draws."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from recdom_db.analysis.advice.budgets import prices_for
from recdom_db.analysis.advice.evidence import Evidence, Series
from recdom_db.analysis.advice.menus import Menu
from recdom_db.analysis.advice.places import Gazetteer
from recdom_db.analysis.omissions import LeftOut, MissingCosts
from recdom_db.analysis.seasons.lasting import LEAST_RECURRING, AcrossSeasons
from recdom_db.analysis.study import Study
from recdom_db.model.arrays import Array
from recdom_db.model.refusals import TooLittleData, Why
from recdom_db.stats.cluster.recipe import Recipe
from recdom_db.stats.series.economics import Prices
from recdom_db.stats.series.forecast.model import Model
from recdom_db.stats.series.forecast.places import Places
from recdom_db.stats.series.forecast.record import Record
from recdom_db.stats.series.lasting import lasting_domains

_YARDSTICK_SDS = 10
"""A trait with no scale of its own is taken to have a mean of so many standard deviations of its interaction."""


@dataclass(frozen=True)
class Forecast:
    across: AcrossSeasons
    _models: dict[int, Model] = field(default_factory=dict)
    _blankets: dict[Series, int] = field(default_factory=dict)

    @property
    def study(self) -> Study:
        return self.across.study

    @property
    def sign(self) -> int:
        return -1 if self.study.options.less_is_better else 1

    @cached_property
    def evidence(self) -> Evidence:
        zones = self.across.zones
        panel = self.across.outcomes
        return Evidence(self.study, panel, zones.of_rows(panel) if zones else np.full(len(panel.units), -1))

    @property
    def series(self) -> list[Series]:
        return self.evidence.series

    def required(self) -> "Forecast":
        if not self.series:
            raise TooLittleData(Why.NO_ADVICE)
        return self

    @cached_property
    def left_out(self) -> LeftOut:
        uncosted = (MissingCosts(self.evidence.names(self._uncosted)),) if len(self._uncosted) else ()
        return (*self.across.given_left_out, *self.across.outcome_profiles.left_out, *self.evidence.left_out, *uncosted)

    @cached_property
    def gazetteer(self) -> Gazetteer:
        return Gazetteer(self.across.attributes, np.unique(self.across.outcomes.sites))

    @cached_property
    def sites(self) -> Places:
        zones = self.across.zones
        return replace(self.gazetteer.sites, zone=zones.labels) if zones else self.gazetteer.sites

    def model(self, series: Series) -> Model:
        if id(series.record) not in self._models:
            self._models[id(series.record)] = self.fitted(series.record)
        return self._models[id(series.record)]

    def fitted(self, record: Record) -> Model:
        """To these trials alone: the kinds of site come from them too."""
        seed = self.study.options.seed
        panel = self.across.outcomes.take(record.unit)
        kinds = np.full(len(self.sites), -1)
        if panel.recurring() >= LEAST_RECURRING:
            kinds = lasting_domains(panel, Recipe(seed=seed)).of_sites(np.arange(len(kinds)))
        return Model(record, self.sites, kinds, seed)

    def yardstick(self, series: Series) -> float:
        """The mean yield, against which a benefit is judged."""
        record = series.record
        levels = [each.level for each in self.across.outcomes.seasons if each.level is not None]
        if levels and (record.has_scale or (not record.relative and np.concatenate(levels).min() > 0)):
            return float(np.concatenate(levels)[record.unit].mean())
        return float(_YARDSTICK_SDS * np.sqrt(record.interaction))

    # What is worth most

    @cached_property
    def treatments(self) -> Array:
        """Each term's position in the experiment."""
        names = pd.Index(self.study.experiment.treatment_names)
        return np.asarray(names.get_indexer(pd.Index(self.across.outcomes.terms)))

    @cached_property
    def _uncosted(self) -> Array:
        if prices_for(self.study) is None or not self.across.outcomes.relative or not self.series:
            return np.zeros(0, int)
        eligible = np.unique(np.concatenate([each.eligible for each in self.series]))
        return np.asarray(eligible[np.isnan(self.study.costs.of_treatments[self.treatments[eligible]])])

    @cached_property
    def prices(self) -> Prices | None:
        """None unless every treatment that may be advised has a cost."""
        return prices_for(self.study) if self.across.outcomes.relative and not len(self._uncosted) else None

    def menu(self, terms: Array) -> Menu:
        if not self.across.outcomes.relative:
            return Menu.of_effects(terms, self.sign)
        if self.prices is None:
            return Menu(terms, self.sign, np.zeros(len(terms)))
        charges = self.prices.charges(self.study.costs.of_treatments[self.treatments[terms]])
        return Menu(terms[np.isfinite(charges)], self.sign, charges[np.isfinite(charges)])

    def worth(self, series: Series, places: Places) -> Array:
        """Places × the options of the series' menu."""
        menu = self.menu(series.eligible)
        return menu.worth(self.model(series).gains(places, menu.terms, series.baseline))

    def blanket_option(self, series: Series) -> int:
        if series not in self._blankets:
            worth = self.worth(series, self.sites.take(series.sites))
            self._blankets[series] = int(worth.mean(axis=0).argmax())
        return self._blankets[series]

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
