"""Recurrent groups (Fager and McGowan 1963): take out the largest group in which every pair has enough affinity."""

from collections.abc import Iterable

import numpy as np
from scipy.special import chdtr

from recdom_db.model.arrays import Array
from recdom_db.model.choices import Affinity, Method
from recdom_db.model.grouping import UNGROUPED, Caveat, Grouping
from recdom_db.model.profiles import Profiles
from recdom_db.model.refusals import Refusal, Why
from recdom_db.stats.cluster.methods.base import require_at_most
from recdom_db.stats.cluster.recipe import Recipe
from recdom_db.stats.distance.scaling import is_binary

MOST_SITES = 500
"""The work of finding a largest clique can grow exponentially with the sites."""
USUAL_THRESHOLD = {Affinity.FAGER: 0.5, Affinity.GOODALL: 0.9}
_MOST_BRANCHES = 100_000
"""Where one search gives up and keeps its best clique so far. It bounds the time."""


def group(profiles: Profiles, recipe: Recipe) -> Grouping:
    if recipe.k:
        raise Refusal(Why.RECURRENT_WITH_K)
    require_at_most(profiles, recipe.method, MOST_SITES)
    affinity = fager(profiles) if recipe.affinity == Affinity.FAGER else goodall(profiles)
    linked = affinity >= (USUAL_THRESHOLD[recipe.affinity] if recipe.threshold is None else recipe.threshold)
    np.fill_diagonal(linked, False)
    neighbours = [_bit_set(np.flatnonzero(row).tolist()) for row in linked]
    labels = np.full(len(linked), UNGROUPED)
    free = _bit_set(range(len(linked)))
    certain = True
    while True:
        members, complete = largest_clique(neighbours, free)
        certain &= complete
        if len(members) < 2:
            return Grouping.named(labels, Method.RECURRENT, caveats=() if certain else (Caveat.SEARCH_CUT_SHORT,))
        labels[members] = labels.max() + 1
        free &= ~_bit_set(members)


def _bit_set(sites: Iterable[int]) -> int:
    return sum(1 << site for site in sites)


def fager(profiles: Profiles) -> Array:
    """J / √(N_a N_b): joint presences over the geometric mean of the two counts of presences."""
    if not is_binary(profiles.values).all():
        raise Refusal(Why.FAGER_NEEDS_PRESENCES)
    present = np.nan_to_num(profiles.values)
    counts = np.maximum(present.sum(axis=1), 1)
    return np.asarray(present @ present.T / np.sqrt(np.outer(counts, counts)))


def goodall(profiles: Profiles) -> Array:
    """1 − the chance that a random pair is at least as alike (Goodall 1966, Biometrics 22, 882–907).

    For each variable that chance is the share of pairs that are at least as alike. Measurements are alike by their
    difference. Categories are alike if they match, and the more so the rarer they are. The variables are then
    combined by Fisher's −2 Σ log p.
    """
    from scipy.spatial.distance import squareform

    first, second = np.triu_indices(len(profiles), 1)
    variable = np.arange(len(profiles.terms)) if profiles.variable is None else profiles.variable
    statistic = np.zeros(len(first))
    counted = np.zeros(len(first))
    for number in np.unique(variable):
        columns = profiles.values[:, variable == number]
        value = columns @ np.arange(1.0, columns.shape[1] + 1)
        unlike = np.abs(value[first] - value[second])
        known = ~np.isnan(unlike)
        if is_binary(columns).all():
            commonness = (value[:, None] == value).sum(axis=1)
            # A mismatch ranks behind even the commonest match.
            unlike = np.where(unlike == 0, commonness[first], len(value) + 1)
        as_alike = np.searchsorted(np.sort(unlike[known]), unlike[known], "right")
        statistic[known] -= 2 * np.log(as_alike / known.sum())
        counted += known
    return np.asarray(squareform(chdtr(2 * np.maximum(counted, 1), statistic)))


def largest_clique(neighbours: list[int], free: int) -> tuple[list[int], bool]:
    """By branch and bound on bit sets, with greedy colouring as the bound. Also whether the search was complete."""
    best: list[int] = []
    branches = 0

    def extend(members: list[int], candidates: int) -> None:
        nonlocal best, branches
        branches += 1
        best = max(best, members, key=len)
        for site, colour in reversed(_coloured(neighbours, candidates)):
            if len(members) + colour <= len(best) or branches > _MOST_BRANCHES:
                return
            extend([*members, site], candidates & neighbours[site])
            candidates &= ~(1 << site)

    extend([], free)
    return best, branches <= _MOST_BRANCHES


def _coloured(neighbours: list[int], sites: int) -> list[tuple[int, int]]:
    """Each site with its colour, in order of colour. No two of one colour are linked, so a clique has one at most."""
    coloured = []
    colour = 0
    while sites:
        colour += 1
        allowed = sites
        while allowed:
            site = (allowed & -allowed).bit_length() - 1  # The lowest bit that is set.
            coloured.append((site, colour))
            sites &= ~(1 << site)
            allowed &= ~(1 << site) & ~neighbours[site]
    return coloured
