"""The clustering methods. Each is a function `(Profiles, Recipe) -> Grouping` in a module of its own."""

from collections.abc import Callable
from dataclasses import replace
from importlib import import_module

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.choices import Method
from recdom_db.model.grouping import UNGROUPED, Grouping
from recdom_db.model.profiles import Profiles
from recdom_db.model.refusals import TooLittleData, Why
from recdom_db.stats.cluster.recipe import Recipe
from recdom_db.stats.cluster.trees import forest
from recdom_db.stats.distance.distances import comparable_sets, series_of
from recdom_db.stats.distance.scaling import scaled

LEAST_SITES = 3
"""For the data to choose the number of groups. With that number given, two will do."""

# As module:function. They are loaded by name, because each needs libraries that the others can do without.
_HOMES = {
    Method.PRECISION: "precision:group",
    Method.AVERAGE: "linkage:group",
    Method.COMPLETE: "linkage:group",
    Method.SINGLE: "linkage:group",
    Method.WEIGHTED: "linkage:group",
    Method.CENTROID: "linkage:group",
    Method.MEDIAN: "linkage:group",
    Method.WARD: "linkage:group",
    Method.WITHIN: "within:group",
    Method.FLEXIBLE: "flexible:group",
    Method.INFORMATION: "information:group",
    Method.DIVISIVE: "divisive:group",
    Method.ASSOCIATION: "monothetic:association_analysis",
    Method.INFORMATION_DIVISIVE: "monothetic:information_analysis",
    Method.RATIO: "ratio:group",
    Method.KMEANS: "kmeans:group",
    Method.RECURRENT: "recurrent:group",
    Method.MESSAGE: "message:group",
}


def find_groups(profiles: Profiles, recipe: Recipe) -> Grouping:
    """Scales the profiles, and applies the recipe's method to each set of rows that it can compare."""
    if len(profiles) < (2 if recipe.k else LEAST_SITES):
        raise TooLittleData(Why.TOO_FEW_SITES, sites=len(profiles), least=LEAST_SITES)
    if recipe.k and recipe.k > len(profiles):
        raise TooLittleData(Why.FEWER_SITES_THAN_GROUPS, sites=len(profiles), groups=recipe.k)
    group = _function_for(recipe.method)
    profiles = scaled(profiles, recipe.measure)
    sets = _sets_for(profiles, recipe.method)
    if not sets.any():
        return group(profiles, recipe)
    sizes = np.bincount(sets)
    parts = [np.flatnonzero(sets == number) for number in np.argsort(-sizes, kind="stable") if sizes[number] > 1]
    if not parts:
        raise TooLittleData(Why.NOTHING_SHARED, least=profiles.least_shared)
    found = []
    for rows in parts:
        # A weight can name a term that this set lacks, so then every term stays.
        own = profiles.take(rows) if recipe.measure.weights else profiles.take(rows).trimmed()
        found.append((group(own, replace(recipe, k=recipe.k and min(recipe.k, len(rows)))), rows))
    return replace(_side_by_side(found, len(profiles)), separate_sets=len(sizes))


def _sets_for(profiles: Profiles, method: Method) -> Array:
    """The mixture sets each row against centroids, and so can take a sparse design whole. The others need pairs.

    They are refused if most rows are in small fragments of such a design, since their groups would be its layouts.
    """
    sets = comparable_sets(profiles)
    if not sets.any():
        return sets
    series = series_of(profiles, sets)
    if method is Method.PRECISION:
        return series
    is_scattered = 2 * np.bincount(sets)[sets] <= np.bincount(series)[series]
    if 2 * is_scattered.sum() > len(profiles):
        raise TooLittleData(Why.SPARSE_DESIGN, method=method, least=profiles.least_shared)
    return sets


def _function_for(method: Method) -> Callable[[Profiles, Recipe], Grouping]:
    module, name = _HOMES[method].split(":")
    function: Callable[[Profiles, Recipe], Grouping] = getattr(import_module(f"{__name__}.{module}"), name)
    return function


def _side_by_side(found: list[tuple[Grouping, Array]], size: int) -> Grouping:
    """Groupings of separate rows, each given with its rows, as one grouping of `size` rows."""
    labels = np.full(size, UNGROUPED)
    probabilities = np.zeros((size, sum(len(grouping.names) for grouping, _ in found)))
    series = np.full(size, UNGROUPED)
    start = 0
    for number, (grouping, rows) in enumerate(found):
        series[rows] = number
        labels[rows] = np.where(grouping.labels == UNGROUPED, UNGROUPED, start + grouping.labels)
        if grouping.probabilities is not None:
            probabilities[rows, start : start + len(grouping.names)] = grouping.probabilities
        start += len(grouping.names)
    first = found[0][0]
    trees = [(grouping.tree, rows) for grouping, rows in found if grouping.tree is not None]
    return Grouping.named(
        labels,
        first.method,
        None if first.probabilities is None else probabilities,
        reallocated=first.reallocated,
        tree=forest(trees, size) if trees else None,
        graded=any(own.graded for own, _ in found),
        alternatives=tuple(replace(each, rows=rows[each.rows]) for own, rows in found for each in own.alternatives),
        votes=tuple(vote for own, _ in found for vote in own.votes),
        key=tuple(replace(line, row=int(rows[line.row])) for own, rows in found for line in own.key),
        caveats=tuple(dict.fromkeys(caveat for own, _ in found for caveat in own.caveats)),
        series=series if len(found) > 1 else None,
    )
