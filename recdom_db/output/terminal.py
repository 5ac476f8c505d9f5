"""Results for reading, fitted to the terminal's width."""

import re
from collections.abc import Iterable
from typing import TextIO

import pandas as pd
from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.padding import Padding
from rich.table import Table as RichTable
from rich.text import Text

from recdom_db.model.result import Result, Shown, Table
from recdom_db.model.wording import in_season, listing
from recdom_db.output.cells import Column, as_grid, formatted

MOST_ROWS, MOST_ITEMS = 30, 12
_MOST_IN_GRID = 3000
_GAP, _PROSE = 2, 18
_CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def plain(text: str, style: str = "") -> Text:
    """Users' text is never markup, nor a terminal's control code."""
    return Text(_CONTROLS.sub(" ", text), style)


def show(result: Result, only: str | None, stream: TextIO) -> None:
    """The sentences and the main tables, cut short; or one table with every row."""
    console = Console(file=stream, highlight=False)
    if only:
        _table(console, only, result.table(only), in_full=True)
        return
    say(console, result.sentences)
    shown = {name: table for name, table in result.tables.items() if table.shown == Shown.ALWAYS}
    for name, table in shown.items():
        if len(table.frame):
            console.print()
            _table(console, name, table, in_full=False)
    if others := [name for name in result.tables if name not in shown]:
        console.print()
        console.print(plain(f"More with --table: {', '.join(others)}.", "dim"))


def say(console: Console, sentences: Iterable[str], style: str = "") -> None:
    for sentence in sentences:
        console.print(plain(sentence, style))


def _table(console: Console, name: str, table: Table, in_full: bool) -> None:
    frame = table.frame
    console.print(plain(table.caption + f" ({table.unit})" * bool(table.unit), "bold"))
    if frame.empty:
        console.print("There are no rows.")
        return
    if table.as_list:
        rows, most = len(frame), MOST_ITEMS
        _items(console, frame if in_full else frame.head(most))
    else:
        most, columns = (
            MOST_ROWS,
            _gridded(console, table) if table.grid and not in_full and len(frame) <= _MOST_IN_GRID else [],
        )
        rows = len(columns[0].cells) if columns else len(frame)
        columns = columns or formatted(frame if in_full else frame.head(most))
        columns = [
            Column(each.header, each.cells if in_full else each.cells[:most], each.numeric)
            for each in _without_constants(console, columns, rows if rows <= most or in_full else 0)
        ]
        _columns(console, columns, in_full)
    if rows > most and not in_full:
        console.print(plain(f"... and {rows - most:,} more rows. For all, add --table {name}.", "dim"))


def _gridded(console: Console, table: Table) -> list[Column]:
    assert table.grid
    columns = as_grid(table.frame, table.grid)
    return columns if _width(columns) <= console.width else []


def _without_constants(console: Console, columns: list[Column], rows: int) -> list[Column]:
    """Where room is short, a label that every row shares is said once, above the table."""
    constant = [each for each in columns if rows > 1 and not each.numeric and len(set(each.cells)) == 1]
    if not constant or _width(columns) <= console.width or len(constant) == len(columns):
        return columns
    console.print(plain("; ".join(f"{each.header}: {each.cells[0]}" for each in constant), "dim"))
    return [each for each in columns if each not in constant]


def _least_width(column: Column) -> int:
    """Headers and long text can wrap; numbers and labels cannot."""
    longest = max(map(cell_len, column.cells))
    return max(longest if column.numeric else min(longest, _PROSE), *map(cell_len, column.header.split() or [""]))


def _width(columns: list[Column]) -> int:
    return sum(_least_width(column) + _GAP for column in columns) - _GAP


def _columns(console: Console, columns: list[Column], in_full: bool) -> None:
    """What does not fit is named or, for a table in full, continued below with the leading labels again."""
    fitting = max(size for size in range(1, len(columns) + 1) if size == 1 or _width(columns[:size]) <= console.width)
    own, rest = columns[:fitting], columns[fitting:]
    widths = [_least_width(column) for column in own]
    for wanted in ([max(map(cell_len, each.cells)) for each in own], [cell_len(each.header) for each in own]):
        for at, width in enumerate(wanted):  # Spare room goes to the cells, and then to the headers.
            widths[at] += max(0, min(width - widths[at], console.width + _GAP - sum(widths) - _GAP * len(own)))
    grid = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0), header_style="")
    for column, width in zip(own, widths, strict=True):
        grid.add_column(
            plain(column.header), justify="right" if column.numeric else "left", width=width, overflow="fold"
        )
    for row in zip(*(column.cells for column in own), strict=True):
        grid.add_row(*map(plain, row))
    console.print(grid)
    labels = own[: next((at for at, column in enumerate(own) if column.numeric), 1)][:3]
    if rest and in_full and _width([*labels, rest[0]]) <= console.width:
        console.print()
        _columns(console, [*labels, *rest], in_full)
    elif rest and in_full:
        _columns(console, rest, in_full)
    elif rest:
        console.print(plain(f"No room for: {listing((column.header for column in rest), 12)}.", "dim"))


def _items(console: Console, frame: pd.DataFrame) -> None:
    for row in frame.astype(object).where(frame.notna(), None).itertuples():
        where = f"{row.site}{in_season(row.season)}: " if row.site else ""
        console.print()
        console.print(plain(f"{where}{row.kind}", "bold"))
        console.print(Padding(plain(row.message), (0, 0, 0, 2), expand=False))
        console.print(plain(f"  {row.command}", "cyan"), soft_wrap=True)
