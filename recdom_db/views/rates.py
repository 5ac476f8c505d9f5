"""Response curves, the rates that pay best, and the response to each nutrient."""

from collections.abc import Iterable, Iterator

import numpy as np

from recdom_db.analysis.advice.rates import Line, Optimum, Surface
from recdom_db.analysis.advice.recommendations import Advice
from recdom_db.analysis.advice.responses import UNRESPONSIVE, NutrientResponse
from recdom_db.model.messages import Number, Phrase, decimals_for, either, joined, listed, plural, say
from recdom_db.stats.series.curves.optimum import NEARLY
from recdom_db.views.frames import frame, frame_of
from recdom_db.views.money import brief_terms
from recdom_db.views.phrases import chance, quantity
from recdom_db.views.result import Grid, Shown, Table

_OPTIMUM = [
    "domain",
    "at",
    "factor",
    "rate",
    "low",
    "high",
    "near_low",
    "near_high",
    "gain",
    "net_benefit",
    "lowest",
    "highest",
]
_CURVE_ROWS = 25
_VAGUE = 0.8
"""An interval that takes in this share of the rates says nothing."""


def rate_tables(advice: Advice) -> dict[str, Table]:
    tables = {}
    if advice.budgets:
        tables["optimum"] = optimum_table(advice, advised_lines(advice))
    if advice.forecast.evidence.inputs:
        tables["curves"] = _curves_table(advice)
        if advice.budgets:
            tables["levels"] = levels_table(advice)
        if not advice.study.trait.less_is_better:
            tables["ratios"] = ratios_table(advice)
    if advice.nutrients:
        tables["nutrients"] = nutrients_table(advice)
    return tables


def all_lines(advice: Advice) -> list[Line]:
    return [line for surfaces in advice.surfaces.values() for surface in surfaces for line in surface.lines]


def advised_lines(advice: Advice) -> list[Line]:
    return [line for own in advice.surfaces.values() for surface in own if surface.is_advised for line in surface.lines]


def _rate(line: Line, rate: float) -> Number:
    return Number(rate, 0 if rate == round(rate) else decimals_for(np.ptp(line.rates), 2))


def held_at(line: Line) -> Phrase:
    """The levels and rates of the other factors."""
    levels = [f"{name} {level}" if level[:1].isdigit() else level for name, level in line.surface.other_levels.items()]
    rates = [
        say("{factor} {rate}", factor=other.factor, rate=_rate(other, other.rate))
        for other in line.surface.all_lines
        if other.factor != line.factor
    ]
    return joined([*levels, *rates], " / ")


def _optimum_rows(lines: Iterable[Line]) -> Iterator[list[object]]:
    for line in lines:
        if best := line.optimum:
            rate = (best.rate.value, best.rate.low, best.rate.high)
            yield [
                line.domain,
                held_at(line),
                line.factor,
                *rate,
                *best.near,
                best.gain,
                best.net_benefit,
                *best.limits,
            ]


def optimum_table(advice: Advice, lines: Iterable[Line]) -> Table:
    title = say("The rate that pays best, its 95% interval, and the rates that earn nearly as much")
    return Table(title, frame(_OPTIMUM, _optimum_rows(lines)), terms=brief_terms(advice.forecast))


def levels_table(advice: Advice) -> Table:
    title = say("The rate that pays best at each level of the other factors")
    return Table(
        title,
        lambda: frame(_OPTIMUM, _optimum_rows(all_lines(advice))),
        Shown.IN_FILES,
        terms=brief_terms(advice.forecast),
    )


def ratios_table(advice: Advice) -> Table:
    if advice.budgets:
        title = say("The best rate by the ratio of a unit's cost to the crop's price")
    else:
        title = say("The rate whose last unit just pays, by the ratio of a unit's cost to the crop's price")
    return Table(
        title,
        lambda: frame(
            ["domain", "factor", "price_ratio", "rate", "low", "high"],
            (
                [line.domain, line.factor, float(f"{ratio:.9g}"), rate.value, rate.low, rate.high]
                for line in advised_lines(advice)
                for ratio, rate in line.by_price_ratio()
            ),
        ),
        Shown.IN_FILES,
        grid=Grid(("factor", "price_ratio"), ("domain",), "rate"),
        terms=brief_terms(advice.forecast),
    )


