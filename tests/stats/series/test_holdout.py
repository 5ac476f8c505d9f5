import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from recdom_db.stats.series.holdout import chance_of_benefit, error_ratio, mean_gain, mean_squares, outcome

GAP = np.nan


def test_a_trials_level_is_no_part_of_its_error():
    errors = np.array([[11, 12, 16], [1, GAP, 5], [GAP, GAP, 3]])
    assert_allclose(mean_squares(errors, relative=True), [np.var([1, 2, 6]), 4, GAP])


def test_a_trial_is_scored_on_the_best_expected_of_what_it_had():
    observed = np.array([[1, 2, 3], [4, 5, GAP], [GAP, 8, GAP]])
    assert_allclose(outcome(observed, np.tile([0.2, 0.1, 0.9], (3, 1))), [3, 4, GAP])


def test_the_chance_of_a_benefit_is_a_one_sided_t_test(rng):
    gains = rng.normal(0.2, 1, 15)
    assert chance_of_benefit(gains) == pytest.approx(stats.ttest_1samp(gains, 0, alternative="less").pvalue)


def test_where_seasons_disagree_the_interval_is_students_on_their_means(rng):
    gains = rng.normal(0, 0.1, (4, 10)) + np.array([[0], [1], [3], [2]])
    found = mean_gain(list(gains))
    assert_allclose([found.low, found.high], stats.ttest_1samp(gains.mean(axis=1), 0).confidence_interval())


def test_domains_that_do_not_help_seldom_seem_to(rng):
    ratios = [error_ratio(list(errors)) for errors in rng.chisquare(5, (500, 3, 2, 12))]
    assert np.mean([each.high < 1 for each in ratios]) <= 0.025
    assert np.median([each.value for each in ratios]) == pytest.approx(1, abs=0.03)
