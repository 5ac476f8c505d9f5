"""The forecast for each site: those of the experiment, or those that a user lists."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from recdom_db.analysis.advice.evidence import Series
from recdom_db.analysis.advice.forecast import Forecast
from recdom_db.analysis.attributes import coordinates
from recdom_db.analysis.omissions import LeftOut, Names
from recdom_db.analysis.study import NewFarms
from recdom_db.model.arrays import Array
from recdom_db.model.ranks import ranks
from recdom_db.model.refusals import Refusal, Why
from recdom_db.stats.series.forecast.places import Places
from recdom_db.stats.series.forecast.record import Record


@dataclass(frozen=True)
class Farms:
    """Sites to be advised."""

    names: Array
    places: Places
    series: Array
    """Each one's position among the forecast's series."""
    table: pd.DataFrame
    """Their attributes, as text."""
    left_out: LeftOut = ()

    @classmethod
    def sown(cls, forecast: Forecast) -> "Farms":
        home = _series_of_sites(forecast)
        sites = np.flatnonzero(home >= 0)
        sites = sites[np.argsort(ranks(pd.Series(forecast.across.site_names[sites])))]
        table = forecast.across.attributes.table.iloc[sites]
        return cls(forecast.across.site_names[sites], forecast.sites.take(sites), home[sites], table)

    @classmethod
    def listed(cls, forecast: Forecast, farms: NewFarms) -> "Farms":
        """A site of the experiment has its record, and its stored attributes where the list gives none."""
        study = forecast.study
        names = farms.attributes.index.to_numpy()
        ids = pd.Index([study.sites.ids.get(name, -1) for name in names])
        site = study.experiment.sites.index.get_indexer(ids)
        stored = study.sites.attributes.reindex(ids).set_axis(farms.attributes.index)
        given = forecast.gazetteer.table_of(farms)
        table = given.reindex(columns=stored.columns).astype(object)
        if _are_swapped(coordinates(table).dropna().to_numpy(), forecast):
            raise Refusal(Why.COORDINATES_SWAPPED, source=farms.source)
        table = table.where(table.notna(), stored)
        zone = np.where(site >= 0, forecast.sites.zone[site], _zones_by_class(forecast, table))
        places = replace(forecast.gazetteer.places(table), site=site, zone=zone)
        if forecast.markets:
            places = replace(places, market=forecast.markets.at(ids, table))
        home = _series_of_sites(forecast)
        series = np.where((site >= 0) & (home[site] >= 0), home[site], _nearest_series(forecast, places, home))
        return cls(names, places, series, table, forecast.gazetteer.unused_columns(farms))

    def take(self, rows: Array) -> "Farms":
        return Farms(self.names[rows], self.places.take(rows), self.series[rows], self.table.iloc[rows], self.left_out)

    def by_series(self, forecast: Forecast) -> Iterator[tuple[Series, Array]]:
        for number in np.unique(self.series).tolist():
            yield forecast.series[number], np.flatnonzero(self.series == number)


def _are_swapped(points: Array, forecast: Forecast) -> bool:
    """None is in the trials' region, a degree round their sites, and most would be with their coordinates swapped."""
    known = coordinates(forecast.across.attributes.table).dropna().to_numpy()
    if not (len(points) and len(known)):
        return False
    both = np.array([points, points[:, ::-1]])
    as_given, swapped = ((known.min(axis=0) - 1 <= both) & (both <= known.max(axis=0) + 1)).all(axis=2).mean(axis=1)
    return bool(as_given == 0 and swapped > 0.5)


def _series_of_sites(forecast: Forecast) -> Array:
    home = np.full(len(forecast.sites), -1)
    for number, series in enumerate(forecast.series):
        home[series.sites] = number
    return home


def _zones_by_class(forecast: Forecast, table: pd.DataFrame) -> Array:
    """Where the user's groups are drawn by an attribute, that places a new farm."""
    given = forecast.across.given
    zones = forecast.across.zones
    if not (zones and given and given.classes and given.classes.attribute in table):
        return np.full(len(table), -1)
    classes = given.classes.classify(table[given.classes.attribute])
    return np.asarray(pd.Index(zones.names, dtype=object).get_indexer(pd.Index(classes, dtype=object)))


def _nearest_series(forecast: Forecast, places: Places, home: Array) -> Array:
    """That of the site most like it in its attributes. With none, the largest."""
    sites = np.flatnonzero((home >= 0) & forecast.sites.features.any(axis=(1, 2)))
    if len(forecast.series) == 1 or not len(sites):
        return np.zeros(len(places), int)
    tree = KDTree(forecast.sites.features[sites].reshape(len(sites), -1))
    nearest = tree.query(places.features.reshape(len(places), -1))[1]
    return np.where(places.features.any(axis=(1, 2)), home[sites[nearest]], 0)


@dataclass(frozen=True)
class SeriesForecast:
    """The arrays are sites × terms."""

    series: Series
    rows: Array
    """Among the farms."""
    trials: Array
    """How many each site has had."""
    terms: Names
    gains: Array
    margins: Array
    choices: Array
    """The name of each site's best option."""
    chosen_gains: Array
    chosen_margins: Array
    chosen_trials: Array
    """How many of each site's trials had its choice."""


@dataclass(frozen=True)
class SiteForecasts:
    forecast: Forecast
    farms: Farms
    parts: list[SeriesForecast]

    @property
    def left_out(self) -> LeftOut:
        return (*self.forecast.left_out, *self.farms.left_out)


def forecast_sites(forecast: Forecast, listed: NewFarms | None) -> SiteForecasts:
    farms = Farms.listed(forecast.required(), listed) if listed else Farms.sown(forecast.required())
    return SiteForecasts(forecast, farms, [_part(forecast, farms, *each) for each in farms.by_series(forecast)])


def _part(forecast: Forecast, farms: Farms, series: Series, rows: Array) -> SeriesForecast:
    model = forecast.model(series)
    gains, variances = model.gains_and_variances(farms.places.take(rows), series.terms, series.baseline)
    menu = forecast.menu(series.eligible)
    columns = np.searchsorted(series.terms, menu.terms)
    best = menu.worth(gains[:, columns], farms.places.market[rows]).argmax(axis=1)
    chosen_gains, chosen_variances = menu.of_chosen(best, gains[:, columns], variances[:, columns])
    sites = farms.places.site[rows]
    trials = np.bincount(series.record.site, minlength=len(forecast.sites) + 1)[sites]
    return SeriesForecast(
        series,
        rows,
        trials,
        forecast.evidence.names(series.terms),
        gains * (forecast.sign if series.record.relative else 1),
        model.critical * np.sqrt(variances),
        np.array(forecast.option_names(series), object)[best],
        chosen_gains,
        model.critical * np.sqrt(chosen_variances),
        _times_sown(series.record, sites, menu.terms[best]) if series.record.relative else trials,
    )


def _times_sown(record: Record, sites: Array, terms: Array) -> Array:
    cells = pd.Series(record.site[record.trial] * record.terms + record.term).value_counts()
    return np.asarray(cells.reindex(sites * record.terms + terms, fill_value=0))
