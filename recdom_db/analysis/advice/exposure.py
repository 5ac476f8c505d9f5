"""What a farm stands to gain or lose by a treatment, against what it would do otherwise."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recdom_db.analysis.advice.evidence import Series
from recdom_db.analysis.advice.forecast import Forecast
from recdom_db.model.arrays import Array
from recdom_db.stats.series.forecast.model import Gains
from recdom_db.stats.series.forecast.places import Places
from recdom_db.stats.series.forecast.record import Record
from recdom_db.stats.series.risk import Spread, real_variance

_LEAST_DF = 3


@dataclass(frozen=True)
class Exposure:
    """At some of a series' sites. Gains are over the reference, and are falls where less is better."""

    forecast: Forecast
    series: Series
    places: Places
    trials: Array
    """Which of the series' record are theirs."""

    @cached_property
    def reference(self) -> Array:
        """The checks; else, where costs differ, the best of the cheapest; else none, for the average treatment."""
        series = self.series
        markets = self.forecast.markets
        if len(series.checks) or markets is None:
            return series.checks
        costs = markets.typical(self.forecast.sites.market[series.sites]).costs[self.forecast.treatments]
        cheapest = series.eligible[costs[series.eligible] == costs[series.eligible].min()]
        if len(cheapest) == len(series.eligible):
            return series.checks
        return np.asarray(cheapest[[series.record.additive.effects[cheapest].argmax()]])

    @cached_property
    def _compared(self) -> Array:
        return self.reference if len(self.reference) else self.series.eligible

    def is_reference(self, term: int) -> bool:
        return np.array_equal(self._compared, [term])

    def seen(self, record: Record, term: int, reference: Array | None = None) -> tuple[Array, Array, Array]:
        """The trials that had both, with their gains and the error variances of those."""
        reference = self.reference if reference is None else reference
        gains = self.forecast.sign * record.gains(term, reference)
        known = np.flatnonzero(np.isfinite(gains))
        return known, gains[known], record.gain_errors(term, reference)[known]

    def spread(self, term: int) -> Spread:
        """Of one farm's gain in a season to come. Trials that used a nearby rate count too."""
        record = self.forecast.model(self.series).record
        stand_in = self.forecast.evidence.stand_in
        known, gains, errors = self.seen(record, stand_in[term], stand_in[self.reference])
        is_own = np.isin(record.unit[known], self.series.record.unit[self.trials])
        at = int(np.searchsorted(self.series.terms, term))
        usual = self._usual_variance(at, record.site[known], gains, errors)
        own = Spread.of_trials(gains[is_own], errors[is_own])
        ahead = own.ahead(self.forecast.sign * self._gains.values[at], self._gains.variances[at], usual)
        return ahead.of_unsure_width(max(len(gains) - 1, _LEAST_DF))

    def _usual_variance(self, at: int, sites: Array, gains: Array, errors: Array) -> float:
        """Of a trial's true gain about its site's forecast, over the whole series."""
        series = self.series
        is_in = np.isin(sites, series.sites)
        if is_in.sum() < 2:
            return 2 * self.forecast.model(series).record.interaction
        table = self.forecast.site_gains(series)
        expected = table[:, at] - table[:, np.searchsorted(series.terms, self._compared)].mean(axis=1)
        deviations = gains[is_in] - self.forecast.sign * expected[np.searchsorted(series.sites, sites[is_in])]
        return real_variance(deviations, errors[is_in])

    @cached_property
    def _gains(self) -> Gains:
        baseline = np.isin(np.arange(self.series.record.terms), self._compared) / len(self._compared)
        return self.forecast.model(self.series).mean_gains(self.places, self.series.terms, baseline)

    def expected(self, term: int) -> tuple[float, float]:
        """The long-run gain, and the half-width of its interval."""
        at = np.searchsorted(self.series.terms, term)
        margin = self.forecast.model(self.series).critical * np.sqrt(self._gains.variances[at])
        return float(self.forecast.sign * self._gains.values[at]), float(margin)

    def extra(self, of_treatments: Array, term: int) -> Array:
        """By how much the last axis, which is of the experiment's treatments, is greater than for the reference."""
        treatments = self.forecast.treatments
        return np.asarray(
            of_treatments[..., treatments[term]] - of_treatments[..., treatments[self._compared]].mean(-1)
        )

    def break_even(self, term: int) -> Array:
        """The gain that pays for the extra cost, in each market."""
        markets = self.forecast.markets
        return self.extra(markets.costs, term) / markets.worth if markets else np.zeros(1)

    def chance_below(self, spread: Spread, limits: Array) -> float:
        """`limits` has one for each market."""
        markets, sites = np.unique(self.places.market, return_counts=True)
        return float(np.average([spread.below(limit) for limit in limits[markets]], weights=sites))

    def chance_of_loss(self, term: int) -> float:
        return 0.0 if self.is_reference(term) else self.chance_below(self.spread(term), self.break_even(term))
