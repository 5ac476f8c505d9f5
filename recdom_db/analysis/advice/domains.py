"""Recommendation domains: the sites that can be given the same advice."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from recdom_db.analysis.advice.choices import Choice, choose
from recdom_db.analysis.advice.evidence import Series
from recdom_db.analysis.advice.exposure import Exposure
from recdom_db.analysis.advice.forecast import Forecast
from recdom_db.analysis.seasons.lasting import SiteDomains
from recdom_db.model.arrays import Array
from recdom_db.model.experiment import EVERYWHERE
from recdom_db.model.labels import domain_names
from recdom_db.stats.series.division import benefit, fewest_recommendations
from recdom_db.stats.series.forecast.places import Places


@dataclass(frozen=True)
class Domain:
    name: str
    sites: Array
    exposure: Exposure
    choice: Choice

    @classmethod
    def of(cls, sites: Array, exposure: Exposure, worth: Array) -> "Domain":
        """`worth` is its sites × the options of the series' menu."""
        return cls("", sites, exposure, choose(exposure, worth.mean(axis=0)))

    @property
    def series(self) -> Series:
        return self.exposure.series

    @property
    def places(self) -> Places:
        """What is known of its sites, as far as it may be used to place them."""
        return self.exposure.places

    @property
    def trials(self) -> Array:
        """Which of the series' record are in it."""
        return self.exposure.trials

    @property
    def option(self) -> int:
        return self.choice.option


@dataclass(frozen=True)
class Division:
    forecast: Forecast
    domains: Sequence[Domain]
    benefit: float = 0.0
    """What the forecast expects advice by these domains to be worth above blanket advice, in yield, at a site."""
    groups: SiteDomains | None = None
    """The user's, if it is by those."""
    rests_on_assumed_share: bool = False
    """Sites are placed by one season's results."""

    @property
    def advice_differs(self) -> bool:
        """Within a series. Separate series never get the same advice, and that is no finding."""
        advised = {(each.series, each.option) for each in self.domains}
        return len(advised) > len({series for series, _ in advised})

    def first_of(self, series: Series) -> Domain:
        return next(each for each in self.domains if each.series is series)

    @cached_property
    def percent(self) -> float:
        return 100 * self.benefit / self.forecast.yardstick(self.forecast.series[0]) if self.benefit else 0.0

    @property
    def is_worthwhile(self) -> bool:
        return self.advice_differs and self.percent >= self.forecast.study.options.min_benefit

    @cached_property
    def of_sites(self) -> SiteDomains:
        """A site whose trials are in several of the user's groups goes with most of them, or with none."""
        labels = np.full(len(self.forecast.sites), -1)
        for number, domain in enumerate(self.domains):
            labels[domain.sites] = number
        if self.groups:
            times = np.bincount(np.concatenate([each.sites for each in self.domains]), minlength=len(labels))
            names = pd.Index([each.name for each in self.domains], dtype=object)
            labels[times > 1] = names.get_indexer(pd.Index(self.groups.by_name[times > 1], dtype=object))
        return SiteDomains(labels, tuple(each.name for each in self.domains))


def blanket(forecast: Forecast) -> Division:
    """One recommendation for each series."""
    return _named(Division(forecast, [_whole(forecast, series) for series in forecast.series]))


def proposed(whole: Division) -> Division:
    """From the forecast. Where sites do not recur, a farm's own yields are partly weather, and do not place it.

    One season of replicated trials is the exception, when nothing else divides the sites: it is all there is to go by.
    """
    records = [series.record for series in whole.forecast.series]
    usual = _from_forecast(whole, with_one_season=False)
    if usual.is_worthwhile or not any(record.seasons == 1 and record.has_errors for record in records):
        return usual
    provisional = replace(_from_forecast(whole, with_one_season=True), rests_on_assumed_share=True)
    return provisional if provisional.is_worthwhile else usual


