"""Saved analyses: a grouping with its settings, the program's version and a fingerprint of its data."""

import hashlib
import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from recdom_db.model.errors import RecdomError
from recdom_db.model.options import DataOptions
from recdom_db.model.release import VERSION
from recdom_db.model.result import Result, Table
from recdom_db.services.changes import change
from recdom_db.services.study import Study
from recdom_db.store.experiment import find_experiment
from recdom_db.store.session import Session


def fingerprint(study: Study[Any]) -> str:
    """Of the values analysed, with their labels. The order of rows and of imports has no part in it."""
    experiment, data, digest = study.experiment, study.fitted.data, hashlib.sha256()

    def hashed(labels: Any) -> Any:
        codes, distinct = pd.factorize(labels)
        codes_of = [int.from_bytes(hashlib.blake2b(str(label).encode(), digest_size=7).digest()) for label in distinct]
        return np.array([*codes_of, 0], np.uint64)[codes]

    if not study.trait.name:
        table = study.stored.site_attributes.rename(index=study.stored.sites).sort_index().sort_index(axis=1)
        return hashlib.sha256(table.to_csv().encode()).hexdigest()[:16]
    trials = hashed(experiment.trials["site"] + "\0" + experiment.trials["season"] + "\0" + experiment.trials["trial"])
    treatments = hashed(experiment.treatments["name"])
    for rows in (data.plots, data.means, data.effects, data.errors):
        rows = rows[rows["excluded"].isna()]
        parts = [trials[rows["trial"]], *([treatments[rows["treatment"]]] if "treatment" in rows else [])]
        parts += [hashed(rows[name]) for name in ("rep", "block", "whole_plot", "term") if name in rows]
        parts += [
            rows[name].fillna(np.inf).to_numpy(float).view(np.uint64)
            for name in ("value", "reps", "ems", "df")
            if name in rows
        ]
        mixed = np.zeros(len(rows), np.uint64)
        for part in parts:
            mixed = (mixed ^ (mixed >> np.uint64(29)) ^ part) * np.uint64(0x9E3779B97F4A7C15)
        digest.update(np.sort(mixed).astype("<u8").tobytes())
    digest.update(
        json.dumps([study.levels, list(experiment.treatments["name"][experiment.treatments["is_local"]])]).encode()
    )
    return digest.hexdigest()[:16]


@dataclass(frozen=True)
class Keepsake:
    """What `--save` keeps of an analysis."""

    command: str
    members: pd.DataFrame
    """site_id, domain and, for one season's groups, trial_id."""
    found: bool
    verdict: str | None = None
    error_ratio: float | None = None


def save(session: Session, study: Study[Any], name: str, kept: Keepsake) -> str:
    """Saving under a name that is taken replaces that analysis; `undo` brings it back."""
    experiment = study.experiment
    if not experiment.id:
        raise RecdomError("A grouping is saved with an experiment. Name one.")
    if name.strip() in ("", "all") or "," in name or ";" in name:
        raise RecdomError(
            f'"{name}" would not serve with --groups. Choose a name other than all, with no comma or semicolon.'
        )
    settings = {
        **study.options.settings(),
        "trait": study.trait.name,
        "seed": study.options.seed,
        "seasons": list(study.seasons),
    }
    row = {
        "experiment_id": experiment.id,
        "name": name,
        "command": kept.command,
        "version": VERSION,
        "found": kept.found,
    }
    row |= {
        "settings": json.dumps(
            {key: value for key, value in settings.items() if key not in ("save", "since")}, ensure_ascii=False
        )
    }
    row |= {"fingerprint": fingerprint(study), "verdict": kept.verdict, "error_ratio": kept.error_ratio}
    with change(session, "save") as record:
        earlier = session.rows("grouping", experiment_id=experiment.id, name=name)
        record.delete("grouping_member", session.rows("grouping_member", grouping_id=earlier["id"]))
        record.update("grouping", earlier, **row)
        number = earlier["id"].iloc[0] if len(earlier) else record.create("grouping", pd.DataFrame([row]))[0]
        record.insert("grouping_member", kept.members.assign(grouping_id=number, seq=np.arange(len(kept.members))))
        record.summary = f'"{name}" for {experiment.name}{", in place of the earlier one" * len(earlier)}.'
    return f"Saved as {record.summary}"


def saved(session: Session, experiment: str | None) -> Result:
    scope = {"experiment_id": find_experiment(session, experiment)[0]} if experiment else {}
    names, rows = session.rows("experiment").set_index("id")["name"], []
    times = session.rows("change").set_index("id")["made_at"]
    for each in session.rows("grouping", **scope).sort_values("id").itertuples():
        settings = json.loads(each.settings)
        options = DataOptions(trait=settings["trait"] or None, season=settings.get("season", ()))
        try:
            current = (
                fingerprint(Study.load(session, names[each.experiment_id], options, bool(settings["trait"])))
                == each.fingerprint
            )
        except RecdomError:  # Its trait or its season is gone.
            current = False
        domains = session.rows("grouping_member", ["domain"], grouping_id=each.id)["domain"].dropna().unique()
        state = "current" if current else "out of date"
        rows.append(
            (
                names[each.experiment_id],
                each.name,
                each.command,
                ", ".join(sorted(domains)),
                each.verdict,
                each.error_ratio,
                state,
                times[each.change_id],
                each.version,
                each.fingerprint,
                each.settings,
            )
        )
    columns = [
        "experiment",
        "name",
        "command",
        "domains",
        "verdict",
        "error_ratio",
        "state",
        "saved",
        "version",
        "fingerprint",
        "settings",
    ]
    return Result(
        {"saved": Table("Saved analyses", pd.DataFrame(rows, columns=columns))}, ["Nothing is saved yet."] * (not rows)
    )
