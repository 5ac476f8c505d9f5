"""The public entry: one object that opens an archive and does all that the command line does.

Each method is a command, and its signature and docstring are the only declaration of it. Each imports its own work,
so that a command loads only the libraries that it needs, and `recdom --help` loads none.
"""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Unpack

from recdom_db.commands import Panel, command
from recdom_db.model import keywords
from recdom_db.model.choices import Mergeable, Renamable
from recdom_db.model.errors import RecdomError
from recdom_db.model.messages import Phrase, say
from recdom_db.model.options import AnalysisOptions, CostOptions, ImportOptions, Selection, TraitOptions
from recdom_db.model.parameters import (
    Address,
    Data,
    File,
    Flag,
    Help,
    Label,
    Labels,
    MaybeData,
    MaybeFile,
    MaybeFlag,
    MaybeText,
    PathName,
    Text,
    Texts,
    Whole,
    as_address,
    as_data,
    as_labels,
)

if TYPE_CHECKING:
    from recdom_db.analysis.advice.forecast import Forecast
    from recdom_db.analysis.study import NewFarms, Study
    from recdom_db.model.experiment import SavedGrouping
    from recdom_db.report.figures.canvas import Drawing
    from recdom_db.views.result import Result

Experiment = Annotated[MaybeText, Help("Not needed where the archive has only one.", positional=True)]
NamedExperiment = Annotated[Text, Help("The experiment.", positional=True)]
InExperiment = Annotated[MaybeText, Help("For a treatment or a domain.", metavar="NAME")]
Output = Annotated[File, Help("The file to write.", short="-o")]
Points = Annotated[MaybeData, Help("For maps, a file of points with their coordinates and attributes.")]
Force = Annotated[Flag, Help("Replace the file if it exists.")]
ForceResult = Annotated[Flag, Help("Replace the file even if recdom did not write it.")]


