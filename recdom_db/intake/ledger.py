"""Accounts for every cell that holds something: it goes into a Dataset, or is passed over for a reason.

A cell is entered when its sheet is opened, and is struck off only by the step that gives it its place. Whatever a step
loses or overwrites is therefore still open at the end, and stops the import.
"""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from recdom_db.intake.faults import Faults
from recdom_db.model.arrays import Array
from recdom_db.model.dataset import Account, PassedOver
from recdom_db.model.messages import Phrase, say

NOWHERE = -1
"""The origin of a cell that no file had, such as a site from --site."""


@dataclass(frozen=True)
class _Entries:
    """One column of a sheet, below its header."""

    header: str
    rows: Array
    is_open: Array
    is_filled_down: Array | None

    def positions(self, rows: Array) -> Array:
        is_unbroken = len(self.rows) and self.rows[-1] - self.rows[0] == len(self.rows) - 1
        return np.asarray(rows - self.rows[0] if is_unbroken else np.searchsorted(self.rows, rows))


@dataclass
class Ledger:
    """A cell is known by its row, as `Faults` numbers it, and its origin: the number that its column was given here."""

    _columns: list[_Entries] = field(default_factory=list)
    _taken: int = 0
    _passed: Counter[tuple[str, Phrase]] = field(default_factory=Counter)

    def enter(self, header: str, rows: Array, holds_something: Array, is_filled_down: Array | None) -> Array:
        """Returns each row's origin. A cell that was filled down from a merged one is no cell of the file."""
        is_open = holds_something if is_filled_down is None else holds_something & ~is_filled_down
        self._columns.append(_Entries(header, rows, is_open, is_filled_down))
        return np.broadcast_to(np.int32(len(self._columns) - 1), len(rows))

    def take(self, rows: Array, origins: Array) -> None:
        self._taken += self._strike(rows, origins)

    def take_headers(self, cells: int) -> None:
        self._taken += cells

    def pass_over(self, rows: Array, origins: Array, reason: Phrase, what: str = "") -> None:
        self.pass_over_whole(self._strike(rows, origins), reason, what)

    def pass_over_whole(self, cells: int, reason: Phrase, what: str = "") -> None:
        """For cells that were never entered: a whole sheet, or the rows above a header."""
        if cells:
            self._passed[what, reason] += cells

    def are_filled_down(self, rows: Array, origins: Array) -> Array:
        found = np.zeros(len(rows), bool)
        for origin, column in enumerate(self._columns):
            if column.is_filled_down is not None:
                found[origins == origin] = column.is_filled_down[column.positions(rows[origins == origin])]
        return found

    def closed(self, faults: Faults) -> Account:
        problem = say(
            "recdom would store this nowhere. Rename the column, or pass over it with --ignore; "
            "and please report the fault."
        )
        for column in self._columns:
            faults.add(column.rows, column.is_open, column.header, problem)
        faults.stop_if_any()
        return Account(self._taken, [PassedOver(what, cells, reason) for (what, reason), cells in self._passed.items()])

    def _strike(self, rows: Array, origins: Array) -> int:
        struck = 0
        for origin in np.flatnonzero(np.bincount(origins + 1)[1:]).tolist():
            column = self._columns[origin]
            before = np.count_nonzero(column.is_open)
            column.is_open[column.positions(rows[origins == origin])] = False
            struck += int(before - np.count_nonzero(column.is_open))
        return struck
