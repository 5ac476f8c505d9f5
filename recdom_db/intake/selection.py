"""Picks out the sheets of a file that hold trial data."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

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
from recdom_db.model.messages import Message, Phrase, listed, plural, say


class _Unused(NamedTuple):
    brief: Message
    note: Message


_NO_DATA = _Unused(
    say("a sheet with no trial data"),
    plural(
        "{name}: no trial data was found on the sheet {titles}.",
        "{name}: no trial data was found on the sheets {titles}.",
        0,
    ),
)
_HIDDEN = _Unused(
    say("a hidden sheet"),
    plural(
        "{name}: the hidden sheet {titles} was passed over. --sheet reads it.",
        "{name}: the hidden sheets {titles} were passed over. --sheet reads one.",
        0,
    ),
)
_NOT_ASKED_FOR = _Unused(
    say("a sheet that --sheet does not name"),
    plural("{name}: the sheet {titles} was not asked for.", "{name}: the sheets {titles} were not asked for.", 0),
)
_DESCRIPTION = _Unused(
    say("the description of a study"),
    plural(
        "{name}: only the site and the season are taken from the sheet {titles}.",
        "{name}: only the site and the season are taken from the sheets {titles}.",
        0,
    ),
)


def tables_of(source: SourceFile, context: ImportContext) -> list[Table]:
    if not source.sheets:
        raise InputError(say("{name} is empty.", name=source.name))
    sheets = _chosen_sheets(source, context.options.sheet)
    # Each is tried with a ledger of its own first, so that a sheet of notes leaves no faults behind.
    tables = [table for sheet in sheets if (table := read_table(sheet, _for_trying(context, len(sheets))))]
    descriptions = {table.layout.description for table in tables if table.layout.description}
    tables = [table for table in tables if folded(table.sheet.title) not in descriptions]
    if len(tables) > 1:
        tables = [*filter(_holds_data, tables)] or tables
    if not tables:
        raise InputError(_no_table(sheets[0]))
    _note_unused_sheets(source, sheets, descriptions, {table.sheet.title for table in tables}, context)
    return tables if len(sheets) == 1 else [table for each in tables if (table := read_table(each.sheet, context))]


def _for_trying(context: ImportContext, sheets: int) -> ImportContext:
    return context if sheets == 1 else ImportContext(context.options)


def _chosen_sheets(source: SourceFile, names: Sequence[str]) -> list[Sheet]:
    """--sheet says nothing of a text file that is imported beside a workbook."""
    if not names or not source.sheets[0].title:
        return [sheet for sheet in source.sheets if not sheet.is_hidden] or source.sheets
    titles = [sheet.title for sheet in source.sheets]
    for name in names:
        if not matching(name, titles):
            raise unknown(Thing.SHEET, name, titles, source.name)
    chosen = {matching(name, titles) for name in names}
    return [sheet for sheet in source.sheets if sheet.title in chosen]


def _note_unused_sheets(
    source: SourceFile, chosen: list[Sheet], descriptions: set[str], used: set[str], context: ImportContext
) -> None:
    titles = {sheet.title for sheet in chosen}
    by_reason: dict[_Unused, list[str]] = {}
    for sheet in (each for each in source.sheets if each.columns and each.title not in used):
        if sheet.title not in titles:
            reason = _NOT_ASKED_FOR if context.options.sheet else _HIDDEN
        else:
            reason = _DESCRIPTION if folded(sheet.title) in descriptions else _NO_DATA
        context.ledger.pass_over_whole(sheet.count_cells(), reason.brief, sheet.title)
        by_reason.setdefault(reason, []).append(f'"{sheet.title}"')
    for reason, own in by_reason.items():
        context.notes.append(replace(reason.note, count=len(own)).given(name=source.name, titles=listed(own)))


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
