"""The commands, in the order in which --help lists them."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from recdom_db.cli.wiring import Handler, register
from recdom_db.model import options as declared
from recdom_db.model.release import VERSION

app = typer.Typer(
    no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode="markdown"
)

DATA, ANALYSIS, PRESENTING, CORRECTING, KEEPING = (
    "Data",
    "Analysis",
    "Documents",
    "Corrections and definitions",
    "Keeping",
)
Experiment = Annotated[str | None, Argument(help="Not needed where the archive has only one.", show_default=False)]
Named = Annotated[str, Argument(help="The experiment.")]
InExperiment = Annotated[str | None, Option("--experiment", metavar="NAME", help="For a treatment or a domain.")]
Output = Annotated[Path, Option("--output", "-o", help="The file to write.")]
Force = Annotated[bool, Option("--force", help="Replace the file if it exists.")]


def command(
    name: str, panel: str, shared: type[declared.Options] | None = None, tables: bool = True
) -> Callable[[Handler], Handler]:
    return register(app, name, panel, shared, tables)


def _version(asked: bool) -> None:
    if asked:
        print(f"recdom {VERSION}")
        raise typer.Exit


@app.callback()
def recdom(
    version: Annotated[bool, Option("--version", callback=_version, is_eager=True, help="Show the version.")] = False,
) -> None:
    """An archive for agricultural trials that finds, tests and reports recommendation domains.

    Start with `recdom demo`, or with `recdom import` and your own file.
    """


@command("demo", DATA, tables=False)
def demo(_: Any, folder: Annotated[Path, Argument(help="Where to put it.")] = Path("recdom-demo")) -> Any:
    """Build an archive from Mead's data and a simulated programme, and write their reports."""
    from recdom_db.demo import build_demo

    return build_demo(folder)


@command("import", DATA, declared.ImportOptions)
def import_files(
    archive: Any, files: Annotated[list[Path], Argument(help="CSV, TSV, xlsx, xls or ods.")], **options: Any
) -> Any:
    """Import plots, means with their EMS, effects or site attributes."""
    return archive.import_files(*files, **options)


@command("template", DATA, tables=False)
def template(
    archive: Any,
    output: Output = Path("trials.xlsx"),
    site: Annotated[list[str] | None, Option(metavar="NAME", help="A site. Repeatable.")] = None,
    treatment: Annotated[list[str] | None, Option(metavar="NAME", help="A treatment. Repeatable.")] = None,
    trait: Annotated[
        list[str] | None, Option(metavar="HEADER", help="What is measured, with its unit in brackets. Repeatable.")
    ] = None,
    blocks: Annotated[int, Option(help="Blocks at each site.")] = 3,
    season: Annotated[str, Option(metavar="LABEL", help="The season.")] = "",
    force: Force = False,
) -> Any:
    """Write a workbook to fill in."""
    return archive.template(output, site or (), treatment or (), blocks, season, trait or (), force)


@command("list", DATA)
def list_contents(archive: Any) -> Any:
    """List the experiments and sites."""
    return archive.list()


@command("show", DATA, declared.Selection)
def show(archive: Any, experiment: Experiment = None, table: str | None = None, **selection: Any) -> Any:
    """Show an experiment's seasons, trials, treatments, traits and plots."""
    return archive.show(experiment, table, **selection)


@command("export", DATA, tables=False)
def export(archive: Any, output: Output, experiment: Experiment = None, force: Force = False) -> Any:
    """Write an experiment as CSV or a workbook that imports back to the same data."""
    return archive.export(experiment, output, force)


def _on_experiment(name: str, panel: str, shared: type[declared.Options], text: str) -> None:
    def run(archive: Any, experiment: Experiment = None, **options: Any) -> Any:
        return getattr(archive, name)(experiment, **options)

    run.__doc__ = text
    command(name, panel, shared)(run)


_on_experiment("check", DATA, declared.DataOptions, "Name suspect data, and the command that deals with each case.")
_on_experiment("anova", ANALYSIS, declared.AnovaOptions, "Each trial's design, analysis of variance and precision.")
_on_experiment("means", ANALYSIS, declared.DataOptions, "Each trial's treatment means, with standard errors.")
_on_experiment("contrasts", ANALYSIS, declared.ProfileOptions, "Each trial's factorial effects, or your own contrasts.")
_on_experiment("distances", ANALYSIS, declared.DistanceOptions, "The distances between each season's sites.")
_on_experiment("cluster", ANALYSIS, declared.ClusterOptions, "Group each season's sites into domains.")
_on_experiment("compare", ANALYSIS, declared.CompareOptions, "Set several methods' groupings side by side.")
_on_experiment(
    "validate", ANALYSIS, declared.GroupOptions, "Test the domains, or your own groups, against experimental error."
)
_on_experiment(
    "track", ANALYSIS, declared.TrackOptions, "Follow domains across seasons, and say whether splitting pays."
)
_on_experiment(
    "recommend", ANALYSIS, declared.AdviceOptions, "Say what to recommend in each domain, and what it gains."
)
_on_experiment("assign", ANALYSIS, declared.AssignOptions, "Place new farms in the domains.")


