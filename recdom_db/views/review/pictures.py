"""The figures of the advice, and which of them leads."""

from dataclasses import replace

from recdom_db.analysis.advice.recommendations import Advice
from recdom_db.analysis.review import Review
from recdom_db.model import counts
from recdom_db.model.messages import say, with_unit
from recdom_db.views.advice import baseline_of_all
from recdom_db.views.charts import Interval, IntervalChart
from recdom_db.views.maps import SiteMap
from recdom_db.views.money_charts import CurveChart
from recdom_db.views.review.blocks import Picture
from recdom_db.views.varieties.charts import RankChart

_MOST_DOMAINS = 8
_MOST_TERMS = 16
_LEADING_PANELS = 3
_LEADING_ENTRIES = 12
_LEADING_LINES = 24
_LEADING_HEIGHT = 3.3


def leading_picture(review: Review) -> Picture:
    """The curves, if they fit in a row; else a map of several domains; else the list or the gains."""
    advice = review.advice
    assert advice
    curves = CurveChart.of(advice)
    if curves and len(curves.panels) <= _LEADING_PANELS:
        return Picture(curves.caption, curves)
    if len(advice.by_domain) > 1 and (located := SiteMap.of(advice, review.farms, False, _LEADING_HEIGHT)):
        return Picture(located.caption, located)
    if review.ranking and len(advice.forecast.series) == 1:
        ranked = RankChart.of(review.ranking, _LEADING_ENTRIES)
        return Picture(ranked.caption, ranked)
    return gains_picture(advice, max(_LEADING_LINES // len(advice.by_domain), 3))


def map_picture(review: Review, by_gain: bool) -> Picture | None:
    chart = SiteMap.of(review.advice, review.farms, by_gain) if review.advice else None
    return Picture(chart.caption, replace(chart, height=3.6)) if chart else None


def gains_picture(advice: Advice, most: int = _MOST_TERMS) -> Picture:
    described = sorted(advice.by_domain, key=lambda each: -each.sites)[:_MOST_DOMAINS]
    domains = {each.domain for each in described}
    unit = advice.study.trait.unit
    if not advice.panel.relative:
        effects = [Interval(each.domain, each.factor, each.effect, each.low, each.high) for each in advice.factors]
        label = with_unit(say("effect on {trait}", trait=advice.study.trait.name), unit)
        chart = IntervalChart([each for each in effects if each.domain in domains], label)
        return Picture(say("The main effects that are expected, with 95% intervals."), chart)
    advised = {each.treatment for each in described}
    means = [each for each in advice.means if each.domain in domains]
    ranked = list(dict.fromkeys(each.treatment for each in sorted(means, key=lambda each: -each.gain)))
    shown = [name for place, name in enumerate(ranked) if place < min(most, _MOST_TERMS) or name in advised]
    intervals = [
        Interval(each.domain, name, each.gain, each.low, each.high)
        for name in shown
        for each in means
        if each.treatment == name
    ]
    if len(shown) < len(ranked):
        caption = say("The gains that are expected, with 95% intervals, for the best {shown} of {treatments}.")
    else:
        caption = say("The gains that are expected, with 95% intervals.")
    label = with_unit(say("gain over {baseline}", baseline=baseline_of_all(advice.forecast)), unit)
    return Picture(
        caption.given(shown=len(shown), treatments=counts.treatments(len(ranked))), IntervalChart(intervals, label)
    )
