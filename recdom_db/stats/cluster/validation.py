"""Tests a site against the other sites of a group: Mead's t-values, and p-values that hold their level."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, chdtri, fdtrc, fdtri, ncfdtrinc, stdtrit

from recdom_db.model.arrays import Array
from recdom_db.model.profiles import Profiles
from recdom_db.stats.distance.additive import levelled
from recdom_db.stats.inference import LEVEL

POWER = 0.8
T_CLASSES = np.array([0.5, 0.3, 0.1, 0.05, 0.05])
"""Mead's classes of |t|, by the share expected in each."""
_CHUNK_CELLS = 2_000_000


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
        sums, others = (
            _at_other_sites(profiles, members, targets, part[members])
            for part in (np.nan_to_num(values), profiles.present)
        )
        differences = values[targets] - sums / np.where(others > 0.5, others, np.nan)
        shared = (~np.isnan(differences)).sum(axis=1, keepdims=True)
        if profiles.relative:
            differences -= np.nansum(differences, axis=1, keepdims=True) / np.maximum(shared, 1)
        return cls(profiles, targets, members, others, np.where(shared >= profiles.least_shared, differences, np.nan))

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
        """The shift in one term that the test finds four times in five, at the 5% level."""
        testable = np.isfinite(self.f)
        # The root is slow to find, and changes little with the df.
        rounded = np.exp(np.round(np.log(self.denominator_df[testable]), 1))
        (df, denominator), which = np.unique([self.df[testable], rounded], axis=1, return_inverse=True)
        shift = np.full(len(self.f), np.nan)
        shift[testable] = np.sqrt(ncfdtrinc(df, denominator, 1 - POWER, fdtri(df, denominator, 1 - LEVEL)))[which]
        return np.asarray(shift * self.reach)


