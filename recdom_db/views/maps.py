"""What a map shows, and the words on it."""

from dataclasses import dataclass
from typing import ClassVar

import pandas as pd

from recdom_db.analysis.advice.maps import advice_at_sites, advice_over
from recdom_db.analysis.advice.recommendations import Advice
from recdom_db.analysis.study import NewFarms
from recdom_db.model.messages import Phrase, joined, plural, say, with_unit
from recdom_db.model.refusals import Refusal, Why
from recdom_db.views.advice import reference_of_all
from recdom_db.views.phrases import domain_name, labelled

_FULL_HEIGHT = 4.6


@dataclass(frozen=True)
class SiteMap:
    scale_label: ClassVar = say("{distance} km")
    compass: ClassVar = (
        (say("{degrees}°E"), say("{degrees}°W")),
        (say("{degrees}°N"), say("{degrees}°S")),
    )
    sites: pd.DataFrame
    """site, domain, gain, latitude, longitude"""
    grid: pd.DataFrame | None
    """The same, and beyond."""
    gain_label: Phrase | str | None
    """None where the colours are the domains'."""
    names: dict[str, Phrase]
    """For the legend, by domain."""
    caption: Phrase
    height: float = _FULL_HEIGHT

    @classmethod
    def of(
        cls, advice: Advice, farms: NewFarms | None, by_gain: bool, height: float = _FULL_HEIGHT
    ) -> "SiteMap | None":
        """None unless two sites have coordinates."""
        sites = advice_at_sites(advice)
        located = sites.dropna(subset="latitude")
        if len(located) < 2:
            if farms:
                raise Refusal(Why.NO_MAP)
            return None
        baseline = reference_of_all(advice)
        if by_gain:
            caption: list[Phrase] = [
                say("What the advice is expected to gain at each site, over {baseline}.", baseline=baseline)
            ]
        else:
            caption = [say("Each site's domain, and its advice.")]
        lacking = len(sites) - len(located)
        grid = None
        if farms:
            points = advice_over(advice, farms)
            grid = points.dropna(subset="latitude")
            if grid.empty:
                raise Refusal(Why.GRID_WITHOUT_COORDINATES, source=farms.source)
            lacking += len(points) - len(grid)
            caption.append(
                say("The squares are your points, and are faded where they are beyond the trials or lack a value.")
            )
        if lacking:
            caption.append(plural("{count} site has no coordinates.", "{count} sites have no coordinates.", lacking))
        label = with_unit(say("expected gain"), advice.study.trait.unit) if by_gain else None
        names = {
            each.domain: labelled(domain_name(each.domain), each.treatment)
            for each in (*advice.by_domain, advice.blanket)
            if each
        }
        return cls(located, grid, label, names, joined(caption), height)