class Archive:
    """An archive at a path or a postgresql:// address; by default $RECDOM_DB, else ./recdom.db.

    Keywords are the command line's options, with underscores: `cluster("tillage", on="effects", k=3)`. One that can
    be repeated takes any iterable, and one that takes a file of data takes a DataFrame too. Each call is one
    transaction, and every refusal is a RecdomError.
    """

    def __init__(self, location: PathName | None = None) -> None:
        from recdom_db.store.database import Database

        named = "" if location is None else as_address("location", location)
        self._database = Database(named or os.environ.get("RECDOM_DB") or "recdom.db")

    def __repr__(self) -> str:
        return f"Archive({self._database.backend.name!r})"

    @command(Panel.DATA, ImportOptions, name="import")
    def import_files(
        self,
        *files: Annotated[Data, Help("CSV, TSV, xlsx, xls or ods, or a zip of them.", positional=True)],
        **options: Unpack[keywords.ImportKeywords],
    ) -> "Result":
        """Import plots, means with their EMS, effects or site attributes."""
        from recdom_db.curation.importing.files import import_files
        from recdom_db.views.importing import import_result

        settings = ImportOptions.of(options)
        return import_result(import_files(self._database, [as_data(each) for each in files], settings), settings)

    @command(Panel.DATA, has_tables=False)
    def template(
        self,
        output: Output = "trials.xlsx",
        site: Annotated[Labels, Help("A site.", metavar="NAME")] = (),
        treatment: Annotated[Labels, Help("A treatment.", metavar="NAME")] = (),
        blocks: Annotated[Whole, Help("Blocks at each site.", least=1, most=100)] = 3,
        season: Annotated[Label, Help("The season.", metavar="LABEL")] = "",
        trait: Annotated[Texts, Help("What is measured, with its unit in brackets.", metavar="HEADER")] = (),
        force: Force = False,
    ) -> "Result":
        """Write a workbook to fill in."""
        from recdom_db.output.files import write_sheets
        from recdom_db.views.changes import sheets_result
        from recdom_db.views.template import template_sheets

        if Path(output).suffix.lower() != ".xlsx":
            raise RecdomError(say("A template is a workbook. End its name in .xlsx."))
        sheets = template_sheets(as_labels(site), as_labels(treatment), blocks, str(season), as_labels(trait))
        return sheets_result(write_sheets(sheets, Path(output), partial(self._check_data_output, force=force)), sheets)

    @command(Panel.DATA)
    def list(self) -> "Result":
        """List the experiments and sites."""
        from recdom_db.curation.contents import contents
        from recdom_db.views.contents import list_result

        with self._database.session() as session:
            return list_result(contents(session))

    @command(Panel.DATA, Selection)
    def show(
        self,
        experiment: Experiment = None,
        table: Annotated[MaybeText, Help("With plots, the plots are read too.")] = None,
        **selection: Unpack[keywords.SelectionKeywords],
    ) -> "Result":
        """Show an experiment's seasons, trials, treatments, traits and plots."""
        from recdom_db.curation.contents import experiment_contents
        from recdom_db.views.contents import show_result

        with self._database.session() as session:
            return show_result(experiment_contents(session, experiment, Selection.of(selection), table == "plots"))

    @command(Panel.DATA, has_tables=False)
    def export(
        self,
        experiment: Experiment = None,
        output: Annotated[MaybeFile, Help("The file to write. It must be given.", short="-o")] = None,
        force: Force = False,
    ) -> "Result":
        """Write an experiment as CSV or a workbook that imports back to the same data."""
        from recdom_db.curation.export import export_sheets
        from recdom_db.output.files import write_sheets
        from recdom_db.views.changes import sheets_result

        if output is None:
            raise RecdomError(say("Name the file to write, with --output FILE.csv or FILE.xlsx."))
        with self._database.session() as session:
            sheets = export_sheets(session, experiment)
        return sheets_result(write_sheets(sheets, Path(output), partial(self._check_data_output, force=force)), sheets)

    @command(Panel.DATA, AnalysisOptions)
    def check(self, experiment: Experiment = None, **options: Unpack[keywords.DataKeywords]) -> "Result":
        """Name suspect data, and the command that deals with each case."""
        from recdom_db.curation.checking import check
        from recdom_db.views.checks import check_result

        settings = AnalysisOptions.of(options)
        with self._database.session() as session:
            return check_result(check(session, experiment, settings), settings)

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

    @command(Panel.DOCUMENTS, AnalysisOptions, has_tables=False)
    def report(
        self,
        experiment: Annotated[
            MaybeText, Help("With no other option, leave it out for an overview.", positional=True)
        ] = None,
        output: Annotated[MaybeFile, Help("The default is review.pdf, brief.pdf or sheets.pdf.", short="-o")] = None,
        force: ForceResult = False,
        sites: Points = None,
        **options: Unpack[keywords.ReportKeywords],
    ) -> "Result":
        """Write the programme review, a brief for extension staff or sheets for farmers, as PDF or HTML."""
        from recdom_db.curation.checking import load_review
        from recdom_db.curation.contents import overview
        from recdom_db.report.document import write_report
        from recdom_db.views.documents import document_of
        from recdom_db.views.review.overview import overview_document
        from recdom_db.views.review.written import report_result

        settings = AnalysisOptions.of({**options, "sites": sites})
        path = Path(output or settings.usual_report)
        if path.suffix.lower() not in (".pdf", ".html"):
            raise RecdomError(say("A report is a PDF or a web page. End {name} in .pdf or .html.", name=path.name))
        inputs = [settings.groups, settings.logo, settings.stylesheet, settings.outlines, sites]
        for target in [path, path.with_suffix(".xlsx")] if settings.workbook else [path]:
            self._check_output(target, inputs, force)
        farms, notes = self._farms(sites, settings)
        if experiment or settings.asks_for_analysis:
            with self._database.session() as session:
                review = load_review(session, experiment, settings)
            document = document_of(replace(review, farms=farms), path.name)
        else:
            with self._database.session() as session:
                document = overview_document(overview(session), settings.title)
        written = write_report(document, path, settings, lambda page: self._check_output(page, inputs, force))
        self._note_written(written.path, written.workbook)
        return report_result(document, written).noting(notes)

    @command(Panel.DOCUMENTS, AnalysisOptions, has_tables=False)
    def figure(
        self,
        experiment: Experiment = None,
        output: Annotated[MaybeFile, Help("The file to write.", short="-o")] = "figure.png",
        force: ForceResult = False,
        sites: Points = None,
        **options: Unpack[keywords.FigureKeywords],
    ) -> "Drawing":
        """Draw one figure, such as a dendrogram or the response curves, as PNG, SVG or PDF.

        Returns the matplotlib Figure, whose `result` says what it shows. With `output=None`, no file is written.
        """
        from recdom_db.report.single import draw_figure
        from recdom_db.views.figure import figure_result, single_chart

        settings = AnalysisOptions.of({**options, "sites": sites})
        path = None if output is None else Path(output)
        if path:
            if path.suffix.lower() not in (".png", ".svg", ".pdf"):
                raise RecdomError(say("End {name} in .png, .svg or .pdf.", name=path.name))
            self._check_output(path, [settings.groups, settings.outlines, sites], force)
        study = self._study(experiment, settings, sites_alone=settings.kind.shows_groups)
        farms, notes = self._farms(sites, settings)
        chart = single_chart(study, farms)
        figure = draw_figure(chart, path, settings)
        self._note_written(path)
        figure.result = figure_result(study, chart, path).noting(notes)
        return figure

    @command(Panel.CORRECTIONS, Selection)
    def exclude(
        self,
        experiment: Experiment = None,
        reason: Annotated[Text, Help("Why. It is shown with every result.")] = "",
        **selection: Unpack[keywords.SelectionKeywords],
    ) -> "Result":
        """Set plots, treatments or trials aside, with a reason."""
        from recdom_db.curation.exclusions import exclude
        from recdom_db.views.changes import exclusions_result

        with self._database.session(write=True) as session:
            standing = exclude(session, experiment, Selection.of(selection), reason)
        return exclusions_result(standing.summary, standing.exclusions)

    @command(Panel.CORRECTIONS, Selection)
    def include(
        self,
        experiment: Experiment = None,
        everything: Annotated[Flag, Help("Lift every exclusion.")] = False,
        **selection: Unpack[keywords.SelectionKeywords],
    ) -> "Result":
        """Bring back what was excluded."""
        from recdom_db.curation.exclusions import include
        from recdom_db.views.changes import exclusions_result

        with self._database.session(write=True) as session:
            standing = include(session, experiment, Selection.of(selection), everything)
        return exclusions_result(standing.summary, standing.exclusions)

    @command(Panel.CORRECTIONS, has_tables=False)
    def rename(
        self,
        kind: Annotated[Text, Help("What is renamed.", choices=Renamable, positional=True)],
        old: Annotated[Text, Help("The name that it has.", positional=True)],
        new: Annotated[Text, Help("The name that it is to have.", positional=True)],
        experiment: InExperiment = None,
        saved: Annotated[MaybeText, Help("The saved analysis that has the domain.", metavar="NAME")] = None,
        swap: Annotated[Flag, Help("Both exist, and each is to have the other's name.")] = False,
    ) -> "Result":
        """Rename a site, a treatment, an experiment or a saved domain."""
        from recdom_db.curation.names import rename, swap_names
        from recdom_db.views.changes import rename_result, swap_result

        with self._database.session(write=True) as session:
            if swap:
                swap_names(session, Renamable(kind), old, new, experiment, saved)
                return swap_result(old, new)
            stored = rename(session, Renamable(kind), old, new, experiment, saved)
        return rename_result(Renamable(kind), old, stored)

    @command(Panel.CORRECTIONS, has_tables=False)
    def merge(
        self,
        kind: Annotated[Text, Help("What is merged.", choices=Mergeable, positional=True)],
        name: Annotated[Text, Help("The spelling that goes.", positional=True)],
        into: Annotated[Text, Help("The spelling that stays.", positional=True)],
        experiment: InExperiment = None,
    ) -> "Result":
        """Merge two spellings of a site or a treatment."""
        from recdom_db.curation.names import merge
        from recdom_db.views.changes import merge_result

        with self._database.session(write=True) as session:
            differing = merge(session, Mergeable(kind), name, into, experiment)
        return merge_result(Mergeable(kind), name, into, differing)

    @command(Panel.CORRECTIONS)
    def aliases(
        self,
        experiment: Annotated[MaybeText, Help("Only its treatments' aliases.", positional=True)] = None,
        drop: Annotated[Labels, Help("An alias that imports are no longer to follow.", metavar="NAME")] = (),
    ) -> "Result":
        """List, or drop, the old names and ids that imports follow."""
        from recdom_db.curation.aliases import drop_aliases, read_aliases
        from recdom_db.views.changes import aliases_result

        with self._database.session(write=bool(as_labels(drop))) as session:
            summary = drop_aliases(session, experiment, as_labels(drop)) if as_labels(drop) else None
            return aliases_result(read_aliases(session, experiment), summary)

    @command(Panel.CORRECTIONS, has_tables=False)
    def mark(
        self,
        experiment: NamedExperiment,
        *treatments: Annotated[Text, Help("The treatments to mark.", positional=True)],
        check: Annotated[MaybeFlag, Help("Gains are measured from a check.", negatable=True)] = None,
        local: Annotated[MaybeFlag, Help("It is a different thing at every site.", negatable=True)] = None,
        filler: Annotated[MaybeFlag, Help("It only fills the field, and is never advised.", negatable=True)] = None,
    ) -> "Result":
        """Mark treatments as checks, as different at every site, or as fillers."""
        from recdom_db.curation.definitions import mark
        from recdom_db.views.changes import mark_result

        with self._database.session(write=True) as session:
            return mark_result(treatments, mark(session, experiment, treatments, check, local, filler))

    @command(Panel.CORRECTIONS)
    def define(
        self,
        experiment: NamedExperiment,
        name: Annotated[MaybeText, Help("Leave it out to list the definitions.", positional=True)] = None,
        formula: Annotated[MaybeText, Help('Of traits, such as "3*beans + maize".')] = None,
        contrast: Annotated[Texts, Help('As "NAME = T3 - T2".', metavar="TEXT")] = (),
        remove: Annotated[Flag, Help("Remove the definition.")] = False,
    ) -> "Result":
        """Keep a formula of traits, or a set of contrasts, by name."""
        from recdom_db.curation.definitions import define, definitions
        from recdom_db.views.changes import define_result

        with self._database.session(write=name is not None) as session:
            summary = define(session, experiment, name, formula, as_labels(contrast), remove)
            return define_result(definitions(session, experiment), name, summary)

    @command(Panel.CORRECTIONS, TraitOptions)
    def traits(self, experiment: Experiment = None, **options: Unpack[keywords.TraitKeywords]) -> "Result":
        """Keep, or show, each trait's direction, its limits and its weight in the index."""
        from recdom_db.curation.goals import trait_goals
        from recdom_db.views.goals import traits_result

        settings = TraitOptions.of(options)
        with self._database.session(write=bool(settings.settings())) as session:
            return traits_result(trait_goals(session, experiment, settings))

    @command(Panel.CORRECTIONS, CostOptions)
    def costs(self, experiment: Experiment = None, **options: Unpack[keywords.CostKeywords]) -> "Result":
        """Keep, or show, the price and the costs that vary."""
        from recdom_db.curation.costs import costs
        from recdom_db.views.money import costs_result

        settings = CostOptions.of(options)
        with self._database.session(write=bool(settings.settings())) as session:
            return costs_result(costs(session, experiment, settings))

    @command(Panel.KEEPING)
    def saved(
        self, experiment: Annotated[MaybeText, Help("Leave it out for all.", positional=True)] = None
    ) -> "Result":
        """List the saved analyses, and which are out of date."""
        from recdom_db.curation.saved import saved
        from recdom_db.views.contents import saved_result

        with self._database.session() as session:
            return saved_result(saved(session, experiment))

    @command(Panel.KEEPING)
    def history(self) -> "Result":
        """List every change to the archive."""
        from recdom_db.curation.changes import history
        from recdom_db.views.contents import history_result

        with self._database.session() as session:
            return history_result(history(session))

    @command(Panel.KEEPING, has_tables=False)
    def undo(self) -> "Result":
        """Reverse the latest change. It can be repeated."""
        from recdom_db.store.journal import undo_latest
        from recdom_db.views.changes import undo_result

        with self._database.session(write=True) as session:
            return undo_result(*undo_latest(session))

    @command(Panel.KEEPING, has_tables=False)
    def backup(self, output: Annotated[File, Help("A new file.", metavar="FILE", positional=True)]) -> "Result":
        """Make a consistent copy of a SQLite archive, even while others use it."""
        from recdom_db.output.files import replacing
        from recdom_db.views.changes import backup_result

        path = Path(output)
        if path.exists():
            raise RecdomError(
                say("{path} already exists, and a backup never overwrites. Choose another name.", path=path)
            )
        self._check_output(path)
        with replacing(path) as scratch:
            self._database.back_up(scratch)
        return backup_result(self._database.backend.name, path)

    @command(Panel.KEEPING, has_tables=False)
    def copy(
        self, target: Annotated[Address, Help("A new file, or a postgresql:// address.", positional=True)]
    ) -> "Result":
        """Copy the whole archive into a new file or an empty PostgreSQL database."""
        from recdom_db.output.files import replacing
        from recdom_db.store.database import Database
        from recdom_db.store.journal import copy_archive
        from recdom_db.views.changes import copy_result

        other = Database(target)
        name = other.backend.name
        if name == self._database.backend.name or (other.backend.path and other.backend.path.exists()):
            raise RecdomError(say("{name} already exists. Copy into a new file or an empty database.", name=name))
        with ExitStack() as stack:
            source = stack.enter_context(self._database.session())
            if other.backend.path:
                self._check_output(other.backend.path)
                scratch = stack.enter_context(replacing(other.backend.path))
                self._database.backend.lend_permissions(scratch)
                other = Database(scratch)
                other.backend.name = name
            copy_archive(source, stack.enter_context(other.session(write=True, create=True)))
        return copy_result(self._database.backend.name, name)

    def _check_output(self, path: Path, inputs: Iterable[object] = (), force: bool = False) -> None:
        from recdom_db.curation.safeguards import Replacing, check_target

        check_target(self._database, path, inputs, Replacing.ANY if force else Replacing.OWN)

    def _check_data_output(self, path: Path, force: bool) -> None:
        """An export or a template is data, and is not made again as a result is."""
        from recdom_db.curation.safeguards import Replacing, check_target

        check_target(self._database, path, (), Replacing.ANY if force else Replacing.NONE)

    def _note_written(self, *paths: Path | None) -> None:
        from recdom_db.curation.safeguards import note_written

        for path in filter(None, paths):
            note_written(path)

    def _study(self, experiment: str | None, options: AnalysisOptions, sites_alone: bool = False) -> "Study":
        from recdom_db.curation.loading import load_study

        with self._database.session() as session:
            return load_study(session, experiment, options, sites_alone)

    @staticmethod
    def _farms(sites: MaybeData, options: AnalysisOptions) -> "tuple[NewFarms | None, Sequence[Phrase]]":
        from recdom_db.curation.tables import new_farms

        return (None, []) if sites is None else new_farms(as_data(sites), options)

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
