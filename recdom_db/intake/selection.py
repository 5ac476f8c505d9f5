"""Picks out the sheets of a file that hold trial data."""

from collections.abc import Sequence

from recdom_db.intake import labels
from recdom_db.intake.context import ImportContext
from recdom_db.intake.headers import read_table
from recdom_db.intake.layouts import SITE_SHEETS
from recdom_db.intake.roles import matching
from recdom_db.intake.sheets import Sheet
from recdom_db.intake.sources import SourceFile
from recdom_db.intake.tables import Table
from recdom_db.model.codes import Thing
from recdom_db.model.errors import InputError, unknown
from recdom_db.model.labels import folded
from recdom_db.model.messages import Phrase, listed, plural, say


def tables_of(source: SourceFile, context: ImportContext) -> list[Table]:
    sheets = _chosen_sheets(source, context.options.sheet)
    tables = [table for sheet in sheets if (table := read_table(sheet, context))]
    descriptions = {table.layout.description for table in tables if table.layout.description}
    tables = [table for table in tables if folded(table.sheet.title) not in descriptions]
    if len(tables) > 1:
        tables = [*filter(_holds_data, tables)] or tables
    if not tables:
        raise InputError(_no_table(sheets[0]))
    _note_unused_sheets(source, [sheet for sheet in sheets if folded(sheet.title) not in descriptions], tables, context)
    return tables


def _chosen_sheets(source: SourceFile, names: Sequence[str]) -> list[Sheet]:
    """--sheet says nothing of a text file that is imported beside a workbook."""
    if not names or not source.sheets[0].title:
        return source.sheets
    titles = [sheet.title for sheet in source.sheets]
    for name in names:
        if not matching(name, titles):
            raise unknown(Thing.SHEET, name, titles, source.name)
    chosen = {matching(name, titles) for name in names}
    return [sheet for sheet in source.sheets if sheet.title in chosen]


def _note_unused_sheets(source: SourceFile, sheets: list[Sheet], tables: list[Table], context: ImportContext) -> None:
    used = {table.sheet.title for table in tables}
    if unused := [f'"{sheet.title}"' for sheet in sheets if sheet.columns and sheet.title not in used]:
        context.notes.append(
            plural(
                "{name}: no trial data was found on the sheet {titles}.",
                "{name}: no trial data was found on the sheets {titles}.",
                len(unused),
                name=source.name,
                titles=listed(unused),
            )
        )


def _holds_data(table: Table) -> bool:
    """A sheet of notes can mention a site or a treatment, but has no numbers beside two such headers."""
    if folded(table.sheet.title) in SITE_SHEETS:
        return True
    named = len(table.roles) + sum(bool(column.use) for column in table.others)
    measured = [*table.others, *(table.roles[role] for role in ("value", "mean", "ems") if role in table.roles)]
    digits = [labels.where(column.cells, lambda text: text.lstrip("-+.")[:1].isdigit()).any() for column in measured]
    return any(digits) and (named > 1 or "treatment" in table.roles)


def _no_table(sheet: Sheet) -> Phrase:
    first = next((row for row in sheet.top() if sum(map(bool, row)) > 1), None)
    if first is None and sheet.is_frame:
        return say("{place} holds no table. It needs at least two columns with names.", place=sheet.place)
    if first is None:
        return say(
            "{place} holds no table. It needs a header row, and columns divided by commas, semicolons or tabs.",
            place=sheet.place,
        )
    return say(
        "{place} has no rows of data below a header that names a site or a treatment. It starts with {cells}. "
        "If those are headers, give their roles, as in --column site=HEADER.",
        place=sheet.place,
        cells=listed(filter(None, first)),
    )
