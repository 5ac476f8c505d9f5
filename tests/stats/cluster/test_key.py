import numpy as np
import pytest
from scipy import stats

from recdom_db.stats.cluster.key import make_key, separation


def test_the_key_finds_the_attribute_that_decides_and_a_round_threshold(rng):
    rain = np.concatenate([rng.uniform(500, 760, 12), rng.uniform(840, 1200, 18)])
    key = make_key(np.column_stack([rng.normal(size=30), rain]), (rain > 800) * 1, seed=1)
    assert key.useful
    assert (key.accuracy, key.baseline) == (1, 18 / 30)
    assert [(each.column, each.threshold) for rule in key.rules for each in rule.conditions] == [(1, 800)] * 2
    assert [rule.confidence for rule in key.rules] == [13 / 14, 19 / 20]
    assert key.place(np.array([[0, 799], [np.nan, 800], [0, np.nan]])).tolist() == [0, 1, -1]


def test_a_key_can_take_two_steps(rng):
    def domains(values):
        return np.where(values[:, 0] < 0.4, 0, 1 + (values[:, 1] > 0.5))

    known, new = rng.random((2, 150, 3))
    key = make_key(known, domains(known), seed=1)
    assert np.mean(np.array([rule.domain for rule in key.rules])[key.place(new)] == domains(new)) > 0.95


def test_attributes_that_predict_nothing_seldom_give_a_key(rng):
    keys = [make_key(rng.normal(size=(24, 4)), np.arange(24) % 2, seed=1) for _ in range(25)]
    assert sum(key.useful for key in keys) <= 3
    assert np.mean([key.accuracy for key in keys]) == pytest.approx(0.5, abs=0.07)


def test_too_few_sites_give_no_key():
    assert make_key(np.arange(6.0)[:, None], np.repeat([0, 1], 3), seed=1) is None


def test_a_measurement_is_tested_by_one_way_anova(rng):
    values = rng.normal([[0], [1], [1]], 1, (3, 6))
    share = values.mean(axis=1).var() / values.var()
    found = separation(values.reshape(-1, 1), np.repeat(np.arange(3), 6))
    assert found == pytest.approx((share, stats.f_oneway(*values).pvalue))


def test_a_category_is_tested_by_chi_square(rng):
    soil, domains = rng.integers(3, size=(2, 40))
    table = stats.contingency.crosstab(soil, domains).count
    expected = stats.contingency.association(table) ** 2, stats.chi2_contingency(table).pvalue
    assert separation(np.eye(3)[soil], domains) == pytest.approx(expected)