def _curves_table(advice: Advice) -> Table:
    def rows() -> Iterator[list[object]]:
        for line in all_lines(advice):
            rates = np.linspace(line.rates[0], line.rates[-1], _CURVE_ROWS)
            columns = [np.interp(rates, line.rates, each) for each in (line.yields, *line.band, line.net_benefits)]
            yield from ([line.domain, line.factor, *row, held_at(line)] for row in zip(rates, *columns, strict=True))

    title = say("The response curves, with 95% limits for the gain over the lowest rate")
    columns = ["domain", "factor", "rate", "mean", "low", "high", "net_benefit", "at"]
    return Table(
        title,
        lambda: frame(columns, rows()),
        Shown.IN_FILES,
        advice.study.trait.unit,
        terms=brief_terms(advice.forecast),
    )


def nutrients_table(advice: Advice) -> Table:
    title = say("What each nutrient adds to the full dressing, with its 95% interval")
    return Table(
        title,
        frame_of(NutrientResponse, advice.nutrients),
        unit=advice.study.trait.unit,
        terms=brief_terms(advice.forecast),
    )


def rate_sentences(surface: Surface) -> Iterator[Phrase]:
    optima = [(line, line.optimum) for line in surface.lines if line.optimum]
    if surface.costs is None:
        yield from _without_prices(surface)
    elif any(best.is_capped for _, best in optima):
        rates = [say("{factor} {rate}", factor=line.factor, rate=_rate(line, line.rate)) for line, _ in optima]
        yield say("Within the limits, the best that the curve offers is {rates}.", rates=listed(rates))
    elif len(optima) == 1:
        yield from _of_one_rate(*optima[0])
    elif optima:
        yield from _of_several_rates(optima)
    if at_top := [line.factor for line, best in optima if best.rate.value == best.limits[1] == line.rates[-1]]:
        yield plural(
            "For {factors}, the best rate is the highest that was tried, so more may pay.",
            "For {factors}, the best rates are the highest that were tried, so more may pay.",
            len(at_top),
            factors=listed(at_top),
        )


def _without_prices(surface: Surface) -> Iterator[Phrase]:
    enough = [line for line in surface.lines if line.nearly_top < line.rate and surface.outlook.forecast.sign > 0]
    if enough:
        rates = [say("{factor} {rate}", factor=line.factor, rate=_rate(line, line.nearly_top)) for line in enough]
        yield say(
            "The yield is already within {share:.0%} of its highest at {rates}.", share=NEARLY, rates=either(rates)
        )
    if surface.lines and surface.outlook.forecast.sign > 0:
        yield say("No costs are counted; the rate that pays best may be lower.")


def _facts(line: Line, best: Optimum) -> dict[str, object]:
    rates = {
        "rate": best.rate.value,
        "low": best.rate.low,
        "high": best.rate.high,
        "least": best.near[0],
        "most": best.near[1],
    }
    return {"factor": line.factor, **{name: _rate(line, rate) for name, rate in rates.items()}}


def _of_one_rate(line: Line, best: Optimum) -> Iterator[Phrase]:
    facts = _facts(line, best)
    yield say("Along the whole curve, the best rate of {factor} is {rate} (95% interval {low} to {high}).", **facts)
    if str(facts["least"]) != str(facts["most"]):
        yield say("Any from {least} to {most} earns nearly as much.", **facts)


def _of_several_rates(optima: list[tuple[Line, Optimum]]) -> Iterator[Phrase]:
    vague = [line.factor for line, best in optima if best.rate.high - best.rate.low > _VAGUE * np.ptp(best.limits)]
    rates = [
        (
            say("{factor} {rate}") if line.factor in vague else say("{factor} {rate} (95% interval {low} to {high})")
        ).given(**_facts(line, best))
        for line, best in optima
    ]
    yield say("Along the whole curves, the best rates together are {rates}.", rates=listed(rates))
    if vague:
        yield say("The best rate is far from sure for {factors}.", factors=listed(vague))


def nutrient_sentences(advice: Advice, domain: str) -> Iterator[Phrase]:
    own = [each for each in advice.nutrients if each.domain == domain]
    if own:
        unit = advice.study.trait.unit
        gains = [
            say("{gain} from {nutrient}", gain=quantity(each.response, unit), nutrient=each.nutrient) for each in own
        ]
        yield say("Leaving out each nutrient in turn shows a gain of {gains}.", gains=listed(gains))
        shares = [
            say("{share} for {nutrient}", share=chance(each.unresponsive), nutrient=each.nutrient) for each in own
        ]
        yield say(
            "The share of farms that had {most:.0%} of the full yield without it was {shares}.",
            most=UNRESPONSIVE,
            shares=listed(shares),
        )
