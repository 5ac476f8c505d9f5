"""Whether splitting pays, and how sure the held-out trials make that."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from recdom_db.analysis.advice.forecast import Forecast
from recdom_db.analysis.omissions import Unlinked
from recdom_db.analysis.seasons.held_out import HeldOutTest
from recdom_db.analysis.seasons.tracking import Tracking
from recdom_db.analysis.seasons.verdict import Decision
from recdom_db.model import counts
from recdom_db.model.codes import PlacedBy, Support, Verdict
from recdom_db.model.estimate import Estimate
from recdom_db.model.messages import Message, Phrase, amount, joined, listed, say
from recdom_db.stats.series.forecast.likeness import REPEATING_SHARE, SEASON_SHARE
from recdom_db.views.frames import frame
from recdom_db.views.phrases import interval, quantity

_SUPPORT = {
    Support.CONFIRMED: say("That confirms a benefit."),
    Support.LIKELY: say("That makes a benefit likely, though not certain."),
    Support.UNCLEAR: say("That neither confirms a benefit nor rules one out."),
    Support.CONTRADICTED: say("That speaks against a benefit."),
}
_PAYS = {
    (False, True): say("Splitting pays: give advice in {domains}."),
    (False, False): say("Splitting is expected to pay: give advice in {domains}."),
    (True, True): say("Advice by your groups pays."),
    (True, False): say("Advice by your groups is expected to pay."),
}
"""By whether the groups are the user's, and whether held-out trials confirm it."""
_HOLDOUT_COLUMNS = ["season", "trials", "error_ratio", "low", "high", "gain", "gain_low", "gain_high", "forecast_ratio"]


def verdict_sentence(tracking: Tracking) -> Phrase:
    decision = tracking.decision
    proposal = decision.proposal
    if decision.verdict is Verdict.UNTESTED:
        return _why_untested(decision)
    if decision.verdict is Verdict.SPLIT:
        return _PAYS[proposal.groups is not None, decision.is_confirmed].given(
            domains=counts.domains(len(proposal.domains))
        )
    if proposal.groups:
        return say("Advice by your groups has not been shown to pay: blanket advice would do as well.")
    if len(tracking.forecast.series) > 1:
        return say("Splitting has not been shown to pay: give each series one recommendation.")
    return say("Splitting has not been shown to pay: treat the sites as one domain, with one recommendation.")


def _why_untested(decision: Decision) -> Message:
    forecast = decision.forecast
    if not forecast.series:
        return say("Whether splitting pays is untested: too few trials share treatments.")
    if len(forecast.across.outcomes.seasons) == 1:
        return say("Whether splitting pays is untested: there is one season, and so none to hold out.")
    if all(each.record.seasons == 1 for each in forecast.series):
        return say("Whether splitting pays is untested: the trials that can be compared are all of one season.")
    if not any(each.record.sites_recur for each in forecast.series) and not forecast.sites.is_described.any():
        return say(
            "Whether splitting pays is untested: no farm recurs, and there are no site attributes by which to place "
            "one. Import some with --kind sites."
        )
    if decision.test:
        return say(
            "Whether splitting pays is untested: no farm recurs, and the groups come from the farms' own results."
        )
    return say("Whether splitting pays is untested: too few trials can be held out and scored.")


def benefit_sentence(tracking: Tracking) -> Phrase | None:
    """What the forecast expects of a split, whatever the verdict."""
    decision = tracking.decision
    proposal = decision.proposal
    if proposal.groups and len(proposal.domains) == 1:
        return None
    if not proposal.advice_differs:
        return _same_advice(decision)
    sentence = say(
        "Advice by domain is expected to be worth {benefit} more than blanket advice, or {percent:.1f}% of the mean."
    )
    too_little = say("That is less than the {least:g}% that a split must be worth (--min-benefit).")
    if tracking.forecast.mean_yield(tracking.forecast.series[0]) is None:
        sentence = say("Advice by domain is expected to be worth {benefit} more than blanket advice.")
        too_little = say("That is too little to be worth a split (--min-benefit).")
    sentences = [sentence.given(benefit=_worth(tracking.forecast, proposal.benefit), percent=proposal.percent)]
    if not proposal.is_worthwhile:
        sentences.append(too_little.given(least=tracking.study.options.min_benefit))
    elif decision.is_overruled:
        sentences.append(say("The held-out trials overrule that."))
    return joined(sentences)


def _same_advice(decision: Decision) -> Phrase | None:
    series = decision.forecast.series
    if decision.proposal.groups and len(series) > 1:
        return say("Within a series, the same advice is best in every group.")
    if decision.proposal.groups:
        return say("The same advice is best in every group.")
    if not decision.is_tested:
        return None
    if all(each.record.sites_recur for each in series):
        return say("No site is expected to do better with other advice.")
    return say("Nothing that is known of a farm before its trial calls for other advice.")


def _worth(forecast: Forecast, gain: float) -> Phrase:
    in_yield = quantity(gain, forecast.study.trait.unit)
    if forecast.markets is None:
        return in_yield
    return say("{gain} net of costs ({money} in money)", gain=in_yield, money=amount(gain * _worth_of_a_unit(forecast)))


