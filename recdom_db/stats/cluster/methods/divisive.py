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
"""Sites, which can be divided in 8,191 ways. Each one more doubles that."""
_STARTING_AXES = 3
"""A good division cuts across one of the few axes that hold most of the spread, and each start costs a search."""


def group(profiles: Profiles, recipe: Recipe) -> Grouping:
    apart = square(profiles, recipe)
    points = coordinates(profiles, recipe.measure)

    def best_split(rows: Array) -> Split | None:
        own = apart[np.ix_(rows, rows)]
        if not own.any():
            return None
        sides = _every_side(len(rows)) if len(rows) <= EXACT_UP_TO else _good_sides(own, points[rows])
        left = _sums_of_squares(own, sides) + _sums_of_squares(own, ~sides)
        return Split(float(own.sum() / (2 * len(rows)) - left.min()), sides[left.argmin()])

    tree, _ = divide(len(profiles), best_split)
    return from_tree(tree, profiles, recipe)


def _sums_of_squares(apart: Array, sides: Array) -> Array:
    return np.asarray(((sides @ apart) * sides).sum(axis=1) / (2 * sides.sum(axis=1)))


def _every_side(size: int) -> Array:
    """The binary digits of 1, 2, 3, ..., one number to a row. The last site never changes sides."""
    return np.asarray((np.arange(1, 2 ** (size - 1))[:, None] >> np.arange(size)) & 1, bool)


def _good_sides(apart: Array, points: Array) -> Array:
    """Local optima, from cuts across the leading axes and from the remotest site by itself."""
    axes = np.linalg.svd(points - points.mean(axis=0), full_matrices=False).U.T[:_STARTING_AXES]
    remotest = np.arange(len(apart)) == apart.sum(axis=0).argmax()
    return np.array([_improved(apart, side) for side in (*(axes > 0), remotest) if 0 < side.sum() < len(side)])


def _improved(apart: Array, side: Array) -> Array:
    """Moves the site that most lowers the two sides' sum of squares, until none does."""
    side = side.copy()
    to_all = apart.sum(axis=1)
    to_side = apart @ side
    while True:
        to_rest = to_all - to_side
        in_side = to_side @ side / 2
        in_rest = to_rest @ ~side / 2
        now = in_side / side.sum() + in_rest / (~side).sum()
        joins = np.where(side, -1, 1)
        side_size = side.sum() + joins
        rest_size = len(side) - side_size
        with np.errstate(divide="ignore", invalid="ignore"):
            after = (in_side + joins * to_side) / side_size + (in_rest - joins * to_rest) / rest_size
        after[(side_size == 0) | (rest_size == 0)] = np.inf
        mover = after.argmin()
        if after[mover] >= now * (1 - 1e-12):
            return side
        side[mover] = not side[mover]
        to_side += joins[mover] * apart[mover]
