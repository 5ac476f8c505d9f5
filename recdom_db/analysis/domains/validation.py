"""Tests each season's groups against experimental error, and asks Mead's next questions."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from recdom_db.analysis.domains.groups import GroupedSeason, SeasonGroups, season_groups
from recdom_db.analysis.domains.recipes import results_recipe
from recdom_db.analysis.omissions import LeftOut
from recdom_db.analysis.profiles import season_profiles
from recdom_db.analysis.study import Study
from recdom_db.model.arrays import Array
from recdom_db.model.codes import Untested
from recdom_db.model.grouping import UNGROUPED
from recdom_db.model.profiles import Profiles
from recdom_db.model.progress import steps
from recdom_db.model.refusals import TooLittleData
from recdom_db.stats.cluster.agreement import adjusted_rand, moved
from recdom_db.stats.cluster.centroids import compare
from recdom_db.stats.cluster.group_tests import GroupTests
from recdom_db.stats.cluster.homogeneity import homogeneity_p
from recdom_db.stats.cluster.methods import find_groups
from recdom_db.stats.cluster.validation import T_CLASSES, t_class_limits
from recdom_db.stats.inference import LEVEL, holm

MOST_PAIRED = 12
"""Mergers and joins are tried for the first so many domains, since each costs a test of all its sites."""


@dataclass(frozen=True)
class DomainTest:
    season: str
    domain: str
    sites: int
    ss_t: float
    terms: float
    p: float
    p_adjusted: float
    misfits: int

    @property
    def agrees(self) -> bool:
        return bool(self.p_adjusted >= LEVEL)

    @property
    def differs(self) -> bool:
        return bool(self.p_adjusted < LEVEL)


@dataclass(frozen=True)
class TClass:
    """How many of a domain's t-values lie between two limits, against the percent expected."""

    season: str
    domain: str
    low: float
    high: float
    count: int
    percent: float
    expected: float


@dataclass(frozen=True)
class Merger:
    """`p` tests the union against plot error; `p_spread` tests the two centroids against the spread of sites."""

    season: str
    domain_a: str
    domain_b: str
    p: float
    p_spread: float
    could_merge: bool | None


@dataclass(frozen=True)
class Join:
    season: str
    site: str
    domain: str
    ss_t: float
    p: float
    p_spread: float
    could_join: bool


@dataclass(frozen=True)
class Suggestion:
    """The groups that the data suggest, beside the user's."""

    found: GroupedSeason
    agreement: float
    moved: int


