"""What a farm stands to gain or lose by a treatment, against what it would do otherwise."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from recdom_db.analysis.advice.evidence import Series
from recdom_db.analysis.advice.forecast import Forecast
from recdom_db.model.arrays import Array
from recdom_db.model.estimate import Estimate
from recdom_db.stats.series.forecast.model import Gains
from recdom_db.stats.series.forecast.places import Places
from recdom_db.stats.series.risk import Spread, between_seasons, real_variance


class Seen(NamedTuple):
    """The trials that had a treatment, or a rate near it, and the reference too."""

    sites: Array
    seasons: Array
    yields: Array
    gains: Array
    errors: Array
    """The error variances of the gains."""
    is_own: Array

    def own(self) -> "Seen":
        return Seen(*(each[self.is_own] for each in self))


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

    @property
    def against_reference(self) -> Series:
        """The series, with the reference for its checks."""
        return replace(self.series, checks=self.reference)

    @property
    def baseline(self) -> Array:
        """The reference, as a weight on every term."""
        return self.against_reference.baseline

    def is_reference(self, term: int) -> bool:
        return np.array_equal(self._compared, [term])

    def seen(self, term: int) -> Seen:
        """Over the whole series. A result at a nearby rate is moved along the curve."""
        series = self.series
        record = self.forecast.model(series).record
        stand_in = self.forecast.evidence.stand_in
        common = replace(series, checks=stand_in[self.reference], eligible=stand_in[series.eligible])
        moves = self._gains.values - self._gains.values[np.searchsorted(series.terms, stand_in[series.terms])]
        move = moves[np.searchsorted(series.terms, term)]
        gains = common.trial_gains(record, stand_in[term]) + move
        gains -= moves[np.searchsorted(series.terms, self._compared)].mean()
        seen = (
            record.site,
            record.season,
            record.table(stand_in[[term]])[:, 0] + move,
            self.forecast.sign * gains,
            record.gain_errors(stand_in[term], common.checks),
            np.isin(record.unit, series.record.unit[self.trials]),
        )
        return Seen(*(each[np.isfinite(gains) & np.isin(record.site, series.sites)] for each in seen))

    def spread(self, term: int) -> Spread:
        """Of one farm's gain in a season to come."""
        seen = self.seen(term)
        at = int(np.searchsorted(self.series.terms, term))
        of_seasons, df = between_seasons(seen.gains, seen.seasons)
        controls = self.forecast.study.doses.controls[self.forecast.treatments[self.reference]]
        scales = len(controls) == 1 and bool(controls[0])
        ahead = Spread.of_trials(seen.own().gains, seen.own().errors).ahead(
            self.forecast.sign * self._gains.values[at],
            max(self._gains.variances[at], of_seasons),
            self._usual_variance(at, seen),
            scales,
        )
        # Where seasons scale the gain, the doubt about them is in that factor. Stretching it again about the mean
        # would turn small responses into losses greater than the crop.
        return ahead.of_unsure_width(max(len(seen.gains) - 1, df) if scales else df)

    def _usual_variance(self, at: int, seen: Seen) -> float:
        """Of a trial's true gain about its site's forecast, over the whole series."""
        series = self.series
        if len(seen.gains) < 2:
            return 2 * self.forecast.model(series).record.interaction
        table = self.forecast.site_gains(series)
        expected = table[:, at] - table[:, np.searchsorted(series.terms, self._compared)].mean(axis=1)
        return real_variance(
            seen.gains - self.forecast.sign * expected[np.searchsorted(series.sites, seen.sites)], seen.errors
        )

    @cached_property
    def _gains(self) -> Gains:
        return self.forecast.model(self.series).mean_gains(self.places, self.series.terms, self.baseline)

    def expected(self, term: int) -> Estimate:
        """The long-run gain."""
        at = np.searchsorted(self.series.terms, term)
        gain = self.forecast.sign * self._gains.values[at]
        margin = self.forecast.model(self.series).critical * np.sqrt(self._gains.variances[at])
        return Estimate(gain, gain - margin, gain + margin)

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
