"""Tables with their labels checked and their numbers read, so that files and sheets can be joined."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from recdom_db.intake import labels
from recdom_db.intake.faults import Faults
from recdom_db.intake.headers import Column, Table
from recdom_db.intake.numbers import MISSING, Readings, State, complaint
from recdom_db.model.arrays import Array
from recdom_db.model.errors import InputError
from recdom_db.model.labels import folded
from recdom_db.model.messages import say
from recdom_db.model.options import ImportOptions
from recdom_db.model.traits import is_yield
from recdom_db.model.units import UNIT, conversion, split_unit

LONGEST_LABEL = 500
NUMERIC_ROLES = ("value", "mean", "reps", "ems", "df")
LOCAL_CHECK = "localcheck"
_WITH_UNIT = re.compile(rf"-?[\d.,]+ ?({UNIT})")
_NO_LABEL = ("NA", "N/A", "#N/A", "NaN", "<NA>")


@dataclass(frozen=True)
class Field:
    """A column that may hold numbers."""

    header: str
    name: str
    unit: str
    use: str
    text: pd.Categorical
    number: Array
    state: Array

    def take(self, rows: Array) -> "Field":
        return replace(self, text=self.text[rows], number=self.number[rows], state=self.state[rows])

    def is_numeric(self, rows: Array | slice = slice(None)) -> bool:
        """One slip must not turn a column of numbers into text that nobody looks at."""
        counts = np.bincount(self.state[rows], minlength=len(State))
        return bool(counts[State.NUMBER] + counts[State.AMBIGUOUS] >= max(counts[State.TEXT], 1))

    def check(self, rows: Array, faults: Faults, among: Array | bool = True) -> None:
        wrong = ((self.state == State.TEXT) | (self.state == State.AMBIGUOUS)) & among
        faults.add(rows, wrong, self.header, lambda at: complaint(self.text[at], self.state[at]))


@dataclass(frozen=True)
class Records:
    kind: str
    rows: Array
    labels: dict[str, pd.Categorical]
    """By role. A role that a sheet lacks is "" there."""
    numbers: dict[str, Field]
    """By role."""
    fields: dict[str, Field]
    """The columns with no role, by folded name."""
    headers: dict[str, str]
    """What each role's column is called."""
    codes: dict[str, dict[str, str]] = field(default_factory=dict)
    readings: bool = False

    def label(self, role: str) -> pd.Categorical:
        return self.labels[role] if role in self.labels else labels.constant("", len(self.rows))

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
    fields = _fields(table, [*numeric.values(), *table.others], options)
    found = {role: column.cells for role, column in table.roles.items() if role not in NUMERIC_ROLES}
    for role in {"rep", "block", "whole_plot", "plot", "trial", "unit"} & set(found):
        found[role] = labels.recoded(found[role], lambda text: "" if text in _NO_LABEL else text)
    for role, keys in table.layout.codes.items():
        if parts := table.keyed(keys):
            prefix = "/".join(part.header.casefold() for part in parts)
            found[f"{role} code"] = labels.combined([part.cells for part in parts], lambda *ids: _code(prefix, ids))  # noqa: B023
    headers = {role: column.header for role, column in table.roles.items()}
    for role, header in headers.items():
        if role in found:
            overlong = labels.where(found[role], lambda text: len(text) > LONGEST_LABEL)
            faults.add(
                table.rows, overlong, header, say("a label can have {most} letters. Shorten it.", most=LONGEST_LABEL)
            )
    others = _by_name(fields[len(numeric) :], kind)
    numbers = dict(zip(numeric, fields, strict=False))
    return Records(kind, table.rows, found, numbers, others, headers, readings=table.layout.readings)


def _code(prefix: str, ids: Sequence[str]) -> str:
    return f"{prefix} {'/'.join(ids)}" if ids[0] and ids[0].casefold() not in MISSING else ""


def _fields(table: Table, columns: list[Column], options: ImportOptions) -> list[Field]:
    """A column's own cells settle its decimal mark; failing that, the rest of the sheet does."""
    separator, bare = table.sheet.separator, [_bare(column, table.layout.cell_suffix) for column in columns]
    readings = [Readings.of(cells, options.missing) for cells, _ in bare]
    in_sheet = {mark for each in readings for mark in each.marks()}
    fields = []
    for column, reading, (_, in_cells) in zip(columns, readings, bare, strict=True):
        marks = reading.marks() or in_sheet
        mark = options.decimal or (next(iter(marks)) if len(marks) == 1 else None)
        # A workbook's numbers arrive with points, and only files of the continental kind put points in thousands.
        points_are_decimal = not separator or (separator != ";" and "comma" not in marks and not options.decimal)
        name, unit = split_unit(column.name)
        unit = (
            in_cells
            or unit
            or ("kg/ha" if table.layout.season_is_date and name == "yield" and _is_carob(table) else "")
        )
        fields.append(
            Field(column.header, name, unit, column.use, reading.cells, *reading.settled(mark, points_are_decimal))
        )
    return fields


