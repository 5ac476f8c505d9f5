"""What to recommend in each domain, beside the blanket recommendation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from recdom_db.analysis.advice.budgets import DomainBudget, budget_of
from recdom_db.analysis.advice.by_season import SeasonMean, season_means
from recdom_db.analysis.advice.choices import Bar
from recdom_db.analysis.advice.forecast import Forecast
from recdom_db.analysis.advice.key import DomainKey
from recdom_db.analysis.advice.outlooks import Outlook
from recdom_db.analysis.advice.rates import Surface, surfaces_of
from recdom_db.analysis.advice.responses import NutrientResponse, nutrient_responses
from recdom_db.analysis.advice.risks import Risk, risk_of
from recdom_db.analysis.omissions import LeftOut, Names
from recdom_db.analysis.seasons.tracking import Tracking
from recdom_db.analysis.study import Study
from recdom_db.model.experiment import EVERYWHERE
from recdom_db.stats.series.panel import Panel


@dataclass(frozen=True)
class Rival:
    """The treatment that yields most, where its cost or the index tells against it."""

    treatment: str
    marginal_return: float
    """Percent, on its extra cost over the one advised. NaN where it is the index."""


@dataclass(frozen=True)
class Barred:
    """The treatment that would be advised, were it not for a limit."""

    treatment: str
    bar: Bar
    loses: float
    """Its chance of a loss, where that is what barred it."""


@dataclass(frozen=True)
class Recommendation:
    """Every figure is of the treatment advised."""

    domain: str
    treatment: str
    """With only effects, each factor and its better level."""
    gain: float
    low: float
    high: float
    sites: int
    trials: int
    checks: Names
    """Whose mean the gain is over. With none, it is over that of the treatments."""
    blanket: str
    """The advice for its whole series."""
    share_worse: float = np.nan
    as_good: Names | None = None
    highest: Rival | None = None
    barred: Barred | None = None
    is_within_risk: bool = True


@dataclass(frozen=True)
class TreatmentMean:
    domain: str
    treatment: str
    mean: float
    gain: float
    low: float
    high: float
    trials: int
    observed: float
    """The plain gain in those trials."""


@dataclass(frozen=True)
class FactorEffect:
    """What a factor's plus level gives above its minus level, and which of them is the better."""

    domain: str
    factor: str
    effect: float
    low: float
    high: float
    level: str
    clear: bool


