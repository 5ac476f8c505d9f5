"""Decides which rows are the same plot."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from recdom_db.intake import labels
from recdom_db.intake.context import ImportContext
from recdom_db.intake.faults import Faults, sheet_of
from recdom_db.intake.fields import Field
from recdom_db.intake.labels import Labels
from recdom_db.intake.records import Records
from recdom_db.intake.repeats import stop_if_a_column_is_part_of_the_design
from recdom_db.intake.structure import stop_if_a_column_divides_the_plots
from recdom_db.model.arrays import Array
from recdom_db.model.choices import Repeats
from recdom_db.model.errors import InputError
from recdom_db.model.layout import LABEL_OF_ROLE, place_number
from recdom_db.model.messages import Phrase, plural, say

_NEARLY_ALL = 0.9
_MOST_SLIPS = 0.2
"""Where a larger share of plots have another's row and column, the numbers start again in each field."""


def identify_plots(
    records: Records, trial: Array, unused: Sequence[Field], context: ImportContext
) -> tuple[Records, Array, pd.DataFrame]:
    """The records with any samples numbered, each row's plot, and the plots.

    A plot is known by its label, else by its blocks, its treatment and its place. It has one row in each sheet, or
    one for each trait, harvest and sample.
    """
    faults = context.faults
    _check_labels_are_filled(records, trial, faults)
    part = labels.group_ids(sheet_of(records.rows), records.ids("trait", "harvest", "sample"))
    cell = labels.group_ids(trial, records.ids("set", "rep", "block", "treatment"))
    if context.options.repeats is None:
        stop_if_a_column_is_part_of_the_design(records, trial, labels.group_ids(cell, part), unused, faults)
    label = _labels(records, trial, part)
    labelled = labels.where(label, bool)
    plot = labels.group_ids(cell, records.ids("whole_plot", "row", "column"))
    if labelled.any():
        plot = labels.group_ids(trial, label, np.where(labelled, 0, plot))
    entry = labels.group_ids(plot, part) if part.any() else plot
    again = labels.repeated(entry)
    if context.options.repeats is Repeats.SAMPLES:
        records = _with_numbered_samples(records, entry, faults)
        again[:] = False
    elif (again & ~labelled).any():
        if context.options.repeats is None:
            _stop_if_every_plot_is_repeated(records, trial, np.where(labelled, -1, entry), faults)
        plot = labels.group_ids(plot, np.where(labelled, 0, labels.occurrences(entry)))
        _note_repeats(records, again & ~labelled, faults, context.notes)
    first = labels.first_rows(plot)
    clashes = cell != cell[first[plot]]
    if not records.readings:
        clashes |= again & labelled
    _report_clashes(records, clashes, label, first[plot], cell, faults)
    _check_places(records.take(first) if "row" in records.labels else records, trial[first], faults)
    stop_if_a_column_divides_the_plots(records, trial, first, unused, faults)
    columns: dict[str, Labels | Array] = {name: records.label(role) for role, name in LABEL_OF_ROLE.items()}
    columns |= {"treatment": records.label("treatment"), "label": label, "row": records.rows}
    return records, plot, pd.DataFrame({"trial": trial[first], **{name: own[first] for name, own in columns.items()}})


def _with_numbered_samples(records: Records, entry: Array, faults: Faults) -> Records:
    turns = labels.occurrences(entry)
    if "sample" in records.labels or not turns.any():
        problem = say("{place} has no repeated rows that --repeats could make samples of. Leave it out.")
        raise InputError(problem.given(place=faults.sheet_place(records.rows[0])))
    numbers = labels.from_codes(turns, [str(turn + 1) for turn in range(turns.max() + 1)])
    return replace(records, labels=records.labels | {"sample": numbers})


def _stop_if_every_plot_is_repeated(records: Records, trial: Array, entry: Array, faults: Faults) -> None:
    """Plants that were taken for plots would make the error far too small. `entry` is −1 for a labelled plot."""
    is_repeat = (np.bincount(entry + 1)[entry + 1] > 1) & (entry >= 0)
    is_doubtful = (np.bincount(trial, is_repeat) > _NEARLY_ALL * np.bincount(trial))[trial]
    is_doubtful &= labels.varies_within(trial, records.ids("rep", "block")) & labels.repeated(
        labels.group_ids(entry + 1)
    )
    is_exported = any(each.header.startswith("trait: ") for each in records.fields.values())
    if is_doubtful.any() and not (is_exported or records.readings):
        question = say(
            "{place}: every treatment of this trial has several rows in each block. If they are plants or samples of "
            "one plot, add --repeats samples. If each is a plot of its own, add --repeats plots."
        )
        raise InputError(question.given(place=faults.place(records.rows[is_doubtful.argmax()])))


