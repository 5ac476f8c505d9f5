"""Which factors lie on whole plots, strips and sub-plots: as the options say, or as the field itself shows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import gammaln

from recdom_db.intake import labels
from recdom_db.intake.context import ImportContext
from recdom_db.intake.fields import Field
from recdom_db.intake.records import Records
from recdom_db.intake.roles import matching
from recdom_db.model.arrays import Array
from recdom_db.model.errors import InputError
from recdom_db.model.layout import place_number
from recdom_db.model.messages import flag, listed, say
from recdom_db.model.options import ImportOptions

_SPLITS = ("whole_plot", "first_strip", "second_strip", "sub_plot")
_NEARLY_ALL = 0.9
_BY_CHANCE = 1e-4
"""A randomisation of single plots would keep a factor's levels together less often than this."""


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
    return records


def _on(records: Records, role: str, factors: Sequence[Field]) -> Records:
    levels = labels.combined([each.text for each in factors], labels.spaced)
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
    """A factor whose levels lie on neighbouring plots, in an order that changes from block to block, was sown so."""
    factors = [each for each in records.fields.values() if each.use == "factor"]
    if records.kind != "plots" or len(factors) < 2 or records.labels.keys() & set(_SPLITS) or not records.has_blocks:
        return records
    roles = ("row", "column") if "row" in records.labels else ("plot",)
    places = np.column_stack([_numbers(records.label(role)) for role in roles])
    if np.isnan(places).any():
        return records
    block = labels.group_ids(records.trial_ids(), records.ids("set", "rep", "block"))
    large = [each for each in factors if _lie_together(block, each, places)]
    if len(large) not in (1, 2):
        return records
    found = dict(zip(_SPLITS[:1] if len(large) == 1 else _SPLITS[1:3], large, strict=True))
    within = labels.group_ids(block, *(each.text for each in large))
    smaller = [each for each in factors if not any(each is other for other in large)]
    if middle := next((each for each in smaller if _lie_together(within, each, places)), None):
        found["sub_plot"] = middle
    for role, factor in found.items():
        records = _on(records, role, [factor])
    note = say(
        "Each level of {factors} lies on neighbouring plots in every block, so it is analysed as on whole plots or "
        "strips. If {places} does not give the order in the field, run `recdom undo`, and --ignore it.",
        factors=listed(each.header for each in found.values()),
        places=listed(f'"{records.headers[role]}"' for role in roles),
    )
    context.notes.append(note)
    return records


def _numbers(cells: labels.Labels) -> Array:
    return np.asarray(np.array([place_number(text) for text in cells.categories.tolist()])[cells.codes])


def _lie_together(block: Array, factor: Field, places: Array) -> bool:
    """Each level fills a run or a rectangle of its block. In a list that was sorted first, one level always leads."""
    axes = ["along", "across"][: places.shape[1]]
    plots = pd.DataFrame(places, columns=axes).assign(block=block, level=factor.text.codes).drop_duplicates()
    plots[axes] = plots.groupby("block")[axes].rank(method="dense")
    by_level = plots.groupby(["block", "level"])[axes]
    sizes = by_level.size()
    is_whole = (by_level.max() - by_level.min() + 1).prod(axis=1) == sizes
    leading = plots.sort_values(axes).drop_duplicates("block")["level"]
    by_block = sizes.groupby("block")
    log_chance = gammaln(sizes + 1).sum() + (gammaln(by_block.size() + 1) - gammaln(by_block.sum() + 1)).sum()
    return bool(is_whole.mean() > _NEARLY_ALL and leading.nunique() > 1 and log_chance < np.log(_BY_CHANCE))
