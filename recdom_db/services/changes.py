"""The one context in which an archive is written, and the history that it leaves."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.result import Result, Shown, Table
from recdom_db.services.anova_rows import anova_rows
from recdom_db.services.fitting import Fitted, Trait, find_trait, fit_trait, load_trait
from recdom_db.store.experiment import Experiment, read_experiment
from recdom_db.store.journal import Change, undo_latest
from recdom_db.store.session import Session


@dataclass(frozen=True)
class Refit:
    experiment: Experiment
    traits: list[tuple[Trait, Fitted]] = field(default_factory=list)


@contextmanager
def change(session: Session, action: str, refits: list[Refit] | None = None) -> Iterator[Change]:
    """Records the change, and refits the trials that it touched, so that a stored ANOVA is never stale.

    The fits are added to `refits`, for a caller that has a use for them.
    """
    record = Change(session, action)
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
    ids, refit = experiment.trials["id"].to_numpy(), Refit(experiment)
    trials = np.flatnonzero(np.isin(ids, touched))
    for table in ("anova", "anova_term"):
        record.delete(table, record.session.rows(table, trial_id=ids[trials]))
    for name in experiment.traits["name"]:
        trait = find_trait(experiment, name)
        fitted = fit_trait(load_trait(record.session, experiment, trait, trials))
        for table, rows in zip(("anova", "anova_term"), anova_rows(fitted), strict=True):
            record.insert(
                table, rows.assign(trial_id=ids[rows["trial"].to_numpy(int)], trait_id=trait.id).drop(columns="trial")
            )
        refit.traits.append((trait, fitted))
    return refit


def history(session: Session) -> Result:
    changes = session.rows("change").sort_values("id", ascending=False)
    files = session.rows("change_file").sort_values(["change_id", "seq"])
    names = {"id": "change", "made_at": "time", "made_by": "user", "undone_at": "undone"}
    return Result(
        {
            "changes": Table("Changes, the latest first", changes.rename(columns=names).drop(columns="undone_by")),
            "files": Table(
                "Imported files", files.rename(columns={"change_id": "change"}).drop(columns="seq"), Shown.IN_FILES
            ),
        }
    )


def undo(session: Session) -> Result:
    action, summary = undo_latest(session)
    return Result(summary=[f"Undid the {action}: {summary}"])
