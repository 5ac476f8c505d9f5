"""Places farms in the domains: new ones by their attributes, and those with a trial by its results too."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import compress

import numpy as np
import pandas as pd
from scipy.special import ndtr

from recdom_db.analysis.advice.evidence import Series
from recdom_db.analysis.advice.key import KeyRule
from recdom_db.analysis.advice.recommendations import Advice
from recdom_db.analysis.advice.sites import Farms
from recdom_db.analysis.omissions import LeftOut, Names
from recdom_db.analysis.seasons.tracking import track
from recdom_db.analysis.study import NewFarms, Study
from recdom_db.model.arrays import Array
from recdom_db.model.refusals import Refusal, Why
from recdom_db.stats.series.forecast.places import Places


class Ground(Enum):
    """For a placing."""

    ONE_DOMAIN = auto()
    CLASS = auto()
    KEY = auto()
    FORECAST = auto()
    RESULTS = auto()
    MEMBER = auto()
    NONE = auto()


@dataclass(frozen=True)
class Placing:
    site: str
    domain: str | None
    treatment: str
    """The blanket advice, for a site in no domain."""
    ground: Ground
    confidence: float = np.nan
    rule: KeyRule | None = None
    trials: int = 0
    outside: Names = ()
    """The attributes in which it lies beyond the trials' range."""
    lacking: Names = ()
    """Those that should have placed it."""


@dataclass(frozen=True)
class Assignments:
    advice: Advice
    new_farms: list[Placing]
    by_results: list[Placing]
    left_out: LeftOut
    farms: list[Farms]
    """Those that were placed by their attributes, and by their results."""


def assign(study: Study, listed: NewFarms | None) -> Assignments:
    for name in study.options.to_place:
        study.site_id(name)
    if listed is None and not study.options.to_place:
        raise Refusal(Why.NOTHING_TO_PLACE)
    advice = Advice.of(track(study))
    named = NewFarms("", pd.DataFrame(index=pd.Index(study.options.to_place).unique()))
    known = [Farms.listed(advice.forecast, named)] if study.options.to_place else []
    by_results = [placing for each in known for placing in _by_results(advice, each)]
    if listed is None:
        return Assignments(advice, [], by_results, advice.left_out, known)
    farms = described_farms(advice, listed)
    return Assignments(
        advice, list(placings(advice, farms)), by_results, (*advice.left_out, *farms.left_out), [farms, *known]
    )


def described_farms(advice: Advice, listed: NewFarms) -> Farms:
    """Refused if the list lacks a column that places a new farm."""
    farms = Farms.listed(advice.forecast, listed)
    given = advice.forecast.gazetteer.table_of(listed)
    lacking = [name for name in _needs(advice) if name not in given]
    if lacking and (farms.places.site < 0).any():
        raise Refusal(Why.KEY_ATTRIBUTES_LACKING, source=listed.source, attributes=lacking)
    return farms


def _needs(advice: Advice) -> list[str]:
    given = advice.tracking.across.given
    return [given.classes.attribute] if given and given.classes else advice.key.needs


def _placing(
    advice: Advice, site: str, series: Series, domain: str | None, ground: Ground, confidence: float
) -> Placing:
    option = (
        advice.outlooks[domain].domain.option if domain else advice.tracking.decision.blanket.first_of(series).option
    )
    return Placing(site, domain, advice.forecast.option_names(series)[option], ground, confidence)


def _by_results(advice: Advice, farms: Farms) -> Iterator[Placing]:
    domains, chances = _by_forecast(advice, farms)
    for at, name in enumerate(farms.names):
        series = advice.forecast.series[farms.series[at]]
        if trials := int((series.record.site == farms.places.site[at]).sum()):
            yield replace(_placing(advice, name, series, domains[at], Ground.RESULTS, chances[at]), trials=trials)
        else:
            yield _placing(advice, name, series, None, Ground.NONE, np.nan)


