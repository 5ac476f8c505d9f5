import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from recdom_db.stats.cluster.agreement import adjusted_rand, moved


def test_the_adjusted_rand_index_agrees_with_scikit_learn(rng):
    for first, second in [*rng.integers(4, size=(10, 2, 15)), np.zeros((2, 5), int)]:
        assert adjusted_rand(first, second) == pytest.approx(adjusted_rand_score(first, second))


def test_only_sites_that_change_company_count_as_moved():
    assert np.flatnonzero(moved(np.array([0, 0, 0, 1, 1, 1]), np.array([7, 7, 2, 2, 2, 2]))).tolist() == [2]
