"""Gathers a sheet's cells, wherever they lie, into columns of text."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from recdom_db.intake import labels, limits
from recdom_db.intake.labels import Labels
from recdom_db.intake.sheets import Sheet, cell_text, number_text
from recdom_db.model.arrays import Array
from recdom_db.model.messages import Phrase, say

_MAY_BE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
_LITERAL = re.compile(r'"[^"]*"|\\.|\[[^]]*]')


@dataclass
class _Column:
    rows: list[int] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    are_numbers: list[bool] = field(default_factory=list)


class Cells:
    """Rows and columns count from 1. Only those that hold something take any room."""

    def __init__(self, path: Path, title: str, is_hidden: bool) -> None:
        self._path = path
        self._title = title
        self._is_hidden = is_hidden
        self._columns: dict[int, _Column] = defaultdict(_Column)
        self._merges: list[tuple[int, int, int]] = []
        self._count = 0

    @property
    def place(self) -> Phrase:
        return say('{file}, sheet "{title}"', file=self._path.name, title=self._title)

    def put(self, row: int, column: int, value: object, number_format: str = "") -> None:
        is_number = isinstance(value, int | float) and not isinstance(value, bool)
        text = (
            _as_shown(float(value), number_format) if isinstance(value, int | float) and is_number else cell_text(value)
        )
        if text:
            own = self._columns[column]
            own.rows.append(row)
            own.texts.append(text)
            own.are_numbers.append(is_number)
            self._count += 1
            if self._count > limits.MOST_WORKBOOK_CELLS:
                limits.check_cells(self.place, row, len(self._columns), limits.MOST_WORKBOOK_CELLS)

    def merge(self, top: int, bottom: int, left: int) -> None:
        self._merges.append((top, bottom, left))

    def sheet(self) -> Sheet:
        numbers = sorted(self._columns)
        rows = np.unique(np.concatenate([np.zeros(0, int), *(each.rows for each in self._columns.values())]))
        limits.check_cells(self.place, len(rows), len(numbers), limits.MOST_WORKBOOK_CELLS)
        columns = [self._labels(number, rows) for number in numbers]
        return Sheet(
            self.place,
            [cells for cells, _, _ in columns],
            self._path.stem,
            self._title,
            row_numbers=rows,
            column_numbers=numbers,
            number_columns={at for at, (_, has_true_numbers, _) in enumerate(columns) if has_true_numbers},
            filled={at: is_filled for at, (_, _, is_filled) in enumerate(columns) if is_filled.any()},
            is_hidden=self._is_hidden,
        )

    def _labels(self, number: int, rows: Array) -> tuple[Labels, bool, Array]:
        """The cells; whether a point in them is surely a decimal point; and which repeat a merged one above."""
        own = self._columns[number]
        texts = np.array(own.texts, object)
        is_doubtful = pd.Series(texts).isin(list(filter(_MAY_BE_THOUSANDS.fullmatch, set(own.texts)))).to_numpy()
        has_typed = bool((is_doubtful & ~np.array(own.are_numbers)).any())
        if has_typed:  # Text such as 1.964 may be a thousand. A fourth decimal shows that a true number is not.
            texts[is_doubtful & own.are_numbers] += "0"
        cells = np.full(len(rows), "", object)
        cells[np.searchsorted(rows, own.rows)] = texts
        is_filled = np.zeros(len(rows), bool)
        for top, bottom, _ in (merge for merge in self._merges if merge[2] == number):
            first, last = np.searchsorted(rows, [top, bottom + 1])
            if first < len(rows) and rows[first] == top and cells[first]:
                cells[first:last] = cells[first]
                is_filled[first + 1 : last] = True
        return labels.from_texts(cells), not has_typed, is_filled


def _as_shown(number: float, number_format: str) -> str:
    """A percentage is its points, and a code keeps its zeros: 12%, 007, 1.10. Nothing is rounded."""
    shape = _shape(number_format)
    if "%" in shape:
        return f"{100 * number:.15g}%"
    text = number_text(number)
    if number.is_integer():
        return text.zfill(len(shape)) if set(shape) == {"0"} else text
    if re.fullmatch(r"0\.0+", shape) and float(padded := f"{number:.{len(shape) - 2}f}") == number:
        return padded
    return text


@cache
def _shape(number_format: str) -> str:
    return _LITERAL.sub("", number_format).partition(";")[0]
