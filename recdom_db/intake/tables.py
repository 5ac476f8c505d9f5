"""A sheet's data rows, as columns that know what they are for."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from recdom_db.intake import labels
from recdom_db.intake.labels import Labels
from recdom_db.intake.layouts import Layout, key_of
from recdom_db.intake.sheets import Sheet
from recdom_db.model.arrays import Array
from recdom_db.model.traits import is_yield


@dataclass(frozen=True)
class Column:
    header: str
    cells: Labels
    name: str
    use: str = ""
    """What an option, a prefix or the layout says it is: trait, factor, effect, site, trial, treatment or excluded."""
    has_true_numbers: bool = False
    """Its numbers were not typed as text, so a point in one is certainly a decimal point."""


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
        return "value" in self.roles or any(column.use == "trait" or is_yield(column.name) for column in self.others)

    def has_any(self, *roles: str) -> bool:
        return any(role in self.roles for role in roles)

    def label_all(self, role: str, label: str, source: str) -> None:
        """Gives every row one label. Where it came from stands in for a header."""
        self.roles[role] = Column(f"({source})", labels.constant(label, len(self.rows)), role)

    def relabel(self, role: str, change: Callable[[str], str]) -> None:
        column = self.roles[role]
        self.roles[role] = replace(column, cells=labels.recoded(column.cells, change))

    def take(self, positions: Array) -> "Table":
        def cut(column: Column) -> Column:
            return replace(column, cells=column.cells[positions])

        return replace(
            self,
            rows=self.rows[positions],
            roles={role: cut(column) for role, column in self.roles.items()},
            others=[*map(cut, self.others)],
            ignored=[*map(cut, self.ignored)],
        )

    def keyed(self, keys: str) -> list[Column]:
        """The columns with these folded headers, in that order."""
        by_key = {key_of(column.header): column for column in self.columns}
        return [by_key[key] for key in keys.split() if key in by_key]
