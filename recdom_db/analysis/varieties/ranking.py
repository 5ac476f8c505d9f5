"""The list that a release committee reads: every entry, overall and in each domain."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import stdtr

from recdom_db.analysis.advice.choices import Bar
from recdom_db.analysis.advice.evidence import Series
from recdom_db.analysis.advice.forecast import Forecast
from recdom_db.analysis.advice.outlooks import Outlook
from recdom_db.analysis.advice.recommendations import Advice
from recdom_db.analysis.advice.standards import TraitMeans
from recdom_db.analysis.omissions import LeftOut, LocalNotListed, Names, TraitsNotListed
from recdom_db.analysis.seasons.tracking import Tracking
from recdom_db.analysis.study import Study
from recdom_db.model.arrays import Array
from recdom_db.model.cores import each_of
from recdom_db.model.experiment import EVERYWHERE
from recdom_db.model.labels import natural_order
from recdom_db.model.ranks import ranks
from recdom_db.model.refusals import Refusal, TooLittleData, Why

_MOST_VETERANS = 3


@dataclass(frozen=True)
class DomainList:
    """The arrays have an entry for each of the series' terms, until `rows` puts them in order."""

    outlook: Outlook

    @property
    def name(self) -> str:
        return self.outlook.domain.name

    @property
    def series(self) -> Series:
        return self.outlook.domain.series

    @property
    def forecast(self) -> Forecast:
        return self.outlook.forecast

    @property
    def checks(self) -> Names:
        return self.forecast.evidence.names(self.series.checks)

    @property
    def baseline_mean(self) -> float:
        return float(self.outlook.yields[0] - self.outlook.gains.values[0])

    @cached_property
    def rows(self) -> pd.DataFrame:
        """The best first. `low` and `high` are the interval of the difference from the baseline, about the mean."""
        outlook = self.outlook
        series = self.series
        forecast = self.forecast
        gains = forecast.sign * outlook.gains.values
        has_percent = series.record.has_scale and self.baseline_mean > 0
        is_barred = np.isin(outlook.domain.choice.bars, [Bar.RISK, Bar.COST])
        rows = pd.DataFrame(
            {
                "position": forecast.treatments[series.terms],
                "treatment": pd.Series(forecast.evidence.names(series.terms), dtype=object),
                "mean": outlook.yields,
                "low": outlook.yields - outlook.margins,
                "high": outlook.yields + outlook.margins,
                "percent": 100 * outlook.yields / (self.baseline_mean if has_percent else np.nan),
                "gain": gains,
                "chance": self._chances,
                "trials": outlook.trials,
                "seasons": outlook.record.seasons_sown[series.terms],
                "observed": self.baseline_mean + outlook.observed,
                "index": outlook.yields + forecast.sign * self._bonus,
                "near_top": self._is_near_top,
                "is_check": np.isin(series.terms, series.checks),
                "is_advised": (series.terms == outlook.term) & forecast.has_advice_for(series),
                "is_untried": np.isin(series.terms, forecast.evidence.untried(series)),
                "fails": forecast.fails[series.terms] | np.isin(series.terms, outlook.menu.terms[is_barred]),
            }
        )
        rows = rows.iloc[np.argsort(-self._merits, kind="stable")]
        return rows.assign(rank=np.arange(1, len(rows) + 1)).reset_index(drop=True)

    @property
    def _bonus(self) -> Array:
        return np.asarray(self.forecast.bonus[self.series.terms])

    @property
    def _merits(self) -> Array:
        return np.asarray(self.forecast.sign * self.outlook.gains.values + self._bonus)

    @property
    def _chances(self) -> Array:
        """That its long-run mean there is better than the baseline's."""
        gains, variances = self.outlook.gains
        is_the_check = self.series.baseline[self.series.terms] == 1
        t = self.forecast.sign * gains / np.sqrt(np.where(is_the_check | (variances <= 0), np.nan, variances))
        return np.asarray(stdtr(max(self.series.record.df, 1), t))

    @property
    def _is_near_top(self) -> Array:
        """It cannot be told from the first on the list."""
        top = self._merits.argmax()
        beside = self.outlook.beside(int(self.series.terms[top]), self.series.terms)
        margins = self.forecast.model(self.series).critical * np.sqrt(beside.variances)
        return np.asarray(self._merits[top] - self._merits <= margins)


