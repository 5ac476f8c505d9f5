"""`recommend`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from recdom_db.analysis.advice.by_season import SeasonMean
from recdom_db.analysis.advice.choices import Bar
from recdom_db.analysis.advice.drivers import drivers
from recdom_db.analysis.advice.forecast import Forecast
from recdom_db.analysis.advice.recommendations import Advice, FactorEffect, Recommendation, TreatmentMean
from recdom_db.analysis.advice.risks import Risk
from recdom_db.analysis.advice.stability import Stability
from recdom_db.model import counts
from recdom_db.model.estimate import Estimate
from recdom_db.model.experiment import EVERYWHERE
from recdom_db.model.messages import Message, Phrase, joined, listed, say
from recdom_db.views import risks
from recdom_db.views.drivers import driver_sentences, drivers_table
from recdom_db.views.frames import LabelList, frame, frame_of
from recdom_db.views.key import description_table, key_sentence, key_table
from recdom_db.views.money import budget_table, economics_table, limits_sentence, terms_sentence
from recdom_db.views.phrases import baseline, chance, interval, treatment
from recdom_db.views.rates import nutrient_sentences, rate_sentences, rate_tables
from recdom_db.views.result import Grid, Result, Shown, Table
from recdom_db.views.study import result_of
from recdom_db.views.verdict import assumption_sentence, evidence_sentences, series_sentence, verdict_sentence

MOST_TOLD = 12
_MOST_TOLD_IN_FULL = 2
"""With more domains, the details are left to the tables."""
_COLUMNS = ["domain", "treatment", "gain", "low", "high", "sites", "trials", "share_worse", "as_good"]
_KEEP = {
    False: say("{where}, keep {choice}: nothing is expected to beat it."),
    True: say("{where}, keep {choice}: nothing is expected to pay better."),
}
_KEEP_WITHIN_LIMITS = say("{where}, keep {choice}: nothing that may be advised is expected to do better.")
_BARRED = {
    Bar.NOT_SOWN: say("{other} might do better, but is beyond the rates that were sown there."),
    Bar.RISK: say("{other} would do better on average, but has a chance of {loses} of a loss."),
    Bar.COST: say("{other} would pay better, but costs too much."),
    Bar.TRAIT: say("{other} would do better, but does not meet the limits."),
}


def recommend_result(advice: Advice) -> Result:
    unit = advice.study.trait.unit
    found_drivers = drivers(advice)
    blanket = _rows([advice.blanket] if advice.blanket else [])
    tables = {
        "advice": advice_table(advice, advice.by_domain),
        "blanket": Table(say("The blanket recommendation"), blanket, Shown.IN_FILES, unit),
        "membership": Table(say("Each site's domain"), advice.tracking.site_domains, Shown.IN_FILES),
    }
    if advice.panel.relative:
        tables["means"] = means_table(advice.means, unit)
        tables["newcomers"] = newcomers_table(advice)
        tables["seasons"] = seasons_table(advice)
        tables["stability"] = stability_table(Stability(advice).lines)
    else:
        tables["factors"] = factors_table(advice.factors, unit)
    if advice.budgets:
        tables["economics"] = economics_table(advice)
        tables["budget"] = budget_table(advice, [line for each in advice.budgets.values() for line in each.lines])
    if advice.panel.relative:
        tables |= rate_tables(advice)
        tables["risk"] = risks.risk_table(advice)
        tables["season_risk"] = risks.season_risk_table(advice)
    tables["drivers"] = drivers_table(found_drivers, reference_of_all(advice), unit)
    tables["key"] = key_table(advice.key)
    tables["description"] = description_table(advice.key)

    def sentences() -> Iterator[Phrase | None]:
        risk_of_domain = risk_sentences(advice)
        for domain, sentence in domain_sentences(advice).items():
            yield sentence
            yield risk_of_domain.get(domain)
        yield verdict_sentence(advice.tracking)
        yield from evidence_sentences(advice.tracking)
        yield limits_sentence(advice.forecast)
        yield terms_sentence(advice.forecast)
        yield series_sentence(advice.forecast)
        yield from general_sentences(advice)
        yield from driver_sentences(found_drivers, reference_of_all(advice))
        yield assumption_sentence(advice.forecast)
        yield risks.plot_error_sentence(advice)
        yield key_sentence(advice.key)

    return result_of(advice.study, advice.left_out, tables, sentences)


def baseline_of_all(forecast: Forecast) -> Phrase:
    if not forecast.across.outcomes.relative:
        return say("the average of all combinations")
    checks = {forecast.evidence.names(each.checks) for each in forecast.series}
    return baseline(checks.pop()) if len(checks) == 1 else say("its series' check or average")


def reference_of_all(advice: Advice) -> Phrase:
    """What the sentences' gains are over. With costs and no check, the tables' are over the average treatment."""
    exposures = [each.exposure for each in advice.tracking.decision.blanket.domains]
    references = {advice.forecast.evidence.names(each.reference) for each in exposures}
    if advice.panel.relative and len(references) == 1:
        return baseline(references.pop())
    return baseline_of_all(advice.forecast)


def _rows(recommendations: Iterable[Recommendation]) -> pd.DataFrame:
    rows = [
        [
            each.domain,
            each.treatment,
            each.gain,
            each.low,
            each.high,
            each.sites,
            each.trials,
            each.share_worse,
            float("nan") if each.as_good is None else LabelList(each.as_good),
        ]
        for each in recommendations
    ]
    return frame(_COLUMNS, rows)


def advice_table(advice: Advice, recommendations: Sequence[Recommendation]) -> Table:
    rows = _rows(recommendations)
    rows["blanket"] = [each.blanket for each in recommendations]
    rows["same_as"] = pd.Series(
        listed(other.domain for other in advice.by_domain if other.treatment == each.treatment and other is not each)
        for each in recommendations
    )
    title = say("Advice, with the gain over {baseline} and its 95% interval")
    if advice.budgets:
        title = say("Advice with costs counted, and its gain in yield over {baseline} with its 95% interval")
    return Table(title.given(baseline=baseline_of_all(advice.forecast)), rows, unit=advice.study.trait.unit)


def newcomers_table(advice: Advice) -> Table:
    title = say("Promising, but with too few trials to be advised")
    return Table(title, frame_of(TreatmentMean, advice.newcomers), unit=advice.study.trait.unit)


def seasons_table(advice: Advice) -> Table:
    return Table(
        say("Each season's own means, and what was best in it"),
        lambda: frame_of(SeasonMean, advice.by_season),
        Shown.IN_FILES,
        advice.study.trait.unit,
        Grid(("treatment",), ("season",), "mean"),
    )


def means_table(means: Iterable[TreatmentMean], unit: str) -> Table:
    title = say("The treatment means expected in a season to come")
    return Table(title, frame_of(TreatmentMean, means), Shown.IN_FILES, unit, Grid(("treatment",), ("domain",), "mean"))


def factors_table(effects: Iterable[FactorEffect], unit: str) -> Table:
    return Table(say("Each factor's effect, and the better level"), frame_of(FactorEffect, effects), unit=unit)


def stability_table(lines: pd.DataFrame) -> Table:
    return Table(say("Each treatment's regression on the trial mean (Hildebrand)"), lines, Shown.IN_FILES)


def domain_sentences(advice: Advice) -> dict[str, Phrase]:
    """By domain."""
    return {each.domain: _recommendation(advice, each) for each in advice.by_domain[:MOST_TOLD]}


def risk_sentences(advice: Advice) -> dict[str, Phrase]:
    """By domain."""
    told = [each.domain for each in advice.by_domain[:MOST_TOLD] if each.domain in advice.risks]
    return {domain: joined(_risk(advice, advice.risks[domain])) for domain in told}


def general_sentences(advice: Advice) -> Iterator[Phrase | None]:
    if len(advice.by_domain) > 1:
        yield _blanket(advice)
        by_choice: dict[str, list[str]] = {}
        for each in (each for each in advice.by_domain if each.domain != EVERYWHERE):
            by_choice.setdefault(each.treatment, []).append(each.domain)
        for alike in (domains for domains in by_choice.values() if 1 < len(domains) < len(advice.by_domain)):
            yield say("Domains {domains} get the same advice.", domains=listed(alike))
    if newcomers := dict.fromkeys(each.treatment for each in advice.newcomers):
        yield say("Promising, but with too few trials to be advised: {treatments}.", treatments=listed(newcomers))
    if advice.missed:
        yield say(
            "No longer under test, but expected to beat the advice: {treatments}. See --all-treatments.",
            treatments=listed(advice.missed, 5),
        )


def _blanket(advice: Advice) -> Message | None:
    if advice.blanket is None:
        return None
    choice = treatment(advice.blanket.treatment)
    if advice.budgets:
        return say("The blanket recommendation, with costs counted, would be {treatment}.", treatment=choice)
    return say("The blanket recommendation would be {treatment}.", treatment=choice)


def _where(advice: Advice, own: Recommendation) -> Phrase:
    if own.domain == EVERYWHERE:
        return say("Everywhere") if len(advice.by_domain) == 1 else say("Outside these groups")
    if own.sites == 1:
        site = advice.tracking.across.site_names[advice.outlooks[own.domain].domain.sites[0]]
        return say("In domain {domain} ({sites})", domain=own.domain, sites=site)
    return say("In domain {domain} ({sites})", domain=own.domain, sites=counts.sites(own.sites))


def _recommendation(advice: Advice, own: Recommendation) -> Phrase:
    return joined([*_what_to_do(advice, own), *_rates(advice, own), *_passed_over(advice, own)])


def against_reference(advice: Advice, own: Recommendation) -> Recommendation:
    """That of the risk, so that all that is said of a domain has one baseline."""
    risk = advice.risks.get(own.domain)
    if not risk or risk.reference == own.checks:
        return own
    gain = risk.expected if risk.is_advised else Estimate(0, 0, 0)
    return replace(own, checks=risk.reference, gain=gain.value, low=gain.low, high=gain.high)


def is_limited(advice: Advice, own: Recommendation) -> bool:
    """Something that may not be advised could do better."""
    return bool(own.barred or advice.study.options.hold or advice.forecast.index)


def _what_to_do(advice: Advice, own: Recommendation) -> Iterator[Phrase]:
    risk = advice.risks.get(own.domain)
    own = against_reference(advice, own)
    values = {
        "where": _where(advice, own),
        "choice": treatment(own.treatment),
        "baseline": baseline(own.checks) if advice.panel.relative else say("the average"),
    }
    # The interval is of the gain, which is a fall where less is better. A sentence gives its size and its direction.
    if own.gain < 0:
        values |= interval(-own.gain, -own.high, -own.low, advice.study.trait.unit)
    else:
        values |= interval(own.gain, own.low, own.high, advice.study.trait.unit)
    if own.checks == (own.treatment,):
        yield (_KEEP_WITHIN_LIMITS if is_limited(advice, own) else _KEEP[bool(advice.budgets)]).given(**values)
    elif own.gain == own.low == own.high:
        yield say("{where}, use {choice}.", **values)
    elif (own.gain < 0) == advice.study.trait.less_is_better:
        yield say("{where}, use {choice}: {gain} above {baseline} (95% interval {low} to {high}).", **values)
    else:
        yield say("{where}, use {choice}: {gain} below {baseline} (95% interval {low} to {high}).", **values)
    if own.low <= 0 < own.gain:
        yield say("The gain is not certain.")
    if unclear := [each.factor for each in _effects_in(advice, own) if not each.clear]:
        yield say("The better level is not clear for {factors}.", factors=listed(unclear))
    if risk and risk.is_advised and (profit := risks.profit_sentence(risk)):
        yield profit
        if own.low > 0 and risk.odds.profit > 0 and not risk.surely_pays:
            yield say("That it pays, even on average, is not certain.")


def _passed_over(advice: Advice, own: Recommendation) -> Iterator[Phrase]:
    if not own.is_within_risk:
        yield say("Nothing is within the limit on risk, so this is the least risky.")
    if own.barred:
        yield _BARRED[own.barred.bar].given(other=treatment(own.barred.treatment), loses=chance(own.barred.loses))
    if own.highest is None:
        return
    if np.isnan(own.highest.marginal_return):
        sentence = say("By {trait} alone {other} would be best, but its other traits tell against it.")
    elif own.highest.marginal_return < 0:
        sentence = say("The highest yield is from {other}, but the extra yield does not repay its extra cost.")
    else:
        sentence = say(
            "The highest yield is from {other}, but it returns only {percent:.0f}% on its extra cost, which is below "
            "the minimum."
        )
    yield sentence.given(
        trait=advice.study.trait.name,
        other=treatment(own.highest.treatment),
        percent=np.floor(own.highest.marginal_return),
    )


def _rates(advice: Advice, own: Recommendation) -> Iterator[Phrase]:
    if len(advice.by_domain) <= _MOST_TOLD_IN_FULL:
        for surface in (each for each in advice.surfaces[own.domain] if each.is_advised):
            yield from rate_sentences(surface)
        yield from nutrient_sentences(advice, own.domain)


def _risk(advice: Advice, risk: Risk) -> Iterator[Phrase]:
    yield risks.chance_sentence(risk, _farm_in(advice, risk.outlook.domain.name))
    if risk.is_advised and len(advice.by_domain) <= (_MOST_TOLD_IN_FULL if advice.budgets else 1):
        yield from risks.detail_sentences(risk, advice.study.trait.unit)


def _farm_in(advice: Advice, domain: str) -> Phrase:
    if domain != EVERYWHERE:
        return say("one farm of domain {domain}", domain=domain)
    return say("one farm") if len(advice.by_domain) == 1 else say("one farm outside these groups")


def _effects_in(advice: Advice, own: Recommendation) -> list[FactorEffect]:
    return [] if advice.panel.relative else [each for each in advice.factors if each.domain == own.domain]
