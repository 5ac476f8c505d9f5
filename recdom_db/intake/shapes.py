"""Brings a table to one row per plot, mean or trial, with a label for every role that its kind needs."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from recdom_db.intake import labels
from recdom_db.intake.headers import Column, Table
from recdom_db.intake.layouts import ROLES, key_of
from recdom_db.intake.numbers import Readings, State
from recdom_db.intake.sheets import Sheet
from recdom_db.model.errors import InputError
from recdom_db.model.labels import folded, season_year
from recdom_db.model.messages import Phrase, listed, plural, say
from recdom_db.model.options import ImportOptions
from recdom_db.model.traits import is_yield

_BLOCK_HEADER = re.compile(r"(?:rep|replicate|r|block|blk|bloque|b)\d+|i{1,3}|iv|vi?")
_SUMMARIES = {"mean", "means", "average", "total", "totals", "grandtotal", "grandmean", "subtotal", "sum"}
_STATISTICS = {"lsd", "lsd5", "cv", "sed", "sem", "se"}
_UNNAMED_SHEET = re.compile(r"(sheet|hoja|feuil|planilha|tabelle|data|plots|observations?)\d*")


def shaped(table: Table, options: ImportOptions, workbook: Sequence[Sheet], notes: list[Phrase]) -> tuple[str, Table]:
    """The table's kind, and the table in long form."""
    if table.layout.level:
        table = _only_plots(table, notes)
    table = _without_summaries(table, notes)
    _add_conditions(table, workbook)
    table = _unstacked(table, options)
    kind = options.kind or _kind(table)
    if kind == "plots" and "reps" in table.roles and "rep" not in table.roles:
        table.roles["rep"] = table.roles.pop("reps")
    if kind == "plots":
        unused = ("reps",) if "mean" in table.roles and not _measured(table) else ("reps", "mean")
        table.others += [table.roles.pop(role) for role in unused if role in table.roles]
    _require(table, kind)
    _name_site_and_season(table, kind, options, workbook)
    return kind, table


def _only_plots(table: Table, notes: list[Phrase]) -> Table:
    place = table.sheet.place
    is_plot = labels.where(table.keyed(table.layout.level)[0].cells, lambda text: text.casefold() == "plot")
    if not is_plot.any():
        raise InputError(say("{place} has no rows at the plot level. Download the plots.", place=place))
    if not is_plot.all():
        notes.append(
            plural(
                "{place}: passed over {count} row not at the plot level.",
                "{place}: passed over {count} rows not at the plot level.",
                (~is_plot).sum(),
                place=place,
            )
        )
    return table.take(np.flatnonzero(is_plot))


def _measured(table: Table) -> bool:
    return "value" in table.roles or any(column.use == "trait" or is_yield(column.name) for column in table.others)


def _has_treatments(table: Table) -> bool:
    return "treatment" in table.roles or any(column.use == "factor" for column in table.others)


def _kind(table: Table) -> str:
    roles, uses = table.roles, {column.use for column in table.others}
    if "effect" in uses:
        return "effects"
    if not _has_treatments(table):
        if "ems" in roles:
            return "ems"
        if "site" in roles and (uses == {"site"} or folded(table.sheet.title) in ("sites", "locations")):
            return "sites"
        raise InputError(
            say(
                "{place} has no treatment column among {headers}. "
                "Name it with --column treatment=HEADER or --factor HEADER. If the columns are site attributes, add "
                "--kind sites; if effects, --kind effects; if treatments, --kind means or --kind plots.",
                place=table.sheet.place,
                headers=listed(column.header for column in table.columns),
            )
        )
    if {"rep", "block", "plot"} & set(roles):
        return "plots"
    if "reps" in roles and "mean" not in roles:
        # "Reps" numbers the replicates where it tells a treatment's rows apart.
        keys = [column.cells for role, column in roles.items() if role not in ("reps", "ems", "df", "value")]
        keys += [column.cells for column in table.others if column.use == "factor"]
        return "plots" if labels.repeated(labels.group_ids(*keys)).any() else "means"
    return "means" if {"mean", "ems"} & set(roles) else "plots"


