"""Each domain's response curves, and the rates on them that pay best."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recdom_db.analysis.advice.choices import Bar
from recdom_db.analysis.advice.outlooks import Outlook
from recdom_db.model.arrays import Array
from recdom_db.model.estimate import Estimate
from recdom_db.stats.inference import LEVEL
from recdom_db.stats.series.curves.layout import LEAST_RATES, Layout
from recdom_db.stats.series.curves.model import CurvedModel, MeanCurve
from recdom_db.stats.series.curves.optimum import CostSurface, best_rate, nearly_as_good

_STEPS = 240
_DRAWS = 2000
_SWEEPS = 4
_PRICE_CHANGES = (0.5, 0.75, 1, 1.5, 2, 3)
"""Multiples of the present price ratio."""
_SHARES_OF_SLOPE = (0.05, 0.1, 0.2, 0.4, 0.8)
"""With no price ratio to start from, multiples of the mean gain from a unit."""


@dataclass(frozen=True)
class Optimum:
    rate: Estimate
    near: tuple[float, float]
    """The rates that earn nearly as much."""
    gain: float
    """In yield, over the lowest rate."""
    net_benefit: float
    limits: tuple[float, float]
    """The rates between which it was sought."""
    is_capped: bool
    """It is held below a better rate by a limit on cost or risk."""


@dataclass(frozen=True)
class Surface:
    """A domain's yield at any rates, at one level of each other factor."""

    outlook: Outlook
    layout: Layout
    curve: MeanCurve
    options: Array
    """Those of the menu that are on it and were not barred, unless for their cost."""

    @cached_property
    def _terms(self) -> Array:
        return np.asarray(self.outlook.menu.terms[self.options])

    @cached_property
    def anchor(self) -> int:
        """The best treatment on it."""
        is_open = self.outlook.domain.choice.is_open[self.options]
        is_advised = self.options == self.outlook.domain.option
        return int(self._terms[np.lexsort((self.outlook.worth[self.options], is_open, is_advised))[-1]])

    @property
    def is_advised(self) -> bool:
        return self.anchor == self.outlook.term

    @property
    def other_levels(self) -> dict[str, str]:
        forecast = self.outlook.forecast
        own = {name: levels[forecast.treatments[self.anchor]] for name, levels in forecast.study.levels.items()}
        return {name: level for name, level in own.items() if level and name not in forecast.evidence.inputs}

    def yields(self, rates: Array) -> Array:
        on_curve = self.curve.at(np.vstack([self.layout.rates[self.anchor], rates]))
        return np.asarray(on_curve[1:] - on_curve[0] + self.outlook.yields[self.outlook.columns(np.array(self.anchor))])

    @cached_property
    def costs(self) -> CostSurface | None:
        market = self.outlook.market
        if market is None:
            return None
        terms = self.layout.terms_on(self.curve.surface)
        terms = terms[~self.layout.has_own_dressing[terms]]
        costs = market.costs[self.outlook.forecast.treatments[terms]]
        return CostSurface(self.layout.rates[terms[np.isfinite(costs)]], costs[np.isfinite(costs)])

    @cached_property
    def limits(self) -> Array:
        """The lowest and highest rate of each input that could be advised."""
        own = self.layout.rates[self._terms]
        return np.array([own.min(axis=0), own.max(axis=0)])

    @cached_property
    def _inputs(self) -> list[int]:
        return np.flatnonzero(self.layout.has_line[self.curve.surface] & (self.limits[0] < self.limits[1])).tolist()

    @cached_property
    def best(self) -> Array:
        """From the best treatment, each input in turn goes to its best rate. With no prices, they stay there."""
        best = self.layout.rates[self.anchor]
        for _ in range((_SWEEPS if len(self._inputs) > 1 else 1) if self.costs else 0):
            before = best
            for input_ in self._inputs:
                line = Line(self, input_, best)
                best = line.points[(line.yields - line.charges).argmax()]
            if (best == before).all():
                break
        return np.asarray(best)

    @cached_property
    def all_lines(self) -> list["Line"]:
        return [Line(self, input_, self.best) for input_ in range(len(self.best))]

    @property
    def lines(self) -> list["Line"]:
        """Of the inputs that were varied here, and are not held."""
        return [self.all_lines[input_] for input_ in self._inputs]


