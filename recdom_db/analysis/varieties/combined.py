"""The combined analysis: how the variation divides, and the pattern of the interaction."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from recdom_db.analysis.advice.evidence import Series
from recdom_db.analysis.advice.forecast import Forecast
from recdom_db.analysis.omissions import FittedToSample, LeftOut, Names, OtherSeries, OutOfTheTable
from recdom_db.analysis.study import Study
from recdom_db.analysis.varieties.series import largest_series, left_out_of_data
from recdom_db.model.arrays import Array
from recdom_db.model.codes import Interaction
from recdom_db.model.ranks import ranks
from recdom_db.stats.inference import LEVEL
from recdom_db.stats.series.combined.biplots import Ammi, Gge, Noise
from recdom_db.stats.series.combined.components import Components
from recdom_db.stats.series.combined.measures import stability_measures
from recdom_db.stats.series.forecast.likeness import Way
from recdom_db.stats.series.forecast.record import Record
from recdom_db.stats.series.forecast.sampling import RECENT_SEASONS, is_within_reach, latest, within_reach

LEAST_IN_TABLE = 3
"""Treatments, and sites."""
_LEAST_SOWN = (0.1, 0.2, 0.3, 0.4, 0.5)
"""The table is trimmed in steps, the emptiest rows and columns first, until each has half of its cells."""
_MOST_FOR_HERITABILITY = 300
_MANY_DF = 1e6


@dataclass(frozen=True)
class Variance:
    source: Interaction
    variance: float
    se: float = np.nan
    percent: float = np.nan
    """Of the variance of a treatment's mean in one trial."""
    chi_square: float = np.nan
    p: float = np.nan


@dataclass(frozen=True)
class TwoWay:
    """Treatments × sites."""

    terms: Array
    sites: Array
    means: Array
    trials: Array
    """Behind each mean. With none, it is the forecast."""
    errors: Array
    """The mean error variance of those trials."""


