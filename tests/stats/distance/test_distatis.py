import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist, pdist

from recdom_db.stats.distance.distatis import distatis


def table(points, rows=slice(None)):
    return np.arange(len(points))[rows], cdist(points[rows], points[rows], "sqeuclidean")


def cross_products(points):
    centred = points - points.mean(axis=0)
    return centred @ centred.T / np.linalg.norm(centred, 2) ** 2


def rv(a, b):
    return np.trace(a.T @ b) / np.sqrt(np.trace(a.T @ a) * np.trace(b.T @ b))


def test_rv_weights_and_scores_follow_the_published_formulas(rng):
    seasons = rng.normal(size=(7, 4)) + rng.normal(0, 0.6, (4, 7, 4))
    products = [cross_products(points) for points in seasons]
    between = np.array([[rv(a, b) for b in products] for a in products])
    first = np.linalg.svd(between)[0][:, 0]
    axes, sizes, _ = np.linalg.svd(np.tensordot(first / first.sum(), products, 1))

    found = distatis([table(points) for points in seasons], 7)

    assert_allclose(found.rv, between)
    assert_allclose(found.weights, first / first.sum())
    assert_allclose(found.eigenvalues, sizes[:6])
    assert_allclose(np.abs(found.scores), np.abs(axes * np.sqrt(sizes))[:, :3])
    assert_allclose(found.partial, products @ found.scores / sizes[:3])
    assert_allclose(found.contributions, axes[:, :3] ** 2)


def test_an_odd_season_gets_the_least_weight_in_any_unit(rng):
    seasons = rng.normal(size=(10, 3)) + rng.normal(0, 0.2, (4, 10, 3))
    seasons[2] = rng.normal(0, 1000, (10, 3))
    assert distatis([table(points) for points in seasons], 10).weights.argmin() == 2


def test_with_missing_sites_rv_is_taken_on_those_shared(rng):
    first, second = rng.normal(size=(2, 9, 3))
    found = distatis([table(first, slice(7)), table(second, slice(2, 9))], 9)
    assert found.shared[0, 1] == 5
    assert found.rv[0, 1] == pytest.approx(rv(cross_products(first[2:7]), cross_products(second[2:7])))
    assert np.isnan(found.partial[0, :, 0]).tolist() == [False] * 7 + [True] * 2


def test_the_compromise_recovers_a_configuration_from_seasons_that_each_lack_a_third_of_it(rng):
    points = rng.normal(size=(15, 2))
    seasons = [table(points + rng.normal(0, 0.1, (15, 2)), np.sort(rng.permutation(15)[:10])) for _ in range(8)]
    assert np.corrcoef(pdist(distatis(seasons, 15).scores[:, :2]), pdist(points))[0, 1] > 0.95


def test_a_site_that_wanders_has_the_widest_region(rng):
    seasons = rng.normal(size=(10, 2)) + rng.normal(0, 0.05, (6, 10, 2))
    seasons[:, 4] += rng.normal(0, 0.7, (6, 2))
    assert distatis([table(points) for points in seasons], 10).regions(seed=1)[:, 0].argmax() == 4
