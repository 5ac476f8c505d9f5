"""What the host of a trial is given back: the results on that land, beside those of all sites in the same season."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from recdom_db.analysis.advice.recommendations import Advice
from recdom_db.model.refusals import Refusal, Why

MOST_HOSTS = 1000


@dataclass(frozen=True)
class Host:
    site: str
    domain: str
    market: int
    season: str
    """Its latest."""
    results: pd.DataFrame
    """By treatment, the best first: its `own` mean, and the `usual` one at all sites that had it."""


def hosts(advice: Advice) -> Iterator[Host]:
    """Those of `--for-site`, or else all that have results."""
    panel = advice.panel
    study = advice.study
    if not panel.relative:
        raise Refusal(Why.NEEDS_MEANS)
    sites = advice.tracking.site_domains
    sites = sites[sites.index.isin(panel.sites)]
    if asked := study.options.for_site:
        positions = study.experiment.sites.index.get_indexer(pd.Index([study.site_id(name) for name in asked]))
        if (is_lacking := ~np.isin(positions, sites.index)).any():
            raise Refusal(Why.HOST_WITHOUT_RESULTS, site=asked[int(is_lacking.argmax())])
        sites = sites.loc[pd.unique(positions)]
    if len(sites) > MOST_HOSTS:
        raise Refusal(Why.TOO_MANY_HOSTS, sites=len(sites), most=MOST_HOSTS)
    cells = pd.DataFrame(
        {
            "site": panel.sites[panel.row],
            "season": panel.season_of_row[panel.row],
            "treatment": np.array(panel.terms, object)[panel.term],
            "own": panel.yields,
        }
    )
    cells["usual"] = cells.groupby(["season", "treatment"])["own"].transform("mean")
    latest = cells[cells["season"] == cells.groupby("site")["season"].transform("max")].groupby("site")
    for position, (site, domain) in zip(sites.index, sites.to_numpy(), strict=True):
        own = latest.get_group(position)
        results = own.groupby("treatment")[["own", "usual"]].mean()
        season = panel.seasons[own["season"].iloc[0]].season
        yield Host(
            site,
            domain,
            int(advice.forecast.sites.market[position]),
            season,
            results.sort_values("own", ascending=study.trait.less_is_better, kind="stable"),
        )
