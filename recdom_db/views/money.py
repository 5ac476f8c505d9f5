"""Prices and costs, the terms on which money is counted, and the partial budget."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from recdom_db.analysis.advice.budgets import BudgetLine, EconomicChoice
from recdom_db.analysis.advice.forecast import Forecast
from recdom_db.analysis.advice.recommendations import Advice
from recdom_db.curation.costs import StoredCosts
from recdom_db.model.costs import PriceList
from recdom_db.model.messages import Phrase, joined, listed, say
from recdom_db.views.frames import frame, frame_of
from recdom_db.views.goals import index_sentence, trait_limits
from recdom_db.views.result import Result, Shown, Table


def costs_result(stored: StoredCosts) -> Result:
    experiment = stored.experiment
    costs = stored.costs
    totals = pd.DataFrame({"treatment": experiment.treatments["name"], "cost": costs.general.totals(experiment)})
    of_levels = [
        (factor, level or say("(each unit)"), amount) for (factor, level), amount in costs.general.of_levels.items()
    ]
    places = [(f"{costs.zone_attribute}={zone}", own) for zone, own in costs.zones.items()]
    places += [(experiment.sites.get(site, ""), own) for site, own in costs.sites.items()]
    local = [(place, *item) for place, own in places for item in _items(stored, own)]
    tables = {
        "treatments": Table(say("Costs that vary, by treatment"), totals),
        "prices": Table(say("Field price, yield adjustment (%) and minimum return (%)"), costs.terms),
        "factors": Table(say("Costs by factor"), frame(["factor", "level", "amount"], of_levels)),
        "local": Table(say("What differs in a zone or at a site"), frame(["where", "item", "amount"], local)),
    }
    return Result(tables, [say("No price is stored yet. Add one with --price.")] if costs.terms.empty else [])


def _items(stored: StoredCosts, own: PriceList) -> Iterator[tuple[Phrase | str, float]]:
    names = stored.experiment.treatments.set_index("id")["name"]
    yield from ((say("price of {trait}", trait=trait), price) for trait, price in own.prices.items())
    yield from ((names[treatment], amount) for treatment, amount in own.of_treatments.items())
    for (factor, level), amount in own.of_levels.items():
        yield (f"{factor}:{level}" if level else say("each unit of {factor}", factor=factor), amount)


def price_range(forecast: Forecast) -> Phrase:
    assert forecast.markets
    prices = forecast.markets.prices[forecast.sown_markets]
    low, high = (say("{number:,.10g}", number=each) for each in (prices.min(), prices.max()))
    return say("{low} to {high}", low=low, high=high) if np.ptp(prices) else low


def _terms(forecast: Forecast) -> dict[str, object]:
    markets = forecast.markets
    assert markets
    return {
        "price": price_range(forecast),
        "adjustment": markets.general.adjustment,
        "minimum": markets.general.minimum_return,
    }


def terms_sentence(forecast: Forecast) -> Phrase | None:
    """Every result that counts money has it."""
    markets = forecast.markets
    if markets is None:
        return None
    sentences = [
        say(
            "Money is counted at a price of {price} for each {unit} of {trait}, with trial yields lowered by "
            "{adjustment:g}%, and a minimum return of {minimum:g}% on costs.",
            unit=forecast.study.trait.unit or say("unit"),
            trait=forecast.study.trait.name,
            **_terms(forecast),
        )
    ]
    if markets.differ:
        sentences.append(say("Each site has its own price and costs, where those are stored."))
    if forecast.study.options.is_scenario:
        sentences.append(say("What was given with the command takes the place of what is stored, and was not stored."))
    return joined(sentences)


def only_sentence(forecast: Forecast) -> Phrase | None:
    options = forecast.study.options
    limits: list[Phrase] = [say("have {level}", level=held) for held in options.hold]
    if options.max_cost is not None:
        limits.append(say("cost at most {amount:,.10g}", amount=options.max_cost))
    if options.max_risk is not None:
        limits.append(say("have at most a {percent:g}% chance of a loss on a farm", percent=options.max_risk))
    limits += trait_limits(forecast)
    return say("Only treatments that {limits} are advised.", limits=listed(limits, len(limits))) if limits else None


def limits_sentence(forecast: Forecast) -> Phrase | None:
    only = only_sentence(forecast)
    index = index_sentence(forecast)
    return joined([only, index]) if only or index else None


def unit_costs_sentence(forecast: Forecast) -> Phrase | None:
    """What the inputs cost, where that is by the unit or the level."""
    costs = forecast.markets.lists[0].of_levels if forecast.markets else {}
    items = [
        (
            say("{amount:,.10g} for {factor} {level}") if level else say("{amount:,.10g} for each unit of {factor}")
        ).given(amount=amount, factor=factor, level=level)
        for (factor, level), amount in costs.items()
    ]
    return say("The costs are {costs}.", costs=listed(items)) if items else None


def brief_terms(forecast: Forecast) -> Phrase | None:
    """For a table or a figure, which may be seen by itself."""
    if forecast.markets is None:
        return None
    return say("price {price}, yields less {adjustment:g}%, minimum return {minimum:g}%", **_terms(forecast))


def economics_table(advice: Advice) -> Table:
    title = say("The economic choice, and the prices between which it stands")
    return Table(
        title,
        frame_of(EconomicChoice, (each.choice for each in advice.budgets.values())),
        terms=brief_terms(advice.forecast),
    )


def budget_table(advice: Advice, lines: Iterable[BudgetLine]) -> Table:
    title = say("Partial budget, with marginal rates of return in percent")
    return Table(title, frame_of(BudgetLine, lines), Shown.IN_FILES, terms=brief_terms(advice.forecast))
