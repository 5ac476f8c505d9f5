"""Gives each of a file's plots its number in its trial: the stored plot's, or a new one."""

import numpy as np
import pandas as pd

from recdom_db.curation.importing.reconciling import Place, Reconciler
from recdom_db.curation.rows import within, without
from recdom_db.model.arrays import Array
from recdom_db.model.dataset import PLOT_LABELS
from recdom_db.model.errors import InputError
from recdom_db.model.messages import listed, say
from recdom_db.model.ranks import ranks

_CELL = ["trial_id", "where", "treatment_id"]
_FINER = ["subtrial", "field_row", "field_column"]
_COMPARED = ["where", *(name for name in PLOT_LABELS if name not in ("rep", "block"))]
_NO_LABELS = dict.fromkeys(PLOT_LABELS, "")


def store_plots(work: Reconciler, plots: pd.DataFrame, observations: pd.DataFrame, place: Place) -> Array:
    """`plots` has trial_id and treatment_id, and `observations` has plot, trial_id, trait_id and value.

    Returns the numbers.
    """
    stored = work.change.session.rows("plot", trial_id=plots["trial_id"].unique())
    numbers, last_stored = np.zeros((2, len(plots)), np.int64)
    if len(stored):
        known = plots[plots["trial_id"].isin(stored["trial_id"])].astype(dict.fromkeys(PLOT_LABELS, object))
        at = _matches(work, known, stored.fillna(_NO_LABELS), observations)
        is_matched = at >= 0
        numbers[known.index[is_matched]] = stored["no"].to_numpy()[at[is_matched]]
        last_stored[known.index] = known["trial_id"].map(stored.groupby("trial_id")["no"].max())
        _correct(work, known[is_matched], stored.iloc[at[is_matched]], observations, place)
        _check_none_are_superseded(work, known[~is_matched], stored.drop(at[is_matched]), place)
    new = _in_field_order(plots, np.flatnonzero(numbers == 0))
    fresh = plots.iloc[new]
    trial_ids = fresh["trial_id"].to_numpy()
    numbers[new] = last_stored[new] + np.arange(len(new)) - np.searchsorted(trial_ids, trial_ids) + 1
    labels = {name: or_none(fresh[name]) for name in PLOT_LABELS if (fresh[name] != "").any()}
    work.change.insert("plot", fresh[["trial_id", "treatment_id"]].assign(no=numbers[new], **labels))
    work.tally.added["plot"] += len(new)
    return np.asarray(numbers)


def or_none(labels: pd.Series) -> pd.Series:
    return labels.where(labels != "")


def _in_field_order(plots: pd.DataFrame, rows: Array) -> Array:
    if not len(rows):
        return rows
    names = ("treatment", "field_column", "field_row", "label", "block", "rep", "subtrial")
    keys = [*(ranks(plots[name]) for name in names if plots[name].nunique() > 1), plots["trial_id"].to_numpy()]
    return np.asarray(rows[np.lexsort([key[rows] for key in keys if key.any()])])


def _with_where(plots: pd.DataFrame) -> pd.DataFrame:
    """A block is the same block whether its column was headed rep or block."""
    rep = plots["rep"]
    block = plots["block"]
    return plots.assign(where=rep.where((block == "") | (block == rep), (rep + " " + block).str.strip()))


def _matches(work: Reconciler, ours: pd.DataFrame, theirs: pd.DataFrame, observations: pd.DataFrame) -> Array:
    """For each of our plots, its position among the stored ones, or −1.

    Plots go by label where both have one. Unlabelled repeats of a treatment go by their set and place, else by their
    values where those agree, so that the order of the rows does not matter, and otherwise in order.
    """
    ours = _with_where(ours).assign(value=np.nan)
    theirs = _with_where(theirs).assign(value=np.nan)
    if theirs.duplicated(_CELL).any():
        stored = work.change.session.rows("observation", trial_id=theirs["trial_id"].unique())
        trait = next(iter(set(stored["trait_id"]) & set(observations["trait_id"])), 0)
        ours["value"] = observations[observations["trait_id"] == trait].set_index("plot")["value"]
        theirs["value"] = theirs[["trial_id", "no"]].merge(stored[stored["trait_id"] == trait], how="left")["value"]
    has_label = ours["label"] != ""
    by_label = ours["trial_id"].isin(set(ours["trial_id"][has_label]) & set(theirs["trial_id"][theirs["label"] != ""]))
    attempts = [(["trial_id", "label"], has_label)]
    if any((theirs[name] != "").any() for name in _FINER):
        attempts.append(([*_CELL, *_FINER], ~by_label & (ours[_FINER] != "").any(axis=1)))
    attempts += [([*_CELL, "value"], ~by_label), (_CELL, ~by_label | ~has_label)]
    found = pd.Series(-1, index=ours.index)
    for keys, among in attempts:
        left = _in_turn(ours[among & (found < 0)], keys)
        right = _in_turn(theirs.drop(found[found >= 0]), keys)
        found[left.index] = left.merge(right.reset_index(), how="left")["index"].fillna(-1).to_numpy(int)
    return found.to_numpy()


