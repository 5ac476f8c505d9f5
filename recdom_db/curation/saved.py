"""Saved analyses: a grouping with its settings, the program's version and a fingerprint of its data."""

import json
from dataclasses import dataclass

import numpy as np
import pandas as pd

from recdom_db.analysis.fingerprint import fingerprint, inputs_fingerprint, is_current
from recdom_db.analysis.study import Study
from recdom_db.curation.changes import change
from recdom_db.curation.loading import load_study, read_saved
from recdom_db.model.choices import Basis
from recdom_db.model.codes import Action, Verdict
from recdom_db.model.errors import RecdomError
from recdom_db.model.experiment import EVERYWHERE, SavedGrouping
from recdom_db.model.labels import domain_order
from recdom_db.model.messages import say
from recdom_db.model.options import AnalysisOptions
from recdom_db.model.release import VERSION
from recdom_db.store.experiment import find_experiment, read_experiment
from recdom_db.store.session import Session


def save(session: Session, study: Study, name: str, command: str, grouping: SavedGrouping) -> bool:
    """Returns whether it took the place of an analysis of that name, which `undo` would bring back."""
    experiment = study.experiment
    if not experiment.id:
        raise RecdomError(say("A grouping is saved with an experiment. Name one."))
    if name.strip() in ("", EVERYWHERE) or "," in name or ";" in name:
        raise RecdomError(
            say(
                '"{name}" would not serve with --groups. Choose a name other than all, with no comma or semicolon.',
                name=name,
            )
        )
    asked = {key: value for key, value in study.options.settings().items() if key not in ("save", "since")}
    settings = {**asked, "trait": study.trait.name, "seed": study.options.seed, "seasons": list(study.seasons)}
    row = {
        "experiment_id": experiment.id,
        "name": name,
        "command": command,
        "version": VERSION,
        "found": grouping.found,
        "settings": json.dumps(settings, ensure_ascii=False),
        "fingerprint": fingerprint(study),
        "inputs": inputs_fingerprint(study, command, study.options.contrast),
        "verdict": grouping.verdict and grouping.verdict.value,
        "error_ratio": grouping.error_ratio,
    }
    with change(session, Action.SAVE) as record:
        earlier = session.rows("grouping", experiment_id=experiment.id, name=name)
        record.delete("grouping_member", session.rows("grouping_member", grouping_id=earlier["id"]))
        record.update("grouping", earlier, **row)
        number = earlier["id"].iloc[0] if len(earlier) else record.create("grouping", pd.DataFrame([row]))[0]
        members = grouping.members.assign(grouping_id=number, seq=np.arange(len(grouping.members)))
        record.insert("grouping_member", members)
        if len(earlier):
            summary = say('"{name}" for {experiment}, in place of the earlier one.')
        else:
            summary = say('"{name}" for {experiment}.')
        record.summary = str(summary.given(name=name, experiment=experiment.name))
    return not earlier.empty


@dataclass(frozen=True)
class SavedEntry:
    experiment: str
    name: str
    command: str
    domains: str
    verdict: Verdict | None
    error_ratio: float
    is_current: bool
    saved: str
    version: str
    fingerprint: str
    settings: str


def saved(session: Session, experiment: str | None) -> list[SavedEntry]:
    scope = {"experiment_id": find_experiment(session, experiment)[0]} if experiment else {}
    experiments = session.rows("experiment").set_index("id")["name"]
    times = session.rows("change").set_index("id")["made_at"]
    entries = []
    for row in session.rows("grouping", **scope).sort_values("id").to_dict("records"):
        owner = experiments[row["experiment_id"]]
        domains = session.rows("grouping_member", ["domain"], grouping_id=row["id"])["domain"].dropna().unique()
        entry = SavedEntry(
            experiment=owner,
            name=row["name"],
            command=row["command"],
            domains=", ".join(domain_order(domains)),
            verdict=None if pd.isna(row["verdict"]) else Verdict(row["verdict"]),
            error_ratio=row["error_ratio"],
            is_current=_is_current(session, owner, row["name"]),
            saved=times[row["change_id"]],
            version=row["version"],
            fingerprint=row["fingerprint"],
            settings=row["settings"],
        )
        entries.append(entry)
    return entries


def _is_current(session: Session, experiment: str, name: str) -> bool:
    """Not if its trait, its season or its site is gone."""
    analysis = read_saved(session, read_experiment(session, experiment))[name]
    on = None if analysis.trait else Basis.ATTRIBUTES
    options = AnalysisOptions.of({"trait": analysis.trait or None, "on": on, **analysis.narrowing})
    try:
        return is_current(analysis, load_study(session, experiment, options, sites_alone=True))
    except RecdomError:
        return False
