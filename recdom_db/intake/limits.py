"""Limits on size, set far above a real archive, and checked before the memory is spent."""

from recdom_db.intake.faults import Place
from recdom_db.model.errors import InputError
from recdom_db.model.messages import Message, joined, say

MOST_BYTES = 1_000_000_000
MOST_COLUMNS = 5_000
MOST_CELLS = 200_000_000
MOST_WORKBOOK_CELLS = 20_000_000
_CURE = say("Split it into several files, or delete what is not data.")


def check_bytes(name: str, size: int) -> None:
    _check_size(size, say("{name} is more than the limit of {megabytes} MB.", name=name))


def check_unpacked(name: str, size: int) -> None:
    _check_size(size, say("{name} unpacks to more than the limit of {megabytes} MB.", name=name))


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
