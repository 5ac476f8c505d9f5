"""`traits`, and what is said of the limits and the index."""

from collections.abc import Iterator, Sequence

from recdom_db.analysis.advice.forecast import Forecast
from recdom_db.analysis.trials.traits import Trait
from recdom_db.curation.goals import StoredGoal
from recdom_db.model.messages import Phrase, amount, listed, say
from recdom_db.views.frames import frame
from recdom_db.views.result import Result, Table


def traits_result(stored: Sequence[StoredGoal]) -> Result:
    rows = [
        (each.trait.name, each.trait.unit, _better(each.trait), _basis(each), *list(vars(each.goal).values())[1:])
        for each in stored
    ]
    numbers = ["at_least", "at_most", "weight"]
    table = frame(["trait", "unit", "better", "why", *numbers], rows).astype(dict.fromkeys(numbers, float))
    return Result({"traits": Table(say("What is wanted of each trait"), table)})


def _better(trait: Trait) -> Phrase:
    return say("less") if trait.less_is_better else say("more")


def _basis(stored: StoredGoal) -> Phrase:
    if stored.goal.less_is_better is not None:
        return say("stored")
    return say("by its name") if stored.trait.is_direction_guessed else say("by default")


def trait_limits(forecast: Forecast) -> Iterator[Phrase]:
    """Each follows "Only treatments that"."""
    for name, goal in forecast.standards.goals.items() if forecast.standards else ():
        if goal.at_least is not None:
            yield say("have {trait} of at least {amount:,.10g}", trait=name, amount=goal.at_least)
        if goal.at_most is not None:
            yield say("have {trait} of at most {amount:,.10g}", trait=name, amount=goal.at_most)


def index_sentence(forecast: Forecast) -> Phrase | None:
    standards = forecast.standards
    if not (standards and forecast.index):
        return None
    weights = [say("{weight:g} to {trait}", weight=weight, trait=name) for name, weight in forecast.index.items()]
    rates = []
    for name, rate in standards.exchange.items():
        is_less = standards.means[name].trait.less_is_better
        one = say("{amount} for one unit less of {trait}") if is_less else say("{amount} for one unit more of {trait}")
        rates.append(one.given(amount=amount(rate), trait=name))
    return say(
        "The choice is by an index, which gives weights of {weights}. In units of {trait}, that is {rates}.",
        weights=listed(weights, len(weights)),
        trait=standards.analysed,
        rates=listed(rates, len(rates)),
    )
