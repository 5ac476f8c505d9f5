"""The trend over the years, divided between new varieties and all else (Piepho, Laidig, Drobek and Meyer 2014).

    y = β × the year of the variety's first trial + γ × the year of the trial + random effects

β is fitted within trials, with the variance components. The trials' levels are then those of one unchanging variety.
They are adjusted for the sites, and γ is the slope of their means by season, which are the units of its error.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.stats.series.combined.components import Components
from recdom_db.stats.series.forecast.record import Record

_FLAT = 100.0
"""The prior SD of β, in SDs of the interaction for each year. It leaves β as the data have it."""


class Slope(NamedTuple):
    value: float
    se: float
    df: float


@dataclass(frozen=True)
class Trend:
    record: Record
    years: Array
    """For each season of the series."""
    first_years: Array | None
    """For each term. None where the treatments are not varieties that come and go."""

    @cached_property
    def _newness(self) -> Array:
        """About the first season's varieties, so that the levels are theirs."""
        record = self.record
        if self.first_years is None:
            return np.zeros(record.terms)
        at_first = record.term[record.season[record.trial] == record.season.min()]
        return np.asarray(self.first_years - self.first_years[at_first].mean())

    @cached_property
    def _unit(self) -> float:
        return float(_FLAT * np.sqrt(self.record.interaction))

    @cached_property
    def _fit(self) -> Components:
        """The first season's varieties may be of any age, so each has a fixed effect in place of the line."""
        are_old = None if self.first_years is None else self.first_years == self.first_years[self.record.term].min()
        return Components.of(self.record, self._newness * self._unit, are_old)

    @property
    def varieties(self) -> Slope:
        """β"""
        solution = self._fit.solution
        df = max(len(np.unique(self.record.term)) - 2, 1)
        return Slope(solution.slope * self._unit, self._unit / np.sqrt(solution.slope_precision), df)

    @cached_property
    def seasons(self) -> Array:
        return np.unique(self.record.season)

    @cached_property
    def unchanging(self) -> Array:
        """Each season's mean, had the varieties stayed as in the first."""
        return self._by_season(self._fit.solution.levels)

    @cached_property
    def means(self) -> Array:
        """Each season's mean of the varieties that it had."""
        return self._by_season(self.record.by_trial(self.record.value))

    @cached_property
    def _turnover(self) -> float:
        """By how many years the varieties in trial grow newer in one year."""
        record = self.record
        return float(np.polyfit(self.years[record.season], record.by_trial(self._newness[record.term]), 1)[0])

    @property
    def all_else(self) -> Slope:
        """γ. An error in β passes into it, in proportion to the turnover."""
        return self._with_varieties(0)

    @property
    def both(self) -> Slope:
        """β + γ"""
        return self._with_varieties(1)

    def _with_varieties(self, share: int) -> Slope:
        years = self.years[self.seasons] - self.years[self.seasons].mean()
        slope = years @ self.unchanging / (years @ years)
        residuals = self.unchanging - self.unchanging.mean() - slope * years
        df = len(years) - 2
        beta = self.varieties
        variance = residuals @ residuals / df / (years @ years) + ((share - self._turnover) * beta.se) ** 2
        return Slope(slope + share * beta.value, np.sqrt(variance), df)

    def _by_season(self, of_trials: Array) -> Array:
        """The same model with its roles changed: each season has a level, and the sites are its random treatments."""
        record = self.record
        sites = record.site.max() + 1
        cells, cell = np.unique(np.searchsorted(self.seasons, record.season) * sites + record.site, return_inverse=True)
        season, site = np.divmod(cells, sites)
        each_season = np.arange(len(self.seasons))
        by_site = Record(
            trial=season,
            term=site,
            value=np.bincount(cell, of_trials) / np.bincount(cell),
            error=np.zeros(len(cells)),
            unit=each_season,
            site=each_season,
            zone=each_season,
            season=each_season,
            terms=sites,
        )
        if by_site.df < 1 or not record.sites_recur:
            return by_site.by_trial(by_site.value)
        return Components.of(by_site).solution.levels