def _require(table: Table, kind: str) -> None:
    needed = {"ems": ["ems", "df"], "sites": ["site"], "effects": ["site"]}.get(kind, [])
    needed += ["df"] * ("ems" in table.roles)
    needed += ["treatment"] * (kind in ("plots", "means") and not _has_treatments(table))
    for role in needed:
        if role not in table.roles:
            raise InputError(
                say(
                    "{place} has no {role} column among {headers}. Add one, or name it with --column {role}=HEADER.",
                    place=table.sheet.place,
                    role=role,
                    headers=listed(column.header for column in table.columns),
                )
            )


def _without_summaries(table: Table, notes: list[Phrase]) -> Table:
    """A row of totals has such a word as one label, and lacks another."""
    keys = [
        table.roles[role].cells
        for role in ("site", "season", "year", "treatment", "rep", "block")
        if role in table.roles
    ]
    if not keys:
        return table
    named = np.any([labels.where(cells, lambda text: folded(text) in _SUMMARIES) for cells in keys], axis=0)
    if "treatment" in table.roles:
        named |= labels.where(table.roles["treatment"].cells, lambda text: key_of(text) in _STATISTICS - {"se"})
    if {"rep", "block"} & set(table.roles) and named.any():
        named &= np.any([~labels.where(cells, bool) for cells in keys], axis=0)
    if not named.any():
        return table
    notes.append(
        plural(
            "{place}: passed over {count} row of totals or other summaries.",
            "{place}: passed over {count} rows of totals or other summaries.",
            named.sum(),
            place=table.sheet.place,
        )
    )
    return table.take(np.flatnonzero(~named))


def _add_conditions(table: Table, workbook: Sequence[Sheet]) -> None:
    """Takes the site and the season from a layout's description sheet, where the table lacks them."""
    for sheet in workbook:
        if not table.layout.description or folded(sheet.title) != table.layout.description:
            continue
        conditions, at = {}, None
        for row in sheet.top(500):
            keys = [folded(cell) for cell in row]
            if "value" in keys:
                at = keys.index("value")
            elif at is not None and row[at]:
                conditions[keys[0]] = row[0], row[at]
        for role in ("site", "season", "year"):
            found = [conditions[key] for key in table.layout.roles.get(role, ROLES[role]).split() if key in conditions]
            if found and role not in table.roles:
                _label_all(table, role, found[0][1], f"{found[0][0]} on {sheet.title}")


def _label_all(table: Table, role: str, label: str, source: str) -> None:
    table.roles[role] = Column(f"({source})", labels.constant(label, len(table.rows)), role)


def _unstacked(table: Table, options: ImportOptions) -> Table:
    """A wide table has blocks, sites or treatments across the top."""
    roles = table.roles
    if _measured(table) or options.kind in ("ems", "effects", "sites") or table.layout.signature:
        return table
    free = [column for column in table.others if not column.use]
    blocks = [column for column in free if _BLOCK_HEADER.fullmatch(folded(column.header))]
    in_blocks = bool({"rep", "block", "plot"} & set(roles))
    if len(blocks) > 1 and _has_treatments(table) and not in_blocks:
        return _melted(table, blocks, "block", "value")
    years = [column for column in free if re.fullmatch(r"(19|20)\d\d([/-]\d+|[A-Za-z])?", column.header)]
    if len(years) > 1 and _has_treatments(table) and not {"season", "year"} & set(roles) and not options.season:
        return _melted(table, years, "season", "value" if in_blocks else "mean")
    numeric = [column for column in free if _is_numeric(column.cells)]
    numeric = [column for column in numeric if key_of(column.header) not in _SUMMARIES | _STATISTICS]
    if _has_treatments(table) and "site" not in roles and not options.site and not in_blocks:
        is_wide = len(numeric) > 2 or (len(numeric) > 1 and options.kind == "means")
        return _melted(table, numeric, "site", "mean") if is_wide else table
    if not _has_treatments(table) and options.kind and len(numeric) > 1:
        return _melted(table, numeric, "treatment", "mean" if options.kind == "means" else "value")
    return table


def _is_numeric(cells: pd.Categorical) -> bool:
    state = Readings.of(cells).state
    return bool((state == State.NUMBER).sum() > (state == State.TEXT).sum())


