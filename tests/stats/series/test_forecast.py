"""The forecast's algebra, against the same model written out as one dense covariance matrix."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize

from recdom_db.stats.series.forecast import fitting, pooling
from recdom_db.stats.series.forecast.equations import Problem, Solution
from recdom_db.stats.series.forecast.likeness import components_for
from recdom_db.stats.series.forecast.places import Places, smooth_features
from recdom_db.stats.series.forecast.posterior import Posterior
from recdom_db.stats.series.forecast.record import Record
from recdom_db.stats.series.forecast.reml import Priors, fit_weights
from recdom_db.stats.series.forecast.responses import Responses

TERMS = 5
FLAT = 1e7
"""A variance so large that a trial's level is as good as fixed."""


def series(rng, sites=7, seasons=3, sown=0.8):
    """A record with gaps and unequal errors, its trials' places, and the sites' with a new one last."""
    rain = rng.normal(size=sites + 1)
    places = Places.of(smooth_features(rain, rain[:-1])[:, None], rng.uniform(0, 5, (sites + 1, 2)))
    places = replace(places, site=np.append(np.arange(sites), -1), season=np.full(sites + 1, seasons))
    season, site = np.indices((seasons, sites)).reshape(2, -1)
    trial, term = np.nonzero((rng.random((len(site), TERMS)) < sown) | (np.arange(TERMS) < 2))
    lasting = rng.normal(size=TERMS) + rng.normal(0, 0.5, (sites, TERMS)) + np.outer(rain[:-1], rng.normal(size=TERMS))
    error = rng.uniform(0.1, 0.5, len(trial))
    value = rng.normal(20, 3, len(site))[trial] + lasting[site[trial], term] + rng.normal(0, np.sqrt(error + 0.2))
    record = Record(trial, term, value, error, np.arange(len(site)), site, np.full(len(site), -1), season, TERMS)
    return record, replace(places.take(site), season=season), places


@pytest.fixture(params=[0, 2], ids=["plain", "two responses"])
def model(request, rng):
    record, trials, places = series(rng)
    responses = Responses(rng.normal(size=(TERMS, request.param)), np.ones(request.param), 1.0)
    components = components_for(record, trials, bool(request.param))
    kernels = np.array([each.among(trials) for each in components])
    roughness = rng.uniform(0, 0.2, len(record.value))
    problem = Problem(
        record, kernels, responses.loadings, record.log_levels, np.ones(TERMS), roughness, np.zeros(TERMS)
    )
    return problem, Priors.of(record, components, responses), components, trials, places


def between_terms(problem, weights):
    """For each component, the covariance of the terms."""
    shared = np.einsum("jr,rc,kr->cjk", problem.loadings, weights.shared, problem.loadings)
    return shared + weights.own[:, None, None] * np.eye(TERMS)


def dense(problem, weights):
    """The scaled values, and their covariance."""
    record = problem.record
    trials, terms = np.ix_(record.trial, record.trial), np.ix_(record.term, record.term)
    scales = np.exp(weights.power * problem.log_levels)[record.trial]
    covariance = sum(
        k[trials] * w[terms] for k, w in zip(problem.kernels, between_terms(problem, weights), strict=True)
    )
    covariance += weights.merit * np.eye(TERMS)[terms] + FLAT * np.eye(record.trials)[trials]
    return record.value / scales, covariance + np.diag(weights.error * record.error / scales**2 + problem.roughness)


def dense_likelihood(problem, weights):
    values, covariance = dense(problem, weights)
    jacobian = weights.power * problem.log_levels @ (problem.record.sizes - 1)
    return -(np.linalg.slogdet(covariance).logabsdet + values @ np.linalg.solve(covariance, values)) / 2 - jacobian


def test_the_likelihood_changes_as_the_dense_one_does(model, rng):
    problem, priors, *_ = model
    both = [priors.weights(priors.means + rng.normal(0, 0.3, len(priors.means))) for _ in range(2)]
    found = np.diff([Solution(problem, each).log_likelihood for each in both])
    assert_allclose(found, np.diff([dense_likelihood(problem, each) for each in both]), atol=1e-3)


def test_the_weights_reach_the_top_that_a_general_optimiser_finds(model):
    problem, priors, *_ = model

    def height(vector):
        return Solution(problem, priors.weights(vector)).log_likelihood + priors.log_density(vector)

    bounds = [(None, None)] * (len(priors.means) - 1) + [(0, 1)]
    top = -minimize(lambda vector: -height(vector), priors.means, bounds=bounds, options={"maxiter": 30}).fun
    found = fit_weights(problem, priors).weights
    vector = np.append(np.log([*found.own, *found.shared.ravel(), found.merit, found.error]), found.power)
    assert height(priors.means) < top - 3
    assert height(vector) > top - 0.3


def test_means_and_variances_are_the_conditional_ones(model):
    problem, priors, components, trials, places = model
    record = problem.record
    weights = priors.weights(priors.means)
    posterior = Posterior(Solution(problem, weights), components, trials)
    # Rows are places × terms.
    prior = weights.merit * np.kron(np.ones((len(places), len(places))), np.eye(TERMS))
    crossed = weights.merit * np.kron(np.ones((len(places), len(trials))), np.eye(TERMS))
    for component, of_terms in zip(components, between_terms(problem, weights), strict=True):
        for part in component.lasting:
            among = part.between(places, places)
            np.fill_diagonal(among, part.own(places))
            prior += np.kron(among, of_terms)
            crossed += np.kron(part.between(places, trials), of_terms)
    crossed = crossed[:, record.trial * TERMS + record.term]
    values, covariance = dense(problem, weights)
    left = prior - crossed @ np.linalg.solve(covariance, crossed.T)
    baseline = np.array([0.5, 0.5, 0, 0, 0])
    gains = np.eye(TERMS) - baseline
    each_place = np.kron(np.eye(len(places)), gains)
    shares = np.linspace(0.05, 0.2, len(places))
    together = np.kron(shares, gains)
    terms = np.arange(TERMS)

    means = posterior.means(places, terms) @ gains.T
    assert_allclose(means.ravel(), each_place @ crossed @ np.linalg.solve(covariance, values), atol=1e-4)
    variances = posterior.variances(places, terms, baseline)
    assert_allclose(variances.ravel(), np.diag(each_place @ left @ each_place.T), atol=1e-4)
    of_mean = posterior.variances_of_mean(places, shares, terms, baseline)
    assert_allclose(of_mean, np.diag(together @ left @ together.T), atol=1e-4)


def test_pooled_sites_get_nearly_the_exact_forecast(rng, monkeypatch):
    record, trials, places = series(rng, sites=120, sown=1)
    monkeypatch.setattr(pooling, "_POOLED_TRIALS", 60)
    terms = np.arange(TERMS)
    baseline = np.full(TERMS, 1 / TERMS)

    fits = [fitting.fit_exactly(record, trials, Responses.none(record), 1), pooling.fit_pooled(record, trials, 1)]

    exact, pooled = (fit.means(places, terms) @ (np.eye(TERMS) - baseline).T for fit in fits)
    errors = [np.sqrt(fit.variances(places, terms, baseline)) for fit in fits]
    assert len(fits[1].pools.trials) == 60
    assert np.sqrt(np.mean((exact - pooled) ** 2)) < 0.5 * errors[0].mean()
    assert 1 < errors[1].mean() / errors[0].mean() < 1.25
