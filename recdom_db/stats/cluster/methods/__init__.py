"""The clustering methods. Each is a function `(Profiles, MethodOptions) -> Grouping` in a module of its own."""

from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from typing import Any, TypeVar

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.errors import RecdomError, TooLittleData
from recdom_db.model.grouping import UNGROUPED, Grouping
from recdom_db.model.options import DIVISIONS, LINKAGES, MethodOptions
from recdom_db.model.profiles import Profiles
from recdom_db.model.wording import count
from recdom_db.stats.cluster.trees import forest
from recdom_db.stats.distance.distances import comparable_sets
from recdom_db.stats.distance.scaling import scaled

Method = Callable[[Profiles, MethodOptions], Grouping]
Options = TypeVar("Options", bound=MethodOptions)
LEAST_SITES = 3

# Loaded by name, because each needs libraries that the others can do without.
_HOMES = {
    **dict.fromkeys(("average", "complete", "single", "weighted", "centroid", "median", "ward"), "linkage:group"),
    "association": "monothetic:association_analysis",
    "information-divisive": "monothetic:information_analysis",
}
_EUCLIDEAN = ("ward", "centroid", "median", "divisive", "kmeans")
_NO_METRIC = ("information", "association", "information-divisive", "recurrent")


def settled(options: Options) -> Options:
    """The options with the method and its metric filled in. A combination that makes no sense is refused."""
    for_distances = {
        f"--metric {options.metric}": options.metric not in (None, "sqeuclidean"),
        "--weight": options.weight,
        "--transform": options.transform,
        "--standardise": options.standardise,
        "--reallocate": options.reallocate,
        "--transpose": options.transpose,
        "--on attributes": options.on == "attributes",
    }
    given = [flag for flag, value in for_distances.items() if value]
    method = options.method or ("average" if given else "precision")
    if method == "precision" and given:
        raise RecdomError(
            "--method precision works on trial results in their own units, so not with "
            f"{given[0]}. Use --method average."
        )
    if method in _EUCLIDEAN and options.metric not in (None, "sqeuclidean", "euclidean"):
        raise RecdomError(
            f"--method {method} works with centroids, which only Euclidean distance has. "
            f"Leave out --metric, or keep {options.metric} and use --method flexible."
        )
    if method in _NO_METRIC and (options.metric or options.weight):
        raise RecdomError(
            f"--method {method} has its own measure of likeness. "
            "Leave out --metric and --weight, or use --method average."
        )
    if options.reallocate and (
        method not in (*LINKAGES, DIVISIONS[0]) or options.metric not in (None, "sqeuclidean", "euclidean")
    ):
        raise RecdomError(
            "--reallocate moves sites between the centroids of a tree's groups. Use it with --method ward, for one."
        )
    euclidean = method in _EUCLIDEAN or options.reallocate
    return replace(options, method=method, metric="sqeuclidean" if euclidean else options.metric)


def find_groups(profiles: Profiles, options: MethodOptions) -> Grouping:
    """Applies the chosen method to each set of rows that can be compared. `options` must be `settled`."""
    if len(profiles) < (2 if options.k else LEAST_SITES):
        raise TooLittleData(f"only {count(len(profiles), 'site')} can be compared, and a grouping needs {LEAST_SITES}")
    if options.k and options.k > len(profiles):
        raise TooLittleData(f"{len(profiles)} sites cannot make {options.k} groups")
    module, _, function = _HOMES.get(str(options.method), f"{options.method}:group").partition(":")
    method: Method = getattr(import_module(f"{__name__}.{module}"), function)
    profiles = scaled(profiles, options)
    sets = comparable_sets(profiles)
    if not sets.any():
        return method(profiles, options)
    sizes = np.bincount(sets)
    parts = [np.flatnonzero(sets == number) for number in np.argsort(-sizes, kind="stable") if sizes[number] > 1]
    if not parts:
        raise TooLittleData(f"no two trials share {profiles.least_shared} treatments")
    found = []
    for rows in parts:
        own = profiles.take(rows) if options.weight else profiles.take(rows).trimmed()
        found.append((method(own, replace(options, k=options.k and min(options.k, len(rows)))), rows))
    note = (
        f"The trials fall into {len(sizes)} sets that share too few treatments to be "
        "compared; each is grouped by itself."
    )
    return _side_by_side(found, len(profiles), note)


def _side_by_side(found: list[tuple[Grouping, Array]], size: int, note: str) -> Grouping:
    labels, start = np.full(size, UNGROUPED), 0
    probabilities = np.zeros((size, sum(len(grouping.names) for grouping, _ in found)))
    evidence: dict[str, list[dict[str, Any]]] = {}
    for grouping, rows in found:
        labels[rows] = np.where(grouping.labels == UNGROUPED, UNGROUPED, start + grouping.labels)
        if grouping.probabilities is not None:
            probabilities[rows, start : start + len(grouping.names)] = grouping.probabilities
        for name, entries in grouping.evidence.items():
            moved = [
                {key: rows[value] if key in ("row", "rows") else value for key, value in entry.items()}
                for entry in entries
            ]
            evidence.setdefault(name, []).extend(moved)
        start += len(grouping.names)
    first = found[0][0]
    trees = [(grouping.tree, rows) for grouping, rows in found if grouping.tree is not None]
    return Grouping.named(
        labels,
        first.origin,
        None if first.probabilities is None else probabilities,
        tree=forest(trees, size) if trees else None,
        evidence=evidence,
        notes=(note, *dict.fromkeys(text for grouping, _ in found for text in grouping.notes)),
    )
