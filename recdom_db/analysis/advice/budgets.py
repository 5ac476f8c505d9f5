"""The partial budget of a domain, among the treatments that it may be given."""

from dataclasses import dataclass

import numpy as np

from recdom_db.analysis.advice.markets import Market
from recdom_db.analysis.advice.outlooks import Outlook
from recdom_db.stats.series.economics import partial_budget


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
    price: float


@dataclass(frozen=True)
class DomainBudget:
    choice: EconomicChoice
    lines: list[BudgetLine]


def budget_of(outlook: Outlook, market: Market) -> DomainBudget:
    domain = outlook.domain
    terms = outlook.menu.terms[domain.choice.is_open]
    names = np.array(outlook.forecast.evidence.names(terms), object)
    costs = market.costs[outlook.forecast.treatments[terms]]
    budget = partial_budget(outlook.yields[outlook.columns(terms)], costs, market.prices)
    columns = [budget.adjusted, budget.gross, costs[budget.order], budget.net, budget.dominated, budget.marginal_return]
    lines = [BudgetLine(domain.name, *row) for row in zip(names[budget.order], *columns, strict=True)]
    chosen = lines[budget.choice]
    low, high = (limit if 0 < limit < np.inf else np.nan for limit in budget.price_range)
    choice = EconomicChoice(
        domain.name, chosen.treatment, chosen.net_benefit, chosen.costs, low, high, market.prices.price
    )
    return DomainBudget(choice, lines)
