"""How the stations vary together: as the forecast has it, and then as their own results say.

The forecast makes sites alike only by what is known of them. Two stations can be alike, and one can be noisy or blind
to merit, for reasons that nobody recorded. So L and W are fitted again with no structure, under inverse-Wishart priors
that are centred on the forecast's and are worth ν treatments. With J treatments, and M the sum of αα′ − P over them,
a step of EM is

    L ← (J L + L M L + ν L₀) / (J + ν),

and the same for W, with each treatment counted once a season. EM is slow to move a variance that is small beside the
error, and would meanwhile take a noisy station's passing differences for lasting ones. So each station also has its own
multiple φ of its error, which is found by scoring.
"""

from dataclasses import replace

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.stats.series.forecast.equations import Solution, Weights
from recdom_db.stats.series.forecast.fitting import problem_for
from recdom_db.stats.series.forecast.likeness import LASTING, Way, drift_likeness
from recdom_db.stats.series.forecast.places import Places
from recdom_db.stats.series.forecast.posterior import Posterior
from recdom_db.stats.series.forecast.record import Record
from recdom_db.stats.series.forecast.responses import Responses
from recdom_db.stats.series.forecast.sampling import RECENT_SEASONS, latest, within_reach
from recdom_db.stats.series.network.accuracy import Network

_PRIOR_TREATMENTS = 10.0
_STEPS = 30
_ERROR_SD = 0.4
"""Of the log of a station's φ, about the forecast's."""


def network_of(fit: Posterior, record: Record, places: Places, error: Array, targets: Array, seed: int) -> Network:
    """`places` are in a season to come, and `error` is that of a mean at each, on the scale of an average trial.

    The first place with a site's number is that site. Where sites do not recur, each season has new ones.
    """
    lasting, passing = _as_forecast(fit, places, record.sites_recur)
    multiples = np.full(len(places), fit.solution.weights.error)
    if record.sites_recur:
        recent = within_reach(_one_trial_a_season(latest(record, RECENT_SEASONS)), seed)
        sites, first = np.unique(places.site, return_index=True)
        recent = recent.of_trials(np.isin(recent.site, sites))
        rows = first[np.searchsorted(sites, np.unique(recent.site))]
        *own, multiples[rows] = _as_found(fit, recent, record, lasting[np.ix_(rows, rows)], passing[np.ix_(rows, rows)])
        lasting, passing = (
            _passed_on(prior, rows, found) for prior, found in zip((lasting, passing), own, strict=True)
        )
    # What is beyond the trials' own error is interaction, which more replicates would not lessen.
    passing = passing + np.diag(error * np.maximum(multiples - 1, 0))
    return Network(lasting, passing, error * np.minimum(multiples, 1), _drift(fit), targets)


def _drift(fit: Posterior) -> float:
    return float(fit.weights.sum(axis=0) @ [each.has(Way.DRIFT) for each in fit.components])


def _as_forecast(fit: Posterior, places: Places, sites_recur: bool) -> tuple[Array, Array]:
    """L₀ and W₀."""
    places = fit.weighed(places)
    lasting = np.full((len(places), len(places)), fit.solution.weights.merit)
    passing = np.zeros(lasting.shape)
    for component, weight in zip(fit.components, fit.weights.sum(axis=0), strict=True):
        for part in (each for each in component.parts if each.way is not Way.DRIFT):
            kernel = part.between(places, places)
            kernel[np.diag_indices(len(places))] = part.own(places)
            if part.way is Way.SITE and not sites_recur:
                kernel = np.diag(np.diag(kernel))
            (lasting if part.way in LASTING else passing)[:] += weight * kernel
    return lasting, passing


def _one_trial_a_season(record: Record) -> Record:
    """At each site, its largest."""
    order = np.argsort(-record.sizes, kind="stable")
    kept = order[np.unique((record.site * (record.season.max() + 1) + record.season)[order], return_index=True)[1]]
    return record.of_trials(np.isin(np.arange(record.trials), kept))


def _as_found(fit: Posterior, recent: Record, whole: Record, lasting: Array, passing: Array) -> tuple[Array, ...]:
    """L, W and each φ."""
    site = np.unique(recent.site, return_inverse=True)[1]
    at_site = (site[:, None] == np.arange(len(lasting))).astype(float)
    same_season = recent.season[:, None] == recent.season
    drift = drift_likeness(recent.season[:, None] - recent.season)
    problem = problem_for(recent, whole, np.zeros(0), Responses.none(whole))
    # L has the merit in it. What is left here is only the more that a control has.
    problem = replace(problem, merit_scales=problem.merit_scales - 1)
    known = fit.solution.weights
    weights = Weights(np.array([1, 1, _drift(fit)]), np.zeros((0, 3)), known.merit, known.error, known.power)
    treatments = len(np.unique(recent.term))
    in_seasons = len(np.unique(recent.season[recent.trial] * recent.terms + recent.term))
    priors = (lasting, passing)
    noise = known.error * recent.error / np.exp(2 * known.power * problem.log_levels)[recent.trial]
    logs = np.zeros(len(lasting))
    for _ in range(_STEPS):
        kernels = np.array([lasting[np.ix_(site, site)], same_season * passing[np.ix_(site, site)], drift])
        problem = problem.with_(kernels=kernels, roughness=noise * np.expm1(logs)[site[recent.trial]])
        solution = Solution(problem, weights)
        logs = _scoring_step(solution, logs, site[recent.trial])
        excess = solution.excess_by_trials
        lasting = _step(lasting, at_site.T @ excess @ at_site, treatments, priors[0])
        passing = _step(passing, at_site.T @ (same_season * excess) @ at_site, in_seasons, priors[1])
    return lasting, passing, known.error * np.exp(logs)


def _scoring_step(solution: Solution, logs: Array, station: Array) -> Array:
    """With v a cell's error variance, the slope is Σ v (α² − P) / 2 and the information Σ (v P)² / 2."""
    own = solution.problem.diagonal
    variances = solution.noise + solution.problem.roughness
    slope = np.bincount(station, variances * solution.excess[own]) / 2 - logs / _ERROR_SD**2
    information = np.bincount(station, (variances * solution.projection[own]) ** 2) / 2 + 1 / _ERROR_SD**2
    return np.asarray(logs + np.clip(slope / information / 2, -1, 1))


def _step(covariance: Array, excess: Array, count: int, prior: Array) -> Array:
    total = count * covariance + covariance @ excess @ covariance + _PRIOR_TREATMENTS * prior
    return np.asarray((total + total.T) / 2 / (count + _PRIOR_TREATMENTS))


def _passed_on(prior: Array, rows: Array, found: Array) -> Array:
    """To every place, by its regression B on these rows: the prior + B (found − their prior) B′."""
    own = prior[np.ix_(rows, rows)]
    regression = prior[:, rows] @ np.linalg.pinv(own, hermitian=True)
    return np.asarray(prior + regression @ (found - own) @ regression.T)
