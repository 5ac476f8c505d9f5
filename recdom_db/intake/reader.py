"""The way in: from the files and DataFrames that a user names to checked datasets."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from recdom_db.intake import labels
from recdom_db.intake.context import ImportContext
from recdom_db.intake.datasets import build_dataset
from recdom_db.intake.identities import following_aliases, identified
from recdom_db.intake.layouts import key_of
from recdom_db.intake.records import Records, concatenated, read_records
from recdom_db.intake.roles import matching, named_headers
from recdom_db.intake.selection import tables_of
from recdom_db.intake.shapes import shaped
from recdom_db.intake.sheets import tidied
from recdom_db.intake.sources import SourceFile, frame_numbers, read_source
from recdom_db.intake.tables import Table
from recdom_db.intake.treatments import with_treatments
from recdom_db.model.codes import Thing
from recdom_db.model.dataset import Dataset
from recdom_db.model.errors import InputError, no_such
from recdom_db.model.messages import Phrase, say
from recdom_db.model.options import ImportOptions
from recdom_db.model.progress import steps

_KINDS_IN_ORDER = ("plots", "means", "effects", "ems", "sites")


@dataclass(frozen=True)
class Known:
    """What the archive already holds that bears on how a file is read. The inner mappings are by experiment."""

    traits: Mapping[str, set[str]] = field(default_factory=dict)
    site_aliases: Mapping[str, str] = field(default_factory=dict)
    treatment_aliases: Mapping[str, Mapping[str, str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Intake:
    datasets: list[Dataset]
    files: list[tuple[str, str]]
    """Name and checksum."""
    columns: dict[str, str]
    notes: list[Phrase]


def read_files(sources: Sequence[Path | pd.DataFrame], options: ImportOptions, known: Known) -> Intake:
    if not sources:
        raise InputError(say("Name at least one file."))
    context = ImportContext(options)
    files: list[tuple[str, str]] = []
    headers: list[str] = []
    parts: list[Records] = []
    numbers = frame_numbers(sources)
    for position, given in enumerate(steps(sources, "Reading")):
        source = read_source(given, options.encoding, numbers.get(position))
        if (source.name, source.sha256) in files:
            continue
        files.append((source.name, source.sha256))
        _note_encoding(source, context)
        tables = tables_of(source, context)
        headers += [column.header for table in tables for column in table.columns]
        if position == len(sources) - 1:  # Any of the files can have the column that an option names.
            _check_named_headers(headers, options)
        parts += _records_of(tables, source, context, is_one_of_several=len(sources) > 1)
    datasets = list(_datasets(parts, known, context))
    context.faults.stop_if_any()
    return Intake(datasets, files, context.columns, context.notes)


def read_groups(source: Path | pd.DataFrame) -> pd.DataFrame:
    """A table of site and domain, with season and trial where it has them, and the place of each row."""
    context = ImportContext(ImportOptions())
    table = tables_of(read_source(source), context)[0]
    by_key = {key_of(column.header): column for column in table.others}
    domain = next((by_key[key] for key in ("domain", "group", "cluster", "zone") if key in by_key), None)
    if domain is None or "site" not in table.roles:
        raise InputError(
            say('{place} needs the columns "site" and "domain", and can have "season".', place=table.sheet.place)
        )
    context.faults.stop_if_any()
    roles = {"site": "site", "year": "season", "season": "season", "trial": "trial"}
    found = {roles[role]: np.asarray(table.roles[role].cells) for role in roles if role in table.roles}
    return pd.DataFrame(
        {**found, "domain": np.asarray(domain.cells), "place": [*map(context.faults.place, table.rows)]}
    )


def _note_encoding(source: SourceFile, context: ImportContext) -> None:
    if source.encoding not in ("", "ascii", "utf_8"):
        note = say("{name} was read as {encoding}. If its names look wrong, use --encoding.")
        context.notes.append(note.given(name=source.name, encoding=source.encoding))


def _records_of(
    tables: list[Table], source: SourceFile, context: ImportContext, is_one_of_several: bool
) -> list[Records]:
    _check_sheets_agree_on_sites(tables)
    found = []
    for kind, table in [shaped(table, source.sheets, context) for table in tables]:
        _note_columns(table, context)
        records = read_records(kind, table, context.options, context.faults)
        found.append(_with_experiment(records, table, context.options, is_one_of_several))
    return found


def _check_sheets_agree_on_sites(tables: list[Table]) -> None:
    with_sites = [table for table in tables if "site" in table.roles and "treatment" in table.roles]
    if with_sites and (without := [table for table in tables if "site" not in table.roles]):
        raise InputError(
            say(
                '{place} has no site column, though the sheet "{title}" has. '
                "Add one, or name the sheets to be read with --sheet.",
                place=without[0].sheet.place,
                title=with_sites[0].sheet.title,
            )
        )


def _check_named_headers(headers: list[str], options: ImportOptions) -> None:
    for name in named_headers(options):
        if not matching(name, headers):
            raise InputError(no_such(Thing.COLUMN, name, dict.fromkeys(headers)))


def _note_columns(table: Table, context: ImportContext) -> None:
    if table.layout.note:
        context.notes.append(table.layout.note.given(place=table.sheet.place))
    context.columns |= {column.header: role.replace("_", " ") for role, column in table.roles.items()}
    identifying = table.keyed(table.layout.identifying)
    for column in table.ignored:
        context.columns[column.header] = "id" if any(column is other for other in identifying) else "passed over"


def _with_experiment(records: Records, table: Table, options: ImportOptions, is_one_of_several: bool) -> Records:
    """The option names it; else its column does; else the file's name."""
    found = dict(records.labels)
    if options.experiment is not None:
        own = found.get("experiment")
        if own is not None and len(own.unique()) > 1:  # Two experiments at one site stay two trials.
            found["trial"] = labels.combined([own, records.label("trial")], labels.spaced)
        found["experiment"] = labels.constant(tidied(options.experiment), len(records.rows))
    elif "experiment" not in found and records.kind != "sites":
        found["experiment"] = labels.constant(_experiment_by_name(table, is_one_of_several), len(records.rows))
    return replace(records, labels=found)


