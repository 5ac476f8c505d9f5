"""The partial budget and marginal analysis of CIMMYT's on-farm practice (CIMMYT 1988, From Agronomic Data to Farmer
Recommendations)."""

from dataclasses import dataclass

import numpy as np

from recdom_db.model.arrays import Array


@dataclass(frozen=True)
class Prices:
    price: float
    adjustment: float
    """Percent by which farmers' yields fall short of the trials'."""
    minimum_return: float
    """Percent."""

    @property
    def worth(self) -> float:
        """Of one unit of trial yield."""
        return self.price * (1 - self.adjustment / 100)

    def charges(self, costs: Array) -> Array:
        """The trial yield that pays for these costs, and for the minimum return on them."""
        return np.asarray(self.hurdle * costs / self.worth)

    @property
    def hurdle(self) -> float:
        """What one unit of cost must bring in."""
        return 1 + self.minimum_return / 100


@dataclass(frozen=True)
class Budget:
    """By treatment, in order of rising cost."""

    order: Array
    adjusted: Array
    gross: Array
    net: Array
    dominated: Array
    """Another treatment gives at least as much net benefit for no more cost."""
    marginal_return: Array
    """Percent, from the undominated treatment before it."""
    choice: int
    """Its position in `order`."""
    price_range: tuple[float, float]
    """The prices between which the choice stands."""


def partial_budget(yields: Array, costs: Array, prices: Prices) -> Budget:
    """The choice has the greatest residual: net benefit less the return that its costs must earn.

    That is the treatment at which stepwise marginal analysis stops, and is still right where a poor step is followed by
    a good one.
    """
    order = np.lexsort((-yields, costs))
    costs = costs[order]
    adjusted = yields[order] * (1 - prices.adjustment / 100)
    gross = adjusted * prices.price
    net = gross - costs
    dominated = net <= np.maximum.accumulate(np.concatenate([[-np.inf], net[:-1]]))
    standing = np.flatnonzero(~dominated)
    marginal = np.full(len(net), np.nan)
    marginal[standing[1:]] = 100 * np.diff(net[standing]) / np.diff(costs[standing])
    choice = int((gross - prices.hurdle * costs).argmax())
    # Another treatment ties with the choice at the price where its extra yield just pays for its extra cost.
    more = adjusted - adjusted[choice]
    dearer = prices.hurdle * (costs - costs[choice])
    low = (dearer[more < 0] / more[more < 0]).max(initial=0.0)
    high = (dearer[more > 0] / more[more > 0]).min(initial=np.inf)
    return Budget(order, adjusted, gross, net, dominated, marginal, choice, (float(low), float(high)))
