"""Turns a wide table, which has blocks, seasons, sites or treatments across the top, into a long one."""

import re
from dataclasses import replace

import numpy as np

from recdom_db.intake import labels
from recdom_db.intake.context import ImportContext
from recdom_db.intake.ledger import NOWHERE, Ledger
from recdom_db.intake.numbers import Readings, State
from recdom_db.intake.summaries import is_summary_header
from recdom_db.intake.tables import Column, Table
from recdom_db.intake.words import ROLES, is_an_id, key_of, names_a_trait
from recdom_db.model.errors import InputError
from recdom_db.model.labels import folded
from recdom_db.model.messages import listed, say
from recdom_db.model.options import ImportOptions

_BLOCK_HEADER = re.compile(r"(?:rep|replicate|r|block|blk|bloque|b)\d+|i{1,3}|iv|vi?")
_SEASON_HEADER = re.compile(r"(19|20)\d\d([/-]\d+|[A-Za-z])?")
_LIKE_SIZES = 4


def in_long_form(table: Table, context: ImportContext) -> Table:
    options = context.options
    if table.has_measurements or {"trait", "mean", "se"} <= table.roles.keys():
        return table
    if options.kind in ("ems", "effects", "sites") or table.layout.signature:
        return table
    if not table.has_treatments:
        treatments = _treatments_across(table, options)
        value_role = "mean" if options.kind == "means" else "value"
        return _melted(table, treatments, "treatment", value_role) if treatments else table
    if blocks := _blocks_across(table):
        return _melted(table, blocks, "block", "value")
    if seasons := _seasons_across(table, options):
        return _melted(table, seasons, "season", "value" if _has_plots(table) else "mean")
    if sites := _sites_across(table, options):
        return _with_error_rows(_melted(table, sites, "site", "mean"), context.ledger)
    return table


def _treatments_across(table: Table, options: ImportOptions) -> list[Column]:
    """Without --kind, such columns could as well be attributes or effects."""
    return _at_least(2, _numeric_columns(table)) if options.kind else []


def _blocks_across(table: Table) -> list[Column]:
    if _has_plots(table):
        return []
    return _at_least(2, [column for column in _free_columns(table) if _BLOCK_HEADER.fullmatch(folded(column.header))])


def _seasons_across(table: Table, options: ImportOptions) -> list[Column]:
    if table.has_any("season", "year") or options.season:
        return []
    return _at_least(2, [column for column in _free_columns(table) if _SEASON_HEADER.fullmatch(column.header)])


def _sites_across(table: Table, options: ImportOptions) -> list[Column]:
    if "site" in table.roles or options.site or _has_plots(table):
        return []
    columns = [column for column in _numeric_columns(table) if not is_an_id(column.header)]
    if options.kind == "means":
        return _at_least(2, columns)
    # Two columns of numbers are more often two traits than two sites.
    return columns if len(columns) >= 3 and _could_be_sites(table, columns) else []


def _could_be_sites(table: Table, columns: list[Column]) -> bool:
    """Sites have one row of each treatment, and values of one trait, which are of a size."""
    keys = [
        column.cells
        for role, column in table.roles.items()
        if role in ("experiment", "season", "year", "trial", "treatment", "trait")
    ]
    keys += [column.cells for column in table.others if column.use == "factor"]
    if labels.repeated(labels.group_ids(*keys)).any() or any(names_a_trait(column.header) for column in columns):
        return False
    sizes = [np.nanmedian(np.abs(Readings.of(column.cells).settled("point", True)[0])) for column in columns]
    if (
        max(sizes) > _LIKE_SIZES * min(sizes)
        and not labels.where(keys[-1], lambda text: key_of(text) in ROLES["ems"].split()).any()
    ):
        raise InputError(
            say(
                "{place} has no site column, and {headers} could be sites or traits. If they are sites, add --kind "
                "means. If they are traits, name the site with --site NAME.",
                place=table.sheet.place,
                headers=listed((column.header for column in columns), 5),
            )
        )
    return True


def _at_least(fewest: int, columns: list[Column]) -> list[Column]:
    return columns if len(columns) >= fewest else []


def _has_plots(table: Table) -> bool:
    return table.has_any("rep", "block", "plot")


def _free_columns(table: Table) -> list[Column]:
    return [column for column in table.others if not column.use]


def _numeric_columns(table: Table) -> list[Column]:
    return [column for column in _free_columns(table) if not is_summary_header(column.header) and _is_numeric(column)]


def _is_numeric(column: Column) -> bool:
    state = Readings.of(column.cells).state
    return bool((state == State.NUMBER).sum() > (state == State.TEXT).sum())


def _melted(table: Table, across: list[Column], role: str, value_role: str) -> Table:
    """The headers of the columns `across` take `role`, and their cells `value_role`."""
    size = len(table.rows)
    headers = [column.header for column in across]
    margins = [column for column in table.others if is_summary_header(column.header)]
    margins += [table.roles[name] for name in ("mean", "se") if name in table.roles]
    gone = {column.header for column in (*across, *margins)}
    narrow = replace(
        table,
        roles={name: column for name, column in table.roles.items() if column.header not in gone},
        others=[column for column in table.others if column.header not in gone],
        ignored=[*table.ignored, *margins],
    )
    long = narrow.take(np.tile(np.arange(size), len(across)))
    long.roles[role] = Column("(the headers)", labels.from_codes(np.arange(len(across)).repeat(size), headers), role)
    long.roles[value_role] = Column.stacked(across, value_role)
    return long


def _with_error_rows(table: Table, ledger: Ledger) -> Table:
    """Below a table of means with sites across, rows headed EMS, df or reps belong to the sites."""
    if "treatment" not in table.roles:
        return table
    site = table.roles["site"].cells
    means = table.roles["mean"]
    row_keys = labels.recoded(table.roles["treatment"].cells, key_of)
    is_mean = np.ones(len(site), bool)
    for role in ("ems", "df", "reps"):
        rows = labels.where(row_keys, ROLES[role].split().__contains__)
        if rows.any():
            rows &= ~labels.repeated(labels.group_ids(site, rows))  # A second such row stays, and is refused.
            by_site = dict(zip(site[rows], means.cells[rows], strict=True))
            ledger.take(table.rows[rows], means.origins[rows])
            cells = labels.recoded(site, by_site.__getitem__)
            table.roles[role] = replace(means, header=f"(the row {role})", cells=cells, name=role, sources=None)
            is_mean &= ~rows
    return table.without(~is_mean, ledger, say("beside a trial's error"))


def with_a_column_for_each_attribute(table: Table) -> Table:
    """From a table of sites that has a row for each attribute."""
    if not {"trait", "value"} <= table.roles.keys():
        return table
    roles = dict(table.roles)
    values = roles.pop("value")
    names = roles.pop("trait").cells
    if "unit" in roles:
        names = labels.combined(
            [names, labels.blanked(roles.pop("unit").cells)], lambda name, unit: f"{name} ({unit})" if unit else name
        )
    with_blank = labels.stacked([values.cells, labels.constant("", 1)])
    columns = [
        replace(
            values,
            header=name,
            name=name,
            cells=with_blank[np.where(names == name, np.arange(len(names)), -1)],
            sources=np.where(names == name, values.origins, NOWHERE),
        )
        for name in names.unique()
        if name
    ]
    return replace(table, roles=roles, others=[*table.others, *columns])
