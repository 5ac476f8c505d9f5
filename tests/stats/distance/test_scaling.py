import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import zscore

from recdom_db.model.errors import RecdomError
from recdom_db.model.options import DistanceOptions
from recdom_db.stats.distance.scaling import scaled

VALUES = np.array([[2.0, 30, 5], [4, 10, 9], [9, 20, 8], [3, 70, 2]])


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"transform": "log"}, np.log(VALUES + 1)),
        ({"transform": "cuberoot"}, VALUES ** (1 / 3)),
        ({"standardise": "site"}, zscore(VALUES, 1, ddof=1)),
        ({"standardise": "both"}, zscore(zscore(VALUES, 0, ddof=1), 1, ddof=1)),
        ({"transform": "sqrt", "standardise": "variable"}, zscore(VALUES**0.5, 0, ddof=1)),
    ],
)
def test_values_are_transformed_and_then_standardised(profiles, options, expected):
    assert_allclose(scaled(profiles(VALUES), DistanceOptions(**options)).values, expected)


def test_attributes_are_standardised_before_their_squares_are_added(profiles):
    found = scaled(profiles(VALUES, variable=np.arange(3)), DistanceOptions(metric="euclidean"))
    assert_allclose(found.values, zscore(VALUES, 0, ddof=1))


def test_the_root_of_negative_values_is_refused(profiles):
    with pytest.raises(RecdomError, match="cuberoot"):
        scaled(profiles(-VALUES), DistanceOptions(transform="sqrt"))
