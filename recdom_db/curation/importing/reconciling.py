"""Compares a file's rows with the stored ones: adds what is new, and refuses what differs unless told to replace it."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from recdom_db.curation.rows import within, without
from recdom_db.model.arrays import Array
from recdom_db.model.errors import MOST_FAULTS, InputError
from recdom_db.model.messages import Phrase, joined, say
from recdom_db.store.journal import Change

Place = Callable[[int], Phrase]

_DETAILS = ("reps", "se", "ems", "df")
"""One file may give these and another not, which is no disagreement."""
_TWICE = say("{place}: another row means the same thing in the archive, so one would be lost. Label them apart.")


@dataclass(frozen=True)
class Tally:
    """Numbers of rows, by table."""

    added: Counter[str] = field(default_factory=Counter)
    replaced: Counter[str] = field(default_factory=Counter)
    removed: Counter[str] = field(default_factory=Counter)
    unchanged: Counter[str] = field(default_factory=Counter)


class Compared(NamedTuple):
    stored: pd.DataFrame
    """The stored row beside each of the file's."""
    is_new: Array
    differs: Array
    is_completed: Array
    """The file has a detail, such as the reps, that the stored row lacks."""
    lacking: pd.DataFrame
    """The stored results of the file's trials and traits that the file does not have."""


@dataclass
class Reconciler:
    change: Change
    replace: bool
    tally: Tally = field(default_factory=Tally)
    notes: list[Phrase] = field(default_factory=list)
    cures: list[Phrase] = field(default_factory=list)
    """For conflicts, besides --replace."""
    kept: int = 0
    """Stored results of the files' trials and traits that the files lack."""
    _conflicts: list[Phrase] = field(default_factory=list)
    _total: int = 0

    def ids(self, table: str, wanted: pd.DataFrame, keys: Sequence[str], **scope: int) -> Array:
        """The id of each wanted row, which is created if no stored row has its keys."""
        stored = self.change.session.rows(table, ["id", *keys], **scope)
        ids = wanted[list(keys)].merge(stored, how="left")["id"].to_numpy(float, copy=True)
        is_new = np.isnan(ids)
        ids[is_new] = self.change.create(table, wanted[is_new].assign(**scope))
        self.tally.added[table] += int(is_new.sum())
        return np.asarray(ids, np.int64)

    def compared(self, table: str, rows: pd.DataFrame, keys: list[str], values: list[str]) -> Compared:
        stored = self.change.session.rows(table, **{keys[0]: rows[keys[0]].unique()})
        differs = np.zeros(len(rows), bool)
        is_completed = differs.copy()
        if stored.empty:
            return Compared(stored, ~differs, differs, is_completed, stored)
        lacking = without(within(stored, rows, keys[:2]), rows, keys) if "trait_id" in keys else stored[:0]
        stored = rows[keys].merge(stored, how="left")
        is_new = stored["change_id"].isna().to_numpy()
        for name in values:
            is_unlike = ~_same(rows[name].to_numpy(), stored[name].to_numpy()) & ~is_new
            if name in _DETAILS:
                is_completed |= is_unlike & stored[name].isna().to_numpy()
                is_unlike &= rows[name].notna().to_numpy() & stored[name].notna().to_numpy()
            differs |= is_unlike
        return Compared(stored, is_new, differs, is_completed & ~differs, lacking)

    def write(
        self,
        table: str,
        rows: pd.DataFrame,
        keys: list[str],
        values: list[str],
        place: Place,
        name: Callable[[pd.Series], Phrase],
    ) -> None:
        """`name` says what a row holds. The rows have a column `row`, and may have others that are not stored."""
        if rows.empty:
            return
        stored, is_new, differs, is_completed, lacking = self.compared(table, rows, keys, values)
        if not is_new.all() and len(twice := rows["row"][rows.duplicated(keys)]):
            raise InputError(_TWICE.given(place=place(twice.iloc[0])))

        def difference(at: int) -> Phrase:
            shown = [each for each in values if each != "se" or rows[each].notna().any()]
            return say(
                "{place}: {what} is {ours} here, but {theirs} in the archive.",
                place=place(rows["row"].iloc[at]),
                what=name(rows.iloc[at]),
                ours=joined((_shown(rows[column].iloc[at]) for column in shown), ", "),
                theirs=joined((_shown(stored[column].iloc[at]) for column in shown), ", "),
            )

        if not self.replace:
            self.conflict(differs, difference)
        if (changed := is_completed | (differs & self.replace)).any():
            taken = {name: rows[name].to_numpy() for name in values}
            taken |= {
                name: np.where(pd.isna(taken[name]), stored[name], taken[name]) for name in values if name in _DETAILS
            }
            self.change.update(table, stored[changed], **{name: cells[changed] for name, cells in taken.items()})
        if self.replace:
            self.remove(table, lacking)
        else:
            self.kept += len(lacking)
        fresh = (rows if is_new.all() else rows[is_new])[[*keys, *values]]
        in_key_order = np.lexsort([pd.factorize(fresh[key], sort=True)[0] for key in reversed(keys)])
        self.change.insert(table, fresh.iloc[in_key_order])
        self.tally.added[table] += int(is_new.sum())
        self.tally.replaced[table] += int((differs | is_completed).sum())
        self.tally.unchanged[table] += int((~is_new & ~differs & ~is_completed).sum())

    def remove(self, table: str, rows: pd.DataFrame) -> None:
        self.change.delete(table, rows)
        self.tally.removed[table] += len(rows)

    def conflict(self, is_wrong: Array, describe: Callable[[int], Phrase]) -> None:
        self._total += int(is_wrong.sum())
        self._conflicts += map(describe, np.flatnonzero(is_wrong)[:MOST_FAULTS].tolist())

    def stop_if_conflicts(self) -> None:
        if self._conflicts:
            replacing = say("If the file is right, import it again with --replace.")
            raise InputError(self._conflicts, self._total, [replacing, *self.cures])


def _same(ours: Array, theirs: Array) -> Array:
    if theirs.dtype == float:
        return np.isclose(ours, theirs, rtol=1e-12, atol=0, equal_nan=True)
    # A spreadsheet saves 5.10 as 5.1.
    first, second = (pd.to_numeric(pd.Series(texts), errors="coerce").to_numpy(float) for texts in (ours, theirs))
    return np.asarray((ours == theirs) | (first == second))


def _shown(value: str | float | None) -> Phrase | str:
    if pd.isna(value):
        return say("empty")
    return f"{value:.12g}" if isinstance(value, float) else f'"{value}"'