def _in_turn(plots: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    return plots[keys].assign(turn=plots.groupby(keys, dropna=False).cumcount())


def _correct(
    work: Reconciler, ours: pd.DataFrame, theirs: pd.DataFrame, observations: pd.DataFrame, place: Place
) -> None:
    """What the stored plot lacks is filled in. What it has otherwise is a conflict."""
    ours = ours.reset_index(drop=True)
    filled = theirs.fillna(_NO_LABELS).reset_index(drop=True)
    given = _with_where(ours)[_COMPARED]
    held = _with_where(filled)[_COMPARED]
    differs = (given != held) & (given != "")
    is_wrong = (differs & (held != "")).any(axis=1) | (ours["treatment_id"] != filled["treatment_id"])
    if is_wrong.any() and not work.replace:
        fault = say("{place}: this plot has another treatment, block or place in the archive.")
        work.conflict(is_wrong.to_numpy(), lambda at: fault.given(place=place(ours["row"].iloc[at])))
        return
    if is_wrong.any():
        _check_no_other_trait_moves(work, filled.assign(row=ours["row"])[is_wrong], observations, place)
    changed = (is_wrong | differs.any(axis=1)).to_numpy()
    taken = {name: differs["where" if name in ("rep", "block") else name] for name in PLOT_LABELS}
    labels = {name: or_none(ours[name].where(taken[name], filled[name])).to_numpy()[changed] for name in PLOT_LABELS}
    work.change.update("plot", theirs[changed], treatment_id=ours["treatment_id"].to_numpy()[changed], **labels)
    work.tally.replaced["plot"] += int(changed.sum())
    work.tally.unchanged["plot"] += int((~changed).sum())


def _check_no_other_trait_moves(
    work: Reconciler, plots: pd.DataFrame, observations: pd.DataFrame, place: Place
) -> None:
    """A slip in a file of heights would otherwise hand a plot's yield to another treatment."""
    session = work.change.session
    stored = session.rows("observation", trial_id=plots["trial_id"].unique()).dropna(subset="value")
    others = plots.merge(without(stored, observations, ["trial_id", "trait_id"]), on=["trial_id", "no"])
    if len(others):
        problem = say(
            "{place}: this plot has another treatment, block or place in the archive, and {traits} too, which the "
            "file lacks. If the file is right, correct the plot in a file with all its traits, as `recdom "
            "export` writes.",
            place=place(others["row"].iloc[0]),
            traits=listed(session.rows("trait", id=others["trait_id"].unique())["name"]),
        )
        raise InputError(problem)


def _check_none_are_superseded(work: Reconciler, new: pd.DataFrame, unmatched: pd.DataFrame, place: Place) -> None:
    """New plots, in a trial whose stored plots the file lacks, are most likely those same plots under other labels."""
    is_first = new["trial_id"].isin(unmatched["trial_id"]) & ~new["trial_id"].duplicated()
    fault = say(
        "{place}: this plot is new to its trial, whose stored plots are not all in the file. To add plots, import "
        "the whole trial; for a second sowing, add a trial column. --replace would remove the file's traits from the "
        "plots that it lacks."
    )
    if not work.replace:
        work.conflict(is_first.to_numpy(), lambda at: fault.given(place=place(new["row"].iloc[at])))


def drop_emptied_plots(work: Reconciler, in_file: pd.DataFrame) -> None:
    """Those of these trials that the file lacks, and that have no value left. `in_file` has trial_id and no."""
    keys = ["trial_id", "no"]
    trials = in_file["trial_id"].unique()
    session = work.change.session
    lacking = without(session.rows("plot", trial_id=trials), in_file, keys)
    if len(lacking):
        emptied = without(lacking, session.rows("observation", keys, trial_id=trials), keys)
        work.remove("exclusion", within(session.rows("exclusion", trial_id=trials), emptied, keys))
        work.remove("plot", emptied)
