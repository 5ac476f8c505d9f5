"""Gives a role in the design to the columns whose header suggests one, and whose cells bear that out.

"plant" may count the plants, "row" may say that a barley is six-row, and "set" may only describe the entries.
"""

import re
from dataclasses import replace

import numpy as np

from recdom_db.intake import labels
from recdom_db.intake.context import ImportContext
from recdom_db.intake.faults import sheet_of
from recdom_db.intake.fields import Field
from recdom_db.intake.labels import Labels
from recdom_db.intake.records import Records
from recdom_db.intake.words import DESIGN_WORDS, key_of
from recdom_db.model.arrays import Array
from recdom_db.model.choices import Repeats
from recdom_db.model.errors import InputError
from recdom_db.model.layout import place_number
from recdom_db.model.messages import listed, say

_LEAST_SET = 4
"""Plots."""
_NEARLY_ALL = 0.9
_ROMAN = re.compile("(X{0,3})(IX|IV|V?I{0,3})")
_ROMAN_UNITS = ["", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX"]


def with_design_roles(records: Records, context: ImportContext) -> Records:
    if records.kind != "plots":
        return records
    for step in (
        _with_sets,
        _with_shared_plots,
        _with_splits,
        _with_places,
        _in_figures,
        _with_harvests,
        _with_samples,
    ):
        records = step(records, context)
    return records


def _headed(records: Records, kind: str) -> Field | None:
    """The first column with one of these headers that is not spoken for."""
    by_key = {key_of(each.header): each for each in reversed(records.fields.values()) if not each.use}
    return next((by_key[key] for key in DESIGN_WORDS[kind].split() if key in by_key), None)


def _cells(column: Field) -> Labels:
    return labels.recoded(labels.blanked(column.text), labels.without_point_zero)


def _taken(records: Records, role: str, column: Field, context: ImportContext, stays: bool = False) -> Records:
    """`stays`: it describes the treatments too."""
    if not stays:
        context.ledger.take(records.rows, column.origins)
        context.columns[column.header] = role.replace("_", " ")
    return replace(
        records,
        labels=records.labels | {role: _cells(column)},
        headers=records.headers | {role: column.header},
        fields={name: each for name, each in records.fields.items() if stays or each is not column},
    )


def _describes_treatments(records: Records, column: Field) -> bool:
    return not labels.varies_within(labels.group_ids(records.label("treatment")), column.text).any()


def _with_sets(records: Records, context: ImportContext) -> Records:
    """With no site column, a "field" is more likely to be the site."""
    column = _headed(records, "set") or (None if records.is_named_for_site else _headed(records, "field"))
    if column is None or "set" in records.labels:
        return records
    trial = records.trial_ids()
    sizes = np.bincount(labels.group_ids(trial, column.text))
    if not labels.varies_within(trial, column.text).any() or np.median(sizes) < _LEAST_SET:
        return records
    if not labels.varies_within(labels.group_ids(trial, records.label("treatment")), column.text).any():
        question = say(
            '{place}: "{header}" ({values}) divides the entries into sets that have none in common. If each set had '
            'blocks of its own, add --column "set={header}"; entries are then compared only within their set. If they '
            'were mixed in the field, add --attribute "{header}".',
            place=context.faults.sheet_place(records.rows[0]),
            header=column.header,
            values=listed(column.text.unique(), 4),
        )
        raise InputError(question)
    return _taken(records, "set", column, context)


def _with_shared_plots(records: Records, context: ImportContext) -> Records:
    """Where each of a block's plots has several treatments, it is a whole plot, as agricolae numbers them."""
    if "plot" not in records.labels or "whole_plot" in records.labels or not records.has_blocks:
        return records
    trial = records.trial_ids()
    label = records.labels["plot"]
    block = labels.group_ids(trial, records.ids("set", "rep", "block"))
    is_shared = labels.varies_within(labels.group_ids(block, label, sheet_of(records.rows)), records.label("treatment"))
    is_split = labels.true_of_most(is_shared & labels.where(label, bool) & labels.varies_within(block, label), trial)
    if not is_split.any():
        return records
    note = say('Each "{header}" has several treatments, and is taken as a whole plot.', header=records.headers["plot"])
    context.notes.append(note)
    whole_plot = labels.where_else(is_split, label, records.label("whole_plot"))
    return replace(records, labels=records.labels | {"whole_plot": whole_plot})


def _with_splits(records: Records, context: ImportContext) -> Records:
    strips = {role: _headed(records, role) for role in ("first_strip", "second_strip")}
    wanted = dict(strips) if all(strips.values()) else {}
    if "whole_plot" in records.labels:
        wanted["sub_plot"] = _headed(records, "sub_plot")
    for role, column in wanted.items():
        if column and role not in records.labels and not _tells_rows_of_a_plot_apart(records, column):
            records = _taken(records, role, column, context, stays=_describes_treatments(records, column))
    return records


def _with_places(records: Records, context: ImportContext) -> Records:
    """A range is whichever of the two the file lacks."""
    found = {role: _headed(records, role) for role in ("row", "column") if role not in records.labels}
    if not found:
        return records
    if sum(each is None for each in found.values()) == 1:
        found = {role: each or _headed(records, "range") for role, each in found.items()}
    if len(found) == 2 and not all(found.values()):
        found = {"row": _headed(records, "y"), "column": _headed(records, "x")}
    columns = {role: each for role, each in found.items() if each and _are_places(_cells(each))}
    if len(columns) < len(found):
        return records
    trial = records.trial_ids()
    cells = [_cells(each) for each in columns.values()]
    if not labels.varies_within(trial, labels.group_ids(*cells)).any():
        return records
    if "sample" in records.labels and _are_places_of_samples(records, cells):
        return records
    for role, column in columns.items():
        records = _taken(records, role, column, context)
    return records


def _in_figures(records: Records, _: ImportContext) -> Records:
    """Rows I, II, III. Only the II shows that I and V are no letters."""
    romans = {
        role: labels.recoded(cells, _from_roman)
        for role, cells in records.labels.items()
        if role in ("row", "column") and "II" in cells.categories
    }
    return replace(records, labels=records.labels | romans)


def _from_roman(text: str) -> str:
    found = _ROMAN.fullmatch(text) if text else None
    return str(10 * len(found[1]) + _ROMAN_UNITS.index(found[2])) if found else text


def _are_places(cells: Labels) -> bool:
    is_given = labels.where(cells, bool)
    is_place = labels.where(cells, lambda text: np.isfinite(place_number(_from_roman(text))))
    return bool(is_given.any() and is_place[is_given].mean() > _NEARLY_ALL)


def _are_places_of_samples(records: Records, cells: list[Labels]) -> bool:
    """As where each tree of a plot has its own."""
    plot = _same_plot(records)
    is_known_without = not labels.repeated(labels.group_ids(plot, records.label("sample"))).any()
    return is_known_without and bool(labels.varies_within(plot, labels.group_ids(*cells)).any())


def _with_harvests(records: Records, context: ImportContext) -> Records:
    """Only the plots' own labels can show that the harvests are of the same plots, and no treatment.

    A file of one cut has it too, so that the next cut's does not clash with it.
    """
    cut = _headed(records, "cut")
    column = cut or _headed(records, "harvest")
    if column is None or "harvest" in records.labels:
        return records
    is_one_cut = cut is not None and not labels.varies_within(sheet_of(records.rows), cut.text).any()
    is_one_cut &= bool(labels.where(_cells(column), bool).any())
    if is_one_cut or (records.names_its_plots and _tells_rows_of_a_plot_apart(records, column)):
        return _taken(records, "harvest", column, context)
    return records


def _with_samples(records: Records, context: ImportContext) -> Records:
    """With neither blocks nor plots, each plant may be a pot of its own, and the user is asked."""
    column = _headed(records, "sample") or _headed(records, "sub_plot")
    if column is None or "sample" in records.labels or not (records.has_blocks or records.names_its_plots):
        return records
    if context.options.repeats is Repeats.PLOTS or not _tells_rows_of_a_plot_apart(records, column):
        return records
    return _taken(records, "sample", column, context)


def _tells_rows_of_a_plot_apart(records: Records, column: Field) -> bool:
    """In most of some trial. Where the plots have no labels, a few repeats of a check are plots."""
    trial = records.trial_ids()
    plot = _same_plot(records)
    varies = labels.varies_within(plot, column.text)
    is_repeat = np.bincount(plot)[plot] > 1
    is_usual = varies.any() if "plot" in records.labels else labels.true_of_most(varies, trial).any()
    return bool(is_usual and varies[is_repeat].mean() > _NEARLY_ALL)


def _same_plot(records: Records) -> Array:
    """Rows that nothing yet tells apart."""
    roles = ("set", "rep", "block", "whole_plot", "treatment", "plot", "row", "column", "trait", "harvest")
    return labels.group_ids(records.trial_ids(), sheet_of(records.rows), records.ids(*roles))
