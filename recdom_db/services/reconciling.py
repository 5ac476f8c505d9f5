"""Compares a file's rows with the stored ones: adds what is new, and refuses what differs unless told to replace it."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from recdom_db.model.arrays import Array
from recdom_db.model.errors import MOST_FAULTS, InputError
from recdom_db.store.journal import Change


@dataclass
class Reconciler:
    change: Change
    replace: bool
    place: Callable[[int], str] = str
    added: Counter[str] = field(default_factory=Counter)
    replaced: Counter[str] = field(default_factory=Counter)
    unchanged: Counter[str] = field(default_factory=Counter)
    removed: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    _conflicts: list[str] = field(default_factory=list)
    _total: int = 0

    def ids(self, table: str, wanted: pd.DataFrame, keys: Sequence[str], **scope: int) -> Array:
        """The id of each wanted row, which is created if no stored row has its keys."""
        stored = self.change.session.rows(table, ["id", *keys], **scope)
        ids = wanted[list(keys)].merge(stored, how="left")["id"].to_numpy(float, copy=True)
        new = np.isnan(ids)
        ids[new] = self.change.create(table, wanted[new].assign(**scope))
        self.added[table] += int(new.sum())
        return np.asarray(ids, np.int64)

    def compared(
        self, table: str, rows: pd.DataFrame, keys: list[str], values: list[str]
    ) -> tuple[pd.DataFrame, Array, Array]:
        """The stored row beside each of these, which of them are new, and which differ."""
        stored = self.change.session.rows(table, **{keys[0]: rows[keys[0]].unique()})
        if stored.empty:
            return stored, np.ones(len(rows), bool), np.zeros(len(rows), bool)
        stored = rows[keys].merge(stored, how="left")
        new, differs = stored["change_id"].isna().to_numpy(), np.zeros(len(rows), bool)
        for name in values:
            ours, theirs = rows[name].to_numpy(), stored[name].to_numpy()
            same = (
                np.isclose(ours, theirs, rtol=1e-12, atol=0, equal_nan=True)
                if theirs.dtype == float
                else ours == theirs
            )
            differs |= ~same & ~new
        return stored, new, differs

    def write(
        self, table: str, rows: pd.DataFrame, keys: list[str], values: list[str], what: Callable[[Any], str]
    ) -> None:
        """`what` names a row in a message. The rows have a column `row`, and may have others that are not stored."""
        if rows.empty:
            return
        stored, new, differs = self.compared(table, rows, keys, values)
        if differs.any() and self.replace:
            self.change.update(table, stored[differs], **{name: rows[name].to_numpy()[differs] for name in values})
        elif differs.any():

            def difference(at: int) -> str:
                ours, theirs = (", ".join(_shown(frame[name].iloc[at]) for name in values) for frame in (rows, stored))
                return f"{what(rows.iloc[at].to_dict())} is {ours} here, but {theirs} in the archive."

            self.conflict(rows["row"].to_numpy(), differs, difference)
        fresh = (rows if new.all() else rows[new])[[*keys, *values]]
        self.change.insert(
            table, fresh.iloc[np.lexsort([pd.factorize(fresh[key], sort=True)[0] for key in reversed(keys)])]
        )
        self.added[table] += int(new.sum())
        self.replaced[table] += int(differs.sum())
        self.unchanged[table] += int((~new & ~differs).sum())

    def conflict(self, rows: Array, wrong: Array, describe: Callable[[int], str]) -> None:
        self._total += int(wrong.sum())
        self._conflicts += [
            f"{self.place(rows[at])}: {describe(at)}" for at in np.flatnonzero(wrong)[:MOST_FAULTS].tolist()
        ]

    def stop_if_conflicts(self) -> None:
        if self._conflicts:
            raise InputError(self._conflicts, self._total, "If the file is right, import it again with --replace.")


def _shown(value: Any) -> str:
    return "empty" if pd.isna(value) else f"{value:.12g}" if isinstance(value, float) else f'"{value}"'
