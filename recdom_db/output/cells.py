"""How a table's cells read, on a terminal and in the report."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from recdom_db.model.messages import Language, Number, Phrase, decimals_for
from recdom_db.views.frames import LabelList
from recdom_db.views.headers import IN_THE_UNIT, NO, YES, header
from recdom_db.views.phrases import LEAST_CHANCE
from recdom_db.views.result import Grid, Table

PROBABILITIES = {"p", "p_adjusted", "p_spread", "p_rest"}
_LEAST_P = 0.001
_SHARES = ["probability", "confidence", "support", "cohesion", "share_worse", "explained", "repeatability"]
_SHARES += ["heritability", "row_correlation", "column_correlation"]
_CHANCES = ["chance", "loses", "misses", "unresponsive"]
_COEFFICIENTS = [
    "agreement",
    "rv",
    "r_squared",
    "cophenetic",
    "chaining",
    "slope",
    "slope_se",
    "correlation",
    "lasting",
]
_ACCURACIES = ["accuracy", "alone", "adds", "both_add", "left"]
_RATIOS = ["f", "t", "ratio", "error_ratio", "forecast_ratio"]
_DECIMALS = {
    **dict.fromkeys(["percent", "percent_low", "percent_high", "expected", "mrr"], 0),
    **dict.fromkeys(["cv", "percent_a_year", "ss_t", "chi_square", "max_over_min"], 1),
    **dict.fromkeys([*_SHARES, *_CHANCES, *_COEFFICIENTS, *_RATIOS], 2),
    **dict.fromkeys(_ACCURACIES, 3),
}
_MONEY = [
    "extra_cost",
    "profit",
    "poor_profit",
    "poor_net",
    "poor_net_reference",
    "gross_benefit",
    "costs",
    "net_benefit",
]
_INTERVALS = {"low": "high", "gain_low": "gain_high"}
_ROUNDING = 1e-6
"""A value that is smaller than this share of its column's largest is taken for a zero."""
GAP = "–"
_MOST_ACROSS = 500


@dataclass(frozen=True)
class Column:
    name: str
    header: str
    cells: list[str]
    numeric: bool

    def head(self, rows: int) -> "Column":
        return replace(self, cells=self.cells[:rows])


def formatted(frame: pd.DataFrame, language: Language) -> list[Column]:
    """The columns that are not empty. Those in one unit have like decimals, and an interval has its estimate's."""
    frame = frame.infer_objects()
    names = list(frame.columns)
    decimals = {name: decimals_of(name, frame[name]) for name in names if frame[name].dtype.kind == "f"}
    for alike in (IN_THE_UNIT, _MONEY):
        if own := [decimals[name] for name in alike if name in decimals and frame[name].any()]:
            decimals |= {name: min(max(own), min(own) + 1) for name in alike if name in decimals}
    for low, high in _INTERVALS.items():
        if low in decimals and high in decimals:
            decimals[low] = decimals[high] = decimals.get(names[names.index(low) - 1], decimals[low])
    decimals |= {name: decimals["rate"] for name in ("near_low", "near_high") if {name, "rate"} <= decimals.keys()}
    columns = []
    for name in names:
        if name in PROBABILITIES and name in decimals:
            cells = [_probability(value, language) for value in frame[name]]
        elif name == "chance" and name in decimals:
            cells = [_chance(value, language) for value in frame[name]]
        else:
            cells = [cell(value, language, decimals.get(name)) for value in frame[name]]
        columns.append(Column(name, language.render(header(name)), cells, frame[name].dtype.kind in "fiu"))
    return [column for column in columns if any(column.cells)]


def decimals_of(name: str, column: pd.Series) -> int:
    if name in _DECIMALS:
        return _DECIMALS[name]
    sizes = np.abs(column.to_numpy(float, na_value=np.nan))
    sizes = sizes[np.isfinite(sizes)]
    sizes = sizes[sizes > _ROUNDING * sizes.max(initial=0)]
    if (sizes == sizes.round()).all():
        return 0
    return 1 if name == "df" else decimals_for(float(np.median(sizes)))


def _probability(p: float, language: Language) -> str:
    return "<" + cell(_LEAST_P, language, 3) if p < _LEAST_P else cell(p, language, 3)


def _chance(share: float, language: Language) -> str:
    """No forecast is sure enough to say 0 or 1."""
    sign = "<" if share < LEAST_CHANCE / 2 else ">" * (share >= 1 - LEAST_CHANCE / 2)
    return sign + cell(float(np.clip(share, LEAST_CHANCE, 1 - LEAST_CHANCE)), language, 2)


def cell(value: object, language: Language, decimals: int | None = None) -> str:
    if value is None or value is pd.NA or (isinstance(value, float) and not np.isfinite(value)):
        return ""
    shown: Phrase | object = value
    if isinstance(value, bool | np.bool_):
        shown = YES if value else NO
    elif isinstance(value, float):
        shown = Number(value, decimals_for(value) if decimals is None else decimals)
    elif isinstance(value, LabelList):
        shown = value.in_brief()
    return language.render(shown)


def is_two_way(table: Table) -> bool:
    """Its grid is its form, and is not too wide for a sheet or a reader."""
    grid = table.grid
    return bool(grid and grid.is_its_form and 0 < table.cells[grid.columns[0]].nunique() <= _MOST_ACROSS)


def as_grid(frame: pd.DataFrame, grid: Grid, language: Language) -> list[Column]:
    """The long table laid out two ways, in order of first appearance."""
    numeric = frame[grid.value].dtype.kind == "f"
    decimals = decimals_of(grid.value, frame[grid.value]) if numeric else None
    across = _across(frame, grid)
    row = frame.groupby(list(grid.rows), sort=False, dropna=False).ngroup().to_numpy()
    down = (
        frame.iloc[np.argsort(pd.Index(grid.order).get_indexer(pd.Index(frame[across[0]])), kind="stable")]
        if grid.order
        else frame
    )
    column = down.groupby(across, sort=False, dropna=False).ngroup().sort_index().to_numpy()
    cells = np.full((row.max() + 1, column.max() + 1), "", object)
    cells[row, column] = [cell(value, language, decimals) or ("" if numeric else GAP) for value in frame[grid.value]]
    headers = [
        " ".join(filter(None, (cell(label, language) for label in labels)))
        for labels in down[across].drop_duplicates().to_numpy()
    ]
    side = frame[list(grid.rows)].drop_duplicates().rename(columns=lambda name: name.removesuffix("_a"))
    values = [Column(grid.value, label, list(own), True) for label, own in zip(headers, cells.T, strict=True)]
    return [*formatted(side, language), *values]


def _across(frame: pd.DataFrame, grid: Grid) -> list[str]:
    """Labels that never vary are left off the top, and so is the trial unless it is needed."""
    across = [name for name in grid.columns if frame[name].nunique() > 1] or list(grid.columns[-1:])
    others = [name for name in across if name != "trial"]
    needs_trial = frame.duplicated([*grid.rows, *others]).any()
    return (across if needs_trial else others) or list(grid.columns[:1])
