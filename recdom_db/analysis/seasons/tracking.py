"""Follows domains across seasons, and says whether splitting pays."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from recdom_db.analysis.omissions import LeftOut, Limit, PastLimit
from recdom_db.analysis.seasons.consensus import Consensus
from recdom_db.analysis.seasons.lasting import AcrossSeasons
from recdom_db.analysis.seasons.lineages import ClusterDistances, LineageStep, cluster_distances, lineage_steps
from recdom_db.analysis.seasons.moves import Moves, moves_since
from recdom_db.analysis.seasons.verdict import HeldOutTest, held_out_test
from recdom_db.analysis.study import Study
from recdom_db.model.codes import Interaction
from recdom_db.model.experiment import SavedGrouping
from recdom_db.model.profiles import mostly_known
from recdom_db.model.ranks import ranks
from recdom_db.stats.series.prediction import variance_components

MOST_WITH_LONE_SITES = 400
"""So many clusters make a table of 80,000 distances."""


@dataclass(frozen=True)
class InteractionPart:
    source: Interaction
    variance: float
    repeats: bool | None
    """None where no site recurs, so that it cannot be known."""


@dataclass(frozen=True)
class Tracking:
    across: AcrossSeasons

    @property
    def study(self) -> Study:
        return self.across.study

    @cached_property
    def left_out(self) -> LeftOut:
        lone = () if self._has_room_for_lone_sites else (PastLimit(Limit.LONE_SITES, MOST_WITH_LONE_SITES),)
        return (*self.across.left_out, *self.consensus.left_out, *lone, *(self.moves.left_out if self.moves else ()))

    @cached_property
    def test(self) -> HeldOutTest:
        return held_out_test(self.across)

    @cached_property
    def consensus(self) -> Consensus:
        return Consensus(self.across)

    @cached_property
    def lineages(self) -> list[LineageStep]:
        return lineage_steps(self.across)

    @cached_property
    def moves(self) -> Moves | None:
        since = self.study.options.since
        return moves_since(self.study, since, self.test.domains) if since else None

    @property
    def _has_room_for_lone_sites(self) -> bool:
        clusters = sum(len(each.grouping.names) + len(each.ungrouped) for each in self.across.groups.seasons)
        return clusters <= MOST_WITH_LONE_SITES

    @cached_property
    def between(self) -> ClusterDistances:
        return cluster_distances(self.across, self._has_room_for_lone_sites)

    @cached_property
    def membership(self) -> pd.DataFrame:
        """The sites that have results, domain by domain, indexed by their position in the experiment.

        `candidate` is the domain that was tried, where it is not the one advised by. `agreeing` counts the seasons in
        which the site was grouped with its lasting domain.
        """
        across = self.across
        candidates = across.candidates
        domains = self.test.domains
        tried = candidates.by_name
        was_divided = len(candidates.names) > 1
        seasons, agreeing = np.zeros((2, len(across.site_names)), int)
        for profiles in across.outcomes.seasons:
            seasons[np.unique(profiles.sites)] += 1
        for event in across.events:
            season = across.groups.seasons[event.season]
            sites = np.unique(season.profiles.sites[season.grouping.labels == event.group])
            agreeing[sites] += tried[sites] == across.lineage_names[event.lineage]
        rows = pd.DataFrame(
            {
                "site": across.site_names,
                "domain": pd.Series(domains.by_name, dtype=object),
                "candidate": pd.Series(tried if was_divided and domains is not candidates else None, dtype=object),
                "probability": candidates.probability if was_divided and candidates.probability is not None else np.nan,
                "seasons": seasons,
                "agreeing": pd.Series(agreeing, dtype="Int64").where(pd.notna(tried) & was_divided),
            }
        )
        order = np.lexsort((ranks(rows["site"]), np.where(domains.labels < 0, len(rows), domains.labels)))
        return rows.iloc[order[seasons[order] > 0]]

    @cached_property
    def interaction(self) -> list[InteractionPart]:
        """The parts that can be estimated, the lasting one first."""
        panel = self.across.panel
        variances = variance_components(panel, np.zeros(len(panel.units), int))
        has_error = mostly_known(np.isfinite(panel.error))
        error = min(float(np.nanmean(panel.error)), variances.residual) if has_error else np.nan
        passing = variances.residual - np.nan_to_num(error)
        if variances.site_is_known:
            source = Interaction.SITE_SEASON if has_error else Interaction.SITE_SEASON_AND_ERROR
            parts = [InteractionPart(Interaction.SITE, variances.site, True), InteractionPart(source, passing, False)]
        else:
            parts = [InteractionPart(Interaction.TRIAL if has_error else Interaction.TRIAL_AND_ERROR, passing, None)]
        if len(panel.seasons) > 1:
            parts.append(InteractionPart(Interaction.SEASON, variances.season, False))
        parts.append(InteractionPart(Interaction.ERROR, error, False))
        return [part for part in parts if not np.isnan(part.variance)]

    @property
    def repeating_share(self) -> float | None:
        """Of the differences between sites in how treatments perform."""
        parts = self.interaction[:2]
        total = sum(part.variance for part in parts)
        return parts[0].variance / total if len(parts) == 2 and parts[0].repeats and total else None

    def to_save(self) -> SavedGrouping:
        given = self.across.groups.given
        site_ids = self.study.experiment.sites.index[self.membership.index]
        members = pd.DataFrame({"site_id": site_ids, "domain": self.membership["domain"].to_numpy()})
        found = given is None or given.found_in is not None
        return SavedGrouping(members, found, self.test.verdict, self.test.error_ratio.value)


def track(study: Study) -> Tracking:
    return Tracking(AcrossSeasons.of(study))
