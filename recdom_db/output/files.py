"""Results for other programs: CSV, JSON and workbooks. Users' text never becomes a formula."""

import json
import os
import re
import secrets
import stat
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import numpy as np
import pandas as pd

from recdom_db.model.choices import Format
from recdom_db.model.errors import RecdomError
from recdom_db.model.messages import say
from recdom_db.output.cells import PROBABILITIES, decimals_of, is_two_way
from recdom_db.views.result import Result, Shown

if TYPE_CHECKING:
    from xlsxwriter.worksheet import Worksheet

MOST_SHEET_ROWS = 1_048_575
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to, which takes the target's place only once it is whole."""
    scratch = path.with_name(f".{secrets.token_hex(6)}{path.suffix}")
    try:
        scratch.touch(exist_ok=False)
        if path.is_file():
            scratch.chmod(path.stat().st_mode | stat.S_IWUSR)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    except OSError as error:
        raise RecdomError(
            say(
                "{path} cannot be written: {reason}. Check the folder, and close the file if it is open.",
                path=path,
                reason=error.strerror or error,
            )
        ) from None
    finally:
        if scratch.parent.is_dir():
            scratch.unlink(missing_ok=True)


def frames_of(result: Result, only: str | None) -> dict[str, pd.DataFrame]:
    names = [only] if only else [name for name, table in result.tables.items() if table.shown < Shown.BY_NAME]
    return {name: result[name] for name in names}


def sheets_of(result: Result, only: str | None) -> dict[str, pd.DataFrame]:
    """People read a workbook, so a two-way table is laid out as one."""
    sheets = frames_of(result, only)
    for name, rows in sheets.items():
        grid = result.table(name).grid
        if grid and is_two_way(result.table(name)):
            (down,), (across,) = grid.rows, grid.columns
            wide = rows.pivot(index=down, columns=across, values=grid.value)
            wide = wide.reindex(index=rows[down].unique(), columns=grid.order or rows[across].unique())
            sheets[name] = wide.dropna(axis=1, how="all").reset_index(allow_duplicates=True)
    return sheets


def _guarded(text: object) -> object:
    """An apostrophe keeps a spreadsheet from running it. Import takes the apostrophe off again."""
    return f"'{text}" if isinstance(text, str) and _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def write_csv(frame: pd.DataFrame, stream: TextIO) -> None:
    columns: dict[object, object] = {}
    for name, column in frame.items():
        columns[_guarded(name)] = column
        if column.dtype.kind == "O":
            codes, distinct = pd.factorize(column)
            columns[_guarded(name)] = np.array([*map(_guarded, distinct), None], object)[codes]
    pd.DataFrame(columns).to_csv(stream, index=False, lineterminator="\n")


def _values(column: pd.Series) -> list[object]:
    """Python values, with None for what is missing or infinite."""
    missing = column.isna() | (column.isin([np.inf, -np.inf]) if column.dtype.kind == "f" else False)
    values: list[object] = column.astype(object).where(~missing, None).tolist()
    if column.dtype != object:
        return values
    return [value.item() if isinstance(value, np.generic) else value for value in values]


def _rows(frame: pd.DataFrame) -> Iterator[tuple[object, ...]]:
    return zip(*(_values(column) for _, column in frame.items()), strict=True)


def write_json(frames: Mapping[str, pd.DataFrame], stream: TextIO) -> None:
    tables = {}
    for name, frame in frames.items():
        columns = list(frame.columns)
        tables[name] = [dict(zip(columns, row, strict=True)) for row in _rows(frame)]
    stream.write(json.dumps(tables, ensure_ascii=False, allow_nan=False) + "\n")


def located_rows(result: Result, only: str | None) -> pd.DataFrame:
    """The table named, else the first, with each site's place."""
    name = only or next(iter(result.tables))
    if result.locations is None or "site" not in result[name]:
        raise RecdomError(say("GeoJSON is for the tables of `forecast` and `assign` that have a row for each site."))
    if result.locations["latitude"].isna().all():
        raise RecdomError(
            say("GeoJSON needs the sites' latitude and longitude, in decimal degrees, and none has both.")
        )
    return result[name].merge(result.locations, how="left", on="site")


