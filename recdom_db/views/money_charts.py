"""The figures of fertiliser advice: response curves, the net-benefit curve, and the spread of farms' gains."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from recdom_db.analysis.advice.budgets import DomainBudget
from recdom_db.analysis.advice.rates import Line
from recdom_db.analysis.advice.recommendations import Advice
from recdom_db.analysis.advice.risks import Risk
from recdom_db.model.arrays import Array
from recdom_db.model.experiment import EVERYWHERE
from recdom_db.model.messages import Phrase, joined, plural, say, with_unit
from recdom_db.views.money import brief_terms
from recdom_db.views.phrases import baseline, treatment
from recdom_db.views.rates import held_at

_MOST_PANELS = 9
_MOST_LEVELS = 5
_MOST_SEASONS = 4
_BINS = (8, 36)
_POINTS = 80


def _shown(advice: Advice, names: Sequence[str], panels_each: int = 1) -> tuple[list[str], Phrase | None]:
    """The largest domains that there is room for, and a sentence if there are others."""
    advised = [each for each in advice.by_domain if each.domain in names]
    largest = sorted(advised, key=lambda each: -each.sites)[: max(_MOST_PANELS // panels_each, 1)]
    rest = len(advised) - len(largest)
    note = plural("The smallest domain is left off.", "The {count} smallest domains are left off.", rest)
    return [each.domain for each in largest], note if rest else None


def _title(domain: str, *details: Phrase | str) -> Phrase:
    named = None if domain == EVERYWHERE else say("Domain {domain}", domain=domain)
    return joined([named, *filter(str, details)], ": ")


def _caption(advice: Advice, subject: Phrase, *rest: Phrase | None) -> Phrase:
    return joined([say("{subject}.", subject=joined([subject, brief_terms(advice.forecast)], "; ")), *rest])


@dataclass(frozen=True)
class CurvePanel:
    domain: str
    title: Phrase
    lines: Sequence[Line]
    """The first is drawn with its data."""
    labels: Sequence[Phrase]


@dataclass(frozen=True)
class CurveChart:
    subject: ClassVar = say("the response curves")
    optimum_label: ClassVar = say("best rate, with its 95% interval")
    near_label: ClassVar = say("earns nearly as much")
    mean_label: ClassVar = say("mean of the trials")
    panels: Sequence[CurvePanel]
    y_label: Phrase | str
    caption: Phrase

    @classmethod
    def of(cls, advice: Advice) -> "CurveChart | None":
        inputs = advice.forecast.evidence.inputs
        domains, left_off = _shown(advice, list(advice.surfaces), max(len(inputs), 1))
        panels = []
        for domain in domains:
            for factor in inputs:
                surfaces = advice.surfaces[domain][:_MOST_LEVELS]
                if lines := [line for each in surfaces for line in each.lines if line.factor == factor]:
                    labels = [held_at(line) for line in lines]
                    panels.append(
                        CurvePanel(
                            domain,
                            _title(domain, say("with {levels}", levels=labels[0]) if str(labels[0]) else ""),
                            lines,
                            labels,
                        )
                    )
        if not panels:
            return None
        caption = _caption(
            advice,
            say("The response expected in a season to come"),
            say(
                "The band has the 95% limits of the gain over the lowest rate. Each small point is one trial, moved to "
                "the level of the curve; the most extreme may be beyond the frame."
            ),
            say("Only the best {count} levels are drawn.", count=_MOST_LEVELS)
            if any(len(advice.surfaces[domain]) > _MOST_LEVELS for domain in domains)
            else None,
            left_off,
        )
        return cls(panels, with_unit(advice.study.trait.name, advice.study.trait.unit), caption)


@dataclass(frozen=True)
class BenefitPanel:
    domain: str
    title: Phrase
    budget: DomainBudget
    line: Line | None
    """The curve between the treatments, where there is one input."""


@dataclass(frozen=True)
class BenefitChart:
    subject: ClassVar = say("the net-benefit curve")
    x_label: ClassVar = say("costs that vary")
    y_label: ClassVar = say("net benefit")
    panels: Sequence[BenefitPanel]
    minimum_return: float
    caption: Phrase

    @classmethod
    def of(cls, advice: Advice) -> "BenefitChart | None":
        markets = advice.forecast.markets
        if markets is None:
            return None
        domains, left_off = _shown(advice, list(advice.budgets))
        panels = []
        for domain in domains:
            lines = [line for each in advice.surfaces[domain] if each.is_advised for line in each.lines]
            panels.append(
                BenefitPanel(domain, _title(domain), advice.budgets[domain], lines[0] if len(lines) == 1 else None)
            )
        explanation = say(
            "The ringed treatment is advised, and open points are dominated. The dashed line rises at the minimum "
            "return, so a treatment below it does not do as well for its cost."
        )
        return cls(
            panels,
            markets.general.minimum_return,
            _caption(advice, say("The net-benefit curve"), explanation, left_off),
        )


@dataclass(frozen=True)
class GainPanel:
    domain: str
    title: Phrase
    x_label: Phrase | str
    edges: Array
    by_season: dict[str, Array]
    """The trials' gains."""
    expected: tuple[Array, Array]
    """Along the gains, how many trials would fall in a bin centred there in a season to come."""
    break_even: float
    minimum: float
    """The gain that earns the minimum return, or NaN."""


@dataclass(frozen=True)
class GainChart:
    subject: ClassVar = say("the spread of farms' gains")
    y_label: ClassVar = say("trials")
    expected_label: ClassVar = say("expected in a season to come")
    break_even_label: ClassVar = say("breaks even")
    minimum_label: ClassVar = say("earns the minimum return")
    panels: Sequence[GainPanel]
    caption: Phrase

    @classmethod
    def of(cls, advice: Advice) -> "GainChart | None":
        domains, left_off = _shown(advice, [name for name, risk in advice.risks.items() if len(risk.gains)])
        if not domains:
            return None
        seasons = {season for domain in domains for season in advice.risks[domain].seasons}
        panels = [
            _gain_panel(advice, domain, advice.risks[domain], len(seasons) <= _MOST_SEASONS) for domain in domains
        ]
        return cls(panels, _caption(advice, say("What each trial gained"), left_off))


def _gain_panel(advice: Advice, domain: str, risk: Risk, by_season: bool) -> GainPanel:
    ends = [*risk.gains, risk.odds.low, risk.odds.high, risk.break_even]
    edges = np.histogram_bin_edges(ends, int(np.clip(2 * np.sqrt(len(risk.gains)), *_BINS)))
    half = (edges[1] - edges[0]) / 2
    middles = np.linspace(edges[0] - half, edges[-1] + half, _POINTS)
    seasons = risk.seasons if by_season else np.full(len(risk.gains), "")
    return GainPanel(
        domain,
        _title(domain, treatment(risk.treatment)),
        with_unit(say("gain over {baseline}", baseline=baseline(risk.reference)), advice.study.trait.unit),
        edges,
        {season: risk.gains[seasons == season] for season in dict.fromkeys(seasons.tolist())},
        (
            middles,
            len(risk.gains) * np.array([risk.spread.below(x + half) - risk.spread.below(x - half) for x in middles]),
        ),
        risk.break_even,
        risk.minimum_gain,
    )


MoneyChart = CurveChart | BenefitChart | GainChart
