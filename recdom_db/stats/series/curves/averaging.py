"""The average of all shapes of curve through some points, each weighed by its evidence.

For one shape, with columns G and a size τ of misfit,

    y = level + G β + r + e,        β ~ N(0, I),   r ~ N(0, τ² R),   e ~ N(0, noise).

G is scaled so widely that the size of the response is left to the data. r is a smooth departure from the shape, which
lets precise data overrule every family. With V the covariance of level + r + e, and A = I + G′V⁻¹G,

    E β = A⁻¹ G′V⁻¹ y,        log evidence = −½ (y′V⁻¹ (y − G E β) + log|V| + log|A|),
    E y(x) = G(x) β + k(x)′α,        α = V⁻¹ (y − G β),

where k(x) is the covariance of level + r at x with that at the points.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax

from recdom_db.model.arrays import Array
from recdom_db.stats.series.curves.layout import interpolation
from recdom_db.stats.series.curves.shapes import Shapes

_MISFITS = {0.0: 0.4, 0.025: 0.35, 0.1: 0.2, 0.4: 0.05}
"""τ as a share of the response, with its chance before the data are seen."""
_MISFIT_REACH = 0.5
"""As a share of the range of rates."""
_VAGUE = 3.0
"""The prior standard deviation of the level and of each input's effect, as a multiple of the response."""
_LEAST_NOISE = 1e-4
_BINS = (24, 10)
"""Along the two main axes on which rows differ. Up to their product, every row is fitted by itself."""
_MOST_AT_ONCE = 250_000
"""Coefficients, which bounds the memory."""


class _Misfit:
    """Every shape at one τ, in units of the response. Arrays that differ by shape have it as their first axis."""

    def __init__(self, size: float, x: Array, noise: Array, columns: Array, log_chances: Array) -> None:
        self.size = size
        self.x = x
        covariance = self.covariance(x, x) + noise
        self.precision = np.linalg.inv(covariance)
        self.weighted = columns @ self.precision
        """G′V⁻¹"""
        self.information = np.eye(columns.shape[1]) + self.weighted @ columns.mT
        """A"""
        self.estimator = np.linalg.solve(self.information, self.weighted)
        determinants = np.linalg.slogdet(covariance).logabsdet + np.linalg.slogdet(self.information).logabsdet
        self.log_prior = np.log(_MISFITS[size]) + log_chances - determinants / 2

    def covariance(self, a: Array, b: Array) -> Array:
        """Of level + r. R is Matérn's, of smoothness 3/2."""
        apart = np.sqrt(3) * cdist(a, b) / _MISFIT_REACH
        return np.asarray(_VAGUE**2 + self.size**2 * (1 + apart) * np.exp(-apart))

    def fit(self, y: Array) -> tuple[Array, Array]:
        """E β as rows × shapes × effects, and the log evidence as rows × shapes."""
        beta, seen = (
            (y @ each.reshape(-1, y.shape[1]).T).reshape(len(y), *each.shape[:2])
            for each in (self.estimator, self.weighted)
        )
        unexplained = np.vecdot(y @ self.precision, y)[:, None] - np.einsum("rse,rse->rs", beta, seen)
        return beta, self.log_prior - unexplained / 2

    def draws(self, y: Array, shapes: Array, x: Array, columns: Array, rng: np.random.Generator) -> Array:
        """One curve at x for each of these shapes: β is drawn, and then what level + r has left of its variance."""
        roots = np.linalg.cholesky(np.linalg.inv(self.information))[shapes]
        beta = self.estimator[shapes] @ y + np.einsum("def,df->de", roots, rng.normal(size=roots.shape[:2]))
        alpha = y @ self.precision - np.einsum("de,den->dn", beta, self.weighted[shapes])
        between = self.covariance(self.x, x)
        values, vectors = np.linalg.eigh(self.covariance(x, x) - between.T @ self.precision @ between)
        # The symmetric root does not depend on the signs of the eigenvectors, so a seed gives the same on any machine.
        rest = rng.normal(size=(len(shapes), len(x))) @ (vectors * np.sqrt(np.maximum(values, 0)) @ vectors.T)
        return np.asarray(np.einsum("de,dex->dx", beta, columns[shapes]) + alpha @ between + rest)


