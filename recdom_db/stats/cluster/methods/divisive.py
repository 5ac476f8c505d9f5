"""Polythetic division by least sum of squares within groups (Edwards and Cavalli-Sforza 1965).

A group's sum of squares is the sum of its squared distances, each pair once, over its size. Every division of up to
14 sites is tried. A larger group is cut along each of its leading axes, and sites then change sides while that helps.
"""

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.grouping import Grouping
from recdom_db.model.profiles import Profiles
from recdom_db.stats.cluster.methods.base import coordinates, from_tree, square
from recdom_db.stats.cluster.methods.divide import Split, divide
from recdom_db.stats.cluster.recipe import Recipe

EXACT_UP_TO = 14


def group(profiles: Profiles, recipe: Recipe) -> Grouping:
    apart = square(profiles, recipe)
    points = coordinates(profiles, recipe.measure)

    def best_split(rows: Array) -> Split | None:
        own = apart[np.ix_(rows, rows)]
        if not own.any():
            return None
        if len(rows) <= EXACT_UP_TO:
            sides = (np.arange(1, 2 ** (len(rows) - 1))[:, None] >> np.arange(len(rows)) & 1).astype(bool)
        else:
            centred = points[rows] - points[rows].mean(axis=0)
            axes = np.linalg.svd(centred, full_matrices=False)[0].T[:3]
            starts = [*(axis > 0 for axis in axes), np.arange(len(rows)) == own.sum(axis=0).argmax()]
            sides = np.array([_improved(own, side) for side in starts if 0 < side.sum() < len(rows)])
        left = sum(((part @ own) * part).sum(axis=1) / (2 * part.sum(axis=1)) for part in (sides, ~sides))
        return Split(float(own.sum() / (2 * len(rows)) - np.min(left)), sides[np.argmin(left)])

    return from_tree(divide(len(profiles), best_split)[0], profiles, recipe)


def _improved(apart: Array, side: Array) -> Array:
    side, to_all = side.copy(), apart.sum(axis=1)
    to_side = apart @ side
    while True:
        sign, size = np.where(side, -1, 1), side.sum()
        here, there = to_side @ side / 2, (to_all - to_side) @ ~side / 2
        with np.errstate(divide="ignore", invalid="ignore"):
            after = (here + sign * to_side) / (size + sign) + (there - sign * (to_all - to_side)) / (
                len(side) - size - sign
            )
        after[(size + sign == 0) | (size + sign == len(side))] = np.inf
        mover = after.argmin()
        if after[mover] >= (here / size + there / (len(side) - size)) * (1 - 1e-12):
            return side
        side[mover] ^= True
        to_side += sign[mover] * apart[mover]
