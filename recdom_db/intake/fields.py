"""Reads the columns that may hold numbers: their decimal marks, their units and their values."""

import re
from dataclasses import dataclass, replace

import numpy as np

from recdom_db.intake import labels
from recdom_db.intake.faults import Faults
from recdom_db.intake.labels import Labels
from recdom_db.intake.ledger import NOWHERE
from recdom_db.intake.numbers import Readings, State, complaint
from recdom_db.intake.sheets import Sheet
from recdom_db.intake.tables import Column, Table
from recdom_db.model.arrays import Array
from recdom_db.model.errors import InputError
from recdom_db.model.messages import say
from recdom_db.model.options import ImportOptions
from recdom_db.model.units import UNIT, conversion, split_unit

_WITH_UNIT = re.compile(rf"-?[\d.,]+ ?({UNIT})")
_SMALL_UNITS = ("t/ha", "Mg/ha", "%")
"""Nothing has thousands of these, whatever the other columns suggest of 4.473."""


@dataclass(frozen=True)
class Field:
    """A column that may hold numbers."""

    header: str
    name: str
    unit: str
    use: str
    text: Labels
    number: Array
    state: Array
    origins: Array
    """For the ledger."""

    def take(self, rows: Array) -> "Field":
        return replace(
            self, text=self.text[rows], number=self.number[rows], state=self.state[rows], origins=self.origins[rows]
        )

    def is_numeric(self, rows: Array | slice = slice(None)) -> bool:
        """One slip must not turn a column of numbers into text that nobody looks at."""
        counts = np.bincount(self.state[rows], minlength=len(State))
        return bool(counts[[State.NUMBER, State.AMBIGUOUS, State.BROKEN]].sum() >= max(counts[State.TEXT], 1))

    def check(self, rows: Array, faults: Faults, among: Array | bool = True) -> None:
        wrong = np.isin(self.state, (State.TEXT, State.AMBIGUOUS, State.BROKEN)) & among
        faults.add(rows, wrong, self.header, lambda at: complaint(str(self.text[at]), self.state[at]))


def read_fields(table: Table, columns: list[Column], options: ImportOptions) -> list[Field]:
    """A column's own cells settle its decimal mark; failing that, the rest of the sheet does."""
    bare = [_bare(column) for column in columns]
    readings = [Readings.of(cells, options.missing) for cells, _ in bare]
    marks_in_sheet = {mark for reading in readings for mark in reading.marks()}
    fields = []
    for column, reading, (_, unit_in_cells) in zip(columns, readings, bare, strict=True):
        marks = reading.marks() or marks_in_sheet
        mark = options.decimal or _only_mark(marks)
        points_are_decimal = column.has_true_numbers or not _could_be_continental(table.sheet, marks, options)
        number, state = reading.settled(mark, points_are_decimal)
        name, unit_in_header = split_unit(column.name)
        unit = unit_in_cells or unit_in_header or _unit_by_layout(table, name)
        if unit in _SMALL_UNITS and not (options.decimal or reading.marks()) and (number >= 1000).any():
            number, state = reading.settled(None, points_are_decimal)
        fields.append(Field(column.header, name, unit, column.use, reading.cells, number, state, column.origins))
    return fields


def _only_mark(marks: set[str]) -> str | None:
    return next(iter(marks)) if len(marks) == 1 else None


def _could_be_continental(sheet: Sheet, marks: set[str], options: ImportOptions) -> bool:
    """Only text of that kind puts points in thousands."""
    return sheet.separator == ";" or "comma" in marks or bool(options.decimal)


def _unit_by_layout(table: Table, name: str) -> str:
    """Only Carob's own ids show that a yield is in its kg/ha; anyone can have a planting date."""
    is_carob = table.layout.season_is_date and table.keyed("datasetid trialid")
    return "kg/ha" if is_carob and name == "yield" else ""


def _bare(column: Column) -> tuple[Labels, str]:
    """The cells without a unit that follows every number, and that unit."""
    numbers = (text for text in column.cells.unique() if text[-1:].isdigit() or _WITH_UNIT.fullmatch(text))
    first = _WITH_UNIT.fullmatch(next(numbers, ""))
    if first is None or column.use == "factor" or not all(text.endswith(first[1]) for text in numbers):
        return column.cells, ""
    return labels.recoded(column.cells, lambda text: text.removesuffix(first[1]).strip()), first[1]


def concatenated_field(parts: list[Field | None], sizes: list[int]) -> Field:
    """One column of several sheets, in the first unit that is stated. None is a sheet that lacks it."""
    present = [part for part in parts if part]
    first = next((part for part in present if part.unit), present[0])
    pieces = [
        _converted(part, first) if part else _absent(first, size) for part, size in zip(parts, sizes, strict=True)
    ]
    return replace(
        first,
        text=labels.stacked([piece.text for piece in pieces]),
        number=np.concatenate([piece.number for piece in pieces]),
        state=np.concatenate([piece.state for piece in pieces]),
        origins=np.concatenate([piece.origins for piece in pieces]),
    )


def _converted(part: Field, like: Field) -> Field:
    factor = conversion(part.unit, like.unit)
    if factor is None:
        problem = say('The columns "{first}" and "{second}" are in units that cannot be converted.')
        raise InputError(problem.given(first=like.header, second=part.header))
    return replace(part, unit=like.unit, number=part.number * factor)


def _absent(like: Field, size: int) -> Field:
    return replace(
        like,
        text=labels.constant("", size),
        number=np.full(size, np.nan),
        state=np.full(size, State.ABSENT, np.int8),
        origins=np.full(size, NOWHERE, np.int32),
    )
