"""`import`."""

import pandas as pd

from recdom_db.curation.importing.files import Imported
from recdom_db.curation.importing.reconciling import Tally
from recdom_db.model.dataset import Account, PassedOver
from recdom_db.model.messages import Message, command, say
from recdom_db.model.options import ImportOptions
from recdom_db.views.checks import FINDING_COLUMNS, finding_rows, kinds_in_brief
from recdom_db.views.frames import frame, stacked
from recdom_db.views.result import Result, Shown, Table

_ROWS = {
    "site": say("sites"),
    "trial": say("trials"),
    "treatment": say("treatments"),
    "plot": say("plots"),
    "observation": say("values"),
    "sample": say("samples"),
    "reported_mean": say("means"),
    "reported_effect": say("effects"),
    "reported_error": say("error mean squares"),
    "site_attribute": say("site attributes"),
    "trial_attribute": say("trial attributes"),
    "treatment_attribute": say("treatment attributes"),
    "exclusion": say("exclusions"),
}


def import_result(imported: Imported, options: ImportOptions) -> Result:
    if imported.summary is None:
        sentences = [say("The archive already holds all of this; nothing changed.")]
    elif options.dry_run:
        sentences = [say("Would import {entry}", entry=imported.summary)]
    else:
        sentences = [say("Imported {entry}", entry=imported.summary)]
    for check in (check for check in imported.checks if check.suspects):
        see = command("check", check.experiment.name)
        sentences.append(say("Worth a look: {kinds}. See: {command}", kinds=kinds_in_brief(check), command=see))
    sentences.append(_account_sentence(imported.account))
    taken = pd.DataFrame(imported.columns.items(), columns=["column", "taken_as"])
    by_role = taken.groupby("taken_as", sort=False)["column"].agg(", ".join).reset_index()
    tables = {
        "columns": Table(say("How the columns were taken"), by_role),
        "passed_over": Table(say("Cells that were passed over"), _passed_over(imported.account)),
        "changes": Table(say("Changes"), _changes(imported.tally), Shown.ALWAYS if options.dry_run else Shown.IN_FILES),
        "findings": Table(say("Suspect data"), lambda: _findings(imported), Shown.IN_FILES),
    }
    return Result(tables, sentences, imported.notes, options.settings())


def _account_sentence(account: Account) -> Message:
    passed = sum(each.cells for each in account.passed_over)
    if not passed:
        return say("All {cells} filled cells were taken.", cells=account.taken)
    return say(
        "Of {cells} filled cells, {taken} were taken and {passed} passed over.",
        cells=account.taken + passed,
        taken=account.taken,
        passed=passed,
    )


def _passed_over(account: Account) -> pd.DataFrame:
    by_reason: dict[str, list[PassedOver]] = {}
    for each in account.passed_over:
        by_reason.setdefault(str(each.reason), []).append(each)
    rows = (
        [
            own[0].reason,
            ", ".join(dict.fromkeys(each.what for each in own if each.what)),
            sum(each.cells for each in own),
        ]
        for own in by_reason.values()
    )
    return frame(["reason", "in", "cells"], rows)


def _changes(tally: Tally) -> pd.DataFrame:
    counted = {table: [by_table[table] for by_table in vars(tally).values()] for table in _ROWS}
    return frame(["what", *vars(tally)], ([_ROWS[table], *own] for table, own in counted.items() if any(own)))


def _findings(imported: Imported) -> pd.DataFrame:
    columns = ["experiment", *FINDING_COLUMNS]
    frames = (finding_rows(check).assign(experiment=check.experiment.name)[columns] for check in imported.checks)
    return stacked(frames, columns)
