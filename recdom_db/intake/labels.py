"""Columns of labels. Each distinct label is handled once, however many rows have it."""

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from recdom_db.model.arrays import Array

# Only the stubs let a Categorical say what it holds.
if TYPE_CHECKING:
    Labels = pd.Categorical[str]
else:
    Labels = pd.Categorical

NOT_STATED = ("", "NA", "N/A", "#N/A", "NaN", "<NA>")
"""What R, Excel and pandas write for an empty label."""

# Combined codes are numbered afresh before they could overflow 64 bits.
_LARGEST_SPAN = 2**62


def from_codes(codes: Array, texts: Sequence[str] | Array) -> Labels:
    """Texts that have become equal become one label."""
    merged, distinct = pd.factorize(np.array(texts, dtype=object))
    return pd.Categorical.from_codes(merged[codes], pd.Index(distinct, dtype=object), validate=False)


def constant(text: str, size: int) -> Labels:
    return from_codes(np.zeros(size, np.int8), [text])


def recoded(labels: Labels, change: Callable[[str], str]) -> Labels:
    return from_codes(labels.codes, [change(text) for text in labels.categories.tolist()])


def blanked(labels: Labels) -> Labels:
    """With "" for whatever says that there is no label."""
    return recoded(labels, lambda text: "" if text in NOT_STATED else text)


def where(labels: Labels, holds: Callable[[str], object]) -> Array:
    flags: Array = np.array([bool(holds(text)) for text in labels.categories.tolist()], dtype=bool)[labels.codes]
    return flags


def combined(columns: Sequence[Labels], join: Callable[..., str]) -> Labels:
    ids = group_ids(*columns)
    first = first_rows(ids)
    return from_codes(ids, [join(*texts) for texts in zip(*(column[first] for column in columns), strict=True)])


def without_point_zero(text: str) -> str:
    """A spreadsheet writes 2021 as 2021.0 once its column has had a blank."""
    return re.sub(r"^(\d+)[.,]0+$", r"\1", text)


def spaced(*texts: str) -> str:
    return " ".join(texts).strip()


def stacked(columns: Sequence[Labels]) -> Labels:
    """One below another."""
    starts = np.cumsum([0, *(len(column.categories) for column in columns)])
    codes = np.concatenate([column.codes + start for column, start in zip(columns, starts, strict=False)])
    return from_codes(codes, [text for column in columns for text in column.categories.tolist()])


def where_else(holds: Array, these: Labels, others: Labels) -> Labels:
    chosen: Labels = stacked([others, these])[np.arange(len(holds)) + holds * len(holds)]
    return chosen


def group_ids(*columns: Labels | Array) -> Array:
    """0, 1, 2, ... for each combination of labels or codes, in order of first appearance."""
    ids = np.zeros(len(columns[0]), np.int64)
    span = 1
    for column in columns:
        codes = column.codes if isinstance(column, pd.Categorical) else column
        size = int(codes.max(initial=0)) + 1
        if span * size >= _LARGEST_SPAN:
            ids = pd.factorize(ids)[0]
            span = len(ids)
        ids = ids * size + codes
        span *= size
    return np.asarray(pd.factorize(ids)[0])


def first_rows(ids: Array) -> Array:
    """Where each of `group_ids` first appears."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(ids), prepend=-1))


def repeated(ids: Array) -> Array:
    """The rows whose id has appeared before."""
    again: Array = first_rows(ids)[ids] != np.arange(len(ids))
    return again


def occurrences(ids: Array) -> Array:
    """How often each row's id has appeared before."""
    return pd.Series(ids).groupby(ids).cumcount().to_numpy()


def true_of_most(holds: Array, groups: Array) -> Array:
    """The rows of the groups in which it holds for more than half."""
    mostly: Array = (np.bincount(groups, holds) > np.bincount(groups) / 2)[groups]
    return mostly


def varies_within(groups: Array, labels: Labels | Array) -> Array:
    """The rows whose group holds more than one label."""
    distinct = np.bincount(groups[first_rows(group_ids(groups, labels))], minlength=1)
    varies: Array = distinct[groups] > 1
    return varies
