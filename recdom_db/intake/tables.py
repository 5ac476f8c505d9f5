"""A sheet's data rows, as columns that know what they are for."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from recdom_db.intake import labels
from recdom_db.intake.labels import Labels
from recdom_db.intake.layouts import Layout
from recdom_db.intake.ledger import NOWHERE, Ledger
from recdom_db.intake.numbers import BROKEN, MISSING
from recdom_db.intake.sheets import Sheet
from recdom_db.intake.words import key_of
from recdom_db.model.arrays import Array
from recdom_db.model.messages import Phrase, listed
from recdom_db.model.traits import is_only_yield, is_yield


@dataclass(frozen=True)
class Column:
    header: str
    cells: Labels
    name: str
    use: str = ""
    """What an option, a prefix or the layout says it is: trait, factor, effect, site, trial, treatment or excluded."""
    has_true_numbers: bool = False
    """Its numbers were not typed as text, so a point in one is certainly a decimal point."""
    sources: Array | None = None
    """For each row, the ledger's number for the column that its cell came from."""

    @property
    def origins(self) -> Array:
        return np.broadcast_to(np.int32(NOWHERE), len(self.cells)) if self.sources is None else self.sources

    @classmethod
    def stacked(cls, columns: list["Column"], name: str) -> "Column":
        """One below another."""
        return cls(
            str(listed((column.header for column in columns), 3)),
            labels.stacked([column.cells for column in columns]),
            name,
            has_true_numbers=all(column.has_true_numbers for column in columns),
            sources=np.concatenate([column.origins for column in columns]),
        )

    def take(self, rows: Array) -> "Column":
        return replace(self, cells=self.cells[rows], sources=self.origins[rows])


def holds_a_yield(name: str, cells: Labels) -> bool:
    """A column of words, such as yield_class, does not. One with no values yet does, and so does a plain yield."""
    if not is_yield(name):
        return False
    if is_only_yield(name):
        return True
    texts = [text for text in cells.unique() if text and text.casefold() not in MISSING]
    return not texts or any(text.lstrip("-+.,")[:1].isdigit() or text in BROKEN for text in texts)


@dataclass
class Table:
    """A sheet's data rows, as the columns that have a role and the others."""

    sheet: Sheet
    layout: Layout
    rows: Array
    roles: dict[str, Column] = field(default_factory=dict)
    others: list[Column] = field(default_factory=list)
    ignored: list[Column] = field(default_factory=list)
    is_named_for_site: bool = False
    """There is no site column, and the name of the sheet or the file stands for it."""

    @property
    def columns(self) -> list[Column]:
        return [*self.roles.values(), *self.others, *self.ignored]

    @property
    def has_treatments(self) -> bool:
        return "treatment" in self.roles or any(column.use == "factor" for column in self.others)

    @property
    def has_measurements(self) -> bool:
        """Some column is known to be measured, and is not merely full of numbers."""
        return "value" in self.roles or any(
            column.use in ("trait", "yield") or holds_a_yield(column.name, column.cells) for column in self.others
        )

    def has_any(self, *roles: str) -> bool:
        return any(role in self.roles for role in roles)

    def without(self, is_dropped: Array, ledger: Ledger, reason: Phrase) -> "Table":
        for column in self.columns:
            ledger.pass_over(self.rows[is_dropped], column.origins[is_dropped], reason)
        return self.take(np.flatnonzero(~is_dropped))

    def label_all(self, role: str, label: str, source: str) -> None:
        """Gives every row one label. Where it came from stands in for a header."""
        self.roles[role] = Column(f"({source})", labels.constant(label, len(self.rows)), role)

    def relabel(self, role: str, change: Callable[[str], str]) -> None:
        column = self.roles[role]
        self.roles[role] = replace(column, cells=labels.recoded(column.cells, change))

    def take(self, positions: Array) -> "Table":
        return replace(
            self,
            rows=self.rows[positions],
            roles={role: column.take(positions) for role, column in self.roles.items()},
            others=[column.take(positions) for column in self.others],
            ignored=[column.take(positions) for column in self.ignored],
        )

    def keyed(self, keys: str) -> list[Column]:
        """The columns with these folded headers, in that order."""
        by_key = {key_of(column.header): column for column in self.columns}
        return [by_key[key] for key in keys.split() if key in by_key]
