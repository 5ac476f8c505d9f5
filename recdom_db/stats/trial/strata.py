"""The classical analysis: each comparison in the lowest stratum that has it, against that stratum's mean square.

It has no estimated weights, so its tests are exact where those of a mixed model are approximate.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.codes import Source
from recdom_db.model.summary import Covariance
from recdom_db.stats.trial.designs import Units
from recdom_db.stats.trial.groupings import indicators, levels
from recdom_db.stats.trial.least_squares import Absorbed, spectrum
from recdom_db.stats.trial.reml import Contrasts


class UnitSpace:
    """What a layout's random units Zu do to its least-squares means, and to its residuals.

    The residuals have orthonormal contrasts z = Fu + e that the units reach. The rest is plot error alone.
    """

    def __init__(self, fit: Absorbed, units: Sequence[Units]) -> None:
        self.fit = fit
        self.units = units
        members = np.hstack([indicators(each.codes) for each in units])
        self.term = np.repeat(np.arange(len(units)), [levels(each.codes) for each in units])
        """Of each unit."""
        self.in_means = fit.means(members)
        left = fit.residuals(members)
        bases: list[Array] = []
        for term in range(len(units)):  # In sequence, so that a term's own contrasts are free of the larger units.
            own = left[:, self.term == term]
            for earlier in bases:
                own = own - earlier @ (earlier.T @ own)
            sizes, axes = spectrum(own.T @ own)
            bases.append(own @ (axes / np.sqrt(sizes)))
        self.df = np.array([each.shape[1] for each in bases])
        """Of each term's error."""
        self.basis: Array = np.hstack(bases)
        self.in_contrasts = self.basis.T @ members
        """F"""
        self.plot_df = fit.df - int(self.df.sum())

    def contrasts(self, residuals: Array) -> Contrasts:
        values = self.basis.T @ residuals
        return Contrasts(values.T, ((residuals - self.basis @ values) ** 2).sum(axis=0), self.fit.df)

    @cached_property
    def _strata(self) -> Array:
        """Contrasts × terms: which term's error each belongs to."""
        return np.repeat(np.eye(len(self.units)), self.df, axis=0)

    def mean_squares(self, contrasts: Contrasts) -> Array:
        """Trials × strata: the plots', and then each term's."""
        return np.column_stack([contrasts.rest / self.plot_df, contrasts.values**2 @ self._strata / self.df])

    @cached_property
    def to_variances(self) -> Array:
        """Turns the mean squares into the variances of plots and units, by Henderson's third method.

        It is the inverse of their expectations: σ² + Σ_k σ_k² ‖F_sk‖² / df_s for stratum s.
        """
        expected = np.eye(len(self.units) + 1)
        expected[:, 0] = 1
        expected[1:, 1:] = self._strata.T @ self.in_contrasts**2 @ np.eye(len(self.units))[self.term] / self.df[:, None]
        return np.linalg.inv(expected)


class Test(NamedTuple):
    """By trial."""

    ss: Array
    error: Array
    """The mean square that it is tested against."""
    error_df: Array
    against: Source


@dataclass(frozen=True)
class Classical:
    """Means for the trials of one layout. Trial i's have the covariance Σ_s mean_squares[i, s] × strata[s]."""

    means: Array
    mean_squares: Array
    df: Array
    """Trials × strata."""
    strata: tuple[Covariance, ...]
    errors: tuple[Source, ...]
    """What each stratum's error is called."""
    from_plots: Covariance
    """What a plot variance of 1 would give alone."""

    def test(self, weights: Array) -> Test:
        """That the contrasts d = weights @ means, which must be independent, are all zero.

        With C their covariance from plot error alone, SS = d′C⁻¹d. Its expectation has each stratum's in the share
        c_s = tr(C⁻¹ V_s) / rank, so the error is Σ c_s MS_s, on Satterthwaite's df. With balance, one c_s is 1.
        """
        inverse = np.linalg.inv(self.from_plots.of(weights).core)
        differences = self.means @ weights.T
        shares = np.array([(inverse * each.of(weights).core).sum() for each in self.strata]) / len(weights)
        parts = self.mean_squares * shares.round(12)
        # Lost plots can give a lower stratum a small share of the wrong sign. The main one then serves alone.
        is_sound = parts.sum(axis=1, keepdims=True) > parts[:, [shares.argmax()]] / 2
        parts = np.where(is_sound, parts, self.mean_squares * (shares == shares.max()))
        with np.errstate(divide="ignore", invalid="ignore"):
            df = parts.sum(axis=1) ** 2 / (parts**2 / self.df).sum(axis=1)
        ss = np.vecdot(differences @ inverse, differences)
        return Test(ss, parts.sum(axis=1), df, self.errors[shares.argmax()])

    def take(self, rows: Array) -> "Classical":
        return replace(self, means=self.means[rows], mean_squares=self.mean_squares[rows], df=self.df[rows])


def classical_means(space: UnitSpace, means: Array, contrasts: Contrasts, errors: Sequence[Source]) -> Classical:
    """With the units as good as fixed: û = F⁺z. `errors` names each term's, or is empty if no comparison needs one.

    The units then pass the error (I − F⁺F) u to the means, and the plots F⁺e.
    """
    loadings = space.in_means
    solver = np.linalg.solve(space.in_contrasts @ space.in_contrasts.T, space.in_contrasts).T
    passed_on = np.eye(len(solver)) - solver @ space.in_contrasts
    cores = np.array([solver @ solver.T, *(each @ each.T for each in by_term(passed_on, space.term))])
    kept = slice(len(errors) + 1)
    return Classical(
        means=means - contrasts.values @ solver.T @ loadings.T,
        mean_squares=space.mean_squares(contrasts)[:, kept],
        df=np.tile(np.append(space.plot_df, space.df)[kept].astype(float), (len(means), 1)),
        strata=in_strata(space.fit, loadings, cores[kept], space.to_variances[kept, kept]),
        errors=(Source.ERROR, *errors),
        from_plots=space.fit.covariance.adding(loadings, cores[0]),
    )


def by_term(matrix: Array, term: Array) -> Iterator[Array]:
    """The columns of each term's units."""
    return (matrix[:, term == each] for each in range(term.max(initial=-1) + 1))


def in_strata(fit: Absorbed, loadings: Array, cores: Array, shares: Array) -> tuple[Covariance, ...]:
    """The means' covariance by stratum, from that by term. The plots are the first of both, and alone have a diagonal.

    Term k adds loadings · cores[k] · loadings′ for each unit of its variance, and `shares` is terms × strata.
    """
    plots, *units = np.tensordot(shares.T, cores, 1)
    none = np.zeros(len(loadings))
    return fit.covariance.adding(loadings, plots), *(Covariance(none, loadings, core) for core in units)
