"""From the options to the way in which sites are measured and grouped. What makes no sense together is refused."""

from dataclasses import replace

from recdom_db.model.choices import Basis, Method, Metric
from recdom_db.model.options import AnalysisOptions, pairs, quantity
from recdom_db.model.refusals import Refusal, Why
from recdom_db.stats.cluster.recipe import Recipe
from recdom_db.stats.distance.measure import Measure

_WITH_CENTROIDS = {Method.WARD, Method.CENTROID, Method.MEDIAN, Method.DIVISIVE, Method.KMEANS}
_MONOTHETIC = {Method.ASSOCIATION, Method.INFORMATION_DIVISIVE}
WITH_OWN_MEASURE = {*_MONOTHETIC, Method.INFORMATION, Method.RECURRENT, Method.MESSAGE}
_NOT_REALLOCATED = {*_MONOTHETIC, Method.PRECISION, Method.RATIO, Method.KMEANS, Method.RECURRENT, Method.MESSAGE}


def measure_for(options: AnalysisOptions) -> Measure:
    given = pairs(options.weight, "--weight", "TERM=WEIGHT")
    weights = {term: quantity(text, f"--weight {term}") for term, text in given.items()}
    return Measure(options.metric, weights, options.transform, options.standardise, options.joint_absences)


def recipe_for(options: AnalysisOptions) -> Recipe:
    """The method is precision, unless an option calls for distances, when it is average linkage."""
    for_distances = _flags_for_distances(options)
    method = options.method or (Method.AVERAGE if for_distances else Method.PRECISION)
    is_euclidean = options.metric in (None, Metric.SQEUCLIDEAN, Metric.EUCLIDEAN)
    if method is Method.PRECISION and for_distances:
        raise Refusal(Why.PRECISION_WITH_DISTANCES, option=for_distances[0])
    if method in _WITH_CENTROIDS and not is_euclidean:
        raise Refusal(Why.METHOD_NEEDS_EUCLIDEAN, method=method, metric=options.metric)
    if method in WITH_OWN_MEASURE and (options.metric or options.weight):
        raise Refusal(Why.METHOD_HAS_OWN_MEASURE, method=method)
    if options.reallocate and (method in _NOT_REALLOCATED or not is_euclidean):
        raise Refusal(Why.NOTHING_TO_REALLOCATE)
    measure = measure_for(options)
    if method in _WITH_CENTROIDS or options.reallocate:
        measure = replace(measure, metric=Metric.SQEUCLIDEAN)
    return Recipe(
        method=method,
        k=options.k,
        seed=options.seed,
        measure=measure,
        beta=options.beta,
        reallocate=options.reallocate,
        affinity=options.affinity,
        threshold=options.threshold,
    )


def results_recipe(options: AnalysisOptions) -> Recipe:
    """For the trials' results. Where the options were for grouping sites by their attributes, the default one."""
    return Recipe(seed=options.seed) if options.on is Basis.ATTRIBUTES else recipe_for(options)


def _flags_for_distances(options: AnalysisOptions) -> list[str]:
    given = {
        f"--metric {options.metric}": options.metric not in (None, Metric.SQEUCLIDEAN),
        "--weight": options.weight,
        "--transform": options.transform,
        "--standardise": options.standardise,
        "--reallocate": options.reallocate,
        "--transpose": options.transpose,
        "--on attributes": options.on is Basis.ATTRIBUTES,
    }
    return [flag for flag, value in given.items() if value]
