"""Asks about a column with no role that is laid out as a factor, a trial or a site is, before plots are pooled."""

from collections.abc import Sequence

import numpy as np

from recdom_db.intake import labels
from recdom_db.intake.faults import Faults
from recdom_db.intake.fields import Field
from recdom_db.intake.labels import Labels
from recdom_db.intake.records import Records
from recdom_db.model.arrays import Array
from recdom_db.model.errors import InputError
from recdom_db.model.messages import Message, listed, say

# What a column must do to be taken for an unnamed trial or block. Each leaves room for lost plots.
_WHOLE_SET = 0.75
"""One of its values usually covers this share of a trial's treatments, as a measurement's never would."""
_NEARLY_ALL = 0.9
"""It varies among more than this share of the repeated rows."""
_MOST_BLOCKS = 0.6
"""A treatment has the same value of it in this share of its blocks."""
_LEAST_PARTS = 1.5
"""It divides each treatment's rows into this many parts on average, where two trials would make two."""


def stop_if_a_column_is_part_of_the_design(
    records: Records, trial: Array, entry: Array, unused: Sequence[Field], faults: Faults
) -> None:
    """`entry` is the same for the rows of one treatment in one block."""
    is_repeat = np.bincount(entry)[entry] > 1
    has_no_site = records.is_named_for_site
    if not (is_repeat.any() or has_no_site):
        return
    treatment = labels.group_ids(trial, records.label("treatment"))
    treatments = (treatment.max() + 1) / (trial.max() + 1)
    mostly = labels.true_of_most(is_repeat, trial)
    for each in unused:
        recurs = any(_recurs(each, is_repeat, entry, own) for own in (treatment, records.label("treatment").codes))
        if recurs or _makes_whole_sets(each, mostly, trial, entry, treatment):
            question = _question(records, treatments)
        elif has_no_site and _holds_whole_blocks(each, records, trial):
            question = say(
                '{place}: there is no site column, and "{header}" ({values}) divides the blocks among its values. '
                'Is that the site? Then add --column "site={header}". If not, name the site with --site.'
            )
        else:
            continue
        place = faults.place(records.rows[labels.repeated(entry).argmax()])
        raise InputError(question.given(place=place, header=each.header, values=listed(each.text.unique(), 4)))


def _makes_whole_sets(column: Field, rows: Array, trial: Array, entry: Array, treatment: Array) -> bool:
    """Repeats that it divides into whole sets of treatments are trials or blocks, not chance repeats."""
    if not rows.any():
        return False
    entries = labels.group_ids(entry[rows])
    text = column.text[rows]
    treatments = len(np.unique(treatment[rows])) / len(np.unique(trial[rows]))
    is_a_set = np.median(np.bincount(labels.group_ids(trial[rows], text))) >= max(2, _WHOLE_SET * treatments)
    if treatments >= _LEAST_PARTS:
        is_a_set &= labels.varies_within(labels.group_ids(trial[rows], text), treatment[rows]).any()
    is_by_design = not column.is_numeric() or _is_balanced(entries, text)
    return bool(is_a_set and is_by_design and _tells_apart(entries, text))


def _recurs(column: Field, rows: Array, entry: Array, treatment: Array) -> bool:
    """A treatment's repeats have the same values of it in every block, as in a factorial with one control."""
    if not rows.any() or not labels.where(column.text[rows], bool).all():
        return False
    entries = labels.group_ids(entry[rows])
    treatments = np.unique(treatment[rows], return_inverse=True)[1]
    text = column.text[rows]
    pairs = labels.group_ids(treatments, text)
    blocks_of_treatment = np.bincount(treatments[labels.first_rows(entries)])[treatments]
    blocks_of_pair = np.bincount(pairs[labels.first_rows(labels.group_ids(entries, text))])[pairs]
    recurs = blocks_of_pair >= np.maximum(2, _MOST_BLOCKS * blocks_of_treatment)
    return bool(recurs.mean() > _NEARLY_ALL and _tells_apart(entries, text))


def _holds_whole_blocks(column: Field, records: Records, trial: Array) -> bool:
    if column.is_numeric() or not records.has_blocks or not labels.where(column.text, bool).all():
        return False
    blocks = labels.group_ids(trial, records.label("rep"), records.label("block"))
    parts = labels.group_ids(trial, column.text)
    return not labels.varies_within(blocks, column.text).any() and bool(labels.varies_within(parts, blocks).all())


def _question(records: Records, treatments: float) -> Message:
    if treatments < _LEAST_PARTS:
        return say(
            '{place}: each trial has one "{treatment}", and the column "{header}" ({values}) tells its plots apart. '
            'Is that the treatment? Then add --column "treatment={header}". If not, --ignore it.',
            treatment=records.headers.get("treatment", ""),
        )
    return say(
        '{place}: treatments are repeated, and the column "{header}" ({values}) tells the repeats apart. If it is part '
        'of the treatment, add --factor "{header}". If it is the site or the trial, add --column "site={header}" or '
        '--column "trial={header}"; a season, a block or a set is named likewise. If it is a plant or a sample '
        'of the plot, add --column "sample={header}", and if a cut, --column "harvest={header}". '
        "If it was measured, add --trait, and otherwise --ignore it."
    )


def _is_balanced(entries: Array, text: Labels) -> bool:
    """A factor's levels are sown equally often with each treatment. A score's values fall by chance."""
    pairs = labels.group_ids(entries, text)
    sizes = np.bincount(pairs)
    levels = np.bincount(entries[labels.first_rows(pairs)])
    return bool((sizes == np.median(sizes)).mean() >= _WHOLE_SET and (levels == np.median(levels)).mean() >= _WHOLE_SET)


def _tells_apart(entries: Array, text: Labels) -> bool:
    if labels.varies_within(entries, text).mean() <= _NEARLY_ALL:
        return False
    return bool(labels.group_ids(entries, text).max() >= _LEAST_PARTS * entries.max())
