"""How yields have moved over the years, and how much of that is owed to new varieties."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from recdom_db.analysis.advice.evidence import Series
from recdom_db.analysis.advice.forecast import Forecast
from recdom_db.analysis.omissions import FittedToSample, LeftOut
from recdom_db.analysis.study import Study
from recdom_db.analysis.varieties.series import largest_series, left_out_of_data
from recdom_db.model.arrays import Array
from recdom_db.model.codes import Cause
from recdom_db.model.labels import season_year
from recdom_db.model.refusals import Refusal, Why
from recdom_db.stats.inference import t_critical, two_sided_p
from recdom_db.stats.series.combined.trend import Slope, Trend
from recdom_db.stats.series.forecast.sampling import within_reach

LEAST_YEARS = 4
_LEAST_INTAKES = 4
"""Years in which varieties came in: the first, and three for a line."""


@dataclass(frozen=True)
class TrendLine:
    """The change in a year."""

    source: Cause
    change: float
    low: float
    high: float
    percent: float
    """Of the mean."""
    p: float


@dataclass(frozen=True)
class YieldTrend:
    forecast: Forecast
    series: Series

    @classmethod
    def of(cls, forecast: Forecast) -> "YieldTrend":
        found = cls(forecast, largest_series(forecast))
        if (years := len(np.unique(found._years[found.series.record.season]))) < LEAST_YEARS:
            raise Refusal(Why.TOO_FEW_YEARS, years=years, least=LEAST_YEARS)
        return found

    @property
    def study(self) -> Study:
        return self.forecast.study

    @cached_property
    def left_out(self) -> LeftOut:
        used, whole = self._trend.record, self.series.record
        return (
            *left_out_of_data(self.forecast),
            *(() if used is whole else (FittedToSample(used.trials, whole.trials),)),
        )

    @cached_property
    def _labels(self) -> list[str]:
        return [each.season for each in self.forecast.across.outcomes.seasons]

    @cached_property
    def _years(self) -> Array:
        years = [season_year(label) for label in self._labels]
        if None in years:
            raise Refusal(Why.SEASON_WITHOUT_YEAR, season=self._labels[years.index(None)])
        return np.array(years, float)

    @cached_property
    def _trend(self) -> Trend:
        record = self.series.record
        first = self._years[record.first_seasons]
        have_turnover = record.is_sample and len(np.unique(first[record.term])) >= _LEAST_INTAKES
        return Trend(within_reach(record, self.study.options.seed), self._years, first if have_turnover else None)

    @property
    def is_divided(self) -> bool:
        return self._trend.first_years is not None

    @cached_property
    def lines(self) -> list[TrendLine]:
        """With no new varieties there is only the last."""
        trend = self._trend
        if not self.is_divided:
            return [self._line(Cause.ALL, trend.all_else)]
        slopes = {Cause.VARIETIES: trend.varieties, Cause.ALL_ELSE: trend.all_else, Cause.ALL: trend.both}
        return [self._line(*each) for each in slopes.items()]

    def _line(self, source: Cause, slope: Slope) -> TrendLine:
        record = self._trend.record
        margin = t_critical(slope.df) * slope.se
        percent = 100 * slope.value / record.value.mean() if record.has_scale else np.nan
        p = two_sided_p(slope.value / slope.se, slope.df) if slope.se else np.nan
        return TrendLine(source, slope.value, slope.value - margin, slope.value + margin, percent, p)

    @cached_property
    def seasons(self) -> pd.DataFrame:
        """`unchanging` is what the first season's treatments would have given, and `varieties` is the rest."""
        trend = self._trend
        record = self.series.record
        each = trend.seasons
        unchanging = trend.unchanging - trend.unchanging[0] + trend.means[0]
        return pd.DataFrame(
            {
                "season": np.array(self._labels, object)[each],
                "year": self._years[each],
                "trials": np.bincount(record.season)[each],
                "new": np.bincount(record.first_seasons[record.uses > 0], minlength=each.max() + 1)[each],
                "mean": trend.means,
                "unchanging": unchanging if self.is_divided else np.nan,
                "varieties": trend.means - unchanging if self.is_divided else np.nan,
            }
        )
