import numpy as np
import pytest
from numpy.testing import assert_allclose

from recdom_db.stats.trial.profiles import average_sed, contrast_profiles, on_terms, standard_errors

TREATMENT = np.arange(12)
SPLIT_PLOT_CONTRASTS = np.array(
    [
        (1 * (TREATMENT // 4 == 1) - (TREATMENT // 4 == 0)) / 4,
        (1 * (TREATMENT % 4 == 1) - (TREATMENT % 4 == 0)) / 3,
        1 * (TREATMENT == 4) - (TREATMENT == 0),
    ]
)


@pytest.fixture
def contrasts(frame):
    def build(fitted, weights):
        weights = np.array(weights, float)
        return contrast_profiles(fitted.summaries, lambda each: on_terms(weights, each), ["c"] * len(weights), frame)

    return build


# With lost plots lmerTest uses the observed information, and the df here come from the expected.
@pytest.mark.parametrize(("trial", "df_tolerance"), [("split", 1e-4), ("split_lost", 0.02)])
def test_split_plot_contrasts_get_their_own_error_and_df_as_in_r(reference, fit, contrasts, trial, df_tolerance):
    found, expected = contrasts(fit(reference("plots", trial)), SPLIT_PLOT_CONTRASTS), reference("contrasts", trial)
    se, df = standard_errors(found)
    assert_allclose(found.values[0], expected["estimate"], rtol=1e-5)
    assert_allclose(se[0], expected["se"], rtol=1e-5)
    assert_allclose(df[0], expected["df"], rtol=df_tolerance)


def test_a_contrast_across_confounded_sets_is_not_estimable(reference, fit, contrasts):
    same_blocks, other_blocks = [1, 0, 0, -1, 0, 0, 0, 0], [1, -1, 0, 0, 0, 0, 0, 0]
    found = contrasts(fit(reference("plots", "confounded")), [same_blocks, other_blocks])
    assert found.present.tolist() == [[True, False]]


def test_a_contrast_that_needs_an_absent_treatment_is_missing(fit, blocks, contrasts):
    found = contrasts(fit(blocks(2, 2), [1.0, 3.0, 2.0, 6.0]), [[-1, 1, 0], [-1, 0, 1]])
    assert_allclose(found.values, [[3, np.nan]])


def test_the_sed_of_balanced_incomplete_blocks_is_the_textbook_one(reference, fit):
    size, concurrence, treatments = 3, 1, 7
    expected = np.sqrt(2 * size * reference("anova", "incomplete")["ems"] / (concurrence * treatments))
    assert_allclose(average_sed(fit(reference("plots", "incomplete")).summaries[0]), expected)


def test_responses_are_the_means_less_the_level_of_the_trial(fit, blocks, responses):
    found = responses(fit(blocks(3, 1), [[1.0, 2.0, 6.0], [101.0, 102.0, 106.0]]))
    assert_allclose(found.values, [[-2, -1, 3]] * 2)