def _experiment_by_name(table: Table, is_one_of_several: bool) -> str:
    if table.sheet.stem is None:
        problem = say('{place} has no experiment column, and no name to stand for one. Give experiment="NAME".')
        raise InputError(problem.given(place=table.sheet.place))
    if is_one_of_several and table.is_named_for_site:
        raise InputError(
            say("These files are one for each site. Say what experiment they make, with --experiment NAME.")
        )
    return tidied(table.sheet.stem)


def _datasets(parts: list[Records], known: Known, context: ImportContext) -> Iterator[Dataset]:
    """One for each kind of data and experiment."""
    for kind in _KINDS_IN_ORDER:
        if of_kind := [part for part in parts if part.kind == kind]:
            for name, records in _experiments(identified(concatenated(of_kind)), known, context):
                yield build_dataset(name, records, known.traits.get(name or "", set()), context)


def _experiments(records: Records, known: Known, context: ImportContext) -> Iterator[tuple[str | None, Records]]:
    records = following_aliases(records, "site", known.site_aliases)
    if records.kind == "sites":
        yield context.options.experiment and tidied(context.options.experiment), records
        return
    experiment = records.labels["experiment"]
    if "" in experiment.categories:
        problem = say("the experiment has no name. Fill it in, or give --experiment NAME.")
        context.faults.add(records.rows, experiment == "", "", problem)
    names = sorted(experiment.unique())
    for name in names:
        own = records if len(names) == 1 else records.take(np.flatnonzero(experiment == name))
        own = with_treatments(own, context.options)
        yield name, following_aliases(own, "treatment", known.treatment_aliases.get(name, {}))
