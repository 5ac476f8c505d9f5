"""Gives each of a file's plots its number in its trial: the stored plot's, or a new one."""

import numpy as np
import pandas as pd

from recdom_db.model.arrays import Array
from recdom_db.model.dataset import PLOT_LABELS
from recdom_db.services.reconciling import Reconciler
from recdom_db.store.experiment import ranks


def store_plots(work: Reconciler, plots: pd.DataFrame, observations: pd.DataFrame) -> Array:
    """`plots` has trial_id and treatment_id, and `observations` has plot, trait_id and value. Returns the numbers."""
    stored = work.change.session.rows("plot", trial_id=plots["trial_id"].unique())
    numbers, last = np.zeros(len(plots), np.int64), np.zeros(len(plots), np.int64)
    if len(stored):
        known = plots[plots["trial_id"].isin(stored["trial_id"])].astype(dict.fromkeys(PLOT_LABELS, object))
        at = _matches(work, known, stored.fillna(dict.fromkeys(PLOT_LABELS, "")), observations)
        numbers[known.index[at >= 0]] = stored["no"].to_numpy()[at[at >= 0]]
        last[known.index] = known["trial_id"].map(stored.groupby("trial_id")["no"].max())
        _correct(work, known[at >= 0], stored.iloc[at[at >= 0]])
        _drop_superseded(work, known[at < 0], stored.drop(index=at[at >= 0]))
    new = np.flatnonzero(numbers == 0)
    order = [ranks(plots[name]) for name in ("treatment", "label", "block", "rep")]
    new = (
        new[np.lexsort([key[new] for key in (*order, plots["trial_id"].to_numpy()) if key.any()])] if len(new) else new
    )
    fresh = plots.iloc[new]
    numbers[new] = last[new] + fresh.groupby("trial_id").cumcount().to_numpy() + 1
    labels = {name: or_none(fresh[name]) for name in PLOT_LABELS}
    work.change.insert("plot", fresh[["trial_id", "treatment_id"]].assign(no=numbers[new], **labels))
    work.added["plot"] += len(new)
    return numbers


def or_none(labels: pd.Series) -> pd.Series:
    return labels.where(labels != "")


def _where(plots: pd.DataFrame) -> pd.Series:
    """A block is the same block whether its column was headed rep or block."""
    rep, block = plots["rep"], plots["block"]
    return rep.where((block == "") | (block == rep), (rep + " " + block).str.strip())


def _matches(work: Reconciler, ours: pd.DataFrame, theirs: pd.DataFrame, observations: pd.DataFrame) -> Array:
    """For each of our plots, its position among the stored ones, or −1.

    Plots go by label where both have one. Unlabelled repeats of a treatment go by their values where those agree,
    so that the order of the rows does not matter, and otherwise in order.
    """
    ours, theirs = (side.assign(where=_where(side), value=np.nan) for side in (ours, theirs))
    cell = ["trial_id", "where", "treatment_id"]
    if theirs.duplicated(cell).any():
        stored = work.change.session.rows("observation", trial_id=theirs["trial_id"].unique())
        trait = next(iter(set(stored["trait_id"]) & set(observations["trait_id"])), 0)
        ours["value"] = observations[observations["trait_id"] == trait].set_index("plot")["value"]
        theirs["value"] = theirs[["trial_id", "no"]].merge(stored[stored["trait_id"] == trait], how="left")["value"]
    found = pd.Series(-1, index=ours.index)
    by_label = ours["trial_id"].isin(
        set(ours["trial_id"][ours["label"] != ""]) & set(theirs["trial_id"][theirs["label"] != ""])
    )
    for keys, among in (
        (["trial_id", "label"], ours["label"] != ""),
        ([*cell, "value"], ~by_label),
        (cell, ~by_label | (ours["label"] == "")),
    ):
        sides = ours[among & (found < 0)], theirs.drop(index=found[found >= 0])
        left, right = (side[keys].assign(turn=side.groupby(keys, dropna=False).cumcount()) for side in sides)
        found[left.index] = left.merge(right.reset_index(), how="left")["index"].fillna(-1).to_numpy(int)
    return np.asarray(found)


def _correct(work: Reconciler, ours: pd.DataFrame, theirs: pd.DataFrame) -> None:
    """What the stored plot lacks is filled in. What it has otherwise is a conflict."""
    ours, filled = ours.reset_index(drop=True), theirs.fillna(dict.fromkeys(PLOT_LABELS, "")).reset_index(drop=True)
    sides = [side.assign(where=_where(side))[["where", "whole_plot", "label"]] for side in (ours, filled)]
    differs = (sides[0] != sides[1]) & (sides[0] != "")
    wrong = (differs & (sides[1] != "")).any(axis=1) | (ours["treatment_id"] != filled["treatment_id"])
    if wrong.any() and not work.replace:
        text = "this plot has another treatment, block or whole plot in the archive."
        work.conflict(ours["row"].to_numpy(), wrong.to_numpy(), lambda _: text)
        return
    changed = (wrong | differs.any(axis=1)).to_numpy()
    taken = {name: differs["where" if name in ("rep", "block") else name] for name in PLOT_LABELS}
    labels = {name: or_none(ours[name].where(taken[name], filled[name])).to_numpy()[changed] for name in PLOT_LABELS}
    work.change.update("plot", theirs[changed], treatment_id=ours["treatment_id"].to_numpy()[changed], **labels)
    work.replaced["plot"] += int(changed.sum())
    work.unchanged["plot"] += int((~changed).sum())


def _drop_superseded(work: Reconciler, new: pd.DataFrame, unmatched: pd.DataFrame) -> None:
    """New plots, in a trial whose stored plots the file lacks, are most likely those same plots under other labels."""
    unmatched = unmatched[unmatched["trial_id"].isin(new["trial_id"])]
    if not work.replace:
        wrong = (new["trial_id"].isin(unmatched["trial_id"]) & ~new["trial_id"].duplicated()).to_numpy()
        text = (
            "this plot is new to its trial, whose stored plots are not all in the file. To add plots, import the whole "
            "trial; for a second sowing, add a trial column. --replace would remove the plots that the file lacks."
        )
        work.conflict(new["row"].to_numpy(), wrong, lambda _: text)
    elif len(unmatched):
        for table in ("exclusion", "observation", "plot"):
            stored = work.change.session.rows(table, trial_id=unmatched["trial_id"].unique())
            gone = (
                stored[stored["no"].notna()].astype({"trial_id": int, "no": int}).merge(unmatched[["trial_id", "no"]])
            )
            work.change.delete(table, gone)
            work.removed[table] += len(gone)