@dataclass(frozen=True)
class Averager:
    """For any number of rows of values at the same points."""

    x: Array
    """Points × inputs, from 0 to 1."""
    noise: Array
    """The covariance of a row."""
    response: float
    """Its rough size, from the least value to the greatest."""

    def through(self, values: Array, x: Array) -> Array:
        """Each row's curve at x. Of very many, it is that of the rows most like it, and the difference interpolated."""
        typical, like = _typical_rows(values)
        basis = self._basis(x)
        curves = np.vstack([mixtures @ basis for mixtures in self._mixtures(typical)])
        return np.asarray(curves[like] + (values - typical[like]) @ interpolation(self.x, x).T)

    def mean_mixture(self, values: Array) -> Array:
        """A curve is linear in its mixture, so this gives the mean of the rows' curves, through `at`."""
        typical, like = _typical_rows(values)
        return np.asarray(np.bincount(like) @ np.vstack(list(self._mixtures(typical))) / len(values))

    def at(self, mixture: Array, x: Array) -> Array:
        return np.asarray(mixture @ self._basis(x))

    def draws(self, values: Array, x: Array, count: int, rng: np.random.Generator) -> Array:
        """Curves that one row of values leaves possible, as draws × x."""
        y = (values - values.mean()) / self.response
        chances = softmax([misfit.fit(y[None])[1][0] for misfit in self._misfits])
        misfit_of, shape_of = np.divmod(rng.choice(chances.size, count, p=chances.ravel()), chances.shape[1])
        columns = self._columns(x)
        drawn = [each.draws(y, shape_of[misfit_of == at], x, columns, rng) for at, each in enumerate(self._misfits)]
        return np.asarray(values.mean() + self.response * np.vstack(drawn))

    @cached_property
    def _shapes(self) -> Shapes:
        return Shapes.for_inputs(self.x.shape[1])

    def _columns(self, x: Array) -> Array:
        return _VAGUE * self._shapes.columns(x)

    @cached_property
    def _misfits(self) -> list[_Misfit]:
        noise = self.noise / self.response**2 + _LEAST_NOISE**2 * np.eye(len(self.x))
        columns = self._columns(self.x)
        return [_Misfit(size, self.x, noise, columns, self._shapes.log_chances) for size in _MISFITS]

    def _mixtures(self, values: Array) -> Iterator[Array]:
        """For some rows at a time: the mean, β for each shape, and α for each misfit, summed with their chances."""
        width = self._misfits[0].weighted[..., 0].size
        for part in np.array_split(values, min(1 + len(values) * width // _MOST_AT_ONCE, len(values))):
            means = part.mean(axis=1, keepdims=True)
            y = (part - means) / self.response
            fits = [misfit.fit(y) for misfit in self._misfits]
            chances = softmax([evidence for _, evidence in fits], axis=(0, 2))
            betas = [(beta * own[..., None]).reshape(-1, width) for (beta, _), own in zip(fits, chances, strict=True)]
            alphas = [
                own.sum(axis=1, keepdims=True) * y @ misfit.precision - beta @ misfit.weighted.reshape(width, -1)
                for misfit, beta, own in zip(self._misfits, betas, chances, strict=True)
            ]
            yield np.hstack([means, np.sum(betas, axis=0), *alphas])

    def _basis(self, x: Array) -> Array:
        parts = [self._columns(x).reshape(-1, len(x)), *(misfit.covariance(self.x, x) for misfit in self._misfits)]
        return np.vstack([np.ones(len(x)), self.response * np.vstack(parts)])


def _typical_rows(values: Array) -> tuple[Array, Array]:
    """The means of sets of like rows, and each row's set."""
    if len(values) <= np.prod(_BINS):
        return values, np.arange(len(values))
    shapes = values - values.mean(axis=1, keepdims=True)
    axes = np.linalg.eigh(np.cov(shapes.T)).eigenvectors[:, [-1, -2]]
    bins = [
        np.argsort(np.argsort(shapes @ axis)) * count // len(values) for axis, count in zip(axes.T, _BINS, strict=True)
    ]
    like = np.unique(np.ravel_multi_index(bins, _BINS), return_inverse=True)[1]
    return np.array([np.bincount(like, column) for column in values.T]).T / np.bincount(like)[:, None], like
