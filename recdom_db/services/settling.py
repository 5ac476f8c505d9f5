"""Options as the recipes that the statistics take."""

from dataclasses import replace
from typing import Any, TypeVar

from recdom_db.model.choices import Affinity, Method, Metric, Standardise, Transform
from recdom_db.model.errors import RecdomError
from recdom_db.model.options import DIVISIONS, LINKAGES, MethodOptions, pairs, quantity
from recdom_db.stats.cluster.recipe import Recipe
from recdom_db.stats.distance.measure import Measure

Options = TypeVar("Options", bound=MethodOptions)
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


def measure_of(o: Any) -> Measure:
    weights = {n: quantity(w, f"The weight of {n}") for n, w in pairs(o.weight, "--weight", "TERM=WEIGHT").items()}
    return Measure(
        o.metric and Metric(o.metric),
        weights,
        o.transform and Transform(o.transform),
        o.standardise and Standardise(o.standardise),
        o.joint_absences,
    )


def recipe_of(o: Any) -> Recipe:
    return Recipe(Method(o.method), o.k, o.seed, measure_of(o), o.beta, o.reallocate, Affinity(o.affinity), o.threshold)
