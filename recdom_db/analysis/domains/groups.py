"""Each season's grouping: found by a method, or given from outside."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from recdom_db.analysis.domains.given import GivenGroups, given_groups
from recdom_db.analysis.domains.recipes import recipe_for
from recdom_db.analysis.omissions import LeftOut, NothingLeft, Omission, SeasonsOutsideGroups, SeparateSets, ThinSeasons
from recdom_db.analysis.profiles import SeasonProfiles, chosen_basis, compared_profiles, natural_basis, season_profiles
from recdom_db.analysis.study import Study
from recdom_db.model.arrays import Array
from recdom_db.model.choices import Basis
from recdom_db.model.cores import each_of
from recdom_db.model.grouping import UNGROUPED, Grouping
from recdom_db.model.labels import domain_order
from recdom_db.model.profiles import Profiles
from recdom_db.model.refusals import Refusal, TooLittleData, Why
from recdom_db.stats.cluster.centroids import Centroids
from recdom_db.stats.cluster.methods import find_groups
from recdom_db.stats.cluster.recipe import Recipe


@dataclass(frozen=True)
class GroupedSeason:
    profiles: Profiles
    grouping: Grouping

    @property
    def label(self) -> str:
        return self.profiles.season

    @property
    def ungrouped(self) -> Array:
        return np.flatnonzero(self.grouping.labels == UNGROUPED)

    @cached_property
    def centroids(self) -> Centroids:
        return Centroids.of(self.profiles, list(self.grouping.members().values()))

    def renamed(self, names: list[str]) -> "GroupedSeason":
        """With these names for its domains, put in their order."""
        ordered = domain_order(names)
        position = np.array([*map(ordered.index, names), UNGROUPED])
        grouping = replace(self.grouping, labels=position[self.grouping.labels], names=tuple(ordered))
        if grouping.probabilities is not None:
            grouping = replace(grouping, probabilities=grouping.probabilities[:, np.argsort(position[:-1])])
        return GroupedSeason(self.profiles, grouping)


@dataclass(frozen=True)
class SeasonGroups:
    """What `cluster`, `validate`, `track` and the report start from."""

    compared: SeasonProfiles
    seasons: list[GroupedSeason]
    """Those that could be grouped."""
    left_out: LeftOut
    given: GivenGroups | None = None

    def required(self, study: Study) -> "SeasonGroups":
        """For a command that has nothing to show without a grouped season."""
        if not self.seasons:
            thin = tuple(each for each in self.left_out if isinstance(each, ThinSeasons))
            raise NothingLeft(Why.NOTHING_GROUPED, study.experiment, thin)
        return self

    def were_found_on(self, season: GroupedSeason) -> bool:
        """The groups came from that season's own results, and so are flattered by any test on them."""
        return self.given is None or season.label in (self.given.found_in or ())


def found_groups(compared: SeasonProfiles, recipe: Recipe) -> SeasonGroups:
    """A season that is too thin is set aside by name."""
    seasons = []
    left_out: list[Omission] = list(compared.left_out)
    thin: dict[object, ThinSeasons] = {}
    outcomes = each_of(partial(_groups_or_shortage, recipe=recipe), compared.seasons, "Grouping")
    for profiles, found in zip(compared.seasons, outcomes, strict=True):
        if isinstance(found, TooLittleData):
            reason = (found.why, *found.facts.values())
            earlier = thin[reason].seasons if reason in thin else ()
            thin[reason] = ThinSeasons((*earlier, profiles.season), found)
            continue
        seasons.append(GroupedSeason(profiles, found))
        if found.separate_sets > 1:
            left_out.append(SeparateSets(found.separate_sets, seasons[-1].label))
        left_out += found.caveats
    return SeasonGroups(compared, seasons, (*left_out, *thin.values()))


def _groups_or_shortage(profiles: Profiles, recipe: Recipe) -> Grouping | TooLittleData:
    try:
        return find_groups(profiles, recipe)
    except TooLittleData as shortage:
        return shortage


def season_groups(study: Study) -> SeasonGroups:
    """The user's groups if there are any, else those that the method finds; on the trials' results in either case."""
    if study.options.transpose:
        raise Refusal(Why.TRANSPOSED_GROUPS)
    given = given_groups(study)
    basis = chosen_basis(study)
    compared = season_profiles(study, natural_basis(study) if basis is Basis.ATTRIBUTES else basis)
    if given is None:
        return found_groups(compared, recipe_for(study.options))
    every = [_as_given(profiles, given) for profiles in compared.seasons]
    seasons = [season for season in every if season.grouping.names]
    if not seasons:
        raise Refusal(Why.GROUPS_ELSEWHERE, origin=given.origin)
    left_out = (*study.left_out, *given.left_out, *compared.left_out)
    if outside := tuple(season.label for season in every if not season.grouping.names):
        left_out = (*left_out, SeasonsOutsideGroups(given.origin, outside))
    return SeasonGroups(compared, seasons, left_out, given)


def _as_given(profiles: Profiles, given: GivenGroups) -> GroupedSeason:
    labels, names = as_labels(given.domains[profiles.units])
    return GroupedSeason(profiles, Grouping(labels, names))


def as_labels(domains: Array) -> tuple[Array, tuple[str, ...]]:
    """Names, or None, as positions among the distinct names, or UNGROUPED."""
    names = domain_order({name for name in domains if name is not None})
    return pd.Index(names, dtype=object).get_indexer(pd.Index(domains, dtype=object)), tuple(names)


def latest_season_groups(study: Study) -> SeasonGroups:
    """For a figure of one season, which is the last of these. The others are not grouped for nothing."""
    if study.options.groups is not None or study.options.groups_by is not None or study.options.cut:
        return season_groups(study)
    compared = compared_profiles(study)
    return found_groups(replace(compared, seasons=compared.seasons[-1:]), recipe_for(study.options)).required(study)
