"""`figure`: one chart by itself."""

from dataclasses import dataclass
from pathlib import Path

from recdom_db.analysis.advice.recommendations import Advice
from recdom_db.analysis.domains.clustering import components_of
from recdom_db.analysis.domains.groups import latest_season_groups
from recdom_db.analysis.domains.recipes import recipe_for
from recdom_db.analysis.domains.trees import tree_of
from recdom_db.analysis.omissions import LeftOut
from recdom_db.analysis.seasons.tracking import Tracking, track
from recdom_db.analysis.study import NewFarms, Study
from recdom_db.analysis.trials.fields import field_map
from recdom_db.analysis.varieties.combined import Combined
from recdom_db.analysis.varieties.ranking import Ranking
from recdom_db.analysis.varieties.trend import YieldTrend
from recdom_db.model.choices import FigureKind
from recdom_db.model.experiment import in_season
from recdom_db.model.keywords import AdviceKeywords, InteractionKeywords
from recdom_db.model.messages import Phrase, flag, say, with_unit
from recdom_db.model.options import AnalysisOptions
from recdom_db.model.refusals import Refusal, Why
from recdom_db.views.charts import Biplot, Chart, FieldChart, Legend, StabilityChart, TreeChart
from recdom_db.views.maps import SiteMap
from recdom_db.views.money import brief_terms
from recdom_db.views.money_charts import BenefitChart, CurveChart, GainChart, MoneyChart
from recdom_db.views.result import Result
from recdom_db.views.study import result_of
from recdom_db.views.varieties.charts import RankChart, TrendChart, TwoWayChart, VarietyChart

_MAPS = (FigureKind.MAP, FigureKind.GAIN_MAP)
_OF_VARIETIES = {
    FigureKind.RANKING: say("the list"),
    FigureKind.AMMI: say("the AMMI biplot"),
    FigureKind.GGE: say("which won where"),
    FigureKind.MEAN_STABILITY: say("mean against stability"),
    FigureKind.TREND: say("the trend over the years"),
}


@dataclass(frozen=True)
class SingleChart:
    chart: Chart
    legend: Legend
    subject: Phrase | str
    left_out: LeftOut
    caption: Phrase | None = None
    terms: Phrase | None = None
    """On which its money is counted."""


def single_chart(study: Study, farms: NewFarms | None) -> SingleChart:
    kind = study.options.kind
    _refuse_idle_options(study.options)
    if kind in _MAPS:
        advice = Advice.of(track(study))
        if (located := SiteMap.of(advice, farms, by_gain=kind is FigureKind.GAIN_MAP)) is None:
            raise Refusal(Why.NO_MAP)
        return SingleChart(located, Legend(list(advice.outlooks)), say("the map"), advice.left_out, located.caption)
    if kind is FigureKind.FIELD:
        return _of_the_field(study)
    if kind in _OF_VARIETIES:
        return _of_the_varieties(track(study), kind)
    if not kind.shows_groups:
        return _of_the_advice(Advice.of(track(study)), kind)
    groups = latest_season_groups(study)
    season = groups.seasons[-1]
    profiles = season.profiles
    recipe = recipe_for(study.options)
    legend = Legend(season.grouping.names)
    if kind is FigureKind.BIPLOT:
        biplot = Biplot(
            components_of(profiles, recipe.measure), profiles.names, profiles.terms, season.grouping.domains
        )
        return SingleChart(biplot, legend, in_season(say("the biplot"), season.label), groups.left_out)
    tree = tree_of(season, recipe)
    subject = in_season(say("the {kind} by the {method} method", kind=kind, method=tree.method), season.label)
    if tree.sampled:
        subject = say("{subject}, for a seeded sample of {sites} sites", subject=subject, sites=len(tree.names))
    return SingleChart(TreeChart(tree, kind), legend, subject, groups.left_out)


def _refuse_idle_options(options: AnalysisOptions) -> None:
    idle = set() if options.kind in _MAPS else {"sites", "outlines"}
    if options.kind in _OF_VARIETIES and options.kind is not FigureKind.RANKING:
        idle |= AdviceKeywords.__optional_keys__ - InteractionKeywords.__optional_keys__
    if given := sorted(idle & options.settings().keys()):
        raise Refusal(Why.OPTION_WITHOUT_EFFECT, option=flag(given[0]), other=f"--kind {options.kind}")


def _of_the_field(study: Study) -> SingleChart:
    found = field_map(study)
    return SingleChart(
        FieldChart(found.plots, with_unit(study.trait.name, study.trait.unit)),
        Legend(),
        say("the field at {trial}", trial=study.experiment.name_trials([found.trial])),
        found.left_out,
        say("Each plot is its treatment's mean, the trend where it lies, and its residual. Grey has no value."),
    )


def _of_the_varieties(tracking: Tracking, kind: FigureKind) -> SingleChart:
    chart: VarietyChart
    found: Ranking | YieldTrend | Combined
    if kind is FigureKind.RANKING:
        found = Ranking.of(tracking)
        chart = RankChart.of(found)
    elif kind is FigureKind.TREND:
        found = YieldTrend.of(tracking.forecast)
        chart = TrendChart.of(found)
    else:
        found = Combined.of(tracking.forecast)
        chart = TwoWayChart.of(found, kind)
    return SingleChart(
        chart,
        Legend(tracking.domains.names if kind is FigureKind.RANKING else ()),
        _OF_VARIETIES[kind],
        found.left_out,
        chart.caption,
    )


def _of_the_advice(advice: Advice, kind: FigureKind) -> SingleChart:
    if kind is FigureKind.STABILITY:
        if (stability := StabilityChart.of(advice)) is None:
            raise Refusal(Why.NO_STABILITY)
        return SingleChart(stability, Legend(), say("the leading treatments against the trial mean"), advice.left_out)
    chart: MoneyChart | None
    if kind is FigureKind.CURVES:
        chart = CurveChart.of(advice)
    else:
        chart = BenefitChart.of(advice) if kind is FigureKind.BENEFIT else GainChart.of(advice)
    if chart is None:
        raise Refusal({FigureKind.CURVES: Why.NO_CURVES, FigureKind.BENEFIT: Why.NO_BUDGET}.get(kind, Why.NO_RISK))
    return SingleChart(
        chart,
        Legend(list(advice.outlooks)),
        chart.subject,
        advice.left_out,
        chart.caption,
        brief_terms(advice.forecast),
    )


def figure_result(study: Study, shown: SingleChart, path: Path | None) -> Result:
    sentence = say("Wrote {path}: {subject}.") if path else say("Drew {subject}.")
    return result_of(study, shown.left_out, {}, [sentence.given(path=path, subject=shown.subject), shown.caption])
