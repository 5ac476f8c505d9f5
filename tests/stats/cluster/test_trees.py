import numpy as np
import pytest
from scipy.cluster.hierarchy import cophenet, fcluster, leaves_list, linkage
from scipy.spatial.distance import pdist

from recdom_db.stats.cluster.trees import chaining, cophenetic_correlation, cut, forest, leaf_order


def test_cuts_order_and_cophenetic_correlation_agree_with_scipy(rng, as_sets):
    apart = pdist(rng.normal(size=(15, 3)))
    tree = linkage(apart, "average")
    for groups in range(1, 15):
        assert as_sets(cut(tree, groups)) == as_sets(fcluster(tree, groups, "maxclust"))
    assert leaf_order(tree, 15).tolist() == leaves_list(tree).tolist()
    assert cophenetic_correlation(tree, apart) == pytest.approx(cophenet(tree, apart)[0])


def test_a_tree_with_an_inversion_is_cut_by_the_order_of_its_merges(profiles, group, as_sets):
    # The third corner of a triangle is nearer to the middle of the shortest side than its ends are to each other.
    found = group(profiles([[0, 0], [2, 0], [1, 1.8], [20, 0]]), "centroid", k=3)
    assert found.tree[1, 2] < found.tree[0, 2]
    assert as_sets(found.partition()) == as_sets([0, 0, 1, 2])


def test_chaining_is_one_for_a_chain_and_nought_for_a_balanced_tree():
    assert chaining(np.array([[0, 1, 1, 2], [2, 4, 2, 3], [3, 5, 3, 4.0]])) == 1
    assert chaining(np.array([[0, 1, 1, 2], [2, 3, 2, 2], [4, 5, 3, 4.0]])) == 0


def test_a_forest_numbers_leaves_and_nodes_across_its_trees():
    pair, three = np.array([[0, 1, 1, 2.0]]), np.array([[0, 2, 1, 2], [1, 3, 2, 3.0]])
    merges = forest([(pair, np.array([1, 3])), (three, np.array([0, 2, 4]))], 5)
    assert merges[:, :2].tolist() == [[1, 3], [0, 4], [2, 6]]
