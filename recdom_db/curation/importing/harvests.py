"""Keeps the total of a trait's harvests, whichever files they came in."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from recdom_db.curation.importing.reconciling import Reconciler
from recdom_db.curation.rows import without
from recdom_db.model.arrays import Array
from recdom_db.model.traits import adds_up, harvest_of
from recdom_db.model.units import conversion

_KEYS = ["trial_id", "trait_id", "no"]


def with_totals(units: Mapping[str, str]) -> dict[str, str]:
    """A file's traits, with the total before the harvests of each that has one."""
    found: dict[str, str] = {}
    for name, unit in units.items():
        if (total := harvest_of(name)) and adds_up(total, unit) and total.casefold() not in map(str.casefold, units):
            found.setdefault(total, unit)
        found[name] = unit
    return found


class Totals:
    """Made before a file's values are written, so that it can tell a total that it worked out from the user's own."""

    def __init__(self, work: Reconciler, experiment: int, in_file: pd.DataFrame) -> None:
        """`in_file` has the trial_id and trait_id of the file's values."""
        self._work = work
        traits = work.change.session.rows("trait", experiment_id=experiment).set_index("id")
        ids = {name.casefold(): number for number, name in traits["name"].items()}
        total = traits["name"].map(lambda name: ids.get(harvest_of(name).casefold())).dropna().astype(int)
        total = total[[adds_up(traits["name"][each], traits["unit"][each]) for each in total]]
        factors = map(conversion, traits["unit"][total.index], traits["unit"][total])
        self._harvests = pd.DataFrame({"total": total, "factor": np.array(list(factors), float)})
        self._wanted = in_file[:0]
        if len(total):
            given = in_file[_KEYS[:2]].drop_duplicates()
            summed = given.assign(trait_id=given["trait_id"].map(total)).dropna().astype(int).drop_duplicates()
            self._wanted = without(summed, given, _KEYS[:2])
        self._before = self._sums()

    def _sums(self) -> pd.DataFrame:
        """A plot that lacks one of its trial's harvests has no total."""
        if self._wanted.empty:
            return pd.DataFrame(columns=[*_KEYS, "value"])
        trials = self._wanted["trial_id"].unique()
        stored = self._work.change.session.rows("observation", trial_id=trials, trait_id=self._harvests.index)
        stored = stored.join(self._harvests, on="trait_id").rename(columns={"trait_id": "harvest", "total": "trait_id"})
        stored = stored.merge(self._wanted).dropna(subset="factor")
        stored["value"] *= stored["factor"]
        stored["harvests"] = stored.groupby(_KEYS[:2])["harvest"].transform("nunique")
        by_plot = stored.groupby(_KEYS)
        sums = by_plot["value"].sum().where(by_plot["value"].count() == by_plot["harvests"].first())
        return sums.map(lambda total: float(f"{total:.15g}")).reset_index()

    def renewed(self) -> pd.DataFrame:
        """The totals to be written. Those that were worked out before, and have changed, are out of their way."""
        after = self._sums()
        if len(self._before):
            stored = self._work.change.session.rows("observation", trial_id=after["trial_id"].unique())
            is_stale = _has(stored, self._before) & ~_has(stored, after)
            self._work.change.delete("observation", stored[is_stale])
        return after


def _has(stored: pd.DataFrame, sums: pd.DataFrame) -> Array:
    beside = stored[_KEYS].merge(sums, how="left", indicator=True)
    is_same = np.isclose(stored["value"], beside["value"], rtol=1e-9, atol=0, equal_nan=True)
    return np.asarray(is_same & (beside["_merge"] == "both"))
