"""Finds a sheet's header, and the rows of data below it."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from recdom_db.intake import labels
from recdom_db.intake.context import ImportContext
from recdom_db.intake.labels import Labels
from recdom_db.intake.layouts import KNOWN_HEADERS
from recdom_db.intake.roles import matching, named_headers, table_with_roles
from recdom_db.intake.sheets import Sheet
from recdom_db.intake.tables import Column, Table
from recdom_db.intake.text_files import too_many_fields
from recdom_db.intake.words import key_of
from recdom_db.model.arrays import Array
from recdom_db.model.choices import RowKind
from recdom_db.model.errors import InputError
from recdom_db.model.messages import plural, say
from recdom_db.model.options import ImportOptions
from recdom_db.model.units import UNIT, split_unit

_UNIT_CELL = re.compile(rf"{UNIT}|[(\[].+[)\]]")
_NOT_A_NAME = re.compile(r"^[#*]|[:=]|(\S+\s+){4}")
_NO_UNIT = ("", "-")
_FORM_HEADERS = {"uuid", "instanceid", "submissiontime", "submissiondate"}
_MOST_QUOTED = 60
_ABOVE = say("above the header")
_REMARK = say("a line of text")
_NO_HEADER = say("a column with no header")


@dataclass(frozen=True)
class _Header:
    names: list[str]
    """One for each of the sheet's columns, or "" where it has none."""
    first: int
    """The position of its row."""
    rows: int
    """How many rows of the sheet come before its data."""


def read_table(sheet: Sheet, context: ImportContext) -> Table | None:
    """None for a sheet with no header, or nothing below it."""
    header = _find_header(sheet, context.options)
    if header is None:
        return None
    rows = context.faults.rows_of(sheet.place, sheet.numbers[header.rows :])
    body = [_column(sheet, header, position, rows, context) for position in range(len(header.names))]
    _account_for_the_top(sheet, header, context)
    is_data = _data_rows(sheet, body, rows, context)
    if not is_data.any():
        return None
    if not is_data.all():
        rows = rows[is_data]
        body = [column.take(is_data) for column in body]
    _report_cells_without_header(sheet, body, rows, context)
    _check_headers_differ(sheet, header, context.options)
    return table_with_roles(sheet, rows, [column for column in body if column.header], context)


def _column(sheet: Sheet, header: _Header, position: int, rows: Array, context: ImportContext) -> Column:
    name = header.names[position]
    cells = sheet.columns[position][header.rows :]
    filled = sheet.filled[position][header.rows :] if position in sheet.filled else None
    origins = context.ledger.enter(name, rows, labels.where(cells, bool), filled)
    return Column(name, cells, name, has_true_numbers=position in sheet.number_columns, sources=origins)


def _account_for_the_top(sheet: Sheet, header: _Header, context: ImportContext) -> None:
    context.ledger.take_headers(sheet.count_cells(slice(header.first, header.rows)))
    if above := [next(filter(None, row)) for row in sheet.top(header.first) if any(row)]:
        context.ledger.pass_over_whole(sheet.count_cells(slice(header.first)), _ABOVE)
        note = plural(
            '{place}: passed over {count} line above the header, "{text}".',
            '{place}: passed over {count} lines above the header, such as "{text}".',
            len(above),
        )
        context.notes.append(note.given(place=sheet.place, text=above[0][:_MOST_QUOTED]))


def _find_header(sheet: Sheet, options: ImportOptions) -> _Header | None:
    """The first of the rows that have the most usual headers, with any row of units below it."""
    known = KNOWN_HEADERS | {key_of(header) for header in named_headers(options)}
    top = sheet.top()
    is_list_of_sites = options.kind is RowKind.SITES and all(sum(map(bool, row)) <= 1 for row in top)
    scores = [_known_headers_in(without_groups(row), known, least_cells=1 if is_list_of_sites else 2) for row in top]
    if not any(scores):
        return None
    at = scores.index(max(scores))
    names = without_groups(top[at])
    # A header that is merged with the cell below it is filled down into that.
    below = ["" if cell == above else cell for cell, above in zip(top[min(at + 1, len(top) - 1)], top[at], strict=True)]
    if _is_row_of_units(below):
        return _Header([_with_unit(name, unit) for name, unit in zip(names, below, strict=True)], at, at + 2)
    return _Header(names, at, at + 1)


def without_groups(row: list[str]) -> list[str]:
    """Kobo and ODK write a question's group before its name. A header such as grains/plot has no group."""
    keys = {key_of(cell.rpartition("-")[2]) for cell in row}
    parts = [cell.rpartition("-" if "submissiondate" in keys else "/") for cell in row]
    known = Counter(group for group, _, name in parts if group and key_of(name) in KNOWN_HEADERS)
    is_a_form = bool(keys & _FORM_HEADERS)
    names = [
        name if (is_a_form or known[group] > 1) and "(" not in group else cell
        for cell, (group, _, name) in zip(row, parts, strict=True)
    ]
    return [name if names.count(name) == 1 else cell for name, cell in zip(names, row, strict=True)]


