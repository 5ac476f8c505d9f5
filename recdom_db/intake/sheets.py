"""A sheet of text cells: what every source becomes, whatever it was saved as."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

import numpy as np

from recdom_db.intake.faults import Place, row_place
from recdom_db.intake.labels import Labels, where
from recdom_db.model.arrays import Array

TOP_ROWS = 60
"""How far down a header is looked for: past any title and notes, but never through the whole of a large file."""

# A float is sure of only 15 digits, so writing a larger one out in full could invent some.
_LARGEST_WHOLE = 1e15


_INVISIBLE = re.compile("[\u200b\u200e\u200f\u2060\ufeff\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f]")
_FORMULA_GUARD = re.compile(r"'(?='*[=+\-@])")


@dataclass(frozen=True)
class Sheet:
    place: Place
    columns: list[Labels]
    """Every row, whether or not it is part of the table. A workbook's empty rows and columns are left out."""
    stem: str | None = None
    """The file's name without its ending. A DataFrame has none."""
    title: str = ""
    """Only a workbook's sheets have one."""
    separator: str = ""
    """Only a text file has one."""
    row_numbers: Array | None = None
    column_numbers: Sequence[int] = ()
    """By which the user knows them, if they are not 1, 2, 3, ..."""
    number_columns: Collection[int] = ()
    """The positions of the columns in which numbers came as numbers, and so are written with a decimal point."""
    filled: Mapping[int, Array] = field(default_factory=dict)
    """By the position of a column, its cells that were filled down from a merged one."""
    is_hidden: bool = False

    @property
    def is_frame(self) -> bool:
        return self.stem is None

    @property
    def numbers(self) -> Array:
        """Of the rows."""
        return np.arange(1, len(self.columns[0]) + 1) if self.row_numbers is None else self.row_numbers

    def count_cells(self, rows: slice = slice(None)) -> int:
        """Those that hold something."""
        merged = sum(int(each[rows].sum()) for each in self.filled.values())
        return sum(int(where(column[rows], bool).sum()) for column in self.columns) - merged

    def row_place(self, position: int) -> Place:
        """A DataFrame's column names come before its row 0, and have no number."""
        number = int(self.numbers[position])
        return row_place(self.place, number) if number >= 0 else self.place

    def top(self, rows: int = TOP_ROWS) -> list[list[str]]:
        return [list(row) for row in zip(*(column[:rows] for column in self.columns), strict=True)]


def tidied(cell: str) -> str:
    """Without what cannot be seen, and without the apostrophe that keeps a spreadsheet from reading a formula."""
    if not (cell.isascii() and cell.isprintable()):
        cell = unicodedata.normalize("NFC", _INVISIBLE.sub("", cell))
    cell = " ".join(cell.split())
    return cell[1:] if cell.startswith("'") and _FORMULA_GUARD.match(cell) else cell


def cell_text(cell: object) -> str:
    """A number, a date or any other value, as a user would have typed it."""
    if isinstance(cell, float):
        return number_text(cell)
    if isinstance(cell, datetime):
        return str(cell).removesuffix(" 00:00:00")
    return tidied(str(cell))


def number_text(number: float) -> str:
    """In full precision, and 2021.0 as 2021."""
    return str(int(number)) if number.is_integer() and abs(number) < _LARGEST_WHOLE else repr(number)
