"""Asks about a column with no role that divides the plots as blocks, whole plots, sets or columns do."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtr

from recdom_db.intake import labels
from recdom_db.intake.faults import Faults
from recdom_db.intake.fields import Field
from recdom_db.intake.labels import Labels
from recdom_db.intake.records import Records
from recdom_db.intake.words import is_a_position, key_of, names_a_trait
from recdom_db.model.arrays import Array
from recdom_db.model.errors import InputError
from recdom_db.model.messages import Message, listed, say

_HEADERS = re.compile(r"\w*(block|bloc|bloque|bloco|blk|plot|strip)s?(no|id|\d)?|alpha|lat|ib|[mws]p|main|whole|sub")
_CODE = re.compile(r"(\D{1,8})\d+")
_NEARLY_ALL = 0.9
_MOST = 0.6
_EVEN = 0.25
_UNEVEN = 1.5
"""The variance of the parts' sizes over their mean. Blocks with a tenth lost have 0.1, and those from which most
entries were dropped have nearly 1. So has a score whose values are equally common, and any other score has more."""
_BY_CHANCE = 0.003
_CLASHES_BY_CHANCE = 5.5

_SETS = say(
    '{place}: "{header}" ({values}) divides the entries into sets, each with its own plots of the checks. If each set '
    'had blocks of its own, add --column "set={header}". If it was measured, add --trait, and otherwise --ignore it.'
)
_BLOCKS = say(
    '{place}: "{header}" ({values}) divides the plots of each replicate, as blocks do. If they are blocks, add '
    '--column "block={header}"{rep}. If they are rows of the field, name both with --column row= and --column column=. '
    "If it was measured, add --trait, and otherwise --ignore it."
)
_WHOLE_PLOTS = say(
    '{place}: "{header}" ({values}) puts the same treatments together again and again, as whole plots do. If so, add '
    '--column "whole_plot={header}", or sub_plot= for a second split. If it was measured, add --trait, and otherwise '
    "--ignore it."
)
_PLOTS = say(
    '{place}: "{header}" ({values}) groups the rows of one treatment, as a pot groups its plants. If it is the plot, '
    'add --column "plot={header}" --repeats samples. If it was measured, add --trait, and otherwise --ignore it.'
)
_COLUMNS = say(
    '{place}: "{header}" ({values}) crosses the blocks as the columns of a Latin square do. If so, add '
    '--column "column={header}" --column "row={block}". If it was measured, add --trait, and otherwise --ignore it.'
)


def stop_if_a_column_divides_the_plots(
    records: Records, trial: Array, first: Array, unused: Sequence[Field], faults: Faults
) -> None:
    """`first` has one row of each plot."""
    candidates = [each for each in unused if _could_be_labels(each)]
    if not candidates:
        return
    plots = _Plots.of(records.take(first), trial[first])
    for column in candidates:
        if question := plots.question(column.text[first], _looks_like_labels(column)):
            block = records.headers.get("block", records.headers.get("rep", ""))
            has_only_blocks = "block" in records.headers and "rep" not in records.headers
            raise InputError(
                question.given(
                    place=faults.sheet_place(records.rows[0]),
                    header=column.header,
                    values=listed(column.text.unique(), 4),
                    block=block,
                    rep=f' --column "rep={block}"' if has_only_blocks else "",
                )
            )


def _could_be_labels(column: Field) -> bool:
    numbers = column.number[np.isfinite(column.number)]
    return not (column.use or names_a_trait(column.header) or (numbers % 1).any())


def _looks_like_labels(column: Field) -> bool:
    """By its header, or by cells such as A1, A2, A3."""
    if _HEADERS.fullmatch(key_of(column.header)) or is_a_position(column.header):
        return True
    prefixes = {found[1] if (found := _CODE.fullmatch(text)) else None for text in column.text.unique() if text}
    return len(prefixes) == 1 and None not in prefixes


@dataclass(frozen=True)
class _Plots:
    trial: Array
    treatment: Array
    """Of one trial."""
    replicate: Array
    smallest: Array
    """The blocks, or the whole plots or sub-plots, that are known."""
    has_places: bool

    @classmethod
    def of(cls, plots: Records, trial: Array) -> "_Plots":
        def within_trial(*roles: str) -> Array:
            return labels.group_ids(trial, plots.ids(*roles))

        return cls(
            trial,
            within_trial("treatment"),
            within_trial("set", "rep" if "rep" in plots.labels else "block"),
            within_trial("set", "rep", "block", "whole_plot", "first_strip", "second_strip", "sub_plot"),
            "row" in plots.labels,
        )

    def question(self, cells: Labels, is_like_labels: bool) -> Message | None:
        """Trials may differ in design, so only those that fill the column in are looked at."""
        is_filled = ~labels.true_of_most(~labels.where(labels.blanked(cells), bool), self.trial)
        is_filled &= labels.varies_within(self.trial, cells)
        if not is_filled.any():
            return None
        own = self._only(is_filled)
        value = labels.group_ids(own.trial, cells[is_filled])
        if own.are_sets(value):
            return _SETS
        if own.are_blocks(value, is_like_labels):
            if not labels.varies_within(labels.group_ids(own.smallest, value), own.treatment).any():
                return _PLOTS
            return _WHOLE_PLOTS if own.keep_treatments_together(value) else _BLOCKS
        return _COLUMNS if not self.has_places and own.are_latin_columns(value) else None

    def _only(self, rows: Array) -> "_Plots":
        groupings = (self.trial, self.treatment, self.replicate, self.smallest)
        trial, treatment, replicate, smallest = (labels.group_ids(each[rows]) for each in groupings)
        return _Plots(trial, treatment, replicate, smallest, self.has_places)

    def are_sets(self, value: Array) -> bool:
        """Most entries have one value in all their plots, and the others have a plot for each in a replicate."""
        in_replicate = labels.group_ids(self.replicate, self.treatment)
        is_repeat = np.bincount(in_replicate)[in_replicate] > 1
        is_entry = ~labels.varies_within(self.treatment, value) & (np.bincount(self.treatment)[self.treatment] > 1)
        if not is_repeat.any() or is_entry.mean() < _MOST or (is_entry | is_repeat).mean() < _NEARLY_ALL:
            return False
        return bool(labels.varies_within(in_replicate, value)[is_repeat].mean() > _NEARLY_ALL)

    def are_blocks(self, value: Array, is_like_labels: bool) -> bool:
        """It cuts the known blocks into parts. What may be a score must also be too even for chance, or come in runs.

        A score that the treatment nearly decides is as even as the treatments are, and is let be.
        """
        part = labels.group_ids(self.smallest, value)
        sizes = np.bincount(part)
        block = self.smallest[labels.first_rows(part)]
        parts = np.bincount(block)
        mean = (np.bincount(self.smallest) / parts)[block]
        df = int((parts - 1).sum())
        if not df or np.median(mean) < 2 - _EVEN or (parts > 1).mean() < _MOST:
            return False
        chi_square = ((sizes - mean) ** 2 / mean).sum()
        if is_like_labels:
            return bool(chi_square < _UNEVEN * df)
        is_even = chi_square < _EVEN * df and chdtr(df, chi_square + 1) < _BY_CHANCE
        is_in_runs = np.count_nonzero(np.diff(part)) == len(sizes) - 1 and chdtr(df, 1) < _BY_CHANCE
        follows_treatment = self._pairs(self.treatment, value) >= (1 - _EVEN) * self._pairs(self.treatment)
        return bool((is_even or (is_in_runs and chi_square < _UNEVEN * df)) and not follows_treatment)

    def keep_treatments_together(self, value: Array) -> bool:
        """Each part has the same lowest treatment as the other parts that its treatments are in."""
        part = labels.group_ids(self.smallest, value)
        lowest = np.full(part.max() + 1, len(part))
        np.minimum.at(lowest, part, self.treatment)
        return bool(labels.varies_within(self.treatment, lowest[part]).mean() < 1 - _MOST)

    def are_latin_columns(self, value: Array) -> bool:
        """Each value is once in a block, and never has a treatment twice, as by chance it would."""
        if self._pairs(self.smallest, value) or self._pairs(self.treatment, value):
            return False
        sizes = np.bincount(self.trial)
        sharing = np.bincount(self.trial, np.bincount(value)[value] - 1)
        apart = sizes**2 - np.bincount(self.trial, np.bincount(self.smallest)[self.smallest])
        repeats = np.bincount(self.trial, np.bincount(self.treatment)[self.treatment] - 1) / 2
        return bool((repeats * sharing / np.maximum(apart, 1)).sum() > _CLASHES_BY_CHANCE)

    @staticmethod
    def _pairs(*groupings: Array) -> int:
        """Of plots that are alike in all these."""
        sizes = np.bincount(labels.group_ids(*groupings))
        return int(sizes @ (sizes - 1)) // 2
