"""The forecast, with each site's gains on a curve.

1. Trials that used other rates are moved along the mean curve to the common ones, each by its own size of response.
2. The series' model forecasts each site's gains at the common rates.
3. A site's curve is the average of the shapes through those. They are held to the precision of the series' means, and
   not to that of the site, which would draw an unknown site toward the average shape and away from the trials.

The curve of several sites is the mean of theirs. It is smooth even where each has a plateau.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.stats.series.curves.averaging import Averager
from recdom_db.stats.series.curves.layout import Layout
from recdom_db.stats.series.forecast.model import Gains, Model
from recdom_db.stats.series.forecast.places import Places
from recdom_db.stats.series.forecast.posterior import Posterior
from recdom_db.stats.series.forecast.record import Record
from recdom_db.stats.series.forecast.responses import Sizes, sizes_of_response

_MOVES = 6


@dataclass(frozen=True)
class _Surfaces:
    """What takes values at the common terms of a record to values at any term."""

    layout: Layout
    record: Record
    """At the common rates."""

    @cached_property
    def common(self) -> Array:
        return np.unique(self.layout.stand_in)

    @cached_property
    def columns(self) -> dict[int, Array]:
        """For each surface that has results, where those are among the common terms."""
        surface = np.where(self.record.uses[self.common] > 0, self.layout.surface[self.common], -1)
        found = {each: np.flatnonzero(surface == each) for each in np.unique(surface[surface >= 0]).tolist()}
        return {each: columns for each, columns in found.items() if len(columns) > 1}

    @cached_property
    def sizes(self) -> Sizes:
        return sizes_of_response(self.record)

    @cached_property
    def averagers(self) -> dict[int, Averager]:
        noise = self.sizes.rest
        found = {}
        for surface, columns in self.columns.items():
            terms = self.common[columns]
            response = max(np.ptp(self.sizes.pattern[terms]), np.sqrt(noise))
            x = self.layout.scaled(surface, self.layout.rates[terms])
            found[surface] = Averager(x, np.diag(noise / self.record.uses[terms]), response)
        return found

    def values(self, at_common: Array, terms: Array) -> Array:
        """From rows × common terms to rows × these terms."""
        layout = self.layout
        values = at_common[:, np.searchsorted(self.common, layout.stand_in[terms])]
        for surface, columns in self.columns.items():
            if (is_on := layout.surface[terms] == surface).any():
                x = layout.scaled(surface, layout.rates[terms[is_on]])
                values[:, is_on] = self.averagers[surface].through(at_common[:, columns], x)
        return values


def moved_to_common_rates(layout: Layout, record: Record) -> Record:
    """The curve sets the moves, and the moved values set the curve. The moves are short, so this settles quickly."""
    moved = layout.at_common_rates(record)
    for _ in range(_MOVES * (layout.moves_any and moved.trials > 0)):
        surfaces = _Surfaces(layout, moved)
        (curve,) = surfaces.values(surfaces.sizes.pattern[None, surfaces.common], np.arange(record.terms))
        sizes = np.ones(record.trials)
        sizes[np.searchsorted(record.unit, moved.unit)] = surfaces.sizes.of_trials
        moved = layout.at_common_rates(record, sizes[record.trial] * (curve[layout.stand_in] - curve)[record.term])
    return moved


@dataclass(frozen=True)
class CurvedModel:
    """It answers as a Model does, for every term."""

    layout: Layout
    at_common: Model

    @property
    def record(self) -> Record:
        return self.at_common.record

    @property
    def critical(self) -> float:
        return self.at_common.critical

    @property
    def parts(self) -> Posterior:
        return self.at_common.parts

    @cached_property
    def surfaces(self) -> _Surfaces:
        return _Surfaces(self.layout, self.at_common.record)

    @property
    def without_kinds(self) -> Model:
        return self.at_common.without_kinds

    def common_gains(self, places: Places) -> Array:
        return self.at_common.gains(places, self.surfaces.common, np.zeros(len(self.layout.surface)))

    def gains(self, places: Places, terms: Array, baseline: Array) -> Array:
        weighed = np.flatnonzero(baseline)
        values = self.surfaces.values(self.common_gains(places), np.concatenate([terms, weighed]))
        return np.asarray(values[:, : len(terms)] - (values[:, len(terms) :] @ baseline[weighed])[:, None])

    def gains_and_variances(self, places: Places, terms: Array, baseline: Array) -> Gains:
        found = self.at_common.gains_and_variances(places, self.surfaces.common, self._on_common(baseline))
        return Gains(self.gains(places, terms, baseline), self._interpolated(found.variances, terms, baseline))

    def mean_gains(self, places: Places, terms: Array, baseline: Array) -> Gains:
        found = self.at_common.mean_gains(places, self.surfaces.common, self._on_common(baseline))
        gains = self.gains(places, terms, baseline).mean(axis=0)
        return Gains(gains, self._interpolated(found.variances, terms, baseline))

    def _on_common(self, baseline: Array) -> Array:
        weighed = np.flatnonzero(baseline)
        weights = np.zeros(len(baseline))
        weights[self.surfaces.common] = baseline[weighed] @ self.layout.shares(weighed, self.surfaces.common)
        return weights

    def _interpolated(self, variances: Array, terms: Array, baseline: Array) -> Array:
        """A mean of standard errors is at least that of the mean, and equal to it where neighbours err together."""
        errors = np.sqrt(variances) @ self.layout.shares(terms, self.surfaces.common).T
        return np.asarray(errors**2 * (baseline[terms] < 1))


@dataclass(frozen=True)
class MeanCurve:
    """Of some places together, on one surface. Its level is arbitrary, but is the same on every surface."""

    model: CurvedModel
    places: Places
    surface: int

    def at(self, rates: Array) -> Array:
        """`rates` is points × inputs."""
        return self._averager.at(self._mixture, self.model.layout.scaled(self.surface, rates))

    def draws(self, rates: Array, count: int, seed: int) -> Array:
        """Of what the long-run curve may be, with the doubt in the forecast and that in the shape."""
        x = self.model.layout.scaled(self.surface, rates)
        return self._doubter.draws(self._values.mean(axis=0), x, count, np.random.default_rng(seed))

    @property
    def _averager(self) -> Averager:
        return self.model.surfaces.averagers[self.surface]

    @cached_property
    def _doubter(self) -> Averager:
        terms = self.model.surfaces.common[self.model.surfaces.columns[self.surface]]
        return replace(self._averager, noise=self.model.at_common.covariance_of_mean(self.places, terms))

    @cached_property
    def _values(self) -> Array:
        return self.model.common_gains(self.places)[:, self.model.surfaces.columns[self.surface]]

    @cached_property
    def _mixture(self) -> Array:
        return self._averager.mean_mixture(self._values)
