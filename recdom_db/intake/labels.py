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
# Unless it is told to start small, pandas makes a hash table with room for every row, and that takes most of its time.
_FEW = 1000


def from_codes(codes: Array, texts: Sequence[str] | Array) -> Labels:
    """Texts that have become equal become one label."""
    merged, distinct = pd.factorize(np.array(texts, dtype=object))
    codes = codes if len(distinct) == len(merged) else merged.take(codes)
    return pd.Categorical.from_codes(codes, pd.Index(distinct, dtype=object), validate=False)


def from_texts(texts: Array | pd.Series) -> Labels:
    codes, distinct = pd.factorize(texts, size_hint=_FEW)
    return from_codes(codes, np.asarray(distinct))


def constant(text: str, size: int) -> Labels:
    return from_codes(np.zeros(size, np.int8), [text])


def recoded(labels: Labels, change: Callable[[str], str]) -> Labels:
    return from_codes(labels.codes, [change(text) for text in labels.categories.tolist()])


def without_unused(labels: Labels) -> Labels:
    """As pandas's own does, but without sorting every row."""
    is_used = np.bincount(labels.codes, minlength=len(labels.categories)) > 0
    return from_codes((np.cumsum(is_used) - 1)[labels.codes], labels.categories.to_numpy()[is_used])


def blanked(labels: Labels) -> Labels:
    """With "" for whatever says that there is no label."""
    return recoded(labels, lambda text: "" if text in NOT_STATED else text)


def where(labels: Labels, holds: Callable[[str], object]) -> Array:
    flags = np.array([bool(holds(text)) for text in labels.categories.tolist()], dtype=bool)
    return flags.take(labels.codes) if flags.any() else np.zeros(len(labels), bool)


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
        ids *= size
        ids += codes
        span *= size
    if span >= len(ids) and np.array_equal(ids, np.arange(len(ids))):  # Hashing is slowest where no two are alike.
        return ids
    return np.asarray(pd.factorize(ids, size_hint=min(span, len(ids)))[0])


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
