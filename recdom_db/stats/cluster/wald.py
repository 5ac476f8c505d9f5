"""Wald's F for differences d whose covariance V is a sum of parts, each estimated on its own df.

Every array has the tests along its first axis.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc, fdtri

from recdom_db.model.arrays import Array

_RIDGE = 1e-8
"""Added to V's diagonal, as a share of it, in place of a generalised inverse. Contrasts that depend on each other
differ by nothing along the axes that it props up, so it adds nothing to d′V⁻d."""
_SAME_SHARE = 1e-3
"""Comparisons whose shares of whole-plot variance are as close as this are one set, which only rounding has parted."""
_MOST_DF = 1e6
"""Stands for an error that is known exactly, as F cannot be looked up on infinite df."""


class Parts(NamedTuple):
    """Of V: the site's own strata, then the other sites' strata, and perhaps the spread of sites."""

    covariances: Array
    """Tests × parts × terms × terms."""
    df: Array
    """Tests × parts."""

    @property
    def strata(self) -> int:
        """How many a site has. The plots' is the first."""
        return int(self.df.shape[1] // 2)


class Wald(NamedTuple):
    """NaN where V is zero or nothing is shared."""

    se: Array
    """Of each difference."""
    f: Array
    df: Array
    denominator_df: Array
    reach: Array
    """The standard error of a shift in one term alone."""


def wald_tests(differences: Array, parts: Parts, relative: bool, scatter: Array, scatter_df: float) -> Wald:
    """F = d′V⁻d / rank V, on the terms where d is not NaN. `relative` leaves the mean of d out of the test.

    Part s has the share c_s = tr(V⁻V_s), and the shares add up to the rank. They give Satterthwaite's df for the
    errors. If V holds a spread that was estimated from the diagonal matrix S of `scatter`,

        1 / denominator df = 1 / error df + min(tr(V⁻S) / rank, 1)² / scatter df.
    """
    shared = ~np.isnan(differences)
    counts = shared.sum(axis=1)
    values = np.nan_to_num(differences)
    covariance = parts.covariances.sum(axis=1)
    variances = _variances(covariance, shared, relative)
    mean_variance = (variances * shared).sum(axis=1) / np.maximum(counts, 1)
    testable = mean_variance > 0
    inverse = generalised_inverse(covariance, shared, mean_variance, relative)
    shares = np.einsum("nij,nsij->ns", inverse, parts.covariances)
    rank = np.where(testable, shares.sum(axis=1).round(), np.nan)
    df = np.where(parts.df > 0, parts.df, np.inf)
    with np.errstate(divide="ignore", invalid="ignore"):
        error_df = _satterthwaite(shares, df)
        statistic = np.einsum("ni,nij,nj->n", values, inverse, values, optimize=False)
        if (rows := np.flatnonzero(testable & (shares[:, 1 : parts.strata] > 0).any(axis=1))).size:
            own_parts = Parts(parts.covariances[rows], df[rows])
            statistic[rows] = _across_strata(values[rows], inverse[rows], own_parts, error_df[rows])
        scatter_share = np.minimum(np.einsum("nii,ni->n", inverse, scatter) / rank, 1)
        # Where the terms depend on each other none can shift alone, and a typical standard error serves.
        full_rank = rank == counts - relative
        return Wald(
            se=np.sqrt(np.where(shared & testable[:, None], variances, np.nan)),
            f=np.maximum(statistic, 0) / rank,
            df=rank,
            denominator_df=1 / (1 / error_df + scatter_share**2 / scatter_df),
            reach=np.where(full_rank, np.sqrt(counts / np.einsum("nii->n", inverse)), np.sqrt(mean_variance)),
        )


def _variances(covariance: Array, shared: Array, relative: bool) -> Array:
    """Of each d_j or, if relative, of d_j − d̄: V_jj − 2 cov(d_j, d̄) + var(d̄)."""
    variances: Array = np.einsum("nii->ni", covariance)
    if not relative:
        return variances
    mean = shared / np.maximum(shared.sum(axis=1, keepdims=True), 1)
    with_mean = np.einsum("nij,nj->ni", covariance, mean)
    return np.asarray(variances - 2 * with_mean + (with_mean * mean).sum(axis=1, keepdims=True))


def generalised_inverse(covariance: Array, shared: Array, mean_variance: Array, relative: bool) -> Array:
    """V⁻, with zeros for terms that are not shared. If relative, it is V⁻¹ − V⁻¹11′V⁻¹ / 1′V⁻¹1."""
    testable = mean_variance > 0
    # What is not tested gets a whole variance on the diagonal, only so that every matrix can be inverted.
    diagonal = np.where(shared & testable[:, None], _RIDGE, 1.0) * np.where(testable, mean_variance, 1)[:, None]
    inverse = np.linalg.inv(covariance + diagonal[:, :, None] * np.eye(shared.shape[1]))
    inverse *= shared[:, :, None] & shared[:, None, :]
    if relative:
        level = inverse.sum(axis=2)
        inverse -= level[:, :, None] * level[:, None, :] / np.where(testable, level.sum(axis=1), 1)[:, None, None]
    return np.asarray(inverse)


def _satterthwaite(shares: Array, df: Array) -> Array:
    """(Σ c)² / Σ (c² / df) over the last axis.

    A false alarm comes when a mean square on few df is too small by chance, and then its share is too small as well,
    and the df too many. So each share is first raised by df / (df − 2), the mean of σ² / s².
    """
    shares = shares / (1 - 2 / np.maximum(df, 3))
    return np.asarray(np.minimum(shares.sum(axis=-1) ** 2 / (shares**2 / df).sum(axis=-1), _MOST_DF))


def _across_strata(values: Array, inverse: Array, parts: Parts, common_df: Array) -> Array:
    """d′V⁻d for trials with several strata, whose comparisons rest on very different df.

    One F for them all would take a whole-plot comparison on 2 df as if it had the average df. So d is resolved into
    independent sets of comparisons, by the share of their variance that comes from each of the trial's strata.
    Each set's F, on its own df, is replaced by the F on the common df that has the same p-value.
    """
    strata = parts.strata
    # Any unlike weights on the strata would part their comparisons.
    units = np.einsum("nsij,s->nij", parts.covariances[:, 1:strata], np.arange(1.0, strata) ** 2)
    axes, from_units = _independent_comparisons(inverse, units)
    same_set = np.abs(from_units[:, :, None] - from_units[:, None]) < _SAME_SHARE
    # From here on arrays are tests × comparisons, and each comparison carries the totals of its set.
    own_shares = ((parts.covariances @ axes[:, None]) * axes[:, None]).sum(axis=2).mT
    shares = same_set @ own_shares
    rank = np.maximum(shares.sum(axis=2).round(), 1)
    squares = np.vecdot(same_set, (values[:, None] @ axes) ** 2)
    squares /= 1 + _meier(shares[:, :, :strata], parts.df[:, :strata]) * shares[:, :, : 2 * strata].sum(axis=2) / rank
    p = fdtrc(rank, _satterthwaite(shares, parts.df[:, None]), squares / rank)
    # The upper point of F(a, b) is one over the lower point of F(b, a), which stays exact for a tiny p.
    f = 1 / fdtri(common_df[:, None], rank, np.maximum(p, 1e-100))
    return np.asarray(np.nansum(f * own_shares.sum(axis=2), axis=1))


def _independent_comparisons(inverse: Array, units: Array) -> tuple[Array, Array]:
    """Axes along which d has variance 1 and no correlation, and the share of each that comes from this part of V."""
    sizes, axes = np.linalg.eigh((inverse + inverse.mT) / 2)
    root = axes * np.sqrt(np.maximum(sizes, 0))[:, None]
    shares, turn = np.linalg.eigh(root.mT @ units @ root)
    return root @ turn, shares


def _meier(shares: Array, df: Array) -> Array:
    """Meier's correction, 4 Σ h (1 − h) / df, as a share of a comparison's error variance.

    Where a comparison draws on several strata, as in a lattice, their weights h were estimated, which adds
    about that much. On few df it is too little, so each df is less 2.
    """
    h = shares / shares.sum(axis=2, keepdims=True)
    return np.asarray(4 * (h * (1 - h) / np.maximum(df - 2, 1)[:, None]).sum(axis=2))
