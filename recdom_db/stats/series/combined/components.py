"""Variance components by REML, with no priors. For treatment j in trial i, with the trial's level a fixed effect,

    y_ij = level_i + g_j + gl_j(site of i) + gy_j(season of i) + gly_ij + e_ij,

where e has the trial's own error variance, which is taken as known. Where it is not known it is part of gly. This is
the forecast's model without its priors, its scaling and its further likenesses, so the same equations solve it.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import chdtrc

from recdom_db.model.arrays import Array
from recdom_db.stats.series.forecast.equations import Problem, Solution, Weights
from recdom_db.stats.series.forecast.likeness import Way
from recdom_db.stats.series.forecast.record import Record
from recdom_db.stats.series.forecast.reml import directions_of, slopes_of

_ZERO = 1e-7
"""A variance is held above this share of the interaction, and counts as zero there."""
_AS_FIXED = 1e4
"""A treatment with so many times the variance is as good as a fixed effect."""
_SETTLED = 1e-5
_MOST_STEPS = 50


@dataclass(frozen=True)
class Components:
    """The arrays have an entry for each of `ways`, and a last one for the treatments."""

    ways: tuple[Way, ...]
    solution: Solution

    @classmethod
    def of(cls, record: Record, covariate: Array | None = None, are_fixed: Array | None = None) -> "Components":
        """With those that the trials can tell apart. A covariate of the treatments has a prior variance of 1."""
        kernels = {}
        if record.sites_recur and np.ptp(record.site):
            kernels[Way.SITE] = record.site[:, None] == record.site
        if 1 < record.seasons < record.trials:
            kernels[Way.SEASON] = record.season[:, None] == record.season
        kernels[Way.TRIAL] = np.eye(record.trials)
        problem = Problem(
            record=record,
            kernels=np.array(list(kernels.values()), float),
            loadings=np.zeros((record.terms, 0)),
            log_levels=np.zeros(record.trials),
            merit_scales=np.ones(record.terms) if are_fixed is None else np.where(are_fixed, _AS_FIXED, 1.0),
            roughness=np.zeros(len(record.value)),
            trend=np.zeros(record.terms) if covariate is None else covariate,
        )
        of_treatments = np.var(record.additive.effects[record.uses > 0]) + record.interaction / 10
        start = np.append(np.full(len(kernels), record.interaction / 2 / len(kernels)), of_treatments)
        return cls(tuple(kernels), _maximised(problem, start, np.ones(len(start), bool)))

    @property
    def record(self) -> Record:
        return self.solution.problem.record

    @property
    def variances(self) -> Array:
        found = _variances(self.solution)
        return np.where(found > 2 * _ZERO * self.record.interaction, found, 0)

    @cached_property
    def standard_errors(self) -> Array:
        """From the average information. NaN for a variance of zero."""
        is_free = self.variances > 0
        errors = np.full(len(is_free), np.nan)
        information = _derivatives(self.solution)[1][np.ix_(is_free, is_free)]
        errors[is_free] = np.sqrt(np.diag(np.linalg.pinv(information, hermitian=True)))
        return errors

    @cached_property
    def chi_squares(self) -> Array:
        """Twice the log likelihood that is lost without each. NaN for gly where there is no error to test it by."""
        variances = self.variances
        found = np.zeros(len(variances))
        for at in np.flatnonzero(variances):
            if at == self.ways.index(Way.TRIAL) and not self.record.has_errors:
                found[at] = np.nan
            else:
                without = _maximised(self.solution.problem, variances, np.arange(len(variances)) != at)
                found[at] = 2 * max(self.solution.log_likelihood - without.log_likelihood, 0)
        return found

    @property
    def p(self) -> Array:
        """A variance cannot be negative, so half of the null distribution is at zero (Self and Liang 1987)."""
        return np.where(self.chi_squares == 0, 1, chdtrc(1, self.chi_squares) / 2)

    def heritability(self, terms: Array) -> float:
        """Cullis's, for these treatments: 1 − v / 2σ²_g, where v is the mean error variance of a predicted difference.

        The predictions' errors have the covariance σ²_g I − σ⁴_g Z′PZ.
        """
        of_treatments = self.variances[-1]
        design = (self.record.term[:, None] == terms).astype(float)
        explained = of_treatments * design.T @ self.solution.project(design)
        return float((np.trace(explained) - explained.sum() / len(terms)) / (len(terms) - 1))

    def season_effects(self, cells: Record) -> Array:
        """gy as it is predicted for these cells: its variance times Σ α, over the treatment's trials of the season."""
        if Way.SEASON not in self.ways:
            return np.zeros(len(cells.value))
        record = self.record
        totals = np.zeros((max(record.season.max(), cells.season.max()) + 1, record.terms))
        np.add.at(totals, (record.season[record.trial], record.term), self.solution.alpha)
        return np.asarray(self.variances[self.ways.index(Way.SEASON)] * totals[cells.season[cells.trial], cells.term])


def _variances(solution: Solution) -> Array:
    return np.append(solution.weights.own, solution.weights.merit)


def _derivatives(solution: Solution) -> tuple[Array, Array]:
    """The slopes of the log likelihood and the average information, by the variances and not their logs."""
    variances = _variances(solution)
    directions = directions_of(solution)[:, : len(variances)] / variances
    return slopes_of(solution)[: len(variances)] / variances, directions.T @ solution.project(directions) / 2


def _maximised(problem: Problem, start: Array, is_in: Array) -> Solution:
    """By Newton's steps. A variance that is at zero, and would go lower, stays."""
    least = _ZERO * problem.record.interaction

    def solved(variances: Array) -> Solution:
        *own, merit = np.maximum(variances * is_in, least)
        return Solution(problem, Weights(np.array(own), np.zeros((0, len(own))), merit, error=1, power=0))

    solution = solved(start)
    for _ in range(_MOST_STEPS):
        variances = _variances(solution)
        slopes, information = _derivatives(solution)
        is_free = is_in & ((variances > least) | (slopes > 0))
        step = np.zeros(len(variances))
        step[is_free] = np.linalg.pinv(information[np.ix_(is_free, is_free)], hermitian=True) @ slopes[is_free]
        if step @ slopes < _SETTLED:
            break
        tried = (solved(variances + step / 3**cuts) for cuts in range(6))
        better = next((each for each in tried if each.log_likelihood > solution.log_likelihood), None)
        if better is None:
            break
        solution = better
    return solution