def _check_places(plots: Records, trial: Array, faults: Faults) -> None:
    given = {"row", "column"} & plots.labels.keys()
    if not given:
        return
    if len(given) == 1:
        problem = say('"{header}" needs the other direction of the field too. Name it with --column {role}=HEADER.')
        raise InputError(problem.given(header=plots.headers[min(given)], role=min({"row", "column"} - given)))
    for role in sorted(given):
        is_odd = labels.where(plots.labels[role], lambda text: text and np.isnan(place_number(text)))
        problem = say("a row or a column of the field is a number, such as 7 or R07, or a letter. Correct it.")
        faults.add(plots.rows, is_odd, plots.headers[role], problem)
    is_open = labels.where(plots.labels["row"], bool) & labels.where(plots.labels["column"], bool)
    for field in (("set",), ("set", "rep"), ("set", "rep", "block")):
        place = labels.group_ids(trial, plots.ids(*field, "row", "column"))
        again = labels.repeated(place) & is_open
        is_settled = (np.bincount(trial, again) < _MOST_SLIPS * np.bincount(trial))[trial]
        _report_shared_places(plots, again & is_settled, labels.first_rows(place)[place], faults)
        is_open &= ~is_settled


def _report_shared_places(plots: Records, again: Array, earlier: Array, faults: Faults) -> None:
    def shared(at: int) -> Phrase:
        problem = say("the plot in {place} has this row and column too. Correct one, or leave its place empty.")
        return problem.given(place=faults.place(plots.rows[earlier[at]], beside=plots.rows[at]))

    faults.add(plots.rows, again, plots.headers["row"], shared)


def _report_clashes(
    records: Records, clashes: Array, label: Labels, earlier: Array, cell: Array, faults: Faults
) -> None:
    """`earlier` is, for each row, the position of its plot's first."""
    rows = records.rows

    def twice(at: int) -> Phrase:
        columns = [*records.numbers.values(), *records.fields.values()]
        if cell[at] == cell[earlier[at]] and all(each.text[at] == each.text[earlier[at]] for each in columns):
            problem = say('plot "{plot}" of this trial is also in {place}, with the same values. Delete the copy.')
        else:
            problem = say(
                'plot "{plot}" of this trial is also in {place}, with other values. Give each plot its own label, or '
                "add a column of the trial, the harvest or the sample. "
                "If all such rows are samples, add --repeats samples."
            )
        return problem.given(plot=label[at], place=faults.place(rows[earlier[at]], beside=rows[at]))

    faults.add(rows, clashes, records.headers.get("plot", ""), twice)


def _check_labels_are_filled(records: Records, trial: Array, faults: Faults) -> None:
    problem = say("the {role} is empty, though other plots of this trial have one. Fill it in.")
    for role in (role for role in ("set", "rep", "block") if role in records.labels):
        filled = labels.where(records.labels[role], bool)
        if not filled.all():
            is_lacking = labels.varies_within(trial, filled) & ~filled
            faults.add(records.rows, is_lacking, records.headers[role], problem.given(role=role))


def _labels(records: Records, trial: Array, part: Array) -> Labels:
    """Plot numbers that start again in every set, block or whole plot are known by that too."""
    label = records.label("plot")
    if "plot" not in records.labels:
        return label
    for roles in (("set",), ("rep", "block"), ("whole_plot",)):
        if (within := records.ids(*roles)).any():
            shared = labels.varies_within(labels.group_ids(trial, label, part), within)
            label = _in_full(label, [*map(records.label, roles), label], labels.true_of_most(shared, trial))
    shared = labels.varies_within(labels.group_ids(trial, label, part), records.label("treatment"))
    shared = labels.true_of_most(shared & labels.where(label, bool), trial)
    if shared.any() and "whole_plot" in records.labels:  # It numbers the whole plots.
        plots = labels.group_ids(trial, label, records.label("sub_plot"), part)
        is_numbered = not labels.varies_within(plots, records.label("treatment")).any()
        return _in_full(label, [label, records.label("sub_plot" if is_numbered else "treatment")], shared)
    return label


def _in_full(label: Labels, parts: list[Labels], where: Array) -> Labels:
    if not where.any():
        return label
    joined = labels.combined(parts, lambda *texts: "-".join(filter(None, texts)))
    return labels.where_else(where & labels.where(label, bool), joined, label)


def _note_repeats(records: Records, again: Array, faults: Faults, notes: list[Phrase]) -> None:
    first = again.argmax()
    if records.has_blocks:
        note = plural(
            '{count} row repeats a treatment in its block, such as "{treatment}" at {place}. Each is a separate plot.',
            '{count} rows repeat a treatment in its block, such as "{treatment}" at {place}. Each is a separate plot.',
            again.sum(),
        )
    else:
        note = plural(
            'There is no block column, and {count} row repeats a treatment, such as "{treatment}" at {place}. '
            "Each is a separate plot of a completely randomised trial.",
            'There is no block column, and {count} rows repeat a treatment, such as "{treatment}" at {place}. '
            "Each is a separate plot of a completely randomised trial.",
            again.sum(),
        )
    notes.append(note.given(treatment=records.label("treatment")[first], place=faults.place(records.rows[first])))
