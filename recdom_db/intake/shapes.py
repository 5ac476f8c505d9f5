"""Brings a table to one row per plot, mean or trial, with a label for every role that its kind needs."""

from collections.abc import Sequence
from dataclasses import replace

from recdom_db.intake import labels
from recdom_db.intake.context import ImportContext
from recdom_db.intake.layouts import SITE_SHEETS
from recdom_db.intake.precisions import with_precisions
from recdom_db.intake.readings import with_readings_by_round
from recdom_db.intake.records import NUMERIC_ROLES
from recdom_db.intake.rivals import check_roles_agree
from recdom_db.intake.sheets import Sheet
from recdom_db.intake.strips import with_a_row_for_each_strip
from recdom_db.intake.summaries import without_summary_rows
from recdom_db.intake.tables import Table
from recdom_db.intake.trial_labels import add_described_labels, complete_labels
from recdom_db.intake.wide import in_long_form, with_a_column_for_each_attribute
from recdom_db.intake.words import DESIGN_ROLES, key_of
from recdom_db.model.choices import RowKind
from recdom_db.model.errors import InputError
from recdom_db.model.labels import folded
from recdom_db.model.messages import flag, listed, plural, say
from recdom_db.model.options import ImportOptions

_UNUSED_ROLES = {
    "plots": "reps se",
    "means": "rep block whole_plot plot",
    "ems": "treatment rep block whole_plot plot mean value se entry_type",
    "effects": "treatment rep block whole_plot plot mean value se entry_type",
    "sites": "experiment season year trial treatment rep block whole_plot plot mean se reps ems entry_type",
}
_NOT_A_PLOT = say("a row that is not at the plot level")
_IGNORED = say("not wanted")


def shaped(table: Table, workbook: Sequence[Sheet], context: ImportContext) -> tuple[str, Table]:
    """The table's kind, and the table in long form."""
    options = context.options
    if table.layout.level:
        table = _plots_and_their_samples(table, context)
    table = without_summary_rows(table, context)
    as_found = replace(table, roles=dict(table.roles))
    check_roles_agree(table, options)
    add_described_labels(table, workbook)
    table = with_readings_by_round(table, context)
    if options.kind in (None, RowKind.MEANS):
        table = with_precisions(table)
    table = in_long_form(with_a_row_for_each_strip(table, options), context)
    kind = options.kind or _kind(table)
    if kind == "sites":
        table = with_a_column_for_each_attribute(table)
    _release_unused_roles(table, kind)
    _give_what_options_say(table, kind, options)
    _check_needed_roles(table, kind)
    _account_for_labels(as_found, table, context)
    complete_labels(table, kind, options, workbook)
    return kind, table


def _plots_and_their_samples(table: Table, context: ImportContext) -> Table:
    """The row of a plant or a sub-plot is a sample, if it has its plot's number."""
    place = table.sheet.place
    is_plot = labels.where(table.keyed(table.layout.level)[0].cells, lambda text: text.casefold() == "plot")
    if not is_plot.all() and (numbers := table.keyed("plotnumber")) and (names := table.keyed("observationunitname")):
        name = names[0]
        table.roles["sample"] = replace(
            name, cells=labels.where_else(~is_plot, name.cells, labels.constant("", len(is_plot)))
        )
        table.ignored = [column for column in table.ignored if column.header != name.header]
        is_plot |= labels.where(numbers[0].cells, bool)
    if not is_plot.any():
        raise InputError(say("{place} has no rows at the plot level. Download the plots.", place=place))
    if not is_plot.all():
        context.notes.append(
            plural(
                "{place}: passed over {count} row not at the plot level.",
                "{place}: passed over {count} rows not at the plot level.",
                (~is_plot).sum(),
                place=place,
            )
        )
    return table.without(~is_plot, context.ledger, _NOT_A_PLOT)


def _account_for_labels(as_found: Table, table: Table, context: ImportContext) -> None:
    """A column of labels goes wherever its rows go. Values are struck off one by one, where they are placed."""
    for column in table.ignored:
        context.ledger.pass_over(table.rows, column.origins, _IGNORED, column.header)
    elsewhere = {column.header for column in table.others}
    elsewhere |= {column.header for role, column in table.roles.items() if role in NUMERIC_ROLES}
    for role, column in as_found.roles.items():
        if role not in NUMERIC_ROLES and column.header not in elsewhere:
            context.ledger.take(as_found.rows, column.origins)
    if "rep" in table.roles:  # It may have been headed "reps".
        context.ledger.take(table.rows, table.roles["rep"].origins)


def _kind(table: Table) -> str:
    if any(column.use == "effect" for column in table.others):
        return "effects"
    if not table.has_treatments:
        return _kind_without_treatments(table)
    if "mean" in table.roles and key_of(getattr(table.roles.get("plot"), "header", "")) == "plots":
        table.roles["reps"] = table.roles.pop("plot")  # Beside a mean, as `recdom means` writes it, it is a count.
    if table.has_any("rep", "block", "plot", "sample"):
        return "plots"
    if table.has_any("reps", "se") and "mean" not in table.roles:
        return "plots" if _repeats_treatments(table) else "means"
    return "means" if table.has_any("mean", "ems") else "plots"


def _kind_without_treatments(table: Table) -> str:
    if "ems" in table.roles:
        return "ems"
    only_site_attributes = {column.use for column in table.others} == {"site"}
    if {"site", "trait", "value"} <= table.roles.keys() <= {"site", "trait", "value", "unit"} and not table.others:
        return "sites"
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
    keys = [column.cells for role, column in table.roles.items() if role not in NUMERIC_ROLES]
    keys += [column.cells for column in table.others if column.use == "factor"]
    return bool(labels.repeated(labels.group_ids(*keys)).any())


def _release_unused_roles(table: Table, kind: str) -> None:
    """A header has a role only in some kinds of file. Among plots, "reps" is the replicate, "DF" may be the days to
    flowering, and "mean" is the value only if nothing else was measured."""
    roles = table.roles
    if kind == "plots" and "reps" in roles and "rep" not in roles:
        roles["rep"] = roles.pop("reps")
    unused = {*_UNUSED_ROLES[kind].split(), *(() if kind == "plots" else DESIGN_ROLES)}
    if not (table.has_any("ems", "se") if kind == "means" else "ems" in roles):
        unused.add("df")
    if kind == "plots" and table.has_measurements:
        unused.add("mean")
    for role in [role for role in roles if role in unused]:
        (table.others if role in NUMERIC_ROLES else table.ignored).append(roles.pop(role))


def _give_what_options_say(table: Table, kind: str, options: ImportOptions) -> None:
    for role, value in (("reps", options.reps), ("df", options.df)):
        if value is not None and kind in ("means", "ems", "effects"):
            if role in table.roles:
                problem = say('{place} has its own column "{header}". Leave out {option}.')
                raise InputError(
                    problem.given(place=table.sheet.place, header=table.roles[role].header, option=flag(role))
                )
            table.label_all(role, f"{value:e}", flag(role))


def _check_needed_roles(table: Table, kind: str) -> None:
    needed = {"ems": ["ems"], "sites": ["site"], "effects": ["site"]}.get(kind, [])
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
