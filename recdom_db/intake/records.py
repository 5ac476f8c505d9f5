"""Tables with their labels checked and their numbers read, so that files and sheets can be joined."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from operator import attrgetter

import numpy as np

from recdom_db.intake import labels
from recdom_db.intake.faults import Faults
from recdom_db.intake.fields import Field, concatenated_field, read_fields
from recdom_db.intake.labels import Labels
from recdom_db.intake.numbers import BROKEN, MISSING, State, complaint
from recdom_db.intake.tables import Column, Table, holds_a_yield
from recdom_db.intake.trial_labels import BY_ITS_NAME
from recdom_db.intake.words import DESIGN_ROLES
from recdom_db.model.arrays import Array
from recdom_db.model.messages import say
from recdom_db.model.options import ImportOptions

LONGEST_LABEL = 500
"""Far longer than any name, and short enough for PostgreSQL to index."""
NUMERIC_ROLES = ("value", "mean", "se", "reps", "ems", "df")
# Here "NA" means that there is none. A site or a treatment can truly be called that.
_OPTIONAL_ROLES = ("rep", "block", "whole_plot", "plot", "trial", "unit", *DESIGN_ROLES)


@dataclass(frozen=True)
class Records:
    kind: str
    rows: Array
    labels: dict[str, Labels]
    """By role. A role that a sheet lacks is "" there."""
    numbers: dict[str, Field]
    """By role."""
    fields: dict[str, Field]
    """The columns with no role, by folded name."""
    headers: dict[str, str]
    """What each role's column is called."""
    codes: dict[str, dict[str, str]] = field(default_factory=dict)
    """For sites and treatments, another system's id for each label."""
    readings: bool = False
    """A plot can have several readings of a trait, which are averaged."""

    def label(self, role: str) -> Labels:
        return self.labels[role] if role in self.labels else labels.constant("", len(self.rows))

    @property
    def has_blocks(self) -> bool:
        return "rep" in self.labels or "block" in self.labels

    @property
    def names_its_plots(self) -> bool:
        return "plot" in self.labels or "row" in self.labels

    @property
    def is_named_for_site(self) -> bool:
        return self.headers.get("site") == f"({BY_ITS_NAME})"

    def ids(self, *roles: str) -> Array:
        """For each combination of these roles' labels."""
        given = [self.labels[role] for role in roles if role in self.labels]
        return labels.group_ids(*given) if given else np.zeros(len(self.rows), np.int64)

    def trial_ids(self) -> Array:
        return labels.group_ids(self.label("site"), self.label("season"), self.label("trial"))

    def take(self, rows: Array) -> "Records":
        return replace(
            self,
            rows=self.rows[rows],
            labels={role: cells[rows] for role, cells in self.labels.items()},
            numbers={role: each.take(rows) for role, each in self.numbers.items()},
            fields={name: each.take(rows) for name, each in self.fields.items()},
        )


def read_records(kind: str, table: Table, options: ImportOptions, faults: Faults) -> Records:
    numeric = {role: column for role, column in table.roles.items() if role in NUMERIC_ROLES}
    fields = read_fields(table, [*numeric.values(), *table.others], options)
    return Records(
        kind,
        table.rows,
        labels=_checked_labels(table, faults) | _codes(table),
        numbers=dict(zip(numeric, fields, strict=False)),
        fields=_by_name(fields[len(numeric) :], kind),
        headers={role: column.header for role, column in table.roles.items()},
        readings=table.layout.readings,
    )


def _checked_labels(table: Table, faults: Faults) -> dict[str, Labels]:
    too_long = say("a label can have {most} letters. Shorten it.", most=LONGEST_LABEL)
    found = {}
    for role, column in table.roles.items():
        if role in NUMERIC_ROLES:
            continue
        cells = labels.blanked(column.cells) if role in _OPTIONAL_ROLES else column.cells
        faults.add(table.rows, labels.where(cells, lambda text: len(text) > LONGEST_LABEL), column.header, too_long)
        _check_formulas(table, column, faults)
        found[role] = cells
    return found


def _check_formulas(table: Table, column: Column, faults: Faults) -> None:
    is_broken = labels.where(column.cells, BROKEN.__contains__)
    faults.add(table.rows, is_broken, column.header, lambda at: complaint(str(column.cells[at]), State.BROKEN))


def _codes(table: Table) -> dict[str, Labels]:
    """The layout's ids, as the labels "site code" and "treatment code"."""
    parts = {role: table.keyed(keys) for role, keys in table.layout.codes.items()}
    return {f"{role} code": _code(columns) for role, columns in parts.items() if columns}


def _code(columns: list[Column]) -> Labels:
    prefix = "/".join(column.header.casefold() for column in columns)

    def code(*ids: str) -> str:
        return f"{prefix} {'/'.join(ids)}" if ids[0] and ids[0].casefold() not in MISSING else ""

    return labels.combined([column.cells for column in columns], code)


def _by_name(fields: list[Field], kind: str) -> dict[str, Field]:
    """Two columns never get one name. Brackets tell yield (fresh) from yield (dry), or else whole headers do."""
    for renamed in (_with_brackets, attrgetter("header")):
        uses = Counter(map(_key, fields))
        fields = [replace(each, name=renamed(each), unit="") if uses[_key(each)] > 1 else each for each in fields]
    named = {}
    for each in fields:
        is_a_yield = kind != "sites" and each.use in ("", "measured") and holds_a_yield(each.name, each.text)
        named[_key(each)] = replace(each, use="yield") if is_a_yield else each
    return named


def _with_brackets(each: Field) -> str:
    return f"{each.name} ({each.unit})" if each.unit else each.name


def _key(each: Field) -> str:
    """A site's description may have the name of a trait, or of a trial's, where a header says which is which."""
    name = each.header.casefold() if each.use == "excluded" else each.name.casefold()
    return f"{each.use} {name}" if each.use in ("excluded", "site", "trial", "treatment") else f"value {name}"


def concatenated(parts: Sequence[Records]) -> Records:
    """Sheets of one kind, one below another."""
    if len(parts) == 1:
        return parts[0]
    sizes = [len(part.rows) for part in parts]

    roles = dict.fromkeys(role for part in parts for role in part.labels)
    return Records(
        parts[0].kind,
        np.concatenate([part.rows for part in parts]),
        {role: labels.stacked([part.label(role) for part in parts]) for role in roles},
        _concatenated_fields([part.numbers for part in parts], sizes),
        _concatenated_fields([part.fields for part in parts], sizes),
        {role: header for part in reversed(parts) for role, header in part.headers.items()},
        readings=any(part.readings for part in parts),
    )


def _concatenated_fields(sheets: list[dict[str, Field]], sizes: list[int]) -> dict[str, Field]:
    names = dict.fromkeys(name for sheet in sheets for name in sheet)
    return {name: concatenated_field([sheet.get(name) for sheet in sheets], sizes) for name in names}
