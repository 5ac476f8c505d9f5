"""All the findings behind a programme review, each made once and only when a section wants it."""

from dataclasses import dataclass, replace
from functools import cached_property

from recdom_db.analysis.advice.drivers import Driver, drivers
from recdom_db.analysis.advice.recommendations import Advice
from recdom_db.analysis.checks.suspects import DataCheck
from recdom_db.analysis.domains.groups import GroupedSeason
from recdom_db.analysis.domains.recipes import results_recipe
from recdom_db.analysis.domains.trees import Tree, tree_of
from recdom_db.analysis.domains.validation import Validation
from recdom_db.analysis.omissions import LeftOut
from recdom_db.analysis.seasons.lasting import AcrossSeasons
from recdom_db.analysis.seasons.tracking import Tracking, track
from recdom_db.analysis.study import NewFarms, Study
from recdom_db.analysis.trials.anova import Anova
from recdom_db.analysis.varieties.ranking import Ranking
from recdom_db.model.refusals import TooLittleData

MOST_DETAILED = 3
MOST_DETAILED_IF_ASKED = 8
"""Seasons that have a tree and a table of their own."""


@dataclass(frozen=True)
class Review:
    study: Study
    check: DataCheck
    farms: NewFarms | None = None
    """The user's points, for the maps."""

    @cached_property
    def left_out(self) -> LeftOut:
        """By any part of the review, whichever sections are shown."""
        return (*self.tracking.left_out, *(self.ranking.left_out if self.ranking else ()))

    @cached_property
    def anova(self) -> Anova:
        return Anova.of(self.study)

    @cached_property
    def tracking(self) -> Tracking:
        return track(self.study)

    @property
    def across(self) -> AcrossSeasons:
        return self.tracking.across

    @cached_property
    def advice(self) -> Advice | None:
        """None where there is too little data for any."""
        try:
            return Advice.of(self.tracking)
        except TooLittleData:
            return None

    @property
    def required_advice(self) -> Advice:
        return self.advice or Advice.of(self.tracking)

    @cached_property
    def ranking(self) -> Ranking | None:
        """For varieties. Practices and rates have their budget and their curves."""
        is_wanted = self.advice and (self.advice.forecast.series[0].record.is_sample or self.study.options.also)
        return Ranking(self.advice) if self.advice and is_wanted and self.advice.panel.relative else None

    @cached_property
    def drivers(self) -> list[Driver]:
        return drivers(self.advice) if self.advice else []

    @property
    def clusters_are_domains(self) -> bool:
        """A letter means the same in each season as in the advice."""
        domains = self.tracking.domains.names
        is_same = self.tracking.kinds_are_domains and set(self.across.lineage_names) <= set(domains)
        return self.across.keeps_names or (len(domains) > 1 and is_same)

    @cached_property
    def clusters(self) -> Tracking:
        """For each season's groups. Where those are not the domains of the advice, their letters are small ones."""
        if len(self.tracking.domains.names) < 2 or self.clusters_are_domains:
            return self.tracking
        return Tracking(self.across.in_lower_case())

    @cached_property
    def detailed(self) -> Validation:
        """The seasons that were asked for, or the only one; else the latest whose sites divide.

        Where one recommendation serves, the latest of those is enough to show what did not last.
        """
        seasons = [season for season in self.clusters.across.seasons if len(season.profiles) > 1]
        if self.study.options.season or len(seasons) == 1:
            return self._validation(seasons[-MOST_DETAILED_IF_ASKED:])
        divided = [season for season in seasons if len(season.grouping.names) > 1]
        does_matter = len(self.tracking.domains.names) > 1 or self.across.given
        return self._validation(divided[-(MOST_DETAILED if does_matter else 1) :])

    @cached_property
    def validation(self) -> Validation:
        return self._validation(self.across.seasons)

    @cached_property
    def trees(self) -> dict[str, Tree | TooLittleData]:
        """For each season that is shown in detail, its tree or why it has none."""
        found: dict[str, Tree | TooLittleData] = {}
        for season in self.detailed.groups.seasons:
            try:
                found[season.label] = tree_of(season, results_recipe(self.study.options))
            except TooLittleData as shortage:
                found[season.label] = shortage
        return found

    def _validation(self, seasons: list[GroupedSeason]) -> Validation:
        return Validation(self.study, replace(self.across.groups, seasons=seasons))
