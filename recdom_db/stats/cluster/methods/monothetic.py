"""Division on one yes/no attribute at a time, which gives a key that can be followed in the field."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.grouping import Grouping
from recdom_db.model.options import MethodOptions
from recdom_db.model.profiles import Profiles
from recdom_db.stats.cluster.methods.base import from_tree, presences
from recdom_db.stats.cluster.methods.divide import Split, divide
from recdom_db.stats.cluster.methods.information import information


def association_analysis(profiles: Profiles, options: MethodOptions) -> Grouping:
    """Divides on the attribute with the greatest Σχ² against all attributes (Williams and Lambert 1959).

    For two yes/no attributes in N sites, χ² = N r². The sum includes the attribute's own N, so that a group in which
    only one attribute varies is still divided.
    """
    return _keyed(profiles, options, lambda table: len(table) * (np.atleast_2d(np.corrcoef(table.T)) ** 2).sum(axis=1))


def information_analysis(profiles: Profiles, options: MethodOptions) -> Grouping:
    """Divides on the attribute that gives the greatest fall in information (Lance and Williams 1968)."""

    def falls(table: Array) -> Array:
        having, counts, size = table.T @ table, table.sum(axis=0), np.array(len(table))
        left = information(having, counts) + information(counts - having, size - counts)
        return np.asarray(information(counts, size) - left)

    return _keyed(profiles, options, falls)


def _keyed(profiles: Profiles, options: MethodOptions, merit: Callable[[Array], Array]) -> Grouping:
    values = presences(profiles, options)

    def best_split(rows: Array) -> Split | None:
        varying = np.flatnonzero(np.ptp(values[rows], axis=0))
        if not len(varying):
            return None
        merits = merit(values[np.ix_(rows, varying)]).round(9)
        return Split(float(merits.max()), values[rows, varying[merits.argmax()]] == 1, int(varying[merits.argmax()]))

    tree, divisions = divide(len(values), best_split)
    grouping = from_tree(tree, profiles, replace(options, reallocate=False))
    answers = np.full(len(values), "", object)
    for rows, split in divisions[: grouping.partition().max()]:
        question = profiles.terms[split.attribute]
        answers[rows] += np.where(split.side, f"; {question}: yes", f"; {question}: no")
    _, first, sizes = np.unique(grouping.partition(), return_index=True, return_counts=True)
    key = [{"rule": answers[row][2:], "row": row, "sites": size} for row, size in zip(first, sizes, strict=True)]
    return replace(grouping, evidence={**grouping.evidence, "key": key})
