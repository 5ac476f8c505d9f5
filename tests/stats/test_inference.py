import numpy as np
from numpy.testing import assert_allclose
from scipy.stats import false_discovery_control

from recdom_db.stats.inference import LEVEL, discoveries, holm, t_critical, two_sided_p


def test_holm_steps_down_and_does_not_count_untested_cases():
    assert_allclose(holm(np.array([0.04, np.nan, 0.01, 0.03, 0.9])), [3 * 0.03, np.nan, 4 * 0.01, 3 * 0.03, 0.9])


def test_discoveries_among_the_smallest_p_values_are_those_among_all(rng):
    p = np.sort(rng.random(200) ** 3)
    expected = false_discovery_control(p) <= 0.05
    assert 0 < expected.sum() < 120
    assert discoveries(p[:120], 200, 0.05).tolist() == expected[:120].tolist()


def test_critical_values_are_those_of_the_printed_tables():
    assert_allclose(t_critical(np.array([1, 15, np.inf])), [12.706, 2.131, 1.960], atol=5e-4)


def test_a_critical_value_of_either_sign_has_the_level_as_its_p():
    assert_allclose(two_sided_p(np.array([-1, 1]) * t_critical(7), 7), LEVEL)
