"""Decides which rows are the same plot."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from recdom_db.intake import labels
from recdom_db.intake.faults import Faults, sheet_of
from recdom_db.intake.fields import Field
from recdom_db.intake.labels import Labels
from recdom_db.intake.records import Records
from recdom_db.intake.repeats import stop_if_a_column_is_part_of_the_design, true_of_most_of_trial
from recdom_db.model.arrays import Array
from recdom_db.model.messages import Phrase, plural, say


def identify_plots(
    records: Records, trial: Array, unused: Sequence[Field], faults: Faults, notes: list[Phrase]
) -> tuple[Array, pd.DataFrame]:
    """Each row's plot, and the plots. A plot is known by its label, else by its replicate, block and treatment.

    A plot has one row in each sheet, or in a long table one for each trait.
    """
    _check_blocks_are_filled(records, trial, faults)
    described = {role: records.label(role) for role in ("treatment", "rep", "block", "whole_plot")}
    part = labels.group_ids(sheet_of(records.rows), records.label("trait"))
    cell = labels.group_ids(trial, described["rep"], described["block"], described["treatment"])
    label = _labels(records, trial, part)
    labelled = labels.where(label, bool)
    plot = labels.group_ids(trial, label, np.where(labelled, 0, cell)) if labelled.any() else cell
    entry = labels.group_ids(plot, part) if part.any() else plot
    again = labels.repeated(entry)
    stop_if_a_column_is_part_of_the_design(records, trial, labels.group_ids(cell, part), unused, faults)
    if (again & ~labelled).any():
        occurrence = pd.Series(entry).groupby(entry).cumcount().to_numpy()
        plot = labels.group_ids(plot, np.where(labelled, 0, occurrence))
        _note_repeats(records, again & ~labelled, faults, notes)
    first = labels.first_rows(plot)
    clashes = cell != cell[first[plot]]
    if not records.readings:
        clashes |= again & labelled
    _report_clashes(records, clashes, label, first[plot], cell, faults)
    columns: dict[str, Labels | Array] = {**described, "label": label, "row": records.rows}
    return plot, pd.DataFrame({"trial": trial[first], **{name: cells[first] for name, cells in columns.items()}})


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
                "add a trial column if these are two trials or two harvests."
            )
        return problem.given(plot=label[at], place=faults.place(rows[earlier[at]], beside=rows[at]))

    faults.add(rows, clashes, records.headers.get("plot", ""), twice)


def _check_blocks_are_filled(records: Records, trial: Array, faults: Faults) -> None:
    problems = {
        "rep": say("the rep is empty, though other plots of this trial have one. Fill it in."),
        "block": say("the block is empty, though other plots of this trial have one. Fill it in."),
    }
    for role, problem in problems.items():
        if role not in records.labels:
            continue
        filled = labels.where(records.labels[role], bool)
        if not filled.all():
            faults.add(records.rows, labels.varies_within(trial, filled) & ~filled, records.headers[role], problem)


def _labels(records: Records, trial: Array, part: Array) -> Labels:
    """Plot numbers that start again in every block are known by the block too."""
    label = records.label("plot")
    if "plot" not in records.labels or not records.has_blocks:
        return label
    rep = records.label("rep")
    block = records.label("block")
    shared = labels.varies_within(labels.group_ids(trial, label, part), labels.group_ids(rep, block))
    restarts = true_of_most_of_trial(shared, trial)
    if not restarts.any():
        return label
    in_full = labels.combined([rep, block, label], lambda *texts: "-".join(filter(None, texts)) if texts[-1] else "")
    chosen: Labels = labels.stacked([label, in_full])[np.arange(len(label)) + restarts * len(label)]
    return chosen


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
