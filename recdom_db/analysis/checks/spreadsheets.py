"""What a spreadsheet does to labels: it counts up when a cell is dragged down, and turns the code 3-12 into a date."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from recdom_db.analysis.checks.labels import Sown
from recdom_db.analysis.checks.suspects import DatesForCodes, DraggedLabel
from recdom_db.analysis.study import positions
from recdom_db.model.codes import Thing
from recdom_db.model.experiment import Experiment

LEAST_RUN = 4
_ROLES = {"season": Thing.SEASON, "site": Thing.SITE, "trial": Thing.TRIAL}
_LAST_NUMBER = r"^(?P<before>.*?)(?P<number>[0-9]{1,9})(?P<after>[^0-9]*)$"
_MONTH = "(jan|ene|fe[bv]|fév|mar|a[bpv]r|ma[iy]|ju[nl]|juin|juil|aug|ago|ao[uû]t|se[pt]|sept|oct|out|nov|d[eéi]c|dez)"
_MANGLED = re.compile(
    rf"\d{{4}}-\d\d-\d\d([ T].*)?|\d\d?([/.])\d\d?\2\d{{4}}|\d\d?[-/]{_MONTH}\.?([-/]\d\d)?|{_MONTH}[-/]\d\d"
    r"|\d[.,]\d+E\+\d\d",
    re.IGNORECASE,
)
_MOST_DATES = 2 / 3
"""Where a greater share of the names are dates, they are meant, as in a trial of sowing dates."""


def _runs(labels: pd.Series, within: pd.DataFrame) -> Iterator[pd.Series]:
    """Sets of labels that differ only by a number that counts up, in its order."""
    parts = labels.str.extract(_LAST_NUMBER).join(within).dropna()
    parts = parts.astype({"number": int}).sort_values("number")
    alike = parts.groupby(["before", "after", *within.columns]).ngroup()
    run = parts.groupby([alike, parts["number"] - parts.groupby(alike).cumcount()]).ngroup()
    run = run[run.map(run.value_counts()) >= LEAST_RUN]
    for _, own in labels[run.index].groupby(run):
        yield own


def dragged_labels(experiment: Experiment, sown: Sown, plots: pd.DataFrame) -> Iterator[DraggedLabel]:
    """A dragged season or site makes trials of one treatment. A dragged block makes blocks of one plot."""
    trials = experiment.trials[list(_ROLES)]
    alone = trials[np.bincount(sown.trial, minlength=len(trials)) == 1]
    for role, thing in _ROLES.items() if len(alone) >= LEAST_RUN else ():
        for run in _runs(alone[role], alone.drop(columns=role)):
            yield DraggedLabel(run.index[0], thing, run.iloc[0], run.iloc[-1], positions(run.index.to_numpy()))
    if plots["rep"].nunique() + plots["block"].nunique() < LEAST_RUN:
        return
    lone = _lone_blocks(plots)
    for run in _runs(lone["block"], lone[["trial"]]) if len(lone) >= LEAST_RUN else ():
        trial = int(lone["trial"][run.index[0]])
        yield DraggedLabel(trial, Thing.BLOCK, run.iloc[0], run.iloc[-1], (trial,))


def _lone_blocks(plots: pd.DataFrame) -> pd.DataFrame:
    """The trial and block of each plot that has its replicate, or else its block, to itself."""
    rep, reps = pd.factorize(plots["rep"])
    block, blocks = pd.factorize(plots["block"])
    labels = np.array([None, *blocks, *reps], object)
    code = 1 + np.where(rep < 0, block, len(blocks) + rep)
    trial = plots["trial"].to_numpy()
    cells, sizes = np.unique(trial * len(labels) + code, return_counts=True)
    lone_trial, lone_code = np.divmod(cells[sizes == 1], len(labels))
    return pd.DataFrame({"trial": lone_trial, "block": labels[lone_code]}).dropna()


def dates_for_codes(experiment: Experiment, sown: Sown) -> Iterator[DatesForCodes]:
    uses = {
        Thing.TREATMENT: (experiment.treatment_names, sown.treatment),
        Thing.SITE: (experiment.sites.to_numpy(), experiment.site_of_trial[sown.trial]),
    }
    for thing, (names, used) in uses.items():
        is_date = np.array([bool(_MANGLED.fullmatch(name)) for name in names], bool)
        if is_date[used].any() and is_date.mean() <= _MOST_DATES:
            found = names[np.unique(used[is_date[used]])]
            yield DatesForCodes(int(sown.trial[is_date[used]].min()), thing, tuple(found))
