"""Where a trial's plots lie: in which field, row and column."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.stats.trial.groupings import crossed, levels, numbered, pairs_within

_LEAST_PLACED = 0.5
"""The share of a trial's plots that must have a place."""
_MOST_LINES = 8
"""Places that were surveyed differ on nearly every plot. So few rows or columns are counted ones, all the same."""
_NEARLY_ALL = 0.8
_BY_CHANCE = 1e-4
_SAME_LINE = 0.25
_CLASHES_BY_CHANCE = 4.49
"""A randomisation that should repeat a treatment so often in a row or a column avoids it about once in a hundred.
A Latin square of three has 4.5."""


@dataclass(frozen=True)
class Field:
    """An entry for each plot. One with no place is a field to itself."""

    field: Array
    rows: Array
    columns: Array
    """Codes. No two fields share a row or a column."""
    steps: Array
    """Plots × 2: the row and the column, counted in plots, so that a gap keeps its width."""


def read_field(places: Array, nested: Sequence[Array], owner: Array) -> Field | None:
    """Each field is the largest of the `nested` groups in which no place is taken twice, but by one `owner`."""
    is_placed: Array = np.isfinite(places.sum(axis=1))
    if is_placed.mean() < _LEAST_PLACED:
        return None
    steps = np.zeros(places.shape)
    steps[is_placed] = _in_steps(places[is_placed])
    alone = numbered(np.cumsum(~is_placed) * ~is_placed + is_placed.all())
    for groups in (np.zeros_like(owner), *nested):
        field = crossed(alone, groups * is_placed)
        rows, columns = (crossed(field, numbered(along)) for along in steps.T)
        place = crossed(rows, columns)
        if levels(place) == levels(crossed(place, owner)):
            return Field(field, rows, columns, steps)
    return None


def _in_steps(places: Array) -> Array:
    """Places may be in metres, so the usual gap between neighbouring lines is made 1."""
    lines = [np.unique(along) for along in places.T]
    if min(map(len, lines)) > max(len(places) / 2, _MOST_LINES):
        return _surveyed(places)
    return np.asarray((places - places.min(axis=0)) / [_usual_gap(each) for each in lines])


def _usual_gap(lines: Array) -> float:
    return float(np.quantile(np.diff(lines), 0.5, method="lower")) if len(lines) > 1 else 1.0


def _surveyed(places: Array) -> Array:
    """Readings that lie much closer than neighbouring plots do are of one line. A field on a slant has no lines."""
    from scipy.spatial import KDTree

    distinct = np.unique(places, axis=0)
    nearest = np.median(KDTree(distinct).query(distinct, [2])[0])
    steps = []
    for along in places.T:
        readings, which = np.unique(along, return_inverse=True)
        line = np.cumsum(np.diff(readings, prepend=readings[0]) > _SAME_LINE * nearest)[which]
        centres = np.bincount(line, along) / np.bincount(line)
        is_on_lines = np.abs(along - centres[line]).max() < nearest / 2
        steps.append(
            (centres[line] - centres[0]) / _usual_gap(centres) if is_on_lines else (along - along.min()) / nearest
        )
    return np.column_stack(steps)


def is_balanced_over(field: Field, treatment: Array, blocks: Array) -> bool:
    """The treatments are spread as evenly as can be over the rows and over the columns, which chance would not do."""
    replicates = np.bincount(treatment).max()
    clashes = 0.0
    for lines in (field.rows, field.columns):
        if np.bincount(crossed(treatment, lines)).max() > np.ceil(replicates / levels(lines)):
            return False
        # Pairs of plots within a block, and then pairs across blocks.
        every, repeats, in_line = (_pairs(each, blocks) for each in (np.zeros_like(blocks), treatment, lines))
        clashes += float(repeats @ (in_line / np.maximum(every, 1)))
    return clashes >= _CLASHES_BY_CHANCE


def _pairs(codes: Array, blocks: Array) -> Array:
    within = pairs_within(crossed(codes, blocks))
    return np.array([within, pairs_within(codes) - within])


def keeps_to_its_line(field: Field, treatment: Array) -> bool:
    """The plots of a treatment are nearly always in one row, or in one column, which chance would not do."""
    repeats = pairs_within(treatment)
    for lines in (field.rows, field.columns):
        by_chance = pairs_within(lines) / pairs_within(np.zeros_like(lines))
        sharing = pairs_within(crossed(treatment, lines))
        independent = len(treatment) - levels(treatment)
        if sharing >= _NEARLY_ALL * repeats and by_chance ** (_NEARLY_ALL * independent) < _BY_CHANCE:
            return True
    return False
