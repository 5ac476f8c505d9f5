"""Limits on size, set far above a real archive, and checked before the memory is spent."""

import io
import re
import zipfile
from collections.abc import Iterator

from recdom_db.model.errors import InputError

MOST_BYTES = 1_000_000_000
MOST_COLUMNS = 5_000
MOST_CELLS = 200_000_000
MOST_WORKBOOK_CELLS = 50_000_000
_CURE = "Split it into several files, or delete what is not data."


def check_bytes(name: str, size: int, verb: str = "is") -> None:
    if size > MOST_BYTES:
        raise InputError(f"{name} {verb} more than the limit of {MOST_BYTES // 10**6:,} MB. {_CURE}")


def check_cells(place: str, rows: int, columns: int, most: int) -> None:
    if columns > MOST_COLUMNS or rows * columns > most:
        raise InputError(
            f"{place} spans {rows:,} rows and {columns:,} columns; "
            f"the limits are {MOST_COLUMNS:,} columns and {most:,} cells. {_CURE}"
        )


def checked_parts(name: str, data: bytes) -> list[str]:
    """The parts of a zipped workbook. One stray cell far from the data would make the reader allocate all between."""
    with zipfile.ZipFile(io.BytesIO(data)) as package:
        check_bytes(name, sum(part.file_size for part in package.infolist()), "unpacks to")
        for part in package.namelist():
            if part == "content.xml" or re.fullmatch(r"xl/worksheets/[^/]+\.xml", part):
                for rows, columns in (_ods_extents if part == "content.xml" else _xlsx_extents)(package.read(part)):
                    if rows * columns > MOST_WORKBOOK_CELLS:
                        check_cells(name, rows, columns, MOST_WORKBOOK_CELLS)
        return package.namelist()


def _xlsx_extents(content: bytes) -> Iterator[tuple[int, int]]:
    far = set(re.findall(rb'<c r="([A-Z]{2,3})[0-9]', content))
    numbers = (sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters))) for letters in far)
    last_value = max(content.rfind(b"<v>"), content.rfind(b"<is>"))
    if last := re.match(rb'<row r="([0-9]+)"', content[content.rfind(b"<row r=", 0, last_value) :]):
        yield int(last[1]), max(numbers, default=26)


def _ods_extents(content: bytes) -> Iterator[tuple[int, int]]:
    """OpenDocument writes a run of equal rows or cells once, with a count. Empty runs at the end cost nothing."""
    for table in content.split(b"<table:table ")[1:]:
        rows = last = width = 0
        for row in table.split(b"<table:table-row")[1:]:
            rows += _repeats(row[: row.find(b">")], b"rows") + 1
            if (value := row.rfind(b"value-type")) >= 0:
                used = row[: row.find(b">", value)]
                last, width = rows, max(width, used.count(b"table-cell") // 2 + 1 + _repeats(used, b"columns"))
        yield last, width


def _repeats(content: bytes, what: bytes) -> int:
    return sum(int(times) - 1 for times in re.findall(rb"number-%b-repeated=.([0-9]{1,12})" % what, content))
