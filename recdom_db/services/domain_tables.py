"""The tables that describe each season's domains, however they were arrived at."""

from collections.abc import Callable, Iterable, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from recdom_db.model.arrays import Array
from recdom_db.model.grouping import Grouping
from recdom_db.model.result import Grid, Shown, Table, stacked
from recdom_db.model.wording import listing
from recdom_db.services.groups import Season
from recdom_db.services.profiling import unit_labels
from recdom_db.services.study import Study
from recdom_db.stats.cluster.centroids import compare
from recdom_db.stats.distance.distances import squared_between

MOST_ROWS_UNASKED = 20_000
MOST_NAMED = 40


def by_season(
    seasons: Sequence[Season], columns: list[str], rows: Callable[[Season], Iterable[Sequence[Any]]]
) -> Callable[[], pd.DataFrame]:
    """A table that is built when it is first wanted, from each season's rows."""
    return lambda: pd.DataFrame(
        [(each.label, *row) for each in seasons for row in rows(each)], columns=["season", *columns]
    )


def detail(rows: int) -> Shown:
    return Shown.IN_FILES if rows <= MOST_ROWS_UNASKED else Shown.BY_NAME


def spelled(labels: Array, names: Array, most: int = MOST_NAMED) -> str:
    """A grouping as --groups takes it, if it is short enough; otherwise the groups' sizes."""
    partition = Grouping.named(labels).partition()
    if len(names) > most:
        sizes = np.bincount(partition)
        return f"groups of {listing(sizes[sizes > 1], 20)}" + f", and {(sizes == 1).sum()} alone" * (1 in sizes)
    return "; ".join(", ".join(names[partition == label]) for label in range(partition.max() + 1))


def membership_table(study: Study[Any], seasons: Sequence[Season]) -> pd.DataFrame:
    frames = []
    for season in seasons:
        grouping, frame = season.grouping, unit_labels(study, season.profiles)
        frame["domain"] = pd.Series(grouping.domains, dtype=object)
        if grouping.probabilities is not None and grouping.names:
            ranked = np.argsort(-grouping.probabilities, axis=1)
            likeliest = np.where(grouping.labels >= 0, grouping.labels, ranked[:, 0])
            frame["probability"] = grouping.probabilities[np.arange(len(frame)), likeliest]
            nearest = pd.Series(np.array(grouping.names)[likeliest], dtype=object)
            frame["nearest"] = nearest.where(grouping.labels < 0, None)
        frames.append(frame)
    return pd.concat(frames, ignore_index=True) if frames else stacked([], ["season", "site", "trial", "domain"])


def domains_table(seasons: Sequence[Season]) -> Table:
    def rows(season: Season) -> Iterable[Sequence[Any]]:
        groups = [*season.grouping.members().items(), (None, np.flatnonzero(season.grouping.labels < 0))]
        return [(name, len(own), listing(season.profiles.names[own], MOST_NAMED)) for name, own in groups if len(own)]

    return Table("Domains", by_season(seasons, ["domain", "size", "members"], rows))


def profiles_table(seasons: Sequence[Season], unit: str) -> Table:
    def rows(season: Season) -> Iterable[Sequence[Any]]:
        if season.grouping.names:
            means, margins = season.centroids.values, season.centroids.margins()
            for group, term in np.argwhere(np.isfinite(means)):
                mean, margin = means[group, term], margins[group, term]
                yield season.grouping.names[group], season.profiles.terms[term], mean, mean - margin, mean + margin

    source = by_season(seasons, ["domain", "term", "mean", "low", "high"], rows)
    return Table(
        "Each domain's mean profile, with 95% intervals",
        source,
        Shown.IN_FILES,
        unit,
        Grid(("season", "domain"), ("term",), "mean"),
    )


def differences_table(seasons: Sequence[Season], unit: str) -> Table:
    def rows(season: Season) -> Iterable[Sequence[Any]]:
        names = season.grouping.names
        for first, second in combinations(range(min(len(names), 20)), 2):
            if found := compare(season.centroids, first, second):
                yield (
                    names[first],
                    names[second],
                    str(found.kind),
                    season.profiles.terms[found.term],
                    found.difference,
                    found.p,
                )

    source = by_season(seasons, ["domain_a", "domain_b", "differ_in", "most_in", "difference", "p"], rows)
    return Table("Do domains differ in ranking, or only in the size of the response?", source, Shown.IN_FILES, unit)


def centroid_table(study: Study[Any], seasons: Sequence[Season]) -> Table:
    def frame(season: Season) -> pd.DataFrame:
        profiles, names = season.profiles, season.grouping.names
        squared, shared = squared_between(profiles.values, season.centroids.values, profiles.relative)
        return (
            unit_labels(study, profiles)
            .assign(domain=season.grouping.domains)
            .iloc[np.repeat(np.arange(len(profiles)), len(names))]
            .assign(
                centroid=np.tile(names, len(profiles)),
                distance=np.where(shared >= profiles.least_shared, np.sqrt(squared), np.nan).ravel(),
            )
        )

    def source() -> pd.DataFrame:
        frames = [frame(season) for season in seasons if season.grouping.names]
        return (
            pd.concat(frames) if frames else stacked([], ["season", "site", "trial", "domain", "centroid", "distance"])
        )

    size = sum(len(season.profiles) * len(season.grouping.names) for season in seasons)
    return Table("Distance from each site to each centroid, not squared", source, detail(size), study.trait.unit)


def alternatives_table(seasons: Sequence[Season]) -> Table:
    def rows(season: Season) -> Iterable[Sequence[Any]]:
        for each in season.grouping.alternatives:
            grouping = spelled(each.labels, season.profiles.names[each.rows])
            yield each.groups, each.probability, each.ratio, grouping

    source = by_season(seasons, ["groups", "probability", "ratio", "grouping"], rows)
    return Table("The chosen grouping, and others that are nearly as good", source, Shown.IN_FILES)
