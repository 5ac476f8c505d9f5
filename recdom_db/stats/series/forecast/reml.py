"""The weights, by REML with weak priors, so that a likeness that explains nothing fades out and needs no test.

Each step is Newton's, on the logs of the weights, with the average information in place of the second derivatives
(Gilmour, Thompson and Cullis 1995, Biometrics 51, 1440–1450). For a parameter θ,

    ∂ log L / ∂θ = ½ tr((αα′ − P) ∂V/∂θ),        information(θ, θ′) = ½ q′ P q′,  where q = (∂V/∂θ) α.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.stats.series.forecast.equations import Problem, Solution, Weights
from recdom_db.stats.series.forecast.likeness import SHARED_SITE_PRIOR, Component, site_component
from recdom_db.stats.series.forecast.record import Record
from recdom_db.stats.series.forecast.responses import Responses

_MERIT_SD = 2.0
_ERROR_SD = 0.3
"""Of log φ. A trial's error is measured, so φ is near 1 unless the data insist."""
_POWER_MEAN = 0.3
_POWER_SD = 0.4
_HELD_SD = 0.01
"""For a parameter that is to stay where it is."""
_DOUBT = 0.55
_MOST_DOUBT = 0.5
"""A weight's standard error is at most this share of all the weights together."""
_LONGEST_STEP = 2.0
_MOST_STEPS = 30
_SETTLED = 0.05
"""A gain in log likelihood that is too small to change any forecast."""


@dataclass(frozen=True)
class Priors:
    """Independent normals on the vector of log own weights, log shared weights, log merit, log φ and γ."""

    means: Array
    sds: Array
    components: int

    @classmethod
    def of(cls, record: Record, components: Sequence[Component], responses: Responses) -> "Priors":
        medians, sds = np.array([component.prior for component in components]).T
        units = np.array([responses.rest, *responses.variances])
        merit = max(np.mean(record.additive.effects[record.uses > 0] ** 2), 0.1 * record.interaction)
        medians, sds = (np.tile(each, (len(units), 1)) for each in (medians, sds))
        if record.sites_recur:
            site = site_component(components)
            medians[1:, site], sds[1:, site] = SHARED_SITE_PRIOR
        means = [*np.log(units[:, None] * medians).ravel(), np.log(merit), 0, _POWER_MEAN]
        merit_sd = _MERIT_SD if record.is_sample else _HELD_SD
        return cls(np.array(means), np.array([*sds.ravel(), merit_sd, _ERROR_SD, _POWER_SD]), len(components))

    def holding(self, known: Weights, is_held: Array) -> "Priors":
        """For values that are already scaled and whose errors are exact, with these components at known weights."""
        means = np.array([*np.log(known.own), np.log(known.merit), 0, 0])
        sds = np.where([*is_held, False, True, True], _HELD_SD, self.sds)
        return Priors(np.where([*is_held, True, True, True], means, self.means), sds, self.components)

    def weights(self, vector: Array) -> Weights:
        by_component = np.exp(vector[:-3]).reshape(-1, self.components)
        return Weights(by_component[0], by_component[1:], np.exp(vector[-3]), np.exp(vector[-2]), vector[-1])

    def log_density(self, vector: Array) -> float:
        return float(-(((vector - self.means) / self.sds) ** 2).sum() / 2)


def fit_weights(problem: Problem, priors: Priors) -> Solution:
    vector = priors.means
    solution = Solution(problem, priors.weights(vector))
    height = solution.log_likelihood + priors.log_density(vector)
    for _ in range(_MOST_STEPS):
        step, expected = _newton_step(solution, priors, vector)
        if expected < _SETTLED:
            break
        for fraction in (1, 0.4, 0.1):
            tried = vector + fraction * step
            tried[-1] = np.clip(tried[-1], 0, 1)
            try:
                other = Solution(problem, priors.weights(tried))
            except np.linalg.LinAlgError:  # Very precise data can send the weights too far apart for a float.
                gain = -np.inf
                continue
            gain = other.log_likelihood + priors.log_density(tried) - height
            if gain > 0:
                vector = tried
                solution = other
                height += gain
                break
        if gain < _SETTLED:
            break
    return solution


