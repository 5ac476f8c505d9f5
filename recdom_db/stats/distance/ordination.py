"""Principal components of profiles, and principal coordinates of distances."""

from typing import NamedTuple

import numpy as np

from recdom_db.model.arrays import Array


def signed(axes: Array) -> Array:
    """±1 for each column, to make its largest entry positive. The sign of an axis is otherwise arbitrary."""
    return np.where(axes[np.abs(axes).round(12).argmax(axis=0), np.arange(axes.shape[1])] < 0, -1.0, 1.0)


class PrincipalComponents(NamedTuple):
    scores: Array
    """Rows × components."""
    loadings: Array
    """Columns × components."""
    shares: Array
    """Of the variance."""


def principal_components(centred: Array) -> PrincipalComponents:
    """With the table as U S V′, the scores are U S, the loadings V, and the shares S² / Σ S²."""
    left, sizes, right = np.linalg.svd(centred, full_matrices=False)
    signs = signed(right.T)
    return PrincipalComponents(left * sizes * signs, right.T * signs, sizes**2 / ((sizes**2).sum() or 1.0))


def double_centred(squared: Array) -> Array:
    """The cross-products −½ J D J of points with these squared distances."""
    means = squared.mean(axis=0)
    return np.asarray((means + means[:, None] - squared - means.mean()) / 2)


class PrincipalCoordinates(NamedTuple):
    points: Array
    eigenvalues: Array


def principal_coordinates(squared: Array) -> PrincipalCoordinates:
    """Points with these squared distances, as nearly as there can be, and the eigenvalue of each axis (Gower 1966)."""
    values, vectors = np.linalg.eigh(double_centred(squared))
    kept = np.flatnonzero(values > 1e-10 * values[-1])[::-1]
    return PrincipalCoordinates(vectors[:, kept] * signed(vectors[:, kept]) * np.sqrt(values[kept]), values[kept])
