"""Decides which rows are the same plot."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from recdom_db.intake import labels
from recdom_db.intake.faults import Faults, sheet_of
from recdom_db.intake.records import Field, Records
from recdom_db.model.arrays import Array
from recdom_db.model.errors import InputError
from recdom_db.model.messages import Phrase, listed, plural, say


def identify_plots(
    records: Records, trial: Array, unused: Sequence[Field], faults: Faults, notes: list[Phrase]
) -> tuple[Array, pd.DataFrame]:
    """Each row's plot, and the plots. A plot is known by its label, else by its replicate, block and treatment.

    A plot has one row in each sheet, or in a long table one for each trait.
    """
    rows, treatment = records.rows, records.label("treatment")
    rep, block = records.label("rep"), records.label("block")
    _check_blocks_are_filled(records, trial, faults)
    part = labels.group_ids(sheet_of(rows), records.label("trait"))
    cell = labels.group_ids(trial, rep, block, treatment)
    label = _labels(records, trial, part)
    labelled = labels.where(label, bool)
    plot = labels.group_ids(trial, label, np.where(labelled, 0, cell)) if labelled.any() else cell
    entry = labels.group_ids(plot, part) if part.any() else plot
    again = labels.repeated(entry)
    if (again & ~labelled).any():
        _stop_if_a_column_tells_them_apart(records, entry, [*unused], faults)
        occurrence = pd.Series(entry).groupby(entry).cumcount().to_numpy()
        plot = labels.group_ids(plot, np.where(labelled, 0, occurrence))
        _note_repeats(records, again & ~labelled, faults, notes)
    first = labels.first_rows(plot)

    def twice(at: int) -> Phrase:
        earlier = faults.place(rows[first[plot[at]]], beside=rows[at])
        return say(
            'plot "{plot}" of this trial is also in {place}. Give each plot its own label, or delete the copy.',
            plot=label[at],
            place=earlier,
        )

    clash = (cell != cell[first[plot]]) | (again & labelled & (not records.readings))
    faults.add(rows, clash, records.headers.get("plot", ""), twice)
    described = {
        "treatment": treatment,
        "rep": rep,
        "block": block,
        "whole_plot": records.label("whole_plot"),
        "label": label,
    }
    return plot, pd.DataFrame(
        {"trial": trial[first], **{name: cells[first] for name, cells in described.items()}, "row": rows[first]}
    )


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


def _labels(records: Records, trial: Array, part: Array) -> pd.Categorical:
    """Plot numbers that start again in every block are known by the block too."""
    label = records.label("plot")
    if "plot" not in records.labels or not {"rep", "block"} & set(records.labels):
        return label
    rep, block = records.label("rep"), records.label("block")
    shared = labels.varies_within(labels.group_ids(trial, label, part), labels.group_ids(rep, block))
    restarts = (np.bincount(trial, shared) > np.bincount(trial) / 2)[trial]
    if not restarts.any():
        return label
    in_full = labels.combined([rep, block, label], lambda *texts: "-".join(filter(None, texts)) if texts[-1] else "")
    return labels.stacked([label, in_full])[np.arange(len(label)) + restarts * len(label)]


def _stop_if_a_column_tells_them_apart(records: Records, entry: Array, unused: list[Field], faults: Faults) -> None:
    """Repeats that some column divides into whole sets of treatments are trials or blocks, not chance repeats."""
    trial = labels.group_ids(*(records.label(role) for role in ("site", "season", "trial")))
    in_repeat = np.bincount(entry)[entry] > 1
    mostly = (np.bincount(trial, in_repeat) > np.bincount(trial) / 2)[trial]
    if not mostly.any():
        return
    entries, trials = labels.group_ids(entry[mostly]), trial[mostly]
    for each in unused:
        text = each.text[mostly]
        sets, split = labels.group_ids(trials, text), labels.group_ids(entries, text)
        treatments = (labels.group_ids(trials, records.label("treatment")[mostly]).max() + 1) / len(np.unique(trials))
        whole = np.median(np.bincount(sets)) >= max(2, 0.75 * treatments)
        if whole and labels.varies_within(entries, text).mean() > 0.9 and split.max() >= 1.5 * entries.max():
            raise InputError(
                say(
                    '{place}: treatments are repeated, and the column "{header}" ({values}) tells the repeats apart. '
                    'Is it the trial? Then add --column "trial={header}". It could also be the site, the season or '
                    "the block (name it likewise), or a --factor. If it is none of these, --ignore it.",
                    place=faults.place(records.rows[labels.repeated(entry).argmax()]),
                    header=each.header,
                    values=listed(text.unique(), 4),
                )
            )


def _note_repeats(records: Records, again: Array, faults: Faults, notes: list[Phrase]) -> None:
    first = again.argmax()
    if {"rep", "block"} & set(records.labels):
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
