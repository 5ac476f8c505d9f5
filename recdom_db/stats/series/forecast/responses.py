"""The leading patterns in how treatments move together from trial to trial."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from recdom_db.model.arrays import Array
from recdom_db.stats.series.forecast.record import Record

MOST_RESPONSES = 3
_LEAST_TRIALS_FOR_LOADINGS = 8
"""With fewer trials to a treatment, its loading would be mostly error."""
_LEAST_VARIANCE = 0.02
"""As a share of what the responses leave. A smaller one changes no forecast."""
_WILD = 4.0
"""Values are held within so many standard deviations, or one wild value would pass for a response."""
_SWEEPS = 30


@dataclass(frozen=True)
class Responses:
    loadings: Array
    """λ, as terms × responses, with a mean square of 1."""
    variances: Array
    """Of each f over the trials."""
    rest: float
    """The variance that they leave, with error in it."""

    @classmethod
    def none(cls, record: Record) -> "Responses":
        return cls(np.zeros((record.terms, 0)), np.zeros(0), record.interaction)


class Sizes(NamedTuple):
    """value = the trial's level + its size × the term's mean response (Finlay and Wilkinson's model)."""

    pattern: Array
    """The mean response. Unlike the additive one, it allows for a term having been sown only where sizes are large."""
    of_trials: Array
    """They average 1."""
    variance: float
    """Of the true sizes."""
    rest: float
    """The variance that they leave in a value, with error in it."""
    residuals: Array


def sizes_of_response(record: Record) -> Sizes:
    """By EM. With λ the pattern about its mean in a trial, a size has variance rest / Σλ², which draws it toward 1."""
    values = record.value - record.by_trial(record.value)[record.trial]
    pattern = record.additive.effects
    df = record.df - (record.trials - 1)
    for _ in range(_SWEEPS):
        centre = record.by_trial(pattern[record.term])[record.trial]
        own = pattern[record.term] - centre
        squares = np.maximum(np.bincount(record.trial, own**2), 1e-12 * record.interaction)
        slopes = np.bincount(record.trial, own * values) / squares
        left = (values @ values - squares @ slopes**2) / df if df > 0 else record.interaction / 2
        rest = max(left, record.error.mean() / 2, 1e-3 * record.interaction)
        variance = max(squares @ (slopes - 1) ** 2 - rest * record.trials, 0.1 * rest * record.trials) / squares.sum()
        doubt = rest / (squares + rest / variance)
        sizes = 1 + (slopes - 1) * squares * doubt / rest
        residuals = values - sizes[record.trial] * own
        weights = np.bincount(record.term, (sizes**2 + doubt)[record.trial], record.terms)
        pulls = np.bincount(record.term, sizes[record.trial] * residuals - doubt[record.trial] * own, record.terms)
        pattern = (pattern + pulls / np.where(weights, weights, 1)) * sizes.mean()
    return Sizes(pattern - pattern[record.term].mean(), sizes, float(variance), float(rest), residuals)


def responses_of_rates(record: Record, scales: Array) -> Responses:
    """Sites differ most in the size of the one response. Where trials are few, or differ in their rates, the data alone
    would not show that, so it comes first, and the leading patterns are sought in what it leaves."""
    sizes = sizes_of_response(record)
    mean_square = np.mean(sizes.pattern[record.term] ** 2)
    if mean_square < 1e-9 * record.interaction:
        return Responses.none(record)
    others = leading_responses(replace(record, value=sizes.residuals), scales)
    loadings = np.column_stack([sizes.pattern / np.sqrt(mean_square), others.loadings[:, : MOST_RESPONSES - 1]])
    variances = np.append(sizes.variance * mean_square, others.variances[: MOST_RESPONSES - 1])
    return Responses(loadings, variances, sizes.rest)


def leading_responses(record: Record, scales: Array) -> Responses:
    """Principal components of each season's interaction, by alternating ridge regressions, which allow for gaps.

    Scores have a prior variance of 1, and loadings that of the component. So a treatment with few trials gets a small
    loading, and a component that is no more than noise fades.
    """
    width = np.median(record.sizes) - record.relative
    number = int(min(MOST_RESPONSES, width // 2, record.trials // _LEAST_TRIALS_FOR_LOADINGS))
    if number < 1 or np.median(record.uses[record.term]) < _LEAST_TRIALS_FOR_LOADINGS:
        return Responses.none(record)
    values = _within_seasons(record, record.residuals / scales[record.trial])
    if not values.any():
        return Responses.none(record)
    limit = _WILD * np.sqrt(np.mean(values**2))
    values = np.clip(values, -limit, limit)
    loadings = _first_loadings(record, values, number)
    doubt = np.zeros((record.terms, number, number))
    rest = np.mean(values**2)
    for _ in range(_SWEEPS):
        scores, score_doubt = _ridge(record.trial, loadings, doubt, record.term, values, rest * np.ones(number))
        sizes = np.mean(loadings[record.term] ** 2 + np.einsum("nrr->nr", doubt)[record.term], axis=0)
        loadings, doubt = _ridge(
            record.term, scores, rest * score_doubt, record.trial, values, rest / sizes, record.terms
        )
        doubt *= rest
        fitted = np.vecdot(scores[record.trial], loadings[record.term])
        rest = max(np.mean(values * (values - fitted)), 1e-3 * np.mean(values**2))
    variances = np.mean(loadings[record.term] ** 2, axis=0) * np.mean(scores**2, axis=0)
    is_kept = variances > _LEAST_VARIANCE * rest
    kept = loadings[:, is_kept] / np.sqrt(np.mean(loadings[record.term][:, is_kept] ** 2, axis=0))
    return Responses(kept, variances[is_kept], float(rest * record.interaction / np.mean(values**2)))


def _within_seasons(record: Record, values: Array) -> Array:
    cell = np.unique(record.season[record.trial] * record.terms + record.term, return_inverse=True)[1]
    values = values - (np.bincount(cell, values) / np.bincount(cell))[cell]
    return values - record.by_trial(values)[record.trial] if record.relative else values


def _first_loadings(record: Record, values: Array, number: int) -> Array:
    table = np.zeros((record.trials, record.terms))
    table[record.trial, record.term] = values
    axes = np.linalg.eigh(table @ table.T).eigenvectors
    scores = axes[:, ::-1][:, :number] * np.sqrt(record.trials)
    return np.asarray(table.T @ scores / np.maximum(record.uses, 1)[:, None])


def _ridge(
    group: Array, others: Array, doubt: Array, other: Array, values: Array, penalty: Array, groups: int = 0
) -> tuple[Array, Array]:
    """For each group, the coefficients (Σ (xx′ + doubt) + diag(penalty))⁻¹ Σ x y, and that inverse."""
    shape = (max(groups, group.max() + 1), len(others))
    number = others.shape[1]
    squares = (others[:, :, None] * others[:, None, :] + doubt).reshape(len(others), -1)
    information = (csr_array((np.ones(len(group)), (group, other)), shape) @ squares).reshape(-1, number, number)
    inverse = np.linalg.inv(information + np.diag(penalty))
    return np.einsum("nab,nb->na", inverse, csr_array((values, (group, other)), shape) @ others), inverse
