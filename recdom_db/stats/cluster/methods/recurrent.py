"""Recurrent groups (Fager and McGowan 1963): take out the largest group in which every pair has enough affinity."""

import numpy as np
from scipy.special import chdtr

from recdom_db.model.arrays import Array
from recdom_db.model.errors import RecdomError
from recdom_db.model.grouping import UNGROUPED, Grouping
from recdom_db.model.options import MethodOptions
from recdom_db.model.profiles import Profiles
from recdom_db.stats.cluster.methods.base import require_at_most
from recdom_db.stats.distance.scaling import is_binary

MOST_SITES = 500
USUAL_THRESHOLD = {"fager": 0.5, "goodall": 0.9}
_MOST_BRANCHES = 100_000


def group(profiles: Profiles, options: MethodOptions) -> Grouping:
    if options.k:
        raise RecdomError("--method recurrent takes as many groups as pass --threshold. Leave out --k.")
    require_at_most(profiles, options, MOST_SITES)
    affinity = fager(profiles) if options.affinity == "fager" else goodall(profiles)
    linked = affinity >= (USUAL_THRESHOLD[options.affinity] if options.threshold is None else options.threshold)
    np.fill_diagonal(linked, False)
    neighbours = [sum(1 << other for other in np.flatnonzero(row).tolist()) for row in linked]
    labels, free, certain = np.full(len(linked), UNGROUPED), (1 << len(linked)) - 1, True
    while True:
        members, complete = largest_clique(neighbours, free)
        certain &= complete
        if len(members) < 2:
            notes = () if certain else ("The search was cut short, so a slightly larger recurrent group may exist.",)
            return Grouping.named(labels, "recurrent", notes=notes)
        labels[members] = labels.max() + 1
        free &= ~sum(1 << member for member in members)


def fager(profiles: Profiles) -> Array:
    """J / √(N_a N_b): joint presences over the geometric mean of the two counts of presences."""
    if not is_binary(profiles.values).all():
        raise RecdomError("Fager's affinity is for yes/no values. For measurements, add --affinity goodall.")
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
    statistic, counted = np.zeros(len(first)), np.zeros(len(first))
    for number in np.unique(variable):
        columns = profiles.values[:, variable == number]
        value = columns @ np.arange(1.0, columns.shape[1] + 1)
        unlike = np.abs(value[first] - value[second])
        if is_binary(columns).all():
            commonness = (value[:, None] == value).sum(axis=1)
            unlike = np.where(unlike == 0, commonness[first], unlike * 0 + len(value) + 1)
        known = ~np.isnan(unlike)
        statistic[known] -= 2 * np.log(np.searchsorted(np.sort(unlike[known]), unlike[known], "right") / known.sum())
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
    coloured, colour = [], 0
    while sites:
        colour, allowed = colour + 1, sites
        while allowed:
            site = (allowed & -allowed).bit_length() - 1
            coloured.append((site, colour))
            sites &= ~(1 << site)
            allowed &= ~(1 << site) & ~neighbours[site]
    return coloured
