"""Results for other programs: CSV, JSON and workbooks. Users' text never becomes a formula."""

import json
import os
import re
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd

from recdom_db.model.errors import RecdomError
from recdom_db.model.result import Result, Shown

MOST_SHEET_ROWS = 1_048_575
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to, which takes the target's place only once it is whole."""
    scratch = path.with_name(f".{secrets.token_hex(6)}{path.suffix}")
    try:
        scratch.touch(exist_ok=False)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    except OSError as error:
        raise RecdomError(
            f"{path} cannot be written: {error.strerror or error}. Check the folder, and close the file if it is open."
        ) from None
    finally:
        if scratch.parent.is_dir():
            scratch.unlink(missing_ok=True)


def frames_of(result: Result, only: str | None) -> dict[str, pd.DataFrame]:
    names = [only] if only else [name for name, table in result.tables.items() if table.shown < Shown.BY_NAME]
    return {name: result[name] for name in names}


def _guarded(text: Any) -> Any:
    """An apostrophe keeps a spreadsheet from running it. Import takes the apostrophe off again."""
    return f"'{text}" if isinstance(text, str) and _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def write_csv(frame: pd.DataFrame, stream: TextIO) -> None:
    columns = {}
    for name, column in frame.items():
        if column.dtype.kind == "O":
            codes, distinct = pd.factorize(column)
            column = np.array([*map(_guarded, distinct), None], object)[codes]
        columns[_guarded(name)] = column
    pd.DataFrame(columns).to_csv(stream, index=False, lineterminator="\n")


def _values(column: pd.Series) -> list[Any]:
    """Python values, with None for what is missing or infinite."""
    missing = column.isna() | (column.isin([np.inf, -np.inf]) if column.dtype.kind == "f" else False)
    values: list[Any] = column.astype(object).where(~missing, None).tolist()
    return (
        [value.item() if isinstance(value, np.generic) else value for value in values]
        if column.dtype == object
        else values
    )


def _rows(frame: pd.DataFrame) -> Iterator[tuple[Any, ...]]:
    return zip(*(_values(column) for _, column in frame.items()), strict=True)


def write_json(frames: Mapping[str, pd.DataFrame], stream: TextIO) -> None:
    tables = {
        name: [dict(zip(names, row, strict=True)) for names in [list(frame.columns)] for row in _rows(frame)]
        for name, frame in frames.items()
    }
    stream.write(json.dumps(tables, ensure_ascii=False, allow_nan=False) + "\n")


def write_workbook(frames: Mapping[str, pd.DataFrame], path: Path, subject: str = "") -> None:
    import xlsxwriter
    from xlsxwriter.exceptions import FileCreateError

    for name, frame in frames.items():
        if len(frame) > MOST_SHEET_ROWS:
            raise RecdomError(
                f"The table {name} has {len(frame):,} rows, and a sheet holds {MOST_SHEET_ROWS:,}. Write it as CSV."
            )
    try:
        with xlsxwriter.Workbook(path, {"constant_memory": True}) as workbook:
            workbook.set_properties({"subject": subject})
            bold, text = workbook.add_format({"bold": True, "bottom": 1}), workbook.add_format({"num_format": "@"})
            for name, frame in frames.items():
                _write_sheet(workbook.add_worksheet(name[:31]), frame, bold, text)
    except FileCreateError as error:
        raise error.args[0] from None


def _write_sheet(sheet: Any, frame: pd.DataFrame, bold: Any, text: Any) -> None:
    sheet.freeze_panes(1, 0)
    for position, (header, column) in enumerate(frame.items()):
        sample = column.head(200).dropna().tolist()
        # Formatted as text, so that a label typed in later keeps its leading zeros.
        is_text = column.dtype.kind == "O" and all(isinstance(value, str) for value in sample)
        width = max([len(str(header)), *(len(value) for value in sample if is_text)])
        sheet.set_column(
            position, position, min(max(width + 2, 10), 110 if frame.shape[1] == 1 else 50), text if is_text else None
        )
        sheet.write_string(0, position, str(header), bold)
    for number, row in enumerate(_rows(frame), 1):
        for position, value in enumerate(row):
            if isinstance(value, str) and value:
                sheet.write_string(number, position, value)
            elif value is not None and value != "":
                sheet.write(number, position, value)


def write_result(result: Result, form: str, only: str | None, stream: TextIO) -> None:
    """CSV holds one table: the one asked for, else the first."""
    if form == "json":
        write_json(frames_of(result, only), stream)
    elif form == "csv":
        write_csv(result[only or next(iter(result.tables))], stream)
    else:
        from recdom_db.output.terminal import show

        show(result, only, stream)
