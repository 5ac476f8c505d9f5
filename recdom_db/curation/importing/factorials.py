"""Keeps a factorial experiment alike from file to file, though the options that describe it may differ."""

import pandas as pd

from recdom_db.curation.importing.reconciling import Reconciler
from recdom_db.model.codes import SPLIT_DESIGNS
from recdom_db.model.dataset import Dataset
from recdom_db.model.errors import InputError
from recdom_db.model.messages import say
from recdom_db.model.units import conversion
from recdom_db.store.journal import Change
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


def store_factors(change: Change, data: Dataset, experiment: int) -> None:
    """Rates in another unit are refused: their treatments would have the same names as the stored ones."""
    known = change.session.rows("factor", experiment_id=experiment)
    for at, (name, stored) in enumerate(known[["name", "unit"]].to_numpy()):
        unit = data.factor_units.get(name)
        if unit and not stored:
            change.update("factor", known.iloc[[at]], unit=unit)
        elif unit and conversion(unit, stored) != 1:
            fault = say("The rates of {factor} are in {unit} here, and in {stored} in the archive. Convert them.")
            raise InputError([fault.given(factor=name, unit=unit, stored=stored)])
    new = [name for name in data.factors if name not in set(known["name"])]
    rows = pd.DataFrame({"name": new, "unit": [data.factor_units.get(name) for name in new]})
    change.insert("factor", rows.assign(position=len(known) + rows.index, experiment_id=experiment))
