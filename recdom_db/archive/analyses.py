"""The commands that analyse an experiment."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Unpack

from recdom_db.archive.base import Base, Experiment
from recdom_db.commands import Panel, command
from recdom_db.model import keywords
from recdom_db.model.options import AnalysisOptions
from recdom_db.model.parameters import (
    Help,
    MaybeData,
)

if TYPE_CHECKING:
    from recdom_db.analysis.advice.forecast import Forecast
    from recdom_db.analysis.study import Study
    from recdom_db.model.experiment import SavedGrouping
    from recdom_db.views.result import Result


class AnalysisCommands(Base):
    @command(Panel.ANALYSIS, AnalysisOptions)
    def anova(self, experiment: Experiment = None, **options: Unpack[keywords.AnovaKeywords]) -> "Result":
        """Each trial's design, analysis of variance and precision."""
        from recdom_db.curation.loading import load_anova
        from recdom_db.views.trials import anova_result

        settings = AnalysisOptions.of(options)
        with self._database.session() as session:
            return anova_result(load_anova(session, experiment, settings), settings)

    @command(Panel.ANALYSIS, AnalysisOptions)
    def means(self, experiment: Experiment = None, **options: Unpack[keywords.DataKeywords]) -> "Result":
        """Each trial's treatment means, with standard errors."""
        from recdom_db.analysis.trials.estimates import means
        from recdom_db.views.trials import means_result

        study = self._study(experiment, AnalysisOptions.of(options))
        return means_result(study, means(study))

    @command(Panel.ANALYSIS, AnalysisOptions)
    def contrasts(self, experiment: Experiment = None, **options: Unpack[keywords.ProfileKeywords]) -> "Result":
        """Each trial's factorial effects, or your own contrasts."""
        from recdom_db.analysis.trials.estimates import contrasts
        from recdom_db.views.trials import contrasts_result

        study = self._study(experiment, AnalysisOptions.of(options))
        return contrasts_result(study, contrasts(study))

    @command(Panel.ANALYSIS, AnalysisOptions)
    def distances(self, experiment: Experiment = None, **options: Unpack[keywords.DistanceKeywords]) -> "Result":
        """The distances between each season's sites."""
        from recdom_db.analysis.domains.distances import distances
        from recdom_db.views.clustering import distances_result

        study = self._study(experiment, AnalysisOptions.of(options), sites_alone=True)
        return distances_result(study, distances(study))

    @command(Panel.ANALYSIS, AnalysisOptions)
    def cluster(self, experiment: Experiment = None, **options: Unpack[keywords.ClusterKeywords]) -> "Result":
        """Group each season's sites into domains."""
        from recdom_db.analysis.domains.clustering import cluster
        from recdom_db.views.clustering import cluster_result

        study = self._study(experiment, AnalysisOptions.of(options), sites_alone=True)
        clustering = cluster(study)
        return self._saving(cluster_result(clustering), study, "cluster", clustering.to_save)

    @command(Panel.ANALYSIS, AnalysisOptions)
    def compare(self, experiment: Experiment = None, **options: Unpack[keywords.CompareKeywords]) -> "Result":
        """Set several methods' groupings side by side."""
        from recdom_db.analysis.domains.comparison import compare
        from recdom_db.views.comparison import compare_result

        study = self._study(experiment, AnalysisOptions.of(options), sites_alone=True)
        return compare_result(study, compare(study))

    @command(Panel.ANALYSIS, AnalysisOptions)
    def validate(self, experiment: Experiment = None, **options: Unpack[keywords.GroupKeywords]) -> "Result":
        """Test the domains, or your own groups, against experimental error."""
        from recdom_db.analysis.domains.validation import validate
        from recdom_db.views.validation import validate_result

        return validate_result(validate(self._study(experiment, AnalysisOptions.of(options))))

    @command(Panel.ANALYSIS, AnalysisOptions)
    def track(self, experiment: Experiment = None, **options: Unpack[keywords.TrackKeywords]) -> "Result":
        """Follow domains across seasons, and say whether splitting pays."""
        from recdom_db.analysis.seasons.tracking import track
        from recdom_db.views.tracking import track_result

        study = self._study(experiment, AnalysisOptions.of(options))
        tracking = track(study)
        return self._saving(track_result(tracking), study, "track", tracking.to_save)

    @command(Panel.ANALYSIS, AnalysisOptions)
    def forecast(
        self,
        experiment: Experiment = None,
        sites: Annotated[MaybeData, Help("A file of sites, known or new, with any attributes.")] = None,
        **options: Unpack[keywords.ForecastKeywords],
    ) -> "Result":
        """Foretell each treatment's gain at each site in a season to come."""
        from recdom_db.analysis.advice.sites import forecast_sites
        from recdom_db.views.forecast import forecast_result

        forecast = self._forecast(experiment, AnalysisOptions.of({**options, "sites": sites}))
        listed, notes = self._farms(sites, forecast.study.options)
        return forecast_result(forecast_sites(forecast, listed)).noting(notes)

    @command(Panel.ANALYSIS, AnalysisOptions)
    def recommend(self, experiment: Experiment = None, **options: Unpack[keywords.AdviceKeywords]) -> "Result":
        """Say what to recommend in each domain, and what it gains."""
        from recdom_db.analysis.advice.recommendations import Advice
        from recdom_db.analysis.seasons.tracking import track
        from recdom_db.views.advice import recommend_result

        return recommend_result(Advice.of(track(self._study(experiment, AnalysisOptions.of(options)))))

    @command(Panel.ANALYSIS, AnalysisOptions)
    def assign(
        self,
        experiment: Experiment = None,
        sites: Annotated[MaybeData, Help("A file of new farms and their attributes.")] = None,
        **options: Unpack[keywords.AssignKeywords],
    ) -> "Result":
        """Place new farms in the domains."""
        from recdom_db.analysis.advice.assignments import assign
        from recdom_db.views.assignments import assign_result

        settings = AnalysisOptions.of({**options, "sites": sites})
        study = self._study(experiment, replace(settings, site=(), to_place=settings.site))
        listed, notes = self._farms(sites, study.options)
        return assign_result(study, assign(study, listed)).noting(notes)

    @command(Panel.ANALYSIS, AnalysisOptions)
    def rank(self, experiment: Experiment = None, **options: Unpack[keywords.RankKeywords]) -> "Result":
        """List every entry, overall and by domain, for a release committee."""
        from recdom_db.analysis.seasons.tracking import track
        from recdom_db.analysis.varieties.ranking import Ranking
        from recdom_db.curation.loading import load_list
        from recdom_db.views.varieties.ranking import rank_result

        with self._database.session() as session:
            study = load_list(session, experiment, AnalysisOptions.of(options))
        return rank_result(Ranking.of(track(study)))

    @command(Panel.ANALYSIS, AnalysisOptions)
    def interaction(self, experiment: Experiment = None, **options: Unpack[keywords.InteractionKeywords]) -> "Result":
        """The combined analysis: variances, heritability, AMMI, GGE and stability."""
        from recdom_db.analysis.varieties.combined import Combined
        from recdom_db.views.varieties.combined import interaction_result

        return interaction_result(Combined.of(self._forecast(experiment, AnalysisOptions.of(options))))

    @command(Panel.ANALYSIS, AnalysisOptions)
    def trend(self, experiment: Experiment = None, **options: Unpack[keywords.SeriesKeywords]) -> "Result":
        """The trend over the years, divided into new varieties and all else."""
        from recdom_db.analysis.varieties.trend import YieldTrend
        from recdom_db.views.varieties.trend import trend_result

        return trend_result(YieldTrend.of(self._forecast(experiment, AnalysisOptions.of(options))))

    @command(Panel.ANALYSIS, AnalysisOptions)
    def network(
        self,
        experiment: Experiment = None,
        sites: Annotated[MaybeData, Help("A file of the places that the advice is for, with attributes.")] = None,
        **options: Unpack[keywords.NetworkKeywords],
    ) -> "Result":
        """What each station is worth, and what other plans of testing would give."""
        from recdom_db.analysis.varieties.network import Worth
        from recdom_db.views.varieties.network import network_result

        forecast = self._forecast(experiment, AnalysisOptions.of({**options, "sites": sites}))
        listed, notes = self._farms(sites, forecast.study.options)
        return network_result(Worth.of(forecast, listed)).noting(notes)

    def _forecast(self, experiment: str | None, options: AnalysisOptions) -> "Forecast":
        from recdom_db.analysis.advice.forecast import Forecast
        from recdom_db.analysis.seasons.lasting import AcrossSeasons

        return Forecast(AcrossSeasons.of(self._study(experiment, options)))

    def _saving(
        self, result: "Result", study: "Study", made_by: str, grouping: Callable[[], "SavedGrouping"]
    ) -> "Result":
        name = study.options.save
        if name is None:
            return result
        from recdom_db.curation.saved import save
        from recdom_db.views.changes import saved_sentence

        kept = grouping()
        with self._database.session(write=True) as session:
            replaced = save(session, study, name, made_by, kept)
        return result.adding(saved_sentence(name, study.experiment.name, replaced))
