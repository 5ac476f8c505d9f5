from itertools import product

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from recdom_db.stats.cluster.methods import ratio


def between_over_within(points, labels):
    apart, together = pdist(points, "sqeuclidean"), pdist(np.reshape(labels, (-1, 1))) == 0
    return apart[~together].mean() / apart[together].mean()


@pytest.mark.parametrize(("size", "groups", "stirling"), [(4, 1, 1), (5, 2, 15), (7, 3, 301), (8, 4, 1701), (5, 5, 1)])
def test_every_partition_is_listed_once(as_sets, size, groups, stirling):
    listed = [frozenset(as_sets(labels)) for labels in ratio.partitions(size, groups)]
    assert len(listed) == len(set(listed)) == stirling
    assert {len(partition) for partition in listed} == {groups}


def test_the_best_grouping_and_its_runners_up_are_those_of_brute_force(profiles, group, rng):
    points = rng.normal(size=(7, 3))
    every = [labels for labels in product(range(3), repeat=7) if list(dict.fromkeys(labels)) == [0, 1, 2]]
    expected = sorted((between_over_within(points, labels) for labels in every), reverse=True)[:5]
    found = group(profiles(points), "ratio", k=3)
    assert between_over_within(points, found.partition()) == pytest.approx(expected[0])
    assert [each.ratio for each in found.alternatives] == pytest.approx(expected)


def test_local_search_reaches_the_exact_optimum_of_small_problems(profiles, group, rng, as_sets, monkeypatch):
    problems = [profiles(points) for points in rng.normal(size=(10, 10, 3))]
    exact = [as_sets(group(each, "ratio", k=3).partition()) for each in problems]
    monkeypatch.setattr(ratio, "EXACT_UP_TO", 0)
    assert [as_sets(group(each, "ratio", k=3).partition()) for each in problems] == exact


def test_after_local_search_no_single_move_raises_the_ratio(profiles, group, rng):
    points = rng.normal(size=(30, 3))
    labels = group(profiles(points), "ratio", k=3).partition()
    moves = [np.where(np.arange(30) == site, to, labels) for site, to in product(range(30), range(3))]
    best = max(between_over_within(points, moved) for moved in moves if len(set(moved)) == 3)
    assert between_over_within(points, labels) == pytest.approx(best)
