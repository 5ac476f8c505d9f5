"""The accuracy and the cost of other numbers of sites, seasons and replicates."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd

from recdom_db.analysis.varieties.network import Worth
from recdom_db.model.codes import PlanChoice
from recdom_db.stats.series.network.accuracy import Plan

_SHARES_OF_SITES = (0.25, 0.5, 0.75, 1, 1.5, 2)
_MOST_SEARCHED = 40
"""Numbers of sites."""
_REPLICATES = (1, 2, 3, 4)
_SEASONS = (1, 2, 3, 4)
_COLUMNS = ["sites", "seasons", "replicates", "plots", "accuracy", "gain", "cost"]


@dataclass(frozen=True)
class Plans:
    """Fewer sites are the present ones, as they would be left by closures. Further ones are like the best of them."""

    worth: Worth

    @cached_property
    def rows(self) -> pd.DataFrame:
        sites = np.unique(np.maximum(np.round(np.multiply(_SHARES_OF_SITES, len(self.worth.stations))), 1)).astype(int)
        seasons = sorted({*_SEASONS, self.worth.plan.seasons})
        every = product(sites.tolist(), self._replicates, seasons)
        return self._table([(sites, seasons, replicates) for sites, replicates, seasons in every])

    @cached_property
    def choices(self) -> pd.DataFrame:
        """The present plan and, with costs, two others of as many seasons: a further season delays the advice."""
        worth = self.worth
        stations = len(worth.stations)
        now = self._present
        found = {PlanChoice.PRESENT: now}
        if worth.costs:
            sites = np.union1d(np.linspace(1, 2 * stations, _MOST_SEARCHED).round().astype(int), [stations]).tolist()
            # A trial with one replicate cannot show its own error, so none is proposed where they now have more.
            replicates = [each for each in self._replicates if each is None or each >= min(2, worth.replicates or 1)]
            searched = self._table(list(product(sites, [worth.plan.seasons], replicates)))
            found[PlanChoice.MOST_ACCURATE] = searched[searched["cost"] <= self.budget].nlargest(1, "accuracy")
            found[PlanChoice.CHEAPEST] = searched[searched["accuracy"] >= now["accuracy"].iloc[0]].nsmallest(1, "cost")
        return pd.concat(rows.assign(plan=name.value) for name, rows in found.items())[["plan", *_COLUMNS]]

    @cached_property
    def _present(self) -> pd.DataFrame:
        return self._table([(len(self.worth.stations), self.worth.plan.seasons, self.worth.replicates)])

    @property
    def budget(self) -> float:
        given = self.worth.study.options.budget
        return float(self._present["cost"].iloc[0]) if given is None else given

    @property
    def _replicates(self) -> list[int | None]:
        present = self.worth.replicates
        return [None] if present is None else [*sorted({*_REPLICATES, present})]

    def _table(self, plans: list[tuple[int, int, int | None]]) -> pd.DataFrame:
        worth = self.worth
        best_first = worth.closures[0][::-1]
        places = np.concatenate([best_first, len(best_first) + best_first])
        rows = []
        for sites, seasons, replicates in plans:
            own = np.sort(places[:sites])
            accuracy = worth.network.accuracy(Plan(own, seasons, (replicates or 1) / (worth.replicates or 1)))
            plots = sites * seasons * worth.entries * replicates if replicates else None
            cost = seasons * worth.trial_costs(replicates)[own].sum()
            rows.append((sites, seasons, replicates, plots, accuracy, accuracy * worth.gain_at_best, cost))
        return pd.DataFrame(rows, columns=_COLUMNS).astype({"replicates": "Int64", "plots": "Int64"})