@dataclass(frozen=True)
class Advice:
    tracking: Tracking

    @classmethod
    def of(cls, tracking: Tracking) -> "Advice":
        tracking.forecast.required()
        return cls(tracking)

    @property
    def study(self) -> Study:
        return self.tracking.study

    @property
    def forecast(self) -> Forecast:
        return self.tracking.forecast

    @property
    def panel(self) -> Panel:
        return self.tracking.across.outcomes

    @property
    def left_out(self) -> LeftOut:
        return self.forecast.left_out

    @cached_property
    def key(self) -> DomainKey:
        options = self.study.options
        return DomainKey(self.tracking.across.attributes, self.tracking.domains, options.seed, options.groups_by)

    @cached_property
    def outlooks(self) -> dict[str, Outlook]:
        """Each domain's, and last that of all sites. Where there are separate series, that is of the largest."""
        decision = self.tracking.decision
        found = {each.name: Outlook(self.forecast, each) for each in decision.division.domains}
        if EVERYWHERE not in found and (len(self.forecast.series) == 1 or self._has_ungrouped_sites):
            largest = decision.blanket.first_of(self.forecast.series[0])
            found[EVERYWHERE] = Outlook(self.forecast, replace(largest, name=EVERYWHERE))
        return found

    @property
    def _has_ungrouped_sites(self) -> bool:
        """A site that is in several of the user's groups, by its trials, is not ungrouped."""
        grouped = np.concatenate([each.sites for each in self.tracking.decision.division.domains])
        return len(np.unique(grouped)) < len(self.tracking.site_domains)

    @cached_property
    def _recommendations(self) -> dict[str, Recommendation]:
        return {name: self._recommendation(outlook) for name, outlook in self.outlooks.items()}

    @cached_property
    def by_domain(self) -> list[Recommendation]:
        """With the blanket advice last, if some sites are in none of the user's groups."""
        names = [*self.tracking.domains.names, *[EVERYWHERE] * self._has_ungrouped_sites]
        return [self._recommendations[name] for name in dict.fromkeys(names)]

    @property
    def blanket(self) -> Recommendation | None:
        """None for separate series."""
        return self._recommendations.get(EVERYWHERE)

    @cached_property
    def budgets(self) -> dict[str, DomainBudget]:
        """By domain. There are none unless costs are counted."""
        return {name: budget_of(each, each.market) for name, each in self.outlooks.items() if each.market}

    @cached_property
    def surfaces(self) -> dict[str, list[Surface]]:
        return {name: surfaces_of(each) for name, each in self.outlooks.items()}

    @cached_property
    def risks(self) -> dict[str, Risk]:
        return {name: risk for name, each in self.outlooks.items() if (risk := risk_of(each))}

    @cached_property
    def changes(self) -> dict[str, Risk]:
        """The risks of the domains that are advised to do something new."""
        return {name: risk for name, risk in self.risks.items() if risk.is_advised}

    @cached_property
    def nutrients(self) -> list[NutrientResponse]:
        return [response for each in self.outlooks.values() for response in nutrient_responses(each)]

    @cached_property
    def means(self) -> list[TreatmentMean]:
        """Domain by domain and the blanket last, each with its highest gain first."""
        return [mean for outlook in self.outlooks.values() for mean in self._means(outlook)]

    @cached_property
    def newcomers(self) -> list[TreatmentMean]:
        """Treatments with too few trials to be advised, that may yet beat the one that is."""
        found = []
        for advised in self.by_domain if self.panel.relative else ():
            outlook = self.outlooks[advised.domain]
            series = outlook.domain.series
            untried = self.forecast.evidence.untried(series)
            untried = untried[~self.forecast.fails[untried]]
            names = set(self.forecast.evidence.names(untried[~self.forecast.evidence.is_on_curve[untried]]))
            means = (each for each in self._means(outlook) if each.treatment in names and each.trials)
            found += [each for each in means if each.gain > 0 and each.high > advised.gain]
        return found

    @cached_property
    def by_season(self) -> list[SeasonMean]:
        return list(season_means(self.forecast)) if self.panel.relative else []

    @cached_property
    def missed(self) -> Names:
        """Treatments no longer under test that are expected to beat the advice in some domain; the best first."""
        forecast = self.forecast
        leads: dict[str, float] = {}
        for domain in self.tracking.decision.division.domains if self.panel.relative else ():
            series = domain.series
            uses = series.record.of_trials(domain.trials).uses
            retired = np.setdiff1d(np.flatnonzero(uses >= forecast.evidence.least_trials(uses)), series.terms)
            menu = forecast.menu(forecast.evidence.open_to_advice(retired))
            if len(menu.terms):
                worth = menu.worth(
                    forecast.model(series).gains(domain.places, menu.terms, series.baseline), domain.places.market
                )
                lead = worth.mean(axis=0) - self.outlooks[domain.name].worth[domain.option]
                lead *= menu.is_affordable(domain.places.market) & ~menu.fails
                leads |= dict(zip(forecast.evidence.names(menu.terms[lead > 0]), lead[lead > 0], strict=True))
        return tuple(sorted(leads, key=lambda name: -leads[name]))

    @cached_property
    def factors(self) -> list[FactorEffect]:
        return [effect for outlook in self.outlooks.values() for effect in self._effects(outlook)]

    def _means(self, outlook: Outlook) -> Iterator[TreatmentMean]:
        terms = outlook.domain.series.terms
        gains = self.forecast.sign * outlook.gains.values
        for at in np.argsort(-gains, kind="stable"):
            interval = (gains[at] - outlook.margins[at], gains[at] + outlook.margins[at])
            name = self.panel.terms[terms[at]]
            seen = (outlook.trials[at], self.forecast.sign * outlook.observed[at])
            yield TreatmentMean(outlook.domain.name, name, outlook.yields[at], gains[at], *interval, *seen)

    def _effects(self, outlook: Outlook) -> Iterator[FactorEffect]:
        terms = outlook.menu.terms
        for factor, at in zip(self.forecast.evidence.names(terms), outlook.columns(terms), strict=True):
            effect = outlook.gains.values[at]
            margin = outlook.margins[at]
            better = self.forecast.level_of(factor, self.forecast.sign * effect > 0)
            interval = (effect - margin, effect + margin)
            yield FactorEffect(outlook.domain.name, factor, effect, *interval, better, abs(effect) > margin)

    def _recommendation(self, outlook: Outlook) -> Recommendation:
        domain = outlook.domain
        options = self.forecast.option_names(domain.series)
        advised = outlook.advised
        recommendation = Recommendation(
            domain.name,
            options[domain.option],
            advised.value,
            advised.low,
            advised.high,
            sites=len(domain.sites),
            trials=int(domain.trials.sum()),
            checks=self.forecast.evidence.names(domain.series.checks),
            blanket=options[self.tracking.decision.blanket.first_of(domain.series).option],
        )
        if not self.panel.relative:
            return recommendation
        return replace(
            recommendation,
            trials=self.forecast.evidence.uses(outlook.record)[outlook.term],
            share_worse=outlook.share_worse,
            as_good=tuple(options[each] for each in outlook.as_good),
            highest=_rival(outlook, options),
            barred=_barred(outlook, options),
            is_within_risk=domain.choice.is_within_risk,
        )


def _rival(outlook: Outlook, names: Sequence[str]) -> Rival | None:
    """None where it is only another rate on the curve of the one advised, or was ruled out by a limit."""
    terms = outlook.menu.terms[[outlook.domain.option, outlook.highest]]
    if outlook.forecast.index and terms[0] != terms[1] and outlook.domain.choice.is_open[outlook.highest]:
        return Rival(names[outlook.highest], np.nan)
    layout = outlook.forecast.evidence.layout
    share_a_curve = layout and layout.surface[terms[0]] == layout.surface[terms[1]] >= 0
    if outlook.market is None or share_a_curve or not outlook.domain.choice.is_open[outlook.highest]:
        return None
    (more,) = np.diff(outlook.yields[outlook.columns(terms)])
    (dearer,) = np.diff(outlook.market.costs[outlook.forecast.treatments[terms]])
    return (
        Rival(names[outlook.highest], 100 * (more * outlook.market.prices.worth / dearer - 1)) if dearer > 0 else None
    )


def _barred(outlook: Outlook, names: Sequence[str]) -> Barred | None:
    best = int(outlook.worth.argmax())
    bar = Bar(outlook.domain.choice.bars[best])
    loses = outlook.domain.exposure.chance_of_loss(outlook.menu.terms[best]) if bar is Bar.RISK else np.nan
    return None if bar is Bar.NONE else Barred(names[best], bar, loses)
