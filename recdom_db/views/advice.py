"""`recommend`."""

from collections.abc import Iterable, Iterator, Sequence

import pandas as pd

from recdom_db.analysis.advice.budgets import BestRate, BudgetLine, EconomicChoice, Economics
from recdom_db.analysis.advice.recommendations import Advice, FactorEffect, Recommendation, TreatmentMean
from recdom_db.model import counts
from recdom_db.model.experiment import EVERYWHERE
from recdom_db.model.messages import Message, Phrase, joined, listed, say
from recdom_db.views.frames import LabelList, frame, frame_of
from recdom_db.views.key import description_table, key_sentence, key_table
from recdom_db.views.phrases import interval, treatment
from recdom_db.views.result import Grid, Result, Shown, Table
from recdom_db.views.study import result_of
from recdom_db.views.verdict import verdict_sentence

MOST_TOLD = 12
_COLUMNS = ["domain", "treatment", "gain", "low", "high", "sites", "trials", "share_worse", "as_good"]
NO_CLEAR_FACTOR = say("no factor has a clear effect")


def recommend_result(advice: Advice) -> Result:
    unit = advice.study.trait.unit
    tables = {
        "advice": advice_table(advice, advice.by_domain),
        "blanket": Table(say("The blanket recommendation"), _rows([advice.blanket]), Shown.IN_FILES, unit),
    }
    if advice.panel.relative:
        tables["means"] = means_table(advice.means, unit)
        tables["stability"] = stability_table(advice.stability.lines)
    else:
        tables["factors"] = factors_table(advice.factors, unit)
    if advice.economics:
        tables["economics"] = economics_table(advice.economics)
        tables["budget"] = budget_table(advice.economics.lines)
        tables["optimum"] = optimum_table(advice.economics)
    tables["key"] = key_table(advice.key)
    tables["description"] = description_table(advice.key)

    def sentences() -> Iterator[Phrase | None]:
        yield verdict_sentence(advice.tracking)
        yield from domain_sentences(advice).values()
        yield from general_sentences(advice)
        yield key_sentence(advice.key)

    return result_of(advice.study, advice.left_out, tables, sentences)


def baseline(advice: Advice) -> Phrase:
    if not advice.panel.relative:
        return say("the average of all combinations")
    return say("the trial mean") if advice.check is None else treatment(advice.check)


def _rows(recommendations: Iterable[Recommendation]) -> pd.DataFrame:
    rows = [
        [
            each.domain,
            each.treatment or NO_CLEAR_FACTOR,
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
    rows["blanket"] = pd.Series([advice.blanket.treatment or NO_CLEAR_FACTOR] * len(rows))
    rows["same_as"] = pd.Series(
        listed(other.domain for other in advice.by_domain if other.treatment == each.treatment and other is not each)
        for each in recommendations
    )
    title = say("Advice, with the gain over {baseline} and its 95% interval")
    if advice.economics:
        rows.insert(_COLUMNS.index("sites"), "pays_best", [advice.choice(each) for each in recommendations])
        title = say("The highest yield, with its gain over {baseline} and 95% interval; and what pays best")
    return Table(title.given(baseline=baseline(advice)), rows, unit=advice.study.trait.unit)


def means_table(means: Iterable[TreatmentMean], unit: str) -> Table:
    title = say("Expected treatment means, shrunk toward the overall means")
    return Table(title, frame_of(TreatmentMean, means), Shown.IN_FILES, unit, Grid(("treatment",), ("domain",), "mean"))


def factors_table(effects: Iterable[FactorEffect], unit: str) -> Table:
    return Table(say("Each factor's effect, and the better level"), frame_of(FactorEffect, effects), unit=unit)


def stability_table(lines: pd.DataFrame) -> Table:
    return Table(say("Each treatment's regression on the trial mean (Hildebrand)"), lines, Shown.IN_FILES)


def economics_table(economics: Economics) -> Table:
    title = say("The economic choice, and the prices between which it stands")
    return Table(title, frame_of(EconomicChoice, economics.choices.values()))


def budget_table(lines: Iterable[BudgetLine]) -> Table:
    title = say("Partial budget, with marginal rates of return in percent")
    return Table(title, frame_of(BudgetLine, lines), Shown.IN_FILES)


def optimum_table(economics: Economics) -> Table:
    return Table(say("Economic optimum within the rates tested"), frame_of(BestRate, economics.rates))


def domain_sentences(advice: Advice) -> dict[str, Phrase]:
    """By domain."""
    return {each.domain: _recommendation(advice, each) for each in advice.by_domain[:MOST_TOLD]}


def general_sentences(advice: Advice) -> Iterator[Phrase]:
    if len(advice.by_domain) > 1:
        yield _blanket(advice)
        by_choice: dict[str | None, list[str]] = {}
        for each in advice.by_domain:
            by_choice.setdefault(advice.choice(each), []).append(each.domain)
        for alike in (domains for domains in by_choice.values() if len(domains) > 1):
            yield say("Domains {domains} get the same advice.", domains=listed(alike))
    if len(advice.panel.seasons) == 1:
        yield say("With one season, the intervals cannot count the variation between seasons, and are too narrow.")
    elif not advice.panel.season_df:
        yield say(
            "As the seasons share so few treatments, the intervals cannot count the variation between seasons, "
            "and are too narrow."
        )


def _blanket(advice: Advice) -> Message:
    choice = advice.choice(advice.blanket)
    if choice is None:
        return say("Over all sites, no factor has a clear effect.")
    if advice.economics:
        return say("The blanket recommendation, with costs counted, would be {treatment}.", treatment=treatment(choice))
    return say("The blanket recommendation would be {treatment}.", treatment=treatment(choice))


def _recommendation(advice: Advice, own: Recommendation) -> Phrase:
    if own.domain == EVERYWHERE:
        where = say("Everywhere")
    else:
        where = say("In domain {domain} ({sites})", domain=own.domain, sites=counts.sites(own.sites))
    if own.treatment is None:
        return say("{where}, no factor has a clear effect.", where=where)
    choice = advice.choice(own) or own.treatment
    values = {
        "where": where,
        "best": treatment(own.treatment),
        "choice": treatment(choice),
        "baseline": baseline(advice) if advice.panel.relative else say("the average"),
        **interval(own.gain, own.low, own.high, advice.study.trait.unit),
    }
    if choice != own.treatment and own.gain:
        return say(
            "{where}, use {choice}. The highest yield is from {best}, {gain} above {baseline} "
            "(95% interval {low} to {high}), but it does not repay its extra cost.",
            **values,
        )
    if choice != own.treatment:
        return say(
            "{where}, use {choice}. The highest yield is from {best}, but it does not repay its extra cost.", **values
        )
    if own.low == own.high:
        return say("{where}, keep {best}: nothing is expected to beat it.", **values)
    if advice.sign > 0:
        sentences = [say("{where}, use {best}: {gain} above {baseline} (95% interval {low} to {high}).", **values)]
    else:
        sentences = [say("{where}, use {best}: {gain} below {baseline} (95% interval {low} to {high}).", **values)]
    if own.low <= 0:
        sentences.append(say("The gain is not certain."))
    if advice.economics:
        sentences.append(say("It also pays best."))
    return joined(sentences)
