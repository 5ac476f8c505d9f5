"""The kinds of response through the seasons: where each came from, and how far apart they are."""

from dataclasses import dataclass

import numpy as np

from recdom_db.analysis.domains.groups import GroupedSeason
from recdom_db.analysis.omissions import Names
from recdom_db.analysis.seasons.lasting import AcrossSeasons
from recdom_db.model.arrays import Array
from recdom_db.model.codes import Fate
from recdom_db.model.labels import domain_order
from recdom_db.stats.distance.additive import mean_of_present
from recdom_db.stats.distance.distances import squared_between


@dataclass(frozen=True)
class LineageStep:
    season: str
    domain: str | None
    """None where the lineage vanishes."""
    lineage: str
    sites: int
    fate: Fate
    sources: Names = ()
    p: float = np.nan
    """That its centroid is the lineage's."""
    shared: int | None = None


def lineage_steps(across: AcrossSeasons) -> list[LineageStep]:
    names = across.lineage_names
    steps = []
    before: set[int] = set()
    for index, season in enumerate(across.groups.seasons):
        events = [event for event in across.events if event.season == index]
        steps += [
            LineageStep(
                season.label,
                domain=season.grouping.names[event.group] if across.keeps_names else names[event.lineage],
                lineage=names[event.lineage],
                sites=int((season.grouping.labels == event.group).sum()),
                fate=event.kind,
                sources=tuple(names[source] for source in event.sources),
                p=event.p,
                shared=event.shared or None,
            )
            for event in events
        ]
        now = {event.lineage for event in events}
        merged = {source for event in events if event.kind is Fate.MERGES for source in event.sources}
        steps += [
            LineageStep(season.label, None, names[gone], 0, Fate.VANISHES) for gone in sorted(before - now - merged)
        ]
        before = now
    return steps


@dataclass(frozen=True)
class Repetition:
    """Whether kinds of response came back, on the same sites or on others."""

    seasons: int
    divided_seasons: int
    kinds: int
    came_back: Names


def repetition(across: AcrossSeasons) -> Repetition | None:
    """None for one season, and for the user's own lasting groups, which come back by definition."""
    seasons = across.groups.seasons
    if len(seasons) < 2 or (across.fixed and across.keeps_names):
        return None
    times = np.bincount([event.lineage for event in across.events])
    again = domain_order(across.lineage_names[number] for number in np.flatnonzero(times > 1))
    return Repetition(len(seasons), sum(len(each.grouping.names) > 1 for each in seasons), len(times), tuple(again))


@dataclass(frozen=True)
class Cluster:
    season: str
    name: str
    is_lone_site: bool


@dataclass(frozen=True)
class ClusterDistances:
    """Mead's table, as square matrices over the clusters of every season."""

    clusters: list[Cluster]
    distances: Array
    """Not squared. NaN where a pair shares too few terms."""
    shared: Array

    def among(self, clusters: list[Cluster]) -> "ClusterDistances":
        rows = np.ix_(*[[self.clusters.index(cluster) for cluster in clusters]] * 2)
        return ClusterDistances(clusters, self.distances[rows], self.shared[rows])


def cluster_distances(across: AcrossSeasons, with_lone_sites: bool) -> ClusterDistances:
    """A pair is scaled up to the length of the longer of its two seasons' profiles."""
    panel = across.panel
    clusters: list[Cluster] = []
    tables = [np.zeros((0, len(panel.terms)))]
    lengths: list[int] = []
    for season in across.seasons:
        lone = season.ungrouped if with_lone_sites else season.ungrouped[:0]
        clusters += [Cluster(season.label, name, is_lone_site=False) for name in season.grouping.names]
        clusters += [Cluster(season.label, name, is_lone_site=True) for name in season.profiles.names[lone]]
        tables.append(_centres(across, season, lone))
        lengths += [len(season.profiles.terms)] * len(tables[-1])
    centres = np.vstack(tables)
    length = np.array(lengths, int)
    squared = squared_between(centres, centres, panel.relative, length=np.maximum.outer(length, length))
    is_enough = squared.shared >= np.minimum(2 + panel.relative, np.minimum.outer(length, length))
    return ClusterDistances(clusters, np.where(is_enough, np.sqrt(squared.distances), np.nan), squared.shared)


def _centres(across: AcrossSeasons, season: GroupedSeason, lone: Array) -> Array:
    """The centroids and then these rows, on every season's terms."""
    profiles = season.profiles
    own = np.vstack([season.centroids.values if season.grouping.names else profiles.values[:0], profiles.values[lone]])
    if across.study.options.centre_seasons:
        own = own - mean_of_present(profiles.values)
    centres = np.full((len(own), len(across.panel.terms)), np.nan)
    centres[:, across.panel.columns_of(profiles)] = own
    return centres
