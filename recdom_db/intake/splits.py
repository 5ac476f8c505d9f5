"""Which factors lie on whole plots, strips and sub-plots: as the options say, or as the field itself shows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import gammaln

from recdom_db.intake import labels
from recdom_db.intake.context import ImportContext
from recdom_db.intake.fields import Field
from recdom_db.intake.records import Records
from recdom_db.intake.roles import matching, named_roles
from recdom_db.intake.words import key_of
from recdom_db.model.arrays import Array
from recdom_db.model.errors import InputError
from recdom_db.model.layout import place_number
from recdom_db.model.messages import flag, listed, say
from recdom_db.model.options import ImportOptions
from recdom_db.model.ranks import ranks

_SPLITS = ("whole_plot", "first_strip", "second_strip", "sub_plot")
_NEARLY_ALL = 0.9
_BY_CHANCE = 2e-3
"""A randomisation of single plots would keep a factor's levels together less often than this."""
_WORTH_A_NOTE = 0.05
_WHOLE_PLOT_HEADER = re.compile("wholeplot|mainplot|parcela(principal|grande)|grandeparcelle")
_SUB_PLOT_HEADER = re.compile("subplot|subparcela|sousparcelle")
_SPLIT = say(
    "Each level of {factors} lies on neighbouring plots in every block at {sites}, so it is analysed as on whole plots "
    "or strips. If the order in the field is not that of {places}, run `recdom undo`, and import with --ignore."
)
_MAY_BE_SPLIT = say(
    "Each level of {factor} lies on neighbouring plots, which in so small a trial may be chance. If it was on whole "
    'plots, import the file again with --whole-plot "{factor}".'
)


def check_split_options(options: ImportOptions) -> None:
    named = [name.casefold() for name in (*options.whole_plot, *options.strip, *options.sub_plot)]
    if len(options.strip) not in (0, 2):
        raise InputError(
            say(
                "A strip plot has two factors, on strips that cross. Give --strip once for each. With strips of only "
                "one factor, it is a split plot: use --whole-plot."
            )
        )
    if len(set(named)) < len(named):
        raise InputError(
            say("A factor lies on one size of plot. Give it to one of --whole-plot, --strip and --sub-plot.")
        )


def with_named_splits(records: Records, context: ImportContext) -> Records:
    """A column that numbers the whole plots stays, since a level may have several in a block."""
    options = context.options
    if records.kind != "plots":
        return records
    factors = {each.header: each for each in records.fields.values() if each.use == "factor"}
    named = dict(
        zip(_SPLITS, (options.whole_plot, options.strip[:1], options.strip[1:], options.sub_plot), strict=True)
    )
    for role, names in named.items():
        if own := [factors[header] for name in names if (header := matching(name, list(factors)))]:
            _check_it_can_split(records, role, own, context)
            records = _on(records, role, own)
    if records.has_blocks and not any(named.values()):
        for role, pattern in (("whole_plot", _WHOLE_PLOT_HEADER), ("sub_plot", _SUB_PLOT_HEADER)):
            own = [each for header, each in factors.items() if pattern.match(key_of(header))]
            if own and (role == "whole_plot" or "whole_plot" in records.labels):
                records = _on(records, role, own)
    _stop_if_whole_plots_hold_a_factor(records, context)
    return records


def _stop_if_whole_plots_hold_a_factor(records: Records, context: ImportContext) -> None:
    """A column headed "Main plot" often has the levels, and is then part of the treatment."""
    if "whole_plot" not in records.headers or "whole_plot" in named_roles(context.options).values():
        return
    trial = records.trial_ids()
    cell = labels.group_ids(trial, records.ids("set", "rep", "block", "treatment"))
    whole_plot = records.labels["whole_plot"]
    if not context.options.whole_plot and labels.true_of_most(labels.varies_within(cell, whole_plot), trial).any():
        question = say(
            '{place}: each treatment is on several whole plots of a block. If "{header}" ({values}) holds what those '
            'were given, add --factor "{header}". If it only numbers them, add --column "whole_plot={header}".',
            place=context.faults.sheet_place(records.rows[0]),
            header=records.headers["whole_plot"],
            values=listed(whole_plot.unique(), 4),
        )
        raise InputError(question)


def _on(records: Records, role: str, factors: Sequence[Field], rows: Array | None = None) -> Records:
    levels = labels.combined([each.text for each in factors], labels.spaced)
    if rows is not None:
        levels = labels.where_else(rows, levels, records.label(role))
        return replace(records, labels=records.labels | {role: levels})
    block = labels.group_ids(records.trial_ids(), records.ids("set", "rep", "block"))
    if labels.varies_within(labels.group_ids(block, levels), records.label(role)).any():
        levels = labels.combined([levels, records.label(role)], labels.spaced)
    return replace(records, labels=records.labels | {role: levels})


