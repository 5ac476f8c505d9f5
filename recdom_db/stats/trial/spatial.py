"""Means that allow for the field: random rows and columns, a smooth trend, and independent plot error.

Over σ², two plots that lie i rows and j columns apart in one field have the covariance

    [same plot] + γ_rows [i = 0] + γ_columns [j = 0] + γ_trend ρ_1^i ρ_2^j,

and a γ_k more for each random unit of the design that they share. Gilmour, Cullis and Verbyla (1997), JABES 2, 269–293.
Weak priors keep every term in, a little, so there is no test and no choice of model.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from recdom_db.model.arrays import Array
from recdom_db.model.codes import FieldTerm, Source
from recdom_db.model.summary import Covariance
from recdom_db.stats.trial import reml
from recdom_db.stats.trial.designs import Design, Units
from recdom_db.stats.trial.fields import Field
from recdom_db.stats.trial.groupings import levels
from recdom_db.stats.trial.least_squares import Absorbed
from recdom_db.stats.trial.mixed import Estimates
from recdom_db.stats.trial.strata import in_strata

# Means and SDs: of log γ, and of logit ρ.
_BLOCK_PRIOR = (-2.0, 2.0)
_SPLIT_PRIOR = (-0.5, 3.0)
_TREND_PRIORS = {
    FieldTerm.TREND: (-0.5, 2.0),
    FieldTerm.ROW_CORRELATION: (0.5, 1.5),
    FieldTerm.COLUMN_CORRELATION: (0.5, 1.5),
}
_OTHER_FIELD = 1e9
"""The distance between plots of different fields."""


class FieldEstimates(NamedTuple):
    estimates: Estimates
    parameters: dict[str, float]
    """log γ and logit ρ, by the name of their term."""
    residuals: Array
    """Py: the plots' own errors, as predicted."""
    leverage: Array
    """1 − P_ii. As in least squares, a residual over 1 − leverage is the error of a forecast from the other plots."""


class _ErrorContrasts:
    """F: orthonormal contrasts within each treatment (Helmert's), less their part that the fixed blocks explain.

    They are sparse but for a few columns, so that FGF′ costs no product of large matrices.
    """

    def __init__(self, fit: Absorbed) -> None:
        """The plots are in order of treatment."""
        first = (np.cumsum(fit.replication) - fit.replication)[fit.treatment]
        later = np.flatnonzero(first < np.arange(len(first)))
        before = later - first[later]
        ends = np.cumsum(before + 1)
        contrast = np.repeat(np.arange(len(later)), before + 1)
        plot = np.arange(ends[-1]) - (ends - 1 - later)[contrast]
        weight = np.where(plot == later[contrast], -before[contrast], 1) / np.sqrt(before * (before + 1))[contrast]
        self._within = csr_array((weight, plot, np.append(0, ends)), shape=(len(later), len(first)))
        self._blocks = self._within @ fit.basis

    def of(self, values: Array) -> Array:
        """F × values"""
        return self._less_blocks(self._within @ values)

    def back(self, contrasts: Array) -> Array:
        """F′ × contrasts"""
        return np.asarray(self._within.T @ self._less_blocks(contrasts.copy()))

    def _less_blocks(self, contrasts: Array) -> Array:
        if self._blocks.size:
            contrasts -= self._blocks @ (self._blocks.T @ contrasts)
        return contrasts


@dataclass(frozen=True)
class _Term:
    units: Units
    members: Array
    """Z"""
    in_contrasts: Array
    """FZ"""


