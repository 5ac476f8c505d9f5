"""The advice on the ground: at the trials' sites, and over the user's grid of points."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from recdom_db.analysis.advice.assignments import Placing, described_farms, placings
from recdom_db.analysis.advice.forecast import Forecast
from recdom_db.analysis.advice.recommendations import Advice
from recdom_db.analysis.advice.sites import Farms
from recdom_db.analysis.attributes import coordinates, is_a_coordinate
from recdom_db.analysis.study import NewFarms
from recdom_db.model.arrays import Array
from recdom_db.model.experiment import EVERYWHERE
from recdom_db.stats.series.forecast.places import Places

_LEAST_REACH = 0.1
"""Of the diagonal of the area that the trials cover."""


def advice_at_sites(advice: Advice) -> pd.DataFrame:
    """site, domain, gain, latitude, longitude"""
    rows = advice.tracking.site_domains
    places = advice.forecast.sites.take(rows.index.to_numpy())
    gains = _gains(advice, places, rows["domain"].to_numpy())
    return rows.assign(gain=gains).join(coordinates(advice.tracking.across.attributes.table))


def advice_over(advice: Advice, listed: NewFarms) -> pd.DataFrame:
    """The same, and `beyond`. On a map, so is a point that lacks what would place it."""
    farms = described_farms(advice, listed)
    placed = list(placings(advice, farms))
    domains = np.array([each.domain or EVERYWHERE for each in placed], object)
    found = locations(advice.forecast, farms, placed)
    found["beyond"] |= np.array([bool(each.lacking) for each in placed])
    return found.assign(domain=domains, gain=_gains(advice, farms.places, domains))


def _gains(advice: Advice, places: Places, domains: Array) -> Array:
    """From each one's domain's advice, over the reference."""
    gains = np.full(len(places), np.nan)
    for name, outlook in advice.outlooks.items():
        if (is_in := domains == name).any():
            series = outlook.domain.series
            baseline = outlook.domain.exposure.baseline
            each = advice.forecast.model(series).gains(places.take(is_in), outlook.menu.terms, baseline)
            gains[is_in] = outlook.menu.of_chosen(np.full(len(each), outlook.domain.option), each, each)[0]
    return gains


def locations(forecast: Forecast, farms: Farms, placed: Sequence[Placing] = ()) -> pd.DataFrame:
    """site, latitude, longitude, and whether it is `beyond` the trials: in any attribute, or in distance.

    The trials reach as far from a site as the more remote of their own sites are from the nearest other.
    """
    attributes = forecast.across.attributes
    sown = np.unique(forecast.across.outcomes.sites)
    outside = attributes.outside(sown, attributes.encoding.encode(farms.table))
    is_beyond = np.any(
        [np.zeros(len(farms.names), bool), *(own for name, own in outside.items() if not is_a_coordinate(name))], axis=0
    )
    is_beyond |= pd.Index(farms.names).isin([each.site for each in placed if each.outside])
    known = forecast.sites.position[sown]
    known = np.unique(known[np.isfinite(known).all(axis=1)], axis=0)
    is_located = np.isfinite(farms.places.position).all(axis=1)
    if len(known) > 1 and is_located.any():
        tree = KDTree(known)
        reach = max(np.quantile(tree.query(known, [2])[0], 0.9), _LEAST_REACH * np.linalg.norm(np.ptp(known, axis=0)))
        is_beyond[is_located] |= tree.query(farms.places.position[is_located])[0] > reach
    return coordinates(farms.table).assign(site=farms.names, beyond=is_beyond)
