"""The curves, the budget and the risk, in the section on the domains."""

from collections.abc import Iterator

from recdom_db.analysis.advice.budgets import DomainBudget
from recdom_db.analysis.advice.recommendations import Advice
from recdom_db.analysis.advice.responses import UNRESPONSIVE
from recdom_db.model.messages import amount, say, with_unit
from recdom_db.stats.series.curves.optimum import NEARLY
from recdom_db.views import money, rates, risks
from recdom_db.views.money_charts import BenefitChart, CurveChart, GainChart
from recdom_db.views.review.blocks import Block, Heading, Listing, Picture, omitted

_MOST_WITH_DOMINATED = 12
_MOST_ROWS = 24


def blocks(advice: Advice) -> Iterator[Block]:
    yield from _curves(advice)
    if advice.nutrients:
        note = say(
            "Efficiency is the response to one unit, in kg where the yield is a mass. "
            "A farm does not respond if it has {share:.0%} of the full yield "
            "without the nutrient.",
            share=UNRESPONSIVE,
        )
        yield Listing(rates.nutrients_table(advice), [note], most=_MOST_ROWS)
    if benefits := BenefitChart.of(advice):
        yield Heading(say("What pays"))
        yield Listing(
            money.economics_table(advice), [say("An empty limit means that no price on that side changes the choice.")]
        )
        yield Picture(benefits.caption, benefits)
    elif advice.panel.relative and not advice.forecast.series[0].record.is_sample:
        yield omitted(
            say(
                "There is no partial budget. A price and the treatments' costs, stored with recdom costs, "
                "would supply one."
            )
        )
    if advice.risks and advice.budgets:
        yield from _risk(advice)


def _curves(advice: Advice) -> Iterator[Block]:
    chart = CurveChart.of(advice)
    if chart is None:
        return
    yield Heading(say("Response curves"))
    yield Picture(chart.caption, chart)
    if advice.budgets:
        has_levels = any(len(own) > 1 for own in advice.surfaces.values())
        table = rates.levels_table(advice) if has_levels else rates.optimum_table(advice, rates.all_lines(advice))
        note = say(
            "From the first near rate to the second, a farm gives up less than {share:.0%} of the crop's value.",
            share=NEARLY,
        )
        columns = ["domain", "at", "factor", "rate", "low", "high", "near_low", "near_high", "net_benefit"]
        yield Listing(table.showing(columns), [note], most=_MOST_ROWS)
    if not advice.study.trait.less_is_better:
        yield Listing(rates.ratios_table(advice), most=_MOST_ROWS, as_grid=len(advice.outlooks) > 1)


def _risk(advice: Advice) -> Iterator[Block]:
    yield Heading(say("The risk"))
    table = risks.risk_table(advice)
    columns = ["domain", "treatment", "reference", "gain", "low", "high", "loses", "misses", "trials", "losing_trials"]
    notes = [risks.plot_error_sentence(advice)]
    if len(advice.changes) < len(advice.risks):
        notes.append(say("Where the advice is to change nothing, the row is of the best of the others."))
    yield Listing(table.showing(columns), list(filter(None, notes)), most=_MOST_ROWS)
    title = say("What a bad year brings: the means of the worst quarter")
    columns = ["domain", "extra_cost", "poor_gain", "poor_profit", "poor_net", "poor_net_reference"]
    note = say("The last two columns are CIMMYT's minimum returns: net benefits in the worst quarter of the trials.")
    yield Listing(table.showing(columns).titled(title), [note], most=_MOST_ROWS)
    if chart := GainChart.of(advice):
        yield Picture(chart.caption, chart)
    if any(len(risk.by_season) > 1 for risk in advice.risks.values()):
        columns = ["domain", "season", "trials", "gain", "low", "high", "loses", "misses", "profit"]
        yield Listing(risks.season_risk_table(advice).showing(columns), most=_MOST_ROWS)


def budget_listing(advice: Advice, budget: DomainBudget) -> Listing:
    lines = budget.lines
    if len(lines) > _MOST_WITH_DOMINATED:
        lines = [line for line in lines if not line.dominated]
    columns = ["treatment", "adjusted_yield", "gross_benefit", "costs", "net_benefit", "dominated", "mrr"]
    return Listing(
        money.budget_table(advice, lines).showing(columns),
        [
            say(
                "The marked row is the choice, with a net benefit of {benefit}.",
                benefit=amount(budget.choice.net_benefit),
            )
        ],
        most=15,
        headers={"adjusted_yield": with_unit(say("adjusted yield"), advice.study.trait.unit)},
        flagged=[line.treatment == budget.choice.treatment for line in lines],
    )
