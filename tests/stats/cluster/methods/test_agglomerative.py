from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.cluster.hierarchy import cophenet
from scipy.spatial.distance import pdist
from scipy.stats import entropy


def merges(tree):
    """The two sets of rows that each step joins, and its height."""
    nodes = [frozenset([leaf]) for leaf in range(len(tree) + 1)]
    for a, b, height, _ in tree:
        nodes.append(nodes[int(a)] | nodes[int(b)])
        yield nodes[int(a)], nodes[int(b)], height


def assert_each_merge_is_the_cheapest(tree, cost):
    groups = {frozenset([leaf]) for leaf in range(len(tree) + 1)}
    for a, b, height in merges(tree):
        least = min(cost(list(one), list(other)) for one, other in combinations(groups, 2))
        assert_allclose([height, cost(list(a), list(b))], least, atol=1e-8)
        groups = groups - {a, b} | {a | b}


@pytest.mark.parametrize(
    "method", ["single", "complete", "average", "weighted", "centroid", "median", "ward", "flexible"]
)
def test_every_pair_joins_at_the_height_that_r_gives(reference, profiles, group, method):
    assert_allclose(cophenet(group(profiles(reference("points")), method, k=2).tree), reference("trees")[method])


def test_flexible_with_a_beta_of_nought_is_the_weighted_linkage(reference, profiles, group):
    tree = group(profiles(reference("points")), "flexible", k=2, beta=0).tree
    assert_allclose(cophenet(tree), reference("trees")["weighted"])


def test_within_joins_the_pair_whose_union_has_the_least_mean_distance(profiles, group, rng):
    for points in rng.normal(size=(5, 12, 3)):
        tree = group(profiles(points), "within", k=2).tree
        assert_each_merge_is_the_cheapest(tree, lambda a, b, points=points: pdist(points[a + b], "sqeuclidean").mean())


def test_information_joins_the_pair_whose_union_gains_least_entropy(profiles, group, rng):
    survey = rng.integers(2, size=(10, 7))

    def content(rows):
        share = survey[rows].mean(axis=0)
        return len(rows) * entropy([share, 1 - share]).sum()

    tree = group(profiles(survey), "information", k=2).tree
    assert_each_merge_is_the_cheapest(tree, lambda a, b: content(a + b) - content(a) - content(b))


def test_identical_sites_are_never_parted(profiles, group, as_sets):
    found = group(profiles([[0, 0], [5, 1], [0, 0], [5, 1], [0, 0]]), "average", k=4)
    assert as_sets(found.partition()) == as_sets([0, 1, 0, 1, 0])


def test_reallocation_leaves_every_site_nearest_to_its_own_centroid(profiles, group, rng):
    points = rng.normal(size=(40, 2))
    labels = group(profiles(points), "complete", k=3, reallocate=True).partition()
    centroids = np.array([points[labels == label].mean(axis=0) for label in range(3)])
    assert (((points[:, None] - centroids) ** 2).sum(axis=2).argmin(axis=1) == labels).all()
