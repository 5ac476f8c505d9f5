"""Tests a site against the other sites of a group: Mead's t-values, and p-values that hold their level."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc, fdtri, ncfdtrinc, stdtrit

from recdom_db.model.arrays import Array
from recdom_db.model.profiles import Profiles
from recdom_db.stats.cluster.batches import dependence, term_batches
from recdom_db.stats.cluster.wald import Parts, Wald, wald_tests
from recdom_db.stats.distance.additive import levelled
from recdom_db.stats.inference import LEVEL

POWER = 0.8
"""The customary chance of finding a shift, at which it is called detectable."""
T_CLASSES = np.array([0.5, 0.3, 0.1, 0.05, 0.05])
"""Mead's classes of |t|, by the share expected in each."""
_CHUNK_CELLS = 2_000_000
"""Sites are tested a few at a time, so that each stack of their covariance matrices has about so many cells."""


@dataclass(frozen=True)
class Differences:
    """Each target row minus the plain mean of the group's rows at other sites, term by term."""

    profiles: Profiles
    targets: Array
    members: Array
    others: Array
    """How many rows predict each term."""
    values: Array
    """NaN where the target, or every other row, lacks the term. Centred, if the profiles are relative."""

    @classmethod
    def of(cls, profiles: Profiles, members: Array, targets: Array | None = None) -> "Differences":
        targets = members if targets is None else targets
        rows = np.union1d(members, targets)
        values = np.full(profiles.values.shape, np.nan)
        values[rows] = levelled(profiles, rows)
        sums = _at_other_sites(profiles, members, targets, np.nan_to_num(values[members]))
        others = _at_other_sites(profiles, members, targets, profiles.present[members])
        differences = values[targets] - sums / np.where(others.round() > 0, others, np.nan)
        shared = (~np.isnan(differences)).sum(axis=1, keepdims=True)
        if profiles.relative:
            differences -= np.nansum(differences, axis=1, keepdims=True) / np.maximum(shared, 1)
        return cls(profiles, targets, members, others, np.where(shared >= profiles.least_shared, differences, np.nan))

    def keep_terms(self, columns: Array) -> "Differences":
        if len(columns) == len(self.profiles.terms):
            return self
        profiles = self.profiles.keep_terms(columns)
        return replace(self, profiles=profiles, others=self.others[:, columns], values=self.values[:, columns])

    @property
    def shared(self) -> Array:
        return np.asarray(~np.isnan(self.values))

    @property
    def dimensions(self) -> Array:
        return np.asarray(np.maximum(self.shared.sum(axis=1) - self.profiles.relative, 0))

    @property
    def mean_others(self) -> Array:
        """How many rows predict a typical term of each target."""
        counts = (self.others * self.shared).sum(axis=1) / np.maximum(self.shared.sum(axis=1), 1)
        return np.asarray(np.maximum(counts, 1))

    @property
    def df(self) -> float:
        """Of the group's scatter: (sites − 1) × dimensions, if nothing is missing."""
        return float(self.dimensions @ (self.mean_others / (self.mean_others + 1)))

    @property
    def inflation(self) -> Array:
        """1 + 1/m: by how much the spread of sites is larger in a difference from the mean of m."""
        return np.where(self.shared, 1 + 1 / np.maximum(self.others, 1), 0)


def _at_other_sites(profiles: Profiles, members: Array, targets: Array, values: Array) -> Array:
    """For each target, the sum of the members' values, less those at its own site."""
    sites, which = np.unique(profiles.sites[np.concatenate([members, targets])], return_inverse=True)
    by_site = np.zeros((len(sites), *values.shape[1:]))
    np.add.at(by_site, which[: len(members)], values)
    return np.asarray(by_site.sum(axis=0) - by_site[which[len(members) :]])


