"""Imports files: all of them, or nothing."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from recdom_db.intake.reader import Intake, Known, read_files
from recdom_db.model.errors import InputError
from recdom_db.model.options import ImportOptions
from recdom_db.model.result import Result, Shown, Table, stacked
from recdom_db.model.wording import command, count, listing
from recdom_db.services.changes import Refit, change
from recdom_db.services.checking import FINDING_COLUMNS, findings, kinds_in_brief
from recdom_db.services.reconciling import Reconciler
from recdom_db.services.storing import Storing
from recdom_db.store.database import Database
from recdom_db.store.session import Session

_NOUNS = {
    "site": "site",
    "trial": "trial",
    "treatment": "treatment",
    "plot": "plot",
    "observation": "value",
    "reported_mean": "mean",
    "reported_effect": "effect",
    "reported_error": "error mean square",
    "site_attribute": "site attribute",
    "trial_attribute": "trial attribute",
    "treatment_attribute": "treatment attribute",
    "exclusion": "exclusion",
}


def import_files(database: Database, paths: Sequence[Path], options: ImportOptions) -> Result:
    exists, known = database.exists(), Known()
    if exists:
        with database.session() as session:
            known = _known(session)
    try:
        intake = read_files(paths, options, known)
        with TemporaryDirectory() as scratch:
            target = Database(Path(scratch, "dry-run.db")) if options.dry_run and not exists else database
            with target.session(write=True, create=True) as session:
                result = _store(session, intake, options)
                if options.dry_run:
                    session.discard()
    except InputError as error:
        raise InputError(error.faults, error.total, f"{error.closing or ''} Nothing was imported.".strip()) from None
    return result


def _known(session: Session) -> Known:
    experiments = session.rows("experiment").set_index("id")["name"]
    traits = session.rows("trait").groupby("experiment_id")["name"]

    def aliases(table: str, **scope: int) -> dict[str, str]:
        stored = session.rows(f"{table}_alias", **scope)
        names = session.rows(table, id=stored[f"{table}_id"]).set_index("id")["name"]
        return dict(zip(stored["alias"], stored[f"{table}_id"].map(names), strict=True))

    with_aliases = session.rows("treatment_alias", ["experiment_id"])["experiment_id"].unique()
    return Known(
        {experiments[number]: {name.casefold() for name in names} for number, names in traits},
        aliases("site"),
        {experiments[number]: aliases("treatment", experiment_id=number) for number in with_aliases},
    )


def _store(session: Session, intake: Intake, options: ImportOptions) -> Result:
    refits: list[Refit] = []
    experiments = list(dict.fromkeys(each.experiment for each in intake.datasets if each.experiment))
    with change(session, "import", refits) as record:
        work = Reconciler(record, options.replace)
        for dataset in intake.datasets:
            Storing(dataset, work).store()
        work.stop_if_conflicts()
        record.record_files(intake.files)
        done = _what_was_done(work) or ("labels and marks updated" if record.written else "")
        record.summary = (
            f"{listing(name for name, _ in intake.files)}{' into ' * bool(experiments)}{listing(experiments)}: {done}."
        )
    opening = "Would import" if options.dry_run else "Imported"
    sentences = [f"{opening} {record.summary}" if done else "The archive already holds all of this; nothing changed."]
    found = [
        findings(session, refit.experiment, refit.traits).assign(experiment=refit.experiment.name) for refit in refits
    ]
    for refit, own in zip(refits, found, strict=True):
        if len(own):
            sentences.append(f"Worth a look: {kinds_in_brief(own)}. See: {command('check', refit.experiment.name)}")
    tallies = {"added": work.added, "replaced": work.replaced, "removed": work.removed, "unchanged": work.unchanged}
    changes = pd.DataFrame(
        [
            {"what": f"{noun}s", **{name: tally[table] for name, tally in tallies.items()}}
            for table, noun in _NOUNS.items()
        ]
    )
    taken = pd.DataFrame(intake.columns.items(), columns=["column", "taken_as"])
    return Result(
        {
            "columns": Table(
                "How the columns were taken",
                taken.groupby("taken_as", sort=False)["column"].agg(", ".join).reset_index(),
            ),
            "changes": Table(
                "Changes",
                changes[changes[list(tallies)].any(axis=1)],
                Shown.ALWAYS if options.dry_run else Shown.IN_FILES,
            ),
            "findings": Table("Suspect data", stacked(found, ["experiment", *FINDING_COLUMNS]), Shown.IN_FILES),
        },
        sentences,
        [*dict.fromkeys(map(str, intake.notes)), *work.notes],
        options.settings(),
    )


def _what_was_done(work: Reconciler) -> str:
    done = []
    for verb, tally in (("added", work.added), ("replaced", work.replaced), ("removed", work.removed)):
        # Values are worth counting only where they are not simply the plots over again.
        shown = [
            table for table in _NOUNS if tally[table] and not (table == "observation" and tally[table] == tally["plot"])
        ]
        if shown:
            done.append(f"{listing((count(tally[table], _NOUNS[table]) for table in shown), 12)} {verb}")
    return "; ".join(done)
