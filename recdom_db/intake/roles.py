"""Decides what each column is for: by the options, else by its prefix, else by its header."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import pairwise

from recdom_db.intake.context import ImportContext
from recdom_db.intake.layouts import PLAIN, Layout, layout_of
from recdom_db.intake.numbers import MISSING
from recdom_db.intake.sheets import Sheet
from recdom_db.intake.tables import Column, Table
from recdom_db.intake.words import DESIGN_ROLES, ROLES, exported_header, key_of, without_ids
from recdom_db.model.arrays import Array
from recdom_db.model.choices import RowKind
from recdom_db.model.codes import Thing
from recdom_db.model.errors import RecdomError, unknown
from recdom_db.model.labels import folded
from recdom_db.model.messages import say
from recdom_db.model.options import ImportOptions

_PREFIXED = re.compile(r"(site|trial|treatment|factor|trait|effect): ?(.+)", re.IGNORECASE)
_EXCLUDED = re.compile(r"excluded( trial| treatment| treatment everywhere)?(: ?.+)?", re.IGNORECASE)
_GPS = re.compile(r"-?[\d.]+ ?; ?-?[\d.]+.*")
_CYCLES = ("cycle", "ciclo")
_PLOTS = ("plot", "parcela", "parcelle")
_KINDS_OF_VARIETY = ("local", "hybrid", "hibrido", "hybride")
_MATURITY = re.compile(r"[1-3]\d\d|(super|semi)?(precoz|precoce|tardio|tardif|intermedi\w*)")
_DAYS = re.compile("days|dias|jours")
_AREA = re.compile(r"[(\[](m2|m²|ha|kg|g)[)\]]")
# The other columns of these kinds are named freely, so one called "plot" or "mean" must not be taken for that role.
_ROLES_OF_KIND = {
    "sites": ("site",),
    "effects": ("experiment", "site", "season", "year", "trial", "reps", "ems", "df", "trait", "unit"),
}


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
    return [
        *named_roles(options),
        *options.factors,
        *options.trait,
        *options.attribute,
        *options.ignore,
    ]


def matching(name: str, headers: list[str]) -> str | None:
    """The header that an option means: as typed, else without regard to case, spacing or unit."""
    for form in (str, folded, key_of, lambda text: folded(text.rpartition("/")[2]) if text == name else folded(text)):
        if found := [header for header in headers if form(header) == form(name) and form(name)]:
            return found[0]
    return None


def table_with_roles(sheet: Sheet, rows: Array, columns: list[Column], context: ImportContext) -> Table:
    """Each step takes columns out of `free`, and files them in the table."""
    options = context.options
    free = {column.header: column for column in columns}
    headers = list(free)
    layout = PLAIN if options.kind in _ROLES_OF_KIND else layout_of([key_of(header) for header in headers])
    table = Table(sheet, layout, rows)
    uses = _named_uses(headers, options)
    _take_named_roles(table, free, options)
    _take_ignored(table, free, {matching(name, headers) for name in options.ignore}, wanted=uses)
    free = {header: _with_use(column, uses) for header, column in free.items()}
    _take_usual_roles(table, free, options.kind)
    if options.kind is RowKind.SITES:
        _take_long_roles(table, free)
    # Those that options name come first, in the options' order.
    table.others += [_named_by_layout(free.pop(header), layout) for header in uses if header in free]
    _take_the_rest(table, free, headers)
    return table


def _named_uses(headers: list[str], options: ImportOptions) -> dict[str, str]:
    """The traits and factors that options name, by header."""
    named = {"trait": options.trait, "attribute": options.attribute, "factor": options.factors}
    return {header: use for use, names in named.items() for name in names if (header := matching(name, headers))}


def _take_named_roles(table: Table, free: dict[str, Column], options: ImportOptions) -> None:
    headers = list(free)
    exported = {exported_header(role): role for role in DESIGN_ROLES if exported_header(role) in free}
    for name, role in (exported | named_roles(options)).items():
        header = matching(name, headers)
        if header in free:
            table.roles[role] = free.pop(header)


def _take_ignored(
    table: Table, free: dict[str, Column], ignored: Collection[str | None], wanted: Collection[str]
) -> None:
    """An option can want a column that the layout would pass over."""
    for header in list(free):
        by_layout = key_of(header) in table.layout.ignored.split() and header not in wanted
        if by_layout or header in ignored:
            table.ignored.append(free.pop(header))


def _with_use(column: Column, uses: Mapping[str, str]) -> Column:
    if prefixed := _PREFIXED.fullmatch(column.header):
        return replace(column, name=prefixed[2], use=prefixed[1].lower())
    if column.header in uses:
        return replace(column, use=uses[column.header])
    if _EXCLUDED.fullmatch(column.header):
        return replace(column, use="excluded")
    return column


def _take_usual_roles(table: Table, free: dict[str, Column], kind: str | None) -> None:
    if not kind and any(column.use == "effect" for column in free.values()):
        kind = "effects"
    for role in _ROLES_OF_KIND.get(kind or "", ROLES):
        if role in ("value", "unit") and "trait" not in table.roles:
            continue
        candidates = _candidates(role, table.layout, free)
        if candidates and role not in table.roles:
            table.roles[role] = free.pop(candidates.pop(0).header)
        if role == "plot":  # A second plot number is no trait.
            table.ignored += [free.pop(column.header) for column in candidates]


def _take_long_roles(table: Table, free: dict[str, Column]) -> None:
    """A table of sites may have a row for each attribute."""
    found = {role: own[0] for role in ("trait", "value", "unit") if (own := _candidates(role, table.layout, free))}
    if {"trait", "value"} <= {*found, *table.roles}:
        table.roles = {
            role: free.pop(column.header) for role, column in found.items() if role not in table.roles
        } | table.roles


def _candidates(role: str, layout: Layout, free: dict[str, Column]) -> list[Column]:
    """The columns that could have this role, the preferred one first."""
    by_key = {key_of(column.header): column for column in reversed(free.values()) if not column.use}
    found = [by_key[key] for key in layout.headers_for(role) if key in by_key]
    found = [column for column in found if not _was_measured(column)]
    if len(found) > 1:
        found = [column for column in found if _first_text(column)]
    if role == "site":  # A "location" can be the coordinates that a tablet recorded.
        found = [column for column in found if not _GPS.fullmatch(_first_text(column))]
    return found


def _was_measured(column: Column) -> bool:
    """Some headers of labels are also those of traits: the days of a cycle, a plot's area, or the hybrid's yield."""
    key = key_of(column.header)
    if key not in (*_CYCLES, *_PLOTS, *_KINDS_OF_VARIETY):
        return False
    texts = [text for text in column.cells.unique() if text and text.casefold() not in MISSING]
    if key in _CYCLES:
        return any(_MATURITY.fullmatch(folded(text)) for text in texts) or bool(_DAYS.search(folded(column.header)))
    if key in _PLOTS:
        return bool(_AREA.search(column.header))
    return all(re.fullmatch(r"\d+([.,]\d+)?", text) for text in texts) and any(
        re.search(r"[.,]\d*[1-9]", text) for text in texts
    )


def _first_text(column: Column) -> str:
    return next((text for text in column.cells.unique() if text), "")


def _named_by_layout(column: Column, layout: Layout) -> Column:
    return replace(column, name=without_ids(column.name)) if layout.traits else column


def _factor_pairs(headers: list[str]) -> dict[str, str]:
    """For each column of levels, the one before it that numbers them."""
    return {
        levels: numbers
        for numbers, levels in pairwise(headers)
        if (stem := re.fullmatch(r"(.+)_NO", numbers, re.IGNORECASE))
        and levels.casefold().startswith(stem[1].casefold())
    }


def _take_the_rest(table: Table, free: dict[str, Column], headers: list[str]) -> None:
    """Another program's layout can say which of them are traits or factors, and which are of no use."""
    layout = table.layout
    keys = [key_of(header) for header in headers]
    trailing = headers[keys.index(layout.factors_after) + 1 :] if layout.factors_after in keys else []
    paired = _factor_pairs(list(free)) if layout.has_factor_pairs else {}
    for header, column in free.items():
        if layout.factor_marks and (factor := re.fullmatch(layout.factor_marks, header)):
            table.others.append(replace(column, name=factor[1], use="possible factor"))
        elif layout.traits and re.fullmatch(layout.traits, header):
            table.others.append(replace(column, name=without_ids(header), use="measured"))
        elif header in paired.values():
            table.ignored.append(column)
        elif header in trailing or header in paired or key_of(header) in layout.factors.split():
            table.others.append(replace(column, use="possible factor"))
        elif (layout.traits and not column.use) or key_of(header) in layout.identifying.split():
            table.ignored.append(column)
        else:
            table.others.append(column)
