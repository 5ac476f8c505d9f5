"""Classes the columns that have no role: traits, effects, or descriptions of a site, a trial or a treatment."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from recdom_db.intake import labels
from recdom_db.intake.faults import Faults
from recdom_db.intake.numbers import State
from recdom_db.intake.records import Field, Records
from recdom_db.model.arrays import Array

UNUSED = "unused"
_NOT_STATED = ("", "NA", "N/A", "#N/A", "NaN", "<NA>")


def class_of(field: Field, kind: str, owners: Mapping[str, Array], stored_traits: Collection[str]) -> str:
    """trait, effect, factor, excluded, site, trial, treatment or UNUSED."""
    if field.use == "measured":
        return "trait" if field.is_numeric() else UNUSED
    if field.use or kind == "sites":
        use = "site" if kind == "sites" else field.use
        return "effect" if kind == "effects" and use == "trait" else use
    if kind in ("plots", "means") and field.name.casefold() in stored_traits:
        return "trait"
    values = pd.factorize(field.number)[0] if _is_all_numbers(field) else stated(field)
    given = values >= 0 if isinstance(values, np.ndarray) else labels.where(values, bool)
    if not given.any():
        return "trait" if field.is_numeric() and kind != "ems" else UNUSED
    if kind == "effects" and field.is_numeric():
        return "effect"
    for owner, groups in owners.items():
        several_rows = (np.bincount(groups) > 1).mean() >= 0.5 or not field.is_numeric() or kind == "ems"
        if several_rows and not labels.varies_within(groups[given], values[given]).any():
            return owner
    return "trait" if field.is_numeric() and kind != "ems" else UNUSED


def _is_all_numbers(field: Field) -> bool:
    return field.is_numeric() and not (field.state == State.TEXT).any()


def stated(field: Field) -> pd.Categorical:
    """An attribute's values as they are stored: numbers in one spelling, and "" where nothing is stated."""
    if field.use == "factor":
        return field.text
    if not _is_all_numbers(field):
        return labels.recoded(field.text, lambda text: "" if text in _NOT_STATED else text)
    codes, numbers = pd.factorize(field.number, use_na_sentinel=False)
    return labels.from_codes(codes, ["" if np.isnan(number) else f"{number:.15g}" for number in numbers.tolist()])


def attributes(
    records: Records, fields: Collection[Field], owner: str, keys: pd.Categorical | Array, faults: Faults
) -> pd.DataFrame:
    """One row for each owner and attribute. An owner with two values is a fault."""
    frames = [pd.DataFrame(columns=[owner, "name", "value", "row"])]
    for field in fields:
        if field.use != "factor":
            _check_numbers(field, records, faults)
        values = stated(field)
        given = np.flatnonzero(labels.where(values, bool))
        rows, values, groups = records.rows[given], values[given], labels.group_ids(keys[given])
        first = labels.first_rows(groups)

        def differs(
            at: int, rows: Array = rows, values: pd.Categorical = values, earlier: Array = first[groups]
        ) -> str:
            place = faults.place(rows[earlier[at]], beside=rows[at])
            cure = "Give each site one row, with a summary if need be." if records.kind == "sites" else "Correct one."
            return f'this {owner} has "{values[at]}" here, but "{values[earlier[at]]}" in {place}. {cure}'

        faults.add(rows, values.codes != values.codes[first[groups]], field.header, differs)
        name = f"{field.name} ({field.unit})" if field.unit and field.use != "factor" else field.name
        frames.append(
            pd.DataFrame(
                {
                    owner: np.asarray(keys[given][first]),
                    "name": name,
                    "value": np.asarray(values[first]),
                    "row": rows[first],
                }
            )
        )
    return pd.concat(frames[1:] or frames, ignore_index=True)


def _check_numbers(field: Field, records: Records, faults: Faults) -> None:
    """A few words among many numbers are slips. More make a column of codes, such as soil classes 1, 2 and 2b."""
    numbers, words = (field.text[field.state == state].unique().size for state in (State.NUMBER, State.TEXT))
    slips = numbers >= 5 * max(words, 1) and records.kind == "sites"
    field.check(records.rows, faults, among=slips or field.state == State.AMBIGUOUS)
