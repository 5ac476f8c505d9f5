"""Excel's older format."""

import io
from collections.abc import Iterator
from pathlib import Path

import xlrd

from recdom_db.intake.workbooks.cells import Cells


def sheets(path: Path, data: bytes) -> Iterator[Cells]:
    book = xlrd.open_workbook(file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO())
    formats = [getattr(book.format_map.get(style.format_key), "format_str", "") for style in book.xf_list]
    for sheet in book.sheets():
        cells = Cells(path, sheet.name, bool(sheet.visibility))
        for row, own in enumerate(sheet.get_rows(), 1):
            for column, cell in enumerate(own, 1):
                cells.put(row, column, _value(cell, book.datemode), formats[cell.xf_index or 0])
        for top, bottom, left, _ in sheet.merged_cells:
            cells.merge(top + 1, bottom, left + 1)
        yield cells


def _value(cell: xlrd.sheet.Cell, date_mode: int) -> object:
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return xlrd.error_text_from_code[cell.value]
    if cell.ctype == xlrd.XL_CELL_DATE:
        return xlrd.xldate_as_datetime(cell.value, date_mode)
    return bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value
