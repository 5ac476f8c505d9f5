"""Divides the treatments' line of an analysis of variance among their factors."""

from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import NamedTuple

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.codes import Source
from recdom_db.stats.trial.groupings import crossed, numbered
from recdom_db.stats.trial.squares import added_contrasts

MOST_TREATMENTS = 1000
"""The work grows as their cube."""
_HIGHEST_ORDER = 3


class FactorLine(NamedTuple):
    factors: tuple[str, ...] | Source
    weights: Array
    """Contrasts × treatments."""


def factor_lines(levels: Mapping[str, Array], sets: Array) -> list[FactorLine]:
    """`levels` has each treatment's code for each factor, or −1, and `sets` those that can be compared.

    Every treatment counts equally. An effect is what it adds to the others of its own order and below, so the order
    of the factors does not matter. In a complete factorial these are the hypotheses of type III.
    """
    varied = {name: codes for name, codes in levels.items() if len(np.unique(codes[codes >= 0])) > 1}
    if not varied:
        return []
    is_inside = np.all([codes >= 0 for codes in varied.values()], axis=0)
    is_single_factor = len(varied) == 1 and is_inside.all()
    found = [line for line in _lines(varied, is_inside, _columns(sets)) if len(line.weights)]
    return [] if is_single_factor and len(found) == 1 else found


def _lines(levels: Mapping[str, Array], is_inside: Array, sets: Array) -> Iterator[FactorLine]:
    """A treatment that lacks a level is a satellite of the factorial."""
    parts = np.column_stack([sets, is_inside])
    apart = np.hstack([parts, np.eye(len(sets))[:, ~is_inside]])
    yield FactorLine(Source.SATELLITES, added_contrasts(parts, sets))
    yield FactorLine(Source.AMONG_SATELLITES, added_contrasts(apart, parts))
    effects = {
        factors: _cells([levels[name] for name in factors]) * is_inside[:, None]
        for order in range(1, _HIGHEST_ORDER + 1)
        for factors in combinations(levels, order)
    }
    for factors, cells in effects.items():
        others = [
            own for other, own in effects.items() if not set(factors) <= set(other) and len(other) <= len(factors)
        ]
        yield FactorLine(factors, added_contrasts(cells, np.hstack([apart, *others])))
    rest = added_contrasts(np.eye(len(sets)), np.hstack([apart, *effects.values()]))
    yield FactorLine(Source.OTHER_DIFFERENCES, rest)


def _cells(factors: list[Array]) -> Array:
    codes = np.zeros(len(factors[0]), int)
    for each in factors:
        codes = crossed(codes, numbered(each))
    return _columns(codes)


def _columns(codes: Array) -> Array:
    return np.asarray(codes[:, None] == np.unique(codes), float)
