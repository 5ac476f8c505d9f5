"""The model's likelihood, derivatives and solution, for given weights.

Each value is first divided by its trial's s. Given the levels and the f's, the treatments are then independent, so
their covariance V has a small block for each. The levels and f's are absorbed through one matrix. With Z taking them to
the cells, W = V⁻¹, and G their prior covariance (infinite for a level),

    C = (Z′WZ + G⁻¹)⁻¹,        P = W − W Z C Z′W,        α = P z,
    −2 log L = log|V| + log|G| − log|C| + z′α + 2 Σ (cells_i − 1) log s_i.
"""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement

import numpy as np
from scipy.linalg import lapack
from scipy.sparse import csr_array

from recdom_db.model.arrays import Array
from recdom_db.stats.series.forecast.record import Record

_LARGE_BLOCK = 48
"""Above this size, one Cholesky factor a block is quicker than numpy's loop over them all."""

_LEAST_NOISE = 3e-7
"""As a share of a cell's variance. With less, a float could not tell the levels from the merits."""


@dataclass(frozen=True)
class Weights:
    own: Array
    """w for each component, in the b's."""
    shared: Array
    """Responses × components: w in each f."""
    merit: float
    """The variance of m."""
    error: float
    """φ"""
    power: float
    """γ"""


@dataclass(frozen=True)
class Problem:
    """All that stays the same while the weights are sought."""

    record: Record
    kernels: Array
    """Components × trials × trials."""
    loadings: Array
    """λ, as terms × responses."""
    log_levels: Array
    merit_scales: Array
    """For each term, a multiple of the variance of m. It is large for one that is not to be shrunk."""
    roughness: Array
    """For each cell, what it has of variance beyond the usual. It is large for a value that looks wild."""
    trend: Array
    """Each term's covariate, whose coefficient has a prior variance of 1."""

    @cached_property
    def columns(self) -> Array:
        """Terms × absorbed effects: a one for the level, if there is any, and then the loadings."""
        return np.hstack([np.ones((self.record.terms, int(self.record.relative))), self.loadings])

    @cached_property
    def blocks(self) -> list[Array]:
        """The cells of each term, as terms × cells, for each number of cells that some term has."""
        record = self.record
        order = np.argsort(record.term, kind="stable")
        starts = np.cumsum(record.uses) - record.uses
        sizes = np.unique(record.uses[record.uses > 0])
        return [order[starts[record.uses == size][:, None] + np.arange(size)] for size in sizes]

    @cached_property
    def pairs(self) -> tuple[Array, Array]:
        """The two cells of every entry of V's blocks, block after block."""
        first = [np.repeat(cells, cells.shape[1], axis=1).ravel() for cells in self.blocks]
        second = [np.tile(cells, cells.shape[1]).ravel() for cells in self.blocks]
        return np.concatenate(first), np.concatenate(second)

    @cached_property
    def pair_trials(self) -> Array:
        """Where each such entry is in a flattened trials × trials matrix."""
        first, second = self.pairs
        return np.asarray(self.record.trial[first] * self.record.trials + self.record.trial[second])

    @cached_property
    def pair_terms(self) -> Array:
        return np.asarray(self.record.term[self.pairs[0]])

    @cached_property
    def diagonal(self) -> Array:
        """Where each cell's own entry is among the pairs."""
        first, second = self.pairs
        own = np.flatnonzero(first == second)
        return own[np.argsort(first[own])]

    @cached_property
    def design(self) -> csr_array:
        """Z"""
        record = self.record
        cells, width = len(record.value), self.columns.shape[1]
        columns = record.trial[:, None] + record.trials * np.arange(width)
        entries = (self.columns[record.term].ravel(), columns.ravel(), width * np.arange(cells + 1))
        return csr_array(entries, (cells, width * record.trials))

    def with_(self, **changes: Array) -> "Problem":
        """With other kernels or variances. The layout of the cells is the same, and is not worked out again."""
        changed = copy(self)
        vars(changed).update(changes)
        return changed

    def in_blocks(self, entries: Array) -> Iterator[Array]:
        """Views of values for the pairs, as terms × cells × cells for each size of block."""
        start = 0
        for terms, size in (cells.shape for cells in self.blocks):
            yield entries[start : start + terms * size * size].reshape(terms, size, size)
            start += terms * size * size

    def times(self, entries: Array, vectors: Array) -> Array:
        """The block-diagonal matrix with these entries, times cells × any."""
        product = np.empty(vectors.shape)
        for cells, block in zip(self.blocks, self.in_blocks(entries), strict=True):
            product[cells] = block @ vectors[cells]
        return product


def inverse_and_log_determinant(matrix: Array) -> tuple[Array, float]:
    """Of a positive definite matrix."""
    if not len(matrix):
        return matrix, 0.0
    root, failed = lapack.dpotrf(matrix, lower=True)
    if failed:
        raise np.linalg.LinAlgError
    log_determinant = 2 * np.log(np.diag(root)).sum()
    lower = lapack.dpotri(root, lower=True, overwrite_c=True)[0]
    return lower + np.tril(lower, -1).T, float(log_determinant)


