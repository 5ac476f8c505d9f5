import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import zscore

from recdom_db.model.choices import Transform
from recdom_db.model.errors import RecdomError
from recdom_db.model.refusals import Why
from recdom_db.stats.distance.measure import Measure
from recdom_db.stats.distance.scaling import scaled, term_weights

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
    assert_allclose(scaled(profiles(VALUES), Measure(**options)).values, expected)


def test_attributes_are_standardised_before_their_squares_are_added(profiles):
    found = scaled(profiles(VALUES, variable=np.arange(3)), Measure(metric="euclidean"))
    assert_allclose(found.values, zscore(VALUES, 0, ddof=1))


def test_the_root_of_negative_values_is_refused(profiles, refusal):
    found = refusal(scaled, profiles(-VALUES), Measure(transform=Transform.SQRT))
    assert found == (Why.TRANSFORM_NEEDS_POSITIVE, {"transform": Transform.SQRT})


def test_a_weight_goes_to_its_term_and_must_name_one(profiles):
    assert term_weights(profiles(VALUES), Measure(weights={"T1": 2})).tolist() == [1, 2, 1]
    with pytest.raises(RecdomError, match='no term "T9"'):
        term_weights(profiles(VALUES), Measure(weights={"T9": 2}))
