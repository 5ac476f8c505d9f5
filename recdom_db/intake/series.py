"""Notices a file that holds several series of trials, which are better kept as separate experiments."""

import numpy as np

from recdom_db.intake import labels
from recdom_db.intake.labels import Labels
from recdom_db.intake.records import Records
from recdom_db.model.arrays import Array
from recdom_db.model.messages import Phrase, listed, say

_OWN_SHARE = 0.8
"""Of the treatments, those that belong to one series alone. The rest are their checks."""
_LEAST_TRIALS = 2
_MOST_SERIES = 30


def several_series(records: Records, trial: Array) -> Phrase | None:
    """A column that sorts whole trials into sets, each with treatments of its own."""
    if "treatment" not in records.labels:
        return None
    columns = {each.header: each.text for each in records.fields.values() if not each.use and not each.is_numeric()}
    if "trial" in records.headers:
        columns = {records.headers["trial"]: records.labels["trial"], **columns}
    for header, cells in columns.items():
        if _divides(records, trial, cells):
            return say(
                '"{header}" sorts the trials into series with treatments of their own: {series}. To keep them as '
                'separate experiments, run `recdom undo`, and import again with --column "experiment={header}" and no '
                "--experiment.",
                header=header,
                series=listed(cells.unique(), 4),
            )
    return None


def _divides(records: Records, trial: Array, cells: Labels) -> bool:
    if not 1 < len(cells.unique()) <= _MOST_SERIES or labels.varies_within(trial, cells).any():
        return False
    series = labels.group_ids(cells)
    is_the_season = not labels.varies_within(labels.group_ids(records.label("season")), cells).any()
    if is_the_season or np.bincount(series[labels.first_rows(trial)]).min() < _LEAST_TRIALS:
        return False
    treatments = labels.group_ids(records.labels["treatment"])
    return bool((~labels.varies_within(treatments, cells)[labels.first_rows(treatments)]).mean() >= _OWN_SHARE)
