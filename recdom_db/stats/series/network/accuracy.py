"""The accuracy of a plan of testing: the correlation of the forecast differences between treatments with the true ones.

A treatment's long-run values at the places have the covariance L, which has its general merit in it. Its means over n
seasons at the stations then have the covariance

    V = L + (W + diag(error / replication)) / n,

where W is all that passes with a season. With c_t their covariance with its value at a target t,

    accuracy² = Σ_t c_t′ V⁻¹ c_t / Σ_t L_tt.

What drifts over the years is common to all places, and counts in each of these by how much of it lasts.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.stats.series.forecast.likeness import drift_likeness

_STEADY = 1e-9
"""Added to V's diagonal, as a share of it, for stations that are the same and have no error."""


class Plan(NamedTuple):
    stations: Array
    seasons: int
    replication: float = 1.0
    """As a multiple of what each station has."""


@dataclass(frozen=True)
class Network:
    """Any place can be a station, and any can be a target."""

    lasting: Array
    passing: Array
    error: Array
    drift: float
    targets: Array

    def accuracy(self, plan: Plan) -> float:
        return float(np.sqrt(self.explained(plan).sum() / self.variances.sum()))

    @property
    def variances(self) -> Array:
        """Of the long-run values at each target."""
        return np.asarray(np.diag(self.lasting)[self.targets] + self.drift)

    def explained(self, plan: Plan) -> Array:
        """c′V⁻¹c for each target."""
        among, with_targets = self._covariances(plan)
        return np.asarray((with_targets * np.linalg.solve(among, with_targets)).sum(axis=0))

    def without_each(self, plan: Plan) -> Array:
        """The accuracy with each one of the stations left out. Station s explains Σ_t (V⁻¹c_t)²_s / (V⁻¹)_ss."""
        among, with_targets = self._covariances(plan)
        inverse = np.linalg.inv(among)
        weights = inverse @ with_targets
        left = (weights * with_targets).sum() - (weights**2).sum(axis=1) / np.diag(inverse)
        return np.asarray(np.sqrt(np.maximum(left, 0) / self.variances.sum()))

    def with_each(self, plan: Plan, candidates: Array) -> Array:
        """The accuracy with each one of these places as a further station: what is new in it, given the others."""
        among, with_targets = self._covariances(plan._replace(stations=np.concatenate([plan.stations, candidates])))
        size = len(plan.stations)
        weights = np.linalg.solve(among[:size, :size], among[:size, size:]).T
        new = with_targets[size:] - weights @ with_targets[:size]
        unforeseen = np.diag(among)[size:] - np.vecdot(weights, among[size:, :size])
        return np.asarray(
            np.sqrt((self.explained(plan).sum() + (new**2).sum(axis=1) / unforeseen) / self.variances.sum())
        )

    def closures(self, plan: Plan, costs: Array) -> Iterator[tuple[int, float]]:
        """The stations one by one, each time that which loses least for its cost, with the accuracy that is left."""
        accuracy = self.accuracy(plan)
        while len(plan.stations):
            left = self.without_each(plan)
            at = int(((accuracy - left) / costs[plan.stations]).argmin())
            accuracy = float(left[at])
            yield int(plan.stations[at]), accuracy
            plan = plan._replace(stations=np.delete(plan.stations, at))

    def correlations(self, stations: Array) -> tuple[Array, Array]:
        """Of the stations' departures from their mean: in one season, without plot error; and in the long run."""
        centring = np.eye(len(stations)) - 1 / len(stations)
        found = []
        for covariance in (self.lasting + self.passing, self.lasting):
            departures = centring @ covariance[np.ix_(stations, stations)] @ centring
            spread = np.sqrt(np.maximum(np.diag(departures), 1e-300))
            found.append(departures / np.outer(spread, spread))
        return found[0], found[1]

    def _covariances(self, plan: Plan) -> tuple[Array, Array]:
        """V, and the c's as columns."""
        pairs = np.ix_(plan.stations, plan.stations)
        passing = self.passing[pairs] + np.diag(self.error[plan.stations] / plan.replication)
        among = self.lasting[pairs] + passing / plan.seasons
        with_targets = self.lasting[np.ix_(plan.stations, self.targets)]
        seasons = np.arange(plan.seasons)
        among = among + self.drift * drift_likeness(seasons[:, None] - seasons).mean()
        among[np.diag_indices(len(among))] *= 1 + _STEADY
        return among, with_targets + self.drift * drift_likeness(seasons + 1).mean()
