"""Renames and merges, with aliases that later imports follow; marks treatments; keeps definitions."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from recdom_db.intake.sheets import tidied
from recdom_db.model.errors import RecdomError, unknown
from recdom_db.model.result import Result, Table
from recdom_db.model.wording import command, in_season, listing
from recdom_db.services.changes import change
from recdom_db.services.fitting import find_trait
from recdom_db.services.scope import name_trials
from recdom_db.stats.trial.expressions import read_contrast
from recdom_db.store.experiment import Experiment, find_experiment, read_experiment
from recdom_db.store.journal import Change
from recdom_db.store.session import Session

RENAMED, MERGED = ("site", "treatment", "experiment", "domain"), ("site", "treatment")


def _scope(session: Session, kind: str, experiment: str | None) -> dict[str, int]:
    return {"experiment_id": find_experiment(session, experiment)[0]} if kind in ("treatment", "domain") else {}


def _stored(session: Session, table: str, name: str, scope: dict[str, int]) -> pd.DataFrame:
    found = session.rows(table, name=name, **scope)
    if found.empty:
        raise unknown(table.replace("grouping", "saved analysis"), name, session.rows(table, ["name"], **scope)["name"])
    return found


def rename(session: Session, kind: str, old: str, new: str, experiment: str | None, saved: str | None) -> Result:
    if kind not in RENAMED:
        raise unknown("kind of thing to rename", kind, RENAMED)
    if not (new := tidied(new)):
        raise RecdomError("The new name is empty.")
    scope = _scope(session, kind, experiment)
    with change(session, "renaming") as record:
        record.summary = f'the {kind} "{old}" is now "{new}".'
        if kind == "domain":
            _rename_domain(record, scope, saved, old, new)
        else:
            stored = _stored(session, kind, old, scope)
            aliases = session.rows(f"{kind}_alias", alias=new, **scope) if kind in MERGED else stored[:0]
            number = stored["id"].iloc[0]
            if len(session.rows(kind, name=new, **scope)) or (len(aliases) and aliases[f"{kind}_id"].iloc[0] != number):
                cure = (
                    f"If they are one, use: {command('merge', kind, old, new, experiment=experiment)}"
                    if kind in MERGED
                    else "Choose another name."
                )
                raise RecdomError(f'There is already a {kind} "{new}". {cure}')
            record.update(kind, stored, name=new)
            if kind in MERGED:
                record.delete(f"{kind}_alias", aliases)
                record.put(f"{kind}_alias", alias=old, **scope, **{f"{kind}_id": number})
    return Result(summary=[f"Renamed: {record.summary}", "Later imports will follow the old name." * (kind in MERGED)])


def _rename_domain(record: Change, scope: dict[str, int], saved: str | None, old: str, new: str) -> None:
    if saved is None:
        raise RecdomError("Domains are named in a saved analysis. Say which, with --saved NAME.")
    members = record.session.rows(
        "grouping_member", grouping_id=_stored(record.session, "grouping", saved, scope)["id"]
    )
    if old not in set(members["domain"]):
        raise unknown("domain", old, members["domain"].dropna().unique(), f'in "{saved}"')
    if new in set(members["domain"]):
        raise RecdomError(f'"{saved}" already has a domain "{new}". Choose another name.')
    record.update("grouping_member", members[members["domain"] == old], domain=new)


def merge(session: Session, kind: str, name: str, into: str, experiment: str | None) -> Result:
    if kind not in MERGED:
        raise unknown("kind of thing to merge", kind, MERGED)
    scope, link = _scope(session, kind, experiment), f"{kind}_id"
    source, target = (_stored(session, kind, each, scope) for each in (name, into))
    gone, kept = int(source["id"].iloc[0]), int(target["id"].iloc[0])
    if gone == kept:
        raise RecdomError(f"That is one {kind}. Name the one to go, and then the one to keep.")
    if kind == "site":
        _refuse_colliding_trials(session, gone, kept, name, into)
    else:
        _refuse_colliding_plots(session, read_experiment(session, experiment), gone, kept, name, into)
    users = (
        ("trial", "grouping_member", "site_alias")
        if kind == "site"
        else ("plot", "reported_mean", "exclusion", "treatment_alias")
    )
    with change(session, "merge") as record:
        for table in users:
            record.update(table, session.rows(table, **{link: gone}), **{link: kept})
        dropped = _move_unless_held(record, f"{kind}_attribute", link, gone, kept, "name", "value")
        if kind == "treatment":
            dropped += ["cost"] * bool(
                _move_unless_held(record, "treatment_cost", link, gone, kept, "change_id", "amount", one=True)
            )
            record.update(
                kind,
                target,
                **{flag: bool(source[flag].iloc[0] | target[flag].iloc[0]) for flag in ("is_check", "is_local")},
            )
        record.delete(kind, source)
        record.put(f"{kind}_alias", alias=name, **scope, **{link: kept})
        record.summary = f'the {kind} "{name}" into "{into}".'
    notes = [f'The two differed in {listing(dropped)}; the values of "{into}" stand.'] * bool(dropped)
    return Result(summary=[f"Merged {record.summary}", "Later imports will follow the old name."], left_out=notes)


def _move_unless_held(
    record: Change, table: str, link: str, gone: int, kept: int, key: str, value: str, one: bool = False
) -> list[Any]:
    """Moves the rows that the one kept has no counterpart of. Returns the keys of those that disagreed with theirs."""
    ours, theirs = (record.session.rows(table, **{link: number}) for number in (gone, kept))
    held = (
        pd.Series(theirs[value].iloc[0] if len(theirs) else None, ours.index)
        if one
        else ours[key].map(theirs.set_index(key)[value])
    )
    record.update(table, ours[held.isna()], **{link: kept})
    record.delete(table, ours[held.notna()])
    return list(ours[key][held.notna() & (held != ours[value])])


def _refuse_colliding_trials(session: Session, gone: int, kept: int, name: str, into: str) -> None:
    trials = session.rows("trial", site_id=[gone, kept])
    if len(both := trials[trials.duplicated(["experiment_id", "season_id", "label"])]):
        experiments, seasons = (
            session.rows("experiment").set_index("id")["name"],
            session.rows("season").set_index("id")["label"],
        )
        where = listing(
            f"{experiments[row.experiment_id]}{in_season(seasons[row.season_id])}" for row in both.itertuples()
        )
        raise RecdomError(
            f'"{name}" and "{into}" each have a trial of {where}, and merging would pool '
            "them. If they are one trial, undo "
            "the import and correct the file; if two sowings, import them with a trial column. Nothing was changed."
        )


def _refuse_colliding_plots(
    session: Session, experiment: Experiment, gone: int, kept: int, name: str, into: str
) -> None:
    for table, cell in (("plot", ["trial_id", "rep", "block"]), ("reported_mean", ["trial_id", "trait_id"])):
        rows = session.rows(table, [*cell, "treatment_id"], treatment_id=[gone, kept]).drop_duplicates()
        if len(both := rows[rows.duplicated(cell)]):
            where = name_trials(experiment, experiment.trial_positions(both["trial_id"].drop_duplicates()))
            raise RecdomError(
                f'"{name}" and "{into}" were sown side by side at {where}, so they cannot be merged. '
                "If that is a slip, correct the file and import it with --replace."
            )
    levels = experiment.levels.iloc[[experiment.treatment(name), experiment.treatment(into)]]
    if differing := list(levels.columns[levels.nunique() > 1]):
        raise RecdomError(
            f'"{name}" and "{into}" have different levels of {listing(differing)}, so they cannot be merged.'
        )
    if experiment.exclusions["treatment_id"].isin([gone, kept]).any():
        raise RecdomError(
            f'"{name}" or "{into}" is excluded somewhere, and merging would exclude the other '
            "too. Use `recdom include` first."
        )


def mark(session: Session, name: str, treatments: Sequence[str], check: bool | None, local: bool | None) -> Result:
    experiment = read_experiment(session, name)
    flags = {flag: value for flag, value in (("is_check", check), ("is_local", local)) if value is not None}
    if not flags:
        raise RecdomError("Say how to mark them: --check, --local, --no-check or --no-local.")
    stored = session.rows(
        "treatment", id=[experiment.treatments["id"].iat[experiment.treatment(each)] for each in treatments]
    )
    meanings = {"is_check": "a check", "is_local": "different at every site"}
    with change(session, "marking") as record:
        record.update("treatment", stored, **flags)
        record.summary = (
            f"{listing(treatments)}: "
            f"{listing(('not ' * (not value) + meanings[flag] for flag, value in flags.items()))}."
        )
    return Result(summary=[f"Marked {record.summary}"])


def define(
    session: Session, name: str, called: str | None, formula: str | None, contrasts: Sequence[str], remove: bool
) -> Result:
    experiment, sentences = read_experiment(session, name), []
    if (called is not None) != ((formula is not None) + bool(contrasts) + remove == 1):
        raise RecdomError("Give a name, and one of --formula, --contrast and --remove.")
    if called is not None:
        with change(session, "definition") as record:
            if remove and called not in set(experiment.definitions["name"]):
                raise unknown("definition", called, experiment.definitions["name"], experiment.name)
            if remove:
                record.delete("definition", experiment.definitions[experiment.definitions["name"] == called])
            else:
                _check_definition(experiment, called, formula, contrasts)
                kind, text = ("formula", formula) if formula else ("contrasts", "\n".join(contrasts))
                record.put("definition", experiment_id=experiment.id, name=called, kind=kind, text=text)
            record.summary = f'"{called}" {"removed from" if remove else "defined for"} {experiment.name}.'
        sentences = [record.summary, f"Use it with --{'trait' if formula else 'contrast'} {called}." * (not remove)]
    table = read_experiment(session, name).definitions[["name", "kind", "text"]]
    return Result({"definitions": Table("Definitions", table)}, sentences or ["Nothing is defined yet."] * table.empty)


def _check_definition(experiment: Experiment, called: str, formula: str | None, contrasts: Sequence[str]) -> None:
    if not called.strip() or "=" in called or experiment.trait(called) is not None:
        raise RecdomError(f'"{called}" cannot name a definition: it is empty, has an = in it, or is a measured trait.')
    if formula is not None and find_trait(experiment, formula).formula is None:
        raise RecdomError(f"{formula} is a measured trait. A formula combines traits, as in 3*beans + maize.")
    for text in contrasts:
        for treatment in read_contrast(text)[1]:
            experiment.treatment(treatment)
