"""How often the advice fails a farm, and how badly."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from recdom_db.analysis.advice.exposure import Seen
from recdom_db.analysis.advice.outlooks import Outlook
from recdom_db.analysis.omissions import Names
from recdom_db.model.arrays import Array
from recdom_db.model.estimate import Estimate
from recdom_db.stats.inference import LEVEL
from recdom_db.stats.series.risk import Spread, mean_of_worst

_LEAST_FOR_A_RANGE = 4
"""Trials, to have a worst quarter."""


@dataclass(frozen=True)
class Odds:
    """For one farm in one season. With no prices a loss is one of yield, and the sums of money are NaN."""

    gain: float
    low: float
    high: float
    loses: float
    """The chance that the gain does not pay for the extra cost."""
    misses: float
    """That it does not earn the minimum return on it. NaN if there is no extra cost."""
    profit: float
    """The mean gain in net benefit."""
    poor_gain: float
    poor_profit: float
    """The means of the worst quarter."""


@dataclass(frozen=True)
class SeasonOdds:
    season: str
    trials: int
    odds: Odds


class MinimumReturns(NamedTuple):
    """The mean net benefit in the worst quarter of the trials, with the treatment and with the reference."""

    advised: float = np.nan
    reference: float = np.nan


@dataclass(frozen=True)
class Risk:
    """Of a treatment in a domain."""

    outlook: Outlook
    term: int

    @property
    def is_advised(self) -> bool:
        return self.term == self.outlook.term

    @property
    def treatment(self) -> str:
        return self.outlook.forecast.evidence.panel.terms[self.term]

    @property
    def reference(self) -> Names:
        """With none, it is the average treatment."""
        return self.outlook.forecast.evidence.names(self.outlook.domain.exposure.reference)

    @cached_property
    def spread(self) -> Spread:
        return self.outlook.domain.exposure.spread(self.term)

    @cached_property
    def odds(self) -> Odds:
        """In a season to come."""
        return self._odds(self.spread, has_range=True)

    @cached_property
    def extra_cost(self) -> float:
        market = self.outlook.market
        return float(self.outlook.domain.exposure.extra(market.costs, self.term)) if market else np.nan

    @property
    def break_even(self) -> float:
        market = self.outlook.market
        return self.extra_cost / market.prices.worth if market else 0.0

    @property
    def minimum_gain(self) -> float:
        """That earns the minimum return. NaN if there is no extra cost."""
        market = self.outlook.market
        return market.prices.hurdle * self.break_even if market and self.extra_cost > 0 else np.nan

    @property
    def expected(self) -> Estimate:
        """The long-run gain, over the domain."""
        return self.outlook.domain.exposure.expected(self.term)

    @property
    def surely_pays(self) -> bool:
        return self.expected.low > self.break_even

    @cached_property
    def _seen(self) -> Seen:
        return self.outlook.domain.exposure.seen(self.term).own()

    @property
    def gains(self) -> Array:
        """In the domain's own trials."""
        return self._seen.gains

    @cached_property
    def _shortfalls(self) -> Array:
        """By how much each of those missed breaking even, at its own site's prices."""
        market = self.outlook.forecast.sites.market[self._seen.sites]
        return np.asarray(self.outlook.domain.exposure.break_even(self.term)[market] - self.gains)

    @property
    def losing_trials(self) -> int:
        return int((self._shortfalls > 0).sum())

    @cached_property
    def seasons(self) -> Array:
        """Of those trials."""
        labels = np.array([each.season for each in self.outlook.forecast.evidence.panel.seasons], object)
        return np.asarray(labels[self._seen.seasons])

    @property
    def has_errors(self) -> bool:
        """If not, plot error cannot be taken out, and counts as risk."""
        return self.outlook.record.has_errors

    @cached_property
    def by_season(self) -> list[SeasonOdds]:
        return list(self._seasons())

    def _seasons(self) -> Iterator[SeasonOdds]:
        for season in dict.fromkeys(self.seasons.tolist()):
            own = self.seasons == season
            odds = self._odds(
                Spread.of_trials(self.gains[own], self._seen.errors[own]), own.sum() >= _LEAST_FOR_A_RANGE
            )
            yield SeasonOdds(season, int(own.sum()), odds)

    @cached_property
    def minimum_returns(self) -> MinimumReturns:
        """As CIMMYT's manual has it: from the trials as they were, each at its own site's prices."""
        forecast = self.outlook.forecast
        if forecast.markets is None or len(self.gains) < _LEAST_FOR_A_RANGE:
            return MinimumReturns()
        market = forecast.sites.market[self._seen.sites]
        worth = forecast.markets.worth[market]
        net = worth * self._seen.yields - forecast.markets.costs[market, forecast.treatments[self.term]]
        return MinimumReturns(mean_of_worst(net), mean_of_worst(net + worth * self._shortfalls))

    def _odds(self, spread: Spread, has_range: bool) -> Odds:
        exposure = self.outlook.domain.exposure
        market = self.outlook.market
        limits = exposure.break_even(self.term)
        worth = market.prices.worth if market else np.nan
        low, high, poor = (
            (spread.quantile(LEVEL / 2), spread.quantile(1 - LEVEL / 2), spread.poor) if has_range else [np.nan] * 3
        )
        misses = (
            exposure.chance_below(spread, market.prices.hurdle * limits) if market and self.extra_cost > 0 else np.nan
        )
        return Odds(
            gain=spread.mean,
            low=low,
            high=high,
            loses=exposure.chance_below(spread, limits),
            misses=misses,
            profit=worth * spread.mean - self.extra_cost,
            poor_gain=poor,
            poor_profit=worth * poor - self.extra_cost,
        )


def risk_of(outlook: Outlook) -> Risk | None:
    """Of the treatment advised or, where that is the reference itself, of the best other. None with only effects."""
    if not outlook.domain.series.record.relative:
        return None
    ranked = [outlook.term, *outlook.menu.terms[np.argsort(-outlook.worth, kind="stable")[:2]].tolist()]
    return next((Risk(outlook, term) for term in ranked if not outlook.domain.exposure.is_reference(term)), None)
