"""Residual maximum likelihood, for any number of random terms and many trials of one layout at once.

Once the fixed effects are out, a trial is q error contrasts z, with covariance σ² H(θ), and a sum of squares S on
further df that only the plot error reaches. With ν df in all, and σ² profiled out, REML minimises

    D(θ) = ν log T + log |H|,    where T = S + z′H⁻¹z,    and then σ² = T / ν.

Patterson and Thompson (1971), Biometrika 58, 545–554. A normal prior on θ adds Σ ((θ − mean) / sd)².
"""

from typing import NamedTuple, Protocol

import numpy as np

from recdom_db.model.arrays import Array

_MOST_STEPS = 200


class Contrasts(NamedTuple):
    values: Array
    """z, as trials × q."""
    rest: Array
    """S, by trial."""
    df: int
    """ν"""


class Slopes(NamedTuple):
    """Of H, with A_k = ∂H/∂θ_k and a = H⁻¹z. Every array has the trials along its first axis."""

    traces: Array
    """tr(H⁻¹A_k)"""
    times_a: Array
    """w_k = A_k a"""
    products: Array | None = None
    """tr(H⁻¹A_k H⁻¹A_l), where the matrices are small enough to be multiplied."""


class Model(Protocol):
    """θ is trials × parameters."""

    bounds: tuple[float, float]
    tolerance: float
    """The search ends when its next step would lower D by less."""
    prior: tuple[Array, Array]
    """The means, and 1 / sd², which is 0 for no prior."""

    def covariance(self, theta: Array) -> Array: ...

    def slopes(self, theta: Array, inverse: Array, a: Array) -> Slopes: ...


class Point(NamedTuple):
    """Every array has the trials along its first axis."""

    theta: Array
    deviance: Array
    variance: Array
    """σ²"""
    inverse: Array
    """H⁻¹"""
    gradient: Array
    curvature: Array
    """Of D, prior included."""


def estimate(model: Model, contrasts: Contrasts, start: Array) -> Point:
    """By Newton's steps within the bounds, each halved until it lowers D."""
    best = _point(model, contrasts, np.clip(start, *model.bounds))
    step = _step(model, best)
    for _ in range(_MOST_STEPS):
        rows = np.flatnonzero(-(best.gradient * step).sum(axis=1) / 2 > model.tolerance)
        if not len(rows):
            break
        own = Contrasts(contrasts.values[rows], contrasts.rest[rows], contrasts.df)
        tried = _point(model, own, np.clip(best.theta[rows] + step[rows], *model.bounds))
        is_better = tried.deviance < best.deviance[rows]
        step[rows] = np.where(is_better[:, None], _step(model, tried), step[rows] / 2)
        if is_better.sum() == len(step):
            best = tried
        else:
            for kept, found in zip(best, tried, strict=True):
                kept[rows[is_better]] = found[is_better]
    return best


def _point(model: Model, contrasts: Contrasts, theta: Array) -> Point:
    """The gradient is tr(H⁻¹A_k) − a′w_k / σ².

    The curvature is its expectation, tr(H⁻¹A_k H⁻¹A_l) − tr(H⁻¹A_k) tr(H⁻¹A_l) / ν. For large matrices it is the
    average information, (w_k′H⁻¹w_l − a′w_k · a′w_l / T) / σ²: Gilmour, Thompson and Cullis (1995), Biometrics 51.
    """
    inverse, log_determinant = _inverted(model.covariance(theta))
    a = (inverse @ contrasts.values[:, :, None])[:, :, 0]
    total = contrasts.rest + np.vecdot(a, contrasts.values) + 1e-150
    variance = total / contrasts.df
    traces, w, products = model.slopes(theta, inverse, a)
    squares = np.vecdot(w, a[:, None])
    if products is None:
        curvature = (w @ inverse @ w.mT - _outer(squares) / total[:, None, None]) / variance[:, None, None]
    else:
        curvature = products - _outer(traces) / contrasts.df
    mean, precision = model.prior
    return Point(
        theta,
        contrasts.df * np.log(total) + log_determinant + (theta - mean) ** 2 @ precision,
        variance,
        inverse,
        traces - squares / variance[:, None] + 2 * (theta - mean) * precision,
        curvature + np.diag(2 * precision),
    )


def _step(model: Model, point: Point) -> Array:
    """A parameter that is pressed against a bound stays there."""
    low, high = model.bounds
    is_free = np.where(point.gradient > 0, point.theta > low, point.theta < high)
    curvature = point.curvature * (is_free[:, :, None] & is_free[:, None, :])
    diagonal = np.einsum("nkk->nk", curvature)
    diagonal += np.where(is_free & (diagonal > 0), 1e-10 * diagonal, 1)
    return np.asarray(-np.linalg.solve(curvature, (point.gradient * is_free)[:, :, None])[:, :, 0])


def _inverted(matrices: Array) -> tuple[Array, Array]:
    """The inverses of positive definite matrices, which are overwritten, and their log determinants."""
    from scipy.linalg.lapack import dpotrf, dpotri

    log_determinants = np.zeros(len(matrices))
    for at, matrix in enumerate(matrices):
        root = dpotrf(matrix.T, overwrite_a=True)[0]
        log_determinants[at] = 2 * np.log(root.diagonal()).sum()
        upper = dpotri(root, overwrite_c=True)[0]
        np.add(upper, upper.T, out=matrices[at])
    np.einsum("nii->ni", matrices)[:] /= 2
    return matrices, log_determinants


def _outer(vectors: Array) -> Array:
    return np.asarray(vectors[:, :, None] * vectors[:, None, :])


def trace_products(matrices: Array) -> Array:
    """tr(M_k M_l) for each pair along the third axis from the end."""
    flat = (*matrices.shape[:-2], -1)
    return np.asarray(matrices.reshape(flat) @ matrices.mT.reshape(flat).mT)


class Strata(NamedTuple):
    shares: Array
    """Terms × strata: how much of each term's variance, over σ², each stratum's error stands for."""
    df: Array


def independent_strata(information: Array, ratios: Array) -> Strata:
    """Variances v, over σ², as sums of errors ξ whose estimates are uncorrelated, as Satterthwaite's rule needs.

    `information` is tr(H⁻¹A_k H⁻¹A_l), and so the estimates of v have the covariance 2 × its inverse = L Δ L′, with L
    unit lower triangular. Then v = L ξ, and ξ_s has 2 ξ_s² / Δ_s df. In a balanced design, with the plots first and
    the largest units last, the ξ are in proportion to its error mean squares.
    """
    scale = np.sqrt(information.diagonal())
    root = np.linalg.cholesky(np.linalg.inv(information / np.outer(scale, scale))) / scale[:, None]
    in_standard_errors = np.linalg.solve(root, ratios)
    return Strata(root * in_standard_errors, np.maximum(in_standard_errors**2, 1e-9))
