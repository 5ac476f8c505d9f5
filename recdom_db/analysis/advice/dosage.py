"""Which factors are rates, and where each treatment lies on their curves."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd

from recdom_db.analysis.omissions import CurveBetweenFarms, LeftOut, OffTheCurves, Omission, OwnDressings, WithoutCurve
from recdom_db.analysis.price_lists import known_level, typed_prices
from recdom_db.analysis.study import Study
from recdom_db.model.arrays import Array
from recdom_db.model.costs import EACH_UNIT
from recdom_db.model.labels import folded
from recdom_db.model.options import pairs
from recdom_db.stats.series.curves.layout import LEAST_RATES, Layout, has_one_rate, lay_out
from recdom_db.stats.series.forecast.record import Record

_NUMBERED_THINGS = ("variet", "varied", "cultivar", "hybrid", "entry", "genot", "accession", "clone", "line")
"""A factor that is named so has codes for its levels, and no rates."""


def held_levels(study: Study) -> dict[str, str]:
    """Those of --hold, by factor."""
    asked = pairs(study.options.hold, "--hold", "FACTOR=LEVEL")
    return {factor: known_level(study.experiment, factor, level) for factor, level in asked.items()}


def having(study: Study, levels: Mapping[str, object]) -> Array:
    """Which of the experiment's treatments have all these levels."""
    return np.asarray((study.experiment.levels[list(levels)] == list(levels.values())).all(axis=1))


def assumed_checks(study: Study, named: Array) -> Array:
    """Which treatments could be the check, where `named` are the stored ones.

    A farmer who is held to a level cannot use a check that has another, so it takes that level. With no check, they
    are the treatments that have none of any input. A held rate has no part in either.
    """
    fixed = {factor: level for factor, level in held_levels(study).items() if factor not in study.doses.table}
    if len(named) == 1:
        return having(study, {**study.experiment.levels.iloc[named[0]].to_dict(), **fixed}) & bool(fixed)
    return np.asarray(study.doses.controls & having(study, fixed))


def rate_factors(study: Study) -> list[str]:
    """The levels 1, 2, 3, ... are taken for codes, unless they have a cost for each unit."""
    levels = study.experiment.levels
    costs = study.costs.general.changed_by(typed_prices(study.experiment, study.options.trait, study.options))
    by_unit = {
        name for name in levels if (name, EACH_UNIT) in costs.of_levels and levels[name].nunique() >= LEAST_RATES
    }
    numeric = {name for name in study.rates if not folded(name).startswith(_NUMBERED_THINGS)}
    return [name for name in study.levels if name in by_unit | numeric]


@dataclass(frozen=True)
class Dosage:
    study: Study
    record: Record
    treatments: Array
    """Each term's position in the experiment."""

    @cached_property
    def _factors(self) -> list[str]:
        return rate_factors(self.study) if self.record.relative and self.record.trials else []

    @cached_property
    def _levels(self) -> pd.DataFrame:
        """Of each term, with the rates as numbers."""
        levels = self.study.experiment.levels.iloc[self.treatments].reset_index(drop=True)
        return levels.assign(**{name: pd.to_numeric(levels[name], errors="coerce") for name in self._factors})

    @cached_property
    def _is_twin(self) -> Array:
        """Of treatments with the same levels, such as NPK and NPK + manure, the curve has the plainest."""
        names = self.study.experiment.treatment_names[self.treatments]
        order = np.lexsort((-self.record.uses, np.array([len(name) for name in names]), self.record.uses == 0))
        is_twin = self._levels.iloc[order].duplicated().sort_index() & self._levels[self._factors].notna().all(axis=1)
        return np.asarray(is_twin.to_numpy() & (self.record.uses > 0))

    @cached_property
    def layout(self) -> Layout | None:
        if not self._factors:
            return None
        rates = self._levels[self._factors].to_numpy(float, copy=True)
        rates[self._is_twin | self.study.experiment.is_local[self.treatments]] = np.nan
        others = self._levels.drop(columns=self._factors).assign(**{"": 0})
        return lay_out(self.record, rates, others.groupby(list(others), dropna=False).ngroup().to_numpy())

    @cached_property
    def inputs(self) -> list[str]:
        return [self._factors[at] for at in self.layout.inputs] if self.layout else []

    @property
    def left_out(self) -> LeftOut:
        found: list[Omission] = []
        is_dressing = self.layout.is_dressing if self.layout else np.zeros(len(self._factors), bool)
        if dressings := tuple(compress(self._factors, is_dressing)):
            found.append(OwnDressings(dressings))
        if without := tuple(name for name in compress(self._factors, ~is_dressing) if name not in self.inputs):
            found.append(WithoutCurve(without))
        if between := tuple(name for name in self.inputs if has_one_rate(self.record, self._levels[name].to_numpy())):
            found.append(CurveBetweenFarms(between))
        if self.inputs and self._is_twin.any():
            found.append(OffTheCurves(tuple(self.study.experiment.treatment_names[self.treatments[self._is_twin]])))
        return tuple(found)
