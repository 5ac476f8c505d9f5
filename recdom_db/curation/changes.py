"""The one context in which an archive is written, and the history that it leaves."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import pandas as pd

from recdom_db.analysis.trials.fitting import Fitted, fit_trait
from recdom_db.analysis.trials.traits import Trait, find_trait
from recdom_db.curation.loading import load_trait
from recdom_db.model.arrays import Array
from recdom_db.model.codes import Action
from recdom_db.model.experiment import Experiment
from recdom_db.store.experiment import read_experiment
from recdom_db.store.journal import Change
from recdom_db.store.schema import FITTED_TABLES
from recdom_db.store.session import Session


@dataclass(frozen=True)
class Refit:
    experiment: Experiment
    trials: Array
    traits: list[tuple[Trait, Fitted]]


@contextmanager
def change(session: Session, action: Action, refits: list[Refit] | None = None) -> Iterator[Change]:
    """Records the change, and refits the trials that it touched, so that a stored ANOVA is never stale.

    The fits are added to `refits`, for a caller that has a use for them.
    """
    record = Change(session, action.value)
    yield record
    if record.touched:
        touched = np.array(sorted(record.touched))
        owners = session.rows("trial", ["experiment_id"], id=touched)["experiment_id"].unique()
        for name in session.rows("experiment", ["name"], id=owners)["name"]:
            refit = _refit(record, read_experiment(session, name), touched)
            if refits is not None:
                refits.append(refit)
    record.close()


def _refit(record: Change, experiment: Experiment, touched: Array) -> Refit:
    ids = experiment.trials["id"].to_numpy()
    trials = np.flatnonzero(np.isin(ids, touched))
    for table in FITTED_TABLES:
        record.delete(table, record.session.rows(table, trial_id=ids[trials]))
    traits = [find_trait(experiment, name) for name in experiment.traits["name"]]
    data = [load_trait(record.session, experiment, trait, trials) for trait in traits]
    with record.session.flushing():
        fits = [fit_trait(each) for each in data]
        results = [(fitted.anova.trials, fitted.anova.terms, fitted.field_parameters) for fitted in fits]
    for trait, own in zip(traits, results, strict=True):
        for table, rows in zip(FITTED_TABLES, own, strict=True):
            keyed = rows.assign(trial_id=ids[rows["trial"].to_numpy(int)], trait_id=trait.id)
            record.insert(table, keyed.drop(columns="trial"))
    return Refit(experiment, trials, list(zip(traits, fits, strict=True)))


@dataclass(frozen=True)
class History:
    changes: pd.DataFrame
    """The latest first."""
    files: pd.DataFrame


def history(session: Session) -> History:
    changes = session.rows("change").sort_values("id", ascending=False).drop(columns="undone_by")
    files = session.rows("change_file").sort_values(["change_id", "seq"]).drop(columns="seq")
    names = {"id": "change", "change_id": "change", "made_at": "time", "made_by": "user", "undone_at": "undone"}
    return History(changes.rename(columns=names), files.rename(columns=names))
