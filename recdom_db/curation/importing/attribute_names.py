"""Keeps one attribute one: a file's "altitude (ft)" joins the archive's "altitude (m)", and is converted."""

from collections.abc import Collection, Iterable
from dataclasses import replace

import pandas as pd

from recdom_db.curation.importing.reconciling import Place, Reconciler
from recdom_db.model.attribute_units import Header
from recdom_db.model.dataset import Dataset
from recdom_db.model.errors import MOST_FAULTS, InputError
from recdom_db.model.labels import folded
from recdom_db.model.messages import say


def in_stored_units(dataset: Dataset, work: Reconciler, scope: dict[str, int]) -> Dataset:
    """An attribute can be stored with the sites in one season and with the trials in the next, so both are searched."""
    if dataset.site_attributes.empty and dataset.trial_attributes.empty:
        return dataset
    session = work.change.session
    trials = session.rows("trial", ["id"], **scope)["id"]
    owners = {"site_attribute": {}, "trial_attribute": {"trial_id": trials}}
    stored = sorted({name for table, own in owners.items() for name in session.rows(table, ["name"], **own)["name"]})
    dataset = replace(
        dataset,
        site_attributes=_respelt(dataset.site_attributes, stored),
        trial_attributes=_respelt(dataset.trial_attributes, stored),
    )
    names = list(dict.fromkeys([*dataset.site_attributes["name"], *dataset.trial_attributes["name"]]))
    for name in (name for name in names if name not in stored):
        beside = [other for other in names if other != name and _are_namesakes(name, other)]
        namesakes = [other for other in stored if other not in beside and _are_namesakes(name, other)]
        kept = next((other for other in namesakes if _converts(name, other)), None)
        if kept is not None and not beside:
            dataset = _joined(dataset, name, kept, work)
        elif namesakes and not beside:
            _settle_unlike(name, namesakes, work, owners)
        elif twins := [other for other in (*beside, *namesakes) if Header.of(other).unit and _converts(name, other)]:
            _note_apart(name, twins[0], work)
    return dataset


def _respelt(rows: pd.DataFrame, stored: Collection[str]) -> pd.DataFrame:
    return rows.assign(name=rows["name"].map(_spellings(rows["name"].unique(), stored)))


def _spellings(names: Iterable[str], stored: Collection[str]) -> dict[str, str]:
    """What was "Rain" last season and is "rain" now stays "Rain"."""
    by_case = {name.casefold(): name for name in sorted(stored, reverse=True)}
    return {name: name if name in stored else by_case.get(name.casefold(), name) for name in names}


def in_stored_spelling(dataset: Dataset, work: Reconciler, scope: dict[str, int]) -> Dataset:
    """For factors and the treatments' other attributes, which have no units to convert."""
    if dataset.treatment_attributes.empty:
        return dataset
    session = work.change.session
    treatments = session.rows("treatment", ["id"], **scope)["id"]
    stored = set(session.rows("treatment_attribute", ["name"], treatment_id=treatments)["name"])
    factors = _spellings(dataset.factors, stored)
    return replace(
        dataset,
        treatment_attributes=_respelt(dataset.treatment_attributes, stored),
        factors=list(factors.values()),
        factor_units={factors[name]: unit for name, unit in dataset.factor_units.items()},
    )


def _are_namesakes(name: str, other: str) -> bool:
    first = Header.of(name)
    second = Header.of(other)
    return bool(first.unit or second.unit) and folded(first.subject) == folded(second.subject)


def _converts(name: str, kept: str) -> bool:
    unit = Header.of(name).unit
    return Header.of(kept).takes(unit) if unit else Header.of(kept).has_known_unit


def _joined(dataset: Dataset, name: str, kept: str, work: Reconciler) -> Dataset:
    if Header.of(kept).is_in(Header.of(name).unit):
        note = say('"{name}" is taken to be the stored "{kept}".')
    else:
        note = say('"{name}" was converted to the stored "{kept}".')
    work.notes.append(note.given(name=name, kept=kept))
    return replace(
        dataset,
        site_attributes=_converted(dataset.site_attributes, name, kept, dataset.place),
        trial_attributes=_converted(dataset.trial_attributes, name, kept, dataset.place),
    )


def _converted(rows: pd.DataFrame, name: str, kept: str, place: Place) -> pd.DataFrame:
    unit = Header.of(name).unit
    wanted = Header.of(kept)
    own = rows[rows["name"] == name]
    numbers = own["value"].map(lambda text: wanted.cell(text, unit))
    if len(words := own[numbers.isna()]) and not wanted.is_in(unit):
        problem = say(
            '{place}: "{text}" under "{name}" is not a number, so it cannot be converted to the stored "{kept}". '
            "Correct it, or leave it empty.",
            name=name,
            kept=kept,
        )
        cells = words[["row", "value"]].to_numpy()[:MOST_FAULTS]
        raise InputError([problem.given(place=place(row), text=text) for row, text in cells], len(words))
    rows = rows.copy()
    rows.loc[own.index, "value"] = numbers.where(numbers.notna(), own["value"])
    rows.loc[own.index, "name"] = kept
    return rows


def _settle_unlike(name: str, namesakes: list[str], work: Reconciler, owners: dict[str, dict[str, pd.Series]]) -> None:
    """For an attribute that converts to none of its stored namesakes."""
    given = Header.of(name)
    kept = namesakes[0]
    if given.has_known_unit and len(namesakes) == 1 and not Header.of(kept).unit:
        for table, own in owners.items():
            work.change.update(table, work.change.session.rows(table, name=kept, **own), name=name)
        note = say('"{kept}" had no unit, and is now taken to be "{name}" throughout.', kept=kept, name=name)
        work.notes.append(note)
    elif given.has_known_unit and Header.of(kept).has_known_unit:
        raise InputError(
            say(
                'The archive has "{kept}", and this file has "{name}", which cannot be converted to it exactly. '
                "Convert the column and its header, or give the attribute another name.",
                kept=kept,
                name=name,
            )
        )
    else:
        _note_apart(name, kept, work)


def _note_apart(name: str, other: str, work: Reconciler) -> None:
    note = say(
        '"{name}" is stored as an attribute of its own, beside "{other}". If they are the same, run `recdom undo`, '
        "and import the values under one header, in one unit.",
        name=name,
        other=other,
    )
    work.notes.append(note)
