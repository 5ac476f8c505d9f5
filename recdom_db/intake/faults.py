"""Collects a file's faults, so that the user sees them all at once."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.errors import MOST_FAULTS, InputError
from recdom_db.model.messages import Phrase, joined, listed, plural, say

Place = str | Phrase
"""A file's name, or a phrase for a sheet, a row or a cell."""

# More than any sheet can have, so that one integer holds both a row's sheet and its number there.
_ROWS_PER_SHEET = 2**32
_MOST_ROWS_NAMED = 10
_EXAMPLES = 5


@dataclass(frozen=True)
class _Fault:
    row: int
    header: str
    message: Phrase


class Faults:
    """A row is known by one integer, which holds its sheet and its number there."""

    def __init__(self) -> None:
        self._sheets: list[Place] = []
        self._found: list[_Fault] = []
        self._totals: Counter[str] = Counter()
        self.needless: set[str] = set()
        """The headers of columns that an import could do without."""

    def rows_of(self, sheet: Place, numbers: Array) -> Array:
        self._sheets.append(sheet)
        return (len(self._sheets) - 1) * _ROWS_PER_SHEET + numbers.astype(np.int64)

    def sheet_place(self, row: int) -> Place:
        return self._sheets[row // _ROWS_PER_SHEET]

    def place(self, row: int, beside: int | None = None) -> Phrase:
        """As "trials.csv, row 214", or just "row 214" beside another row of the same sheet."""
        sheet, number = divmod(int(row), _ROWS_PER_SHEET)
        if beside is not None and beside // _ROWS_PER_SHEET == sheet:
            return say("row {row:d}", row=number)
        return row_place(self._sheets[sheet], number)

    def add(self, rows: Array, wrong: Array, header: str, problem: Phrase | Callable[[int], Phrase]) -> None:
        """A fault for each position at which `wrong` is true. With no header, it is a fault of the whole row."""
        positions = np.flatnonzero(wrong)
        if not header:  # A fault of a whole row is usually the echo of one in its cells.
            positions = positions[~np.isin(rows[positions], [fault.row for fault in self._found])]
        if isinstance(problem, Phrase):
            self._add_once_for_each_sheet(rows[positions], header, problem)
            return
        self._totals[header] += len(positions)
        for at in positions[:MOST_FAULTS].tolist():
            self._keep(rows[at], self.place(rows[at]), header, problem(at))

    def stop_if_any(self) -> None:
        """Each column gets its share of the lines, so that one with many faults does not hide the others."""
        by_header: dict[str, list[Phrase]] = {}
        for fault in sorted(self._found, key=lambda fault: (fault.row, fault.header)):
            by_header.setdefault(fault.header, []).append(fault.message)
        if by_header:
            share = (
                MOST_FAULTS
                if self._totals.total() <= MOST_FAULTS
                else min(_EXAMPLES, max(MOST_FAULTS // len(by_header), 1))
            )
            raise InputError([line for header, own in by_header.items() for line in self._lines(header, own[:share])])

    def _lines(self, header: str, shown: list[Phrase]) -> list[Phrase]:
        last: list[Phrase] = [shown[-1]]
        if more := self._totals[header] - len(shown):
            if header:
                last.append(plural("The column has {count} more fault.", "The column has {count} more faults.", more))
            else:
                last.append(plural("{count} more row has a fault.", "{count} more rows have faults.", more))
        if header in self.needless:
            last.append(say('If the column is not needed, add --ignore "{header}".', header=header))
        return [*shown[:-1], joined(last)]

    def _add_once_for_each_sheet(self, rows: Array, header: str, problem: Phrase) -> None:
        for sheet in np.unique(sheet_of(rows)):
            own = np.unique(rows[sheet_of(rows) == sheet])
            numbers = listed(map(str, own % _ROWS_PER_SHEET), _MOST_ROWS_NAMED)
            place = plural(
                "{sheet}, row {rows}", "{sheet}, rows {rows}", len(own), sheet=self._sheets[sheet], rows=numbers
            )
            self._keep(own[0], place, header, problem)
            self._totals[header] += 1

    def _keep(self, row: int, place: Phrase, header: str, problem: Phrase) -> None:
        if header:
            place = say('{place}, column "{header}"', place=place, header=header)
        self._found.append(_Fault(row, header, located(place, problem)))


def sheet_of(rows: Array) -> Array:
    return rows // _ROWS_PER_SHEET


def row_place(sheet: Place, number: int) -> Phrase:
    return say("{sheet}, row {row:d}", sheet=sheet, row=number)


def located(place: Place, problem: Phrase) -> Phrase:
    """A whole sentence, after the place that it is about."""
    return say("{place}: {problem}", place=place, problem=problem)
