"""Reads the sheets of xlsx, xls and OpenDocument workbooks."""

import io
import zipfile
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from recdom_db.intake import labels, limits
from recdom_db.intake.sheets import Sheet, cell_text
from recdom_db.model.errors import InputError
from recdom_db.model.messages import say

if TYPE_CHECKING:
    from python_calamine import CalamineSheet


def workbook_sheets(path: Path, data: bytes) -> list[Sheet]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

    try:
        parts = limits.checked_parts(path.name, data) if data.startswith(b"PK") else []
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = [sheet.name for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        with_merged = "content.xml" not in parts  # The reader cannot see merged cells in OpenDocument.
        return [
            _workbook_sheet(path, workbook.get_sheet_by_name(name, load_merged_cells=with_merged), with_merged)
            for name in names
        ]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            say(
                "{name} cannot be read as a workbook ({reason}). Save it again as xlsx, with no password.",
                name=path.name,
                reason=str(error),
            )
        ) from None


def _workbook_sheet(path: Path, sheet: "CalamineSheet", with_merged: bool) -> Sheet:
    place = say('{file}, sheet "{title}"', file=path.name, title=sheet.name)
    if sheet.end is None:
        return Sheet(place, [], path.stem, sheet.name)
    limits.check_cells(place, sheet.end[0] + 1, sheet.end[1] + 1, limits.MOST_WORKBOOK_CELLS)
    grid = np.array(sheet.to_python(skip_empty_area=False), dtype=object)
    for (top, left), (bottom, _) in (with_merged and sheet.merged_cell_ranges) or ():
        if top < grid.shape[0] and left < grid.shape[1]:
            grid[top : bottom + 1, left] = grid[top, left]
    factorised = (pd.factorize(column, use_na_sentinel=False) for column in grid.T)
    columns = [labels.from_codes(codes, [*map(cell_text, cells)]) for codes, cells in factorised]
    return Sheet(place, columns, path.stem, sheet.name, number_columns=range(len(columns)))
