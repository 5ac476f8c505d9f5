"""Least squares for treatments and blocks, with the treatments absorbed so that only a block-sized matrix is left."""

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.refusals import Refusal, Why
from recdom_db.stats.trial.designs import levels

MOST_BLOCKS = 2000
"""The work grows as the cube of a trial's blocks. So many are more likely to be farms that were imported as blocks."""


def indicators(codes: Array) -> Array:
    """Plots × levels, with a 1 where the plot has the level."""
    if levels(codes) > MOST_BLOCKS:
        raise Refusal(Why.TOO_MANY_BLOCKS, blocks=levels(codes), most=MOST_BLOCKS)
    return np.eye(levels(codes))[codes]


def spectrum(matrix: Array) -> tuple[Array, Array]:
    """The eigenvalues of a cross-product matrix that are not zero, and their vectors."""
    values, vectors = np.linalg.eigh(matrix)
    kept = values > 1e-9 * max(values[-1], 1.0)
    return values[kept], vectors[:, kept]


def generalised_inverse(matrix: Array) -> tuple[Array, int]:
    """The Moore–Penrose inverse of a cross-product matrix, and its rank."""
    values, vectors = spectrum(matrix)
    return (vectors / values) @ vectors.T, len(values)


class Absorbed:
    """The model y = Xτ + Wβ for many trials with one layout, one trial to a row of `values`.

    With R = X′X and N = X′W, the reduced normal equations are Mβ = q, where M = W′W − N′R⁻¹N and
    q = W′y − N′R⁻¹X′y. Then τ = R⁻¹(X′y − Nβ).
    """

    def __init__(self, treatment: Array, nuisance: Array, values: Array) -> None:
        self.replication = np.bincount(treatment)
        """The diagonal of R."""
        order = np.argsort(treatment, kind="stable")
        starts = np.cumsum(self.replication) - self.replication
        self.incidence = np.add.reduceat(nuisance[order], starts) / self.replication[:, None]
        """R⁻¹N"""
        self.raw_means = np.add.reduceat(values[:, order], starts, axis=1) / self.replication
        """R⁻¹X′y"""
        adjusted = nuisance - self.incidence[treatment]
        within = values - self.raw_means[:, treatment]
        self.information = adjusted.T @ adjusted
        """M"""
        self.totals = within @ adjusted
        """q"""
        self.inverse, self.rank = generalised_inverse(self.information)
        self.residuals = within - self.totals @ self.inverse @ adjusted.T
        self.leverage = 1 / self.replication[treatment] + ((adjusted @ self.inverse) * adjusted).sum(axis=1)
        self.df = len(treatment) - len(self.replication) - self.rank
        self.ss = (self.residuals**2).sum(axis=1)
        """Of the residuals."""


def within_ss(groups: Array, values: Array) -> Array:
    """Each trial's sum of squares about the means of these groups."""
    members = indicators(groups)
    ss: Array = ((values - (values @ members / members.sum(axis=0))[:, groups]) ** 2).sum(axis=1)
    return ss
