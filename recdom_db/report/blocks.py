"""What a document is made of. Everything in a block is final text; the template only lays it out."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd
from rich.cells import cell_len

from recdom_db.model.result import Result, Table
from recdom_db.output.cells import Column, as_grid, formatted
from recdom_db.report.palette import Style

PAGE_LETTERS = 118
"""How many letters of a table fit across the page."""
_PROSE, _GAP = 26, 2


@dataclass(frozen=True)
class Paragraph:
    text: str
    role: str = ""
    """note, omitted or command, for the stylesheet."""


@dataclass(frozen=True)
class Heading:
    text: str
    mark: Style | None = None


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]
    role: str = ""


@dataclass(frozen=True)
class Answer:
    question: str
    lead: str
    rest: Sequence[str] = ()
    marks: Sequence[tuple[Style | None, str]] = ()


@dataclass(frozen=True)
class Picture:
    caption: str
    source: str
    """A data: address."""


@dataclass(frozen=True)
class Listing:
    caption: str
    columns: Sequence[Column]
    note: str = ""
    flagged: Sequence[bool] = ()
    """Rows to be marked."""
    marks: Mapping[int, Sequence[Style | None]] = field(default_factory=dict)
    """By column, the domain's marker for each row."""
    shades: Sequence[Sequence[int]] = ()
    """By column and row, from 0 for none to 5."""
    spans: Sequence[tuple[str, int]] = ()
    """Labels over groups of columns, with how many each covers."""
    breaks: Sequence[bool] = ()
    """Rows that start a group."""
    dense: bool = False

    @property
    def narrow(self) -> bool:
        """It would look lost across the whole page."""
        return len(self.columns) <= 6 and all(len(cell) <= _PROSE for column in self.columns for cell in column.cells)


Block = Paragraph | Heading | Bullets | Answer | Picture | Listing


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]
    opening: bool = False
    """It comes before the contents."""


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    facts: Sequence[tuple[str, str]]
    """A few figures with their labels, for the top of page one."""
    sections: Sequence[Section]
    results: Mapping[str, Result]
    """The full tables, for the workbook."""
    findings: Sequence[str] = ()


def paragraph(*sentences: str, role: str = "") -> Iterator[Paragraph]:
    if text := " ".join(filter(None, sentences)):
        yield Paragraph(text, role)


def omitted(text: str) -> Paragraph:
    return Paragraph(text, "omitted")


def listed(
    table: Table,
    columns: Iterable[str] | None = None,
    *,
    rows: pd.DataFrame | None = None,
    most: int = 40,
    caption: str = "",
    note: str = "",
    flag: str = "",
    styles: Mapping[str, Style] | None = None,
    grid: bool = False,
) -> Iterator[Listing]:
    """A result's table, or these `rows` of it, cut at `most` rows and continued if it is wider than the page."""
    frame = table.frame if rows is None else rows
    if frame.empty:
        return
    shown = frame if grid else frame.head(most)
    cells = (
        as_grid(shown, table.grid)
        if grid and table.grid
        else formatted(shown if columns is None else shown[list(columns)])
    )
    total = len(cells[0].cells) if grid else len(frame)
    cells = [Column(each.header, each.cells[:most], each.numeric) for each in cells]
    if total > most:
        note = f"{note} The first {most} of {total:,} rows; --workbook writes them all.".strip()
    caption = (caption or table.caption) + f" ({table.unit})" * bool(table.unit)
    flagged = shown[flag].fillna(False).astype(bool).tolist() if flag else []
    parts = list(_fitted(cells))
    for number, part in enumerate(parts):
        marks = {
            at: [styles.get(cell) for cell in each.cells]
            for at, each in enumerate(part)
            if styles and each.header == "domain"
        }
        yield Listing(caption + ", continued" * bool(number), part, note * (part is parts[-1]), flagged, marks)


def _width(column: Column) -> int:
    longest = max(map(cell_len, column.cells))
    words = [min(cell_len(word), _PROSE) for word in column.header.split()]
    return max([longest if column.numeric else min(longest, _PROSE), *words]) + _GAP


def _fitted(columns: list[Column]) -> Iterator[list[Column]]:
    labels = columns[: next((at for at, column in enumerate(columns) if column.numeric), 0)][:3]
    part = list(labels)
    for column in columns[len(labels) :]:
        if len(part) > len(labels) and sum(map(_width, [*part, column])) > PAGE_LETTERS:
            yield part
            part = list(labels)
        part.append(column)
    yield part