class FieldModel:
    """For one layout, and one trial at a time. θ has a log γ for each term of units, and then the trend's three."""

    bounds = (-12.0, 12.0)
    tolerance = 0.01
    """D is −2 log likelihood, so the parameters end within a tenth of their standard errors."""

    def __init__(self, fit: Absorbed, design: Design, field: Field) -> None:
        self._fit = fit
        self._contrasts = _ErrorContrasts(fit)
        self._terms = list(self._random_terms(design, field))
        apart = _OTHER_FIELD * (field.field[:, None] != field.field) if field.field.any() else 0
        self._distances = [(np.abs(along[:, None] - along) + apart).astype(np.float32) for along in field.steps.T]
        priors = {
            each.units.source.value: _SPLIT_PRIOR if each.units.carry_a_factor else _BLOCK_PRIOR for each in self._terms
        }
        priors |= {term.value: prior for term, prior in _TREND_PRIORS.items()}
        self._names = list(priors)
        mean, sd = np.array(list(priors.values())).T
        self.prior: tuple[Array, Array] = (mean, 1 / sd**2)

    def _random_terms(self, design: Design, field: Field) -> Iterator[_Term]:
        """Lines that are also fixed blocks, or are a plot each, have no variance of their own."""
        every = dict(design.random) | {Source.ROWS: field.rows, Source.COLUMNS: field.columns}
        for source, codes in every.items():
            if levels(codes) < len(codes):
                members = np.asarray(codes[:, None] == np.arange(levels(codes)), float)
                in_contrasts = self._contrasts.of(members)
                if np.abs(in_contrasts).max() > 1e-6:
                    yield _Term(Units(source, codes), members, in_contrasts)

    def fit(self, values: Array, start: Mapping[str, float]) -> FieldEstimates:
        """`start` may hold the parameters of an earlier fit, which spares the search."""
        first = np.array([start.get(name, usual) for name, usual in zip(self._names, self.prior[0], strict=True)])
        contrasts = self._contrasts.of(values[:, None]).T
        found = reml.estimate(self, reml.Contrasts(contrasts, np.zeros(1), self._fit.df), first[None])
        residuals = self._contrasts.back(found.inverse[0] @ contrasts[0])
        leverage = 1 - self._precision(found.inverse[0]).diagonal()
        parameters = dict(zip(self._names, found.theta[0].tolist(), strict=True))
        return FieldEstimates(self._estimates(values, residuals, found), parameters, residuals, leverage)

    def covariance(self, theta: Array) -> Array:
        """H = I + FGF′"""
        covariance = self._contrasts.of(self._contrasts.of(self._between_plots(theta[0])).T)
        np.einsum("ii->i", covariance)[:] += 1
        return covariance[None]

    def slopes(self, theta: Array, inverse: Array, a: Array) -> reml.Slopes:
        """A variance is its own slope on log γ. On logit ρ, the slope of ρ^i is ρ^i × i (1 − ρ).

        tr(H⁻¹A) is tr(P ∂G/∂θ), the sum of the two matrices' product cell by cell.
        """
        ratios = np.exp(theta[0])
        traces = [np.vdot(each.in_contrasts, inverse[0] @ each.in_contrasts) for each in self._terms]
        product = self._precision(inverse[0])
        trend = self._trend(theta[0])
        product *= trend
        by_distance = [np.einsum("ij,ij", product, apart) for apart in self._distances]
        every = np.concatenate([ratios[:-3] * traces, [product.sum()], expit(-theta[0, -2:]) * by_distance])
        times_residuals = self._slopes_times(theta[0], trend, self._contrasts.back(a[0]))
        return reml.Slopes(every[None], self._contrasts.of(times_residuals).T[None])

    def _slopes_times(self, theta: Array, trend: Array, residuals: Array) -> Array:
        """∂G/∂θ × Py, as plots × parameters."""
        units = [each.members @ (residuals @ each.members) for each in self._terms]
        by_distance = [np.einsum("ij,ij,j->i", trend, apart, residuals) for apart in self._distances]
        factors = np.concatenate([np.exp(theta[:-3]), [1], expit(-theta[-2:])])
        return np.asarray(np.column_stack([*units, trend @ residuals, *by_distance]) * factors)

    def _trend(self, theta: Array) -> Array:
        """γ ρ_1^i ρ_2^j, as plots × plots."""
        along, across = np.log(expit(theta[-2:]))
        exponent = self._distances[0] * (along / across)
        exponent += self._distances[1]
        exponent *= across
        exponent += theta[-3]
        return np.asarray(np.exp(exponent, out=exponent))

    def _between_plots(self, theta: Array) -> Array:
        """G, the covariance of all but plot error."""
        covariance = self._trend(theta)
        for term, ratio in zip(self._terms, np.exp(theta), strict=False):
            np.add(covariance, ratio, out=covariance, where=term.units.codes[:, None] == term.units.codes)
        return covariance

    def _precision(self, inverse: Array) -> Array:
        """P = F′H⁻¹F"""
        return self._contrasts.back(self._contrasts.back(inverse).T)

    def _in_means(self, values: Array) -> Array:
        """E × values: how far they move each least-squares mean from the whole field's.

        A treatment's mean is thus what it would give on this field, and its error has nothing of the field's level.
        """
        return np.asarray(self._fit.means(values) - values.mean(axis=0))

    def _estimates(self, values: Array, residuals: Array, found: reml.Point) -> Estimates:
        """With the gain K = EGF′H⁻¹, the means lose KFy.

        Their covariance is that of least squares, and EGE′ − KFGE′ more. Whole plots and strips have strata of their
        own. The rest of the field counts with the plots.
        """
        theta = found.theta[0]
        inverse = found.inverse[0]
        ratios = np.exp(theta)
        with_means = self._in_means(self._between_plots(theta)).T
        shared = self._contrasts.of(with_means).T
        gain = shared @ inverse
        splits = [at for at, term in enumerate(self._terms) if term.units.carry_a_factor][::-1]
        cores = [self._in_means(with_means) - gain @ shared.T]

        def passed_on(errors: Array) -> Array:
            return np.asarray(self._in_means(errors) - gain @ self._contrasts.of(errors))

        for at in splits:
            by_unit = passed_on(self._terms[at].members)
            cores.append(by_unit @ by_unit.T)
            cores[0] -= ratios[at] * cores[-1]
        doubt = 2 * np.linalg.inv(found.curvature[0])
        shares, df = self._strata(inverse, splits, ratios[splits], doubt)
        strata = in_strata(self._fit, np.eye(len(gain)), np.array(cores), shares)
        slopes = passed_on(self._slopes_times(theta, self._trend(theta), residuals))
        widening = _widening(strata, found.variance[0], slopes, doubt)
        means = passed_on(values[:, None])[:, 0]
        return Estimates(means, found.variance[0], tuple(each.times(widening) for each in strata), df)

    def _strata(self, inverse: Array, splits: list[int], ratios: Array, doubt: Array) -> reml.Strata:
        """The first term is all of H that is not the splits', so its H⁻¹A is I − Σ γ_k H⁻¹A_k."""
        information = np.zeros((len(splits) + 1, len(splits) + 1))
        information[0, 0] = self._fit.df
        if splits:
            loadings = [self._terms[at].in_contrasts for at in splits]
            products = [[one.T @ inverse @ other for other in loadings] for one in loadings]
            information[0, 1:] = information[1:, 0] = [own[at].trace() for at, own in enumerate(products)]
            information[1:, 1:] = [[(each**2).sum() for each in own] for own in products]
        less_splits = np.eye(len(information))
        less_splits[0, 1:] = -ratios
        shares, df = reml.independent_strata(less_splits @ information @ less_splits.T, np.append(1, ratios))
        # Each other parameter costs the plots a df, as far as the data settled it and not its prior.
        settled = 1 - doubt.diagonal() * self.prior[1]
        df[0] = max(df[0] - np.delete(settled, splits).sum(), 1)
        return reml.Strata(shares, df)


def _widening(strata: tuple[Covariance, ...], variance: float, slopes: Array, doubt: Array) -> float:
    """By how much the means' variance is greater because θ was estimated, with the covariance W of `doubt`.

    With the slopes J of the means on θ, that adds JWJ′, and the fitted covariance is as much too small again.
    Kackar and Harville (1984), JASA 79, 853–862; Prasad and Rao (1990), JASA 85, 163–171.
    """
    centred = slopes - slopes.mean(axis=0)
    fitted = variance * sum(each.centred_variances(np.ones(len(slopes), bool)).sum() for each in strata)
    return float(1 + 2 * np.vdot(centred @ doubt, centred) / fitted)
