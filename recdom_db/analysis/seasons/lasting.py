"""The groups that might last: from the user's groups, from sites that recur, or from the lineages."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np
import pandas as pd

from recdom_db.analysis.attributes import SiteAttributes
from recdom_db.analysis.domains.given import GivenGroups, given_groups
from recdom_db.analysis.domains.groups import GroupedSeason, SeasonGroups, as_labels, season_groups
from recdom_db.analysis.domains.recipes import recipe_for
from recdom_db.analysis.omissions import LeftOut
from recdom_db.analysis.profiles import SeasonProfiles, chosen_basis, natural_basis, season_profiles
from recdom_db.analysis.study import Study
from recdom_db.model.arrays import Array
from recdom_db.model.choices import Basis, Method
from recdom_db.model.codes import Fate
from recdom_db.model.grouping import UNGROUPED
from recdom_db.model.labels import domain_names
from recdom_db.model.profiles import Profiles
from recdom_db.model.refusals import Refusal, Why
from recdom_db.stats.cluster.agreement import cross_table, matched
from recdom_db.stats.distance.additive import mean_of_present
from recdom_db.stats.series.lasting import lasting_domains
from recdom_db.stats.series.lineages import Event, trace
from recdom_db.stats.series.panel import Panel

LEAST_RECURRING = 0.5
"""With fewer of the trials at sites that recur, domains are kinds of response, and not sets of sites."""


@dataclass(frozen=True)
class SiteDomains:
    labels: Array
    """For each of the experiment's sites, its position in `names`, or UNGROUPED."""
    names: tuple[str, ...]
    probability: Array | None = None
    of_trials: Array | None = None
    """By trial, where a site's trials can differ."""

    @property
    def by_name(self) -> Array:
        return np.asarray(np.array([*self.names, None], object)[self.labels])

    def of_rows(self, rows: Panel | Profiles) -> Array:
        return np.asarray(self.labels[rows.sites] if self.of_trials is None else self.of_trials[rows.units])


