"""What the other traits say of each treatment: whether it meets the limits, and what the index adds to its worth.

The arrays have an entry for each of the experiment's treatments. A treatment is judged by its forecast over all sites.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recdom_db.analysis.trials.traits import Trait
from recdom_db.model.arrays import Array
from recdom_db.model.goals import Goal


@dataclass(frozen=True)
class TraitMeans:
    trait: Trait
    values: Array
    """NaN where the trait was never recorded."""
    variances: Array
    trials: Array

    def spread(self, among: Array) -> float:
        """The SD of the true values: that of the forecasts, and their errors. So a trait that is poorly measured, and
        whose forecasts differ little, is not blown up by being standardised."""
        known = among[np.isfinite(self.values[among])]
        return float(np.sqrt(self.values[known].var() + self.variances[known].mean())) if len(known) else 0.0


@dataclass(frozen=True)
class Standards:
    goals: Mapping[str, Goal]
    means: Mapping[str, TraitMeans]
    """Of each trait with a goal, and of the one that is analysed."""
    analysed: str
    under_test: Array

    @cached_property
    def failures(self) -> dict[str, Array]:
        """By trait. A treatment that has no value is not known to meet the limit, and so fails it."""
        found = {}
        for name, goal in self.goals.items():
            if goal.has_limit:
                least = -np.inf if goal.at_least is None else goal.at_least
                most = np.inf if goal.at_most is None else goal.at_most
                values = self.means[name].values
                found[name] = ~((least <= values + _slack(values)) & (values - _slack(values) <= most))
        return found

    @cached_property
    def fails(self) -> Array:
        return np.asarray(np.any([np.zeros(self._size, bool), *self.failures.values()], axis=0))

    @cached_property
    def weights(self) -> dict[str, float]:
        """The analysed trait is first, and has a weight of 1 unless it was given one. Empty with no index."""
        given = {name: goal.weight for name, goal in self.goals.items() if goal.weight}
        return {self.analysed: 1.0, **given} if given.keys() - {self.analysed} else {}

    @cached_property
    def exchange(self) -> dict[str, float]:
        """How much of the analysed trait one unit of each other is worth: (w / σ) over the analysed trait's w / σ."""
        spreads = {name: self.means[name].spread(self.under_test) for name in self.weights}
        return {
            name: weight / self.weights[self.analysed] * spreads[self.analysed] / spreads[name] if spreads[name] else 0
            for name, weight in self.weights.items()
            if name != self.analysed
        }

    @cached_property
    def bonus(self) -> Array:
        """Σ exchange × the lead over the average treatment under test. One with no value counts as average."""
        total = np.zeros(self._size)
        for name, rate in self.exchange.items():
            means = self.means[name]
            if rate:
                total += (
                    rate * means.trait.sign * np.nan_to_num(means.values - np.nanmean(means.values[self.under_test]))
                )
        return total

    @property
    def _size(self) -> int:
        return len(self.means[self.analysed].values)


def _slack(values: Array) -> Array:
    """So that a value on the limit meets it, whatever the rounding."""
    return np.asarray(1e-9 * np.abs(values))
