"""The price and the costs that hold at each site. Sites that share them are one market."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from recdom_db.analysis.price_lists import typed_prices
from recdom_db.analysis.study import Study
from recdom_db.model.arrays import Array
from recdom_db.model.costs import PriceList
from recdom_db.model.refusals import Refusal, Why
from recdom_db.stats.series.economics import Prices


class Market(NamedTuple):
    prices: Prices
    costs: Array
    """For each of the experiment's treatments."""


@dataclass(frozen=True)
class Markets:
    """The first is the general one. Then come those of the zones, and of the single sites."""

    study: Study
    general: Prices
    lists: Sequence[PriceList]

    @classmethod
    def of(cls, study: Study) -> "Markets | None":
        """What was typed with the command holds everywhere, in place of what is stored. None with no price."""
        options = study.options
        costs = study.costs
        typed = typed_prices(study.experiment, options.trait, options)
        terms = costs.terms_of(study.trait.name) | options.terms
        if "price" not in terms or study.trait.less_is_better:
            if options.needs_prices:
                raise Refusal(Why.PRICE_OF_LESS if study.trait.less_is_better else Why.NO_PRICE)
            return None
        zones = {zone: costs.general.changed_by(own) for zone, own in costs.zones.items()}
        zone_of_site = study.sites.attributes.reindex(index=list(costs.sites), columns=[costs.zone_attribute])
        sites = [
            zones.get(zone, costs.general).changed_by(own)
            for zone, own in zip(zone_of_site.iloc[:, 0], costs.sites.values(), strict=True)
        ]
        lists = [each.changed_by(typed) for each in (costs.general, *zones.values(), *sites)]
        return cls(study, Prices(**terms), lists)

    @property
    def differ(self) -> bool:
        return any(each != self.lists[0] for each in self.lists)

    def at(self, site_ids: pd.Index, attributes: pd.DataFrame) -> Array:
        """Each site's market."""
        costs = self.study.costs
        zones = attributes.reindex(columns=[costs.zone_attribute]).iloc[:, 0]
        numbers = {name.casefold(): number for number, name in enumerate(costs.zones)}
        zone = zones.astype("string").str.casefold().map(numbers).fillna(-1).to_numpy(int)
        own = pd.Index(list(costs.sites), dtype=int).get_indexer(site_ids)
        return np.where(own >= 0, 1 + len(costs.zones) + own, 1 + zone)

    @cached_property
    def prices(self) -> Array:
        return np.array([each.prices[self.study.trait.name] for each in self.lists])

    @cached_property
    def costs(self) -> Array:
        """Markets × treatments."""
        return np.array([each.totals(self.study.experiment) for each in self.lists])

    @cached_property
    def worth(self) -> Array:
        """Of one unit of trial yield, in each market."""
        return np.asarray(self.general.worth * self.prices / self.general.price)

    @cached_property
    def charges(self) -> Array:
        """The trial yield that pays for each cost, and for the minimum return on it."""
        return np.asarray(self.general.hurdle * self.costs / self.worth[:, None])

    def typical(self, markets: Array) -> Market:
        """Of sites in these markets, such that a cost in terms of yield is the mean of theirs."""
        used, sites = np.unique(markets, return_counts=True)
        if len(used) == 1:
            return Market(replace(self.general, price=float(self.prices[used[0]])), self.costs[used[0]])
        weights = sites / self.prices[used]
        price = float(sites.sum() / weights.sum())
        return Market(replace(self.general, price=price), weights @ self.costs[used] / weights.sum())
