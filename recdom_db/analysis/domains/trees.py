"""A season's tree, ready to be drawn."""

from dataclasses import dataclass, replace

from scipy.spatial.distance import squareform

from recdom_db.analysis.domains.groups import GroupedSeason
from recdom_db.model.arrays import Array
from recdom_db.model.choices import Method, Metric
from recdom_db.stats.cluster.methods import find_groups
from recdom_db.stats.cluster.recipe import Recipe
from recdom_db.stats.cluster.trees import leaf_order
from recdom_db.stats.distance.distances import measured
from recdom_db.stats.distance.scaling import metric_of, scaled

MOST_LEAVES = 120
"""More cannot be told apart on a page."""
MOST_FOR_AVERAGE = 60
"""Among more sites, average linkage mostly shows the noisy ones joining one by one."""


@dataclass(frozen=True)
class Tree:
    names: Array
    domains: Array
    merges: Array
    order: Array
    """Of the leaves, as a dendrogram lists them."""
    apart: Array
    """The square matrix of distances."""
    method: Method
    metric: Metric
    sampled: bool


def tree_of(season: GroupedSeason, recipe: Recipe) -> Tree:
    """The season's own tree or, for a method that has none, a second opinion; on a sample if it is large."""
    rows = season.profiles.sample(MOST_LEAVES, recipe.seed)
    profiles = season.profiles.take(rows)
    sampled = len(rows) < len(season.profiles)
    merges = season.grouping.tree
    if merges is None:
        method = Method.AVERAGE if len(rows) <= MOST_FOR_AVERAGE else Method.WARD
        recipe = replace(recipe, method=method, reallocate=False)
    if merges is None or sampled:
        merges = find_groups(profiles, replace(recipe, k=1)).tree
    assert merges is not None
    profiles = scaled(profiles, recipe.measure)
    return Tree(
        names=profiles.names,
        domains=season.grouping.domains[rows],
        merges=merges,
        order=leaf_order(merges, len(rows)),
        apart=squareform(measured(profiles, recipe.measure)),
        method=recipe.method,
        metric=metric_of(profiles, recipe.measure),
        sampled=sampled,
    )
