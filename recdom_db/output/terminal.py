"""Results for reading, fitted to the terminal's width."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TextIO

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.padding import Padding
from rich.table import Table as RichTable
from rich.text import Text

from recdom_db.model.experiment import in_season
from recdom_db.model.labels import without_controls
from recdom_db.model.messages import Phrase, english, listed, plural, say
from recdom_db.output.cells import Column, as_grid, formatted, is_two_way
from recdom_db.views.result import Outline, Part, Result, Table

MOST_ROWS = 30
MOST_ITEMS = 12
_MOST_IN_GRID = 3000
_GAP = 2
_PROSE = 18
"""Text that is longer than this may wrap."""


def plain(text: Phrase | str, style: str = "") -> Text:
    """Users' text is never markup, nor a terminal's control code."""
    return Text(without_controls(str(text)), style)


def show(result: Result, only: str | None, stream: TextIO) -> None:
    """The sentences and the main tables, cut short; or one table with every row."""
    console = Console(file=stream, highlight=False)
    if only:
        _table(console, only, result.table(only), None)
        return
    print_lines(console, result.sentences)
    shown = result.main_tables
    for name, table in shown.items():
        for part in table.parts() if table.parts else [Part(table, MOST_ROWS)]:
            if len(part.table.cells):
                console.print()
                _table(console, name, *part)
    if others := [name for name in result.tables if name not in shown]:
        console.print()
        console.print(plain(say("More with --table: {names}.", names=", ".join(others)), "dim"))


def print_lines(console: Console, sentences: Iterable[str], style: str = "") -> None:
    for sentence in sentences:
        console.print(plain(sentence, style))


def _table(console: Console, name: str, table: Table, most: int | None) -> None:
    """With no `most`, in full."""
    console.print(plain(table.heading, "bold"))
    if table.cells.empty:
        console.print(plain(say("There are no rows.")))
        return
    if hidden := _print_items(console, table, most is None) if table.as_list else _print_rows(console, table, most):
        more = plural(
            "... and {count} more row. For all, add --table {name}.",
            "... and {count} more rows. For all, add --table {name}.",
            hidden,
            name=name,
        )
        console.print(plain(more, "dim"))


def _print_rows(console: Console, table: Table, most: int | None) -> int:
    """Returns the number of rows that were left off."""
    in_full = most is None
    columns = _gridded(console, table, in_full)
    rows = len(columns[0].cells) if columns else len(table.cells)
    shown = min(rows, most or rows)
    columns = [each.head(shown) for each in columns or formatted(table.cells.head(shown), english())]
    if table.outline:
        columns = _indented(columns, table.outline)
    if columns:
        _columns(console, _without_constants(console, columns) if 1 < shown == rows else columns, in_full)
    return rows - shown


def _indented(columns: list[Column], outline: Outline) -> list[Column]:
    by_name = {each.name: each for each in columns}
    if parents := by_name.pop(outline.parent, None):
        labels = by_name[outline.label]
        cells = [f"  {label}" if parent else label for label, parent in zip(labels.cells, parents.cells, strict=True)]
        by_name[outline.label] = replace(labels, cells=cells)
    return list(by_name.values())


def _gridded(console: Console, table: Table, in_full: bool) -> list[Column]:
    """None, unless the table has a grid that fits, or that is its form."""
    if table.grid and is_two_way(table):
        return as_grid(table.cells, table.grid, english())
    if table.grid is None or in_full or len(table.cells) > _MOST_IN_GRID:
        return []
    columns = as_grid(table.cells, table.grid, english())
    return columns if _width(columns) <= console.width else []


def _without_constants(console: Console, columns: list[Column]) -> list[Column]:
    """Where room is short, a label that every row shares is said once, above the table."""
    constant = [each for each in columns if not each.numeric and len(set(each.cells)) == 1]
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
    own = columns[:fitting]
    rest = columns[fitting:]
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
        console.print(plain(say("No room for: {columns}.", columns=listed((each.header for each in rest), 12)), "dim"))


def _print_items(console: Console, table: Table, in_full: bool) -> int:
    """Findings of the data check. Returns the number that were left off."""
    items = table.frame if in_full else table.frame.head(MOST_ITEMS)
    for item in items.to_dict("records"):
        title = item["kind"]
        if item["site"]:
            title = say("{trial}: {kind}", trial=in_season(item["site"], item["season"]), kind=title)
        console.print()
        console.print(plain(title, "bold"))
        console.print(Padding(plain(item["message"]), (0, 0, 0, 2), expand=False))
        console.print(plain(f"  {item['command']}", "cyan"), soft_wrap=True)
    return len(table.frame) - len(items)
