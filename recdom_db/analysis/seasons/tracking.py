"""Follows domains across seasons, and says whether splitting pays."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from recdom_db.analysis.advice.forecast import Forecast
from recdom_db.analysis.omissions import LeftOut, Limit, PastLimit
from recdom_db.analysis.seasons.consensus import Consensus
from recdom_db.analysis.seasons.lasting import AcrossSeasons, SiteDomains
from recdom_db.analysis.seasons.lineages import ClusterDistances, LineageStep, cluster_distances, lineage_steps
from recdom_db.analysis.seasons.moves import Moves, moves_since
from recdom_db.analysis.seasons.verdict import Decision
from recdom_db.analysis.study import Study
from recdom_db.model.codes import Interaction
from recdom_db.model.experiment import EVERYWHERE, SavedGrouping
from recdom_db.model.ranks import ranks
from recdom_db.stats.series.forecast.likeness import LASTING, Way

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
        moves = self.moves.left_out if self.moves else ()
        return (*self.across.left_out, *self.forecast.left_out, *self.consensus.left_out, *lone, *moves)

    @cached_property
    def forecast(self) -> Forecast:
        return Forecast(self.across)

    @cached_property
    def decision(self) -> Decision:
        return Decision(self.forecast)

    @cached_property
    def domains(self) -> SiteDomains:
        """Those that advice is given by. With too little data for any, the user's groups or one domain."""
        if self.forecast.series:
            return self.decision.division.of_sites
        return self.across.asked or SiteDomains(np.zeros(len(self.across.site_names), int), (EVERYWHERE,))

    @cached_property
    def site_domains(self) -> pd.DataFrame:
        """Every site that was sown, domain by domain, indexed by its position in the experiment.

        One in none of the user's groups is in the domain of all sites.
        """
        labels = self.domains.labels
        names = np.where(labels < 0, EVERYWHERE, self.domains.by_name)
        rows = pd.DataFrame({"site": self.across.site_names, "domain": pd.Series(names, dtype=object)})
        order = np.lexsort((ranks(rows["site"]), np.where(labels < 0, len(rows), labels)))
        return rows.iloc[order[np.isin(order, self.study.experiment.site_of_trial[self.study.trials])]]

    @cached_property
    def consensus(self) -> Consensus:
        return Consensus(self.across)

    @cached_property
    def lineages(self) -> list[LineageStep]:
        return lineage_steps(self.across)

    @cached_property
    def moves(self) -> Moves | None:
        since = self.study.options.since
        return moves_since(self.study, since, self.domains) if since else None

    @property
    def _has_room_for_lone_sites(self) -> bool:
        clusters = sum(len(each.grouping.names) + len(each.ungrouped) for each in self.across.groups.seasons)
        return clusters <= MOST_WITH_LONE_SITES

    @cached_property
    def between(self) -> ClusterDistances:
        return cluster_distances(self.across, self._has_room_for_lone_sites)

    @cached_property
    def membership(self) -> pd.DataFrame:
        """`site_domains`, with each site's lasting kind of response as `candidate`, where those divide the sites
        otherwise. `agreeing` counts the seasons in which the site was grouped with its lasting kind."""
        across = self.across
        candidates = across.candidates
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
                "candidate": pd.Series(tried if was_divided and not self.kinds_are_domains else None, dtype=object),
                "probability": candidates.probability if was_divided and candidates.probability is not None else np.nan,
                "seasons": seasons,
                "agreeing": pd.Series(agreeing, dtype="Int64").where(pd.notna(tried) & was_divided),
            }
        )
        return self.site_domains.join(rows)

    @property
    def kinds_are_domains(self) -> bool:
        sites = self.site_domains.index
        return bool((self.across.candidates.by_name[sites] == self.domains.by_name[sites]).all())

    @cached_property
    def interaction(self) -> list[InteractionPart]:
        """As the forecast divides it, in a trial of average yield. The lasting part comes first."""
        if not self.forecast.series:
            return []
        record = self.forecast.series[0].record
        fit = self.forecast.model(self.forecast.series[0]).parts
        error = float(record.error.mean())
        lasting = fit.spread(*LASTING - {Way.DRIFT})
        # Error that φ finds beyond the trials' own is interaction that does not repeat.
        beyond_error = (fit.solution.weights.error - 1) * error
        passing = max(fit.spread(*set(Way) - LASTING - {Way.SEASON}) + beyond_error, 0)
        if record.sites_recur:
            source = Interaction.SITE_SEASON if error else Interaction.SITE_SEASON_AND_ERROR
            parts = [InteractionPart(Interaction.SITE, lasting, True), InteractionPart(source, passing, False)]
        else:
            source = Interaction.TRIAL if error else Interaction.TRIAL_AND_ERROR
            parts = [InteractionPart(source, lasting + passing, None)]
        if record.seasons > 1:
            of_seasons = fit.spread(Way.SEASON, Way.DRIFT) * record.seasons / (record.seasons - 1)
            parts.append(InteractionPart(Interaction.SEASON, of_seasons, False))
        return [*parts, InteractionPart(Interaction.ERROR, error, False)] if error else parts

    @property
    def repeating_share(self) -> float | None:
        """Of the differences between sites in how treatments perform."""
        parts = self.interaction[:2]
        total = sum(part.variance for part in parts)
        return parts[0].variance / total if len(parts) == 2 and parts[0].repeats and total else None

    def to_save(self) -> SavedGrouping:
        given = self.across.given
        sites = self.site_domains.index
        members = pd.DataFrame(
            {"site_id": self.study.experiment.sites.index[sites], "domain": self.domains.by_name[sites]}
        )
        found = given is None or given.found_in is not None
        test = self.decision.test
        return SavedGrouping(members, found, self.decision.verdict, test.error_ratio.value if test else np.nan)


def track(study: Study) -> Tracking:
    return Tracking(AcrossSeasons.of(study))
