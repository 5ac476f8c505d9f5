"""Follows domains from season to season by their centroids, whether or not any site is sown twice."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtrc

from recdom_db.model.arrays import Array
from recdom_db.model.codes import Fate
from recdom_db.stats.cluster.centroids import Centroids

LEVEL = 0.01
DRIFT = 0.25
"""A domain's centroid may move between seasons by this share of a site's variance about it."""
LEAST_SHARED = 3


@dataclass(frozen=True)
class Event:
    """What became of one group of one season."""

    season: int
    group: int
    lineage: int
    kind: Fate
    sources: tuple[int, ...] = ()
    """The lineages that it split from or took in."""
    p: float = np.nan
    shared: int = 0


@dataclass
class _Lineage:
    values: Array
    variances: Array
    last: int

    def take_in(self, values: Array, variances: Array, relative: bool, season: int) -> None:
        """The latest season counts for at least half, so that the reference follows a slow drift."""
        both = np.isfinite(values + self.values)
        values = values + (np.mean((self.values - values)[both]) if relative and both.any() else 0)
        self.values = np.where(both, (self.values + values) / 2, np.where(np.isnan(values), self.values, values))
        self.variances = np.where(
            both, (self.variances + variances) / 4, np.where(np.isnan(values), self.variances, variances)
        )
        self.last = season


def trace(seasons: Sequence[tuple[Centroids | None, Array]], terms: int) -> list[Event]:
    """Each season comes as its groups' centroids, or None, and the positions of its terms among all `terms`.

    A group matches a lineage unless a χ² test on their shared terms says that they differ. Matches are made one to one,
    the closest first. A group that is left over, but matches a lineage that was taken, has split from it; a lineage
    that is left over, but matches a group that was taken, has merged into it.
    """
    lineages: list[_Lineage] = []
    events = []
    for season, (centroids, columns) in enumerate(seasons):
        if centroids is None:
            continue
        values, variances = np.full((2, len(centroids.values), terms), np.nan)
        values[:, columns], variances[:, columns] = (
            centroids.values,
            centroids.variances + DRIFT * centroids.site_variance,
        )
        misfit, p, shared = np.full((3, len(values), len(lineages)), np.nan)
        for number, lineage in enumerate(lineages):
            found = _test(
                values[:, columns] - lineage.values[columns],
                variances[:, columns] + lineage.variances[columns],
                centroids.relative,
            )
            misfit[:, number], p[:, number], shared[:, number] = found
        misfit = np.where(p > LEVEL, misfit, np.inf)
        taken = _pair_off(misfit)
        recent = [number for number, lineage in enumerate(lineages) if lineage.last == season - 1]
        for group in range(len(values)):
            if group not in taken:
                parent = int(misfit[group].argmin()) if np.isfinite(misfit[group]).any() else None
                kind, sources = (Fate.APPEARS, ()) if parent is None else (Fate.SPLITS, (parent,))
                events.append(Event(season, group, len(lineages), kind, sources))
                lineages.append(_Lineage(values[group], variances[group], season))
                continue
            number = taken[group]
            absorbed = tuple(
                other
                for other in recent
                if other not in taken.values()
                and np.isfinite(misfit[group, other])
                and misfit[:, other].argmin() == group
            )
            event = Event(
                season,
                group,
                number,
                Fate.CONTINUES if number in recent else Fate.RETURNS,
                (),
                p[group, number],
                int(shared[group, number]),
            )
            events.append(replace(event, kind=Fate.MERGES, sources=absorbed) if absorbed else event)
            lineages[number].take_in(values[group], variances[group], centroids.relative, season)
    return events


def _test(differences: Array, variances: Array, relative: bool) -> tuple[Array, Array, Array]:
    weights = np.nan_to_num(np.isfinite(differences) / variances)
    shared, differences = (weights > 0).sum(axis=1), np.nan_to_num(differences)
    statistic = (weights * differences**2).sum(axis=1)
    if relative:
        statistic -= (weights * differences).sum(axis=1) ** 2 / np.maximum(weights.sum(axis=1), 1e-300)
    df = np.where(shared >= min(LEAST_SHARED, differences.shape[1]), shared - relative, np.nan)
    return statistic / df, chdtrc(df, np.maximum(statistic, 0)), shared


def _pair_off(misfit: Array) -> dict[int, int]:
    taken: dict[int, int] = {}
    for group, lineage in zip(
        *np.unravel_index(np.argsort(misfit, axis=None, kind="stable"), misfit.shape), strict=True
    ):
        if np.isfinite(misfit[group, lineage]) and group not in taken and lineage not in taken.values():
            taken[int(group)] = int(lineage)
    return taken
