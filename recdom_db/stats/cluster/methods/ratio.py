"""Mead's criterion: the grouping with the greatest ratio of mean distance between groups to mean distance within.

Every partition is tried where there are few enough. Otherwise sites move one at a time while the ratio rises, from
tree cuts and seeded random starts.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import stirling2

from recdom_db.model.arrays import Array
from recdom_db.model.choices import Method
from recdom_db.model.grouping import Alternative, Grouping
from recdom_db.model.profiles import Profiles
from recdom_db.stats.cluster.methods import linkage
from recdom_db.stats.cluster.methods.base import require_at_most, square
from recdom_db.stats.cluster.methods.votes import choose_groups
from recdom_db.stats.cluster.recipe import Recipe
from recdom_db.stats.cluster.trees import cut

EXACT_UP_TO = 300_000
"""Partitions. They are all held at once, one to a row."""
_MOST_SITES_EXACT = 60
"""From here on the partitions are not even counted, as there are nearly always too many."""
MOST_SITES = 1000
"""Every move of the search takes a pass over all the distances."""
RUNNERS_UP = 4
_RANDOM_STARTS = 20
_MANY_SITES = 200
_RANDOM_STARTS_WITH_MANY_SITES = 3
"""Fewer, since the climb from a random start moves most of the sites."""


class _Ranked(NamedTuple):
    """The best partition, and then its runners-up."""

    partitions: Array
    ratios: Array


def group(profiles: Profiles, recipe: Recipe) -> Grouping:
    require_at_most(profiles, recipe.method, MOST_SITES)
    apart = square(profiles, recipe)
    size = len(apart)

    @cache
    def ranked(groups: int) -> _Ranked:
        exact = size < _MOST_SITES_EXACT and stirling2(size, groups, exact=False) <= EXACT_UP_TO
        tried = partitions(size, groups) if exact else _local_optima(apart, groups, np.random.default_rng(recipe.seed))
        ratios = _ratios(apart, tried)
        best = np.argsort(-ratios, kind="stable")[: RUNNERS_UP + 1]
        return _Ranked(tried[best], ratios[best])

    choice = choose_groups(lambda k: ranked(k).partitions[0], profiles, recipe, size)
    best = ranked(choice.groups)
    alternatives = tuple(
        Alternative(choice.groups, np.arange(size), labels, ratio=float(ratio) if np.isfinite(ratio) else np.nan)
        for labels, ratio in zip(best.partitions, best.ratios, strict=True)
    )
    return Grouping.named(best.partitions[0].astype(int), Method.RATIO, votes=choice.votes, alternatives=alternatives)


def partitions(size: int, groups: int) -> Array:
    """Every division of so many sites into exactly so many groups, one to a row.

    Each site in turn joins a group that is open or opens the next, so long as enough sites remain to open them all.
    """
    found = np.zeros((1, 1), np.int8)
    for placed in range(1, size):
        earlier = found.repeat(groups, axis=0)
        label = np.tile(np.arange(groups, dtype=np.int8), len(found))
        opened = earlier.max(axis=1) + 1
        can_open_all = np.maximum(opened, label + 1) + size - placed - 1 >= groups
        found = np.column_stack([earlier, label])[(label <= opened) & can_open_all]
    return found


def _ratio(within: Array, pairs: Array, apart: Array) -> Array:
    """From the sum of the distances within groups, and their number. −∞ where either mean has no pairs."""
    all_pairs = len(apart) * (len(apart) - 1) / 2
    with np.errstate(divide="ignore", invalid="ignore"):
        mean_between = (apart.sum() / 2 - within) / (all_pairs - pairs)
        ratio = mean_between / (within / pairs)
    return np.asarray(np.nan_to_num(ratio, nan=-np.inf, posinf=np.inf))


def _ratios(apart: Array, tried: Array) -> Array:
    within = np.zeros(len(tried))
    pairs = np.zeros(len(tried))
    for label in range(tried.max() + 1):
        inside = tried == label
        sizes = inside.sum(axis=1)
        within += ((inside @ apart) * inside).sum(axis=1) / 2
        pairs += sizes * (sizes - 1) / 2
    return _ratio(within, pairs, apart)


def _local_optima(apart: Array, groups: int, rng: np.random.Generator) -> Array:
    """With the best one's neighbours, which are usually the runners-up."""
    optima = np.array([_climbed(apart, labels, groups) for labels in _starts(apart, groups, rng)])
    best = optima[_ratios(apart, optima).argmax()]
    moves = _after_moves(apart, best, groups)
    sites, targets = np.unravel_index(np.argsort(-moves, axis=None)[:RUNNERS_UP], moves.shape)
    neighbours = [
        np.where(np.arange(len(best)) == site, target, best)
        for site, target in zip(sites, targets, strict=True)
        if moves[site, target] > 0
    ]
    return np.unique([Grouping.named(labels).partition() for labels in (*optima, *neighbours)], axis=0)


def _starts(apart: Array, groups: int, rng: np.random.Generator) -> list[Array]:
    """Three trees' cuts, and groups gathered round sites that are drawn at random."""
    size = len(apart)
    upper = apart[np.triu_indices(size, 1)]
    starts = [
        cut(linkage.tree(upper.copy(), method), groups) for method in (Method.AVERAGE, Method.COMPLETE, Method.WARD)
    ]
    for _ in range(_RANDOM_STARTS if size <= _MANY_SITES else _RANDOM_STARTS_WITH_MANY_SITES):
        seeds = rng.choice(size, groups, replace=False)
        labels = apart[seeds].argmin(axis=0)
        labels[seeds] = np.arange(groups)  # Two seeds can be the same point, and no group may be empty.
        starts.append(labels)
    return starts


def _after_moves(apart: Array, labels: Array, groups: int) -> Array:
    """The ratio after moving each site to each other group; −∞ where that would empty its own."""
    members = labels[:, None] == np.arange(groups)
    sizes = members.sum(axis=0)
    own_size = sizes[labels, None]
    to_group = apart @ members
    to_own = to_group[members][:, None]
    within = to_own.sum() / 2 + to_group - to_own
    pairs = (sizes * (sizes - 1)).sum() / 2 + sizes - (own_size - 1)
    return np.where(members | (own_size == 1), -np.inf, _ratio(within, pairs, apart))


def _climbed(apart: Array, labels: Array, groups: int) -> Array:
    """Makes the best move while one raises the ratio. `labels` is overwritten."""
    ratio = _ratios(apart, labels[None])[0]
    while (moves := _after_moves(apart, labels, groups)).max() > ratio * (1 + 1e-12):
        site, target = np.unravel_index(moves.argmax(), moves.shape)
        labels[site] = target
        ratio = moves.max()
    return labels
