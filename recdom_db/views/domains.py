"""The tables and sentences that describe each season's domains, however they were arrived at."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from recdom_db.analysis.domains.description import (
    DomainMean,
    DomainPair,
    centroid_distances,
    domain_means,
    domain_pairs,
    membership,
)
from recdom_db.analysis.domains.groups import GroupedSeason
from recdom_db.analysis.study import Study
from recdom_db.model import counts
from recdom_db.model.arrays import Array
from recdom_db.model.codes import Difference, Unit
from recdom_db.model.experiment import TRIAL_COLUMNS, in_season
from recdom_db.model.grouping import UNGROUPED, Grouping
from recdom_db.model.messages import Phrase, joined, listed, plural, say
from recdom_db.views.frames import frame, frame_of, stacked
from recdom_db.views.phrases import called, counted
from recdom_db.views.result import Grid, Shown, Table

MOST_NAMED = 40
Seasons = Sequence[GroupedSeason]


def spelled(labels: Array, names: Array) -> Phrase | str:
    """A grouping as --groups takes it, if it is short enough; otherwise the groups' sizes."""
    partition = Grouping.named(labels).partition()
    if len(names) <= MOST_NAMED:
        return "; ".join(", ".join(names[partition == label]) for label in range(partition.max() + 1))
    sizes = np.bincount(partition)
    groups = listed(sizes[sizes > 1], 20)
    if alone := np.count_nonzero(sizes == 1):
        return say("groups of {sizes}, and {alone} alone", sizes=groups, alone=alone)
    return say("groups of {sizes}", sizes=groups)


def membership_rows(study: Study, seasons: Seasons, unit: Unit = Unit.SITE) -> pd.DataFrame:
    return stacked((membership(study, season, unit) for season in seasons), [*TRIAL_COLUMNS, "domain"])


def domains_table(seasons: Seasons) -> Table:
    def rows() -> Iterator[list[object]]:
        for season in seasons:
            for name, members in [*season.grouping.members().items(), (None, season.ungrouped)]:
                if len(members):
                    yield [season.label, name, len(members), listed(season.profiles.names[members], MOST_NAMED)]

    return Table(say("Domains"), lambda: frame(["season", "domain", "size", "members"], rows()))


def profiles_table(seasons: Seasons, unit: str) -> Table:
    return Table(
        say("Each domain's mean profile, with 95% intervals"),
        lambda: frame_of(DomainMean, (mean for season in seasons for mean in domain_means(season))),
        Shown.IN_FILES,
        unit,
        Grid(("season", "domain"), ("term",), "mean"),
    )


def differences_table(seasons: Seasons, unit: str) -> Table:
    return Table(
        say("Do domains differ in ranking, or only in the size of the response?"),
        lambda: frame_of(DomainPair, (pair for season in seasons for pair in domain_pairs(season))),
        Shown.IN_FILES,
        unit,
    )


def centroid_table(study: Study, seasons: Seasons, unit: Unit = Unit.SITE) -> Table:
    def rows() -> pd.DataFrame:
        frames = (centroid_distances(study, season, unit) for season in seasons if season.grouping.names)
        return stacked(frames, [*TRIAL_COLUMNS, "domain", "centroid", "distance"])

    size = sum(len(season.profiles) * len(season.grouping.names) for season in seasons)
    title = say("Distance from each site to each centroid, not squared")
    return Table(title, rows, Shown.unless_large(size), study.trait.unit)


def alternatives_table(seasons: Seasons) -> Table:
    def rows() -> Iterator[list[object]]:
        for season in seasons:
            for each in season.grouping.alternatives:
                grouping = spelled(each.labels, season.profiles.names[each.rows])
                yield [season.label, each.groups, each.probability, each.ratio, grouping]

    return Table(
        say("The chosen grouping, and others that are nearly as good"),
        lambda: frame(["season", "groups", "probability", "ratio", "grouping"], rows()),
        Shown.IN_FILES,
    )


def season_sentence(season: GroupedSeason, unit: Unit = Unit.SITE) -> Phrase:
    domains = len(season.grouping.names)
    alone = list(season.profiles.names[season.ungrouped])
    sites = in_season(counted(unit, len(season.profiles)), season.label)
    if not domains:
        return say("The {sites} make no domain: each stands alone.", sites=sites)
    if is_in_series(season, unit):
        return _series_sentence(season, sites)
    if domains == 1 and alone:
        made = say("The {sites} are one domain, with {alone} ungrouped.")
    elif domains == 1:
        made = say("The {sites} are one domain.")
    elif alone:
        made = say("The {sites} make {domains}, with {alone} ungrouped.")
    else:
        made = say("The {sites} make {domains}.")
    made = made.given(sites=sites, domains=counts.domains(domains), alone=called(unit, alone, 6))
    if not season.grouping.graded:
        return made
    if domains == 1:
        return joined([made, say("They vary along a gradient, with no clear break.")])
    return joined([made, say("Within these, they vary along a gradient, with no clear break.")])


def is_in_series(season: GroupedSeason, unit: Unit) -> bool:
    """Its trials were kept apart by the treatments that they had, before any result was looked at."""
    return season.grouping.series is not None and unit is Unit.SITE and season.profiles.variable is None


def _series_sentence(season: GroupedSeason, sites: Phrase | str) -> Phrase:
    grouping = season.grouping
    assert grouping.series is not None
    sizes = np.bincount(grouping.series[grouping.series != UNGROUPED])
    by_series = grouping.names_by_series()
    sentences = [
        say(
            "The {sites} are in {series} separate series, which have too few treatments in common to be compared.",
            sites=sites,
            series=len(by_series),
        )
    ]
    sentences += [
        say(
            "A series of {sites} makes {domains}, {names}.",
            sites=counted(Unit.SITE, int(size)),
            domains=counts.domains(len(names)),
            names=listed(names),
        )
        for size, names in zip(sizes, by_series, strict=True)
        if len(names) > 1
    ]
    if all(len(names) <= 1 for names in by_series):
        sentences.append(say("No series divides into domains."))
    elif any(len(names) <= 1 for names in by_series):
        sentences.append(say("No other series divides into domains."))
    if alone := list(season.profiles.names[season.ungrouped]):
        sentences.append(say("That leaves {alone} ungrouped.", alone=called(Unit.SITE, alone, 6)))
    if grouping.graded:
        sentences.append(say("In at least one series, sites vary along a gradient, with no clear break."))
    return joined(sentences)


_ONE_PAIR = {
    Difference.RANKING: say("{first} and {second} differ in the ranking of treatments."),
    Difference.SIZE: say("{first} and {second} differ in the size of the response, with no clear change of ranking."),
    Difference.UNCLEAR: say("{first} and {second} cannot clearly be told apart."),
}


def differences_sentence(seasons: Seasons) -> Phrase | None:
    pairs = [pair for season in seasons for pair in domain_pairs(season)]
    if len(pairs) == 1:
        return _ONE_PAIR[pairs[0].differ_in].given(first=pairs[0].domain_a, second=pairs[0].domain_b)
    tally = Counter(pair.differ_in for pair in pairs)
    clauses = [
        plural(
            "{count} differs in the ranking of treatments",
            "{count} differ in the ranking of treatments",
            tally[Difference.RANKING],
        ),
        plural(
            "{count} differs in the size of the response, with no clear change of ranking",
            "{count} differ in the size of the response, with no clear change of ranking",
            tally[Difference.SIZE],
        ),
    ]
    found = [clause for clause in clauses if clause.count]
    return say("Of the {pairs} pairs, {found}.", pairs=len(pairs), found=listed(found)) if found else None
