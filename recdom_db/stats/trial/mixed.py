"""Generalised least-squares means, for a design whose blocks, whole plots, strips or lines are random.

The model is y = Xτ + Wβ + Zu + e, with var(e) = σ² and var(u) = σ² G, where G has a ratio γ_k ≥ 0 for each term.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.summary import Covariance
from recdom_db.stats.trial import reml
from recdom_db.stats.trial.strata import UnitSpace, by_term, in_strata

_BATCH_CELLS = 2_000_000
"""Trials are fitted a batch at a time, so that each stack of their matrices has about so many cells."""


class Estimates(NamedTuple):
    """Of one trial."""

    means: Array
    variance: float
    """σ²"""
    strata: tuple[Covariance, ...]
    """The shares of the means' covariance, over σ²: the plots', and then the units', the smallest first."""
    df: Array
    """Of each stratum."""


class _Ratios:
    """θ is γ, and H = I + Σ γ_k F_k F_k′."""

    bounds = (0.0, 1e6)
    tolerance = 1e-12

    def __init__(self, space: UnitSpace) -> None:
        self.terms = np.array([each @ each.T for each in by_term(space.in_contrasts, space.term)])
        self.identity = np.eye(self.terms.shape[1])
        self.prior: tuple[Array, Array] = (np.zeros(len(self.terms)), np.zeros(len(self.terms)))

    def covariance(self, theta: Array) -> Array:
        return np.asarray(self.identity + np.einsum("nk,kij->nij", theta, self.terms))

    def slopes(self, theta: Array, inverse: Array, a: Array) -> reml.Slopes:
        weighted = inverse[:, None] @ self.terms
        return reml.Slopes(
            np.einsum("nkii->nk", weighted), (a @ self.terms).swapaxes(0, 1), reml.trace_products(weighted)
        )


def mixed_means(space: UnitSpace, means: Array, contrasts: reml.Contrasts) -> Iterator[Estimates]:
    """`means` are those of least squares without the units."""
    model = _Ratios(space)
    # The analysis of variance gives the start, which with balance is the answer.
    variances = space.mean_squares(contrasts) @ space.to_variances.T
    starts = variances[:, 1:] / (variances[:, :1] + 1e-150)
    size = max(1, _BATCH_CELLS // model.terms.size)
    for batch in (slice(first, first + size) for first in range(0, len(means), size)):
        own = reml.Contrasts(contrasts.values[batch], contrasts.rest[batch], contrasts.df)
        found = reml.estimate(model, own, starts[batch])
        weighted = found.inverse[:, None] @ np.array([model.identity, *model.terms[::-1]])
        information = reml.trace_products(weighted)
        information[:, 0, 0] += space.plot_df
        for row, plain in enumerate(means[batch]):
            gain = (found.theta[row, space.term, None] * space.in_contrasts.T) @ found.inverse[row]
            strata = reml.independent_strata(information[row], np.append(1, found.theta[row, ::-1]))
            yield Estimates(
                plain - space.in_means @ (gain @ own.values[row]),
                found.variance[row],
                in_strata(space.fit, space.in_means, _cores(space, gain), strata.shares),
                strata.df,
            )


def _cores(space: UnitSpace, gain: Array) -> Array:
    """The units are predicted as û = Kz, with the gain K = GF′H⁻¹. So û − u has the errors Ke and (KF − I) u."""
    passed_on = gain @ space.in_contrasts - np.eye(len(gain))
    return np.array([gain @ gain.T, *reversed([each @ each.T for each in by_term(passed_on, space.term)])])
