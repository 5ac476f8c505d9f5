import pytest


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
