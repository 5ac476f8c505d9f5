"""The commands that write a document or a figure."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Unpack

from recdom_db.archive.base import Base, Experiment, ForceResult, Points
from recdom_db.commands import Panel, command
from recdom_db.model import keywords
from recdom_db.model.errors import RecdomError
from recdom_db.model.messages import say
from recdom_db.model.options import AnalysisOptions
from recdom_db.model.parameters import (
    Help,
    MaybeFile,
    MaybeText,
)

if TYPE_CHECKING:
    from recdom_db.report.figures.canvas import Drawing
    from recdom_db.views.result import Result


class DocumentCommands(Base):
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
        return report_result(document, written).noting([*document.notes, *notes])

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
