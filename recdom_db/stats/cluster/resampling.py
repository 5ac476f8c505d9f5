"""How firmly a grouping stands when the data are drawn again."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.choices import Method
from recdom_db.model.codes import Redrawn
from recdom_db.model.cores import each_of
from recdom_db.model.grouping import Grouping
from recdom_db.model.profiles import Profiles
from recdom_db.stats.cluster.agreement import cross_table
from recdom_db.stats.cluster.methods import find_groups
from recdom_db.stats.cluster.recipe import Recipe
from recdom_db.stats.distance.additive import levelled

SAME_DOMAIN = 0.75
"""A domain has come back if some group shares this part of the two's sites (Jaccard; Hennig 2007)."""
MOST_IN_PAIRS = 2000
"""The table of pairs grows as the square of the rows, so past this size it covers a seeded sample."""
_BATCHES = 40
"""The resamples are shared among the cores in so many lots. Each has its own seed, so the result is the same."""

Draw = Callable[[np.random.Generator], Profiles]


@dataclass(frozen=True)
class Support:
    redrawn: Redrawn
    domains: Array
    """The share of resamples in which each domain came back."""
    cohesion: Array
    """The mean share of each domain's pairs that stayed together."""
    rows: Array
    together: Array
    """For those rows, the share of resamples in which each pair was in one group."""


def resample(profiles: Profiles, grouping: Grouping, recipe: Recipe, times: int) -> Support:
    """Redraws each trial's error about its estimates or, where there is no EMS, the terms with replacement.

    The estimates already carry one error, so the redrawn ones carry two, and the support errs on the low side.
    """
    redrawn = Redrawn.ERRORS if profiles.mostly_measured else Redrawn.TERMS
    draw = _with_new_errors(profiles) if redrawn == Redrawn.ERRORS else _with_new_terms(profiles)
    seeds = np.random.SeedSequence(recipe.seed).spawn(times)
    batches = [seeds[start::_BATCHES] for start in range(min(_BATCHES, times))]
    regroup = partial(_regrouped, draw, _for_resamples(recipe, grouping, redrawn))
    original = grouping.partition()
    domains = len(grouping.names)
    sizes = np.bincount(original)[:domains]
    rows = profiles.sample(MOST_IN_PAIRS, recipe.seed)
    came_back = np.zeros(domains)
    pairs_kept = np.zeros(domains)
    together = np.zeros((len(rows), len(rows)), np.int32)
    for labels in chain.from_iterable(each_of(regroup, batches, "Resampling")):
        in_both = cross_table(np.minimum(original, domains), labels)[:domains]
        jaccard = in_both / (sizes[:, None] + np.bincount(labels) - in_both)
        came_back += jaccard.max(axis=1) >= SAME_DOMAIN
        pairs_kept += (in_both * (in_both - 1)).sum(axis=1)
        together += labels[rows, None] == labels[rows]
    cohesion = pairs_kept / (sizes * (sizes - 1)) / times
    return Support(redrawn, came_back / times, cohesion, rows, together / times)


def _regrouped(draw: Draw, recipe: Recipe, seeds: Sequence[np.random.SeedSequence]) -> Array:
    """Resamples × rows."""
    return np.array([find_groups(draw(np.random.default_rng(seed)), recipe).partition() for seed in seeds], np.int32)


def _for_resamples(recipe: Recipe, grouping: Grouping, redrawn: Redrawn) -> Recipe:
    """Asks for as many groups as were found, in the series with most.

    Weights go if the terms are redrawn, as their terms may not be drawn.
    """
    if redrawn == Redrawn.TERMS:
        recipe = replace(recipe, measure=replace(recipe.measure, weights={}))
    if recipe.method == Method.RECURRENT:
        return replace(recipe, k=None)
    if recipe.method == Method.PRECISION:  # Its ungrouped rows are no groups of their own.
        return replace(recipe, k=max(*map(len, grouping.names_by_series()), 1))
    return replace(recipe, k=grouping.most_in_a_series())


def _with_new_errors(profiles: Profiles) -> Draw:
    """Normal errors with each trial's own covariance. A trial with no EMS takes the median one."""
    assert profiles.errors
    errors = profiles.errors
    scale = np.sqrt(np.where(profiles.has_error, errors.scale, np.nanmedian(errors.scale)))[:, None]
    roots = []
    for shape in np.unique(errors.shape):
        sizes, axes = np.linalg.eigh(sum(stratum.matrix() for stratum in errors.shapes[shape]))
        # The symmetric root is unique. The axes alone are not, so one seed would give other draws on another machine.
        roots.append((np.flatnonzero(errors.shape == shape), (axes * np.sqrt(np.maximum(sizes, 0))) @ axes.T))
    return partial(_draw_errors, profiles, roots, scale * profiles.present)


def _draw_errors(
    profiles: Profiles, roots: Sequence[tuple[Array, Array]], scales: Array, rng: np.random.Generator
) -> Profiles:
    noise = rng.standard_normal(profiles.values.shape)
    for rows, root in roots:
        noise[rows] = noise[rows] @ root
    noise *= scales
    if profiles.relative:
        noise -= (noise.sum(axis=1) / profiles.present.sum(axis=1))[:, None]
    values = profiles.values + noise
    never_negative = not profiles.relative and not (profiles.values < 0).any()
    return replace(profiles, values=np.maximum(values, 0) if never_negative else values)


def _with_new_terms(profiles: Profiles) -> Draw:
    """A bootstrap of the terms, in which a category's columns are drawn together."""
    variable = np.arange(len(profiles.terms)) if profiles.variable is None else profiles.variable
    columns = [np.flatnonzero(variable == number) for number in np.unique(variable)]
    return partial(_draw_terms, replace(profiles, errors=None), columns)


def _draw_terms(profiles: Profiles, columns: Sequence[Array], rng: np.random.Generator) -> Profiles:
    chosen = [columns[index] for index in rng.integers(len(columns), size=len(columns))]
    drawn = profiles.keep_terms(np.concatenate(chosen))
    if profiles.variable is not None:
        drawn = replace(drawn, variable=np.repeat(np.arange(len(chosen)), [len(each) for each in chosen]))
    return _recentred(drawn) if profiles.relative else drawn


def _recentred(profiles: Profiles) -> Profiles:
    means = np.nansum(profiles.values, axis=1) / np.maximum(profiles.present.sum(axis=1), 1)
    centred = replace(profiles, values=profiles.values - means[:, None])
    return replace(centred, values=levelled(centred))