@dataclass(frozen=True)
class Line:
    """One input's curve, with the others held."""

    surface: Surface
    input_: int
    through: Array

    @property
    def _outlook(self) -> Outlook:
        return self.surface.outlook

    @property
    def domain(self) -> str:
        return self._outlook.domain.name

    @property
    def factor(self) -> str:
        return self._outlook.forecast.evidence.inputs[self.input_]

    @property
    def rate(self) -> float:
        return float(self.through[self.input_])

    @cached_property
    def rates(self) -> Array:
        """Over all that were sown in the domain."""
        layout = self.surface.layout
        own = layout.rates[layout.terms_on(self.surface.curve.surface), self.input_]
        domain = self._outlook.domain
        sown = np.array(self._outlook.forecast.evidence.rates_sown(domain.series, domain.trials))[:, self.input_]
        limits = self.surface.limits[:, self.input_]
        low = min(max(sown[0], own.min()), limits[0])
        high = max(min(sown[1], own.max()), limits[1])
        return np.unique([*np.linspace(low, high, _STEPS + 1), *limits, self.rate])

    @cached_property
    def points(self) -> Array:
        points = np.tile(self.through, (len(self.rates), 1))
        points[:, self.input_] = self.rates
        return points

    @cached_property
    def yields(self) -> Array:
        return self.surface.yields(self.points)

    @cached_property
    def _draws(self) -> Array:
        return self.surface.curve.draws(self.points, _DRAWS, self._outlook.forecast.study.options.seed)

    @cached_property
    def band(self) -> Array:
        """The 95% limits of the gain over the lowest rate, set on the yield there."""
        gains = self._draws - self._draws[:, :1]
        return np.asarray(self.yields + np.quantile(gains, [LEVEL / 2, 1 - LEVEL / 2], axis=0) - gains.mean(axis=0))

    @cached_property
    def costs(self) -> Array:
        return self.surface.costs.at(self.points) if self.surface.costs else np.full(len(self.rates), np.nan)

    @cached_property
    def net_benefits(self) -> Array:
        market = self._outlook.market
        return np.asarray(self.yields * (market.prices.worth if market else np.nan) - self.costs)

    @cached_property
    def charges(self) -> Array:
        return self._charges(self.costs)

    def _charges(self, costs: Array) -> Array:
        """With no prices, the costs are in terms of yield already."""
        market = self._outlook.market
        low, high = self.surface.limits[:, self.input_]
        most = self._outlook.forecast.study.options.max_cost
        is_open = (low <= self.rates) & (self.rates <= high) & (most is None or self.costs <= most * (1 + 1e-9))
        return np.where(is_open, market.prices.charges(costs) if market else costs, np.inf)

    @cached_property
    def optimum(self) -> Optimum | None:
        if self.surface.costs is None:
            return None
        rate = best_rate(self.rates, self.yields, self._draws, self.charges)
        at = np.searchsorted(self.rates, rate.value)
        near = nearly_as_good(self.rates, self.yields, self.charges)
        low, high = self.rates[np.isfinite(self.charges)][[0, -1]]
        options = self._outlook.forecast.study.options
        has_limits = (options.max_cost, options.max_risk) != (None, None) or any(self._outlook.menu.fails)
        is_capped = rate.value == high < self.rates[-1] and has_limits
        return Optimum(rate, near, self.yields[at] - self.yields[0], self.net_benefits[at], (low, high), is_capped)

    @property
    def nearly_top(self) -> float:
        """The lowest rate that gives nearly the highest yield."""
        return nearly_as_good(self.rates, self.yields, np.zeros(len(self.rates)))[0]

    def by_price_ratio(self) -> Iterator[tuple[float, Estimate]]:
        """A ratio is the cost of a unit of the input over the price of a unit of the crop."""
        market = self._outlook.market
        price = market.prices.price if market else 1.0
        unit_cost = self.surface.costs.of_a_unit(self.input_) if self.surface.costs else 0.0
        slope = np.ptp(self.yields) / np.ptp(self.rates)
        if unit_cost > 1e-9 * slope * price:
            ratios = [unit_cost / price * each for each in _PRICE_CHANGES]
        else:
            ratios = [float(f"{slope * each:.1g}") for each in _SHARES_OF_SLOPE]
        for ratio in ratios:
            costs = np.nan_to_num(self.costs) + (ratio * price - unit_cost) * self.rates
            yield ratio, best_rate(self.rates, self.yields, self._draws, self._charges(costs))

    @cached_property
    def trial_points(self) -> tuple[Array, Array]:
        """Each rate that a trial compared with others, and its yield as if at this line's level and other rates."""
        outlook = self._outlook
        layout = self.surface.layout
        record = outlook.record.take(layout.surface[outlook.record.term] == self.surface.curve.surface)
        terms, term = np.unique(record.term, return_inverse=True)
        if not len(terms):
            return np.zeros(0), np.zeros(0)
        residuals = record.value - self.surface.yields(layout.rates[terms])[term]
        residuals -= record.by_trial(residuals)[record.trial]
        line = np.unique(np.delete(layout.rates[terms], self.input_, axis=1), axis=0, return_inverse=True)[1].ravel()
        is_on = (np.bincount(line)[line] >= min(LEAST_RATES, np.bincount(line).max()))[term]
        rates = layout.rates[record.term[is_on], self.input_]
        return rates, np.interp(rates, self.rates, self.yields) + residuals[is_on]


def surfaces_of(outlook: Outlook) -> list[Surface]:
    """That of the treatment advised comes first."""
    model = outlook.forecast.model(outlook.domain.series)
    if not isinstance(model, CurvedModel):
        return []
    choice = outlook.domain.choice
    surface = np.where(np.isin(choice.bars, [Bar.NONE, Bar.COST]), model.layout.surface[outlook.menu.terms], -1)
    found = [
        Surface(outlook, model.layout, MeanCurve(model, outlook.domain.places, each), np.flatnonzero(surface == each))
        for each in model.surfaces.columns
        if choice.is_open[surface == each].any()
    ]
    return sorted(found, key=lambda each: (not each.is_advised, -outlook.worth[each.options].max()))
