"""Groups each season's sites, and shows how firmly."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from recdom_db.analysis.domains.groups import GroupedSeason, SeasonGroups, found_groups
from recdom_db.analysis.domains.recipes import recipe_for
from recdom_db.analysis.omissions import LeftOut, Limit, Names, PastLimit
from recdom_db.analysis.profiles import compared_profiles
from recdom_db.analysis.study import Study
from recdom_db.model.choices import Basis, Method, Metric
from recdom_db.model.experiment import SavedGrouping
from recdom_db.model.profiles import Profiles
from recdom_db.model.refusals import Refusal, TooLittleData, Why
from recdom_db.stats.cluster import trees
from recdom_db.stats.cluster.agreement import adjusted_rand, moved
from recdom_db.stats.cluster.methods import find_groups
from recdom_db.stats.cluster.methods.base import condensed
from recdom_db.stats.cluster.recipe import Recipe
from recdom_db.stats.cluster.resampling import Support, resample
from recdom_db.stats.distance.additive import filled
from recdom_db.stats.distance.distances import between_within
from recdom_db.stats.distance.measure import Measure
from recdom_db.stats.distance.ordination import PrincipalComponents, principal_components
from recdom_db.stats.distance.scaling import scaled

DIAGNOSTIC_ROWS = 1000
"""Diagnostics need every distance, so a larger season is sampled."""
SECOND_OPINIONS = (Method.AVERAGE, Method.COMPLETE)
"""The linkages that Mead used."""


@dataclass(frozen=True)
class Diagnostics:
    """Mead's mean distances between and within groups; and, for a tree, how faithful and how chained it is."""

    season: str
    sites: int
    domains: int
    ungrouped: int
    between: float
    within: float
    ratio: float
    cophenetic: float = np.nan
    chaining: float = np.nan


@dataclass(frozen=True)
class Opinion:
    season: str
    method: Method
    agreement: float
    moved: Names
    """The sites that it places otherwise."""


@dataclass(frozen=True)
class Clustering:
    study: Study
    recipe: Recipe
    groups: SeasonGroups
    supports: list[Support]
    """For each season, if it was resampled."""

    @property
    def left_out(self) -> LeftOut:
        if any(len(season.profiles) > DIAGNOSTIC_ROWS for season in self.groups.seasons):
            return (*self.groups.left_out, PastLimit(Limit.DIAGNOSTICS, DIAGNOSTIC_ROWS))
        return self.groups.left_out

    @cached_property
    def diagnostics(self) -> list[Diagnostics]:
        return [_diagnostics(season, self.recipe) for season in self.groups.seasons]

    @cached_property
    def opinions(self) -> list[Opinion]:
        return [opinion for season in self.groups.seasons for opinion in _opinions(season, self.recipe)]

    @cached_property
    def components(self) -> list[PrincipalComponents]:
        return [components_of(season.profiles, self.recipe.measure) for season in self.groups.seasons]

    def to_save(self) -> SavedGrouping:
        seasons = self.groups.seasons
        units = np.concatenate([season.profiles.units for season in seasons])
        domains = np.concatenate([season.grouping.domains for season in seasons])
        if self.groups.compared.basis is Basis.ATTRIBUTES:
            return SavedGrouping(pd.DataFrame({"site_id": units, "domain": domains}), found=False)
        trials = self.study.experiment.trials.iloc[units]
        members = pd.DataFrame({"site_id": trials["site_id"], "trial_id": trials["id"], "domain": domains})
        return SavedGrouping(members, found=True)


def cluster(study: Study) -> Clustering:
    options = study.options
    if options.transpose and options.save:
        raise Refusal(Why.TRANSPOSED_SAVE)
    recipe = recipe_for(options)
    groups = found_groups(compared_profiles(study), recipe).required(study)
    resampled = groups.seasons if options.resamples else []
    supports = [resample(each.profiles, each.grouping, recipe, options.resamples) for each in resampled]
    return Clustering(study, recipe, groups, supports)


def components_of(profiles: Profiles, measure: Measure) -> PrincipalComponents:
    """Attributes are standardised first, having no common unit."""
    return principal_components(filled(scaled(profiles, replace(measure, metric=Metric.SQEUCLIDEAN))))


def _diagnostics(season: GroupedSeason, recipe: Recipe) -> Diagnostics:
    profiles = scaled(season.profiles, recipe.measure)
    rows = profiles.sample(DIAGNOSTIC_ROWS, recipe.seed)
    apart = condensed(profiles.take(rows), recipe.measure)
    means = between_within(apart, season.grouping.partition()[rows])
    found = Diagnostics(
        season.label,
        sites=len(profiles),
        domains=len(season.grouping.names),
        ungrouped=len(season.ungrouped),
        between=means.between,
        within=means.within,
        ratio=means.between / (means.within or np.nan),
    )
    tree = season.grouping.tree
    if tree is not None and len(rows) < len(profiles):
        tree = find_groups(season.profiles.take(rows), replace(recipe, k=2)).tree
    if tree is None or len(tree) != len(rows) - 1:
        return found
    return replace(found, cophenetic=trees.cophenetic_correlation(tree, apart), chaining=trees.chaining(tree))


def _opinions(season: GroupedSeason, recipe: Recipe) -> list[Opinion]:
    """Each linkage is cut into as many groups, single sites counted. It has no opinion on a sparse design."""
    rows = season.profiles.sample(DIAGNOSTIC_ROWS, recipe.seed)
    profiles = season.profiles.take(rows)
    own = season.grouping.partition()[rows]
    groups = season.grouping.most_in_a_series(rows)
    found = []
    for method in SECOND_OPINIONS if groups > 1 else ():
        try:
            other = find_groups(profiles, replace(recipe, method=method, k=groups)).partition()
        except TooLittleData:
            continue
        found.append(Opinion(season.label, method, adjusted_rand(own, other), tuple(profiles.names[moved(own, other)])))
    return found
