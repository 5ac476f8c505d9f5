"""Keeps a factorial experiment alike from file to file, though the options that describe it may differ."""

import pandas as pd

from recdom_db.curation.importing.reconciling import Reconciler
from recdom_db.model.codes import SPLIT_DESIGNS
from recdom_db.model.dataset import Dataset
from recdom_db.model.messages import say
from recdom_db.store.session import Session


def stored_names(session: Session, data: Dataset, names: list[str], experiment: int) -> dict[str, str]:
    """For each of the file's treatments. N 60 / V1 is the stored V1 / N 60, if it has its levels."""
    found = dict(zip(names, names, strict=True))
    if len(data.factors) < 2:
        return found
    stored = session.rows("treatment", experiment_id=experiment).set_index("id")["name"]
    held = session.rows("treatment_attribute", treatment_id=stored.index)

    def identities(levels: pd.DataFrame) -> dict[str, tuple[object, ...]]:
        by_treatment = levels[levels["name"].isin(data.factors)].groupby("treatment", observed=True)
        return {
            str(name): (*sorted(str(name).split(" / ")), *sorted(zip(own["name"], own["value"], strict=True)))
            for name, own in by_treatment
        }

    held = held.assign(treatment=held["treatment_id"].map(stored))
    known = {identity: name for name, identity in identities(held[~held["treatment"].isin(names)]).items()}
    new = data.treatment_attributes[~data.treatment_attributes["treatment"].isin(stored)]
    return found | {name: known[own] for name, own in identities(new).items() if own in known} if known else found


def note_forgotten_splits(work: Reconciler, plots: pd.DataFrame, traits: list[int]) -> None:
    """It is easy to forget, with next season's file, the option that the first one had."""
    if plots.empty or (plots[["whole_plot", "first_strip"]] != "").any(axis=None):
        return
    if work.change.session.rows("anova", ["design"], trait_id=traits)["design"].isin(SPLIT_DESIGNS).any():
        note = say(
            "Other trials of this experiment are split or strip plots, and these are taken as not. If they are, "
            "import the file again with --whole-plot or --strip."
        )
        work.notes.append(note)
