"""How a table's cells read, on a terminal and in the report."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from recdom_db.model.result import Grid
from recdom_db.model.wording import decimals_for, listing

_PROBABILITIES = ("p", "p_adjusted", "p_spread")
_DECIMALS = {
    "cv": 1,
    "percent": 0,
    "expected": 0,
    "mrr": 0,
    "ss_t": 1,
    "f": 2,
    "t": 2,
    "chi_square": 1,
    "max_over_min": 1,
}
_DECIMALS |= dict.fromkeys(
    ("probability", "confidence", "support", "cohesion", "agreement", "repeatability", "rv", "r_squared"), 2
)
_DECIMALS |= dict.fromkeys(
    (
        "ratio",
        "cophenetic",
        "chaining",
        "error_ratio",
        "forecast_ratio",
        "share_worse",
        "explained",
        "slope",
        "slope_se",
    ),
    2,
)
_HEADERS = {"ss_t": "SS(t)", "cv": "CV %", "mrr": "MRR %", "f": "F", "r_squared": "R²", "max_over_min": "max/min"}
_HEADERS |= {name: name.upper() for name in ("ems", "sed", "lsd", "se", "ss", "ms", "rv")}
_INTERVALS = {"low": "high", "gain_low": "gain_high"}


@dataclass(frozen=True)
class Column:
    header: str
    cells: list[str]
    numeric: bool


def formatted(frame: pd.DataFrame) -> list[Column]:
    """The columns that are not empty. Each has one number of decimals, and an interval has its estimate's."""
    frame = frame.infer_objects()
    decimals = {name: _decimals(str(name), frame[name]) for name in frame if frame[name].dtype.kind == "f"}
    names = list(frame.columns)
    for low, high in _INTERVALS.items():
        if low in decimals and high in decimals:
            decimals[low] = decimals[high] = decimals.get(names[names.index(low) - 1], decimals[low])
    columns = [
        Column(
            _header(name),
            [cell(value, decimals.get(name), str(name)) for value in frame[name]],
            frame[name].dtype.kind in "fiu",
        )
        for name in names
    ]
    return [column for column in columns if any(column.cells)]


def _header(name: str) -> str:
    return _HEADERS.get(name) or " ".join(_HEADERS.get(word, word) for word in name.split("_"))


def _decimals(name: str, column: pd.Series) -> int:
    sizes = np.abs(column.to_numpy(float, na_value=np.nan))
    sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
    if name in _DECIMALS:
        return _DECIMALS[name]
    if not len(sizes) or (sizes == sizes.round()).all():
        return 0
    return 1 if name == "df" else decimals_for(float(np.median(sizes)))


def cell(value: object, decimals: int | None = None, name: str = "") -> str:
    if value is None or value is pd.NA or (isinstance(value, float) and not np.isfinite(value)):
        return ""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, float):
        if name in _PROBABILITIES:
            return "<0.001" if value < 0.001 else f"{value:.3f}"
        return f"{value:z,.{decimals_for(value) if decimals is None else decimals}f}"
    if name == "as_good":
        return listing(str(value).split("; "), 6)
    return f"{value:,}" if isinstance(value, int | np.integer) else str(value)


def as_grid(frame: pd.DataFrame, grid: Grid) -> list[Column]:
    """The long table laid out two ways, in order of first appearance. Labels that never vary are left off the top."""
    numeric = frame[grid.value].dtype.kind == "f"
    decimals = _decimals(grid.value, frame[grid.value]) if numeric else None
    across = [name for name in grid.columns if frame[name].nunique() > 1] or list(grid.columns[-1:])
    across = [
        name for name in across if name != "trial" or frame.duplicated([*grid.rows, *(set(across) - {"trial"})]).any()
    ] or list(grid.columns[:1])
    row, column = (
        frame.groupby(list(names), sort=False, dropna=False).ngroup().to_numpy() for names in (grid.rows, across)
    )
    cells = np.full((row.max() + 1, column.max() + 1), "", object)
    cells[row, column] = [cell(value, decimals) or ("" if numeric else "–") for value in frame[grid.value]]
    headers = [" ".join(filter(None, map(cell, labels))) for labels in frame[across].drop_duplicates().to_numpy()]
    side = [
        Column(each.header.removesuffix(" a"), each.cells, each.numeric)
        for each in formatted(frame[list(grid.rows)].drop_duplicates())
    ]
    return [*side, *(Column(header, list(own), True) for header, own in zip(headers, cells.T, strict=True))]
