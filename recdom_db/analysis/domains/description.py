"""What a season's domains are like, however they were arrived at."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from recdom_db.analysis.domains.groups import GroupedSeason
from recdom_db.analysis.profiles import unit_labels
from recdom_db.analysis.study import Study
from recdom_db.model.codes import Difference, Unit
from recdom_db.model.grouping import UNGROUPED
from recdom_db.stats.cluster.centroids import compare
from recdom_db.stats.distance.distances import squared_between

MOST_COMPARED = 20
"""Only the first so many domains are compared in pairs. More would give hundreds of rows that nobody reads."""


@dataclass(frozen=True)
class DomainMean:
    season: str
    domain: str
    term: str
    mean: float
    low: float
    high: float


@dataclass(frozen=True)
class DomainPair:
    season: str
    domain_a: str
    domain_b: str
    differ_in: Difference
    most_in: str
    difference: float
    p: float


def membership(study: Study, season: GroupedSeason, unit: Unit = Unit.SITE) -> pd.DataFrame:
    """Each row's domain; and, from a method that has them, its probability and an ungrouped row's nearest domain."""
    grouping = season.grouping
    rows = unit_labels(study, season.profiles, unit)
    rows["domain"] = pd.Series(grouping.domains, dtype=object)
    if grouping.probabilities is not None and grouping.names:
        is_grouped = grouping.labels != UNGROUPED
        likeliest = np.where(is_grouped, grouping.labels, grouping.probabilities.argmax(axis=1))
        rows["probability"] = grouping.probabilities[np.arange(len(rows)), likeliest]
        rows["nearest"] = pd.Series(np.array(grouping.names)[likeliest], dtype=object).where(~is_grouped, None)
    return rows


def domain_means(season: GroupedSeason) -> list[DomainMean]:
    """Each domain's mean profile, with 95% intervals."""
    if not season.grouping.names:
        return []
    margins = season.centroids.margins()
    found = []
    for group, term in np.argwhere(np.isfinite(season.centroids.values)):
        mean = season.centroids.values[group, term]
        margin = margins[group, term]
        domain = season.grouping.names[group]
        found.append(DomainMean(season.label, domain, season.profiles.terms[term], mean, mean - margin, mean + margin))
    return found


def domain_pairs(season: GroupedSeason) -> list[DomainPair]:
    """Domains of separate series are not compared: they have no more than a check or two in common."""
    names = season.grouping.names[:MOST_COMPARED]
    series = {name: number for number, own in enumerate(season.grouping.names_by_series()) for name in own}
    found = []
    for first, second in combinations(range(len(names)), 2):
        if series[names[first]] != series[names[second]]:
            continue
        if apart := compare(season.centroids, first, second):
            term = season.profiles.terms[apart.term]
            found.append(
                DomainPair(season.label, names[first], names[second], apart.kind, term, apart.difference, apart.p)
            )
    return found


def centroid_distances(study: Study, season: GroupedSeason, unit: Unit = Unit.SITE) -> pd.DataFrame:
    """From each row to each centroid, not squared. The season must have a domain."""
    profiles = season.profiles
    names = season.grouping.names
    squared = squared_between(profiles.values, season.centroids.values, profiles.relative)
    distances = np.where(squared.shared >= profiles.least_shared, np.sqrt(squared.distances), np.nan)
    rows = unit_labels(study, profiles, unit).assign(domain=season.grouping.domains)
    repeated = rows.iloc[np.repeat(np.arange(len(profiles)), len(names))]
    return repeated.assign(centroid=np.tile(names, len(profiles)), distance=distances.ravel())
