"""Classes the columns that have no role: traits, effects, or descriptions of a site, a trial or a treatment."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from recdom_db.intake import labels
from recdom_db.intake.faults import Faults
from recdom_db.intake.numbers import State
from recdom_db.intake.records import Field, Records
from recdom_db.model.arrays import Array
from recdom_db.model.messages import Message, Phrase, say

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

        _check_one_value_each(values, first[groups], rows, field.header, _two_values(owner, records.kind), faults)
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


def _two_values(owner: str, kind: str) -> Message:
    if kind == "sites":
        return say(
            'this site has "{value}" here, but "{other}" in {place}. Give each site one row, with a summary if need be.'
        )
    return {
        "site": say('this site has "{value}" here, but "{other}" in {place}. Correct one.'),
        "trial": say('this trial has "{value}" here, but "{other}" in {place}. Correct one.'),
        "treatment": say('this treatment has "{value}" here, but "{other}" in {place}. Correct one.'),
    }[owner]


def _check_one_value_each(
    values: pd.Categorical, earlier: Array, rows: Array, header: str, problem: Message, faults: Faults
) -> None:
    """`earlier` is, for each value, the position of its owner's first."""

    def differs(at: int) -> Phrase:
        place = faults.place(rows[earlier[at]], beside=rows[at])
        return problem.given(value=values[at], other=values[earlier[at]], place=place)

    faults.add(rows, values.codes != values.codes[earlier], header, differs)


def _check_numbers(field: Field, records: Records, faults: Faults) -> None:
    """A few words among many numbers are slips. More make a column of codes, such as soil classes 1, 2 and 2b."""
    numbers, words = (field.text[field.state == state].unique().size for state in (State.NUMBER, State.TEXT))
    slips = numbers >= 5 * max(words, 1) and records.kind == "sites"
    field.check(records.rows, faults, among=slips or field.state == State.AMBIGUOUS)