@dataclass(frozen=True)
class SiteTests:
    """NaN for a site that cannot be tested."""

    se: Array
    """Of each difference."""
    f: Array
    df: Array
    denominator_df: Array
    reach: Array
    """The standard error of a shift in one term alone."""

    @property
    def p(self) -> Array:
        return np.asarray(fdtrc(self.df, self.denominator_df, self.f))

    def detectable(self) -> Array:
        """The shift in one term that the test finds with chance POWER: `reach` × √(the non-centrality needed)."""
        testable = np.isfinite(self.f)
        # The root is slow to find, and changes little with the df.
        rounded = np.exp(np.round(np.log(self.denominator_df[testable]), 1))
        (df, denominator_df), which = np.unique([self.df[testable], rounded], axis=1, return_inverse=True)
        critical = fdtri(df, denominator_df, 1 - LEVEL)
        shift = np.full(len(self.f), np.nan)
        shift[testable] = np.sqrt(ncfdtrinc(df, denominator_df, 1 - POWER, critical))[which]
        return np.asarray(shift * self.reach)


def site_tests(differences: Differences, spread: Array | None = None, spread_df: float = np.inf) -> SiteTests:
    """F = d′V⁻d / rank V, where V = V_i + Σ V_j / m² is the covariance of the differences d.

    The denominator df are Satterthwaite's, over every trial and stratum that V draws on. With `spread`, each target's
    τ² (1 + 1/m) is added to V as one more part.
    """
    profiles = differences.profiles
    # τ² is the sites' whole scatter less their error, so it is as unsure as the whole, even where it comes to nothing.
    whole = 0 if spread is None else spread[:, None] + typical_variance(profiles)[differences.members].mean()
    scatter = differences.inflation * whole
    others_df = _others_df(differences)

    def on(columns: Array) -> Wald:
        own = differences.keep_terms(columns)
        covariances = _Covariances(own, others_df, spread)
        tests = [
            wald_tests(
                own.values[chunk], covariances.parts(chunk), profiles.relative, scatter[chunk][:, columns], spread_df
            )
            for chunk in chunks(own.profiles, len(own.targets))
        ]
        return Wald(*map(np.concatenate, zip(*tests, strict=True)))

    batches = term_batches(differences.shared)
    if len(batches[0]) == len(profiles.terms):
        return SiteTests(*on(batches[0]))
    return _pooled(differences, batches, [on(batch) for batch in batches])


def _pooled(differences: Differences, batches: list[Array], tests: list[Wald]) -> SiteTests:
    se = np.full(differences.values.shape, np.nan)
    for batch, test in zip(batches, tests, strict=True):
        se[:, batch] = test.se
    df = np.nan_to_num([test.df for test in tests])
    total = np.where(df.any(axis=0), df.sum(axis=0), np.nan)

    def mean(values: list[Array]) -> Array:
        return np.asarray((np.where(df > 0, values, 0) * df).sum(axis=0) / total)

    return SiteTests(
        se,
        f=mean([test.f for test in tests]),
        df=total / dependence(differences.profiles, differences.targets, batches),
        denominator_df=1 / mean([1 / test.denominator_df for test in tests]),
        reach=mean([test.reach for test in tests]),
    )