def site_tests(differences: Differences, spread: Array | None = None, spread_df: float = np.inf) -> SiteTests:
    """F = d′V⁻d / rank V, where V = V_i + Σ V_j / m² is the covariance of the differences d.

    The denominator df are Satterthwaite's, over every trial and stratum that V draws on. With `spread`, each target's
    τ² (1 + 1/m) is added to V as one more part.
    """
    profiles, members = differences.profiles, differences.members
    terms, errors = len(profiles.terms), profiles.errors
    strata = errors.df.shape[1] if errors else 1
    step = max(1, _CHUNK_CELLS // (strata * terms**2))
    total = sum(
        _matrices(profiles, members[start : start + step]).sum(axis=0) for start in range(0, len(members), step)
    )
    others_df, inflation = _others_df(differences), differences.inflation
    # τ² is the sites' whole scatter less their error, so it is as unsure as the whole, even where it comes to nothing.
    scatter = inflation * (0 if spread is None else spread[:, None] + typical_variance(profiles)[members].mean())
    parts = []
    for start in range(0, len(differences.targets), step):
        chunk = slice(start, start + step)
        targets, shared = differences.targets[chunk], differences.shared[chunk]
        own = _matrices(profiles, targets)
        share = shared / np.maximum(differences.others[chunk], 1)
        others = (
            (total - _at_own_site(profiles, members, targets, own)) * share[:, None, :, None] * share[:, None, None, :]
        )
        pieces = [own * (shared[:, None, :, None] & shared[:, None, None, :]), others]
        df = [np.nan_to_num(errors.df[targets], nan=np.inf) if errors else np.ones((len(targets), 1)), others_df[chunk]]
        if spread is not None:
            pieces.append(((spread[chunk, None] * inflation[chunk])[:, :, None] * np.eye(terms))[:, None])
            df.append(np.full((len(targets), 1), np.inf))
        stack = np.concatenate(pieces, axis=1)
        parts.append(
            _quadratic(differences.values[chunk], stack, np.hstack(df), profiles.relative, scatter[chunk], spread_df)
        )
    return SiteTests(*(np.concatenate(column) for column in zip(*parts, strict=True)))


def _matrices(profiles: Profiles, rows: Array) -> Array:
    return profiles.errors.matrices(rows) if profiles.errors else np.zeros((len(rows), 1, *[len(profiles.terms)] * 2))


def _at_own_site(profiles: Profiles, members: Array, targets: Array, own: Array) -> Array:
    """The summed covariances of the members at each target's site, itself included if it is one."""
    is_member = np.isin(targets, members)
    at_site = own * is_member[:, None, None, None]
    sites = np.sort(profiles.sites[members])
    there = np.searchsorted(sites, profiles.sites[targets], "right") - np.searchsorted(sites, profiles.sites[targets])
    for index in np.flatnonzero(there > is_member):
        at_site[index] = _matrices(profiles, members[profiles.sites[members] == profiles.sites[targets[index]]]).sum(
            axis=0
        )
    return np.asarray(at_site)


def _others_df(differences: Differences) -> Array:
    """Satterthwaite's df for the sum of the other sites' variances, in each stratum."""
    profiles, members, targets = differences.profiles, differences.members, differences.targets
    if profiles.errors is None:
        return np.ones((len(targets), 1))
    df = np.where(profiles.errors.df[members] > 0, profiles.errors.df[members], np.inf)
    size = typical_variance(profiles)[members, None] * np.isfinite(df)
    size /= size.max() or 1.0
    sums, squares = (_at_other_sites(profiles, members, targets, part) for part in (size, size**2 / df))
    return np.where(squares > 1e-15, sums**2 / np.maximum(squares, 1e-15), np.inf)


def typical_variance(profiles: Profiles) -> Array:
    """Each row's mean error variance; 0 where it is not known."""
    return np.asarray(np.nansum(profiles.variances, axis=1) / np.maximum(profiles.present.sum(axis=1), 1))


def _quadratic(
    differences: Array, pieces: Array, df: Array, relative: bool, scatter: Array, scatter_df: float
) -> tuple[Array, ...]:
    """The pieces are the target's own strata, the other sites' strata, and perhaps the spread of sites."""
    shared, terms = ~np.isnan(differences), differences.shape[1]
    counts, values, covariance = shared.sum(axis=1), np.nan_to_num(differences), pieces.sum(axis=1)
    mean = shared / np.maximum(counts, 1)[:, None] * relative
    with_mean = np.einsum("nij,nj->ni", covariance, mean)
    variances = np.einsum("nii->ni", covariance) - 2 * with_mean + (with_mean * mean).sum(axis=1, keepdims=True)
    size = (variances * shared).sum(axis=1) / np.maximum(counts, 1)
    testable = size > 0
    # The small ridge serves as a generalised inverse: contrasts that depend on each other differ by nothing there.
    diagonal = np.where(shared & testable[:, None], 1e-8, 1.0) * np.where(testable, size, 1)[:, None]
    inverse = np.linalg.inv(covariance + diagonal[:, :, None] * np.eye(terms)) * (
        shared[:, :, None] & shared[:, None, :]
    )
    if relative:
        level = inverse.sum(axis=2)
        inverse -= level[:, :, None] * level[:, None, :] / np.where(testable, level.sum(axis=1), 1)[:, None, None]
    shares = np.einsum("nij,nsij->ns", inverse, pieces)
    rank = np.where(testable, shares.sum(axis=1).round(), np.nan)
    df = np.where(df > 0, df, np.inf)
    with np.errstate(divide="ignore", invalid="ignore"):
        error_df = _satterthwaite(shares, df)
        statistic = np.einsum("ni,nij,nj->n", values, inverse, values, optimize=False)
        has_two_strata = pieces.shape[1] >= 4
        if has_two_strata and (rows := np.flatnonzero(testable & (shares[:, 1] > 0))).size:
            statistic[rows] = _across_strata(values[rows], inverse[rows], pieces[rows], df[rows], error_df[rows])
        from_scatter = np.minimum(np.einsum("nii,ni->n", inverse, scatter) / rank, 1) ** 2 / scatter_df
        return (
            np.sqrt(np.where(shared & testable[:, None], variances, np.nan)),
            np.maximum(statistic, 0) / rank,
            rank,
            1 / (1 / error_df + from_scatter),
            np.where(rank == counts - relative, np.sqrt(counts / np.einsum("nii->n", inverse)), np.sqrt(size)),
        )


def _satterthwaite(shares: Array, df: Array) -> Array:
    """(Σ c)² / Σ (c² / df) over the last axis, c being each part's tr(V⁻ · part).

    A false alarm comes when a mean square on few df is too small by chance, and then its share is too small as well,
    and the df too many. So each share is first raised by df / (df − 2), the mean of σ² / s².
    """
    shares = shares / (1 - 2 / np.maximum(df, 3))
    return np.asarray(np.minimum(shares.sum(axis=-1) ** 2 / (shares**2 / df).sum(axis=-1), 1e6))


def _across_strata(values: Array, inverse: Array, pieces: Array, df: Array, common_df: Array) -> Array:
    """d′V⁻d for trials with two strata, whose comparisons rest on very different df.

    One F for them all would take a whole-plot comparison on 2 df as if it had the average df. So d is resolved into
    independent sets of comparisons, by the share of their variance that comes from the trial's whole plots or blocks.
    Each set's F, on its own df, is replaced by the F on the common df that has the same p-value.

    Where a comparison draws on both strata, as in a lattice, their weights h and 1 − h were estimated, which adds
    about 4h(1 − h) Σ 1/df to its variance (Meier's correction). On few df that is too little, so each is less 2.
    """
    sizes, axes = np.linalg.eigh((inverse + inverse.mT) / 2)
    root = axes * np.sqrt(np.maximum(sizes, 0))[:, None]
    parts, turn = np.linalg.eigh(root.mT @ pieces[:, 1] @ root)
    axes, same_set = root @ turn, np.abs(parts[:, :, None] - parts[:, None]) < 1e-3
    own_shares = ((pieces @ axes[:, None]) * axes[:, None]).sum(axis=2).mT
    shares, squares = same_set @ own_shares, np.vecdot(same_set, (values[:, None] @ axes) ** 2)
    rank = np.maximum(shares.sum(axis=2).round(), 1)
    h = shares[:, :, 1] / (shares[:, :, 0] + shares[:, :, 1])
    added = 4 * h * (1 - h) * (1 / np.maximum(df[:, :2] - 2, 1)).sum(axis=1, keepdims=True)
    squares /= 1 + added * shares[:, :, :4].sum(axis=2) / rank
    p = fdtrc(rank, _satterthwaite(shares, df[:, None]), squares / rank)
    f = 1 / fdtri(common_df[:, None], rank, np.maximum(p, 1e-100))
    return np.asarray(np.nansum(f * own_shares.sum(axis=2), axis=1))


def domain_test(tests: SiteTests, variances: Array) -> float:
    """One p-value for a group, from its sites' own, however unequal their errors (Brown 1975, Biometrics 31).

    Each site's p becomes a χ² on its own df. Their sum has mean Σ df and variance 2 df̄ Σ ρ_ij², where ρ_ij is the
    correlation between two sites' departures from the group's mean, and is referred to the scaled χ² with those
    moments. For two sites ρ = −1, and this is their own p-value.

    Small errors in the sites' p-values add up: lattices of two replicates raise 5–11% false alarms at a nominal 5%.
    """
    tested = np.isfinite(tests.f)
    if tested.sum() < 2:
        return np.nan
    df, variance, sites = tests.df[tested], variances[tested], tested.sum()
    statistic = chdtri(df, np.maximum(tests.p[tested], 1e-300)).sum()
    # The covariance of departures i and j is u_i + u_j, and so the double sum needs no n × n matrix.
    u = variance.sum() / (2 * sites**2) - variance / sites
    a = 1 / (variance + 2 * u)
    correlations = sites + 2 * a.sum() * (a @ u**2) + 2 * (a @ u) ** 2 - ((2 * a * u) ** 2).sum()
    scale = correlations / sites
    return float(chdtrc(df.sum() / scale, statistic / scale))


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
        without_each.append(np.maximum(total - own_part, 0) / np.where(left_df > 0.5, left_df, np.nan))
    least_df = total_df - max((group.dimensions.max(initial=0) for group in groups), default=0)
    return Spread(without_each, max(least_df, 1), max(total, 0) / total_df if total_df else np.nan)


def t_class_limits(df: float) -> Array:
    """On 15 df these are Mead's 0.69, 1.34, 1.75 and 2.13."""
    return np.asarray(stdtrit(df, (1 + np.cumsum(T_CLASSES)[:-1]) / 2))
