"""Heavy tails. Most sites are much alike and a few are not; most values are sound and a few are wild.

With α and P as in `equations`, α_c² / P_cc is the squared residual of cell c when it is left out, in standard errors.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.stats.series.forecast.equations import Solution
from recdom_db.stats.series.forecast.likeness import Component, Way
from recdom_db.stats.series.forecast.places import Places
from recdom_db.stats.series.forecast.posterior import Posterior

_SITE_SD = 1.0
"""Of the log of a site's own multiple of the variance between sites."""
_SITE_STEPS = 2
_CELL_DF = 6.0
_TRIAL_DF = 25.0
"""A cell's residual is taken to follow Student's t, about a variance for its trial that is itself unsure."""
_WILD = 3.0
"""Standard errors. A practice's failures are real, and money needs its mean, so only values beyond this count less."""
_LEAST_VARIANCE_LEFT = 0.5
"""However well a cell fits, it keeps this share of its variance."""


def with_heavy_tails(posterior: Posterior) -> Posterior:
    """The weights stay as they were fitted."""
    if posterior.solution.problem.record.sites_recur:
        for _ in range(_SITE_STEPS):
            posterior = _with_site_weights(posterior)
    solution = posterior.solution
    problem = solution.problem.with_(roughness=_roughness(posterior))
    return replace(posterior, solution=Solution(problem, solution.weights))


def _with_site_weights(posterior: Posterior) -> Posterior:
    """One scoring step on the log of each site's weight k.

    With h = k w, and q and p the sums of αα′ and of P over a term's cells at the site, the slope is Σ h (q − p) / 2 and
    the information Σ (h p)² / 2, each summed over the terms and joined by that of the prior.
    """
    solution = posterior.solution
    problem = solution.problem
    record = problem.record
    site_of_cell = record.site[record.trial]
    groups, group = np.unique(site_of_cell * record.terms + record.term, return_inverse=True)
    first, second = problem.pairs
    within = group[first] == group[second]
    q = np.bincount(group, solution.alpha) ** 2
    p = np.bincount(group[first[within]], solution.projection[within])
    site = groups // record.terms
    weights = np.ones(site.max() + 1)
    weights[record.site] = posterior.trials.site_weight
    h = posterior.weight_of(Way.SITE) * weights[site]
    slope = np.bincount(site, h * (q - p)) / 2 - np.log(weights) / _SITE_SD**2
    information = np.bincount(site, (h * p) ** 2) / 2 + 1 / _SITE_SD**2
    weights *= np.exp(np.clip(slope / information, -1, 1))
    trials = replace(posterior.trials, site_weight=weights[record.site])
    problem = problem.with_(kernels=_kernels_with(trials, posterior.components, problem.kernels))
    return Posterior(Solution(problem, solution.weights), posterior.components, trials)


def _kernels_with(trials: Places, components: Sequence[Component], kernels: Array) -> Array:
    both = zip(components, kernels, strict=True)
    return np.array([component.among(trials) if component.has(Way.SITE) else kernel for component, kernel in both])


def _roughness(posterior: Posterior) -> Array:
    """One step of EM for Student's t: a variance is multiplied by (ν + Σ r²) / (ν + n), for the trial and the cell."""
    solution = posterior.solution
    record = solution.problem.record
    precision = solution.projection[solution.problem.diagonal]
    is_checked = precision > 1e-6 / record.interaction
    squares = np.where(is_checked, solution.alpha**2 / np.where(is_checked, precision, 1), 1)
    of_trial = ((_TRIAL_DF + np.bincount(record.trial, squares)) / (_TRIAL_DF + record.sizes))[record.trial]
    multiple = (_CELL_DF * of_trial + squares) / (_CELL_DF + 1)
    if record.relative and not record.is_sample:
        multiple = np.maximum(squares / _WILD**2, 1)
    return np.asarray(
        (np.maximum(multiple, _LEAST_VARIANCE_LEFT) - 1) * (solution.noise + posterior.weight_of(Way.TRIAL))
    )