@dataclass(frozen=True)
class Ranking:
    advice: Advice

    @classmethod
    def of(cls, tracking: Tracking) -> "Ranking":
        """Unlike advice, a list can be made where no entry meets the limits."""
        if not tracking.across.outcomes.relative:
            raise Refusal(Why.NEEDS_MEANS)
        if not tracking.forecast.series:
            raise TooLittleData(Why.NO_ADVICE)
        return cls(Advice(tracking))

    @property
    def study(self) -> Study:
        return self.advice.study

    @property
    def forecast(self) -> Forecast:
        return self.advice.forecast

    @cached_property
    def left_out(self) -> LeftOut:
        unlisted = (TraitsNotListed(self.study.unlisted_traits),) if self.study.unlisted_traits else ()
        of_others = (each for name in self.study.listed_traits for each in self.study.others[name].excluded)
        experiment = self.study.experiment
        listed = np.concatenate([each.rows["position"] for each in self.lists])
        local = np.setdiff1d(np.intersect1d(np.flatnonzero(experiment.is_local), self.forecast.treatments), listed)
        own_checks = (LocalNotListed(tuple(experiment.treatment_names[local])),) if len(local) else ()
        return (*self.forecast.left_out, *own_checks, *unlisted, *of_others)

    @cached_property
    def lists(self) -> list[DomainList]:
        """That of all sites first."""
        return sorted(map(DomainList, self.advice.outlooks.values()), key=lambda each: each.name != EVERYWHERE)

    @cached_property
    def traits(self) -> list[TraitMeans]:
        """The others that any listed entry has."""
        listed = np.concatenate([each.rows["position"] for each in self.lists])
        found = each_of(self.forecast.means_of, self.study.listed_traits, "Forecasting traits")
        return [each for each in found if np.isfinite(each.values[listed]).any()]

    @cached_property
    def seasons(self) -> list[str]:
        """Those whose trials count."""
        used = np.unique(np.concatenate([each.record.season for each in self.forecast.series]))
        return [self.advice.panel.seasons[at].season for at in used.tolist()]

    @cached_property
    def sites(self) -> list[str]:
        used = np.unique(np.concatenate([each.record.site for each in self.forecast.series]))
        return natural_order(self.advice.tracking.across.site_names[used])

    @property
    def veterans(self) -> Names:
        """The entries that were sown most, as checks are. None, unless they stand out."""
        rows = self.lists[0].rows
        often = rows[rows["trials"] > 2 * rows["trials"].median()]
        return tuple(often.nlargest(_MOST_VETERANS, "trials")["treatment"])

    @cached_property
    def by_site(self) -> pd.DataFrame:
        rows = self._observed("site", self.advice.tracking.across.site_names)
        return rows.iloc[np.lexsort((ranks(rows["site"]), rows["order"]))].drop(columns="order")

    @cached_property
    def by_season(self) -> pd.DataFrame:
        rows = self._observed("season", np.array([each.season for each in self.advice.panel.seasons], object))
        return rows.sort_values("order", kind="stable").drop(columns="order")

    def _observed(self, by: str, labels: Array) -> pd.DataFrame:
        """treatment, the site or the season, mean, percent and trials; with each entry's order on the list."""
        rows = pd.concat(_cells(each, by) for each in self.forecast.series)
        totals = rows.groupby([by, "term"]).agg(
            value=("value", "mean"), baseline=("baseline", "mean"), trials=("value", "size")
        )
        usual = rows.drop_duplicates("unit").groupby(by)["baseline"].mean().reindex(totals.index, level=by)
        # An entry that missed some of the trials is set against the baseline in those that it had.
        has_scale = all(each.record.has_scale for each in self.forecast.series) & (totals["baseline"] > 0)
        share = (totals["value"] / totals["baseline"]).where(has_scale)
        mean = (share * usual).fillna(totals["value"] - totals["baseline"] + usual)
        group, term = (totals.index.get_level_values(name) for name in (by, "term"))
        names = np.array(self.advice.panel.terms, object)[term]
        listed = pd.Index(pd.concat(each.rows["treatment"] for each in self.lists).unique())
        return pd.DataFrame(
            {
                "treatment": names,
                by: labels[group],
                "mean": mean.to_numpy(),
                "percent": 100 * share.to_numpy(),
                "trials": totals["trials"].to_numpy(),
                "order": listed.get_indexer(pd.Index(names)),
            }
        )

    def failures(self, position: int) -> Iterator[tuple[str, bool]]:
        """The traits whose limits a treatment fails, each with whether it has any value of it."""
        if standards := self.forecast.standards:
            for name, fails in standards.failures.items():
                if fails[position]:
                    yield name, bool(np.isfinite(standards.means[name].values[position]))


def _cells(series: Series, by: str) -> pd.DataFrame:
    """The listed entries' values, each with its trial's baseline, in the trials that had more than the checks.

    Where a trial lacked some of the baseline's treatments, the others stand in, by their usual differences.
    """
    record = series.record
    levels, effects = record.additive
    is_baseline = np.isin(record.term, series.measured_from)
    sown = np.bincount(record.trial, is_baseline)
    own = np.bincount(record.trial, is_baseline * (record.value - effects[record.term])) / np.maximum(sown, 1)
    baseline = np.where(sown > 0, own, levels) + effects[series.measured_from].mean()
    is_listed = np.isin(record.term, series.terms) & np.isin(record.site, series.sites)[record.trial]
    is_entry = is_listed & ~np.isin(record.term, series.checks)
    is_shown = is_listed & ((np.bincount(record.trial, is_entry) > 0)[record.trial] | ~is_entry.any())
    trial = record.trial[is_shown]
    return pd.DataFrame(
        {
            by: getattr(record, by)[trial],
            "unit": record.unit[trial],
            "term": record.term[is_shown],
            "value": record.value[is_shown],
            "baseline": baseline[trial],
        }
    )