@dataclass(frozen=True)
class AcrossSeasons:
    """An experiment's seasons taken together. Each part is worked out only when it is wanted."""

    study: Study
    is_lower_case: bool = False
    """The lineages' names are."""

    def in_lower_case(self) -> "AcrossSeasons":
        """With all that is worked out already, but for what has those names in it."""
        other = replace(self, is_lower_case=True)
        named = ("is_lower_case", "lineage_names", "seasons")
        vars(other).update({name: value for name, value in vars(self).items() if name not in named})
        return other

    @classmethod
    def of(cls, study: Study) -> "AcrossSeasons":
        """Options that make no sense together are refused at once."""
        if study.options.transpose:
            raise Refusal(Why.TRANSPOSED_GROUPS)
        chosen_basis(study)
        recipe_for(study.options)
        return cls(study)

    @cached_property
    def groups(self) -> SeasonGroups:
        return season_groups(self.study)

    @cached_property
    def given(self) -> GivenGroups | None:
        return given_groups(self.study)

    @property
    def given_left_out(self) -> LeftOut:
        return self.given.left_out if self.given else ()

    @cached_property
    def outcome_profiles(self) -> SeasonProfiles:
        """What advice is given on and scored by: responses, a site's own check included, or else effects."""
        return season_profiles(self.study, natural_basis(self.study), with_local=True)

    @property
    def left_out(self) -> LeftOut:
        return (*self.groups.left_out, *self.outcome_profiles.left_out)

    @cached_property
    def panel(self) -> Panel:
        """What sites are grouped on."""
        is_same = self.groups.compared.basis is self.outcome_profiles.basis and not self.study.experiment.is_local.any()
        return self.outcomes if is_same else Panel.of(self.groups.compared.seasons)

    @cached_property
    def outcomes(self) -> Panel:
        return Panel.of(self.outcome_profiles.seasons)

    @cached_property
    def site_names(self) -> Array:
        return self.study.experiment.sites.to_numpy()

    @cached_property
    def attributes(self) -> SiteAttributes:
        return SiteAttributes.of(self.study)

    @cached_property
    def sites_recur(self) -> bool:
        return self.panel.recurring() >= LEAST_RECURRING

    @cached_property
    def fixed(self) -> SiteDomains | None:
        """The user's groups, if they are of sites and not of one season's trials."""
        given = self.given
        if given is None or given.by_season:
            return None
        of_trials, names = as_labels(given.domains)
        if (of_trials[self.outcomes.units] < 0).all():
            raise Refusal(Why.GROUPS_ELSEWHERE, origin=given.origin)
        return SiteDomains(self._by_majority(of_trials), names, of_trials=of_trials)

    @cached_property
    def candidates(self) -> SiteDomains:
        """The user's groups, or else the lasting kinds of response."""
        return self.fixed or self._from_results()

    @property
    def asked(self) -> SiteDomains | None:
        """The groups that advice is to be given by, if the user gave any, or said how to find them."""
        options = self.study.options
        is_prescribed = self.given is not None or options.k or recipe_for(options).method is not Method.PRECISION
        if not is_prescribed:
            return None
        return self.candidates if (self.candidates.of_rows(self.outcomes) >= 0).any() else None

    @property
    def zones(self) -> SiteDomains | None:
        """The user's groups, if they were drawn without a look at these yields, and so can explain them."""
        return self.fixed if self.given and self.given.found_in is None else None

    @property
    def pools_sites(self) -> bool:
        """Lasting domains come from each site's record over the seasons, and not from the lineages."""
        given = self.groups.given
        return self.sites_recur and not (given and given.by_season and given.found_in is None)

    def _from_results(self) -> SiteDomains:
        if self.pools_sites:
            return self._pooled(self.panel)
        lineage = self._lineage_of_trials(self.groups.seasons, self.events)
        letters = np.array([*self._letters(lineage.max() + 1), None], object)
        # A lineage of one trial is no domain.
        is_domain = np.bincount(lineage + 1)[lineage + 1] > 1
        of_trials, names = as_labels(letters[np.where(is_domain, lineage, UNGROUPED)])
        return SiteDomains(self._by_majority(of_trials), names, of_trials=None if self.sites_recur else of_trials)

    def _pooled(self, panel: Panel) -> SiteDomains:
        options = self.study.options
        recipe = recipe_for(replace(options, on=None) if options.on is Basis.ATTRIBUTES else options)
        lasting = lasting_domains(panel, recipe)
        grouping = lasting.grouping
        probability = np.full(len(self.site_names), np.nan)
        if grouping.probabilities is not None and grouping.names:
            probability[lasting.sites] = grouping.probabilities.max(axis=1)
        return SiteDomains(lasting.of_sites(np.arange(len(self.site_names))), grouping.names, probability)

    def _by_majority(self, of_trials: Array) -> Array:
        """Each site's commonest label, if more than half of its grouped trials have it."""
        grouped = pd.DataFrame({"site": self.study.experiment.site_of_trial, "label": of_trials}).query("label >= 0")
        shares = grouped.groupby("site")["label"].value_counts(normalize=True)
        winners = shares[shares > 0.5].index.to_frame()
        labels = np.full(len(self.site_names), UNGROUPED)
        labels[winners["site"].to_numpy(int)] = winners["label"]
        return labels

    # Lineages

    @property
    def keeps_names(self) -> bool:
        """Each season's groups go by the user's names, and not by their lineages'."""
        given = self.groups.given
        return given is not None and not (given.by_season and given.found_in is not None)

    @cached_property
    def events(self) -> list[Event]:
        if self.fixed is None or not self.keeps_names:
            return self._traced(self.groups.seasons)
        events = []
        last_seen: dict[str, int] = {}
        for index, season in enumerate(self.groups.seasons):
            for group, name in enumerate(season.grouping.names):
                if name not in last_seen:
                    fate = Fate.APPEARS
                else:
                    fate = Fate.CONTINUES if last_seen[name] == index - 1 else Fate.RETURNS
                events.append(Event(index, group, self.fixed.names.index(name), fate))
                last_seen[name] = index
        return events

    def _traced(self, seasons: Sequence[GroupedSeason]) -> list[Event]:
        traced = []
        for season in seasons:
            centroids = season.centroids if season.grouping.names else None
            if centroids and self.study.options.centre_seasons:
                centroids = replace(centroids, values=centroids.values - mean_of_present(season.profiles.values))
            traced.append((centroids, self.panel.columns_of(season.profiles)))
        return trace(traced, len(self.panel.terms))

    def _lineage_of_trials(self, seasons: Sequence[GroupedSeason], events: Sequence[Event]) -> Array:
        of_trials = np.full(len(self.study.experiment.trials), UNGROUPED)
        for event in events:
            season = seasons[event.season]
            of_trials[season.profiles.units[season.grouping.labels == event.group]] = event.lineage
        return of_trials

    def _letters(self, number: int) -> list[str]:
        """Names for lineages, which are never those of the user's own groups."""
        taken = [name for season in self.groups.seasons for name in season.grouping.names if self.keeps_names]
        return list(islice(domain_names(taken), number))

    @cached_property
    def lineage_names(self) -> list[str]:
        return [name.lower() if self.is_lower_case else name for name in self._lineage_names()]

    def _lineage_names(self) -> list[str]:
        """A lineage takes the name of the lasting domain that most of its sites are in."""
        lasting = self.candidates
        if self.fixed and self.keeps_names:
            return list(lasting.names)
        if lasting.probability is None and not self.fixed:
            return self._letters(max((event.lineage + 1 for event in self.events), default=0))
        of_trials = self._lineage_of_trials(self.groups.seasons, self.events)
        is_traced = of_trials != UNGROUPED
        if not is_traced.any():
            return []
        domain = lasting.labels[self.study.experiment.site_of_trial[is_traced]] + 1
        lineage = of_trials[is_traced]
        table = cross_table(domain, lineage)
        unused = domain_names(lasting.names)
        return [
            lasting.names[at - 1] if at > 0 and 2 * table[at, number] > table[:, number].sum() else next(unused)
            for number, at in enumerate(matched(domain, lineage))
        ]

    @cached_property
    def seasons(self) -> list[GroupedSeason]:
        """Each season's groups: under the user's names, or under their lineages'."""
        if self.keeps_names:
            return self.groups.seasons
        names: list[list[str]] = [[] for _ in self.groups.seasons]
        for event in self.events:
            names[event.season].append(self.lineage_names[event.lineage])
        return [season.renamed(own) for season, own in zip(self.groups.seasons, names, strict=True)]
