"""The rate of one input that pays best, along a curve of yield."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import nnls

from recdom_db.model.arrays import Array
from recdom_db.model.estimate import Estimate
from recdom_db.stats.inference import LEVEL
from recdom_db.stats.series.curves.layout import interpolation

NEARLY = 0.01
"""A rate earns nearly as much as the best if it falls short by less than this share of the crop."""

_GRAIN = 0.015
"""Half the step between the bends that are tried. No optimum is known more closely."""


@dataclass(frozen=True)
class CostSurface:
    """The cost at any rates, from that of the treatments: a + Σ b x + Σ c [x > 0], and the rest interpolated.

    b is the cost of a unit, and c that of applying the input at all.
    """

    rates: Array
    """Treatments × inputs."""
    costs: Array

    @cached_property
    def _coefficients(self) -> Array:
        return np.asarray(nnls(_cost_columns(self.rates), self.costs)[0])

    def of_a_unit(self, input_: int) -> float:
        return float(self._coefficients[1 + input_])

    def at(self, rates: Array) -> Array:
        spans = np.ptp(self.rates, axis=0).clip(1e-300)
        rest = self.costs - _cost_columns(self.rates) @ self._coefficients
        between = interpolation(self.rates / spans, rates / spans) @ rest
        return np.asarray(_cost_columns(rates) @ self._coefficients + between)


def _cost_columns(rates: Array) -> Array:
    return np.column_stack([np.ones(len(rates)), rates, rates > 0])


def best_rate(rates: Array, yields: Array, draws: Array, charges: Array) -> Estimate:
    """Where yield less charge is greatest, with the middle 95% of where it is so in the draws of the curve.

    A charge is the yield that pays for a rate, and is infinite for one that may not be advised.
    """
    best = rates[(yields - charges).argmax()]
    low, high = np.quantile(rates[(draws - charges).argmax(axis=1)], [LEVEL / 2, 1 - LEVEL / 2], method="nearest")
    open_rates = rates[np.isfinite(charges)]
    low, high = np.clip([min(low, best * (1 - _GRAIN)), max(high, best * (1 + _GRAIN))], open_rates[0], open_rates[-1])
    return Estimate(float(best), float(low), float(high))


def nearly_as_good(rates: Array, yields: Array, charges: Array) -> tuple[float, float]:
    """The ends of the unbroken run of such rates about the best."""
    net = yields - charges
    best = net.argmax()
    outside = np.flatnonzero(net < net[best] - NEARLY * abs(yields[best]))
    first = outside[outside < best].max(initial=-1) + 1
    last = outside[outside > best].min(initial=len(net)) - 1
    return float(rates[first]), float(rates[last])
