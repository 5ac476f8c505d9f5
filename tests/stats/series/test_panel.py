import numpy as np
import pytest

GAP = np.nan


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([[[1, 2, 4]]], False),
        ([[[5, 5, 5], [7, 7, 7]]], False),
        ([[[1.1, 2.2, 4.3], [11.1, 12.2, 14.3]]], False),
        ([[[1, 2, 4]], [[1, 3, 4]]], True),
    ],
)
def test_interaction_needs_two_trials_that_respond_differently(panel, values, expected):
    assert panel(values).shows_interaction == expected


@pytest.mark.parametrize(("second", "df"), [([1, 3, 4, 9], 3), ([1, 3, GAP, GAP], 1)])
def test_seasons_are_compared_on_one_df_less_than_the_treatments_that_they_share(panel, second, df):
    assert panel([[[1, 2, 4, 8]], [second]]).season_df == df
