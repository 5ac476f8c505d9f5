"""The commands that bring data in, show them and write them out."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Unpack

from recdom_db.archive.base import Base, Experiment, Force, Output
from recdom_db.commands import Panel, command
from recdom_db.model import keywords
from recdom_db.model.errors import RecdomError
from recdom_db.model.messages import say
from recdom_db.model.options import AnalysisOptions, ImportOptions, Selection
from recdom_db.model.parameters import (
    Data,
    Help,
    Label,
    Labels,
    MaybeFile,
    MaybeText,
    Texts,
    Whole,
    as_data,
    as_labels,
)

if TYPE_CHECKING:
    from recdom_db.views.result import Result


class DataCommands(Base):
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

    def _check_data_output(self, path: Path, force: bool) -> None:
        """An export or a template is data, and is not made again as a result is."""
        from recdom_db.curation.safeguards import Replacing, check_target

        check_target(self._database, path, (), Replacing.ANY if force else Replacing.NONE)