def placings(advice: Advice, farms: Farms) -> Iterator[Placing]:
    """By the attribute that defines the user's groups; else by the key; else by the forecast.

    A site that is in a domain already stays there.
    """
    key = advice.key
    given = advice.tracking.across.given
    names = advice.tracking.domains.names
    classes = (
        given.classes.classify(farms.table.reindex(columns=_needs(advice)).iloc[:, 0])
        if given and given.classes
        else None
    )
    values = key.attributes.encoding.encode(farms.table)
    members = advice.tracking.domains.by_name
    own = members[farms.places.site]
    own[~np.isin(farms.places.site, advice.tracking.site_domains.index)] = None
    rules = key.useful.place(values) if classes is None and key.useful else np.full(len(values), -1)
    has_own_prices = bool(advice.forecast.markets and advice.forecast.markets.differ)
    # The key knows nothing of a farm's own prices.
    rules[pd.notna(own) | has_own_prices] = -1
    is_forecast = (
        (farms.places.is_described | has_own_prices) & (rules < 0) & pd.isna(own) & (classes is None) & (len(names) > 1)
    )
    forecast_domains, chances = _by_forecast(advice, farms, is_forecast)
    outside = _outside(advice, values)
    is_lacking = farms.table.reindex(columns=_needs(advice)).isna().to_numpy()
    for at, site in enumerate(farms.names):
        rule = key.rules[rules[at]] if rules[at] >= 0 else None
        if own[at] is not None:
            found = (own[at], Ground.MEMBER, np.nan)
        elif classes is not None:
            found = (classes[at], Ground.CLASS, np.nan) if classes[at] in names else (None, Ground.NONE, np.nan)
        elif len(names) == 1:
            found = (names[0], Ground.ONE_DOMAIN, np.nan)
        elif rule:
            found = (rule.domain, Ground.KEY, rule.confidence)
        else:
            found = (forecast_domains[at], Ground.FORECAST if is_forecast[at] else Ground.NONE, chances[at])
        series = advice.outlooks[found[0]].domain.series if found[0] else advice.forecast.series[farms.series[at]]
        yield replace(
            _placing(advice, site, series, *found),
            rule=rule,
            outside=tuple(name for name, flags in outside.items() if flags[at]),
            lacking=() if rule or own[at] else tuple(compress(_needs(advice), is_lacking[at])),
        )


def _outside(advice: Advice, values: Array) -> dict[str, Array]:
    """For each attribute that places a farm, the farms that lie beyond the trials' range."""
    needs = _needs(advice)
    outside = advice.key.attributes.outside(np.unique(advice.panel.sites), values)
    return {name: flags for name, flags in outside.items() if name in needs or not needs}


def _by_forecast(advice: Advice, farms: Farms, is_wanted: Array | bool = True) -> tuple[Array, Array]:
    """The domain whose advice is worth most at each farm, and the chance that it beats its closest rival's."""
    domains = np.full(len(farms.names), None)
    chances = np.full(len(farms.names), np.nan)
    for series, rows in farms.by_series(advice.forecast):
        rows = rows[np.broadcast_to(is_wanted, len(domains))[rows]]
        own = [each for each in advice.tracking.decision.division.domains if each.series is series]
        if len(rows) and own:
            places = farms.places.take(rows)
            options = np.array([each.option for each in own])
            worth = advice.forecast.worth(series, places)[:, options]
            # Where several of the user's groups get the same advice, a site stays in its own.
            is_home = np.array([np.isin(places.site, each.sites) for each in own]).T
            best = np.lexsort((is_home, worth))[:, -1]
            domains[rows] = np.array([each.name for each in own], object)[best]
            if series.record.relative:
                chances[rows] = _chances(advice, series, places, options, best)
    return domains, chances


def _chances(advice: Advice, series: Series, places: Places, options: Array, best: Array) -> Array:
    model = advice.forecast.model(series)
    menu = advice.forecast.menu(series.eligible)
    chances = np.full(len(places), np.nan)
    for option in np.unique(options[best]):
        rows = options[best] == option
        rivals = np.setdiff1d(options, [option])
        if len(rivals):
            advised = (np.arange(series.record.terms) == menu.terms[option]).astype(float)
            gains, variances = model.gains_and_variances(places.take(rows), menu.terms[rivals], advised)
            charges = menu.charges[places.market[rows]]
            lead = charges[:, rivals] - charges[:, [option]] - menu.sign * gains
            chances[rows] = ndtr(lead / np.sqrt(variances)).min(axis=1)
    return chances
