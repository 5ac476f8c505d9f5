"""Compares a file's rows with the stored ones: adds what is new, and refuses what differs unless told to replace it."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from recdom_db.model.arrays import Array
from recdom_db.model.errors import MOST_FAULTS, InputError
from recdom_db.model.messages import Phrase, joined, say
from recdom_db.store.journal import Change

Place = Callable[[int], Phrase]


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


@dataclass
class Reconciler:
    change: Change
    replace: bool
    tally: Tally = field(default_factory=Tally)
    notes: list[Phrase] = field(default_factory=list)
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
        if stored.empty:
            return Compared(stored, np.ones(len(rows), bool), differs)
        stored = rows[keys].merge(stored, how="left")
        is_new = stored["change_id"].isna().to_numpy()
        for name in values:
            differs |= ~_same(rows[name].to_numpy(), stored[name].to_numpy()) & ~is_new
        return Compared(stored, is_new, differs)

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
        stored, is_new, differs = self.compared(table, rows, keys, values)

        def difference(at: int) -> Phrase:
            return say(
                "{place}: {what} is {ours} here, but {theirs} in the archive.",
                place=place(rows["row"].iloc[at]),
                what=name(rows.iloc[at]),
                ours=joined((_shown(rows[column].iloc[at]) for column in values), ", "),
                theirs=joined((_shown(stored[column].iloc[at]) for column in values), ", "),
            )

        if differs.any() and self.replace:
            self.change.update(
                table, stored[differs], **{column: rows[column].to_numpy()[differs] for column in values}
            )
        else:
            self.conflict(differs, difference)
        fresh = (rows if is_new.all() else rows[is_new])[[*keys, *values]]
        in_key_order = np.lexsort([pd.factorize(fresh[key], sort=True)[0] for key in reversed(keys)])
        self.change.insert(table, fresh.iloc[in_key_order])
        self.tally.added[table] += int(is_new.sum())
        self.tally.replaced[table] += int(differs.sum())
        self.tally.unchanged[table] += int((~is_new & ~differs).sum())

    def conflict(self, is_wrong: Array, describe: Callable[[int], Phrase]) -> None:
        self._total += int(is_wrong.sum())
        self._conflicts += map(describe, np.flatnonzero(is_wrong)[:MOST_FAULTS].tolist())

    def stop_if_conflicts(self) -> None:
        if self._conflicts:
            raise InputError(
                self._conflicts, self._total, [say("If the file is right, import it again with --replace.")]
            )


def _same(ours: Array, theirs: Array) -> Array:
    if theirs.dtype == float:
        return np.isclose(ours, theirs, rtol=1e-12, atol=0, equal_nan=True)
    return np.asarray(ours == theirs)


def _shown(value: str | float | None) -> Phrase | str:
    if pd.isna(value):
        return say("empty")
    return f"{value:.12g}" if isinstance(value, float) else f'"{value}"'
