"""What has changed since a saved analysis."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from recdom_db.analysis.domains.given import saved_groups
from recdom_db.analysis.omissions import LeftOut
from recdom_db.analysis.seasons.lasting import SiteDomains
from recdom_db.analysis.study import Study
from recdom_db.model.codes import Move, Verdict
from recdom_db.stats.cluster.agreement import matched


@dataclass(frozen=True)
class SiteMove:
    site: str
    was: str | None
    now: str | None
    change: Move


@dataclass(frozen=True)
class Moves:
    name: str
    sites: list[SiteMove]
    earlier_verdict: Verdict | None
    renamed: dict[str, str]
    """For each domain that had another name, that name."""
    left_out: LeftOut


def moves_since(study: Study, name: str, domains: SiteDomains) -> Moves:
    """Domains are paired with the saved ones by their sites, so that a new name is not taken for a move."""
    experiment = study.experiment
    given = saved_groups(study, name)
    saved = study.saved[name].grouping
    before = np.full(len(experiment.sites), None)
    before[experiment.site_of_trial[pd.notna(given.domains)]] = given.domains[pd.notna(given.domains)]
    was, old_names = pd.factorize(before)
    now = domains.labels
    both = (was >= 0) & (now >= 0)
    counterpart = dict(enumerate(matched(was[both], now[both]).tolist())) if both.any() else {}
    was_known = experiment.sites.index.isin(saved.members["site_id"])
    new_names = domains.by_name
    sites = []
    for at, site in enumerate(experiment.sites):
        stays = was[at] < 0 if now[at] < 0 else was[at] >= 0 and counterpart.get(now[at]) == was[at]
        if not stays:
            sites.append(SiteMove(site, before[at], new_names[at], Move.MOVED if was_known[at] else Move.NEW))
    paired = {domains.names[label]: old_names[old] for label, old in counterpart.items() if old >= 0}
    renamed = {new: old for new, old in paired.items() if new != old}
    return Moves(name, sites, saved.verdict, renamed, given.left_out)
