"""Brings a table to one row per plot, mean or trial, with a label for every role that its kind needs."""

from collections.abc import Sequence

import numpy as np

from recdom_db.intake import labels
from recdom_db.intake.context import ImportContext
from recdom_db.intake.layouts import SITE_SHEETS
from recdom_db.intake.sheets import Sheet
from recdom_db.intake.strips import with_a_row_for_each_strip
from recdom_db.intake.summaries import without_summary_rows
from recdom_db.intake.tables import Table
from recdom_db.intake.trial_labels import add_described_labels, complete_labels
from recdom_db.intake.wide import in_long_form
from recdom_db.model.errors import InputError
from recdom_db.model.labels import folded
from recdom_db.model.messages import Phrase, listed, plural, say


def shaped(table: Table, workbook: Sequence[Sheet], context: ImportContext) -> tuple[str, Table]:
    """The table's kind, and the table in long form."""
    options = context.options
    if table.layout.level:
        table = _only_plots(table, context.notes)
    table = without_summary_rows(table, context.notes)
    add_described_labels(table, workbook)
    table = in_long_form(with_a_row_for_each_strip(table, options), options)
    kind = options.kind or _kind(table)
    if kind == "plots":
        _release_roles_of_means(table)
    _check_needed_roles(table, kind)
    complete_labels(table, kind, options, workbook)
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


def _kind(table: Table) -> str:
    if any(column.use == "effect" for column in table.others):
        return "effects"
    if not table.has_treatments:
        return _kind_without_treatments(table)
    if table.has_any("rep", "block", "plot"):
        return "plots"
    if "reps" in table.roles and "mean" not in table.roles:
        return "plots" if _repeats_treatments(table) else "means"
    return "means" if table.has_any("mean", "ems") else "plots"


def _kind_without_treatments(table: Table) -> str:
    if "ems" in table.roles:
        return "ems"
    only_site_attributes = {column.use for column in table.others} == {"site"}
    if "site" in table.roles and (only_site_attributes or folded(table.sheet.title) in SITE_SHEETS):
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


def _repeats_treatments(table: Table) -> bool:
    """Where a trial has several rows of a treatment, "reps" numbers the replicates, and does not count them."""
    keys = [column.cells for role, column in table.roles.items() if role not in ("reps", "ems", "df", "value")]
    keys += [column.cells for column in table.others if column.use == "factor"]
    return bool(labels.repeated(labels.group_ids(*keys)).any())


def _release_roles_of_means(table: Table) -> None:
    """Among plots, "reps" is the replicate, and "mean" is the value only if nothing else was measured."""
    roles = table.roles
    if "reps" in roles and "rep" not in roles:
        roles["rep"] = roles.pop("reps")
    released = ("reps", "mean") if table.has_measurements else ("reps",)
    table.others += [roles.pop(role) for role in released if role in roles]


def _check_needed_roles(table: Table, kind: str) -> None:
    needed = {"ems": ["ems", "df"], "sites": ["site"], "effects": ["site"]}.get(kind, [])
    if "ems" in table.roles:
        needed.append("df")
    if kind in ("plots", "means") and not table.has_treatments:
        needed.append("treatment")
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
