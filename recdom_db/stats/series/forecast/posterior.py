"""What the solved model expects of each term at any site, on the scale of an average trial, and how sure that is."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from recdom_db.model.arrays import Array
from recdom_db.stats.series.forecast.equations import Solution
from recdom_db.stats.series.forecast.likeness import Component, Way
from recdom_db.stats.series.forecast.places import Places

_PART = 1000
"""Places are taken so many at a time, which bounds the memory."""
_MOST_AVERAGED = 500


class Targets(NamedTuple):
    """The lasting covariances of what is forecast. The first axis is b, and then each f."""

    with_trials: Array
    """(1 + responses) × targets × trials."""
    own: Array
    """(1 + responses) × targets."""


class _Term(NamedTuple):
    trials: Array
    inverse: Array
    absorbed: Array


@dataclass(frozen=True)
class Posterior:
    solution: Solution
    components: Sequence[Component]
    trials: Places
    doubts: Array | float = 0.0
    """Added to each site's own variance, in b and each f, because the variance between sites is itself unsure."""

    def means(self, places: Places, terms: Array) -> Array:
        """Places × these terms."""
        return np.vstack([self._means(self._at(part), terms) for part in _in_parts(places)])

    def variances(self, places: Places, terms: Array, baseline: Array) -> Array:
        """Of each term's gain over Σ baseline_j u_j, as places × terms."""
        return np.vstack([self._variances(self._at(part), terms, baseline) for part in _in_parts(places)])

    def variances_of_mean(self, places: Places, shares: Array, terms: Array, baseline: Array) -> Array:
        """The same, for the sum over the places with these shares."""
        return np.asarray(self._variances(self._over(places, shares), terms, baseline)[0])

    def covariance_of_mean(self, places: Places, shares: Array, terms: Array) -> Array:
        """Of a few terms, from the variances of their differences: only a free level is lost by that."""
        targets = self._over(places, shares)
        baselines = np.arange(self.solution.problem.record.terms) == terms[:, None]
        return np.vstack([-self._variances(targets, terms, each.astype(float)) / 2 for each in baselines])

    def level_slopes(self, terms: Array) -> Array:
        """How much each term moves for one unit of `trial_level`."""
        weights = self.weights @ [each.has(Way.TRIAL_LEVEL) for each in self.components]
        moved, still = self._means(
            Targets(np.multiply.outer(np.outer(weights, [1, 0]), self.trials.trial_level), weights), terms
        )
        return np.asarray(moved - still)

    def spread(self, *ways: Way) -> float:
        """The variance between the trials that comes from these ways, on average over the terms."""
        total = 0.0
        for component, weights in zip(self.components, self.weights.T, strict=True):
            for kernel in (part.between(self.trials, self.trials) for part in component.parts if part.way in ways):
                total += weights.sum() * (np.diag(kernel).mean() - kernel.mean())
        return total * len(self.trials) / max(len(self.trials) - 1, 1)

    @cached_property
    def weights(self) -> Array:
        """(1 + responses) × components."""
        return np.vstack([self.solution.weights.own, self.solution.weights.shared])

    def weight_of(self, way: Way) -> float:
        """In b."""
        fractions = [sum(part.fraction for part in each.parts if part.way is way) for each in self.components]
        return float(self.weights[0] @ fractions)

    def weighed(self, places: Places) -> Places:
        """Each site with the weight that it has in the trials."""
        weights = np.ones(max(places.site.max(), self.trials.site.max()) + 2)
        weights[self.trials.site] = self.trials.site_weight
        return replace(places, site_weight=weights[places.site])

    def _at(self, places: Places) -> Targets:
        places = self.weighed(places)
        with_trials = np.zeros((len(self.weights), len(places), len(self.trials)))
        own = np.zeros((len(self.weights), len(places))) + np.reshape(self.doubts, (-1, 1))
        for component, weights in zip(self.components, self.weights.T, strict=True):
            for part in component.lasting:
                with_trials += weights[:, None, None] * part.between(places, self.trials)
                own += weights[:, None] * part.own(places)
        return Targets(with_trials, own)

    def _over(self, places: Places, shares: Array) -> Targets:
        """Evenly spaced places stand for very many."""
        rows = slice(None, None, -(-len(places) // _MOST_AVERAGED))
        shares = shares[rows] * shares.sum() / shares[rows].sum()
        places = self.weighed(places.take(rows))
        own = np.zeros((len(self.weights), 1)) + np.reshape(self.doubts, (-1, 1)) * (shares @ shares)
        for component, weights in zip(self.components, self.weights.T, strict=True):
            for part in component.lasting:
                among = part.between(places, places)
                among[np.diag_indices(len(places))] = part.own(places)
                own += weights[:, None] * (shares @ among @ shares)
        return Targets(shares[None] @ self._at(places).with_trials, own)

    def _means(self, targets: Targets, terms: Array) -> Array:
        """E(u) = its covariances with the cells, times α. Targets × these terms."""
        solution = self.solution
        problem = solution.problem
        record = problem.record
        alpha = csr_array((solution.alpha, (record.term, record.trial)), (record.terms, record.trials))[terms]
        merit = self._merit_variances[terms] * alpha.sum(axis=1) + solution.slope * problem.trend[terms]
        responses = np.einsum("rsn,rn->sr", targets.with_trials[1:], solution.response_totals)
        return np.asarray(merit + (alpha @ targets.with_trials[0].T).T + responses @ problem.loadings[terms].T)

    def _variances(self, targets: Targets, terms: Array, baseline: Array) -> Array:
        """Given the levels and the f's at the trials, each m + b is known but for an independent error, and its mean is
        linear in them. So is each f at the target. The variance is that of those errors, and of the linear parts by C.
        """
        solution = self.solution
        problem = solution.problem
        width = problem.columns.shape[1]
        size = targets.own.shape[1]
        # Along the first axis: how the baseline's m + b, and then each f, moves with the levels and f's at the trials.
        moves = np.zeros((len(self.weights), size, width, problem.record.trials))
        baseline_error = np.zeros(size)
        for term, block, weights, error in self._own_parts(targets, np.flatnonzero(baseline)):
            moves[0][:, :, block.trials] += baseline[term] * problem.columns[term][:, None] * weights[:, None]
            baseline_error += baseline[term] ** 2 * error
        response_errors = np.zeros((size, len(solution.prior_precisions)))
        for at, precision in enumerate(solution.prior_precisions):
            weights = targets.with_trials[1 + at] @ precision
            moves[1 + at, :, problem.record.relative + at] = weights
            response_errors[:, at] = targets.own[1 + at] - np.vecdot(weights, targets.with_trials[1 + at])
        flat = moves.reshape(len(moves), size, -1)
        through = flat @ solution.absorbed
        covariance = np.einsum("asn,bsn->sab", through, flat)
        through = through.reshape(moves.shape)

        def common(loadings: Array) -> tuple[Array, Array]:
            coefficients = np.append(1, loadings - baseline @ problem.loadings)
            return coefficients, covariance @ coefficients @ coefficients + response_errors @ coefficients[1:] ** 2

        variances = np.empty((size, len(terms)))
        for at, (term, block, weights, error) in enumerate(self._own_parts(targets, terms)):
            coefficients, shared = common(problem.loadings[term])
            crossed = np.einsum(
                "a,asqn,q,sn->s", coefficients, through[..., block.trials], problem.columns[term], weights
            )
            own = np.vecdot(weights @ block.absorbed, weights) + error * (1 - 2 * baseline[term])
            variances[:, at] = own - 2 * crossed + shared + baseline_error
        return np.asarray(np.maximum(variances, 0))

    def _own_parts(self, targets: Targets, terms: Array) -> Iterator[tuple[int, _Term, Array, Array]]:
        """For each term: the weights that the targets give to its cells, and the error variance that they leave."""
        for term in terms.tolist():
            block = self._terms.get(term, _NEVER_SOWN)
            covariances = targets.with_trials[0][:, block.trials] + self._merit_variances[term]
            weights = covariances @ block.inverse
            yield term, block, weights, targets.own[0] + self._merit_variances[term] - np.vecdot(weights, covariances)

    @cached_property
    def _merit_variances(self) -> Array:
        return np.asarray(self.solution.weights.merit * self.solution.problem.merit_scales)

    @cached_property
    def _terms(self) -> dict[int, _Term]:
        solution = self.solution
        problem = solution.problem
        inverses = problem.in_blocks(solution.inverse)
        absorbed = problem.in_blocks(solution.absorbed_covariance)
        return {
            int(problem.record.term[cells[0]]): _Term(problem.record.trial[cells], *blocks)
            for group in zip(problem.blocks, inverses, absorbed, strict=True)
            for cells, *blocks in zip(*group, strict=True)
        }


_NEVER_SOWN = _Term(np.zeros(0, int), np.zeros((0, 0)), np.zeros((0, 0)))


def _in_parts(places: Places) -> Iterator[Places]:
    return (places.take(slice(start, start + _PART)) for start in range(0, len(places), _PART))
