"""How far two groupings of the same sites agree."""

import numpy as np

from recdom_db.model.arrays import Array


def cross_table(first: Array, second: Array) -> Array:
    """How many sites have each pair of labels, which count from 0."""
    rows = first.max() + 1
    columns = second.max() + 1
    return np.bincount(first * columns + second, minlength=rows * columns).reshape(rows, columns)


def adjusted_rand(first: Array, second: Array) -> float:
    """1 if the same pairs are together in both, and about 0 for chance (Hubert and Arabie 1985)."""
    from sklearn.metrics import adjusted_rand_score

    return float(adjusted_rand_score(first, second)) if len(first) > 1 else np.nan


def matched(first: Array, second: Array) -> Array:
    """For each group of `second`, the group of `first` that it stands for, one to one; −1 where there is none."""
    from scipy.optimize import linear_sum_assignment

    table = cross_table(first, second)
    rows, columns = linear_sum_assignment(table, maximize=True)
    counterpart = np.full(table.shape[1], -1)
    counterpart[columns] = np.where(table[rows, columns] > 0, rows, -1)
    return counterpart


def moved(first: Array, second: Array) -> Array:
    """The fewest rows that must move to turn one grouping into the other."""
    first = np.unique_inverse(first).inverse_indices
    second = np.unique_inverse(second).inverse_indices
    return np.asarray(matched(first, second)[second] != first)
