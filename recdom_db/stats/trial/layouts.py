"""The plots of many trials, and which of those trials share a layout."""

from dataclasses import dataclass, fields
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from recdom_db.model.arrays import Array


@dataclass(frozen=True)
class Labels:
    """What a field book says of each plot, as codes with −1 for none. None is a column that no plot has."""

    treatment: Array
    rep: Array | None = None
    block: Array | None = None
    subtrial: Array | None = None
    """A set of entries, a lattice or a field that has replicates of its own."""
    whole_plot: Array | None = None
    first_strip: Array | None = None
    second_strip: Array | None = None
    sub_plot: Array | None = None

    def given(self) -> dict[str, Array]:
        return {each.name: codes for each in fields(self) if (codes := getattr(self, each.name)) is not None}

    def codes(self, name: str) -> Array:
        """All 0 for a column that no plot has."""
        return self.given().get(name, np.zeros_like(self.treatment))


@dataclass(frozen=True)
class Plots:
    """The plots that have a value."""

    trial: Array
    labels: Labels
    value: Array
    places: Array | None = None
    """Plots × 2: each one's row and column, or NaN."""
    covariate: Array | None = None
    """NaN throughout a trial that has none."""


class Layout(NamedTuple):
    labels: Labels
    """Of one trial's plots, in order of treatment, with every column numbered from 0."""
    rows: Array
    """Trials × plots: the positions in `Plots` of the trials that have it."""
    places: Array | None
    covariate: Array | None


def layouts(plots: Plots) -> list[Layout]:
    """Two trials have one layout if their plots, renumbered and sorted, have the same labels, places and covariate."""
    if not len(plots.trial):
        return []
    given = plots.labels.given()
    columns = list(given.values())
    numbers = [
        *(() if plots.places is None else plots.places.T),
        *([] if plots.covariate is None else [plots.covariate]),
    ]
    columns += [np.unique(each, return_inverse=True)[1].astype(np.int32) for each in numbers]
    # Columns that never vary are left out, since sorting on them takes as long as on any other.
    order = np.lexsort([*(column for column in columns[::-1] if np.ptp(column)), plots.trial])
    trial = plots.trial[order]
    renumbered = [_within_trial(trial, column[order]) for column in given.values()]
    codes = np.stack([*renumbered, *(column[order] for column in columns[len(given) :])], axis=1)
    starts = np.flatnonzero(np.diff(trial, prepend=-1)).tolist()
    as_bytes = codes.tobytes()
    width = codes.strides[0]
    starts_of_layout: dict[bytes, list[int]] = {}
    for start, stop in pairwise([*starts, len(order)]):
        starts_of_layout.setdefault(as_bytes[start * width : stop * width], []).append(start)
    found = []
    for key, own_starts in starts_of_layout.items():
        positions = np.array(own_starts)[:, None] + np.arange(len(key) // width)
        labels = Labels(**dict(zip(given, codes[positions[0]].T.astype(int), strict=False)))
        rows = order[positions]
        found.append(Layout(labels, rows, _if_known(plots.places, rows[0]), _if_known(plots.covariate, rows[0])))
    return found


def _within_trial(trial: Array, codes: Array) -> Array:
    """Renumbers labels from 0 in each trial, keeping their order."""
    if codes.min() == codes.max():
        return np.zeros(len(codes), np.int32)
    # The plots are in order of trial, and mostly of label too, which a stable sort is quick to see.
    order = np.argsort(trial * (int(codes.max()) + 2) + codes, kind="stable")
    starts_trial = np.diff(trial, prepend=-1) != 0
    labels_so_far = np.cumsum(starts_trial | (np.diff(codes[order], prepend=0) != 0), dtype=np.int32)
    renumbered = np.empty(len(codes), np.int32)
    renumbered[order] = labels_so_far - np.maximum.accumulate(labels_so_far * starts_trial)
    return renumbered


def _if_known(numbers: Array | None, rows: Array) -> Array | None:
    return None if numbers is None or np.isnan(numbers[rows]).all() else numbers[rows]