def _melted(table: Table, across: list[Column], role: str, value: str) -> Table:
    size, headers = len(table.rows), [column.header for column in across]
    margins = [column for column in table.others if key_of(column.header) in _SUMMARIES | _STATISTICS]
    margins += [table.roles[name] for name in ("mean",) if name in table.roles]
    gone = {column.header for column in (*across, *margins)}
    narrow = replace(
        table,
        roles={name: column for name, column in table.roles.items() if column.header not in gone},
        others=[column for column in table.others if column.header not in gone],
        ignored=[*table.ignored, *margins],
    )
    long = narrow.take(np.tile(np.arange(size), len(across)))
    long.roles[role] = Column("(the headers)", labels.from_codes(np.arange(len(across)).repeat(size), headers), role)
    long.roles[value] = Column(str(listed(headers, 3)), labels.stacked([column.cells for column in across]), value)
    return _with_error_rows(long) if role == "site" else long


def _with_error_rows(table: Table) -> Table:
    """Below a table of means with sites across, rows headed EMS, df or reps belong to the sites."""
    if "treatment" not in table.roles:
        return table
    site, cells = table.roles["site"].cells, table.roles["mean"].cells
    is_mean = np.ones(len(site), bool)
    for role in ("ems", "df", "reps"):
        rows = labels.where(table.roles["treatment"].cells, lambda text: key_of(text) in ROLES[role].split())  # noqa: B023
        if rows.any():
            by_site = dict(zip(site[rows], cells[rows], strict=True))
            table.roles[role] = Column(f"(the row {role})", labels.recoded(site, by_site.__getitem__), role)
            is_mean &= ~rows
    return table.take(np.flatnonzero(is_mean))


def _name_site_and_season(table: Table, kind: str, options: ImportOptions, workbook: Sequence[Sheet]) -> None:
    roles, sheet = table.roles, table.sheet
    title = "" if _UNNAMED_SHEET.fullmatch(folded(sheet.title)) else sheet.title
    if "site" not in roles:
        _label_all(table, "site", options.site or title or sheet.file.stem, "--site" if options.site else "its name")
        table.is_named_for_site = not options.site
        title = title if options.site else ""
    elif options.site:
        raise InputError(
            say(
                '{place} has its own site column, "{header}". Leave out --site.',
                place=sheet.place,
                header=roles["site"].header,
            )
        )
    for role in {"site", "treatment", "plot"} & set(roles):
        if all(re.fullmatch(r"\d+\.0|", text) for text in roles[role].cells.unique()):
            roles[role] = replace(roles[role], cells=labels.recoded(roles[role].cells, _without_point_zero))
    if kind == "sites":
        return
    for role in ("season", "year", "rep", "block"):
        if role in roles:  # A spreadsheet writes 2021 as 2021.0 once its column has had a blank.
            roles[role] = replace(roles[role], cells=labels.recoded(roles[role].cells, _without_point_zero))
    if table.layout.season_is_date and "season" in roles:
        _season_from_date(table)
    if "year" in roles:
        year = roles.pop("year")
        season = roles.get("season")
        cells = labels.combined([year.cells, season.cells], _dated) if season else year.cells
        roles["season"] = Column(f"{year.header} + {season.header}" if season else year.header, cells, "season")
    if "season" not in roles:
        from_title = title if len(workbook) > 1 and re.match(r"\d\d", title) and season_year(title) else ""
        if options.season or from_title:
            _label_all(table, "season", options.season or from_title, "--season" if options.season else "its name")
    elif options.season and set(roles["season"].cells.unique()) != {options.season}:
        raise InputError(
            say(
                '{place} has its own seasons, in "{header}". '
                "Leave out --season, or pass over that column with --ignore.",
                place=sheet.place,
                header=roles["season"].header,
            )
        )
    if parts := table.keyed(table.layout.trial_parts):
        cells = labels.combined([part.cells for part in parts], lambda *texts: " ".join(texts).strip())
        roles.setdefault("trial", Column(" + ".join(part.header for part in parts), cells, "trial"))


def _without_point_zero(text: str) -> str:
    return re.sub(r"^(\d+)[.,]0+$", r"\1", text)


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
