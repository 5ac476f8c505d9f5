"""One domain's advice, in plain words."""

from collections.abc import Iterator

import numpy as np

from recdom_db.analysis.advice.recommendations import Advice
from recdom_db.analysis.trials.traits import Trait
from recdom_db.model.messages import Number, Phrase, amount, either, listed, say
from recdom_db.views.decisions import Decision
from recdom_db.views.money import only_sentence
from recdom_db.views.phrases import quantity, treatment

_MOST_ALTERNATIVES = 3
_UNLIKE = 0.075
"""A difference in a share of the farms that outlasts the rounding to 5%."""


def frequency(share: float) -> Phrase:
    """To the nearest 5%."""
    if share < 0.035:
        return say("under {share:.0%}", share=0.05)
    return (
        say("about {share:.0%}", share=round(20 * share) / 20) if share < 0.965 else say("over {share:.0%}", share=0.95)
    )


def rounded(value: float) -> Number:
    """To two significant digits, which is as well as any of this is known."""
    return amount(float(f"{value:.2g}"), 2)


def cost(value: float) -> Number:
    return Number(value, 0) if value == round(value) else amount(value)


def change(own: Decision, trait: Trait) -> Phrase:
    """In the trait, with its sign."""
    value = float(f"{trait.sign * own.gain.value:.2g}")
    return say("+{amount}", amount=quantity(value, trait.unit)) if value > 0 else quantity(value, trait.unit)


def needs_trying(own: Decision) -> bool:
    return not (own.is_kept or own.is_sure or own.only_saves)


def what_to_expect(advice: Advice, own: Decision) -> Iterator[Phrase]:
    if own.is_kept and own.is_limited:
        yield say("Nothing else that may be advised is expected to be worth a change.")
        return
    if own.is_kept:
        yield say("Nothing else that was tried is expected to be worth a change.")
        return
    if needs_trying(own):
        yield say("The trials do not yet make it sure, so farmers should first try it on a small area.")
    trait = advice.study.trait
    value = float(f"{trait.sign * own.gain.value:.2g}")
    if value >= 0:
        sentence = say("On average, {trait} should be about {amount} higher than with {reference}.")
    else:
        sentence = say("On average, {trait} should be about {amount} lower than with {reference}.")
    yield sentence.given(trait=trait.name, amount=quantity(abs(value), trait.unit), reference=own.reference)
    if own.only_saves:
        yield say(
            "It costs {cost} less. Spending that too would leave only about {profit} more, which is too little for "
            "the outlay.",
            cost=cost(-own.extra_cost),
            profit=rounded(-own.profit),
        )
        return
    if own.extra_cost < 0:
        yield say(
            "It costs {cost} less, and should leave about {profit} more in all.",
            cost=cost(-own.extra_cost),
            profit=rounded(own.profit),
        )
    elif own.extra_cost > 0 and own.profit > 0:
        yield say(
            "It costs {cost} more, and should leave about {profit} after that is paid.",
            cost=cost(own.extra_cost),
            profit=rounded(own.profit),
        )
    elif np.isfinite(own.profit):
        sentence = (
            say("It should leave about {profit} more.")
            if own.profit > 0
            else say("It should leave about {profit} less.")
        )
        yield sentence.given(profit=rounded(abs(own.profit)))
    if np.isfinite(own.loses):
        yield from _chances(own)


def _chances(own: Decision) -> Iterator[Phrase]:
    """The chance is over all seasons, good and bad, so the trials' own seasons are told where they were unlike it."""
    if np.isfinite(own.profit):
        yield say("Over good and bad seasons, {share} of the farms lose money by it.", share=frequency(own.loses))
    else:
        yield say("Over good and bad seasons, {share} of the farms do worse with it.", share=frequency(own.loses))
    worst = max(own.lost_by_season, default=own.loses)
    if worst >= own.loses + _UNLIKE:
        yield say("In the worst season of the trials, {share} did.", share=frequency(worst))
    elif worst <= own.loses - _UNLIKE:
        yield say("That allows for worse seasons than the trials had, when {share} did.", share=frequency(worst))


def cautions(advice: Advice, own: Decision) -> Iterator[Phrase]:
    effects = () if advice.panel.relative else advice.factors
    if unclear := [each.factor for each in effects if each.domain == own.domain and not each.clear]:
        yield say("The better level is not clear for {factors}.", factors=listed(unclear))
    if own.poor_profit < 0 and not own.only_saves:
        yield say("The unluckiest quarter of farms lose about {amount} by it.", amount=rounded(-own.poor_profit))


def alternatives(advice: Advice, own: Decision) -> Iterator[Phrase]:
    lines = [line for each in advice.surfaces[own.domain] if each.is_advised for line in each.lines]
    best = lines[0].optimum if len(lines) == 1 else None
    if best and not own.is_kept and str(rounded(best.near[0])) != str(rounded(best.near[1])):
        outlook = advice.outlooks[own.domain]
        rate = lines[0].surface.layout.rates[outlook.term, lines[0].input_]
        least, most = min(best.near[0], rate), max(best.near[1], rate)
        yield say(
            "The rate need not be exact: any {factor} from {least} to {most} pays about as well.",
            factor=lines[0].factor,
            least=rounded(least),
            most=rounded(most),
        )
    elif own.as_good and not lines and not own.is_kept:
        others = either(map(treatment, own.as_good[:_MOST_ALTERNATIVES]))
        yield say("If it cannot be had, the next best is {others}.", others=others)


def terms(advice: Advice, price: Phrase | None) -> Iterator[Phrase | None]:
    """What the advice counts, and what limits it. With no price, it counts no costs."""
    forecast = advice.forecast
    trait = advice.study.trait
    if forecast.markets and price:
        yield say(
            "The sums of money are for a price of {price} for each {unit} of {trait}, and allow for farms yielding "
            "{adjustment:g}% less than trials. If prices have changed much, ask for new advice.",
            price=price,
            unit=trait.unit or say("unit"),
            trait=trait.name,
            adjustment=forecast.markets.general.adjustment,
        )
    else:
        yield say("No costs are counted, so check that the gain pays for any extra cost.")
    yield only_sentence(forecast)
    if others := list(forecast.index)[1:]:
        yield say("The choice also allows for {traits}.", traits=listed(others))
