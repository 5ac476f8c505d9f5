"""What the figures of a variety series show, and the words on them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from recdom_db.analysis.varieties.combined import Combined
from recdom_db.analysis.varieties.ranking import Ranking
from recdom_db.analysis.varieties.trend import YieldTrend
from recdom_db.model import counts
from recdom_db.model.arrays import Array
from recdom_db.model.choices import FigureKind
from recdom_db.model.experiment import EVERYWHERE
from recdom_db.model.messages import Phrase, joined, listed, plural, say, with_unit
from recdom_db.model.refusals import Refusal, Why
from recdom_db.views.phrases import baseline, domain_name

_MOST_RANKED = 30


@dataclass(frozen=True)
class RankChart:
    kinds: ClassVar = {
        "check": say("check"),
        "other": say("other entries"),
        "barred": say("too few trials, or outside the limits"),
    }
    rows: pd.DataFrame
    """treatment, mean, low, high, kind, and a domain in which it is advised."""
    advised: dict[str, Phrase]
    """For the legend, by that domain."""
    baseline: float
    label: Phrase | str
    caption: Phrase

    @classmethod
    def of(cls, ranking: Ranking, most: int = _MOST_RANKED) -> "RankChart":
        """The first so many over all sites, and the checks and those that are advised wherever they stand."""
        own = ranking.lists[0]
        rows = own.rows
        trait = ranking.study.trait
        domains: dict[str, list[str]] = {}
        for each in ranking.advice.by_domain if ranking.forecast.has_advice_for(own.series) else ():
            domains.setdefault(each.treatment, []).append(each.domain)
        advised: dict[str, Phrase] = {
            names[0]: say("advised")
            if names == [EVERYWHERE]
            else say("advised in {domains}", domains=listed(map(domain_name, names), 3))
            for names in domains.values()
        }
        kind = np.select([rows["is_check"], rows["is_untried"] | rows["fails"]], ["check", "barred"], "other")
        rows = rows.assign(kind=kind, domain=rows["treatment"].map({name: own[0] for name, own in domains.items()}))
        shown = rows[(rows["rank"] <= most) | rows["domain"].notna() | rows["is_check"]]
        caption = say(
            "Each entry's expected {trait} over all sites, with the 95% interval of its difference from {baseline}, "
            "which is the line.",
            trait=trait.name,
            baseline=baseline(own.checks),
        )
        part = say("It has {shown} of the {entries} entries.", shown=len(shown), entries=len(rows))
        label = with_unit(trait.name, trait.unit)
        order = say("The order is that of the index.") if ranking.forecast.index else None
        return cls(
            shown, advised, own.baseline_mean, label, joined([caption, order, part if len(shown) < len(rows) else None])
        )


def table_sentence(found: Combined) -> Phrase:
    assert found.table
    sizes = {"treatments": counts.treatments(len(found.treatments)), "sites": counts.sites(len(found.sites))}
    filled = np.count_nonzero(found.table.trials == 0)
    if not filled:
        return say("The table has {treatments} at {sites}.").given(**sizes)
    return plural(
        "The table has {treatments} at {sites}, with {count} cell ({share:.0%}) filled in from the forecast.",
        "The table has {treatments} at {sites}, with {count} cells ({share:.0%}) filled in from the forecast.",
        filled,
        share=filled / found.table.trials.size,
    ).given(**sizes)


@dataclass(frozen=True)
class TwoWayChart:
    """Treatments and sites as points."""

    treatment_label: ClassVar = say("treatments")
    site_label: ClassVar = say("sites")
    winner_label: ClassVar = say("winners")
    kind: FigureKind
    treatments: Sequence[str]
    sites: Sequence[str]
    of_treatments: Array
    of_sites: Array
    winners: Sequence[str]
    x_label: Phrase | str
    y_label: Phrase | str
    caption: Phrase

    @classmethod
    def of(cls, found: Combined, kind: FigureKind) -> "TwoWayChart":
        if found.table is None or not len(axes := (found.ammi if kind is FigureKind.AMMI else found.gge).axes.sizes):
            raise Refusal(Why.NO_TABLE)
        trait = found.study.trait
        if kind is FigureKind.MEAN_STABILITY:
            points = found.gge.along_the_average_site[0] * [trait.sign, 1] + [found.table.means.mean(), 0]
            labels = (with_unit(say("fitted mean of {trait}", trait=trait.name), trait.unit), say("interaction"))
            caption = say("By two axes of GGE. The further a treatment is from the line, the less stable it is.")
            caption_in_full = joined([table_sentence(found), caption])
            return cls(kind, found.treatments, (), points, np.zeros((0, 2)), (), *labels, caption_in_full)
        of_axes = (found.ammi if kind is FigureKind.AMMI else found.gge).axes
        first, second = np.pad(of_axes.shares, (0, max(2 - len(axes), 0)))[:2]
        if kind is FigureKind.AMMI:
            winners = []
            caption = say("A treatment does better than its mean at the sites that lie the same way from the centre.")
        else:
            winners = list(found.winners["treatment"].unique())
            caption = say("In each sector between the dashed lines, the treatment at its corner wins at the sites.")
        treatments, sites = of_axes.scores(0.5)
        # Both sets then fill the figure, and the product of a treatment and a site is unchanged.
        stretch = np.sqrt(np.abs(sites).max() / np.abs(treatments).max())
        return cls(
            kind,
            found.treatments,
            found.sites,
            treatments * stretch,
            sites / stretch,
            winners,
            say("first axis ({share:.0%})", share=first),
            say("second axis ({share:.0%})", share=second),
            joined([table_sentence(found), caption]),
        )


@dataclass(frozen=True)
class TrendChart:
    lines: ClassVar = {"mean": say("the season's treatments"), "unchanging": say("had they stayed as in the first")}
    gain_label: ClassVar = say("owed to new varieties")
    caption: ClassVar = say("Each season's mean, adjusted for its sites.")
    seasons: pd.DataFrame
    label: Phrase | str

    @classmethod
    def of(cls, found: YieldTrend) -> "TrendChart":
        return cls(found.seasons, with_unit(found.study.trait.name, found.study.trait.unit))


VarietyChart = RankChart | TwoWayChart | TrendChart