@command("report", PRESENTING, declared.ReportOptions, tables=False)
def report(
    archive: Any,
    experiment: Annotated[
        str | None, Argument(help="Leave it out for an overview of the archive.", show_default=False)
    ] = None,
    output: Output = Path("review.pdf"),
    **options: Any,
) -> Any:
    """Write the programme review, as PDF or HTML."""
    return archive.report(experiment, output, **options)


@command("figure", PRESENTING, declared.FigureOptions, tables=False)
def figure(archive: Any, experiment: Experiment = None, output: Output = Path("figure.png"), **options: Any) -> Any:
    """Draw a dendrogram, icicle, merge schedule, heat map or biplot, as PNG, SVG or PDF."""
    return archive.figure(experiment, output, **options)


@command("exclude", CORRECTING, declared.Selection)
def exclude(
    archive: Any,
    experiment: Experiment = None,
    reason: Annotated[str, Option(help="Why. It is shown with every result.")] = "",
    **selection: Any,
) -> Any:
    """Set plots, treatments or trials aside, with a reason."""
    return archive.exclude(experiment, reason, **selection)


@command("include", CORRECTING, declared.Selection)
def include(
    archive: Any,
    experiment: Experiment = None,
    everything: Annotated[bool, Option("--everything", help="Lift every exclusion.")] = False,
    **selection: Any,
) -> Any:
    """Bring back what was excluded."""
    return archive.include(experiment, everything, **selection)


@command("rename", CORRECTING, tables=False)
def rename(
    archive: Any,
    kind: Annotated[str, Argument(help="site, treatment, experiment or domain.")],
    old: str,
    new: str,
    experiment: InExperiment = None,
    saved: Annotated[str | None, Option(metavar="NAME", help="The saved analysis that has the domain.")] = None,
) -> Any:
    """Rename a site, a treatment, an experiment or a saved domain."""
    return archive.rename(kind, old, new, experiment, saved)


@command("merge", CORRECTING, tables=False)
def merge(
    archive: Any,
    kind: Annotated[str, Argument(help="site or treatment.")],
    name: Annotated[str, Argument(help="The spelling that goes.")],
    into: Annotated[str, Argument(help="The spelling that stays.")],
    experiment: InExperiment = None,
) -> Any:
    """Merge two spellings of a site or a treatment."""
    return archive.merge(kind, name, into, experiment)


@command("mark", CORRECTING, tables=False)
def mark(
    archive: Any,
    experiment: Named,
    treatments: list[str],
    check: Annotated[bool | None, Option(help="Gains are measured from a check.", show_default=False)] = None,
    local: Annotated[bool | None, Option(help="It is a different thing at every site.", show_default=False)] = None,
) -> Any:
    """Mark treatments as checks, or as different at every site."""
    return archive.mark(experiment, *treatments, check=check, local=local)


@command("define", CORRECTING)
def define(
    archive: Any,
    experiment: Named,
    name: Annotated[str | None, Argument(help="Leave it out to list the definitions.", show_default=False)] = None,
    formula: Annotated[str | None, Option(help='Of traits, such as "3*beans + maize".')] = None,
    contrast: Annotated[list[str] | None, Option(help='As "NAME = T3 - T2". Repeatable.')] = None,
    remove: Annotated[bool, Option("--remove", help="Remove the definition.")] = False,
) -> Any:
    """Keep a formula of traits, or a set of contrasts, by name."""
    return archive.define(experiment, name, formula, contrast or (), remove)


_on_experiment("costs", CORRECTING, declared.CostOptions, "Keep, or show, the price and the costs that vary.")


@command("saved", KEEPING)
def saved(
    archive: Any, experiment: Annotated[str | None, Argument(help="Leave it out for all.", show_default=False)] = None
) -> Any:
    """List the saved analyses, and which are out of date."""
    return archive.saved(experiment)


@command("history", KEEPING)
def history(archive: Any) -> Any:
    """List every change to the archive."""
    return archive.history()


@command("undo", KEEPING, tables=False)
def undo(archive: Any) -> Any:
    """Reverse the latest change. It can be repeated."""
    return archive.undo()


@command("backup", KEEPING, tables=False)
def backup(archive: Any, file: Annotated[Path, Argument(help="A new file.")]) -> Any:
    """Make a consistent copy of a SQLite archive, even while others use it."""
    return archive.backup(file)


@command("copy", KEEPING, tables=False)
def copy(archive: Any, target: Annotated[str, Argument(help="A new file, or a postgresql:// address.")]) -> Any:
    """Copy the whole archive into a new file or an empty PostgreSQL database."""
    return archive.copy(target)
