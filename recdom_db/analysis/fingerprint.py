"""A short code for the data that were analysed, by which a saved analysis is known to be out of date.

Archives store it. Any change to how it is computed would put every analysis that they hold out of date.
"""

import hashlib
import json

import numpy as np
import pandas as pd

from recdom_db.analysis.study import Study
from recdom_db.model.arrays import Array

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
    cells += [rows[name].fillna(np.inf).to_numpy(float).view(np.uint64) for name in numbers]
    codes: Array = np.zeros(len(rows), np.uint64)
    for cell in cells:
        codes = (codes ^ (codes >> np.uint64(29)) ^ cell) * np.uint64(0x9E3779B97F4A7C15)
    return codes
