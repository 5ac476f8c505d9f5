"""Stores the exclusions that a file lists."""

import pandas as pd

from recdom_db.curation.exclusions import TARGET
from recdom_db.curation.importing.reconciling import Reconciler
from recdom_db.curation.rows import within, without
from recdom_db.model.errors import InputError
from recdom_db.model.messages import say

_ANY = 0
"""Stands for an empty column, which matches everything. No id is zero."""


def store_exclusions(work: Reconciler, wanted: pd.DataFrame, experiment: int) -> None:
    """`wanted` has the columns of an exclusion. One that is stored for another reason is a conflict."""
    session = work.change.session
    stored = session.rows("exclusion", experiment_id=experiment)
    theirs = _keyed(stored)
    ours = _keyed(wanted.drop_duplicates([*TARGET, "reason"]))
    ours = without(ours, theirs, [*TARGET, "reason"])
    ours = ours.drop(_spelt_out(ours, theirs, session.rows("plot", trial_id=ours["trial_id"][ours["no"] != _ANY])))
    reworded = within(theirs, ours, TARGET)
    if len(reworded) and not work.replace:
        problem = say('Something that the file excludes is excluded in the archive for another reason: "{reason}".')
        cure = say("If the file is right, import it again with --replace.")
        raise InputError(problem.given(reason=reworded["reason"].iloc[0]), closing=[cure])
    work.remove("exclusion", stored.loc[reworded.index])
    new = wanted.loc[ours.index].assign(experiment_id=experiment)
    work.tally.added["exclusion"] += len(work.change.create("exclusion", new))


def _keyed(rules: pd.DataFrame) -> pd.DataFrame:
    return rules[TARGET].astype(float).fillna(_ANY).astype(int).assign(reason=rules["reason"])


def _spelt_out(ours: pd.DataFrame, stored: pd.DataFrame, plots: pd.DataFrame) -> pd.Index:
    """Those of ours that only repeat a wider stored one, as a reason typed beside each of a trial's plots does."""
    sown = ours[["trial_id", "no"]].merge(plots, how="left")["treatment_id"].set_axis(ours.index)
    ours = ours.assign(treatment_id=sown.fillna(ours["treatment_id"]).astype(int))
    repeats = ours.index[:0]
    for is_given, rules in stored.groupby([stored[name] != _ANY for name in TARGET]):
        columns = [name for name, given in zip(TARGET, is_given, strict=True) if given]
        repeats = repeats.union(within(ours, rules, [*columns, "reason"]).index)
    return repeats
