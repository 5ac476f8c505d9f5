"""The way in: from the files that a user names to checked datasets."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from recdom_db.intake import labels
from recdom_db.intake.datasets import Assembly, build_dataset, trial_ids
from recdom_db.intake.headers import Table, matching, named_headers, read_table
from recdom_db.intake.layouts import key_of
from recdom_db.intake.records import Records, concatenated, identified, read_records
from recdom_db.intake.shapes import shaped
from recdom_db.intake.sheets import Sheet, SourceFile, read_file, tidied
from recdom_db.intake.treatments import with_treatments
from recdom_db.model.codes import Thing
from recdom_db.model.dataset import Dataset
from recdom_db.model.errors import InputError, no_such, unknown
from recdom_db.model.labels import folded
from recdom_db.model.messages import Phrase, listed, plural, say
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


def read_files(paths: Sequence[Path], options: ImportOptions, known: Known) -> Intake:
    if not paths:
        raise InputError(say("Name at least one file."))
    work, files, offered = Assembly(options), [], []
    by_kind: dict[str, list[Records]] = {kind: [] for kind in _KINDS_IN_ORDER}
    for path in steps(paths, "Reading"):
        source = read_file(path, options.encoding)
        if (path.name, source.sha256) in files:
            continue
        files.append((path.name, source.sha256))
        if source.encoding not in ("", "ascii", "utf_8"):
            work.notes.append(
                say(
                    "{name} was read as {encoding}. If its names look wrong, use --encoding.",
                    name=path.name,
                    encoding=source.encoding,
                )
            )
        tables = _tables(source, work)
        offered += [column.header for table in tables for column in table.columns]
        if path is paths[-1]:
            _check_named_headers(offered, options)
        for kind, table in _shaped_tables(tables, source, work):
            _note_columns(table, work)
            records = read_records(kind, table, options, work.faults)
            by_kind[kind].append(_with_experiment(records, table, options, several_files=len(paths) > 1))
    datasets = [
        build_dataset(name, records, known.traits.get(name or "", set()), work)
        for parts in by_kind.values()
        if parts
        for name, records in _experiments(identified(concatenated(parts)), known, work)
    ]
    work.faults.stop_if_any()
    return Intake(datasets, files, work.columns, work.notes)


def read_groups(path: Path) -> pd.DataFrame:
    """A file of site and domain, with season and trial where it has them."""
    work = Assembly(ImportOptions())
    table = _tables(read_file(path), work)[0]
    by_key = {key_of(column.header): column for column in table.others}
    domain = next((by_key[key] for key in ("domain", "group", "cluster", "zone") if key in by_key), None)
    if domain is None or "site" not in table.roles:
        raise InputError(say('{name} needs the columns "site" and "domain", and can have "season".', name=path.name))
    work.faults.stop_if_any()
    roles = {"site": "site", "year": "season", "season": "season", "trial": "trial"}
    found = {roles[role]: np.asarray(table.roles[role].cells) for role in roles if role in table.roles}
    return pd.DataFrame({**found, "domain": np.asarray(domain.cells), "place": [*map(work.faults.place, table.rows)]})


def _tables(source: SourceFile, work: Assembly) -> list[Table]:
    options, sheets = work.options, source.sheets
    if options.sheet and sheets[0].title:
        titles = [sheet.title for sheet in sheets]
        for name in options.sheet:
            if not matching(name, titles):
                raise unknown(Thing.SHEET, name, titles, source.path.name)
        sheets = [sheet for sheet in sheets if sheet.title in {matching(name, titles) for name in options.sheet}]
    found = [(sheet, read_table(sheet, options, work.faults, work.notes)) for sheet in sheets]
    described = {table.layout.description for _, table in found if table and table.layout.description}
    tables = [table for sheet, table in found if table and folded(sheet.title) not in described]
    if len(tables) > 1:
        tables = [table for table in tables if _holds_data(table)] or tables
    if not tables:
        raise InputError(_no_table(sheets[0]))
    used = [table.sheet.title for table in tables] + [each.title for each in sheets if folded(each.title) in described]
    if passed := [f'"{sheet.title}"' for sheet in sheets if sheet.title not in used and sheet.columns]:
        work.notes.append(
            plural(
                "{name}: no trial data was found on the sheet {titles}.",
                "{name}: no trial data was found on the sheets {titles}.",
                len(passed),
                name=source.path.name,
                titles=listed(passed),
            )
        )
    return tables


def _holds_data(table: Table) -> bool:
    """A sheet of notes can mention a site or a treatment, but has no numbers beside two such headers."""
    named = len(table.roles) + sum(bool(column.use) for column in table.others)
    measured = [*table.others, *(table.roles[role] for role in ("value", "mean", "ems") if role in table.roles)]
    digits = [labels.where(column.cells, lambda text: text.lstrip("-+.")[:1].isdigit()).any() for column in measured]
    return folded(table.sheet.title) in ("sites", "locations") or (
        any(digits) and (named > 1 or "treatment" in table.roles)
    )


def _no_table(sheet: Sheet) -> Phrase:
    first = next((row for row in sheet.top() if sum(map(bool, row)) > 1), None)
    if first is None:
        return say(
            "{place} holds no table. It needs a header row, and columns divided by commas, semicolons or tabs.",
            place=sheet.place,
        )
    return say(
        "{place} has no rows of data below a header that names a site or a treatment. It starts with {cells}. "
        "If those are headers, give their roles, as in --column site=HEADER.",
        place=sheet.place,
        cells=listed(filter(None, first)),
    )


def _shaped_tables(tables: list[Table], source: SourceFile, work: Assembly) -> list[tuple[str, Table]]:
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
    return [shaped(table, work.options, source.sheets, work.notes) for table in tables]


def _check_named_headers(offered: list[str], options: ImportOptions) -> None:
    for name in named_headers(options):
        if not matching(name, offered):
            raise InputError(no_such(Thing.COLUMN, name, dict.fromkeys(offered)))


def _note_columns(table: Table, work: Assembly) -> None:
    if table.layout.note:
        work.notes.append(table.layout.note.given(place=table.sheet.place))
    work.columns |= {column.header: role.replace("_", " ") for role, column in table.roles.items()}
    identifying = table.keyed(f"{table.layout.trial_parts} {' '.join(table.layout.codes.values())}")
    for column in table.ignored:
        work.columns[column.header] = "id" if any(column is other for other in identifying) else "passed over"


def _with_experiment(records: Records, table: Table, options: ImportOptions, several_files: bool) -> Records:
    found = dict(records.labels)
    if options.experiment is not None:
        own = found.pop("experiment", None)
        if own is not None and len(own.unique()) > 1:  # Two experiments at one site stay two trials.
            found["trial"] = labels.combined([own, records.label("trial")], lambda *parts: " ".join(parts).strip())
    elif "experiment" not in found and several_files and table.is_named_for_site:
        raise InputError(
            say("These files are one for each site. Say what experiment they make, with --experiment NAME.")
        )
    name = tidied(options.experiment if options.experiment is not None else table.sheet.file.stem)
    found.setdefault("experiment", labels.constant(name, len(records.rows)))
    return replace(records, labels=found)


def _experiments(records: Records, known: Known, work: Assembly) -> Iterator[tuple[str | None, Records]]:
    records = _following(records, "site", known.site_aliases)
    if records.kind == "sites":
        yield work.options.experiment and tidied(work.options.experiment), records
        return
    experiment = records.labels["experiment"]
    if "" in experiment.categories:
        problem = say("the experiment has no name. Fill it in, or give --experiment NAME.")
        work.faults.add(records.rows, experiment == "", "", problem)
    names = sorted(experiment.unique())
    for name in names:
        own = records if len(names) == 1 else records.take(np.flatnonzero(experiment == name))
        own = with_treatments(own, trial_ids(own), work.options)
        yield name, _following(own, "treatment", known.treatment_aliases.get(name, {}))


def _following(records: Records, role: str, aliases: Mapping[str, str]) -> Records:
    if not aliases or role not in records.labels:
        return records
    renamed = labels.recoded(records.labels[role], lambda name: aliases.get(name, name))
    codes = {aliases.get(name, name): code for name, code in records.codes.get(role, {}).items()}
    return replace(records, labels={**records.labels, role: renamed}, codes={**records.codes, role: codes})
