"""The average of all shapes of curve through some points, each weighed by its evidence.

For one shape, with columns G and a size τ of misfit,

    y = level + G β + r + e,        β ~ N(0, I),   r ~ N(0, τ² R),   e ~ N(0, noise).

G is scaled so widely that the size of the response is left to the data. r is a smooth departure from the shape, which
lets precise data overrule every family. With V the covariance of level + r + e, and L L′ = I + G′V⁻¹G,

    u = L⁻¹ G′V⁻¹ y,        log evidence = −½ (y′V⁻¹y − u′u + log|V|) − log|L|,
    E y(x) = k(x)′V⁻¹ y + L⁻¹ (G(x) − k(x)′V⁻¹G) · u,

where k(x) is the covariance of level + r at x with that at the points.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax

from recdom_db.model.arrays import Array
from recdom_db.stats.series.curves.shapes import Shapes

_MISFITS = {0.0: 0.4, 0.025: 0.35, 0.1: 0.2, 0.4: 0.05}
"""τ as a share of the response, with its chance before the data are seen."""
_MISFIT_REACH = 0.5
"""As a share of the range of rates."""
_VAGUE = 3.0
"""The prior standard deviation of the level and of each input's effect, as a multiple of the response."""
_LEAST_NOISE = 1e-4
_MOST_AT_ONCE = 2_000_000
"""Numbers, which bounds the memory."""


class _Misfit:
    """All that the shapes share at one τ. It works in units of the response."""

    def __init__(self, size: float, x: Array, noise: Array, columns: Array) -> None:
        self.size = size
        self.x = x
        covariance = self.covariance(x, x) + noise
        self.precision = np.linalg.inv(covariance)
        self.weighted = columns @ self.precision
        root = np.linalg.cholesky(np.eye(columns.shape[1]) + self.weighted @ columns.mT)
        self.inverse_root = np.linalg.inv(root)
        self.projector = self.inverse_root @ self.weighted
        self.log_prior = np.log(_MISFITS[size]) - np.linalg.slogdet(covariance).logabsdet / 2
        self.log_prior -= np.log(np.diagonal(root, axis1=1, axis2=2)).sum(axis=1)

    def covariance(self, a: Array, b: Array) -> Array:
        """Of level + r. R is Matérn's, of smoothness 3/2."""
        apart = np.sqrt(3) * cdist(a, b) / _MISFIT_REACH
        return np.asarray(_VAGUE**2 + self.size**2 * (1 + apart) * np.exp(-apart))

    def scores(self, y: Array) -> Array:
        """u, as rows × shapes × effects."""
        return np.asarray(y @ self.projector.reshape(-1, y.shape[1]).T).reshape(len(y), *self.projector.shape[:2])

    def log_evidence(self, y: Array, scores: Array) -> Array:
        unexplained = np.vecdot(y @ self.precision, y)[:, None] - np.einsum("rse,rse->rs", scores, scores)
        return np.asarray(self.log_prior - unexplained / 2)

    def bases(self, x: Array, columns: Array) -> tuple[Array, Array]:
        """What multiplies y, and what multiplies u, in E y(x)."""
        between = self.covariance(self.x, x)
        return self.precision @ between, self.inverse_root @ (columns - self.weighted @ between)

    def root_of_rest(self, x: Array) -> Array:
        """A square root of the covariance that level + r has left at x, once β is known."""
        between = self.covariance(self.x, x)
        values, vectors = np.linalg.eigh(self.covariance(x, x) - between.T @ self.precision @ between)
        return np.asarray(vectors * np.sqrt(np.maximum(values, 0)))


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
        """Each row's curve at x."""
        basis = self._basis(x)
        return np.vstack([mixture @ basis for mixture in self._mixtures(values)])

    def mean_mixture(self, values: Array) -> Array:
        """A curve is linear in its mixture, so this gives the mean of the rows' curves, through `at`."""
        return np.asarray(sum(mixture.sum(axis=0) for mixture in self._mixtures(values)) / len(values))

    def at(self, mixture: Array, x: Array) -> Array:
        return np.asarray(mixture @ self._basis(x))

    def draws(self, values: Array, x: Array, count: int, rng: np.random.Generator) -> Array:
        """Curves that one row of values leaves possible, as draws × x."""
        y = (values[None] - values.mean()) / self.response
        scores, weights = self._weighed(y)
        misfit_of, shape_of = np.divmod(rng.choice(weights.size, count, p=weights.ravel()), weights.shape[2])
        columns = _VAGUE * self._shapes.columns(x)
        drawn = np.empty((count, len(x)))
        for number, misfit in enumerate(self._misfits):
            shapes = shape_of[misfit_of == number]
            of_values, of_scores = misfit.bases(x, columns)
            own = scores[0, number, shapes] + rng.normal(size=(len(shapes), scores.shape[3]))
            rest = rng.normal(size=(len(shapes), len(x))) @ misfit.root_of_rest(x).T
            drawn[misfit_of == number] = y @ of_values + np.einsum("de,dex->dx", own, of_scores[shapes]) + rest
        return np.asarray(values.mean() + self.response * drawn)

    @cached_property
    def _shapes(self) -> Shapes:
        return Shapes.for_inputs(self.x.shape[1])

    @cached_property
    def _misfits(self) -> list[_Misfit]:
        noise = self.noise / self.response**2 + _LEAST_NOISE**2 * np.eye(len(self.x))
        columns = _VAGUE * self._shapes.columns(self.x)
        return [_Misfit(size, self.x, noise, columns) for size in _MISFITS]

    def _weighed(self, y: Array) -> tuple[Array, Array]:
        """u as rows × misfits × shapes × effects, and the weights of the misfits and shapes."""
        scores = [misfit.scores(y) for misfit in self._misfits]
        evidence = [misfit.log_evidence(y, own) for misfit, own in zip(self._misfits, scores, strict=True)]
        return np.stack(scores, axis=1), softmax(np.stack(evidence, axis=1), axis=(1, 2))

    def _mixtures(self, values: Array) -> Iterator[Array]:
        """For some rows at a time: the mean, then y for each misfit, then u for each shape too, times their weights."""
        width = len(self._misfits) * self._misfits[0].projector[..., 0].size
        for part in np.array_split(values, 1 + len(values) * width // _MOST_AT_ONCE):
            means = part.mean(axis=1, keepdims=True)
            y = (part - means) / self.response
            scores, weights = self._weighed(y)
            of_values = weights.sum(axis=2)[:, :, None] * y[:, None]
            yield np.hstack([means, *of_values.swapaxes(0, 1), (weights[..., None] * scores).reshape(-1, width)])

    def _basis(self, x: Array) -> Array:
        columns = _VAGUE * self._shapes.columns(x)
        of_values, of_scores = zip(*(misfit.bases(x, columns) for misfit in self._misfits), strict=True)
        parts = np.vstack([*of_values, *(each.reshape(-1, len(x)) for each in of_scores)])
        return np.vstack([np.ones(len(x)), self.response * parts])
