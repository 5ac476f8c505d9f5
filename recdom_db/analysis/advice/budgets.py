"""The partial budget of each domain, and what pays best there."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from recdom_db.analysis.study import Study
from recdom_db.model.arrays import Array
from recdom_db.stats.series.economics import Prices, economic_optimum, partial_budget


@dataclass(frozen=True)
class BudgetLine:
    domain: str
    treatment: str
    adjusted_yield: float
    gross_benefit: float
    costs: float
    net_benefit: float
    dominated: bool
    mrr: float


@dataclass(frozen=True)
class EconomicChoice:
    """It stands between the two prices. NaN where no price on that side changes it."""

    domain: str
    treatment: str
    net_benefit: float
    costs: float
    price_low: float
    price_high: float


@dataclass(frozen=True)
class BestRate:
    domain: str
    factor: str
    rate: float
    gain: float
    lowest: float
    highest: float


@dataclass(frozen=True)
class Economics:
    choices: dict[str, EconomicChoice]
    """By domain."""
    lines: list[BudgetLine]
    rates: list[BestRate]


def prices_for(study: Study) -> Prices | None:
    stored = study.costs.prices[study.costs.prices["trait"] == study.trait.name]
    if stored.empty or not stored["price"].iloc[0] > 0 or study.options.less_is_better:
        return None
    return Prices(*stored[["price", "adjustment", "minimum_return"]].iloc[0])


def economics(study: Study, prices: Prices, expected: Mapping[str, tuple[Array, Array]]) -> Economics:
    """`expected` has each domain's treatments, and its yields with them."""
    choices = {}
    lines: list[BudgetLine] = []
    rates: list[BestRate] = []
    for domain, (treatments, own) in expected.items():
        names = study.experiment.treatment_names[treatments]
        costs = study.costs.of_treatments[treatments]
        budget = partial_budget(own, costs, prices)
        columns = [budget.adjusted, budget.gross, costs[budget.order], budget.net, budget.dominated]
        own_lines = [
            BudgetLine(domain, *row) for row in zip(names[budget.order], *columns, budget.marginal_return, strict=True)
        ]
        chosen = own_lines[budget.choice]
        low, high = (limit if 0 < limit < np.inf else np.nan for limit in budget.price_range)
        choices[domain] = EconomicChoice(domain, chosen.treatment, chosen.net_benefit, chosen.costs, low, high)
        lines += own_lines
        rates += _best_rates(study, prices, treatments, domain, own)
    return Economics(choices, lines, rates)


def _best_rates(study: Study, prices: Prices, treatments: Array, domain: str, yields: Array) -> Iterator[BestRate]:
    levels = study.experiment.levels.iloc[treatments]
    by_unit = study.costs.of_factors[study.costs.of_factors["level"] == ""]
    for factor, unit_cost in zip(by_unit["factor"], by_unit["amount"], strict=True):
        rates = pd.to_numeric(levels[factor], errors="coerce").to_numpy(float)
        other_factors = list(levels.columns.drop(factor))
        others = levels.groupby(other_factors, dropna=False).ngroup().to_numpy() if other_factors else 0 * treatments
        rated = np.isfinite(rates)
        if len(np.unique(rates[rated])) > 1:
            best = economic_optimum(rates[rated], yields[rated], others[rated], unit_cost, prices)
            yield BestRate(domain, factor, best.rate, best.gain, rates[rated].min(), rates[rated].max())
