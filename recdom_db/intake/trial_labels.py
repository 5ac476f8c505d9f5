"""Gives each row its site, season and trial, from the options, the sheet's name or other columns if need be."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from recdom_db.intake import labels
from recdom_db.intake.sheets import Sheet
from recdom_db.intake.tables import Column, Table
from recdom_db.intake.words import DESIGN_ROLES
from recdom_db.model.errors import InputError
from recdom_db.model.labels import folded, season_year
from recdom_db.model.messages import say
from recdom_db.model.options import ImportOptions

BY_ITS_NAME = "its name"
"""Where a label came from, if it is the name of the sheet or the file."""
_UNNAMED_SHEET = re.compile(r"(sheet|hoja|feuil|planilha|tabelle|data|plots|observations?)\d*")
_YEAR_IN_THOUSANDS = re.compile(r"^([12])[,. ]((?<=1.)9\d\d|(?<=2.)0\d\d)$")
# A description sheet lists every variable of a study, which is more than the rows searched for a header.
_DESCRIPTION_ROWS = 500


def add_described_labels(table: Table, workbook: Sequence[Sheet]) -> None:
    """Takes the site and the season from a layout's description sheet, where the table lacks them."""
    if "year" not in table.roles and (dates := table.keyed(table.layout.sown)) and dates[0].use != "trait":
        years = labels.recoded(dates[0].cells, lambda text: "".join(re.findall(r"(?:19|20)\d\d", text)[:1]))
        if "" not in years.unique():
            table.roles["year"] = Column(dates[0].header, years, "year")
    for sheet in workbook:
        if not table.layout.description or folded(sheet.title) != table.layout.description:
            continue
        conditions = _conditions(sheet)
        for role in ("site", "season", "year"):
            found = [conditions[key] for key in table.layout.headers_for(role) if key in conditions]
            if found and role not in table.roles:
                name, value = found[0]
                table.label_all(role, value, f"{name} on {sheet.title}")
        for name, date in (conditions[key] for key in table.layout.sown.split() if key in conditions):
            if "year" not in table.roles and (year := re.search(r"(19|20)\d\d", date)):
                table.label_all("year", year[0], f"{name} on {sheet.title}")


def _conditions(description: Sheet) -> dict[str, tuple[str, str]]:
    """Each condition's name and value, by its folded name. Every section has its own VALUE column."""
    conditions = {}
    value_at = None
    for row in description.top(_DESCRIPTION_ROWS):
        keys = [folded(cell) for cell in row]
        if "value" in keys:
            value_at = keys.index("value")
        elif value_at is not None and row[value_at]:
            conditions[keys[0]] = (row[0], row[value_at])
        elif value_at is None and len(row) > 1 and row[1]:  # The study's own details come before the first section.
            conditions[keys[0]] = (row[0], row[1])
    return conditions


def complete_labels(table: Table, kind: str, options: ImportOptions, workbook: Sequence[Sheet]) -> None:
    _name_site(table, options.site)
    _restore_whole_numbers(table)
    if kind == "sites":
        return
    for role in table.roles.keys() & {"season", "year"}:
        table.relabel(role, lambda text: _YEAR_IN_THOUSANDS.sub(r"\1\2", text))
    for role in table.roles.keys() & {"season", "year", "rep", "block", *DESIGN_ROLES}:
        table.relabel(role, labels.without_point_zero)
    if table.layout.season_is_date and "season" in table.roles:
        _season_from_date(table)
    if "year" in table.roles:
        _put_year_in_season(table)
    _name_season(table, options.season, workbook)
    _name_trial(table)


def _own_title(sheet: Sheet) -> str:
    """Empty where it is only a spreadsheet's default, or says nothing of the trial."""
    return "" if _UNNAMED_SHEET.fullmatch(folded(sheet.title)) else sheet.title


def _name_site(table: Table, given: str | None) -> None:
    sheet = table.sheet
    if "site" in table.roles:
        if given:
            problem = say('{place} has its own site column, "{header}". Leave out --site.')
            raise InputError(problem.given(place=sheet.place, header=table.roles["site"].header))
    elif given:
        table.label_all("site", given, "--site")
    elif sheet.stem is None:
        problem = say('{place} has no site column, and no name to stand for one. Add the column, or give site="NAME".')
        raise InputError(problem.given(place=sheet.place))
    else:
        table.label_all("site", _own_title(sheet) or sheet.stem, BY_ITS_NAME)
        table.is_named_for_site = True


def _restore_whole_numbers(table: Table) -> None:
    """These labels could truly be 1.0 beside 1.5, so they lose their ".0" only if every one has it."""
    for role in table.roles.keys() & {"site", "treatment", "plot"}:
        if all(re.fullmatch(r"\d+\.0|", text) for text in table.roles[role].cells.unique()):
            table.relabel(role, labels.without_point_zero)


def _put_year_in_season(table: Table) -> None:
    year = table.roles.pop("year")
    if season := table.roles.get("season"):
        cells = labels.combined([year.cells, season.cells], _dated)
        table.roles["season"] = Column(f"{year.header} + {season.header}", cells, "season")
    else:
        table.roles["season"] = replace(year, name="season")


def _name_season(table: Table, given: str | None, workbook: Sequence[Sheet]) -> None:
    title = _own_title(table.sheet)
    if own := table.roles.get("season"):
        if given and set(own.cells.unique()) != {given}:
            problem = say(
                '{place} has its own seasons, in "{header}". '
                "Leave out --season, or pass over that column with --ignore."
            )
            raise InputError(problem.given(place=table.sheet.place, header=own.header))
    elif given:
        table.label_all("season", given, "--season")
    elif len(workbook) > 1 and not table.is_named_for_site and _looks_like_season(title):
        table.label_all("season", title, BY_ITS_NAME)


def _looks_like_season(title: str) -> bool:
    return bool(re.match(r"\d\d", title) and season_year(title))


def _name_trial(table: Table) -> None:
    if parts := table.keyed(table.layout.trial_parts):
        cells = labels.combined([part.cells for part in parts], labels.spaced)
        table.roles.setdefault("trial", Column(" + ".join(part.header for part in parts), cells, "trial"))


def _dated(year: str, season: str) -> str:
    return season if year in season else f"{year} {season}".strip()


def _season_from_date(table: Table) -> None:
    """The season is the year of sowing. Two sowings at a site in one year are two trials."""
    date = table.roles["season"]
    years = labels.recoded(date.cells, lambda text: str(season_year(text) or text))
    table.roles["season"] = replace(date, cells=years)
    if "trial" not in table.roles:
        several = labels.varies_within(labels.group_ids(table.roles["site"].cells, years), date.cells)
        sowings = labels.from_codes(np.where(several, date.cells.codes + 1, 0), ["", *date.cells.categories])
        table.roles["trial"] = Column(date.header, sowings, "trial")