def _known_headers_in(row: list[str], known: set[str], least_cells: int) -> int:
    is_title = sum(map(bool, row)) < least_cells
    return 0 if is_title else len({key_of(cell) for cell in row} & known)


def _is_row_of_units(row: list[str]) -> bool:
    return any(row) and all(cell in _NO_UNIT or _UNIT_CELL.fullmatch(cell) for cell in row)


def _with_unit(name: str, unit: str) -> str:
    if not name or unit in _NO_UNIT or split_unit(name)[1] == unit.strip("()[]"):
        return name
    return f"{name} ({unit.strip('()[]')})"


def _data_rows(sheet: Sheet, body: list[Column], rows: Array, context: ImportContext) -> Array:
    """Not empty rows, repeats of the header, comments, or lines of text below the table."""
    filled = sum((labels.where(column.cells, bool) for column in body), np.zeros(len(body[0].cells), np.int16))
    repeats_header = np.all([labels.where(column.cells, column.header.__eq__) for column in body], axis=0)
    headed = [column.cells for column in body if column.header]
    is_remark = _remarks(headed, filled)
    if context.options.kind is RowKind.SITES:  # There, a name alone is a site of which nothing is known.
        is_remark &= labels.where(headed[0], lambda text: bool(_NOT_A_NAME.search(text)))
    if is_remark.any():
        context.notes.append(
            plural(
                '{place}: passed over {count} line of text, such as "{text}".',
                '{place}: passed over {count} lines of text, such as "{text}".',
                is_remark.sum(),
                place=sheet.place,
                text=headed[0][is_remark][0],
            )
        )
    for column in body:
        context.ledger.take(rows[repeats_header], column.origins[repeats_header])
        context.ledger.pass_over(rows[is_remark], column.origins[is_remark], _REMARK)
    # A note in a column with no header does not make its row one of data.
    is_beside = (filled > 0) & ~np.any([labels.where(cells, bool) for cells in headed], axis=0) & (not sheet.separator)
    if is_beside.any():
        note = say(
            "{place}: passed over a cell that is outside the table.", place=context.faults.place(rows[is_beside][0])
        )
        context.notes.append(note)
        for column in body:
            context.ledger.pass_over(rows[is_beside], column.origins[is_beside], _NO_HEADER)
    is_data: Array = (filled > 0) & ~repeats_header & ~is_remark & ~is_beside
    return is_data


def _remarks(columns: list[Labels], filled: Array) -> Array:
    """The rows that are a comment or a footnote. `filled` counts each row's cells."""
    if len(columns) <= 2:  # There, a row of one cell is as likely to be a label whose value is empty.
        return np.zeros(len(filled), bool)
    first = columns[0]
    is_alone = (filled == 1) & labels.where(first, bool)
    is_below = np.arange(len(filled)) > np.flatnonzero(filled > 1).max(initial=-1)
    is_comment = labels.where(first, lambda text: text.startswith("#"))
    # A last line that was cut short starts with a label that other rows have; a footnote does not.
    is_unique = np.bincount(first.codes, minlength=1)[first.codes] == 1
    is_remark: Array = is_alone & is_unique & (is_below | is_comment)
    return is_remark


def _report_cells_without_header(sheet: Sheet, body: list[Column], rows: Array, context: ImportContext) -> None:
    """In a text file, cells past the last header mean that a row has shifted. Any others are only passed over."""
    last = max(position for position, column in enumerate(body) if column.header)
    for position, column in enumerate(body):
        if column.header or not (filled := labels.where(column.cells, bool)).any():
            continue
        if position > last and sheet.separator:
            context.faults.add(rows, filled, "", too_many_fields(sheet.separator))
            return
        number = sheet.column_numbers[position] if sheet.column_numbers else position + 1
        context.ledger.pass_over(rows, column.origins, _NO_HEADER)
        note = say("{place}: column {number:d} has no header, and was passed over.", place=sheet.place, number=number)
        context.notes.append(note)


def _check_headers_differ(sheet: Sheet, header: _Header, options: ImportOptions) -> None:
    ignored = {matching(name, header.names) for name in options.ignore}
    counts = Counter(name.casefold() for name in header.names if name and name not in ignored)
    for name, times in counts.items():
        if times > 1:
            place = sheet.row_place(header.rows - 1)
            raise InputError(
                say('{place}: {times} columns are headed "{name}". Rename one.', place=place, times=times, name=name)
            )
