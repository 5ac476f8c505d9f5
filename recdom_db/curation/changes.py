"""The one context in which an archive is written, and the history that it leaves."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from recdom_db.analysis.checks.suspects import DataCheck, Suspect
from recdom_db.analysis.trials.fitting import fit_trait
from recdom_db.analysis.trials.traits import Trait, TraitData, find_trait
from recdom_db.curation.checking import Background, data_check
from recdom_db.curation.loading import load_trait
from recdom_db.model.arrays import Array
from recdom_db.model.codes import Action
from recdom_db.model.cores import beside
from recdom_db.model.experiment import Experiment
from recdom_db.store.experiment import read_experiment
from recdom_db.store.journal import Change
from recdom_db.store.schema import FITTED_TABLES
from recdom_db.store.session import Session

_SECONDS_A_PLOT = 1e-6
"""About what it takes to fit and check one."""


@contextmanager
def change(session: Session, action: Action, checks: list[DataCheck] | None = None) -> Iterator[Change]:
    """Records the change, and refits the trials that it touched, so that a stored ANOVA is never stale.

    If `checks` is given, those trials are checked too, and each experiment's findings are added to it.
    """
    record = Change(session, action.value)
    yield record
    if record.touched:
        touched = np.array(sorted(record.touched))
        owners = session.rows("trial", ["experiment_id"], id=touched)["experiment_id"].unique()
        for name in session.rows("experiment", ["name"], id=owners)["name"]:
            _refit(record, read_experiment(session, name), touched, checks)
    record.close()


def _refit(record: Change, experiment: Experiment, touched: Array, checks: list[DataCheck] | None) -> None:
    session = record.session
    ids = experiment.trials["id"].to_numpy()
    trials = np.flatnonzero(np.isin(ids, touched))
    for table in FITTED_TABLES:
        record.delete(table, session.rows(table, trial_id=ids[trials]))
    traits = [find_trait(experiment, name) for name in experiment.traits["name"]]
    data = [load_trait(session, experiment, trait, trials) for trait in traits]
    background = None if checks is None else Background.read(session, experiment, traits)
    # A field's fit is slow, and stays in this process so that its progress can be seen.
    plots = 0 if any("field_row" in each.plots for each in data) else sum(len(each.plots) for each in data)
    results, suspects = beside(partial(_fitted, traits, data, background), session.flush, plots * _SECONDS_A_PLOT)
    for trait, own in zip(traits, results, strict=True):
        for table, rows in zip(FITTED_TABLES, own, strict=True):
            keyed = rows.assign(trial_id=ids[rows["trial"].to_numpy(int)], trait_id=trait.id)
            record.insert(table, keyed.drop(columns="trial"))
    if checks is not None:
        checks.append(data_check(session, experiment, trials, suspects))


def _fitted(
    traits: Sequence[Trait], data: Sequence[TraitData], background: Background | None
) -> tuple[list[tuple[pd.DataFrame, ...]], list[Suspect]]:
    """Each trait's rows for the fitted tables, and what is suspect."""
    fits = [fit_trait(each) for each in data]
    suspects = background.suspects(list(zip(traits, fits, strict=True))) if background else []
    return [(each.anova.trials, each.anova.terms, each.field_parameters) for each in fits], suspects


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
