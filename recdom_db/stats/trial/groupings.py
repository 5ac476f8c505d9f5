"""Ways of grouping a trial's plots, each a code from 0 for every plot."""

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.refusals import Refusal, Why

MOST_BLOCKS = 2000
"""The work grows as the cube of a trial's blocks. So many are more likely to be farms that were imported as blocks."""


def levels(codes: Array) -> int:
    return int(codes.max()) + 1


def numbered(values: Array) -> Array:
    return np.unique(values, return_inverse=True)[1]


def crossed(first: Array, second: Array) -> Array:
    """A code for each combination that occurs."""
    return numbered(first * levels(second) + second) if second.any() else first


def indicators(codes: Array) -> Array:
    """Plots × levels, with a 1 where the plot has the level."""
    if levels(codes) > MOST_BLOCKS:
        raise Refusal(Why.TOO_MANY_BLOCKS, blocks=levels(codes), most=MOST_BLOCKS)
    return np.eye(levels(codes))[codes]


def pairs_within(codes: Array) -> int:
    """How many pairs of plots share a group."""
    sizes = np.bincount(codes)
    return int(sizes @ (sizes - 1)) // 2


def connected_sets(treatment: Array, blocks: Array) -> Array:
    """For each treatment, its set: those that a chain of shared blocks joins. Sets are numbered by their first."""
    sets = np.arange(levels(treatment))
    while True:
        lowest_in_block = np.full(levels(blocks), len(sets))
        np.minimum.at(lowest_in_block, blocks, sets[treatment])
        joined = sets.copy()
        np.minimum.at(joined, treatment, lowest_in_block[blocks])
        if (joined == sets).all():
            return numbered(sets)
        sets = joined[joined]
