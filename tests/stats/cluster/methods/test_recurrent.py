from itertools import combinations

import numpy as np
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist, squareform
from scipy.stats import combine_pvalues

from recdom_db.stats.cluster.methods.recurrent import fager, goodall, largest_clique


def largest_size(linked, sites):
    subsets = (each for size in range(len(sites), 0, -1) for each in combinations(sites, size))
    return len(next(each for each in subsets if all(linked[pair] for pair in combinations(each, 2))))


def test_fagers_affinity_is_the_cosine_between_two_lists_of_presences(reference, profiles):
    survey = reference("survey")
    assert_allclose(squareform(fager(profiles(survey)), checks=False), 1 - pdist(survey, "cosine"), atol=1e-12)


def test_goodalls_index_combines_the_shares_of_pairs_that_are_as_alike(profiles):
    rain, soil = [400, 450, 900, 1000, 1400, 420], [0, 0, 0, 1, 1, 2]
    pairs = list(combinations(range(6), 2))
    by_rain = np.array([abs(rain[a] - rain[b]) for a, b in pairs])
    by_soil = np.array([soil.count(soil[a]) if soil[a] == soil[b] else np.inf for a, b in pairs])
    chances = [(unlike <= unlike[:, None]).mean(axis=1) for unlike in (by_rain, by_soil)]
    found = goodall(profiles(np.column_stack([rain, np.eye(3)[soil]]), variable=np.array([0, 1, 1, 1])))
    assert_allclose(squareform(found), 1 - combine_pvalues(chances, axis=0).pvalue)


def test_the_largest_clique_is_as_large_as_brute_force_finds(rng):
    for density in np.linspace(0.2, 0.9, 15):
        linked = squareform(rng.random(55) < density)
        members, complete = largest_clique([int(row @ 2 ** np.arange(11)) for row in linked], 2**11 - 1)
        assert complete
        assert all(linked[pair] for pair in combinations(members, 2))
        assert len(members) == largest_size(linked, range(11))


def test_each_group_is_the_largest_left_whose_pairs_all_pass_the_threshold(profiles, group, rng):
    survey = rng.integers(2, size=(12, 10))
    linked, free = squareform(1 - pdist(survey, "cosine") >= 0.62), set(range(12))
    found = group(profiles(survey), "recurrent", threshold=0.62)
    assert len(found.names) > 1
    for members in found.members().values():
        assert all(linked[pair] for pair in combinations(members, 2))
        assert len(members) == largest_size(linked, free)
        free -= set(members)
    assert not linked[np.ix_(list(free), list(free))].any()
