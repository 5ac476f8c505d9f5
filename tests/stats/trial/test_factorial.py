from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose

from recdom_db.stats.trial.factorial import Factorial, Rates, common_rates, main_effects, numeric_levels
from recdom_db.stats.trial.profiles import contrast_profiles, standard_errors

CUBE = dict(zip("ABC", zip(*product("01", repeat=3), strict=True), strict=True))


def effects(factorial, fitted):
    (summary,) = fitted.summaries
    return factorial.weights(summary) @ summary.estimates[0]


def test_effects_of_a_confounded_factorial_match_r(reference, fit, frame):
    factorial, fitted = Factorial(CUBE, {}, np.arange(8)), fit(reference("plots", "confounded"))
    found, expected = (
        contrast_profiles(fitted.summaries, factorial.weights, factorial.names, frame),
        reference("effects"),
    )
    assert factorial.names == [name.replace(":", " × ") for name in expected["effect"]]
    assert_allclose(found.values[0], expected["estimate"])
    assert_allclose(standard_errors(found)[0][0], expected["se"])


def test_an_interaction_confounded_with_blocks_is_not_estimable(fit):
    factorial = Factorial({"A": list("0011"), "B": list("0101")}, {}, np.arange(4))
    fitted = fit({"treatment": [0, 1, 2, 3], "block": [0, 1, 1, 0]}, [1.0, 53.0, 55.0, 7.0])
    assert_allclose(effects(factorial, fitted), [4, 2, np.nan])


@pytest.mark.parametrize("sown", [[0, 2, 4], [0, 1, 3, 5]])
def test_sites_with_different_rates_give_the_same_effects_of_one_curve(fit, sown):
    def curve(rate):
        return 2 + 0.05 * rate - 0.0002 * rate**2

    rates = np.array([0, 40, 60, 90, 120, 150])
    factorial = Factorial({"N": rates.astype(str)}, {"N": Rates(0, 120, curved=True)}, np.arange(6))
    expected = curve(120) - curve(0), curve(60) - (curve(0) + curve(120)) / 2
    assert_allclose(effects(factorial, fit({"treatment": sown}, curve(rates[sown]))), expected)


def test_rates_are_compared_over_the_range_that_every_trial_covers(fit):
    summaries = [fit({"treatment": sown}, [1.0, 2.0, 4.0]).summaries[0] for sown in ([0, 2, 3], [1, 2, 4])]
    assert common_rates(np.array([0.0, 30, 60, 120, 150]), summaries) == Rates(30, 120, curved=True)


def test_level_codes_are_not_taken_for_rates():
    assert numeric_levels(["1", "2", "3"]) is None
    assert numeric_levels(["0", "60", "120"]).tolist() == [0, 60, 120]


def test_the_size_of_a_factors_effects_does_not_depend_on_the_order_of_its_levels(fit, blocks):
    fitted = fit(blocks(4, 1), values := np.array([3.0, 9.0, 4.0, 5.0]))
    for levels in ("abcd", "cadb"):
        found = effects(Factorial({"V": list(levels)}, {}, np.arange(4)), fitted)
        assert (found**2).sum() == pytest.approx(4 * values.var())


def test_satellites_enter_only_their_own_contrast(fit, blocks):
    factorial = Factorial({"A": ["0", "1", ""]}, {}, np.arange(3))
    assert_allclose(effects(factorial, fit(blocks(3, 1), [4.0, 6.0, 1.0])), [5 - 1, 6 - 4])


@pytest.mark.parametrize("replicates", [1, 2])
def test_the_pooled_error_of_a_cube_is_its_three_factor_interaction(fit, blocks, rng, replicates):
    values, signs = rng.normal(size=8 * replicates), np.prod(list(product([-1, 1], repeat=3)) * replicates, axis=1)
    ems, df = Factorial(CUBE, {}, np.arange(8)).pooled_error(fit(blocks(8, replicates), values).summaries[0])
    assert df == 1
    assert_allclose(ems, (signs @ values) ** 2 / len(values))


def test_main_effects_are_told_from_interactions_however_written():
    assert main_effects(["A", "B", "N", "AB", "AxN", "B × N", "N curvature", "F-S"]) == ["A", "B", "N"]
