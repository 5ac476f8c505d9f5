"""The public entry: one object that opens an archive and does all that the command line does."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from recdom_db.model import options as declared
from recdom_db.model.errors import RecdomError
from recdom_db.model.result import Result
from recdom_db.model.wording import count, listing
from recdom_db.store.database import Database

__all__ = ["Archive", "Result"]

Location = str | os.PathLike[str]
Settings = TypeVar("Settings", bound=declared.DataOptions)

# Each method imports its own service, so that a command loads only the libraries that it needs.


class Archive:
    """An archive at a path or a postgresql:// address; by default $RECDOM_DB, else ./recdom.db.

    Keyword options are the command line's, with underscores: `cluster("tillage", on="effects", k=3)`. An option that
    can be repeated takes a list. Each call is one transaction, and a refusal raises RecdomError. Where the archive
    has one experiment, its name can be left out.
    """

    def __init__(self, location: Location | None = None) -> None:
        self._database = Database(location or os.environ.get("RECDOM_DB") or "recdom.db")

    def __repr__(self) -> str:
        return f"Archive({self._database.backend.name!r})"

    # Putting data in, and taking it out

    def import_files(self, *files: Location, **options: Any) -> Result:
        """Import plots, means with their EMS, effects or site attributes."""
        from recdom_db.services.importing import import_files

        sources = [file if hasattr(file, "columns") else Path(file) for file in files]
        return import_files(self._database, sources, declared.ImportOptions.of(options))

    def export(self, experiment: str | None, output: Location, force: bool = False) -> Result:
        """Write an experiment as CSV or a workbook that imports back to the same data."""
        from recdom_db.services.exporting import export_sheets

        with self._database.session() as session:
            sheets = export_sheets(session, experiment)
        return self._write_sheets(sheets, Path(output), force)

    def template(
        self,
        output: Location,
        site: Sequence[str] = (),
        treatment: Sequence[str] = (),
        blocks: int = 3,
        season: str = "",
        trait: Sequence[str] = (),
        force: bool = False,
    ) -> Result:
        """Write a workbook to fill in."""
        from recdom_db.services.exporting import template_sheets

        if Path(output).suffix.lower() != ".xlsx":
            raise RecdomError("A template is a workbook. End its name in .xlsx.")
        return self._write_sheets(template_sheets(site, treatment, blocks, season, trait), Path(output), force)

    # Looking

    def list(self) -> Result:
        """List the experiments and sites."""
        from recdom_db.services.browsing import contents

        with self._database.session() as session:
            return contents(session)

    def show(self, experiment: str | None = None, table: str | None = None, **selection: Any) -> Result:
        """Show an experiment's seasons, trials, treatments, traits and plots."""
        from recdom_db.services.browsing import show

        with self._database.session() as session:
            return show(session, experiment, declared.Selection.of(selection), table)

    def check(self, experiment: str | None = None, **options: Any) -> Result:
        """Name suspect data, and the command that deals with each case."""
        from recdom_db.services.checking import check

        with self._database.session() as session:
            return check(session, experiment, declared.DataOptions.of(options))

    # Analysing

    def anova(self, experiment: str | None = None, **options: Any) -> Result:
        """Each trial's design, analysis of variance and precision."""
        from recdom_db.services.anova import anova

        with self._database.session() as session:
            return anova(session, experiment, declared.AnovaOptions.of(options))

    def means(self, experiment: str | None = None, **options: Any) -> Result:
        """Each trial's treatment means, with standard errors."""
        from recdom_db.services.estimates import means

        return means(self._study(experiment, declared.DataOptions.of(options)))

    def contrasts(self, experiment: str | None = None, **options: Any) -> Result:
        """Each trial's factorial effects, or your own contrasts."""
        from recdom_db.services.estimates import contrasts

        return contrasts(self._study(experiment, declared.ProfileOptions.of(options)))

    def distances(self, experiment: str | None = None, **options: Any) -> Result:
        """The distances between each season's sites."""
        from recdom_db.services.distances import distances

        return distances(self._study(experiment, declared.DistanceOptions.of(options), sites_alone=True))

    def cluster(self, experiment: str | None = None, **options: Any) -> Result:
        """Group each season's sites into domains."""
        from recdom_db.services.clustering import cluster

        return self._saving(cluster, self._study(experiment, declared.ClusterOptions.of(options), sites_alone=True))

    def compare(self, experiment: str | None = None, **options: Any) -> Result:
        """Set several methods' groupings side by side."""
        from recdom_db.services.comparing import compare

        return compare(self._study(experiment, declared.CompareOptions.of(options), sites_alone=True))

    def validate(self, experiment: str | None = None, **options: Any) -> Result:
        """Test the domains, or your own groups, against experimental error."""
        from recdom_db.services.validating import validate

        return validate(self._study(experiment, declared.GroupOptions.of(options)))

    def track(self, experiment: str | None = None, **options: Any) -> Result:
        """Follow domains across seasons, and say whether splitting pays."""
        from recdom_db.services.tracking import track

        return self._saving(track, self._study(experiment, declared.TrackOptions.of(options)))

    def recommend(self, experiment: str | None = None, **options: Any) -> Result:
        """Say what to recommend in each domain, and what it gains."""
        from recdom_db.services.advising import recommend

        return recommend(self._study(experiment, declared.AdviceOptions.of(options)))

    def assign(self, experiment: str | None = None, sites: Location | None = None, **options: Any) -> Result:
        """Place new farms in the domains."""
        from recdom_db.services.assigning import assign

        return assign(self._study(experiment, declared.AssignOptions.of({**options, "sites": sites and Path(sites)})))

    # Presenting

    def report(self, experiment: str | None = None, output: Location = "review.pdf", **options: Any) -> Result:
        """Write the programme review, as PDF or HTML. With no experiment, an overview of the archive."""
        from recdom_db.report.document import write_report
        from recdom_db.report.overview import overview
        from recdom_db.report.review import review

        settings, path = declared.ReportOptions.of(options), Path(output)
        if path.suffix.lower() not in (".pdf", ".html"):
            raise RecdomError(f"A report is a PDF or a web page. End {path.name} in .pdf or .html.")
        inputs = settings.groups, settings.logo, settings.stylesheet
        for target in (path, *[path.with_suffix(".xlsx")] * settings.workbook):
            self.check_output(target, inputs)
        with self._database.session() as session:
            make = review(session, experiment, settings, path.name) if experiment else overview(session, settings)
        return write_report(make(), path, settings, lambda target: self.check_output(target, inputs, replace=False))

    def figure(self, experiment: str | None = None, output: Location = "figure.png", **options: Any) -> Result:
        """Draw one season's dendrogram, icicle, merge schedule, heat map or biplot, as PNG, SVG or PDF."""
        from recdom_db.report.single import write_figure

        settings = declared.FigureOptions.of(options)
        self.check_output(Path(output), [settings.groups])
        return write_figure(self._study(experiment, settings, sites_alone=settings.kind != "stability"), Path(output))

    # Correcting

    def exclude(self, experiment: str | None = None, reason: str = "", **selection: Any) -> Result:
        """Set plots, treatments or trials aside, with a reason."""
        from recdom_db.services.excluding import exclude

        return self._write(exclude, experiment, declared.Selection.of(selection), reason)

    def include(self, experiment: str | None = None, everything: bool = False, **selection: Any) -> Result:
        """Bring back what was excluded."""
        from recdom_db.services.excluding import include

        return self._write(include, experiment, declared.Selection.of(selection), everything)

    def rename(self, kind: str, old: str, new: str, experiment: str | None = None, saved: str | None = None) -> Result:
        """Rename a site, a treatment, an experiment or a saved domain."""
        from recdom_db.services.naming import rename

        return self._write(rename, kind, old, new, experiment, saved)

    def merge(self, kind: str, name: str, into: str, experiment: str | None = None) -> Result:
        """Merge two spellings of a site or a treatment."""
        from recdom_db.services.naming import merge

        return self._write(merge, kind, name, into, experiment)

    def mark(self, experiment: str, *treatments: str, check: bool | None = None, local: bool | None = None) -> Result:
        """Mark treatments as checks, or as different at every site."""
        from recdom_db.services.naming import mark

        return self._write(mark, experiment, treatments, check, local)

    def define(
        self,
        experiment: str,
        name: str | None = None,
        formula: str | None = None,
        contrast: Sequence[str] = (),
        remove: bool = False,
    ) -> Result:
        """Keep a formula of traits, or a set of contrasts, by name."""
        from recdom_db.services.naming import define

        with self._database.session(write=name is not None) as session:
            return define(
                session, experiment, name, formula, [contrast] if isinstance(contrast, str) else contrast, remove
            )

    def costs(self, experiment: str | None = None, **options: Any) -> Result:
        """Keep, or show, the price and the costs that vary."""
        from recdom_db.services.budgets import costs

        settings = declared.CostOptions.of(options)
        with self._database.session(write=bool(settings.settings())) as session:
            return costs(session, experiment, settings)

    # Keeping

    def saved(self, experiment: str | None = None) -> Result:
        """List the saved analyses, and which are out of date."""
        from recdom_db.services.saving import saved

        with self._database.session() as session:
            return saved(session, experiment)

    def history(self) -> Result:
        """List every change to the archive."""
        from recdom_db.services.changes import history

        with self._database.session() as session:
            return history(session)

    def undo(self) -> Result:
        """Reverse the latest change. It can be repeated."""
        from recdom_db.services.changes import undo

        return self._write(undo)

    def backup(self, output: Location) -> Result:
        """Make a consistent copy of a SQLite archive, even while others use it."""
        from recdom_db.output.files import replacing

        if Path(output).exists():
            raise RecdomError(f"{output} already exists, and a backup never overwrites. Choose another name.")
        self.check_output(Path(output))
        with replacing(Path(output)) as scratch:
            self._database.back_up(scratch)
        return Result(summary=[f"Backed up {self._database.backend.name} to {output}."])

    def copy(self, target: Location) -> Result:
        """Copy the whole archive into a new file or an empty PostgreSQL database."""
        from recdom_db.store.journal import copy_archive

        other = Database(target)
        if other.backend.name == self._database.backend.name or (other.backend.path and other.backend.path.exists()):
            raise RecdomError(f"{other.backend.name} already exists. Copy into a new file or an empty database.")
        with self._database.session() as source, other.session(write=True, create=True) as destination:
            copy_archive(source, destination)
        return Result(summary=[f"Copied {self._database.backend.name} to {other.backend.name}."])

    def check_output(self, path: Path, inputs: Sequence[object] = (), replace: bool = True) -> None:
        """Refuse to write over an archive, an imported file or one of these inputs."""
        from recdom_db.services.safeguards import check_target

        check_target(self._database, path, inputs, replace)

    def _study(self, experiment: str | None, options: Settings, sites_alone: bool = False) -> Any:
        """`sites_alone`: the command can work on attributes with no results."""
        from recdom_db.services.study import Study

        on_attributes = sites_alone and getattr(options, "on", None) == "attributes"
        with self._database.session() as session:
            return Study.load(session, experiment, options, needs_results=not on_attributes)

    def _write(self, service: Callable[..., Result], *arguments: Any) -> Result:
        with self._database.session(write=True) as session:
            return service(session, *arguments)

    def _saving(self, service: Callable[[Any], tuple[Result, Any]], study: Any) -> Result:
        from recdom_db.services.saving import save

        result, kept = service(study)
        if study.options.save is None:
            return result
        with self._database.session(write=True) as session:
            sentence = save(session, study, study.options.save, kept)
        return Result(result.tables, lambda: [*result.sentences, sentence], result.left_out, result.settings)

    def _write_sheets(self, sheets: dict[str, Any], path: Path, force: bool) -> Result:
        """CSV holds one sheet, so any others go beside it."""
        from recdom_db.output.files import replacing, write_csv, write_workbook

        if path.suffix.lower() not in (".csv", ".xlsx"):
            raise RecdomError(f"End {path.name} in .csv or .xlsx.")
        names = [*sheets][: None if path.suffix.lower() == ".csv" else 1]
        targets = {name: path.with_stem(f"{path.stem}-{name}") if at else path for at, name in enumerate(names)}
        for target in targets.values():
            self.check_output(target, replace=force)
        for name, target in targets.items():
            with replacing(target) as scratch:
                if path.suffix.lower() == ".xlsx":
                    write_workbook(sheets, scratch)
                    continue
                with scratch.open("w", encoding="utf-8-sig", newline="") as stream:
                    write_csv(sheets[name], stream)
        return Result(
            summary=[f"Wrote {listing(targets.values())}, with {count(len(next(iter(sheets.values()))), 'row')}."]
        )
