"""A short code for the data that were analysed, by which a saved analysis is known to be out of date.

Archives store it. Any change to how it is computed would put every analysis that they hold out of date.
"""

import hashlib
import json
from collections.abc import Collection

import numpy as np
import pandas as pd

from recdom_db.analysis.goals import stored_goals
from recdom_db.analysis.study import Study
from recdom_db.model.arrays import Array
from recdom_db.model.codes import DefinitionKind
from recdom_db.model.experiment import SavedAnalysis
from recdom_db.model.layout import LAYOUT, USUAL_LAYOUT

_LETTERS = 16


def fingerprint(study: Study) -> str:
    """Of the values analysed, with their labels. The order of rows and of imports has no part in it."""
    if not study.trait.name:
        table = study.sites.attributes.rename(index=study.sites.names.to_dict()).sort_index().sort_index(axis=1)
        return hashlib.sha256(table.to_csv().encode()).hexdigest()[:_LETTERS]
    experiment = study.experiment
    data = study.fitted.data
    labels = experiment.trials
    trials = _label_codes(labels["site"] + "\0" + labels["season"] + "\0" + labels["trial"])
    treatments = _label_codes(experiment.treatments["name"])
    digest = hashlib.sha256()
    for rows in (data.plots, data.means, data.effects, data.errors):
        codes = _row_codes(rows[rows["excluded"].isna()], trials, treatments)
        digest.update(np.sort(codes).astype("<u8").tobytes())
    digest.update(json.dumps([study.levels, list(experiment.treatment_names[experiment.is_local])]).encode())
    return digest.hexdigest()[:_LETTERS]


def inputs_fingerprint(study: Study, command: str, contrasts: Collection[str]) -> str:
    """Of what an analysis uses besides the results: named contrasts and, for advice, all that bears on it."""
    experiment = study.experiment
    defined = experiment.defined(DefinitionKind.CONTRASTS)
    parts: list[object] = [
        [defined.get(name) for name in contrasts],
        list(experiment.treatments.query("is_check")["name"]),
    ]
    if command == "track":
        costs = study.costs
        tables = (study.sites.attributes, study.sites.trial_attributes)
        lists = [("", costs.general), *sorted(costs.zones.items()), *sorted(costs.sites.items())]
        parts += [table.sort_index().sort_index(axis=1).to_csv() for table in tables]
        parts += [
            list(experiment.treatment_names[experiment.is_filler]),
            costs.terms_of(study.trait.name),
            costs.zone_attribute,
        ]
        parts += [(place, [sorted(amounts.items()) for amounts in vars(own).values()]) for place, own in lists]
        parts += _stored_goals(study)
    return hashlib.sha256(json.dumps(parts, default=float).encode()).hexdigest()[:_LETTERS]


def _stored_goals(study: Study) -> list[object]:
    """With the data of the other traits that they bring in."""
    return [
        (name, vars(goal), fingerprint(study.others[name]) if name != study.trait.name and goal.bears_on_advice else "")
        for name, goal in stored_goals(study.experiment).items()
        if goal.bears_on_advice or name == study.trait.name
    ]


def is_current(saved: SavedAnalysis, study: Study) -> bool:
    """`study` has the saved analysis's trait and trials."""
    inputs = inputs_fingerprint(study, saved.command, saved.settings.get("contrast", ()))
    return saved.fingerprint == fingerprint(study) and (pd.isna(saved.inputs) or saved.inputs == inputs)


def _label_codes(labels: pd.Series) -> Array:
    positions, distinct = pd.factorize(labels)
    codes = [int.from_bytes(hashlib.blake2b(str(label).encode(), digest_size=7).digest()) for label in distinct]
    return np.array([*codes, 0], np.uint64)[positions]


def _row_codes(rows: pd.DataFrame, trials: Array, treatments: Array) -> Array:
    """Each row's cells folded into one integer, so that a million rows can be put in order before they are hashed."""
    cells = [trials[rows["trial"]]]
    if "treatment" in rows:
        cells.append(treatments[rows["treatment"]])
    cells += [_label_codes(rows[name]) for name in ("rep", "block", "whole_plot", "term") if name in rows]
    numbers = [name for name in ("value", "reps", "ems", "df") if name in rows]
    numbers += ["se"] if "se" in rows and rows["se"].notna().any() else []
    cells += [rows[name].fillna(np.inf).to_numpy(float).view(np.uint64) for name in numbers]
    codes: Array = np.zeros(len(rows), np.uint64)
    for cell in cells:
        codes = _folded(codes, cell)
    # Each of these counts only in the rows that have it, so that no trial's code depends on the others.
    for name in (name for name in (*LAYOUT, "covariate") if name in rows and name not in USUAL_LAYOUT):
        codes = np.where(rows[name].notna(), _folded(codes, _label_codes(rows[name])), codes)
    return codes


def _folded(codes: Array, cell: Array) -> Array:
    return np.asarray((codes ^ (codes >> np.uint64(29)) ^ cell) * np.uint64(0x9E3779B97F4A7C15))