@dataclass(frozen=True)
class SeasonValidation:
    study: Study
    season: GroupedSeason
    classical: Profiles
    """The season's, by the classical analysis. A group's p sums its sites', and so needs tests that are exact."""

    def _group_p(self, rows: Array) -> float:
        """That these rows, taken as one group, differ by no more than plot error."""
        is_member = np.isin(self.classical.units, self.season.profiles.units[rows])
        return homogeneity_p(self.classical.take(np.flatnonzero(is_member & self.classical.has_error)).trimmed())

    @cached_property
    def _tests(self) -> GroupTests:
        return GroupTests(self.season.profiles, self.season.grouping)

    @cached_property
    def sites(self) -> pd.DataFrame:
        """Each trial's tests, domain by domain. `note` is an Untested, or ""."""
        profiles = self.season.profiles
        grouping = self.season.grouping
        tests = self._tests.rows
        partition = grouping.partition()
        reasons = {
            Untested.UNGROUPED.value: grouping.labels == UNGROUPED,
            Untested.ALONE.value: np.bincount(partition)[partition] == 1,
            Untested.NO_ERROR.value: ~profiles.has_error,
            Untested.NO_PARTNER.value: np.isnan(tests.p),
        }
        labels = self.study.experiment.trial_labels(profiles.units)
        columns = {
            "season": labels["season"],
            "domain": grouping.domains,
            "site": labels["site"],
            "trial": labels["trial"],
            **vars(tests),
            "terms": pd.array(tests.terms, "Int64"),
            "misfit": pd.arrays.BooleanArray(tests.misfit, np.isnan(tests.p_spread)),
            "note": np.select(list(reasons.values()), list(reasons), ""),
        }
        return pd.DataFrame(columns).iloc[np.argsort(partition, kind="stable")]

    @cached_property
    def domains(self) -> list[DomainTest]:
        members = self.season.grouping.members()
        rows = self._tests.rows
        p = np.array([self._group_p(own) for own in members.values()])
        found = []
        for (name, own), own_p, adjusted in zip(members.items(), p, holm(p), strict=True):
            counted = own[np.isfinite(rows.ss_t[own])]
            ss_t = rows.ss_t[counted].sum() if len(counted) else np.nan
            terms = rows.terms[counted].sum() or np.nan
            misfits = int(rows.misfit[own].sum())
            found.append(DomainTest(self.season.label, name, len(own), ss_t, terms, own_p, adjusted, misfits))
        return found

    def t_classes(self) -> Iterator[TClass]:
        errors = self.season.profiles.errors
        for name, tested in self._tests.against_error.items():
            t = np.abs(tested.t[np.isfinite(tested.t)])
            if not t.size or errors is None:
                continue
            limits = t_class_limits(float(np.median(errors.df[tested.differences.targets, 0]))).round(2)
            counts = np.bincount(np.searchsorted(limits, t), minlength=len(T_CLASSES))
            for low, high, count, share in zip([0, *limits], [*limits, np.inf], counts, T_CLASSES, strict=True):
                yield TClass(self.season.label, name, low, high, count, 100 * count / len(t), 100 * share)

    def t_values(self) -> Iterator[pd.DataFrame]:
        """A frame for each domain."""
        profiles = self.season.profiles
        for name, tested in self._tests.against_error.items():
            row, term = np.nonzero(tested.differences.shared)
            targets = tested.differences.targets[row]
            value = profiles.values[targets, term]
            difference = tested.differences.values[row, term]
            yield self.study.experiment.trial_labels(profiles.units[targets]).assign(
                domain=name,
                term=np.array(profiles.terms)[term],
                value=value,
                prediction=value - difference,
                difference=difference,
                se=tested.tests.se[row, term],
                t=tested.t[row, term],
            )

    def mergers(self) -> Iterator[Merger]:
        names = self.season.grouping.names[:MOST_PAIRED]
        members = self.season.grouping.members()
        for first, second in combinations(range(len(names)), 2):
            if apart := compare(self.season.centroids, first, second):
                p = self._group_p(np.union1d(members[names[first]], members[names[second]]))
                could_merge = None if np.isnan([p, apart.p]).all() else bool(p > LEVEL or apart.p > LEVEL)
                yield Merger(self.season.label, names[first], names[second], p, apart.p, could_merge)

    def joins(self) -> Iterator[Join]:
        """For each lone site, the domain that would have it most readily comes first."""
        lone = self._tests.lone_rows
        domains = list(self._tests.against_spread)[:MOST_PAIRED] if len(lone) else []
        tests = {domain: self._tests.joining(domain) for domain in domains}
        for at, site in enumerate(self.season.profiles.names[lone]):
            own = [
                Join(self.season.label, site, domain, ss_t[at], p[at], p_spread[at], bool(p_spread[at] > LEVEL))
                for domain, (ss_t, p, p_spread) in tests.items()
                if np.isfinite(p_spread[at])
            ]
            yield from sorted(own, key=lambda join: -join.p_spread)

    def suggestion(self) -> Suggestion | None:
        """None where the season is too thin to be grouped."""
        try:
            found = find_groups(self.season.profiles, results_recipe(self.study.options))
        except TooLittleData:
            return None
        is_placed = self.season.grouping.labels != UNGROUPED
        own = self.season.grouping.labels[is_placed]
        other = found.partition()[is_placed]
        suggested = GroupedSeason(self.season.profiles, found)
        return Suggestion(suggested, adjusted_rand(own, other), int(moved(own, other).sum()))


@dataclass(frozen=True)
class Validation:
    study: Study
    groups: SeasonGroups

    @property
    def left_out(self) -> LeftOut:
        return self.groups.left_out

    @cached_property
    def seasons(self) -> list[SeasonValidation]:
        compared = self.groups.compared
        if self.study.classical is not self.study:
            compared = season_profiles(self.study.classical, compared.basis)
        classical = {profiles.season: profiles for profiles in compared.seasons}
        return [SeasonValidation(self.study, season, classical[season.label]) for season in self.groups.seasons]

    @cached_property
    def sites(self) -> pd.DataFrame:
        return pd.concat([season.sites for season in steps(self.seasons, "Testing")], ignore_index=True)

    @cached_property
    def domains(self) -> list[DomainTest]:
        return [domain for season in self.seasons for domain in season.domains]


def validate(study: Study) -> Validation:
    return Validation(study, season_groups(study).required(study))
