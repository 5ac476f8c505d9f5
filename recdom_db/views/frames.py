"""Typed findings as the rows of a table."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from enum import StrEnum
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from recdom_db.model.codes import Code
from recdom_db.model.messages import Language, Message, Phrase, joined, listed

if TYPE_CHECKING:
    from _typeshed import DataclassInstance


def frame(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> pd.DataFrame:
    return pd.DataFrame([[_cell(value) for value in row] for row in rows], columns=list(columns))


def frame_of(kind: type["DataclassInstance"], rows: Iterable["DataclassInstance"]) -> pd.DataFrame:
    """A column for each field."""
    columns = [each.name for each in fields(kind)]
    return frame(columns, ([getattr(row, name) for name in columns] for row in rows))


def stacked(frames: Iterable[pd.DataFrame], columns: Sequence[str]) -> pd.DataFrame:
    """The frames one below another; with no rows at all, these columns."""
    filled = [each for each in frames if len(each)]
    return pd.concat(filled, ignore_index=True) if filled else pd.DataFrame(columns=list(columns))


def worded(rows: pd.DataFrame, *columns: str) -> pd.DataFrame:
    """With these columns of codes as words that can be translated."""
    words = {}
    for name in columns:
        codes, distinct = pd.factorize(rows[name])
        words[name] = np.array([*(_word(str(code)) if code else "" for code in distinct), None], object)[codes]
    return rows.assign(**words)


def _cell(value: object) -> object:
    if isinstance(value, Code):
        return _word(value.value)
    return value.value if isinstance(value, StrEnum) else value


@cache
def _word(code: str) -> Message:
    return Message(code)


@dataclass(frozen=True, eq=False)
class LabelList(Phrase):
    """A cell of several labels. A file has them all, and a page or a terminal the first few."""

    labels: Sequence[str]

    def render(self, language: Language) -> str:
        return joined(self.labels, "; ").render(language)

    def in_brief(self) -> Phrase:
        return listed(self.labels, 6)
