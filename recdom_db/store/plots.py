"""Reads the plots' treatments and labels a trial at a time, which is quicker than row by row."""

import json
from itertools import chain

import numpy as np
import pandas as pd
from sqlalchemy import select

from recdom_db.model.arrays import Array
from recdom_db.model.layout import LAYOUT, USUAL_LAYOUT
from recdom_db.store import schema
from recdom_db.store.session import Session, among


def with_their_plots(session: Session, rows: pd.DataFrame) -> pd.DataFrame:
    """Rows that have `trial_id` and `no`, with each one's `treatment_id` and labels."""
    plot = schema.plot
    lists = [session.backend.as_json_list(plot.c[name]).label(name) for name in ("no", "treatment_id", *LAYOUT)]
    wanted = among(plot.c.trial_id, rows["trial_id"].unique())
    trials = session.frame(select(plot.c.trial_id, *lists).where(wanted).group_by(plot.c.trial_id))
    numbers = _Lists(trials["no"])
    stored = _keys(np.repeat(trials["trial_id"].to_numpy(), numbers.sizes), numbers.as_numbers())
    at = pd.Index(stored).get_indexer(pd.Index(_keys(rows["trial_id"].to_numpy(), rows["no"].to_numpy())))
    labels = {name: _Lists(trials[name]) for name in LAYOUT}
    return rows.assign(
        treatment_id=_Lists(trials["treatment_id"]).as_numbers()[at],
        **{name: own.as_labels()[at] for name, own in labels.items() if name in USUAL_LAYOUT or any(own.items)},
    )


def _keys(trial_ids: Array, numbers: Array) -> Array:
    return np.asarray(trial_ids << 32 | numbers)


class _Lists:
    """A JSON list for each trial, to be set end to end. Trials of one plan have the same list, and it is read once."""

    def __init__(self, texts: pd.Series) -> None:
        self._codes, distinct = pd.factorize(texts)
        lists = json.loads(f"[{','.join(distinct)}]")
        self._distinct_sizes = np.array([len(each) for each in lists], int)
        self.items = list(chain.from_iterable(lists))
        self.sizes = self._distinct_sizes[self._codes]

    def as_numbers(self) -> Array:
        return np.asarray(np.array(self.items, np.int64)[self._positions()])

    def as_labels(self) -> "pd.Categorical[str]":
        codes, labels = pd.factorize(np.array(self.items, object))
        return pd.Categorical.from_codes(codes[self._positions()], pd.Index(labels, dtype=object), validate=False)

    def _positions(self) -> Array:
        """Of each plot in `items`. Each list is moved so that it ends where its trial's plots end."""
        moves = np.cumsum(self._distinct_sizes)[self._codes] - np.cumsum(self.sizes)
        return np.asarray(np.arange(self.sizes.sum()) + np.repeat(moves, self.sizes))
