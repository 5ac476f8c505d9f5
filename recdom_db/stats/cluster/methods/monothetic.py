"""Division on one yes/no attribute at a time, which gives a key that can be followed in the field."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.grouping import Grouping, KeyLine
from recdom_db.model.profiles import Profiles
from recdom_db.stats.cluster.methods.base import from_tree, presences
from recdom_db.stats.cluster.methods.divide import Split, divide
from recdom_db.stats.cluster.methods.information import information
from recdom_db.stats.cluster.recipe import Recipe


def association_analysis(profiles: Profiles, recipe: Recipe) -> Grouping:
    """Divides on the attribute with the greatest Σχ² against all attributes (Williams and Lambert 1959).

    For two yes/no attributes in N sites, χ² = N r². The sum includes the attribute's own N, so that a group in which
    only one attribute varies is still divided.
    """
    return _keyed(profiles, recipe, lambda table: len(table) * (np.atleast_2d(np.corrcoef(table.T)) ** 2).sum(axis=1))


def information_analysis(profiles: Profiles, recipe: Recipe) -> Grouping:
    """Divides on the attribute that gives the greatest fall in information (Lance and Williams 1968)."""

    def falls(table: Array) -> Array:
        size = np.array(len(table))
        counts = table.sum(axis=0)
        having_both = table.T @ table
        left = information(having_both, counts) + information(counts - having_both, size - counts)
        return np.asarray(information(counts, size) - left)

    return _keyed(profiles, recipe, falls)


def _keyed(profiles: Profiles, recipe: Recipe, merit: Callable[[Array], Array]) -> Grouping:
    """`merit` scores each column of a group's table as the one to divide on."""
    values = presences(profiles, recipe.method)

    def best_split(rows: Array) -> Split | None:
        varying = np.flatnonzero(np.ptp(values[rows], axis=0))
        if not len(varying):
            return None
        merits = merit(values[np.ix_(rows, varying)]).round(9)  # So that rounding error breaks no tie.
        attribute = int(varying[merits.argmax()])
        return Split(float(merits.max()), values[rows, attribute] == 1, attribute)

    tree, divisions = divide(len(values), best_split)
    grouping = from_tree(tree, profiles, replace(recipe, reallocate=False))
    return replace(grouping, key=_key(grouping.partition(), divisions, profiles.terms))


def _key(partition: Array, divisions: list[tuple[Array, Split]], terms: tuple[str, ...]) -> tuple[KeyLine, ...]:
    """k groups are made by the first k − 1 divisions."""
    answers: list[list[tuple[str, bool]]] = [[] for _ in partition]
    for rows, split in divisions[: partition.max()]:
        for row, has_it in zip(rows.tolist(), split.side.tolist(), strict=True):
            answers[row].append((terms[split.attribute], has_it))
    _, first, sizes = np.unique(partition, return_index=True, return_counts=True)
    return tuple(KeyLine(int(row), int(size), tuple(answers[row])) for row, size in zip(first, sizes, strict=True))
