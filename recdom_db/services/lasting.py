"""The domains that might last: from the user's groups, from sites that recur, or from the lineages."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np
import pandas as pd

from recdom_db.model.arrays import Array
from recdom_db.model.grouping import UNGROUPED
from recdom_db.model.labels import domain_names, domain_order
from recdom_db.model.options import AdviceOptions
from recdom_db.model.profiles import Profiles
from recdom_db.services.describing import Surroundings
from recdom_db.services.groups import Grouped, Season, grouped, renamed
from recdom_db.services.profiling import natural_profile, season_profiles
from recdom_db.services.settling import recipe_of, settled
from recdom_db.services.study import Study
from recdom_db.stats.cluster.agreement import cross_table, matched
from recdom_db.stats.distance.additive import mean_of_present
from recdom_db.stats.series.lasting import lasting_domains
from recdom_db.stats.series.lineages import Event, trace
from recdom_db.stats.series.panel import Panel

LEAST_RECURRING = 0.5
"""With fewer of the trials at sites that recur, domains are kinds of response, and not sets of sites."""


@dataclass(frozen=True)
class Domains:
    """By site code."""

    labels: Array
    names: tuple[str, ...]
    probability: Array | None = None
    of_trials: Array | None = None
    """By trial, where a site's trials can differ."""

    @classmethod
    def of(cls, domains: Array) -> "Domains":
        names = domain_order({name for name in domains if name is not None})
        return cls(pd.Index(names, dtype=object).get_indexer(domains), tuple(names))

    def of_rows(self, rows: Panel | Profiles) -> Array:
        return np.asarray(self.labels[rows.sites] if self.of_trials is None else self.of_trials[rows.units])


