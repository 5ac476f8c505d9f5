"""xlsx, by openpyxl's own parser: its public readers give either a formula or its value, and either cells or merges."""

import io
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from openpyxl import load_workbook
from openpyxl.styles.numbers import BUILTIN_FORMATS, BUILTIN_FORMATS_MAX_SIZE
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

from recdom_db.intake.numbers import UNCALCULATED
from recdom_db.intake.workbooks.cells import Cells


class _Parser(WorkSheetParser):  # type: ignore[misc]
    def parse_cell(self, element: Any) -> dict[str, Any]:
        cell: dict[str, Any] = super().parse_cell(element)
        # A formula whose value is empty text has the type "str".
        if cell["value"] is None and cell["data_type"] != "str" and element.find(FORMULA_TAG) is not None:
            cell["value"] = UNCALCULATED
        return cell


def sheets(path: Path, data: bytes) -> Iterator[Cells]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # They are about what could not be saved again.
        workbook = load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
        names = BUILTIN_FORMATS | dict(enumerate(workbook._number_formats, BUILTIN_FORMATS_MAX_SIZE))
        formats = {number: names.get(style.numFmtId, "") for number, style in enumerate(workbook._cell_styles)}
        for sheet in workbook.worksheets:
            cells = Cells(path, sheet.title, sheet.sheet_state != "visible")
            with sheet._get_source() as source:
                parser = _Parser(source, sheet._shared_strings, True, workbook.epoch, workbook._date_formats)
                for cell in (cell for _, row in parser.parse() for cell in row if cell["value"] is not None):
                    cells.put(cell["row"], cell["column"], cell["value"], formats.get(cell["style_id"], ""))
            for merged in parser.merged_cells.mergeCell if parser.merged_cells else ():
                cells.merge(merged.min_row, merged.max_row, merged.min_col)
            yield cells
