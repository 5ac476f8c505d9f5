"""Several methods on the same data: their groupings, how far they agree, and how each validates."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from recdom_db.analysis.domains.groups import GroupedSeason, SeasonGroups, found_groups
from recdom_db.analysis.domains.recipes import recipe_for
from recdom_db.analysis.omissions import LeftOut, MethodPassedOver, Omission
from recdom_db.analysis.profiles import compared_profiles
from recdom_db.analysis.study import Study
from recdom_db.model.choices import Method
from recdom_db.model.codes import Unit
from recdom_db.model.refusals import Refusal
from recdom_db.stats.cluster.agreement import adjusted_rand
from recdom_db.stats.cluster.group_tests import GroupTests

USUAL = (Method.PRECISION, Method.AVERAGE, Method.COMPLETE, Method.WITHIN, Method.WARD, Method.KMEANS)


@dataclass(frozen=True)
class MethodPair:
    season: str
    method_a: Method
    method_b: Method
    agreement: float


@dataclass(frozen=True)
class MethodScore:
    method: Method
    season: GroupedSeason
    rejected: float
    """The number of sites that plot error rejects."""
    mean_t_squared: float
    agreement: float
    """The mean, with the other methods."""


@dataclass(frozen=True)
class SeasonComparison:
    scores: list[MethodScore]
    pairs: list[MethodPair]


@dataclass(frozen=True)
class MethodComparison:
    unit: Unit
    seasons: list[SeasonComparison]
    left_out: LeftOut


def compare(study: Study) -> MethodComparison:
    """A usual method that does not suit the data is passed over; one that was asked for is refused."""
    options = study.options
    compared = compared_profiles(study)
    asked = [*filter(None, [options.method]), *options.against]
    by_season: dict[str, dict[Method, GroupedSeason]] = {profiles.season: {} for profiles in compared.seasons}
    left_out: list[Omission] = list(compared.left_out)
    for method in dict.fromkeys(asked if options.against else [*asked, *USUAL]):
        try:
            groups = found_groups(compared, recipe_for(replace(options, method=method)))
        except Refusal as refusal:
            if method in asked:
                raise
            left_out.append(MethodPassedOver(refusal))
            continue
        left_out += groups.left_out
        for season in groups.seasons:
            by_season[season.label][method] = season
    grouped = [season for found in by_season.values() for season in found.values()]
    SeasonGroups(compared, grouped, tuple(left_out)).required(study)
    seasons = [_side_by_side(label, found) for label, found in by_season.items() if found]
    return MethodComparison(compared.unit, seasons, tuple(left_out))


def _side_by_side(label: str, found: dict[Method, GroupedSeason]) -> SeasonComparison:
    partitions = {method: season.grouping.partition() for method, season in found.items()}
    pairs = [MethodPair(label, a, b, adjusted_rand(partitions[a], partitions[b])) for a, b in combinations(found, 2)]
    # Methods often agree, and each grouping is tested once.
    distinct = {partitions[method].tobytes(): season for method, season in found.items()}
    tested = {key: GroupTests(season.profiles, season.grouping).overall() for key, season in distinct.items()}
    scores = []
    for method, season in found.items():
        with_others = [pair.agreement for pair in pairs if method in (pair.method_a, pair.method_b)]
        rejected, mean_t_squared = tested[partitions[method].tobytes()]
        agreement = float(np.mean(with_others)) if with_others else np.nan
        scores.append(MethodScore(method, season, rejected, mean_t_squared, agreement))
    return SeasonComparison(scores, pairs)