def _bare(column: Column, suffix: str) -> tuple[pd.Categorical, str]:
    """The cells without the layout's suffix, or without a unit that follows every number; and that unit."""
    if suffix:
        return labels.recoded(column.cells, lambda text: re.sub(suffix, "", text)), ""
    numbers = (text for text in column.cells.unique() if text[-1:].isdigit() or _WITH_UNIT.fullmatch(text))
    first = _WITH_UNIT.fullmatch(next(numbers, ""))
    if first is None or column.use == "factor" or not all(text.endswith(first[1]) for text in numbers):
        return column.cells, ""
    return labels.recoded(column.cells, lambda text: text.removesuffix(first[1]).strip()), first[1]


def _is_carob(table: Table) -> bool:
    """Only Carob's own ids show that a yield is in its kg/ha; anyone can have a planting date."""
    return bool(table.keyed("datasetid trialid"))


def _by_name(fields: list[Field], kind: str) -> dict[str, Field]:
    """Where two columns differ only in their brackets, as yield (fresh) and yield (dry), those are part of the name."""
    keys = [f"{each.use == 'excluded'} {each.name.casefold()}" for each in fields]
    named = {}
    for key, each in zip(keys, fields, strict=True):
        if keys.count(key) > 1:
            each = replace(each, name=f"{each.name} ({each.unit})" if each.unit else each.name, unit="")
        if kind != "sites" and each.use in ("", "measured") and is_yield(each.name):
            each = replace(each, use="trait")
        named[f"{each.use == 'excluded'} {each.name.casefold()}"] = each
    return named


def concatenated(parts: Sequence[Records]) -> Records:
    """Sheets of one kind, one below another."""
    if len(parts) == 1:
        return parts[0]
    sizes = [len(part.rows) for part in parts]

    def merged(groups: list[Mapping[str, Field]]) -> dict[str, Field]:
        names = dict.fromkeys(name for group in groups for name in group)
        return {name: _concatenated_field([group.get(name) for group in groups], sizes) for name in names}

    roles = dict.fromkeys(role for part in parts for role in part.labels)
    return Records(
        parts[0].kind,
        np.concatenate([part.rows for part in parts]),
        {role: labels.stacked([part.label(role) for part in parts]) for role in roles},
        merged([part.numbers for part in parts]),
        merged([part.fields for part in parts]),
        {role: header for part in reversed(parts) for role, header in part.headers.items()},
        readings=any(part.readings for part in parts),
    )


def _concatenated_field(parts: list[Field | None], sizes: list[int]) -> Field:
    present = [part for part in parts if part]
    first = next((part for part in present if part.unit), present[0])
    texts, numbers, states = [], [], []
    for part, size in zip(parts, sizes, strict=True):
        factor = conversion(part.unit, first.unit) if part else 1.0
        if part and factor is None:
            raise InputError(
                say(
                    'The columns "{first}" and "{second}" are in units that cannot be converted.',
                    first=first.header,
                    second=part.header,
                )
            )
        texts.append(part.text if part else labels.constant("", size))
        numbers.append(part.number * (factor or 1.0) if part else np.full(size, np.nan))
        states.append(part.state if part else np.full(size, State.ABSENT, np.int8))
    return replace(first, text=labels.stacked(texts), number=np.concatenate(numbers), state=np.concatenate(states))


def identified(records: Records) -> Records:
    """Where ids decide identity, gives each id one label, with the id added if that label is blank or shared."""
    found, codes = dict(records.labels), {}
    for role in ("site", "treatment"):
        if f"{role} code" not in found:
            continue
        seen = pd.DataFrame({"code": found[f"{role} code"], "name": found[role]}).drop_duplicates().astype(object)
        seen = seen[(seen["code"] != "") & (seen["name"].map(folded) != LOCAL_CHECK)]
        names = seen[seen["name"] != ""].groupby("code")["name"].min().reindex(seen["code"].unique(), fill_value="")
        unclear = (names == "") | names.duplicated(keep=False)
        chosen = {code: f"{name} ({code})".strip() if unclear[code] else name for code, name in names.items()}

        def label(code: str, name: str, chosen: dict[str, str] = chosen) -> str:
            return name if folded(name) == LOCAL_CHECK else chosen.get(code, name)

        found[role] = labels.combined([found.pop(f"{role} code"), found[role]], label)
        codes[role] = {name: code for code, name in chosen.items()}
    return replace(records, labels=found, codes=codes)
