"""The worth of a network: what each station adds to the accuracy of the advice, and where it is thin."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import ndtri

from recdom_db.analysis.advice.evidence import Series
from recdom_db.analysis.advice.forecast import Forecast
from recdom_db.analysis.advice.sites import Farms
from recdom_db.analysis.domains.classes import AttributeClasses
from recdom_db.analysis.omissions import LeftOut, Limit, PastLimit
from recdom_db.analysis.study import NewFarms, Study
from recdom_db.analysis.varieties.series import largest_series, left_out_of_data
from recdom_db.model.arrays import Array
from recdom_db.model.codes import Thing
from recdom_db.model.errors import unknown
from recdom_db.model.options import pairs, quantity
from recdom_db.model.refusals import Refusal, Why
from recdom_db.stats.inference import LEVEL
from recdom_db.stats.series.combined.components import Components
from recdom_db.stats.series.forecast.likeness import Way
from recdom_db.stats.series.forecast.places import Places
from recdom_db.stats.series.forecast.sampling import RECENT_SEASONS, current, latest, within_reach
from recdom_db.stats.series.network.accuracy import Network, Plan
from recdom_db.stats.series.network.stations import network_of

MOST_PLACES = 300
"""Of stations, and of targets. With more, a seeded sample stands for them."""
DUPLICATE = 0.25
"""The correlation from which two stations count as duplicates. It is drawn toward that of unrelated stations, which is
below zero since departures from a mean add up to nothing."""
_MOST_PAIRS = 30
_MOST_SEASONS = 3
_THIN = 0.5
"""A kind of site is thinly covered if its share of the stations is less than this part of its share of the sites."""
_LEAST_KIND = 0.1
_SHORTFALL = 0.02


@dataclass(frozen=True)
class Costs:
    """For one season."""

    trial: float
    plot: float
    of_stations: dict[int, float]
    """By site, in place of that of a trial."""


@dataclass(frozen=True)
class Worth:
    """The network's places are the stations, then a new site like each, and then the targets that are neither."""

    forecast: Forecast
    series: Series
    listed: NewFarms | None

    @classmethod
    def of(cls, forecast: Forecast, listed: NewFarms | None) -> "Worth":
        found = cls(forecast, largest_series(forecast), listed)
        if len(found.stations) < 2:
            raise Refusal(Why.NO_NETWORK)
        found.trial_costs(found.replicates)  # What is wrong with them is refused at once.
        return found

    @property
    def study(self) -> Study:
        return self.forecast.study

    @cached_property
    def left_out(self) -> LeftOut:
        is_sampled = max(len(self._sown_lately), len(self._region.names)) > MOST_PLACES
        sampled = (PastLimit(Limit.NETWORK_PLACES, MOST_PLACES),) if is_sampled else ()
        return (*left_out_of_data(self.forecast), *self._region.left_out, *sampled)

    @property
    def has_stations(self) -> bool:
        """Otherwise each season has new farms, or there has been only one."""
        return self.series.record.sites_recur or self.series.record.seasons == 1

    @cached_property
    def _sown_lately(self) -> Array:
        record = self.series.record
        own = record.of_trials(np.isin(record.site, self.series.sites))
        return np.unique(current(own).site)

    @cached_property
    def stations(self) -> Array:
        """The sites of the latest season."""
        return np.asarray(self._sown_lately[self._sample(len(self._sown_lately))])

    def _sample(self, size: int) -> Array:
        return np.sort(np.random.default_rng(self.study.options.seed).permutation(size)[:MOST_PLACES])

    @cached_property
    def _region(self) -> Farms:
        """Where the advice is for: the user's sites, or else those of recent seasons."""
        if self.listed:
            return Farms.listed(self.forecast, self.listed)
        sown = Farms.sown(self.forecast)
        recent = np.intersect1d(latest(self.series.record, RECENT_SEASONS).site, self.series.sites)
        return sown.take(np.flatnonzero(np.isin(sown.places.site, recent)))

    @cached_property
    def targets(self) -> Farms:
        return self._region.take(self._sample(len(self._region.names)))

    @cached_property
    def _target_places(self) -> Array:
        """Where each target is among the places."""
        station = pd.Index(self.stations).get_indexer(pd.Index(self.targets.places.site))
        return np.where(station >= 0, station, 2 * len(self.stations) + np.cumsum(station < 0) - 1)

    @cached_property
    def network(self) -> Network:
        # A new site has no kind, and the stations' own results will show which of them are alike.
        model = self.forecast.model(self.series).without_kinds
        stations = model.in_the_season_to_come(self.forecast.sites.take(self.stations))
        others = model.in_the_season_to_come(self.targets.places).take(self._target_places >= len(stations))
        parts = (stations, stations.without_record(), others)
        places = Places(*(np.concatenate([getattr(part, each.name) for part in parts]) for each in fields(Places)))
        record = latest(model.record, RECENT_SEASONS)
        scaled = record.by_trial(record.error) / np.exp(2 * model.parts.solution.weights.power * record.log_levels)
        errors = pd.Series(scaled).groupby(record.site).mean()
        error = errors.reindex(places.site).fillna(errors.median()).to_numpy()
        return network_of(model.parts, model.record, places, error, self._target_places, self.study.options.seed)

    # The present plan

    @cached_property
    def plan(self) -> Plan:
        return Plan(np.arange(len(self.stations)), self.study.options.test_seasons or self._usual_seasons)

    @property
    def _usual_seasons(self) -> int:
        """For which the treatments are tested: the median, but no more than a committee would wait."""
        seasons = self.series.record.seasons_sown
        return int(min(np.median(seasons[seasons > 0]), _MOST_SEASONS))

    @cached_property
    def accuracy(self) -> float:
        return self.network.accuracy(self.plan)

    @cached_property
    def has_signal(self) -> bool:
        """The treatments were shown to differ, overall or by site. Otherwise the accuracy comes from the priors."""
        found = Components.of(within_reach(latest(self.series.record, RECENT_SEASONS), self.study.options.seed))
        lasting = [-1, *([found.ways.index(Way.SITE)] if Way.SITE in found.ways else [])]
        is_plain = found.variances[lasting] > 3 * found.standard_errors[lasting]
        return bool(is_plain.any() or (found.p[lasting] < LEVEL).any())

    @cached_property
    def entries(self) -> int:
        """In a trial."""
        return int(np.median(current(self.series.record).sizes))

    @property
    def stations_of_an_entry(self) -> int:
        """At how many the usual treatment under test was sown, in its latest season."""
        record = latest(self.series.record, 1)
        return int(np.median(record.uses[record.uses > 0]))

    @cached_property
    def replicates(self) -> int | None:
        """None unless they are known, and their error is."""
        record = self.series.record
        trials = self.forecast.across.outcomes.units[current(record).unit]
        summaries = self.study.fitted.with_means
        each = np.concatenate(
            [np.full(np.isin(own.trials, trials).sum(), np.median(own.replication)) for own in summaries]
        )
        return max(round(np.nanmedian(each)), 1) if record.has_errors and np.isfinite(each).any() else None

    @cached_property
    def gain_at_best(self) -> float:
        """From choosing the best of a trial's entries with perfect knowledge. With less, it goes as the accuracy does.

        The expected greatest of n normal values is Blom's Φ⁻¹((n − ⅜) / (n + ¼)).
        """
        return float(ndtri((self.entries - 0.375) / (self.entries + 0.25)) * np.sqrt(self.network.variances.mean()))

    # Stations

    @cached_property
    def costs(self) -> Costs | None:
        options = self.study.options
        typed = pairs(options.station_cost, "--station-cost", "SITE=AMOUNT")
        if not (options.trial_cost or options.plot_cost):
            if typed or options.budget is not None:
                raise Refusal(Why.NO_TRIAL_COST)
            return None
        if options.plot_cost and self.replicates is None and self.series.record.has_errors:
            raise Refusal(Why.REPLICATES_UNKNOWN)
        own = {}
        for name, text in typed.items():
            site = self.study.experiment.sites.index.get_loc(self.study.site_id(name))
            if site not in self._sown_lately:
                raise unknown(Thing.STATION, name, self.names)
            own[int(site)] = quantity(text, f"--station-cost {name}")  # type: ignore[arg-type]
        return Costs(options.trial_cost or 0.0, options.plot_cost or 0.0, own)

    def trial_costs(self, replicates: int | None) -> Array:
        """At each station and each new site, for one season. NaN with no costs."""
        if self.costs is None:
            return np.full(2 * len(self.stations), np.nan)
        sites = [*self.stations.tolist(), *[-1] * len(self.stations)]
        fixed = np.array([self.costs.of_stations.get(site, self.costs.trial) for site in sites])
        return np.asarray(fixed + self.costs.plot * self.entries * (replicates or 1))

    @property
    def names(self) -> Array:
        return np.asarray(self.forecast.across.site_names[self.stations])

    @cached_property
    def closures(self) -> tuple[Array, Array]:
        """The stations in the order in which they could go, and the accuracy left after each. Farms go at random."""
        if not self.has_stations:
            order = np.random.default_rng(self.study.options.seed).permutation(len(self.stations))
            return order, np.full(len(order), np.nan)
        costs = np.nan_to_num(self.trial_costs(self.replicates), nan=1)
        stations, left = zip(*self.network.closures(self.plan, np.maximum(costs, 1e-9 * costs.max())), strict=True)
        return np.array(stations), np.array(left)

    @cached_property
    def station_rows(self) -> pd.DataFrame:
        """The one that adds most comes first."""
        network = self.network
        stations = self.plan.stations
        adds = self.accuracy - network.without_each(self.plan)
        order, left = self.closures
        rows = pd.DataFrame(
            {
                "site": self.names,
                "trials": np.bincount(self.series.record.site)[self.stations],
                "alone": [network.accuracy(self.plan._replace(stations=stations[[at]])) for at in stations],
                "adds": adds,
                "gain": adds * self.gain_at_best,
                "cost": self.plan.seasons * self.trial_costs(self.replicates)[stations],
                "goes": np.argsort(order) + 1,
                "left": left[np.argsort(order)],
            }
        )
        return rows.sort_values("adds", ascending=False, kind="stable")

    @cached_property
    def pair_rows(self) -> pd.DataFrame:
        """The stations that are most alike. With two, each departs from their mean as the other does not."""
        stations = self.plan.stations
        in_a_season, lasting = self.network.correlations(stations)
        alike = [pair for pair in combinations(stations.tolist(), 2) if in_a_season[pair] > 0]
        rows = [
            (*self.names[list(pair)], in_a_season[pair], lasting[pair], self.accuracy - self._without(pair))
            for pair in sorted(alike, key=lambda pair: -in_a_season[pair])[:_MOST_PAIRS]
        ]
        return pd.DataFrame(rows, columns=["site_a", "site_b", "correlation", "lasting", "both_add"])

    def _without(self, stations: tuple[int, ...]) -> float:
        return self.network.accuracy(self.plan._replace(stations=np.delete(self.plan.stations, stations)))

    @cached_property
    def candidate_rows(self) -> pd.DataFrame:
        """The targets that are no stations, by what each would add as one."""
        is_other = self._target_places >= len(self.stations)
        adds = self.network.with_each(self.plan, self._target_places[is_other]) - self.accuracy
        rows = pd.DataFrame({"site": self.targets.names[is_other], "adds": adds, "gain": adds * self.gain_at_best})
        return rows.sort_values("adds", ascending=False, kind="stable")

    # Kinds of site

    @cached_property
    def coverage(self) -> pd.DataFrame:
        """The thinly covered come first, and then the least accurate."""
        explained = self.network.explained(self.plan)
        rows = []
        for attribute, of_targets, of_stations in self._classes():
            for name in pd.unique(of_targets[pd.notna(of_targets)]):
                is_in = of_targets == name
                accuracy = np.sqrt(explained[is_in].sum() / self.network.variances[is_in].sum())
                is_thin = is_in.mean() >= _LEAST_KIND and (of_stations == name).mean() < _THIN * is_in.mean()
                stations = (of_stations == name).sum()
                rows.append(
                    (
                        attribute,
                        name,
                        is_in.sum(),
                        stations,
                        accuracy,
                        is_thin and accuracy < self.accuracy - _SHORTFALL,
                    )
                )
        table = pd.DataFrame(rows, columns=["attribute", "kind", "sites", "stations", "accuracy", "thin"])
        return table.sort_values(["thin", "accuracy"], ascending=[False, True], kind="stable")

    def _classes(self) -> Iterator[tuple[str, Array, Array]]:
        """For each attribute, the class of each target and of each station."""
        attributes = self.forecast.across.attributes
        table = self.targets.table
        for name in table.columns.drop(list(attributes.encoding.passed_over), errors="ignore"):
            known = table[name].dropna()
            with suppress(Refusal):  # It does not divide the targets.
                classes = AttributeClasses.of(name, known, len(known))
                yield name, classes.classify(table[name]), classes.classify(attributes.table[name].iloc[self.stations])
        given = self.forecast.across.given
        if (zones := self.forecast.across.zones) and given and not given.classes:
            names = np.array([*zones.names, None], object)
            yield "", names[self.targets.places.zone], names[self.forecast.sites.zone[self.stations]]
