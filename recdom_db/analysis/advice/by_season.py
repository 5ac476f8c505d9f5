"""What each season showed by itself: its plain means, and what would have been best in it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from recdom_db.analysis.advice.evidence import Series
from recdom_db.analysis.advice.forecast import Forecast
from recdom_db.stats.series.forecast.record import Record


@dataclass(frozen=True)
class SeasonMean:
    season: str
    treatment: str
    mean: float
    gain: float
    """NaN if the season lacked a check."""
    trials: int
    best: bool
    """With costs counted, among those that may be advised."""


def season_means(forecast: Forecast) -> Iterator[SeasonMean]:
    """Of the treatments under test, adjusted for the trials that each was in."""
    for series in forecast.series:
        record = series.record
        for season in np.unique(record.season).tolist():
            own = record.of_trials((record.season == season) & np.isin(record.site, series.sites))
            if own.trials and own.uses[series.terms].any():
                yield from _in_season(forecast, series, own, forecast.across.outcomes.seasons[season].season)


def _in_season(forecast: Forecast, series: Series, record: Record, label: str) -> Iterator[SeasonMean]:
    means = record.plain_means
    terms = series.terms[record.uses[series.terms] > 0]
    gains = forecast.sign * series.plain_gains(record)
    menu = forecast.menu(series.eligible)
    worth = menu.worth(means[None, menu.terms], forecast.sites.market[record.site]).mean(axis=0)
    best = menu.terms[np.nanargmax(worth)] if np.isfinite(worth).any() else -1
    for term, name in zip(terms, forecast.evidence.names(terms), strict=True):
        yield SeasonMean(label, name, means[term], gains[term], record.uses[term], term == best)
