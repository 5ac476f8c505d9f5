"""One p-value for a group of sites: do their profiles differ by more than their errors?

A sum over many sites adds up any bias in each one's p-value, and an error on few df gives Welch's test such a bias. So
each site is set against the precision-weighted mean μ of the group, which has little error of its own, and its F is
taken on its own df in each stratum, which is exact where μ is known. Brown's method then joins the p-values (1975,
Biometrics 31, 987–992).
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, chdtri, digamma, fdtrc

from recdom_db.model.arrays import Array
from recdom_db.model.profiles import Errors, Profiles
from recdom_db.stats.cluster.batches import dependence, term_batches
from recdom_db.stats.cluster.validation import Differences, chunks, site_tests

_PRIOR_DF = 1.5
"""In the weights, each error is pooled with the group's typical one on so many df, lest one that is small by chance
take all the weight."""
_ZERO = 1e-9
_UNSHARED = 1 - 1e-7
"""A site has this leverage on a comparison that no other site makes."""


class _Departures(NamedTuple):
    """Sites × strata. A site's comparisons are its independent axes, with the leverage h of its own value on μ."""

    squares: Array
    """Σ z² for its departures z from μ, in units of their standard errors."""
    rank: Array
    df: Array
    """Of its error."""
    leverage: Array
    """Σ h"""
    odds: Array
    """Σ h / (1 − h)"""


def homogeneity_p(profiles: Profiles) -> float:
    """Every row has an error, whose strata are independent mean squares. For two sites it is Welch's test."""
    if len(np.unique(profiles.sites)) < 2:
        return np.nan
    if len(profiles) == 2:
        return float(site_tests(Differences.of(profiles, np.arange(2), np.arange(1))).p[0])
    batches = term_batches(profiles.present)
    return _joined(_departures(profiles) if len(batches) == 1 else _pooled(profiles, batches))


def _pooled(profiles: Profiles, batches: list[Array]) -> _Departures:
    assert profiles.errors is not None
    sums = np.zeros((len(_Departures._fields), *profiles.errors.df.shape))
    for batch in batches:
        if len(rows := np.flatnonzero(profiles.present[:, batch].sum(axis=1) > 1)) > 1:
            own = _departures(profiles.take(rows).keep_terms(batch))
            sums[:, rows] += np.where(own.rank > 0, own._replace(df=own.rank / own.df), 0)
    total = _Departures(*(sums / dependence(profiles, np.arange(len(profiles)), batches)[:, None]))
    return total._replace(df=total.rank / np.maximum(total.df, _ZERO))


def _departures(profiles: Profiles) -> _Departures:
    assert profiles.errors is not None
    group = _Group(profiles, profiles.errors, _moderation(profiles, profiles.errors))
    batches = chunks(profiles, len(profiles))
    precision = np.zeros((len(profiles.terms),) * 2)
    total = np.zeros(len(profiles.terms))
    for batch in batches:
        axes = group.axes(batch)
        precision += (axes @ axes.mT).sum(axis=0)
        total += (axes @ (axes.mT @ np.nan_to_num(profiles.values[batch, :, None])))[:, :, 0].sum(axis=0)
    root = _inverse_root(*np.linalg.eigh(precision[None]))[0]
    found = [group.departures(batch, root @ (root.T @ total), root) for batch in batches]
    return _Departures(*map(np.concatenate, zip(*found, strict=True)))


def _moderation(profiles: Profiles, errors: Errors) -> Array:
    """Sites × strata: (f s² + f₀ s₀²) / (f + f₀), over s². The typical s₀² is the group's on the log scale."""
    sizes = np.concatenate(
        [np.einsum("nsii->ns", _covariances(profiles, errors, batch)) for batch in chunks(profiles, len(profiles))]
    )
    sizes /= profiles.present.sum(axis=1, keepdims=True)
    is_known = (sizes > _ZERO * sizes.sum(axis=1, keepdims=True)) & np.isfinite(errors.df)
    sizes = np.where(is_known, sizes, 1)
    df = np.where(is_known, errors.df, 1)
    logs = np.log(sizes) - _log_bias(df) + _log_bias(_PRIOR_DF)
    typical = np.exp((logs * is_known).sum(axis=0) / np.maximum(is_known.sum(axis=0), 1))
    return np.where(is_known, (df + _PRIOR_DF * typical / sizes) / (df + _PRIOR_DF), 1)


def _log_bias(df: Array | float) -> Array:
    """E log(χ² / df)"""
    return np.asarray(digamma(df / 2) - np.log(df / 2))


def _covariances(profiles: Profiles, errors: Errors, batch: slice) -> Array:
    """Sites × strata × terms × terms. Where each site's level is free, they are about its own mean."""
    present = profiles.present[batch]
    matrices = errors.matrices(np.arange(len(profiles))[batch])
    if profiles.relative:
        share = (present / present.sum(axis=1, keepdims=True))[:, None]
        matrices -= matrices @ share[..., None]
        matrices -= share[:, :, None] @ matrices
    return np.asarray(matrices * (present[:, None, :, None] & present[:, None, None, :]))


def _inverse_root(sizes: Array, axes: Array) -> Array:
    """From a spectrum, R with RR′ the generalised inverse. Its columns are zero for the axes that the matrix lacks."""
    is_real = sizes > _ZERO * sizes[:, -1:]
    return np.asarray(axes * (is_real / np.sqrt(np.where(is_real, sizes, 1)))[:, None])


