import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from recdom_db.model.codes import Difference
from recdom_db.stats.cluster.centroids import Centroids, compare

HALVES = [np.arange(6), np.arange(6, 12)]


def test_with_one_term_two_centroids_are_compared_by_students_t(profiles, rng):
    values = rng.normal(size=(12, 1))
    centroids = Centroids.of(profiles(values), HALVES)
    assert_allclose(centroids.values[:, 0], values.reshape(2, 6).mean(axis=1))
    assert_allclose(centroids.variances, values.reshape(2, 6).var(axis=1, ddof=1).mean() / 6)
    assert compare(centroids, 0, 1).p == pytest.approx(stats.ttest_ind(*values.reshape(2, 6)).pvalue)


@pytest.mark.parametrize(
    ("second", "kind"),
    [([0, 3, 6], Difference.UNCLEAR), ([0, 9, 18], Difference.SIZE), ([0, 8, 4], Difference.RANKING)],
)
def test_domains_differ_in_ranking_only_if_a_comparison_is_reversed(profiles, rng, second, kind):
    values = np.repeat([[0, 3, 6], second], 6, axis=0) + rng.normal(0, 0.5, (12, 3))
    assert compare(Centroids.of(profiles(values, True, 0.25), HALVES), 0, 1).kind == kind