class Solution:
    def __init__(self, problem: Problem, weights: Weights) -> None:
        record = problem.record
        self.problem = problem
        self.weights = weights
        scales = np.exp(weights.power * problem.log_levels)[record.trial]
        self.noise = weights.error * record.error / scales**2
        self.inverse, log_determinant = self._invert_blocks()
        """W, for the pairs."""
        priors = [inverse_and_log_determinant(np.tensordot(each, problem.kernels, 1)) for each in weights.shared]
        self.prior_precisions = [inverse for inverse, _ in priors]
        """G⁻¹ for each f."""
        self.absorbed, absorbed_determinant = inverse_and_log_determinant(self._information())
        """C"""
        scaled = record.value / scales
        covariate = problem.trend[record.term]
        from_values, from_trend = self.project(np.column_stack([scaled, covariate])).T
        self.slope_precision = covariate @ from_trend + 1
        self.slope = covariate @ from_values / self.slope_precision
        self.alpha = from_values - self.slope * from_trend
        self.scaled = scaled
        log_determinant += absorbed_determinant + sum(own for _, own in priors)
        jacobian = weights.power * problem.log_levels @ (record.sizes - record.relative)
        self.log_likelihood = float(-(log_determinant + scaled @ self.alpha) / 2 - jacobian)

    def _invert_blocks(self) -> tuple[Array, float]:
        problem = self.problem
        entries = np.tensordot(self.weights.own, problem.kernels, 1).ravel()[problem.pair_trials]
        entries += (self.weights.merit * problem.merit_scales)[problem.pair_terms]
        least = _LEAST_NOISE * entries[problem.diagonal]
        entries[problem.diagonal] += self.noise + problem.roughness + least
        log_determinant = 0.0
        for block in problem.in_blocks(entries):
            if block.shape[1] > _LARGE_BLOCK:
                for each in block:
                    each[:], own = inverse_and_log_determinant(each)
                    log_determinant += own
            else:
                log_determinant += np.linalg.slogdet(block).logabsdet.sum()
                block[:] = np.linalg.inv(block)
        return entries, log_determinant

    def _information(self) -> Array:
        """Z′WZ + G⁻¹"""
        problem = self.problem
        trials = problem.record.trials
        width = problem.columns.shape[1]
        information = np.zeros((width, trials, width, trials))
        for a, b in combinations_with_replacement(range(width), 2):
            products = (problem.columns[:, a] * problem.columns[:, b])[problem.pair_terms]
            summed = np.bincount(problem.pair_trials, self.inverse * products, trials**2).reshape(trials, trials)
            information[a, :, b] = information[b, :, a] = summed
        for at, precision in enumerate(self.prior_precisions, int(problem.record.relative)):
            information[at, :, at] += precision
        return information.reshape(width * trials, width * trials)

    def project(self, vectors: Array) -> Array:
        """P times cells × any."""
        problem = self.problem
        weighted = problem.times(self.inverse, vectors)
        explained = problem.design @ (self.absorbed @ (problem.design.T @ weighted))
        return np.asarray(weighted - problem.times(self.inverse, explained))

    def absorbed_block(self, a: int, b: int) -> Array:
        trials = self.problem.record.trials
        return self.absorbed[a * trials : (a + 1) * trials, b * trials : (b + 1) * trials]

    @cached_property
    def absorbed_covariance(self) -> Array:
        """Z C Z′, for the pairs."""
        problem = self.problem
        entries = np.zeros(len(self.inverse))
        for a, b in combinations_with_replacement(range(problem.columns.shape[1]), 2):
            block = self.absorbed_block(a, b)
            both_ways = block.copy() if a == b else block + block.T
            products = (problem.columns[:, a] * problem.columns[:, b])[problem.pair_terms]
            entries += both_ways.ravel()[problem.pair_trials] * products
        return entries

    @cached_property
    def projection(self) -> Array:
        """P, for the pairs."""
        problem = self.problem
        both = zip(problem.in_blocks(self.inverse), problem.in_blocks(self.absorbed_covariance), strict=True)
        return np.concatenate([(inverse - inverse @ absorbed @ inverse).ravel() for inverse, absorbed in both])

    @cached_property
    def excess(self) -> Array:
        """αα′ − P, for the pairs."""
        first, second = self.problem.pairs
        return np.asarray(self.alpha[first] * self.alpha[second] - self.projection)

    @property
    def excess_by_trials(self) -> Array:
        """The same, summed over the terms."""
        trials = self.problem.record.trials
        return np.bincount(self.problem.pair_trials, self.excess, trials**2).reshape(trials, trials)

    @property
    def levels(self) -> Array:
        """Of the trials, where the treatments' covariate is zero."""
        problem = self.problem
        values = self.scaled - self.slope * problem.trend[problem.record.term]
        totals = problem.design.T @ problem.times(self.inverse, values[:, None])[:, 0]
        return np.asarray(self.absorbed @ totals)[: problem.record.trials]

    @cached_property
    def response_totals(self) -> Array:
        """λ_r′α for each f, as responses × trials."""
        record = self.problem.record
        return np.asarray(self.problem.design.T @ self.alpha).reshape(-1, record.trials)[int(record.relative) :]