def _check_it_can_split(records: Records, role: str, factors: Sequence[Field], context: ImportContext) -> None:
    option = flag(role if role in ("whole_plot", "sub_plot") else "strip")
    levels = labels.group_ids(*(each.text for each in factors))
    trial = records.trial_ids()
    larger = records.ids(
        *(each for each in _SPLITS[: _SPLITS.index(role)] if each == "whole_plot" or role == "sub_plot")
    )
    if role == "sub_plot" and not larger.any():
        problem = say("{place}: {option} needs whole plots to lie in. Name their factor with --whole-plot.")
    elif not labels.varies_within(labels.group_ids(trial, larger), levels).any():
        problem = say("{place}: {factors} does not vary within a trial or its larger plots. Leave out {option}.")
    elif (
        role != "sub_plot"
        and not labels.varies_within(labels.group_ids(trial, levels), records.label("treatment")).any()
    ):
        problem = say(
            "{place}: with {option} {factors}, nothing is left to be compared on the smaller plots. Name the other "
            "factor with --factor, or leave out {option}."
        )
    elif not records.ids("set", "rep", "block", "row", "column", role).any() and _are_repeated(records, trial):
        problem = say(
            "{place}: {option} needs to know which plots lay together. Name the column of blocks with "
            "--column block=HEADER, or the one that numbers the whole plots with --column whole_plot=HEADER."
        )
    else:
        return
    place = context.faults.sheet_place(records.rows[0])
    raise InputError(problem.given(place=place, option=option, factors=listed(each.header for each in factors)))


def _are_repeated(records: Records, trial: Array) -> bool:
    return bool(labels.repeated(labels.group_ids(trial, records.ids("treatment", "trait", "sample", "harvest"))).any())


def with_seen_splits(records: Records, context: ImportContext) -> Records:
    """A factor whose levels lie on neighbouring plots, in an order that changes from block to block, was sown so.

    One such factor is on whole plots, and two are on strips. Each trial has its own design.
    """
    factors = [each for each in records.fields.values() if each.use == "factor"]
    if records.kind != "plots" or len(factors) < 2 or records.labels.keys() & set(_SPLITS):
        return records
    if not (records.has_blocks and records.names_its_plots):
        return records
    field = _Field.of(records)
    block = labels.group_ids(field.trial, records.ids("set", "rep", "block"))
    seen = [field.together(block, each) for each in factors]
    large = np.array([each.rows & (each.chance < _BY_CHANCE) for each in seen])
    count = large.sum(axis=0)
    if not count.any():
        doubtful = [factor.header for factor, each in zip(factors, seen, strict=True) if each.chance < _WORTH_A_NOTE]
        context.notes += [_MAY_BE_SPLIT.given(factor=header) for header in doubtful]
        return records
    within = labels.group_ids(block, *(each.text.codes * own + 1 for each, own in zip(factors, large, strict=True)))
    split = []
    for factor, own, turn in zip(factors, large, large.cumsum(axis=0), strict=True):
        smaller = field.together(within, factor)
        roles = {
            "whole_plot": own & (count == 1),
            "first_strip": own & (count == 2) & (turn == 1),
            "second_strip": own & (count == 2) & (turn == 2),
            "sub_plot": smaller.rows & (smaller.chance < _BY_CHANCE) & ~own & (count > 0),
        }
        for role, rows in roles.items():
            if rows.any():
                records = _on(records, role, [factor], rows)
                split.append(factor.header)
    context.notes.append(
        _SPLIT.given(
            factors=listed(dict.fromkeys(split)),
            sites=listed(records.label("site")[count > 0].unique(), 4),
            places=listed(f'"{records.headers[role]}"' for role in field.roles),
        )
    )
    return records


class _Together(NamedTuple):
    rows: Array
    """Of the trials in which a factor's levels lie together."""
    chance: float
    """That so many trials would, if single plots had been randomised."""


@dataclass(frozen=True)
class _Field:
    trial: Array
    roles: tuple[str, ...]
    places: pd.DataFrame
    """A column for each of those roles."""

    @classmethod
    def of(cls, records: Records) -> "_Field":
        if "row" not in records.labels or "column" not in records.labels:
            label = records.label("plot")
            order = np.where(labels.where(label, bool), ranks(pd.Series(label)), np.nan)
            return cls(records.trial_ids(), ("plot",), pd.DataFrame({"plot": order}))
        numbers = {role: pd.Series(records.labels[role]).map(place_number).astype(float) for role in ("row", "column")}
        return cls(records.trial_ids(), tuple(numbers), pd.DataFrame(numbers))

    def together(self, block: Array, factor: Field) -> _Together:
        """Each level fills a run or a rectangle of its block. In a list that was sorted first, one always leads."""
        axes = list(self.roles)
        plots = self.places.assign(trial=self.trial, block=block, level=factor.text.codes).dropna().drop_duplicates()
        plots[axes] = plots.groupby("block")[axes].rank(method="dense")
        by_level = plots.groupby(["trial", "block", "level"])[axes]
        sizes = by_level.size()
        is_whole = (by_level.max() - by_level.min() + 1).prod(axis=1) == sizes
        by_block = sizes.groupby(["trial", "block"])
        orders = (sizes + 1).apply(gammaln).groupby(["trial", "block"]).sum() + gammaln(by_block.size() + 1)
        log_chances = (orders - gammaln(by_block.sum() + 1)).groupby("trial").sum()
        is_split = (is_whole.groupby("trial").mean() > _NEARLY_ALL) & (log_chances < 0)
        is_split &= ~plots.duplicated(["block", *axes]).groupby(plots["trial"]).any()
        trials = is_split.index[is_split]
        leading = plots[plots["trial"].isin(trials)].sort_values(axes).drop_duplicates("block")["level"]
        choices = gammaln(len(is_split) + 1) - gammaln(len(trials) + 1) - gammaln(len(is_split) - len(trials) + 1)
        chance = np.exp(min(log_chances[trials].sum() + choices, 0)) if leading.nunique() > 1 else 1.0
        return _Together(np.isin(self.trial, trials), chance)
