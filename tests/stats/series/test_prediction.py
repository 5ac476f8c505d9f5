import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from recdom_db.stats.series.panel import Panel
from recdom_db.stats.series.prediction import Components, Prediction, placement, predict, variance_components

SD = {"domain": 0.7, "season": 0.5, "domain_season": 0.5, "site": 0.6, "residual": 0.8}


def series(rng, seasons=4, sites=12, treatments=6, domains=1, replaced=0):
    """Simulated seasons × sites × treatments, each trial's domain, and each domain's true means.

    The first treatment is a lasting check, and so many of the others are `replaced` each season.
    """
    terms, domain = treatments + replaced * (seasons - 1), np.arange(sites) % domains
    truth = rng.normal(size=terms) + rng.normal(0, SD["domain"], (domains, terms))
    values = (
        truth[domain]
        + rng.normal(0, SD["season"], (seasons, 1, terms))
        + rng.normal(0, SD["domain_season"], (seasons, domains, terms))[:, domain]
        + rng.normal(0, SD["site"], (sites, terms))
        + rng.normal(0, SD["residual"], (seasons, sites, terms))
    )
    for season, own in enumerate(values):
        own[:, 1 : 1 + replaced * season] = own[:, treatments + replaced * season :] = np.nan
    return values, np.tile(domain, seasons), truth


@pytest.mark.parametrize("replaced", [0, 8])
def test_variance_components_are_estimated_without_bias(panel, rng, replaced):
    drawn = (series(rng, treatments=20, domains=3, replaced=replaced) for _ in range(200))
    found = [variance_components(panel(values), domains) for values, domains, _ in drawn]
    for name, sd in SD.items():
        assert np.mean([getattr(each, name) for each in found]) == pytest.approx(sd**2, rel=0.1), name


def test_in_a_balanced_series_the_components_are_those_of_the_mean_squares(panel, rng):
    values, domains, _ = series(rng, seasons=5, sites=8, treatments=10)
    values -= values.mean(axis=2, keepdims=True)
    values -= values.mean(axis=(0, 1))
    by_season, by_site = values.mean(axis=1, keepdims=True), values.mean(axis=0)
    residual = ((values - by_season - by_site) ** 2).sum() / (4 * 7 * 9)
    season, site = 8 * (by_season**2).sum() / (4 * 9), 5 * (by_site**2).sum() / (7 * 9)
    found = variance_components(panel(values), domains)
    assert_allclose(
        [found.residual, found.season, found.site], [residual, (season - residual) / 8, (site - residual) / 5]
    )


def test_the_predictor_solves_the_mixed_model(profiles, rng):
    values, domains, _ = series(rng, sites=7, domains=2)
    found = predict(Panel.of([profiles(season) for season in values]), domains)
    parts, (season, site) = found.components, np.indices((4, 7)).reshape(2, -1)
    in_domain, in_season, at_site = (codes[:, None] == codes for codes in (domains, season, site))
    covariance = parts.domain * in_domain + parts.season * in_season + parts.domain_season * (in_domain & in_season)
    inverse = np.linalg.inv(covariance + parts.site * at_site + parts.residual * np.eye(28))
    general = inverse.sum(axis=0) @ values.reshape(28, -1) / inverse.sum()
    expected = general + parts.domain * np.eye(2)[:, domains] @ inverse @ (values.reshape(28, -1) - general)
    assert parts.domain > 0
    assert_allclose(found.means, expected)


def test_shrunken_means_beat_both_plain_means_and_ignoring_the_domains(panel, rng):
    errors = np.zeros(3)
    for _ in range(60):
        values, domains, truth = series(rng, seasons=2, sites=12, treatments=12, domains=4)
        plain = values.reshape(-1, 4, 12).mean(axis=0)
        guesses = predict(panel(values), domains).means, plain, plain.mean(axis=0)
        errors += [(guess - truth).var(axis=1).mean() for guess in guesses]
    assert errors.argmin() == 0


@pytest.mark.parametrize(
    "design",
    [{}, {"domains": 3}, {"treatments": 15, "replaced": 5}, {"treatments": 15, "replaced": 12}],
    ids=["one domain", "three domains", "entries change", "entries change fast"],
)
def test_intervals_for_the_gain_over_the_check_cover_the_truth_even_for_the_winner(panel, rng, design):
    fixed, winner = [], []
    for _ in range(300):
        values, domains, truth = series(rng, **design)
        found, current = predict(panel(values), domains), np.flatnonzero(np.isfinite(values[-1, 0]))[1:]
        gains = found.means[0, current] - found.means[0, 0]
        margins = stats.t.ppf(0.975, found.df[0]) * np.sqrt(found.variances[0, current] + found.variances[0, 0])
        covered = np.abs(gains - (truth[0, current] - truth[0, 0])) < margins
        fixed.append(covered.mean())
        winner.append(covered[gains.argmax()])
    assert np.mean(fixed) == pytest.approx(0.95, abs=0.03)
    assert np.mean(winner) == pytest.approx(0.95, abs=0.04)


def test_a_change_of_unit_scales_the_prediction(panel, rng):
    values, domains, _ = series(rng, domains=2, replaced=2)
    plain, scaled = predict(panel(values), domains), predict(panel(values * 1000), domains)
    assert_allclose(scaled.means, plain.means * 1000)
    assert_allclose(scaled.variances, plain.variances * 1000**2)


def test_a_new_trial_is_placed_by_bayes_rule():
    means, shares, values = np.array([[0.0, 1.0], [2.0, 0.0]]), np.array([0.7, 0.3]), np.array([1.5, 0.4])
    prediction = Prediction(means, means * 0, means * 0 + 5, np.ones(2), Components(1, 0.2, 0.1, 0.3, 0.4))
    odds = shares * stats.norm.pdf(values, means).prod(axis=1)
    assert_allclose(placement(prediction, values, np.arange(2), False, shares), odds / odds.sum())