def _worth_of_a_unit(forecast: Forecast) -> float:
    return forecast.markets.typical(forecast.sown_markets).prices.worth if forecast.markets else np.nan


def series_sentence(forecast: Forecast) -> Phrase | None:
    if len(forecast.series) < 2:
        return None
    return say(
        "The trials are {series} separate series, which test different treatments. Each is advised from its own. "
        "That division is the protocol's, and says nothing of how the sites differ.",
        series=len(forecast.series),
    )


def unlinked_sentence(forecast: Forecast) -> Phrase | None:
    apart = [name for each in forecast.evidence.left_out if isinstance(each, Unlinked) for name in each.treatments]
    if not apart:
        return None
    return say(
        "This leaves out {treatments}, which no shared treatment links with these. For their own advice, select "
        "their trials with --trial, --site or --season.",
        treatments=listed(apart, 4),
    )


def assumption_sentence(forecast: Forecast) -> Phrase | None:
    records = [each.record for each in forecast.series]
    if any(record.seasons == 1 for record in records):
        return say(
            "One season cannot show what returns. The forecasts and their intervals assume that {share:.0%} of a "
            "site's own difference does, and that seasons vary {season:.0%} as much as sites.",
            share=REPEATING_SHARE,
            season=SEASON_SHARE,
        )
    if all(record.sites_recur for record in records):
        return None
    return say(
        "Few or no sites recur, so the forecasts and their intervals assume that {share:.0%} of a site's own "
        "difference returns.",
        share=REPEATING_SHARE,
    )


def evidence_sentences(tracking: Tracking) -> Iterator[Phrase]:
    decision = tracking.decision
    if benefit := benefit_sentence(tracking):
        yield benefit
    if decision.test is None:
        return
    if decision.is_tested and decision.proposal.is_worthwhile:
        yield from _held_out_gain(decision.test, tracking.study.trait.unit)
    yield _foretold(decision.test)
    given = tracking.across.given
    if given and given.found_in is not None and decision.test.placed_by is PlacedBy.GROUPS:
        yield say("The saved domains were scored only on the seasons that came after them.")
    elif decision.is_tested and decision.proposal.groups and decision.test.placed_by is not PlacedBy.GROUPS:
        yield say("The groups were found on these seasons, so what was scored is the forecast's own domains.")


def _held_out_gain(test: HeldOutTest, unit: str) -> Iterator[Phrase]:
    gain = test.gain
    if np.isnan(gain.value) or gain.low == gain.high:
        yield say("Without the held-out trials, the others gave all of them the same advice.")
        return
    if test.by_season:
        sentence = say(
            "In {seasons} held out, advice by domain gained {gain} on blanket advice (95% interval {low} to {high})."
        )
    else:
        sentence = say(
            "On farms that were held out, and placed as new farms would be, advice by domain gained {gain} on blanket "
            "advice (95% interval {low} to {high})."
        )
    told = sentence.given(seasons=counts.seasons(len(test.seasons)), **interval(gain.value, gain.low, gain.high, unit))
    yield joined([told, _SUPPORT[test.support]])


def _foretold(test: HeldOutTest) -> Phrase:
    score = test.score
    return say(
        "Of the differences between treatments in {trials} held out, the forecast foretold {forecast:.0%}, and plain "
        "means {plain:.0%}.",
        trials=counts.trials(len(score.gains)),
        forecast=max(score.foretold(score.by_site), 0),
        plain=max(score.foretold(score.plain), 0),
    )


def verdict_row(tracking: Tracking) -> pd.DataFrame:
    decision = tracking.decision
    test = decision.test
    ratio = test.error_ratio if test else Estimate()
    gain = test.gain if test else Estimate()
    row = {
        "verdict": decision.verdict,
        "benefit": decision.proposal.benefit,
        "percent": decision.proposal.percent,
        "money": decision.proposal.benefit * _worth_of_a_unit(tracking.forecast),
        "support": test.support if test and decision.is_tested else None,
        "gain": gain.value,
        "gain_low": gain.low,
        "gain_high": gain.high,
        "foretold": test.score.foretold(test.score.by_site) if test else np.nan,
        "foretold_plain": test.score.foretold(test.score.plain) if test else np.nan,
        "error_ratio": ratio.value,
        "low": ratio.low,
        "high": ratio.high,
        "forecast_ratio": test.forecast_ratio.value if test else np.nan,
        "seasons": len(test.seasons) if test else 0,
        "domains": len(tracking.domains.names),
        "placed_by": test.placed_by if test else None,
    }
    return frame(list(row), [list(row.values())])


def holdout_rows(test: HeldOutTest | None) -> pd.DataFrame:
    rows = [
        [each.season, each.trials, *vars(each.error_ratio).values(), *vars(each.gain).values(), each.forecast_ratio]
        for each in (test.seasons if test else ())
    ]
    return frame(_HOLDOUT_COLUMNS, rows)