def _from_forecast(whole: Division, with_one_season: bool) -> Division:
    forecast = whole.forecast
    domains = []
    total = 0.0
    without_bars = 0.0
    for series in forecast.series:
        record = series.record
        places = forecast.sites.take(series.sites)
        if record.sites_recur or (with_one_season and record.seasons == 1 and record.has_errors):
            worth = forecast.worth(series)
        else:
            places = places.without_record()
            worth = forecast.worth(series, places)
        labels = fewest_recommendations(worth)
        without_bars += len(worth) * benefit(worth, labels)
        own, chosen = _with_their_choices(forecast, series, places, worth, labels)
        total += (
            worth[np.arange(len(worth)), chosen].sum() - worth.sum(axis=0)[whole.first_of(series).choice.is_open].max()
        )
        domains += own
    sites = max(sum(len(each.sites) for each in domains), 1)
    # Domains that hardly differ can fall on either side of a limit on risk by chance. That is no ground for a split.
    drawn = Division(forecast, domains, without_bars / sites)
    differ = drawn.percent >= forecast.study.options.min_benefit
    return _named(replace(drawn, benefit=(total if differ else min(total, without_bars)) / sites))


def _with_their_choices(
    forecast: Forecast, series: Series, places: Places, worth: Array, labels: Array
) -> tuple[list[Domain], Array]:
    """With each site's option. Where a limit leaves two domains with the same advice, they become one."""
    domains = []
    chosen = labels.copy()
    for is_in in (labels == label for label in np.unique(labels)):
        sites = series.sites[is_in]
        exposure = Exposure(forecast, series, places.take(is_in), np.isin(series.record.site, sites))
        domains.append(Domain.of(sites, exposure, worth[is_in]))
        chosen[is_in] = domains[-1].option
    if len(np.unique(chosen)) < len(domains):
        return _with_their_choices(forecast, series, places, worth, chosen)
    return domains, chosen


def _whole(forecast: Forecast, series: Series) -> Domain:
    exposure = Exposure(forecast, series, forecast.sites.take(series.sites), np.isin(series.record.site, series.sites))
    return Domain.of(series.sites, exposure, forecast.worth(series))


def _named(division: Division) -> Division:
    """A, B, ... from the largest down, as the kinds of response are, so that the same sites get the same letter."""
    if len(division.domains) == 1:
        return replace(division, domains=[replace(division.domains[0], name=EVERYWHERE)])
    ordered = sorted(division.domains, key=lambda each: (-len(each.sites), each.sites.min()))
    return replace(
        division, domains=[replace(each, name=name) for each, name in zip(ordered, domain_names(), strict=False)]
    )


def by_groups(whole: Division, groups: SiteDomains) -> Division:
    """Each of the user's groups, whatever its advice. One that reaches into several series is one domain in each."""
    forecast = whole.forecast
    domains: list[Domain] = []
    total = 0.0
    for label, name in enumerate(groups.names):
        parts = list(_parts_of_group(whole, groups, label))
        for number, (domain, gain) in enumerate(parts, 1):
            domains.append(replace(domain, name=name if len(parts) == 1 else f"{name} {number}"))
            total += len(domain.sites) * gain
    # A site in none of the groups gains nothing, and one whose trials are in several counts in each.
    sites = max(sum(len(each.sites) for each in domains), sum(len(each.sites) for each in forecast.series), 1)
    return Division(forecast, domains, total / sites, groups)


def _parts_of_group(whole: Division, groups: SiteDomains, label: int) -> Iterator[tuple[Domain, float]]:
    """Each with what its own advice is worth above the blanket's."""
    forecast = whole.forecast
    of_trials = groups.of_rows(forecast.across.outcomes)
    for series in forecast.series:
        record = series.record
        trials = (of_trials[record.unit] == label) & np.isin(record.site, series.sites)
        sites = np.union1d(record.site[trials], series.sites[groups.labels[series.sites] == label])
        if len(sites):
            places = forecast.sites.take(sites)
            if forecast.across.zones:
                places = replace(places, zone=np.full(len(sites), label))
            worth = forecast.worth(series, places)
            domain = Domain.of(sites, Exposure(forecast, series, places, trials), worth)
            yield domain, float((worth[:, domain.option] - worth[:, whole.first_of(series).option]).mean())
