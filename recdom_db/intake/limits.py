"""Limits on size, set far above a real archive, and checked before the memory is spent."""

import io
import re
import zipfile
from collections.abc import Iterator

from recdom_db.intake.faults import Place
from recdom_db.model.errors import InputError
from recdom_db.model.messages import Message, joined, say

MOST_BYTES = 1_000_000_000
MOST_COLUMNS = 5_000
MOST_CELLS = 200_000_000
MOST_WORKBOOK_CELLS = 50_000_000
_CURE = say("Split it into several files, or delete what is not data.")


def check_bytes(name: str, size: int) -> None:
    _check_size(size, say("{name} is more than the limit of {megabytes} MB.", name=name))


def _check_size(size: int, problem: Message) -> None:
    if size > MOST_BYTES:
        raise InputError(joined([problem.given(megabytes=MOST_BYTES // 10**6), _CURE]))


def check_cells(place: Place, rows: int, columns: int, most: int) -> None:
    if columns > MOST_COLUMNS or rows * columns > most:
        problem = say(
            "{place} spans {rows} rows and {columns} columns; the limits are {most_columns} columns and {most} cells.",
            place=place,
            rows=rows,
            columns=columns,
            most_columns=MOST_COLUMNS,
            most=most,
        )
        raise InputError(joined([problem, _CURE]))


def checked_parts(name: str, data: bytes) -> list[str]:
    """The parts of a zipped workbook. One stray cell far from the data would make the reader allocate all between."""
    with zipfile.ZipFile(io.BytesIO(data)) as package:
        unpacked = sum(part.file_size for part in package.infolist())
        _check_size(unpacked, say("{name} unpacks to more than the limit of {megabytes} MB.", name=name))
        for part in package.namelist():
            if part == "content.xml" or re.fullmatch(r"xl/worksheets/[^/]+\.xml", part):
                extents = _ods_extents if part == "content.xml" else _xlsx_extents
                for rows, columns in extents(package.read(part)):
                    if rows * columns > MOST_WORKBOOK_CELLS:
                        check_cells(name, rows, columns, MOST_WORKBOOK_CELLS)
        return package.namelist()


def _xlsx_extents(content: bytes) -> Iterator[tuple[int, int]]:
    """The last row with a value, and the last column. Only columns past Z are looked for, so it is at least 26."""
    far = set(re.findall(rb'<c r="([A-Z]{2,3})[0-9]', content))
    numbers = (
        sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters))) for letters in far
    )
    last_value = max(content.rfind(b"<v>"), content.rfind(b"<is>"))
    if last := re.match(rb'<row r="([0-9]+)"', content[content.rfind(b"<row r=", 0, last_value) :]):
        yield int(last[1]), max(numbers, default=26)


def _ods_extents(content: bytes) -> Iterator[tuple[int, int]]:
    """OpenDocument writes a run of equal rows or cells once, with a count. Empty runs at the end cost nothing."""
    for table in content.split(b"<table:table ")[1:]:
        rows = 0
        last = 0
        width = 0
        for row in table.split(b"<table:table-row")[1:]:
            rows += _repeats(row[: row.find(b">")], b"rows") + 1
            if (value := row.rfind(b"value-type")) >= 0:
                used = row[: row.find(b">", value)]
                last = rows
                width = max(width, used.count(b"table-cell") // 2 + 1 + _repeats(used, b"columns"))
        yield last, width


def _repeats(content: bytes, what: bytes) -> int:
    return sum(int(times) - 1 for times in re.findall(rb"number-%b-repeated=.([0-9]{1,12})" % what, content))
