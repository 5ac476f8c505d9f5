"""Mead's criterion: the grouping with the greatest ratio of mean distance between groups to mean distance within.

Every partition is tried where there are few enough. Otherwise sites move one at a time while the ratio rises, from
tree cuts and seeded random starts.
"""

from functools import cache

import numpy as np
from scipy.special import stirling2

from recdom_db.model.arrays import Array
from recdom_db.model.grouping import Grouping
from recdom_db.model.options import MethodOptions
from recdom_db.model.profiles import Profiles
from recdom_db.stats.cluster.methods import linkage
from recdom_db.stats.cluster.methods.base import require_at_most, square
from recdom_db.stats.cluster.methods.votes import choose_groups
from recdom_db.stats.cluster.trees import cut

EXACT_UP_TO = 300_000
MOST_SITES = 1000
RUNNERS_UP = 4


def group(profiles: Profiles, options: MethodOptions) -> Grouping:
    require_at_most(profiles, options, MOST_SITES)
    apart = square(profiles, options)
    size = len(apart)

    @cache
    def ranked(groups: int) -> tuple[Array, Array]:
        exact = size < 60 and stirling2(size, groups, exact=False) <= EXACT_UP_TO
        tried = partitions(size, groups) if exact else _local_optima(apart, groups, np.random.default_rng(options.seed))
        ratios = _ratios(apart, tried)
        best = np.argsort(-ratios, kind="stable")[: RUNNERS_UP + 1]
        return tried[best], ratios[best]

    groups, votes = (options.k, []) if options.k else choose_groups(lambda k: ranked(k)[0][0], profiles, options, size)
    best, ratios = ranked(groups)
    alternatives = [
        {"groups": groups, "ratio": ratio if np.isfinite(ratio) else np.nan, "rows": np.arange(size), "labels": labels}
        for labels, ratio in zip(best, ratios, strict=True)
    ]
    return Grouping.named(best[0].astype(int), "ratio", evidence={"votes": votes, "alternatives": alternatives})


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
    starts = [cut(linkage.tree(upper.copy(), method), groups) for method in ("average", "complete", "ward")]
    for _ in range(20 if size <= 200 else 3):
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
    return np.unique([Grouping.named(labels, "").partition() for labels in (*optima, *near)], axis=0)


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