@dataclass(frozen=True)
class Series:
    """An experiment's seasons, and the ways of drawing one set of domains from any of them."""

    study: Study[AdviceOptions]

    @cached_property
    def grouped(self) -> Grouped:
        return grouped(self.study)

    @cached_property
    def panel(self) -> Panel:
        """What sites are grouped on."""
        return Panel.of(self.grouped.profiles)

    @cached_property
    def outcomes(self) -> Panel:
        """What advice is given on and scored by: responses, a site's own check included, or else effects."""
        on = natural_profile(self.study)
        if on == self.grouped.on and not self.study.experiment.treatments["is_local"].any():
            return self.panel
        return Panel.of(season_profiles(self.study, on, with_local=True))

    @cached_property
    def site_of_trial(self) -> Array:
        return np.asarray(pd.factorize(self.study.experiment.trials["site_id"])[0])

    @cached_property
    def site_names(self) -> Array:
        return np.asarray(self.study.experiment.trials.drop_duplicates("site_id")["site"])

    @cached_property
    def surroundings(self) -> Surroundings:
        return Surroundings.of(self.study)

    @cached_property
    def recurs(self) -> bool:
        return self.panel.recurring() >= LEAST_RECURRING

    @cached_property
    def fixed(self) -> Domains | None:
        """The user's groups, if they are of sites and not of one season's trials."""
        given = self.grouped.given
        if given is None or given.by_season:
            return None
        by_trial = Domains.of(given.domains)
        return replace(by_trial, labels=self._by_majority(by_trial.labels), of_trials=by_trial.labels)

    def from_results(self, without: Sequence[str] = ()) -> Domains:
        """The domains that the seasons give, with these left out."""
        given = self.grouped.given
        if self.recurs and not (given and given.by_season and given.found_in is None):
            held_out = [index for index, season in enumerate(self.panel.seasons) if season.season in without]
            return self._pooled(self.panel.without(held_out) if held_out else self.panel)
        seasons = [season for season in self.grouped.seasons if season.label not in without]
        events = self.lineages(seasons) if without else self.events
        of_trials = self._lineage_of_trials(seasons, events)
        names = np.array([*self._letters(of_trials.max() + 1), None], object)
        # A lineage of one trial is no domain.
        is_domain = np.bincount(of_trials + 1)[of_trials + 1] > 1
        by_trial = Domains.of(names[np.where(is_domain, of_trials, UNGROUPED)])
        return Domains(
            self._by_majority(by_trial.labels), by_trial.names, of_trials=None if self.recurs else by_trial.labels
        )

    def _letters(self, number: int) -> list[str]:
        """Names for lineages, which are never those of the user's own groups."""
        taken = [name for season in self.grouped.seasons for name in season.grouping.names if self.keeps_names]
        return list(islice(domain_names(taken), number))

    @cached_property
    def candidates(self) -> Domains:
        return self.fixed or self.from_results()

    def _pooled(self, panel: Panel) -> Domains:
        options = self.study.options
        lasting = lasting_domains(
            panel, recipe_of(settled(replace(options, on=None) if options.on == "attributes" else options))
        )
        grouping, probability = lasting.grouping, np.full(len(self.site_names), np.nan)
        if grouping.probabilities is not None and grouping.names:
            probability[lasting.sites] = grouping.probabilities.max(axis=1)
        return Domains(lasting.of_sites(np.arange(len(self.site_names))), grouping.names, probability)

    def _by_majority(self, of_trials: Array) -> Array:
        """Each site's commonest label, if more than half of its grouped trials have it."""
        grouped_trials = pd.DataFrame({"site": self.site_of_trial, "label": of_trials}).query("label >= 0")
        shares = grouped_trials.groupby("site")["label"].value_counts(normalize=True)
        winners, labels = shares[shares > 0.5].index.to_frame(), np.full(len(self.site_names), UNGROUPED)
        labels[winners["site"].to_numpy(int)] = winners["label"]
        return labels

    @property
    def keeps_names(self) -> bool:
        given = self.grouped.given
        return given is not None and not (given.by_season and given.found_in is not None)

    def lineages(self, seasons: Sequence[Season]) -> list[Event]:
        traced = []
        for season in seasons:
            columns = self.panel.columns_of(season.profiles)
            centroids = season.centroids if season.grouping.names else None
            if centroids and self.study.options.centre_seasons:
                centroids = replace(centroids, values=centroids.values - mean_of_present(season.profiles.values))
            traced.append((centroids, columns))
        return trace(traced, len(self.panel.terms))

    @cached_property
    def events(self) -> list[Event]:
        seasons = self.grouped.seasons
        if self.fixed is None or not self.keeps_names:
            return self.lineages(seasons)
        events: list[Event] = []
        last: dict[str, int] = {}
        for index, season in enumerate(seasons):
            for group, name in enumerate(season.grouping.names):
                kind = "appears" if name not in last else "continues" if last[name] == index - 1 else "returns"
                events.append(Event(index, group, self.fixed.names.index(name), kind))
                last[name] = index
        return events

    def _lineage_of_trials(self, seasons: Sequence[Season], events: Sequence[Event]) -> Array:
        of_trials = np.full(len(self.site_of_trial), UNGROUPED)
        for event in events:
            season = seasons[event.season]
            of_trials[season.profiles.units[season.grouping.labels == event.group]] = event.lineage
        return of_trials

    @cached_property
    def lineage_names(self) -> list[str]:
        """A lineage takes the name of the lasting domain that most of its sites are in."""
        lasting = self.candidates
        if self.fixed and self.keeps_names:
            return list(lasting.names)
        if lasting.probability is None and not self.fixed:
            return self._letters(max((event.lineage + 1 for event in self.events), default=0))
        of_trials = self._lineage_of_trials(self.grouped.seasons, self.events)
        traced, fresh = of_trials >= 0, domain_names(lasting.names)
        if not traced.any():
            return []
        own, lineage = lasting.labels[self.site_of_trial[traced]] + 1, of_trials[traced]
        table, counterpart = cross_table(own, lineage), matched(own, lineage)
        mostly = [at > 0 and 2 * table[at, number] > table[:, number].sum() for number, at in enumerate(counterpart)]
        return [
            lasting.names[at - 1] if is_its else next(fresh) for at, is_its in zip(counterpart, mostly, strict=True)
        ]

    @cached_property
    def seasons(self) -> list[Season]:
        """Each season's groups: under the user's names, or under their lineages'."""
        if self.keeps_names:
            return self.grouped.seasons
        names: list[list[str]] = [[] for _ in self.grouped.seasons]
        for event in self.events:
            names[event.season].append(self.lineage_names[event.lineage])
        return [renamed(season, own) for season, own in zip(self.grouped.seasons, names, strict=True)]


def one_domain(series: Series) -> Domains:
    labels = np.full(len(series.site_names), UNGROUPED)
    labels[series.outcomes.sites] = 0
    return Domains(labels, ("all",))
