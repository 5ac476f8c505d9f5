"""Where a trial's plots lie: in which field, row and column."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.stats.trial.groupings import crossed, levels, numbered, pairs_within

_LEAST_PLACED = 0.5
"""The share of a trial's plots that must have a place."""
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
    steps = np.column_stack([_in_steps(along, is_placed) for along in places.T])
    alone = numbered(np.cumsum(~is_placed) * ~is_placed + is_placed.all())
    for groups in (np.zeros_like(owner), *nested):
        field = crossed(alone, groups * is_placed)
        rows, columns = (crossed(field, numbered(along)) for along in steps.T)
        place = crossed(rows, columns)
        if levels(place) == levels(crossed(place, owner)):
            return Field(field, rows, columns, steps)
    return None


def _in_steps(along: Array, is_placed: Array) -> Array:
    """Places may be in metres, so the usual gap between neighbours is made 1."""
    distinct = np.unique(along[is_placed])
    step = np.quantile(np.diff(distinct), 0.5, method="lower") if len(distinct) > 1 else 1
    return np.where(is_placed, (along - distinct[0]) / step, 0)


def is_balanced_over(field: Field, treatment: Array, blocks: Array) -> bool:
    """The treatments are spread as evenly as can be over the rows and over the columns, which chance would not do."""
    replicates = np.bincount(treatment).max()
    apart = pairs_within(treatment) - pairs_within(crossed(treatment, blocks))
    all_apart = pairs_within(np.zeros_like(blocks)) - pairs_within(blocks)
    if not blocks.any():
        apart = pairs_within(treatment)
        all_apart = pairs_within(blocks)
    clashes = 0.0
    for lines in (field.rows, field.columns):
        if np.bincount(crossed(treatment, lines)).max() > np.ceil(replicates / levels(lines)):
            return False
        sharing = pairs_within(lines) - (pairs_within(crossed(lines, blocks)) if blocks.any() else 0)
        clashes += apart * sharing / all_apart
    return clashes >= _CLASHES_BY_CHANCE
