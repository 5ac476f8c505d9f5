import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from recdom_db.stats.series.holdout import error_ratio, folds, mean_gain, score
from recdom_db.stats.series.prediction import Components, Prediction


def prediction(means):
    means = np.array(means, float)
    return Prediction(means, means * 0, means * 0, np.ones(len(means)), Components(0.7, 0.0, 0.3, 0.5, 1.5))


@pytest.mark.parametrize("seasons", [2, 20, 53])
def test_every_season_is_held_out_once(seasons):
    assert sorted(season for fold in folds(seasons) for season in fold) == list(range(seasons))


def test_a_trial_is_scored_against_other_sites_only(profiles, rng):
    sites, domains = np.array([0, 0, 1, 2, 3, 4, 5]), np.array([0, 0, 0, 0, 1, 1, -1])
    season = profiles(rng.normal(size=(7, 3)), True, sites=sites)
    by_domain, blanket = prediction([[1, 0, -1], [-1, 0, 1]]), prediction([[-0.1, 0.2, -0.1]])

    found = score(season, np.arange(3), domains, by_domain, blanket, np.ones(3))

    for trial, (own, site, domain) in enumerate(zip(season.values, sites, domains, strict=True)):
        overall, neighbours = (
            season.values[sites != site].mean(axis=0),
            season.values[(sites != site) & (domains == domain)],
        )
        shrunk = overall + (neighbours - overall).sum(axis=0) / (len(neighbours) + 2)
        advised = (by_domain if domain >= 0 else blanket).means[domain]
        assert_allclose(found.errors[:, trial], [((own - each) ** 2).sum() for each in (shrunk, overall)])
        assert found.forecast_errors[0, trial] == pytest.approx(((own - advised) ** 2).sum())
        assert found.gains[trial] == pytest.approx(own[advised.argmax()] - own[1])


def test_where_seasons_disagree_the_interval_is_students_on_their_means(rng):
    gains = rng.normal(0, 0.1, (4, 10)) + np.array([[0], [1], [3], [2]])
    found = mean_gain(list(gains))
    assert_allclose([found.low, found.high], stats.ttest_1samp(gains.mean(axis=1), 0).confidence_interval())


def test_domains_that_do_not_help_seldom_seem_to(rng):
    ratios = [error_ratio(list(errors)) for errors in rng.chisquare(5, (500, 3, 2, 12))]
    assert np.mean([each.high < 1 for each in ratios]) <= 0.025
    assert np.median([each.value for each in ratios]) == pytest.approx(1, abs=0.03)
