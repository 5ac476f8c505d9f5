"""How far the seasons agree about sites that recur: in their groupings, and in their distances."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.spatial.distance import squareform

from recdom_db.analysis.domains.groups import GroupedSeason
from recdom_db.analysis.omissions import LeftOut, Limit, PastLimit
from recdom_db.analysis.seasons.lasting import AcrossSeasons
from recdom_db.model.arrays import Array
from recdom_db.model.profiles import Profiles
from recdom_db.stats.cluster.agreement import adjusted_rand
from recdom_db.stats.distance.distances import completed, distances
from recdom_db.stats.distance.distatis import LEAST_SITES, Distatis, distatis

MOST_SITES = 600
"""DiSTATIS decomposes a matrix of this side for every season."""
ODD_WEIGHT = 0.75
"""A season is the odd one out if its weight is under this share of the average."""


@dataclass(frozen=True)
class SeasonAgreement:
    season_a: str
    season_b: str
    agreement: float
    shared: int


@dataclass(frozen=True)
class Compromise:
    seasons: list[str]
    sites_sown: list[int]
    """In each of the seasons."""
    sites: Array
    """By name, in the order of the scores."""
    fit: Distatis
    seed: int

    @property
    def mean_rv(self) -> float:
        return float(np.nanmean(self.fit.rv[np.triu_indices(len(self.seasons), 1)]))

    @property
    def odd_season(self) -> str | None:
        weights = self.fit.weights
        return self.seasons[weights.argmin()] if weights.min() < ODD_WEIGHT / len(weights) else None

    @property
    def percents(self) -> Array:
        """Each axis's share."""
        return np.asarray(100 * self.fit.eigenvalues / (self.fit.eigenvalues.sum() or 1))

    @cached_property
    def ellipses(self) -> Array:
        return self.fit.regions(self.seed)


@dataclass(frozen=True)
class Consensus:
    across: AcrossSeasons

    @cached_property
    def sites(self) -> Array:
        """The sites that recur, or in a very large archive those that recur most."""
        seasons = np.bincount(np.concatenate([np.unique(season.sites) for season in self.across.panel.seasons]))
        return np.sort(np.argsort(-seasons, kind="stable")[: min(MOST_SITES, np.count_nonzero(seasons > 1))])

    @property
    def left_out(self) -> LeftOut:
        return (PastLimit(Limit.CONSENSUS_SITES, MOST_SITES),) if len(self.sites) == MOST_SITES else ()

    @cached_property
    def compromise(self) -> Compromise | None:
        """None unless two seasons share enough sites."""
        every = {each.season: table for each in self.across.panel.seasons if (table := self._distances(each))}

        def has_partner(label: str) -> bool:
            others = (sites for other, (sites, _) in every.items() if other != label)
            return any(len(np.intersect1d(every[label][0], sites)) >= LEAST_SITES for sites in others)

        tables = {label: table for label, table in every.items() if has_partner(label)}
        if not tables:
            return None
        mapped = np.unique(np.concatenate([sites for sites, _ in tables.values()]))
        fit = distatis([(np.searchsorted(mapped, sites), squared) for sites, squared in tables.values()], len(mapped))
        sown = [len(sites) for sites, _ in tables.values()]
        return Compromise(list(tables), sown, self.across.site_names[mapped], fit, self.across.study.options.seed)

    def _distances(self, season: Profiles) -> tuple[Array, Array] | None:
        """The season's recurring sites and their squared distances, with two trials at one site averaged."""
        own = season.take(np.flatnonzero(np.isin(season.sites, self.sites)))
        sites, which = np.unique(own.sites, return_inverse=True)
        if len(sites) < LEAST_SITES or not np.nansum(apart := distances(own)) > 0:
            return None
        share = (which == np.arange(len(sites))[:, None]) / np.bincount(which)[:, None]
        return sites, share @ squareform(completed(apart)) @ share.T * (1 - np.eye(len(sites)))

    def _labels(self, season: GroupedSeason) -> Array:
        """For each recurring site, its group; −1 if it was not sown. A site with two trials goes by the first."""
        labels = np.full(len(self.across.site_names), -1)
        labels[season.profiles.sites[::-1]] = season.grouping.partition()[::-1]
        return np.asarray(labels[self.sites])

    def together(self) -> pd.DataFrame:
        """For each pair of sites, the seasons in which both were sown, and those in which they were in one domain."""
        first, second = np.triu_indices(len(self.sites), 1)
        both, together = np.zeros((2, len(first)), int)
        for labels in map(self._labels, self.across.seasons):
            sown = (labels[first] >= 0) & (labels[second] >= 0)
            both += sown
            together += sown & (labels[first] == labels[second])
        names = self.across.site_names[self.sites]
        pairs = pd.DataFrame({"site_a": names[first], "site_b": names[second], "seasons": both, "together": together})
        return pairs[pairs["seasons"] > 0].assign(share=lambda rows: rows["together"] / rows["seasons"])

    def agreements(self) -> list[SeasonAgreement]:
        labels = {season.label: self._labels(season) for season in self.across.seasons}
        found = []
        for a, b in combinations(labels, 2):
            both = (labels[a] >= 0) & (labels[b] >= 0)
            if both.sum() >= LEAST_SITES:
                found.append(SeasonAgreement(a, b, adjusted_rand(labels[a][both], labels[b][both]), int(both.sum())))
        return found
