import numpy as np
import pytest
from numpy.testing import assert_allclose

from recdom_db.stats.trial.screening import outliers, scale_ratios, similar_names, studentised, two_scales


@pytest.mark.parametrize("trial", ["randomised", "complete", "incomplete", "augmented", "lattice", "split_lost"])
def test_studentised_residuals_match_r(reference, fit, trial):
    fitted = fit(reference("plots", trial))
    expected = reference("residuals", trial).reindex(reference("plots", trial).index)["t"].fillna(0).to_numpy()
    assert_allclose(studentised(fitted)[0], expected[fitted.rows], atol=1e-7)


@pytest.mark.parametrize(("treatments", "count"), [(4, 2), (6, 3), (20, 4)])
def test_sound_experiments_seldom_have_any_outlier(fit, blocks, rng, treatments, count):
    layout, experiments = blocks(treatments, count), rng.normal(30, 1, (300, 10, treatments * count))
    assert np.mean([bool(outliers([fit(layout, values)], values.ravel())) for values in experiments]) < 0.045


def test_a_slipped_decimal_is_found_with_what_the_other_plots_predict(fit, blocks, rng):
    values = rng.normal(30, 1, (3, 6))
    values[1, 2] = 0
    yates = (3 * values[1].sum() + 6 * values[:, 2].sum() - values.sum()) / (2 * 5)
    values[1, 2] = 300
    (found,) = outliers([fit(blocks(6, 3), values.ravel())], values.ravel())
    assert (found.row, found.twin, found.expected) == (8, -1, pytest.approx(yates))


def test_with_two_blocks_the_other_plot_of_the_treatment_is_suspect_too(fit, blocks, rng):
    values = rng.normal(30, 1, 16)
    values[3] *= 10
    (found,) = outliers([fit(blocks(8, 2), values)], values)
    assert (found.row, found.twin) == (3, 11)


def test_a_trial_in_another_unit_stands_out_and_a_poor_one_does_not():
    assert np.isfinite(scale_ratios(np.array([4.0, 5.0, 1.5, 4500.0, 3.0]))).tolist() == [0, 0, 0, 1, 0]


def test_two_scales_are_found_only_where_classes_do_not_overlap():
    means = np.array([2.0, 3.0, 4.0, 8.0, 9.0, 12.0])
    high, ratio = two_scales(means, np.array([0, 0, 0, 1, 1, 1]))
    assert (high.tolist(), ratio) == ([False, True], 3)
    assert two_scales(means, np.array([0, 1, 0, 1, 0, 1])) is None


@pytest.mark.parametrize("names", [("Peña", "pena"), ("Farm 07", "FARM7"), ("Ipiales", "Ipialles")])
def test_two_spellings_of_a_name_are_paired(names):
    assert [pair[:2] for pair in similar_names(names)] == [(0, 1)]


@pytest.mark.parametrize("names", [("+N", "-N"), ("1.10", "11.0"), ("Variety 1", "Variety 11"), ("T1", "T2")])
def test_names_that_differ_in_meaning_are_not_paired(names):
    assert similar_names(names) == []