def site_doubts(solution: Solution, site: int) -> Array:
    """In b and each f, by how much the variance between sites is expected to exceed its estimate w.

    An estimate near zero is not known to be so. With a standard error se, its posterior is about half a normal, whose
    mean is 0.8 se, and a site's own record removes about a third of that. √(w² + (0.55 se)²) runs from there to w.
    """
    weights = np.vstack([solution.weights.own, solution.weights.shared])
    columns = site + weights.shape[1] * np.arange(len(weights))
    directions = directions_of(solution)
    of_sites = directions[:, columns] / weights[:, site]
    information = (of_sites * solution.project(of_sites)).sum(axis=0) / 2
    errors = np.minimum(1 / np.sqrt(np.maximum(information, 1e-300)), _MOST_DOUBT * weights.sum(axis=1))
    return np.asarray(np.hypot(weights[:, site], _DOUBT * errors) - weights[:, site])


def _newton_step(solution: Solution, priors: Priors, vector: Array) -> tuple[Array, float]:
    """With the gain that it is expected to bring. γ stays where it is if it would leave the range from 0 to 1."""
    directions = directions_of(solution)
    slopes = slopes_of(solution) - (vector - priors.means) / priors.sds**2
    information = directions.T @ solution.project(directions) / 2 + np.diag(1 / priors.sds**2)
    if (vector[-1] <= 0 and slopes[-1] < 0) or (vector[-1] >= 1 and slopes[-1] > 0):
        slopes[-1] = 0
        information[-1, :-1] = information[:-1, -1] = 0
    step = np.linalg.solve(information, slopes)
    damping = 0.0
    while np.abs(step).max() > _LONGEST_STEP:
        damping = 2 * damping + 0.1
        step = np.linalg.solve(information + damping * np.eye(len(step)), slopes)
    return step, float(step @ slopes / 2)


def slopes_of(solution: Solution) -> Array:
    """∂ log L by each parameter. One trials × trials matrix, of αα′ − P summed over the terms, serves every weight."""
    problem = solution.problem
    record = problem.record
    weights = solution.weights
    excess = solution.excess
    by_trials = [solution.excess_by_trials.ravel()]
    for response, (precision, totals) in enumerate(
        zip(solution.prior_precisions, solution.response_totals, strict=True)
    ):
        at = response + record.relative
        projected = precision - precision @ solution.absorbed_block(at, at) @ precision
        by_trials.append((np.outer(totals, totals) - projected).ravel())
    of_kernels = np.array(by_trials) @ problem.kernels.reshape(len(problem.kernels), -1).T
    of_kernels *= np.vstack([weights.own, weights.shared]) / 2
    of_merit = weights.merit * (excess @ problem.merit_scales[problem.pair_terms]) / 2
    by_cell = excess[problem.diagonal] * solution.noise
    log_levels = problem.log_levels[record.trial]
    of_power = log_levels @ (solution.alpha * solution.scaled - by_cell)
    of_power -= problem.log_levels @ (record.sizes - record.relative)
    return np.array([*of_kernels.ravel(), of_merit, by_cell.sum() / 2, of_power])


def directions_of(solution: Solution) -> Array:
    """q, as cells × parameters."""
    problem = solution.problem
    record = problem.record
    weights = solution.weights
    alpha = solution.alpha[:, None]
    flat_kernels = problem.kernels.reshape(len(problem.kernels), -1)
    own = [
        w * problem.times(kernel[problem.pair_trials], alpha)[:, 0]
        for w, kernel in zip(weights.own, flat_kernels, strict=True)
    ]
    shared = [
        loadings[record.term] * each[record.trial]
        for loadings, w, totals in zip(problem.loadings.T, weights.shared, solution.response_totals, strict=True)
        for each in w[:, None] * (problem.kernels @ totals)
    ]
    merit = (weights.merit * problem.merit_scales * np.bincount(record.term, solution.alpha, record.terms))[record.term]
    # With U = V less the error, and ℓ the log levels, q for γ is ℓUα + Uℓα. They are of a size, so one serves.
    power = np.sqrt(2) * problem.log_levels[record.trial] * np.sum([*own, *shared, merit], axis=0)
    return np.column_stack([*own, *shared, merit, solution.noise * solution.alpha, power])
