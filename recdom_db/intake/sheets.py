"""Turns a file into sheets of text cells, whatever it was saved as."""

import csv
import hashlib
import io
import re
import unicodedata
import zipfile
from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from recdom_db.intake import labels, limits
from recdom_db.intake.faults import Place, located, row_place
from recdom_db.intake.layouts import KNOWN_HEADERS, key_of
from recdom_db.model.errors import InputError
from recdom_db.model.messages import Phrase, either, say

TOP_ROWS = 60
SEPARATORS = "\t;,| "

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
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


@dataclass(frozen=True)
class SourceFile:
    path: Path
    sha256: str
    sheets: list[Sheet]
    encoding: str = ""


def sheet_place(file: str, title: str) -> Phrase:
    return say('{file}, sheet "{title}"', file=file, title=title)


def read_file(path: Path, encoding: str | None = None) -> SourceFile:
    """The content decides how a file is read, since text is often named .xls."""
    try:
        limits.check_bytes(path.name, path.stat().st_size)
        with path.open("rb") as file:
            data = file.read(limits.MOST_BYTES + 1)  # A pipe has no size to go by.
    except OSError as error:
        raise InputError(
            say("{path} cannot be read: {reason}. Check the path.", path=path, reason=error.strerror)
        ) from None
    limits.check_bytes(path.name, len(data))
    checksum = hashlib.sha256(data).hexdigest()
    if data.startswith(_WORKBOOK_SIGNATURES):
        return SourceFile(path, checksum, _workbook_sheets(path, data))
    text, used = _decoded(path, data, encoding)
    return SourceFile(path, checksum, [_text_sheet(path, text)], used)


def tidied(cell: str) -> str:
    """Without what cannot be seen, and without the apostrophe that keeps a spreadsheet from reading a formula."""
    if not (cell.isascii() and cell.isprintable()):
        cell = unicodedata.normalize("NFC", _INVISIBLE.sub("", cell))
    cell = " ".join(cell.split())
    return cell[1:] if cell.startswith("'") and _FORMULA_GUARD.match(cell) else cell


def _decoded(path: Path, data: bytes, encoding: str | None) -> tuple[str, str]:
    from charset_normalizer import from_bytes

    # Left to itself, the detector mistakes Western European text for other code pages, and some UTF-8 for that.
    matches = from_bytes(data, cp_isolation=[encoding] if encoding else ["utf_8", "utf_16", "cp1252"], threshold=99)
    best = min(matches, key=lambda match: match.encoding == "cp1252", default=None)
    if best is None or "\0" in str(best):
        raise InputError(
            say(
                "{name} is not a workbook, nor text in {encodings}. "
                "Save it as CSV UTF-8, or name its encoding with --encoding.",
                name=path.name,
                encodings=encoding or either(["UTF-8", "UTF-16", "Windows-1252"]),
            )
        )
    return str(best), best.encoding


