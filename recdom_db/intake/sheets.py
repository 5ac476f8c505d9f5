"""A sheet of text cells: what every source becomes, whatever it was saved as."""

import re
import unicodedata
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import pandas as pd

from recdom_db.intake.faults import Place
from recdom_db.model.messages import Phrase, say

TOP_ROWS = 60
"""How far down a header is looked for: past any title and notes, but never through the whole of a large file."""

# Above this a float no longer holds every whole number, so writing it out in full would invent digits.
_LARGEST_WHOLE = 1e15


_INVISIBLE = re.compile("[\u200b\u200e\u200f\u2060\ufeff\x00-\x08\x1a]")
_FORMULA_GUARD = re.compile(r"'(?='*[=+\-@])")


@dataclass(frozen=True)
class Sheet:
    file: Path
    title: str
    """Empty for a text file."""
    columns: list[pd.Categorical]
    """Every row of the file, so that position + 1 is the row's number in a spreadsheet."""
    separator: str = ""

    @property
    def place(self) -> Place:
        return sheet_place(self.file.name, self.title) if self.title else self.file.name

    def top(self, rows: int = TOP_ROWS) -> list[list[str]]:
        return [list(row) for row in zip(*(column[:rows] for column in self.columns), strict=True)]


def sheet_place(file: str, title: str) -> Phrase:
    return say('{file}, sheet "{title}"', file=file, title=title)


def tidied(cell: str) -> str:
    """Without what cannot be seen, and without the apostrophe that keeps a spreadsheet from reading a formula."""
    if not (cell.isascii() and cell.isprintable()):
        cell = unicodedata.normalize("NFC", _INVISIBLE.sub("", cell))
    cell = " ".join(cell.split())
    return cell[1:] if cell.startswith("'") and _FORMULA_GUARD.match(cell) else cell


def cell_text(cell: object) -> str:
    """A number, a date or any other value, as a user would have typed it."""
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() and abs(cell) < _LARGEST_WHOLE else repr(cell)
    if isinstance(cell, datetime):
        return str(cell).removesuffix(" 00:00:00")
    return tidied(str(cell))
