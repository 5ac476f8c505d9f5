"""What each figure shows, and the words on it. `report.figures` draws them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

import pandas as pd

from recdom_db.analysis.advice.recommendations import Advice
from recdom_db.analysis.advice.stability import Stability
from recdom_db.analysis.domains.trees import Tree
from recdom_db.analysis.seasons.consensus import Compromise
from recdom_db.analysis.seasons.held_out import HeldOutTest
from recdom_db.analysis.seasons.lineages import ClusterDistances, LineageStep
from recdom_db.model.arrays import Array
from recdom_db.model.choices import FigureKind, Method, Metric
from recdom_db.model.messages import Phrase, say, with_unit
from recdom_db.stats.distance.ordination import PrincipalComponents
from recdom_db.views.maps import SiteMap
from recdom_db.views.money_charts import MoneyChart
from recdom_db.views.varieties.charts import VarietyChart

UNGROUPED_LABEL = say("ungrouped")
UNLABELLED = say("No room for the labels of {names}.")
DISTANCE_LABEL = say("distance")
_HEIGHTS = {
    Method.INFORMATION: say("information gained"),
    Method.INFORMATION_DIVISIVE: say("fall in information"),
    Method.ASSOCIATION: say("sum of chi-square"),
}


@dataclass(frozen=True)
class Legend:
    """Each domain has one look in every figure and table of a document."""

    domains: Sequence[str] = ()
    looks_like: Mapping[str, str] = field(default_factory=dict)
    """Other groups, each with the domain whose look it takes."""


@dataclass(frozen=True)
class Interval:
    domain: str
    term: str
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class IntervalChart:
    """A line for each term, with each domain's estimate and interval on it."""

    intervals: Sequence[Interval]
    label: Phrase | str


@dataclass(frozen=True)
class StabilityChart:
    points: pd.DataFrame
    """treatment, index, value"""
    lines: pd.DataFrame
    """treatment, intercept, slope"""
    x_label: Phrase
    y_label: Phrase | str

    @classmethod
    def of(cls, advice: Advice) -> "StabilityChart | None":
        stability = Stability(advice)
        if not advice.panel.relative or (lines := stability.leading_lines).empty:
            return None
        trait = with_unit(advice.study.trait.name, advice.study.trait.unit)
        return cls(stability.points, lines, say("trial mean {trait}", trait=trait), trait)


@dataclass(frozen=True)
class Biplot:
    x_label: ClassVar = say("first component ({share:.0%})")
    y_label: ClassVar = say("second component ({share:.0%})")
    components: PrincipalComponents
    names: Array
    terms: Sequence[str]
    domains: Array


@dataclass(frozen=True)
class PrecisionChart:
    cv_label: ClassVar = say("CV (%)")
    count_label: ClassVar = say("trials")
    trials: pd.DataFrame
    """season, cv"""


@dataclass(frozen=True)
class Timeline:
    steps: Sequence[LineageStep]
    seasons: Sequence[str]


@dataclass(frozen=True)
class MembershipGrid:
    history: pd.DataFrame
    """season, site, domain"""
    sites: Sequence[str]
    seasons: Sequence[str]


@dataclass(frozen=True)
class DistanceShades:
    between: ClusterDistances


@dataclass(frozen=True)
class CompromiseMap:
    MOST_LABELLED: ClassVar = 40
    x_label: ClassVar = say("first axis ({share:.0%})")
    y_label: ClassVar = say("second axis ({share:.0%})")
    weight_label: ClassVar = say("season's weight")
    compromise: Compromise
    domains: Array

    @property
    def is_detailed(self) -> bool:
        """There is room for each site's name and ellipse."""
        return len(self.domains) <= self.MOST_LABELLED


@dataclass(frozen=True)
class HeldOutChart:
    ratio_label: ClassVar = say("error of the forecast / error of plain means")
    overall_label: ClassVar = say("all seasons")
    test: HeldOutTest
    unit: str

    @property
    def gain_label(self) -> Phrase | str:
        return with_unit(say("gain on blanket advice"), self.unit)


@dataclass(frozen=True)
class TreeChart:
    order_label: ClassVar = say("the same sites, in the same order")
    groups_label: ClassVar = say("number of groups")
    merges_label: ClassVar = say("groups left after the merge")
    tree: Tree
    kind: FigureKind | None = None
    """None for the dendrogram with the heat map beside it."""

    @property
    def height_label(self) -> Phrase:
        if self.tree.method in _HEIGHTS:
            return _HEIGHTS[self.tree.method]
        if self.tree.metric is Metric.SQEUCLIDEAN:
            return say("squared distance")
        return say("{metric} distance", metric=self.tree.metric)


@dataclass(frozen=True)
class FieldChart:
    x_label: ClassVar = say("column")
    y_label: ClassVar = say("row")
    plots: pd.DataFrame
    """As `FieldMap` has them."""
    trait: Phrase | str

    @property
    def titles(self) -> dict[str, Phrase | str]:
        return {"value": self.trait, "trend": say("trend of the field"), "residual": say("residuals")}


DomainChart = IntervalChart | SiteMap | StabilityChart | Biplot
SeasonChart = PrecisionChart | Timeline | MembershipGrid | DistanceShades | CompromiseMap | HeldOutChart
Chart = DomainChart | MoneyChart | SeasonChart | TreeChart | FieldChart | VarietyChart
