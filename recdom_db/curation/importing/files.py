"""Imports files: all of them, or nothing."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from recdom_db.analysis.checks.suspects import DataCheck
from recdom_db.curation.changes import change
from recdom_db.curation.importing.reconciling import Reconciler, Tally
from recdom_db.curation.importing.storing import Storing
from recdom_db.intake.identities import Alias
from recdom_db.intake.reader import Intake, Known, read_files, with_columns_shown
from recdom_db.model import counts
from recdom_db.model.codes import Action
from recdom_db.model.dataset import Account
from recdom_db.model.errors import InputError
from recdom_db.model.messages import Phrase, joined, listed, plural, say
from recdom_db.model.options import ImportOptions
from recdom_db.store.database import Database
from recdom_db.store.session import Session


@dataclass(frozen=True)
class Imported:
    summary: Phrase | None
    """As the history has it; None if the archive already held it all."""
    columns: dict[str, str]
    """How each was taken."""
    account: Account
    tally: Tally
    checks: list[DataCheck]
    notes: list[Phrase]


def import_files(database: Database, sources: Sequence[Path | pd.DataFrame], options: ImportOptions) -> Imported:
    exists = database.exists()
    known = Known()
    if exists:
        with database.session() as session:
            known = _known(session)
    try:
        intake = read_files(sources, options, known)
        with TemporaryDirectory() as scratch:
            target = Database(Path(scratch, "dry-run.db")) if options.dry_run and not exists else database
            with with_columns_shown(intake.columns), target.session(write=True, create=True) as session:
                imported = _store(session, intake, options.replace)
                if options.dry_run:
                    session.discard()
    except InputError as error:
        raise InputError(error.faults, error.total, [*error.closing, say("Nothing was imported.")]) from None
    return imported


def _known(session: Session) -> Known:
    experiments = session.rows("experiment").set_index("id")["name"].to_dict()
    traits = session.rows("trait").groupby("experiment_id")["name"]

    def aliases(table: str, **scope: int) -> dict[str, Alias]:
        stored = session.rows(f"{table}_alias", **scope)
        names = session.rows(table, id=stored[f"{table}_id"]).set_index("id")["name"]
        merges = session.rows("change", ["id"], action=Action.MERGE.value)["id"]
        found = map(Alias, stored[f"{table}_id"].map(names), stored["change_id"].isin(merges))
        return dict(zip(stored["alias"], found, strict=True))

    with_aliases = session.rows("treatment_alias", ["experiment_id"])["experiment_id"].unique()
    return Known(
        {experiments[number]: {name.casefold() for name in names} for number, names in traits},
        aliases("site"),
        {experiments[number]: aliases("treatment", experiment_id=number) for number in with_aliases},
    )


def _store(session: Session, intake: Intake, replace: bool) -> Imported:
    checks: list[DataCheck] = []
    with change(session, Action.IMPORT, checks) as record:
        work = Reconciler(record, replace)
        for dataset in intake.datasets:
            Storing(dataset, work).store()
        work.stop_if_conflicts()
        if work.kept:
            note = plural(
                "These trials have {count} stored value that the file lacks. It stays; --replace would remove it.",
                "These trials have {count} stored values that the file lacks. They stay; --replace would remove them.",
                work.kept,
            )
            work.notes.append(note)
        record.record_files(intake.files)
        summary = _summary(intake, work.tally)
        record.summary = str(summary)
    return Imported(
        summary if record.written else None,
        intake.columns,
        intake.account,
        work.tally,
        checks,
        [*intake.notes, *work.notes],
    )


def _summary(intake: Intake, tally: Tally) -> Phrase:
    files = listed(name for name, _ in intake.files)
    experiments = list(dict.fromkeys(each.experiment for each in intake.datasets if each.experiment))
    deeds = [
        (say("{rows} added"), tally.added),
        (say("{rows} replaced"), tally.replaced),
        (say("{rows} removed"), tally.removed),
    ]
    done = [deed.given(rows=listed(rows, 12)) for deed, by_table in deeds if (rows := _counted(by_table))]
    changes = joined(done, "; ") if done else say("labels and marks updated")
    if not experiments:
        return say("{files}: {changes}.", files=files, changes=changes)
    return say("{files} into {experiments}: {changes}.", files=files, experiments=listed(experiments), changes=changes)


def _counted(rows: Counter[str]) -> list[Phrase]:
    # Values are worth counting only where they are not simply the plots over again.
    values = 0 if rows["observation"] == rows["plot"] else rows["observation"]
    every = [
        counts.sites(rows["site"]),
        counts.trials(rows["trial"]),
        counts.treatments(rows["treatment"]),
        counts.plots(rows["plot"]),
        plural("{count} value", "{count} values", values),
        plural("{count} sample", "{count} samples", rows["sample"]),
        plural("{count} mean", "{count} means", rows["reported_mean"]),
        plural("{count} effect", "{count} effects", rows["reported_effect"]),
        plural("{count} error mean square", "{count} error mean squares", rows["reported_error"]),
        plural("{count} site attribute", "{count} site attributes", rows["site_attribute"]),
        plural("{count} trial attribute", "{count} trial attributes", rows["trial_attribute"]),
        plural("{count} treatment attribute", "{count} treatment attributes", rows["treatment_attribute"]),
        plural("{count} exclusion", "{count} exclusions", rows["exclusion"]),
    ]
    return [each for each in every if each.count]
