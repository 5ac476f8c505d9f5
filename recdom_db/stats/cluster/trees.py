"""Trees in scipy's layout: row s joins two nodes into node n + s, at a height, with so many leaves."""

import numpy as np

from recdom_db.model.arrays import Array


def cut(tree: Array, groups: int) -> Array:
    """The groups left when the last merges are undone. Going by order, not height, is safe under inversions."""
    leaves = len(tree) + 1
    made = leaves - min(groups, leaves)
    parent = np.arange(leaves + made)
    parent[tree[:made, :2].astype(int)] = (leaves + np.arange(made))[:, None]
    # Each pass doubles how far up the tree a node points, until all point at their roots.
    while ((ancestor := parent[parent]) != parent).any():
        parent = ancestor
    return np.unique(parent[:leaves], return_inverse=True)[1]


def leaf_order(tree: Array, leaves: int) -> Array:
    """The leaves as a dendrogram lists them. The tree can be a forest, with fewer than n − 1 merges."""
    children = tree[:, :2].astype(int)
    waiting = np.setdiff1d(np.arange(leaves + len(tree)), children).tolist()  # The roots.
    order = []
    while waiting:
        node = waiting.pop()
        if node < leaves:
            order.append(node)
        else:
            waiting += children[node - leaves, ::-1].tolist()
    return np.array(order)


def forest(trees: list[tuple[Array, Array]], leaves: int) -> Array:
    """Trees over separate rows, each given with its rows, as one list of merges."""
    parts = []
    made = leaves
    for tree, rows in trees:
        nodes = np.concatenate([rows, made + np.arange(len(tree))])
        parts.append(np.column_stack([nodes[tree[:, :2].astype(int)], tree[:, 2:]]))
        made += len(tree)
    return np.vstack(parts)


def cophenetic_correlation(tree: Array, condensed: Array) -> float:
    """How faithfully the heights at which pairs join follow their distances."""
    from scipy.cluster.hierarchy import cophenet

    heights = cophenet(tree)
    return float(np.corrcoef(heights, condensed)[0, 1]) if np.ptp(heights) and np.ptp(condensed) else np.nan


def chaining(tree: Array) -> float:
    """Σ |difference in size of the two groups joined|, over its maximum: 1 if sites join one at a time.

    Williams, Lambert and Lance (1966), Journal of Ecology 54, 427–445.
    """
    leaves = len(tree) + 1
    sizes = np.concatenate([np.ones(leaves), tree[:, 3]])[tree[:, :2].astype(int)]
    return float(2 * np.abs(sizes[:, 0] - sizes[:, 1]).sum() / ((leaves - 1) * (leaves - 2))) if leaves > 2 else np.nan
