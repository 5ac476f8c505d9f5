"""A whole grouping under Mead's two tests: against plot error, and against that and the usual spread of sites."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.grouping import Grouping
from recdom_db.model.profiles import Profiles
from recdom_db.stats.cluster.validation import (
    Differences,
    SiteTests,
    Spread,
    site_tests,
    spread_within,
)
from recdom_db.stats.inference import LEVEL, holm


@dataclass(frozen=True)
class AgainstError:
    """Some rows, each against a group's other sites."""

    differences: Differences
    tests: SiteTests

    @classmethod
    def of(cls, profiles: Profiles, members: Array, targets: Array | None = None) -> "AgainstError":
        differences = Differences.of(profiles, members, targets)
        return cls(differences, site_tests(differences))

    @property
    def t(self) -> Array:
        """Rows × terms."""
        return np.asarray(self.differences.values / self.tests.se)

    @property
    def ss_t(self) -> Array:
        """Mead's Σt² for each row."""
        return np.where(np.isfinite(self.tests.f), np.nansum(self.t**2, axis=1), np.nan)


@dataclass(frozen=True)
class RowTests:
    """An entry for every row of the season; NaN where there is no test."""

    ss_t: Array
    terms: Array
    p: Array
    p_adjusted: Array
    p_spread: Array
    misfit: Array
    """By the second test, allowing for the number of sites."""
    cause: Array
    """The term that disagrees most."""
    difference: Array
    rms: Array
    detectable: Array


class Joining(NamedTuple):
    ss_t: Array
    p: Array
    p_spread: Array


@dataclass(frozen=True)
class GroupTests:
    profiles: Profiles
    grouping: Grouping

    @cached_property
    def against_error(self) -> dict[str, AgainstError]:
        """By domain. A trial with no error can neither be tested nor predict another."""
        measured = {name: rows[self.profiles.has_error[rows]] for name, rows in self.grouping.members().items()}
        return {name: AgainstError.of(self.profiles, rows) for name, rows in measured.items() if len(rows) > 1}

    @cached_property
    def _spread_profiles(self) -> Profiles:
        """Where most trials have no error, the second test rests on the spread of sites alone."""
        return self.profiles if self.profiles.mostly_measured else replace(self.profiles, errors=None)

    @cached_property
    def against_spread(self) -> dict[str, Differences]:
        if self.profiles.mostly_measured:
            return {name: each.differences for name, each in self.against_error.items()}
        members = self.grouping.members()
        return {name: Differences.of(self._spread_profiles, rows) for name, rows in members.items() if len(rows) > 1}

    @cached_property
    def spread(self) -> Spread:
        return spread_within(list(self.against_spread.values()))

    @cached_property
    def rows(self) -> RowTests:
        ss_t, terms, p, p_spread, difference, rms, detectable = np.full((7, len(self.profiles)), np.nan)
        cause = np.full(len(self.profiles), None)

        def describe(differences: Differences, size: Array) -> None:
            shared = differences.shared.sum(axis=1)
            rows = differences.targets[shared > 0]
            values = differences.values[shared > 0]
            largest = np.nan_to_num(np.abs(size[shared > 0])).argmax(axis=1)
            terms[rows] = shared[shared > 0]
            rms[rows] = np.sqrt(np.nansum(values**2, axis=1) / terms[rows])
            cause[rows] = np.array(self.profiles.terms)[largest]
            difference[rows] = values[np.arange(len(rows)), largest]

        for differences, spread in zip(self.against_spread.values(), self.spread.without_each, strict=True):
            wide = site_tests(differences, np.nan_to_num(spread), self.spread.df)
            p_spread[differences.targets] = np.where(np.isnan(spread), np.nan, wide.p)
            describe(differences, differences.values)
        for tested in self.against_error.values():
            targets = tested.differences.targets
            ss_t[targets] = tested.ss_t
            p[targets] = tested.tests.p
            detectable[targets] = tested.tests.detectable()
            describe(tested.differences, tested.t)
        return RowTests(ss_t, terms, p, holm(p), p_spread, holm(p_spread) < LEVEL, cause, difference, rms, detectable)

    @cached_property
    def lone_rows(self) -> Array:
        """Those that are in no group, or alone in one, and can be tested."""
        partition = self.grouping.partition()
        is_testable = self.profiles.has_error | (not self.profiles.mostly_measured)
        return np.flatnonzero((np.bincount(partition)[partition] == 1) & is_testable)

    def joining(self, domain: str) -> Joining:
        """Each lone row against this domain."""
        plain = AgainstError.of(self._spread_profiles, self.against_spread[domain].members, self.lone_rows)
        spread = np.full(len(self.lone_rows), np.nan_to_num(self.spread.variance))
        return Joining(plain.ss_t, plain.tests.p, site_tests(plain.differences, spread, self.spread.df).p)

    def overall(self) -> tuple[float, float]:
        """How many sites plot error rejects, and the mean squared t."""
        p = np.concatenate([np.zeros(0), *(each.tests.p for each in self.against_error.values())])
        if not np.isfinite(p).any():
            return np.nan, np.nan
        squares = np.concatenate([each.t.ravel() ** 2 for each in self.against_error.values()])
        return float((holm(p) < LEVEL).sum()), float(np.nanmean(squares))
