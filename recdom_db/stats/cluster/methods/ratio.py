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
"""From here on the partitions are not even counted, as their number can overflow."""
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
    """Every division of so many sites into exactly so many groups, one to a row."""
    found = np.zeros((1, 1), np.int8)
    for placed in range(1, size):
        grown = np.column_stack([found.repeat(groups, axis=0), np.tile(np.arange(groups, dtype=np.int8), len(found))])
        opened = grown[:, :-1].max(axis=1) + 1
        found = grown[(grown[:, -1] <= opened) & (np.maximum(opened, grown[:, -1] + 1) + size - placed - 1 >= groups)]
    return found


def _ratio(within: Array, pairs: Array, apart: Array) -> Array:
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio = (apart.sum() / 2 - within) / (len(apart) * (len(apart) - 1) / 2 - pairs) / (within / pairs)
    return np.asarray(np.nan_to_num(ratio, nan=-np.inf, posinf=np.inf))


def _ratios(apart: Array, tried: Array) -> Array:
    within, pairs = np.zeros(len(tried)), np.zeros(len(tried))
    for label in range(tried.max() + 1):
        inside = tried == label
        within += ((inside @ apart) * inside).sum(axis=1) / 2
        pairs += inside.sum(axis=1) * (inside.sum(axis=1) - 1) / 2
    return _ratio(within, pairs, apart)


def _local_optima(apart: Array, groups: int, rng: np.random.Generator) -> Array:
    """With the best one's neighbours, which are usually the runners-up."""
    size, upper = len(apart), apart[np.triu_indices(len(apart), 1)]
    starts = [
        cut(linkage.tree(upper.copy(), method), groups) for method in (Method.AVERAGE, Method.COMPLETE, Method.WARD)
    ]
    for _ in range(_RANDOM_STARTS if size <= _MANY_SITES else _RANDOM_STARTS_WITH_MANY_SITES):
        seeds = rng.choice(size, groups, replace=False)
        starts.append(apart[seeds].argmin(axis=0))
        starts[-1][seeds] = np.arange(groups)
    optima = np.array([_climbed(apart, labels, groups) for labels in starts])
    best = optima[_ratios(apart, optima).argmax()]
    moves = _after_moves(apart, best, groups)
    sites, targets = np.unravel_index(np.argsort(-moves, axis=None)[:RUNNERS_UP], moves.shape)
    near = [
        np.where(np.arange(size) == site, to, best)
        for site, to in zip(sites, targets, strict=True)
        if moves[site, to] > 0
    ]
    return np.unique([Grouping.named(labels).partition() for labels in (*optima, *near)], axis=0)


def _after_moves(apart: Array, labels: Array, groups: int) -> Array:
    """The ratio after moving each site to each other group."""
    members = labels[:, None] == np.arange(groups)
    to_group, sizes = apart @ members, members.sum(axis=0)
    own = to_group[members][:, None]
    pairs = (sizes * (sizes - 1)).sum() / 2 + sizes - (sizes[labels, None] - 1)
    return np.where(members | (sizes[labels, None] == 1), -np.inf, _ratio(own.sum() / 2 + to_group - own, pairs, apart))


def _climbed(apart: Array, labels: Array, groups: int) -> Array:
    ratio = _ratios(apart, labels[None])[0]
    while (moves := _after_moves(apart, labels, groups)).max() > ratio * (1 + 1e-12):
        site, target = np.unravel_index(moves.argmax(), moves.shape)
        labels[site], ratio = target, moves.max()
    return labels