def write_geojson(rows: pd.DataFrame, stream: TextIO) -> None:
    """A site with no coordinates has no geometry, and keeps its row."""
    points = _rows(rows[["longitude", "latitude"]])
    properties = rows.drop(columns=["longitude", "latitude"])
    features = [
        {
            "type": "Feature",
            "geometry": None if None in point else {"type": "Point", "coordinates": point},
            "properties": dict(zip(properties.columns, row, strict=True)),
        }
        for point, row in zip(points, _rows(properties), strict=True)
    ]
    stream.write(json.dumps({"type": "FeatureCollection", "features": features}, ensure_ascii=False) + "\n")


def write_workbook(frames: Mapping[str, pd.DataFrame], path: Path, are_results: bool = True) -> None:
    """Results are shown with a few decimals, and data as they are. Both are stored in full."""
    import xlsxwriter
    from xlsxwriter.exceptions import FileCreateError

    for name, frame in frames.items():
        if len(frame) > MOST_SHEET_ROWS:
            raise RecdomError(
                say(
                    "The table {table} has {rows} rows, and a sheet holds {most}. Write it as CSV.",
                    table=name,
                    rows=len(frame),
                    most=MOST_SHEET_ROWS,
                )
            )
    try:
        with xlsxwriter.Workbook(path, {"constant_memory": True}) as workbook:
            bold = workbook.add_format({"bold": True, "bottom": 1})
            text = workbook.add_format({"num_format": "@"})
            rounded = [workbook.add_format({"num_format": f"{0:.{places}f}"}) for places in range(10)]
            for name, frame in frames.items():
                _write_sheet(workbook.add_worksheet(name[:31]), frame, bold, text, rounded if are_results else [])
    except FileCreateError as error:
        raise error.args[0] from None


def _write_sheet(sheet: "Worksheet", frame: pd.DataFrame, bold: object, text: object, rounded: list[object]) -> None:
    """`rounded` has the format for each number of decimals."""
    sheet.freeze_panes(1, 0)
    for position, (header, column) in enumerate(frame.items()):
        sample = column.head(200).dropna().tolist()
        # Formatted as text, so that a label typed in later keeps its leading zeros.
        is_text = column.dtype.kind == "O" and all(isinstance(value, str) for value in sample)
        width = max([len(str(header)), *(len(value) for value in sample if is_text)])
        shown = text if is_text else None
        if rounded and column.dtype.kind == "f" and (column % 1 > 0).any():
            shown = rounded[3 if header in PROBABILITIES else min(decimals_of(str(header), column) + 1, 9)]
        sheet.set_column(position, position, min(max(width + 2, 10), 110 if frame.shape[1] == 1 else 50), shown)
        sheet.write_string(0, position, str(header), bold)
    for number, row in enumerate(_rows(frame), 1):
        for position, value in enumerate(row):
            if isinstance(value, str) and value:
                sheet.write_string(number, position, value)
            elif value is not None and value != "":
                sheet.write(number, position, value)


def write_sheets(sheets: Mapping[str, pd.DataFrame], path: Path, check: Callable[[Path], None]) -> list[Path]:
    """As one workbook, or as CSV with any sheets after the first beside it. `check` can refuse each file first."""
    if path.suffix.lower() == ".xlsx":
        check(path)
        with replacing(path) as scratch:
            write_workbook(sheets, scratch, are_results=False)
        return [path]
    if path.suffix.lower() != ".csv":
        raise RecdomError(say("End {name} in .csv or .xlsx.", name=path.name))
    first, *others = sheets
    targets = {first: path} | {name: path.with_stem(f"{path.stem}-{name}") for name in others}
    for target in targets.values():
        check(target)
    for name, target in targets.items():
        with replacing(target) as scratch, scratch.open("w", encoding="utf-8-sig", newline="") as stream:
            write_csv(sheets[name], stream)
    return list(targets.values())


def write_result(result: Result, form: Format, only: str | None, stream: TextIO) -> None:
    """CSV holds one table: the one asked for, else the first."""
    if form is Format.JSON:
        write_json(frames_of(result, only), stream)
    elif form is Format.GEOJSON:
        write_geojson(located_rows(result, only), stream)
    elif form is Format.CSV:
        write_csv(result[only or next(iter(result.tables))], stream)
    else:
        from recdom_db.output.terminal import show

        show(result, only, stream)
