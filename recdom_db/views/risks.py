"""How often the advice fails a farm."""

from collections.abc import Iterator

import numpy as np

from recdom_db.analysis.advice.recommendations import Advice
from recdom_db.analysis.advice.risks import Odds, Risk, SeasonOdds
from recdom_db.model.messages import Phrase, amount, plural, say
from recdom_db.views.frames import frame
from recdom_db.views.money import brief_terms
from recdom_db.views.phrases import LEAST_CHANCE, baseline, chance, interval, quantity, treatment
from recdom_db.views.result import Shown, Table

_ODDS = ["gain", "low", "high", "loses", "misses", "profit", "poor_gain", "poor_profit"]


def _cells(odds: Odds) -> list[float]:
    return [getattr(odds, name) for name in _ODDS]


def risk_table(advice: Advice) -> Table:
    columns = [
        "domain",
        "treatment",
        "advised",
        *_ODDS,
        "extra_cost",
        "poor_net",
        "poor_net_reference",
        "reference",
        "trials",
        "losing_trials",
    ]
    return Table(
        say("One farm in one season: its gain with the 95% range, and the chance of a loss"),
        lambda: frame(
            columns,
            (
                [
                    name,
                    risk.treatment,
                    risk.is_advised,
                    *_cells(risk.odds),
                    risk.extra_cost,
                    *risk.minimum_returns,
                    baseline(risk.reference),
                    len(risk.gains),
                    risk.losing_trials,
                ]
                for name, risk in advice.risks.items()
            ),
        ),
        Shown.IN_FILES,
        advice.study.trait.unit,
        terms=brief_terms(advice.forecast),
    )


def season_risk_table(advice: Advice) -> Table:
    return Table(
        say("How farms fared, season by season"),
        lambda: frame(
            ["domain", "treatment", "season", "trials", *_ODDS],
            (
                [name, risk.treatment, each.season, each.trials, *_cells(each.odds)]
                for name, risk in advice.risks.items()
                for each in risk.by_season
            ),
        ),
        Shown.IN_FILES,
        advice.study.trait.unit,
        terms=brief_terms(advice.forecast),
    )


def profit_sentence(risk: Risk) -> Phrase | None:
    profit = risk.odds.profit
    if np.isnan(profit):
        return None
    if profit < 0:
        sentence = say("It is expected to net {profit} less than {reference}.")
    elif abs(risk.extra_cost) < 1e-9 * profit:
        sentence = say("It is expected to net {profit} more than {reference}.")
    elif risk.extra_cost > 0:
        sentence = say("It costs {cost} more than {reference}, and is expected to net {profit} more.")
    else:
        sentence = say("It costs {cost} less than {reference}, and is expected to net {profit} more.")
    return sentence.given(
        cost=amount(abs(risk.extra_cost)), profit=amount(abs(profit)), reference=baseline(risk.reference)
    )


def chance_sentence(risk: Risk, farm: Phrase) -> Phrase:
    odds = risk.odds
    if not risk.is_advised and np.isnan(odds.profit):
        sentence = say(
            "On {farm} in one season, the best of the others, {choice}, has a chance of {loses} of doing worse."
        )
    elif not risk.is_advised:
        sentence = say(
            "On {farm} in one season, the best of the others, {choice}, has a chance of {loses} of losing money."
        )
    elif np.isnan(odds.profit):
        sentence = say("On {farm} in one season, the chance that {choice} does worse than {reference} is {loses}.")
    elif odds.misses > max(odds.loses, LEAST_CHANCE):
        sentence = say(
            "On {farm} in one season, the chance that {choice} loses money is {loses}, and that it misses the minimum "
            "return {misses}."
        )
    else:
        sentence = say("On {farm} in one season, the chance that {choice} loses money is {loses}.")
    chances = {"loses": chance(odds.loses), "misses": chance(odds.misses)}
    return sentence.given(farm=farm, choice=treatment(risk.treatment), reference=baseline(risk.reference), **chances)


def detail_sentences(risk: Risk, unit: str) -> Iterator[Phrase]:
    odds = risk.odds
    if np.isnan(odds.profit):
        seen = plural(
            "That happened in {losing} of {count} trial.",
            "That happened in {losing} of {count} trials.",
            len(risk.gains),
        )
    else:
        seen = plural(
            "It lost money in {losing} of {count} trial.",
            "It lost money in {losing} of {count} trials.",
            len(risk.gains),
        )
    if len(risk.gains):
        yield seen.given(losing=risk.losing_trials)
    limits = interval(odds.high, odds.low, odds.high, unit)
    yield say("Nineteen times in twenty, a farm's gain should be between {low} and {gain}.", **limits)
    if odds.poor_profit < 0:
        yield say("In the worst quarter of cases it loses {amount} on average.", amount=amount(-odds.poor_profit))
    elif odds.poor_profit > 0:
        yield say(
            "In the worst quarter of cases it still nets {amount} more on average.", amount=amount(odds.poor_profit)
        )
    if seasons := bad_season_sentence(risk, unit) or _seasons_sentence(risk, unit):
        yield seasons


def _extremes(risk: Risk, unit: str) -> tuple[SeasonOdds, SeasonOdds] | None:
    """The seasons of least and most gain, if those differ as they are printed."""
    if len(risk.by_season) < 2:
        return None
    least, *_, most = sorted(risk.by_season, key=lambda each: each.odds.gain)
    return None if str(quantity(least.odds.gain, unit)) == str(quantity(most.odds.gain, unit)) else (least, most)


def _seasons_sentence(risk: Risk, unit: str) -> Phrase | None:
    if (extremes := _extremes(risk, unit)) is None:
        return None
    least, most = extremes
    return say(
        "Season by season, its gain ran from {least} in {poor} to {most} in {good}.",
        least=quantity(least.odds.gain, unit),
        poor=least.season,
        most=quantity(most.odds.gain, unit),
        good=most.season,
    )


def bad_season_sentence(risk: Risk, unit: str) -> Phrase | None:
    """None unless more farms lost money in the poorest season than in the best."""
    if (extremes := _extremes(risk, unit)) is None or np.isnan(risk.odds.profit):
        return None
    least, most = extremes
    if most.odds.loses >= least.odds.loses - LEAST_CHANCE or np.isnan(least.odds.low + most.odds.low):
        return None
    return say(
        "Season by season, its gain ran from {least} in {poor}, when {poor_share} of farms lost money, to {most} "
        "in {good}, when {good_share} did.",
        least=quantity(least.odds.gain, unit),
        poor=least.season,
        poor_share=chance(least.odds.loses),
        most=quantity(most.odds.gain, unit),
        good=most.season,
        good_share=chance(most.odds.loses),
    )


def plot_error_sentence(advice: Advice) -> Phrase | None:
    if all(risk.has_errors for risk in advice.risks.values()):
        return None
    return say("With no replication, plot error cannot be told from a farm's own luck, and counts as risk.")
