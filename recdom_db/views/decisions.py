"""Each domain's advice in the few figures that decide it, for page one, the brief and the sites' sheets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import isfinite, nan

import numpy as np

from recdom_db.analysis.advice.recommendations import Advice, Recommendation
from recdom_db.analysis.advice.risks import Risk
from recdom_db.model import counts
from recdom_db.model.estimate import Estimate
from recdom_db.model.experiment import EVERYWHERE
from recdom_db.model.labels import natural_order
from recdom_db.model.messages import Phrase, listed, plural, say
from recdom_db.views.advice import against_reference, is_limited
from recdom_db.views.phrases import baseline, span, treatment

_MOST_IN_A_HEADLINE = 3


@dataclass(frozen=True)
class Decision:
    """Every figure is against the one `reference`. Those that are not known are NaN."""

    domain: str
    treatment: str
    sites: Sequence[str]
    reference: Phrase
    is_kept: bool
    """The advice is the reference itself."""
    gain: Estimate
    trials: int
    as_good: Sequence[str]
    is_limited: bool
    is_sure: bool
    """That it pays on average."""
    extra_cost: float = nan
    profit: float = nan
    loses: float = nan
    poor_profit: float = nan
    """In the worst quarter of cases."""
    lost_by_season: Sequence[float] = ()
    """The share of the farms that lost, in each season with enough trials to tell."""

    @property
    def only_saves(self) -> bool:
        """The reference nets more, but too little for the minimum return on its extra cost."""
        return self.extra_cost < 0 and self.profit <= 0


def decisions(advice: Advice, risks: Mapping[str, Risk] | None = None) -> list[Decision]:
    """`risks` take the place of the domains' own."""
    return [decision(advice, each, (risks or {}).get(each.domain)) for each in advice.by_domain]


def decision(advice: Advice, recommendation: Recommendation, other_risk: Risk | None = None) -> Decision:
    own = against_reference(advice, recommendation)
    members = advice.tracking.site_domains
    risk = other_risk or advice.changes.get(own.domain)
    found = Decision(
        own.domain,
        own.treatment,
        natural_order(members["site"][members["domain"] == own.domain]),
        baseline(own.checks) if advice.panel.relative else say("the average of all combinations"),
        own.checks == (own.treatment,),
        other_risk.expected if other_risk else Estimate(own.gain, own.low, own.high),
        own.trials,
        own.as_good or (),
        is_limited(advice, own),
        risk.surely_pays if risk else own.low > 0,
    )
    if risk is None:
        return found
    return replace(
        found,
        extra_cost=risk.extra_cost,
        profit=risk.odds.profit,
        loses=risk.odds.loses,
        poor_profit=risk.odds.poor_profit,
        lost_by_season=[each.odds.loses for each in risk.by_season if isfinite(each.odds.low)],
    )


def headline(found: Sequence[Decision]) -> Phrase:
    advised = list(dict.fromkeys(each.treatment for each in found))
    if len(advised) == 1:
        is_kept = all(each.is_kept for each in found)
        sentence = say("Keep {choice} everywhere.") if is_kept else say("Use {choice} everywhere.")
        return sentence.given(choice=treatment(advised[0]))
    if len(found) > _MOST_IN_A_HEADLINE:
        return say("Give each of {domains} its own advice.", domains=counts.domains(len(found)))
    choices = [
        (say("{choice} elsewhere") if each.domain == EVERYWHERE else say("{choice} in domain {domain}")).given(
            choice=treatment(each.treatment), domain=each.domain
        )
        for each in found
    ]
    return say("Use {choices}.", choices=listed(choices))


def units_sentence(advice: Advice) -> Phrase | None:
    """A treatment's name has its rates, but not their units."""
    units = [
        say("{factor} in {unit}", factor=factor, unit=unit)
        for factor, unit in advice.study.experiment.factor_units.items()
    ]
    return say("The rates are of {units}.", units=listed(units)) if units else None


def basis_sentence(advice: Advice) -> Phrase:
    """Of the trials that the forecast used."""
    panel = advice.panel
    used = np.unique(np.concatenate([each.record.unit for each in advice.forecast.series]))
    seasons = [panel.seasons[at].season for at in np.unique(panel.season_of_row[used])]
    if len(seasons) == 1:
        when = say("in one season")
    else:
        when = plural("over {count} season ({span})", "over {count} seasons ({span})", len(seasons), span=span(seasons))
    return say(
        "The advice rests on {trials} at {sites}, {when}.",
        trials=counts.trials(len(used)),
        sites=counts.sites(len(np.unique(panel.sites[used]))),
        when=when,
    )