def _text_sheet(path: Path, text: str) -> Sheet:
    text = re.sub(r"\r+\n?", "\n", text) if "\r\r" in text else text
    top = [line.rstrip("\r\n") for line in islice(io.StringIO(text[:5_000_000], newline=""), 4 * TOP_ROWS)]
    try:
        separator = _separator(top)
        width = max(map(len, csv.reader(top, delimiter=separator, skipinitialspace=separator != "\t")), default=0)
    except csv.Error:
        raise InputError(
            say("{name} has a cell of enormous length. Look for a quote that is never closed.", name=path.name)
        ) from None
    limits.check_cells(path.name, text.count("\n") + 1, width, limits.MOST_CELLS)
    if not text.strip():
        raise InputError(say("{name} is empty.", name=path.name))
    try:
        # Spare columns catch the rows with too many fields, which would otherwise shift silently.
        grid = pd.read_csv(
            io.BytesIO(text.encode()),
            sep=separator,
            header=None,
            names=range(width + 1),
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        raise InputError(_parser_fault(path.name, str(error), separator)) from None
    columns = [labels.from_codes(*pd.factorize(grid.pop(position).to_numpy())) for position in range(width + 1)]
    _check_quotes(path, columns, separator)
    return Sheet(path, "", [labels.recoded(column, tidied) for column in columns], separator)


def _parser_fault(name: str, error: str, separator: str) -> Phrase:
    """pandas gives the cause and the row only in its error's text."""
    if found := re.search(r"in line (\d+), saw \d+", error):
        return located(row_place(name, int(found[1])), too_many_fields(separator))
    start = re.search(r"starting at row (\d+)", error)
    place = row_place(name, int(start[1]) + 1) if start else name
    return say('{place}: a quote (") is opened and never closed. Close or remove it.', place=place)


def too_many_fields(separator: str) -> Phrase:
    if separator == ",":
        return say(
            "there are more fields than the header has. Look for a decimal comma or a comma in a name; "
            "correct it, or put the value in quotes."
        )
    return say(
        "there are more fields than the header has. Look for a stray separator; correct it, or put the value in quotes."
    )


def _check_quotes(path: Path, columns: list[pd.Categorical], separator: str) -> None:
    """Two stray quotes swallow the rows between them, which then sit in one cell."""
    fields = max(len(columns) - 2, 1)
    for column in columns:
        swallowed = labels.where(column, lambda cell: "\n" in cell and cell.count(separator) >= fields)
        if separator != " " and swallowed.any():
            place = row_place(path.name, int(swallowed.argmax()) + 1)
            raise InputError(say('{place}: a quote (") runs on over the next rows. Close or remove it.', place=place))


def _separator(top: list[str]) -> str:
    """The one that brings out the most usual headers; failing that, the one that splits most lines evenly."""

    def merit(separator: str) -> tuple[int, int, int]:
        rows = [next(csv.reader([line], delimiter=separator, skipinitialspace=True), []) for line in top]
        width, lines = (
            Counter(len(row) for row in rows if len(row) > 1).most_common(1)[0]
            if any(row[1:] for row in rows)
            else (0, 0)
        )
        # A title has spaces too, so for them the header must be as wide as the data.
        full = [row for row in rows[:TOP_ROWS] if len(row) > 1 and (separator != " " or len(row) == width)]
        headers = max((len({key_of(cell) for cell in row} & KNOWN_HEADERS) for row in full), default=0)
        if separator == " " and (headers < 2 or 2 * lines < sum(map(bool, top))):
            return 0, -1, 0
        return headers, lines, -SEPARATORS.index(separator)

    return max(SEPARATORS, key=merit)


def _workbook_sheets(path: Path, data: bytes) -> list[Sheet]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

    try:
        parts = limits.checked_parts(path.name, data) if data.startswith(b"PK") else []
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = [sheet.name for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        merged = "content.xml" not in parts  # The reader cannot see merged cells in OpenDocument.
        return [
            _workbook_sheet(path, workbook.get_sheet_by_name(name, load_merged_cells=merged), merged) for name in names
        ]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            say(
                "{name} cannot be read as a workbook ({reason}). Save it again as xlsx, with no password.",
                name=path.name,
                reason=str(error),
            )
        ) from None


def _workbook_sheet(path: Path, sheet: Any, merged: bool) -> Sheet:
    if sheet.end is None:
        return Sheet(path, sheet.name, [])
    limits.check_cells(
        sheet_place(path.name, sheet.name), sheet.end[0] + 1, sheet.end[1] + 1, limits.MOST_WORKBOOK_CELLS
    )
    grid = np.array(sheet.to_python(skip_empty_area=False), dtype=object)
    for (top, left), (bottom, _) in (merged and sheet.merged_cell_ranges) or ():
        if top < grid.shape[0] and left < grid.shape[1]:
            grid[top : bottom + 1, left] = grid[top, left]
    factorised = (pd.factorize(column, use_na_sentinel=False) for column in grid.T)
    return Sheet(path, sheet.name, [labels.from_codes(codes, [*map(_cell_text, cells)]) for codes, cells in factorised])


def _cell_text(cell: object) -> str:
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() and abs(cell) < 1e15 else repr(cell)
    return tidied(str(cell).removesuffix(" 00:00:00") if isinstance(cell, datetime) else str(cell))
