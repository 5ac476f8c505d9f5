"""Follows domains from season to season by their centroids, whether or not any site is sown twice."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from recdom_db.model.arrays import Array
from recdom_db.model.codes import Fate
from recdom_db.stats.cluster.centroids import Centroids

MATCH_LEVEL = 0.01
"""Stricter than usual, since a lineage is tested again every season, and each false alarm breaks it."""
DRIFT = 0.25
"""A domain's centroid may move between seasons by this share of a site's variance about it. With none, large domains
are known so well that they never match; with more, different kinds of response pass for one."""
LEAST_SHARED = 3
"""On fewer terms, a test that finds no difference says too little to make a match."""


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
    """Its reference centroid, on all terms."""

    values: Array
    variances: Array
    last_season: int

    def take_in(self, values: Array, variances: Array, relative: bool, season: int) -> None:
        """The latest season counts for at least half, so that the reference follows a slow drift."""
        both = np.isfinite(values + self.values)
        if relative and both.any():
            values = values + np.mean((self.values - values)[both])
        unsown = np.isnan(values)
        self.values = np.where(both, (self.values + values) / 2, np.where(unsown, self.values, values))
        self.variances = np.where(both, (self.variances + variances) / 4, np.where(unsown, self.variances, variances))
        self.last_season = season


class _Matches(NamedTuple):
    """A season's groups × the lineages."""

    misfit: Array
    """χ² over its df; infinite where the two do not match."""
    p: Array
    shared: Array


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
        values = np.full((len(centroids.values), terms), np.nan)
        values[:, columns] = centroids.values
        variances = np.full(values.shape, np.nan)
        variances[:, columns] = centroids.variances + DRIFT * centroids.site_variance
        matches = _matches(values, variances, columns, lineages, centroids.relative)
        taken = _pair_off(matches.misfit)
        recent = [number for number, lineage in enumerate(lineages) if lineage.last_season == season - 1]
        for group in range(len(values)):
            if group in taken:
                events.append(_carried_on(season, group, matches, taken, recent))
                lineages[taken[group]].take_in(values[group], variances[group], centroids.relative, season)
            else:
                events.append(_begun(season, group, len(lineages), matches.misfit[group]))
                lineages.append(_Lineage(values[group], variances[group], season))
    return events


def _begun(season: int, group: int, lineage: int, misfit: Array) -> Event:
    if np.isfinite(misfit).any():
        return Event(season, group, lineage, Fate.SPLITS, sources=(int(misfit.argmin()),))
    return Event(season, group, lineage, Fate.APPEARS)


def _carried_on(season: int, group: int, matches: _Matches, taken: dict[int, int], recent: list[int]) -> Event:
    """`recent` has the lineages that were seen in the season before. Only those can merge."""
    lineage = taken[group]
    misfit = matches.misfit
    left_over = [other for other in recent if other not in taken.values()]
    absorbed = tuple(
        other for other in left_over if np.isfinite(misfit[group, other]) and misfit[:, other].argmin() == group
    )
    if absorbed:
        kind = Fate.MERGES
    elif lineage in recent:
        kind = Fate.CONTINUES
    else:
        kind = Fate.RETURNS
    return Event(season, group, lineage, kind, absorbed, matches.p[group, lineage], int(matches.shared[group, lineage]))


def _matches(values: Array, variances: Array, columns: Array, lineages: list[_Lineage], relative: bool) -> _Matches:
    """χ² = Σ w d² on the shared terms, where w = 1 / var(d). If relative, it is less (Σ w d)² / Σ w, and one df."""
    shape = (len(lineages), len(columns))
    differences = values[:, None, columns] - np.reshape([each.values[columns] for each in lineages], shape)
    doubt = variances[:, None, columns] + np.reshape([each.variances[columns] for each in lineages], shape)
    weights = np.nan_to_num(np.isfinite(differences) / doubt)
    differences = np.nan_to_num(differences)
    shared = (weights > 0).sum(axis=2)
    chi_square = (weights * differences**2).sum(axis=2)
    if relative:
        chi_square -= (weights * differences).sum(axis=2) ** 2 / np.maximum(weights.sum(axis=2), 1e-300)
    df = np.where(shared >= min(LEAST_SHARED, len(columns)), shared - relative, np.nan)
    p = chdtrc(df, np.maximum(chi_square, 0))
    return _Matches(np.where(p > MATCH_LEVEL, chi_square / df, np.inf), p, shared)


def _pair_off(misfit: Array) -> dict[int, int]:
    """Each matched group's lineage, one to one, the closest first."""
    groups, lineages = np.unravel_index(np.argsort(misfit, axis=None, kind="stable"), misfit.shape)
    taken: dict[int, int] = {}
    for group, lineage in zip(groups.tolist(), lineages.tolist(), strict=True):
        if np.isfinite(misfit[group, lineage]) and group not in taken and lineage not in taken.values():
            taken[group] = lineage
    return taken
