"""From a record to a posterior, by the most exact way that is quick."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from recdom_db.model.arrays import Array
from recdom_db.stats.series.forecast.equations import Problem, Solution
from recdom_db.stats.series.forecast.likeness import Component, components_for, site_component
from recdom_db.stats.series.forecast.outliers import with_heavy_tails
from recdom_db.stats.series.forecast.places import Places
from recdom_db.stats.series.forecast.posterior import Posterior
from recdom_db.stats.series.forecast.record import Record
from recdom_db.stats.series.forecast.reml import Priors, fit_weights, site_doubts
from recdom_db.stats.series.forecast.responses import Responses
from recdom_db.stats.series.forecast.sampling import sample_of

QUICK_TRIALS = 400
_QUICK_PAIRS = 600_000
"""Up to these sizes the weights come from all the data. Past them, they come from a sample."""
EXACT_TRIALS = 800
EXACT_PAIRS = 5_000_000
"""Up to these sizes the posterior is exact. Past them, sites are pooled."""
FEW_TERMS = 16
"""So few treatments are mostly practices or rates, which move together."""
_RESPONSE_PAIRS = 1_500_000
_SAMPLED_PAIRS = 400_000
_UNSHRUNK = 100.0
"""A multiple of the variance of the merits that leaves them as they are."""
_FAR = 3.0
"""In standard deviations of the merits, which are taken to be at least half of that of the interaction."""
_BY_CHANCE = 0.005
"""Among many varieties it must be further: only so often is the best of them that far ahead by chance."""
_TREND_SD = 0.2
"""How much better a season's new entries may be than the last season's, in standard deviations of the interaction."""


def is_quick(record: Record) -> bool:
    return record.trials <= QUICK_TRIALS and record.pairs <= _QUICK_PAIRS


def has_room_for_responses(record: Record) -> bool:
    """Each one multiplies the work. Past the quick size only few treatments, which gain most by them, get them."""
    are_few = int(np.count_nonzero(record.uses)) <= FEW_TERMS and record.pairs <= _RESPONSE_PAIRS
    return is_quick(record) or (are_few and is_exact(record))


def is_exact(record: Record) -> bool:
    return record.trials <= EXACT_TRIALS and record.pairs <= EXACT_PAIRS


def fit_exactly(record: Record, trials: Places, responses: Responses, seed: int) -> Posterior:
    components = components_for(record, trials, bool(len(responses.variances)))
    priors = Priors.of(record, components, responses)
    posterior = solved(record, trials, components, priors, responses, seed)
    doubts = site_doubts(posterior.solution, site_component(components)) if record.sites_recur else 0.0
    return replace(with_heavy_tails(posterior) if record.terms > 1 else posterior, doubts=doubts)


def solved(
    record: Record, trials: Places, components: Sequence[Component], priors: Priors, responses: Responses, seed: int
) -> Posterior:
    problem = problem_for(record, record, _kernels(components, trials), responses)
    if is_quick(record):
        return Posterior(fit_weights(problem, priors), components, trials)
    weights = fit_sample(record, trials, components, priors, responses, seed).solution.weights
    return Posterior(Solution(problem, weights), components, trials)


def fit_sample(
    record: Record, trials: Places, components: Sequence[Component], priors: Priors, responses: Responses, seed: int
) -> Posterior:
    sample = sample_of(record, QUICK_TRIALS, _SAMPLED_PAIRS, seed)
    own = trials.take(np.searchsorted(record.unit, sample.unit))
    problem = problem_for(sample, record, _kernels(components, own), responses)
    return Posterior(fit_weights(problem, priors), components, own)


def _kernels(components: Sequence[Component], trials: Places) -> Array:
    return np.array([component.among(trials) for component in components])


def _are_unshrunk(record: Record) -> Array:
    """All practices and rates; and among varieties, one that is widely sown and far from the rest, as a control is."""
    is_common = 2 * record.uses >= record.trials
    if not record.is_sample or not is_common.any():
        return np.full(record.terms, not record.is_sample)
    effects = record.additive.effects
    apart = np.abs(effects - np.median(effects[record.uses > 0]))
    # 1.48 times the median absolute deviation is a standard deviation that the odd one out cannot inflate.
    spread = max(1.48 * np.median(apart[record.uses > 0]), np.sqrt(record.interaction) / 2)
    return np.asarray(is_common & (apart > max(_FAR, -ndtri(_BY_CHANCE / np.count_nonzero(record.uses))) * spread))


def problem_for(part: Record, whole: Record, kernels: Array, responses: Responses) -> Problem:
    """For a part of the whole record, or for all of it."""
    newness = whole.first_seasons - whole.first_seasons[whole.term].mean()
    return Problem(
        record=part,
        kernels=kernels,
        loadings=responses.loadings,
        log_levels=whole.log_levels[np.searchsorted(whole.unit, part.unit)],
        merit_scales=np.where(_are_unshrunk(whole), _UNSHRUNK, 1.0),
        roughness=np.zeros(len(part.value)),
        trend=newness * _TREND_SD * np.sqrt(whole.interaction) * whole.is_sample,
    )
