"""Finds a sheet's header, and what each of its columns is for."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from recdom_db.intake import labels
from recdom_db.intake.faults import Faults, row_place
from recdom_db.intake.layouts import KNOWN_HEADERS, PLAIN, ROLES, Layout, key_of, layout_of
from recdom_db.intake.sheets import Sheet, too_many_fields
from recdom_db.model.arrays import Array
from recdom_db.model.codes import Thing
from recdom_db.model.errors import InputError, RecdomError, unknown
from recdom_db.model.labels import folded
from recdom_db.model.messages import Phrase, plural, say
from recdom_db.model.options import ImportOptions
from recdom_db.model.units import UNIT

_PREFIXED = re.compile(r"(site|trial|treatment|factor|trait|effect|excluded): ?(.+)", re.IGNORECASE)
_GPS = re.compile(r"-?[\d.]+ ?; ?-?[\d.]+.*")
_ROLES_OF_KIND = {
    "sites": ("site",),
    "effects": ("experiment", "site", "season", "year", "trial", "reps", "ems", "df", "trait", "unit"),
}


@dataclass(frozen=True)
class Column:
    header: str
    cells: pd.Categorical
    name: str
    use: str = ""
    """What an option, a prefix or the layout says it is: trait, factor, effect, site, trial, treatment or excluded."""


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

    def take(self, positions: Array) -> "Table":
        def cut(column: Column) -> Column:
            return replace(column, cells=column.cells[positions])

        roles = {role: cut(column) for role, column in self.roles.items()}
        return Table(
            self.sheet, self.layout, self.rows[positions], roles, [*map(cut, self.others)], [*map(cut, self.ignored)]
        )

    def keyed(self, keys: str) -> list[Column]:
        """The columns with these folded headers, in that order."""
        by_key = {key_of(column.header): column for column in self.columns}
        return [by_key[key] for key in keys.split() if key in by_key]


def named_roles(options: ImportOptions) -> dict[str, str]:
    """The roles that --column gives, by header."""
    given = {}
    for text in options.column:
        role, _, header = (part.strip() for part in text.partition("="))
        if not header:
            raise RecdomError(say('--column "{text}" is not of the form ROLE=HEADER, such as site=Village.', text=text))
        if (role := role.lower().replace("-", "_")) not in ROLES:
            raise unknown(Thing.ROLE, role, ROLES)
        given[header] = role
    return given


def named_headers(options: ImportOptions) -> list[str]:
    return [*named_roles(options), *options.factor, *options.whole_plot, *options.trait, *options.ignore]


def matching(name: str, headers: list[str]) -> str | None:
    """The header that an option means: as typed, else without regard to case, spacing or unit."""
    for form in (str, folded, key_of):
        if found := [header for header in headers if form(header) == form(name) and form(name)]:
            return found[0]
    return None


def read_table(sheet: Sheet, options: ImportOptions, faults: Faults, notes: list[Phrase]) -> Table | None:
    """None for a sheet with no header, or nothing below it."""
    known = KNOWN_HEADERS | {key_of(header) for header in named_headers(options)}
    top = sheet.top()
    scores = [len({key_of(cell) for cell in row} & known) * (sum(map(bool, row)) > 1) for row in top]
    if not any(scores):
        return None
    start = scores.index(max(scores))
    headers, below = top[start], top[min(start + 1, len(top) - 1)]
    if any(below) and all(cell in ("", "-") or re.fullmatch(rf"{UNIT}|[(\[].+[)\]]", cell) for cell in below):
        units = [f" ({cell.strip('()[]')})" * (cell not in ("", "-")) for cell in below]
        headers, start = [header and header + unit for header, unit in zip(headers, units, strict=True)], start + 1
    body = [column[start + 1 :] for column in sheet.columns]
    rows = faults.rows_of(sheet.place, np.arange(len(body[0])) + start + 2)
    is_data = _data_rows(sheet, headers, body, notes)
    if not is_data.any():
        return None
    if not is_data.all():
        rows, body = rows[is_data], [cells[is_data] for cells in body]
    last = max(position for position, header in enumerate(headers) if header)
    for position, cells in enumerate(body):
        if not headers[position] and (filled := labels.where(cells, bool)).any():
            if position > last and sheet.separator:
                faults.add(rows, filled, "", too_many_fields(sheet.separator))
                break
            notes.append(
                say(
                    "{place}: column {number:d} has no header, and was passed over.",
                    place=sheet.place,
                    number=position + 1,
                )
            )
    columns = [Column(header, cells, header) for header, cells in zip(headers, body, strict=True) if header]
    ignored = {matching(name, headers) for name in options.ignore}
    for header, times in Counter(
        column.header.casefold() for column in columns if column.header not in ignored
    ).items():
        if times > 1:
            raise InputError(
                say(
                    '{place}: {times} columns are headed "{header}". Rename one.',
                    place=row_place(sheet.place, start + 1),
                    times=times,
                    header=header,
                )
            )
    layout = PLAIN if options.kind in _ROLES_OF_KIND else layout_of([key_of(header) for header in headers])
    return _with_roles(Table(sheet, layout, rows), columns, options)


def _data_rows(sheet: Sheet, headers: list[str], body: list[pd.Categorical], notes: list[Phrase]) -> Array:
    """Not empty rows, repeats of the header, comments, or lines of text below the table."""
    filled = sum((labels.where(cells, bool) for cells in body), np.zeros(len(body[0]), np.int16))
    again = np.all([labels.where(cells, header.__eq__) for header, cells in zip(headers, body, strict=True)], axis=0)
    first = next(cells for header, cells in zip(headers, body, strict=True) if header)
    alone = (filled == 1) & (sum(map(bool, headers)) > 2) & labels.where(first, bool)
    below = np.arange(len(filled)) > np.flatnonzero(filled > 1).max(initial=-1)
    # A last line that was cut short starts with a label that other rows have; a footnote does not.
    unique = np.bincount(first.codes, minlength=1)[first.codes] == 1
    remark = alone & unique & (below | labels.where(first, lambda text: text.startswith("#")))
    if remark.any():
        notes.append(
            plural(
                '{place}: passed over {count} line of text, such as "{text}".',
                '{place}: passed over {count} lines of text, such as "{text}".',
                remark.sum(),
                place=sheet.place,
                text=first[remark][0],
            )
        )
    is_data: Array = (filled > 0) & ~again & ~remark
    return is_data


def _with_roles(table: Table, columns: list[Column], options: ImportOptions) -> Table:
    layout, free = table.layout, {column.header: column for column in columns}
    headers = list(free)
    uses = {matching(name, headers): "trait" for name in options.trait}
    uses |= {matching(name, headers): "factor" for name in (*options.factor, *options.whole_plot)}
    for name, role in named_roles(options).items():
        if (header := matching(name, headers)) in free:
            table.roles[role] = free.pop(header)
    for header, column in list(free.items()):
        passed_over = key_of(header) in layout.ignored.split() and header not in uses
        if passed_over or header in {matching(name, headers) for name in options.ignore}:
            table.ignored.append(free.pop(header))
        elif prefixed := _PREFIXED.fullmatch(header):
            free[header] = replace(column, name=prefixed[2], use=prefixed[1].lower())
        elif header in uses or header.casefold() == "excluded":
            free[header] = replace(column, use=uses.get(header, "excluded"))
    kind = options.kind or ("effects" if any(column.use == "effect" for column in free.values()) else "")
    for role in _ROLES_OF_KIND.get(kind, ROLES):
        if role in ("value", "unit") and "trait" not in table.roles:
            continue
        by_key = {key_of(column.header): column for column in reversed(free.values()) if not column.use}
        usual = [by_key[key] for key in layout.roles.get(role, ROLES[role]).split() if key in by_key]
        usual = [column for column in usual if _can_serve(role, column, len(usual))]
        if usual and role not in table.roles:
            table.roles[role] = free.pop(usual.pop(0).header)
        if role == "plot":  # A second plot number is no trait.
            table.ignored += [free.pop(column.header) for column in usual]
    _by_layout(table, [free[header] for header in uses if header in free], free, headers)
    return table


def _can_serve(role: str, column: Column, candidates: int) -> bool:
    texts = [text for text in column.cells.unique() if text] if role == "site" or candidates > 1 else ["any"]
    return not (role == "site" and texts and _GPS.fullmatch(texts[0])) and (bool(texts) or candidates == 1)


def _by_layout(table: Table, named: list[Column], free: dict[str, Column], headers: list[str]) -> None:
    """Files the columns that have no role. Those that options name come first, in the options' order."""
    layout, keys = table.layout, [key_of(header) for header in headers]
    after = headers[keys.index(layout.factors_after) + 1 :] if layout.factors_after in keys else []
    identifying = f"{layout.trial_parts} {' '.join(layout.codes.values())}".split()
    table.others += named
    for header, column in free.items():
        trait = re.fullmatch(layout.traits, header) if layout.traits else None
        if any(column is other for other in named):
            continue
        if trait:
            table.others.append(replace(column, name=trait[1], use="measured"))
        elif header in after or key_of(header) in layout.factors.split():
            table.others.append(replace(column, use="possible factor"))
        elif (layout.traits and not column.use) or key_of(header) in identifying:
            table.ignored.append(column)
        else:
            table.others.append(column)