@dataclass
class _Group:
    profiles: Profiles
    errors: Errors
    moderation: Array
    _latest: tuple[slice, Array] | None = None

    def axes(self, batch: slice) -> Array:
        """Along them each site's values are independent, with a moderated variance of 1."""
        if self._latest is None or self._latest[0] != batch:
            raw = _covariances(self.profiles, self.errors, batch)
            self._latest = (
                batch,
                _inverse_root(*self._spectra(np.einsum("nsij,ns->nij", raw, self.moderation[batch]), batch)),
            )
        return self._latest[1]

    def _spectra(self, matrices: Array, batch: slice) -> tuple[Array, Array]:
        """With one stratum, the matrices of sites that share a layout differ only by a factor."""
        if self.errors.df.shape[1] > 1:
            return np.linalg.eigh(matrices)
        _, first, which = np.unique(self.errors.shape[batch], return_index=True, return_inverse=True)
        sizes, axes = np.linalg.eigh(matrices[first])
        traces = np.einsum("nii->n", matrices)
        return sizes[which] * (traces / np.maximum(traces[first][which], 1e-300))[:, None], axes[which]

    def departures(self, batch: slice, mean: Array, root: Array) -> _Departures:
        """`root` times its transpose is the covariance of the `mean`."""
        raw = _covariances(self.profiles, self.errors, batch)
        axes, stratum_of_axis = _by_stratum(self.axes(batch), raw * self.moderation[batch, :, None, None])
        residuals = np.nan_to_num(self.profiles.values[batch] - mean)[:, None]
        shares = ((raw @ axes[:, None]) * axes[:, None]).sum(axis=2)
        # Where each stratum has axes of its own, they mix only by lost plots. That little is left moderated, since
        # Satterthwaite's approximation would make a test on 2 df far too cautious.
        strata = np.arange(raw.shape[1])
        are_apart = (stratum_of_axis[:, :, None] == strata).any(axis=1).all(axis=1)
        moderated = (shares * self.moderation[batch, :, None]).sum(axis=1, keepdims=True)
        pure = moderated * (stratum_of_axis[:, None] == strata[:, None]) / self.moderation[batch, :, None]
        shares = np.where(are_apart[:, None, None], pure, shares)
        found = []
        for stratum in strata:
            is_own = stratum_of_axis == stratum
            own = axes * is_own[:, None]
            in_mean = root.T @ own
            leverage, turn = self._spectra(in_mean.mT @ in_mean, batch)
            is_shared = leverage < _UNSHARED
            free = np.where(is_shared, 1 - leverage, np.inf)
            parts = (shares * is_own[:, None]).sum(axis=2)
            with np.errstate(divide="ignore", invalid="ignore"):
                # Only the weights are moderated. The F has the site's own mean square.
                squares = (
                    ((residuals @ own @ turn)[:, 0] ** 2 / free).sum(axis=1) * is_own.sum(axis=1) / parts.sum(axis=1)
                )
                df = parts.sum(axis=1) ** 2 / (parts**2 / self.errors.df[batch]).sum(axis=1)
            rank = is_own.sum(axis=1) - (~is_shared).sum(axis=1)
            found.append((squares, rank, df, (leverage * is_shared).sum(axis=1), (leverage / free).sum(axis=1)))
        return _Departures(*np.array(found).transpose(1, 2, 0))


def _by_stratum(axes: Array, parts: Array) -> tuple[Array, Array]:
    """The axes, turned so that each draws on one stratum as far as it can, and that stratum; −1 for no axis."""
    if parts.shape[1] == 1:
        return axes, np.where(axes.any(axis=1), 0, -1)
    numbered = np.einsum("nsij,s->nij", parts, np.arange(1.0, parts.shape[1] + 1))
    axes = axes @ np.linalg.eigh(axes.mT @ numbered @ axes)[1]
    shares = ((parts @ axes[:, None]) * axes[:, None]).sum(axis=2)
    return axes, np.where(shares.sum(axis=1) > 0.5, shares.argmax(axis=1), -1)


def _joined(sites: _Departures) -> float:
    """Each F, on q and f df, becomes the χ² on q df that has its p-value.

    Their sum has the mean Σ q. Its variance is 2 Σ q, and more because the sites share μ: two departures have the
    squared correlation a_i a_j, where a = h / (1 − h), and their F's keep about f / (f + q + 2) of that, since
    each has a denominator of its own. The sum is referred to the scaled χ² with those moments.
    """
    is_tested = (sites.rank > 0) & (sites.squares >= 0) & (sites.df > 0)
    if is_tested.any(axis=1).sum() < 2:
        return np.nan
    rank = np.where(is_tested, sites.rank, 1)
    df = np.where(is_tested, np.minimum(sites.df, 1e6), 1)
    leverage = sites.leverage * is_tested / rank
    # The weights were estimated, which adds to the variance of the others' mean (Meier 1953, Biometrics 9).
    others = leverage.sum(axis=0) - leverage
    evenness = 1 - ((leverage**2).sum(axis=0) - leverage**2) / np.maximum(others**2, _ZERO)
    widening = 1 + leverage * evenness * 2 / df
    p = fdtrc(rank, df, sites.squares / rank / widening)[is_tested]
    statistic = chdtri(rank[is_tested], np.maximum(p, 1e-300)).sum()
    odds = sites.odds * is_tested * np.sqrt(df / (df + rank + 2))
    dimensions = np.maximum((sites.leverage * is_tested).sum(axis=0), _ZERO)
    total = rank[is_tested].sum()
    scale = 1 + ((odds.sum(axis=0) ** 2 - (odds**2).sum(axis=0)) / dimensions).sum() / total
    return float(chdtrc(total / scale, statistic / scale))
