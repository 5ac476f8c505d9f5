"""The way in: from the files and DataFrames that a user names to checked datasets."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from recdom_db.intake import labels
from recdom_db.intake.context import ImportContext
from recdom_db.intake.datasets import build_dataset
from recdom_db.intake.design_roles import with_design_roles
from recdom_db.intake.identities import Alias, following_aliases, identified
from recdom_db.intake.records import Records, concatenated, read_records
from recdom_db.intake.roles import matching, named_headers, named_roles
from recdom_db.intake.selection import tables_of
from recdom_db.intake.shapes import shaped
from recdom_db.intake.sheets import tidied
from recdom_db.intake.sources import SourceFile, frame_numbers, read_source
from recdom_db.intake.splits import check_split_options, with_named_splits, with_seen_splits
from recdom_db.intake.summaries import without_summary_rows
from recdom_db.intake.tables import Table
from recdom_db.intake.treatments import with_treatments
from recdom_db.intake.trial_labels import complete_labels
from recdom_db.intake.words import DESIGN_ROLES, DOMAINS, key_of
from recdom_db.model.codes import Thing
from recdom_db.model.dataset import Account, Dataset
from recdom_db.model.errors import InputError, no_such
from recdom_db.model.messages import Phrase, flag, joined, listed, say
from recdom_db.model.options import ImportOptions
from recdom_db.model.progress import steps

_KINDS_IN_ORDER = ("plots", "means", "effects", "ems", "sites")


@dataclass(frozen=True)
class Known:
    """What the archive already holds that bears on how a file is read. The inner mappings are by experiment."""

    traits: Mapping[str, set[str]] = field(default_factory=dict)
    site_aliases: Mapping[str, Alias] = field(default_factory=dict)
    treatment_aliases: Mapping[str, Mapping[str, Alias]] = field(default_factory=dict)


@dataclass(frozen=True)
class Intake:
    datasets: list[Dataset]
    files: list[tuple[str, str]]
    """Name and checksum."""
    columns: dict[str, str]
    notes: list[Phrase]
    account: Account


def read_files(sources: Sequence[Path | pd.DataFrame], options: ImportOptions, known: Known) -> Intake:
    if not sources:
        raise InputError(say("Name at least one file."))
    check_split_options(options)
    context = ImportContext(options)
    with with_columns_shown(context.columns):
        files, parts = _read_all(sources, context)
        datasets = list(_datasets(parts, known, context))
        context.faults.stop_if_any()
        account = context.ledger.closed(context.faults)
    return Intake(datasets, files, context.columns, context.notes, account)


@contextmanager
def with_columns_shown(columns: Mapping[str, str]) -> Iterator[None]:
    """A fault is often a column that was taken for the wrong thing, so a refusal says how each was taken."""
    try:
        yield
    except InputError as error:
        by_use: dict[str, list[str]] = {}
        for header, use in columns.items():
            by_use.setdefault(use, []).append(header)
        uses = [say("{use}: {headers}", use=use, headers=listed(own)) for use, own in by_use.items()]
        shown = [say("The columns were taken as {uses}.", uses=joined(uses, "; "))] if uses else []
        raise InputError(error.faults, error.total, [*error.closing, *shown]) from None


def _read_all(
    sources: Sequence[Path | pd.DataFrame], context: ImportContext
) -> tuple[list[tuple[str, str]], list[Records]]:
    """The same file twice is read once."""
    numbers = frame_numbers(sources)
    files: list[tuple[str, str]] = []
    found: list[tuple[SourceFile, list[Table]]] = []
    for position, given in enumerate(steps(sources, "Reading")):
        source = read_source(given, context.options.encoding, numbers.get(position))
        if (source.name, source.sha256) not in files:
            files.append((source.name, source.sha256))
            found += [(file, _tables(file, context)) for file in source.files]
            if source.unread:
                note = say("{name}: passed over {files}.", name=source.name, files=listed(source.unread))
                context.notes.append(note)
    _check_named_headers(
        [column.header for _, tables in found for table in tables for column in table.columns], context.options
    )
    parts = [part for file, tables in found for part in _records_of(tables, file, context, len(found) > 1)]
    _check_options_are_used(parts, context.options)
    return files, parts


def _tables(file: SourceFile, context: ImportContext) -> list[Table]:
    _note_encoding(file, context)
    return tables_of(file, context)


def _check_options_are_used(parts: list[Records], options: ImportOptions) -> None:
    if (options.reps or options.df) and not any(part.kind in ("means", "ems", "effects") for part in parts):
        raise InputError(
            say("--reps and --df are for means or effects, and these are not. If they are, add --kind means.")
        )
    has_plots = any(part.kind == "plots" for part in parts)
    for name in ("whole_plot", "strip", "sub_plot", "repeats"):
        if getattr(options, name) and not has_plots:
            raise InputError(
                say("{option} is for a file of plots, and this has none. Leave it out.", option=flag(name))
            )
    for header, role in named_roles(options).items():
        if role in ("rep", "block", "whole_plot", *DESIGN_ROLES) and not has_plots:
            problem = say('--column "{role}={header}" is for a file of plots. Leave it out, or add --kind plots.')
            raise InputError(problem.given(role=role, header=header))


def read_groups(source: Path | pd.DataFrame, options: ImportOptions) -> pd.DataFrame:
    """A table of site and domain, with season and trial where it has them, and the place of each row."""
    context = ImportContext(options)
    file = read_source(source, options.encoding).files[0]
    table = without_summary_rows(tables_of(file, context)[0], context)
    _check_named_headers([column.header for column in table.columns], options)
    by_key = {key_of(column.header): column for column in table.others}
    domain = next(
        (by_key[key] for key in DOMAINS.split() if key in by_key), table.others[0] if len(table.others) == 1 else None
    )
    if domain is None or "site" not in table.roles:
        raise InputError(
            say('{place} needs the columns "site" and "domain", and can have "season".', place=table.sheet.place)
        )
    context.faults.stop_if_any()
    complete_labels(table, "groups", options, [])
    found: dict[str, object] = {
        role: np.asarray(table.roles[role].cells) for role in ("site", "season", "trial") if role in table.roles
    }
    domains = labels.recoded(labels.blanked(domain.cells), lambda text: re.sub(r"^(\d+)\.0$", r"\1", text))
    return pd.DataFrame({**found, "domain": np.asarray(domains), "place": [*map(context.faults.place, table.rows)]})


def _note_encoding(source: SourceFile, context: ImportContext) -> None:
    if source.encoding not in ("", "ascii", "utf_8"):
        note = say("{name} was read as {encoding}. If its names look wrong, use --encoding.")
        context.notes.append(note.given(name=source.name, encoding=source.encoding))


def _records_of(
    tables: list[Table], source: SourceFile, context: ImportContext, is_one_of_several: bool
) -> list[Records]:
    _check_sheets_agree_on_sites(tables)
    found = []
    for as_found in tables:
        before = dict(context.columns)
        _note_columns(as_found, context)  # For a refusal from the steps that follow.
        kind, table = shaped(as_found, source.sheets, context)
        context.columns.clear()
        context.columns |= before
        _note_columns(table, context)
        if table.layout.note:
            context.notes.append(table.layout.note.given(place=table.sheet.place))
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
    records = following_aliases(records, "site", known.site_aliases, context.faults)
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
        own = with_design_roles(with_treatments(own), context)
        own = with_seen_splits(with_named_splits(own, context), context)
        yield name, following_aliases(own, "treatment", known.treatment_aliases.get(name, {}), context.faults)
