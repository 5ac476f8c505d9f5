"""Collects a file's faults, so that the user sees them all at once."""

from collections.abc import Callable

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.errors import MOST_FAULTS, InputError
from recdom_db.model.wording import listing

_ROWS_PER_SHEET = 2**32


class Faults:
    """A row is known by one integer, which holds its sheet and its number there."""

    def __init__(self) -> None:
        self._sheets: list[str] = []
        self._found: list[tuple[int, str]] = []
        self._total = 0

    def rows_of(self, sheet: str, numbers: Array) -> Array:
        self._sheets.append(sheet)
        return (len(self._sheets) - 1) * _ROWS_PER_SHEET + numbers.astype(np.int64)

    def place(self, row: int, beside: int | None = None) -> str:
        """ "trials.csv, row 214", or just "row 214" beside another row of the same sheet."""
        sheet, number = divmod(int(row), _ROWS_PER_SHEET)
        same = beside is not None and beside // _ROWS_PER_SHEET == sheet
        return f"row {number}" if same else f"{self._sheets[sheet]}, row {number}"

    def add(self, rows: Array, wrong: Array, header: str, describe: str | Callable[[int], str]) -> None:
        """A fault for each position at which `wrong` is true."""
        positions = np.flatnonzero(wrong)
        if not header:  # A fault of a whole row is usually the echo of one in its cells.
            positions = positions[~np.isin(rows[positions], [row for row, _ in self._found])]
        column = f', column "{header}"' if header else ""
        if isinstance(describe, str):  # Said once for each sheet, with its rows.
            for sheet in np.unique(sheet_of(rows[positions])):
                own = np.unique(rows[positions][sheet_of(rows[positions]) == sheet])
                numbers = f"row{'s' * (len(own) > 1)} {listing(own % _ROWS_PER_SHEET, 10)}"
                self._found.append((own[0], f"{self._sheets[sheet]}, {numbers}{column}: {describe}"))
                self._total += 1
            return
        self._total += len(positions)
        self._found += [
            (rows[at], f"{self.place(rows[at])}{column}: {describe(at)}") for at in positions[:MOST_FAULTS].tolist()
        ]

    def stop_if_any(self) -> None:
        if self._found:
            raise InputError([text for _, text in sorted(self._found)], self._total)


def sheet_of(rows: Array) -> Array:
    return rows // _ROWS_PER_SHEET
