import numpy as np
import pytest
from numpy.testing import assert_allclose

from recdom_db.stats.distance.additive import levelled, two_way


@pytest.mark.parametrize("shape", [(9, 5), (5, 9)])
def test_a_table_with_gaps_gets_its_weighted_least_squares_fit(rng, shape):
    values, weights = np.where(rng.random(shape) < 0.25, np.nan, rng.normal(size=shape)), rng.uniform(1, 4, shape)
    row, column = np.nonzero(~np.isnan(values))
    model, root = np.hstack([np.eye(shape[0])[row], np.eye(shape[1])[column]]), np.sqrt(weights[row, column])
    expected = model @ np.linalg.lstsq(model * root[:, None], values[row, column] * root)[0]
    levels, effects = two_way(values, weights)
    assert_allclose(levels[row] + effects[column], expected)


def test_sites_that_respond_alike_do_not_differ_by_which_treatments_they_had(profiles):
    found = levelled(profiles([[1, 2, 3, np.nan], [np.nan, 12, 13, 19], [21, 22, 23, 29]], relative=True))
    assert_allclose(np.nanmax(found, axis=0), np.nanmin(found, axis=0))