@dataclass(frozen=True)
class Combined:
    forecast: Forecast
    series: Series

    @classmethod
    def of(cls, forecast: Forecast) -> "Combined":
        return cls(forecast, largest_series(forecast))

    @property
    def study(self) -> Study:
        return self.forecast.study

    @cached_property
    def left_out(self) -> LeftOut:
        return (*left_out_of_data(self.forecast, with_retired=True), *self._omissions())

    def _omissions(self) -> Iterator[FittedToSample | OtherSeries | OutOfTheTable]:
        if self.components.record is not self.series.record:
            yield FittedToSample(self.components.record.trials, self.series.record.trials)
        if self.table is not None:
            terms = np.setdiff1d(self.series.terms, self.table.terms)
            sites = np.setdiff1d(self._current.site, self.table.sites)
            if len(terms) or len(sites):
                yield OutOfTheTable(self.forecast.evidence.names(terms), tuple(self.forecast.across.site_names[sites]))

    # Variances

    @cached_property
    def components(self) -> Components:
        """Of every treatment that the series has had."""
        record = self.series.record
        if not is_within_reach(record):
            record = within_reach(latest(record, RECENT_SEASONS), self.study.options.seed)
        return Components.of(record)

    @cached_property
    def variances(self) -> list[Variance]:
        found = self.components
        record = found.record
        if Way.SITE in found.ways and Way.SEASON in found.ways:
            rest = Interaction.SITE_SEASON if record.has_errors else Interaction.SITE_SEASON_AND_ERROR
        else:
            rest = Interaction.TRIAL if record.has_errors else Interaction.TRIAL_AND_ERROR
        names = {Way.SITE: Interaction.SITE, Way.SEASON: Interaction.SEASON, Way.TRIAL: rest}
        sources = [*(names[way] for way in found.ways), Interaction.TREATMENT]
        error = record.error.mean()
        total = found.variances.sum() + error
        columns = (found.variances, found.standard_errors, 100 * found.variances / total, found.chi_squares, found.p)
        *others, of_treatments = (Variance(*row) for row in zip(sources, *columns, strict=True))
        errors = [Variance(Interaction.ERROR_OF_MEAN, error, percent=100 * error / total)] if error else []
        if errors and np.isfinite(ems := self._pooled[0]):
            errors.append(Variance(Interaction.PLOT_ERROR, ems))
        return [of_treatments, *others, *errors]

    @cached_property
    def _errors(self) -> pd.DataFrame:
        """Of the trials that have an EMS."""
        rows = self.study.fitted.anova.trials
        rows = rows[rows["trial"].isin(self.forecast.across.outcomes.units[self.series.record.unit])]
        return rows[(rows["ems"] > 0) & (rows["df"] > 0)]

    @property
    def _pooled(self) -> tuple[float, float]:
        """The EMS, and its df."""
        rows = self._errors
        return (np.average(rows["ems"], weights=rows["df"]), rows["df"].sum()) if len(rows) else (np.nan, _MANY_DF)

    @cached_property
    def heritability(self) -> float:
        """Of the means of the treatments under test. NaN for practices and rates, which are no sample of genotypes."""
        record = self.components.record
        terms = self.series.terms[record.uses[self.series.terms] > 0]
        terms = terms[:: -(-len(terms) // _MOST_FOR_HERITABILITY) or 1]
        return self.components.heritability(terms) if record.is_sample and len(terms) > 1 else np.nan

    def _variance(self, way: Way) -> float:
        found = self.components
        return float(found.variances[found.ways.index(way)]) if way in found.ways else 0.0

    # The table

    @cached_property
    def _current(self) -> Record:
        """The treatments under test, at the series' sites, with each trial's error as it was measured."""
        record = self.series.record
        if record.has_errors:
            panel = self.forecast.evidence.panel
            measured = (np.bincount(panel.row, panel.error) / np.bincount(panel.row))[record.unit]
            factors = np.where(measured > 0, measured / record.by_trial(record.error), 1)
            record = replace(record, error=record.error * factors[record.trial])
        return record.take(
            np.isin(record.term, self.series.terms) & np.isin(record.site, self.series.sites)[record.trial]
        )

    @cached_property
    def table(self) -> TwoWay | None:
        """None where too few treatments were sown together at too few sites."""
        record = self._current
        terms, row = np.unique(record.term, return_inverse=True)
        sites, column = np.unique(record.site[record.trial], return_inverse=True)
        is_sown = np.zeros((len(terms), len(sites)), bool)
        is_sown[row, column] = True
        rows, columns = _dense_part(is_sown)
        if min(rows.sum(), columns.sum()) < LEAST_IN_TABLE:
            return None
        return self._two_way(record.take(rows[row] & columns[column]))

    def _two_way(self, record: Record) -> TwoWay:
        """A treatment's values are freed of the levels and the weather of the trials that it happened to be in."""
        terms, row = np.unique(record.term, return_inverse=True)
        sites = np.unique(record.site)
        sites = sites[np.argsort(ranks(pd.Series(self.forecast.across.site_names[sites])))]
        site = pd.Index(sites).get_indexer(pd.Index(record.site))
        cell = row * len(sites) + site[record.trial]

        def summed(values: Array | None = None) -> Array:
            return np.bincount(cell, values, len(terms) * len(sites)).reshape(len(terms), len(sites))

        levels = record.additive.levels
        usual = np.bincount(site, levels) / np.bincount(site)
        weather = self.components.season_effects(record)
        values = record.value - (levels - usual[site])[record.trial] - weather + record.by_term(weather)[record.term]
        trials = summed()
        means = summed(values) / np.where(trials, trials, np.nan)
        if not trials.all():
            model = self.forecast.model(self.series)
            foretold = model.gains(self.forecast.sites.take(sites), terms, self.series.baseline).T
            means = np.where(trials, means, foretold + np.nanmean(means - foretold, axis=0))
        return TwoWay(terms, sites, means, trials, summed(record.error) / np.maximum(trials, 1))

    @property
    def treatments(self) -> Names:
        assert self.table
        return self.forecast.evidence.names(self.table.terms)

    @property
    def sites(self) -> Names:
        assert self.table
        return tuple(self.forecast.across.site_names[self.table.sites])

    @cached_property
    def ammi(self) -> Ammi:
        table = self.table
        assert table
        shares = np.where(table.trials, 1 / np.maximum(table.trials, 1), 0)
        passing = self._variance(Way.TRIAL) or float(not table.errors.any())
        rows = self._errors
        df = rows["df"].groupby(self.study.experiment.site_of_trial[rows["trial"]]).sum()
        noise = Noise(shares * passing, shares * table.errors, df.reindex(table.sites).fillna(_MANY_DF).to_numpy())
        return Ammi(table.means, noise, self.study.options.seed)

    @cached_property
    def axes(self) -> pd.DataFrame:
        """AMMI's. `p_rest` sets an axis and those after it against error, and whatever else is known not to last."""
        table = self.table
        assert table
        ammi = self.ammi
        passing = self._variance(Way.TRIAL) if Way.SITE in self.components.ways else 0
        error = ((table.errors + passing) / np.maximum(table.trials, 1))[table.trials > 0].mean()
        df = self.series.record.df if passing else self._pooled[1]
        return pd.DataFrame(
            {
                "axis": np.arange(1, len(ammi.df) + 1),
                "df": ammi.df,
                "ss": ammi.axes.sizes**2,
                "percent": 100 * ammi.axes.shares,
                "p": ammi.p,
                "p_rest": ammi.p_against(error, df) if error else np.nan,
            }
        )

    @property
    def real_axes(self) -> int:
        return int((self.ammi.p < LEVEL).sum())

    @cached_property
    def gge(self) -> Gge:
        assert self.table
        return Gge(self.forecast.sign * self.table.means)

    @cached_property
    def winners(self) -> pd.DataFrame:
        """Those that won most sites come first. `observed` is the best of the site's own means."""
        table = self.table
        assert table
        names = np.array(self.treatments, object)
        best = self.gge.fitted.argmax(axis=0)
        rows = pd.DataFrame(
            {
                "site": pd.Series(self.sites, dtype=object),
                "treatment": names[best],
                "gain": self.gge.fitted.max(axis=0),
                "trials": table.trials[best, np.arange(len(best))],
                "observed": names[np.where(table.trials, self.gge.table, -np.inf).argmax(axis=0)],
            }
        )
        return rows.iloc[np.lexsort((best, -np.bincount(best)[best]))]

    @cached_property
    def stability(self) -> pd.DataFrame:
        """Of every treatment under test, the best first. The last two columns are for those in the table."""
        record = self._current
        rows = pd.DataFrame(
            {
                "treatment": pd.Series(self.forecast.evidence.panel.terms, dtype=object),
                "trials": record.uses,
                "mean": record.plain_means,
                **vars(stability_measures(record, self.forecast.sign)),
            }
        )
        rows[["asv", "instability"]] = np.nan
        if self.table:
            rows.loc[self.table.terms, "asv"] = self.ammi.stability_values
            rows.loc[self.table.terms, "instability"] = np.abs(self.gge.along_the_average_site[0][:, 1])
        return rows[rows["trials"] > 0].sort_values("mean", ascending=self.forecast.sign < 0, kind="stable")


def _dense_part(is_sown: Array) -> tuple[Array, Array]:
    """Which rows and columns to keep."""
    rows, columns = np.ones(len(is_sown), bool), np.ones(is_sown.shape[1], bool)
    for least in _LEAST_SOWN:
        while rows.any() and columns.any():
            of_rows = np.where(rows, is_sown[:, columns].mean(axis=1), 1)
            of_columns = np.where(columns, is_sown[rows].mean(axis=0), 1)
            if min(of_rows.min(), of_columns.min()) >= least:
                break
            kept, shares = (rows, of_rows) if of_rows.min() < of_columns.min() else (columns, of_columns)
            # The emptier half of those that fall short, so that one of two equal sets of entries is left whole.
            short = np.flatnonzero(shares < least)
            kept[short[np.argsort(shares[short], kind="stable")[: -(-len(short) // 2)]]] = False
    return rows, columns