def chunks(profiles: Profiles, rows: int) -> list[slice]:
    strata = profiles.errors.df.shape[1] if profiles.errors else 1
    step = max(1, _CHUNK_CELLS // (strata * len(profiles.terms) ** 2))
    return [slice(start, start + step) for start in range(0, rows, step)]


class _Covariances:
    """Makes the parts of V for a few targets at a time."""

    def __init__(self, differences: Differences, others_df: Array, spread: Array | None) -> None:
        profiles = differences.profiles
        members = differences.members
        self._differences = differences
        self._shared = differences.shared
        self._of_all = sum(_matrices(profiles, members[chunk]).sum(axis=0) for chunk in chunks(profiles, len(members)))
        self._others_df = others_df
        self._spread = None if spread is None else spread[:, None] * differences.inflation

    def parts(self, chunk: slice) -> Parts:
        profiles = self._differences.profiles
        targets = self._differences.targets[chunk]
        shared = self._shared[chunk]
        own = _matrices(profiles, targets)
        own_df = np.nan_to_num(profiles.errors.df[targets], nan=np.inf) if profiles.errors else np.ones((len(own), 1))
        others = self._of_all - _at_own_site(profiles, self._differences.members, targets, own)
        one_in_m = shared / np.maximum(self._differences.others[chunk], 1)
        covariances = [
            own * (shared[:, None, :, None] & shared[:, None, None, :]),
            others * one_in_m[:, None, :, None] * one_in_m[:, None, None, :],
        ]
        df = [own_df, self._others_df[chunk]]
        if self._spread is not None:
            covariances.append(self._spread[chunk, None, :, None] * np.eye(len(profiles.terms)))
            df.append(np.full((len(targets), 1), np.inf))
        return Parts(np.concatenate(covariances, axis=1), np.hstack(df))


def _matrices(profiles: Profiles, rows: Array) -> Array:
    terms = len(profiles.terms)
    return profiles.errors.matrices(rows) if profiles.errors else np.zeros((len(rows), 1, terms, terms))


def _at_own_site(profiles: Profiles, members: Array, targets: Array, own: Array) -> Array:
    """The summed covariances of the members at each target's site, itself included if it is one."""
    is_member = np.isin(targets, members)
    at_site = own * is_member[:, None, None, None]
    sites = np.sort(profiles.sites[members])
    there = np.searchsorted(sites, profiles.sites[targets], "right") - np.searchsorted(sites, profiles.sites[targets])
    for index in np.flatnonzero(there > is_member):
        neighbours = members[profiles.sites[members] == profiles.sites[targets[index]]]
        at_site[index] = _matrices(profiles, neighbours).sum(axis=0)
    return np.asarray(at_site)


def _others_df(differences: Differences) -> Array:
    """Satterthwaite's df for the sum of the other sites' variances, (Σ v)² / Σ (v² / df), in each stratum."""
    profiles = differences.profiles
    members = differences.members
    if profiles.errors is None:
        return np.ones((len(differences.targets), 1))
    df = np.where(profiles.errors.df[members] > 0, profiles.errors.df[members], np.inf)
    variance = typical_variance(profiles)[members, None] * np.isfinite(df)
    variance /= variance.max() or 1.0  # So that what counts as zero below does not depend on the unit.
    sums = _at_other_sites(profiles, members, differences.targets, variance)
    squares = _at_other_sites(profiles, members, differences.targets, variance**2 / df)
    return np.where(squares > 1e-15, sums**2 / np.maximum(squares, 1e-15), np.inf)


def typical_variance(profiles: Profiles) -> Array:
    """Each row's mean error variance; 0 where it is not known."""
    return np.asarray(np.nansum(profiles.variances, axis=1) / np.maximum(profiles.present.sum(axis=1), 1))


class Spread(NamedTuple):
    """τ², the variance of true responses among the sites of a domain. NaN where there are too few sites."""

    without_each: list[Array]
    """For each group, as estimated without each of its sites in turn, so that a misfit cannot excuse itself."""
    df: float
    """Of those estimates."""
    variance: float
    """As estimated from all the sites."""


def spread_within(groups: list[Differences]) -> Spread:
    """τ², pooled over domains by the method of moments.

    Site i differs by d_i from the mean of m others, in q_i dimensions. Its excess over what plot error explains is

        x_i = Σ d_i² − q_i (v_i + v̄ / m),    with expectation q_i τ² / h,    where h = m / (m + 1).

    So τ² = Σ h² x_i / Σ h q_i. Leaving site i out takes h x_i from above the line, and q_i from below it.
    """
    own_parts = []
    total = 0.0
    for group in groups:
        variance = typical_variance(group.profiles)[group.targets]
        others = group.mean_others
        of_others = _at_other_sites(group.profiles, group.members, group.targets, variance) / max(len(variance) - 1, 1)
        excess = np.nansum(group.values**2, axis=1) - group.dimensions * (variance + of_others / others)
        h = others / (others + 1)
        own_parts.append(excess * h)
        total += excess @ h**2
    total_df = sum(group.df for group in groups)
    without_each = []
    for group, own_part in zip(groups, own_parts, strict=True):
        left_df = total_df - group.dimensions
        without_each.append(np.maximum(total - own_part, 0) / np.where(left_df.round() > 0, left_df, np.nan))
    least_df = total_df - max((group.dimensions.max(initial=0) for group in groups), default=0)
    return Spread(without_each, max(least_df, 1), max(total, 0) / total_df if total_df else np.nan)


def t_class_limits(df: float) -> Array:
    """On 15 df these are Mead's 0.69, 1.34, 1.75 and 2.13."""
    return np.asarray(stdtrit(df, (1 + np.cumsum(T_CLASSES)[:-1]) / 2))
