"""Gathers the measured values, whether the traits are in columns or in rows."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from recdom_db.intake import labels
from recdom_db.intake.classes import are_scores
from recdom_db.intake.context import ImportContext
from recdom_db.intake.faults import Faults
from recdom_db.intake.fields import Field
from recdom_db.intake.numbers import State
from recdom_db.intake.records import Records
from recdom_db.intake.tables import holds_a_yield
from recdom_db.intake.words import ROLES, without_ids
from recdom_db.model.arrays import Array
from recdom_db.model.labels import folded
from recdom_db.model.messages import Message, Phrase, say
from recdom_db.model.units import conversion, split_unit

_CODES_FOR_LOST = (-9, -99, -999, -9999)
# Two values are the same if they differ by no more than converting a unit can cause.
_ROUNDING = 1e-12
_WORDS = say("words or scores")
_MERGED = say(
    "the value is merged with the one above, so it would count twice. Unmerge them, and give each row its own."
)


@dataclass(frozen=True)
class _Part:
    """One trait's values from one column, and their positions among the records."""

    trait: str
    at: Array
    values: Array
    is_blank: Array
    origins: Array


class Measurements:
    """Values by position among the records, with each trait's unit."""

    def __init__(self, records: Records, context: ImportContext) -> None:
        self._records = records
        self._options = context.options
        self._faults = context.faults
        self._ledger = context.ledger
        self._parts: list[_Part] = []
        self.units: dict[str, str] = {}
        self.words: list[str] = []
        """Traits in rows whose values are words, or scores such as 20MS, and are not stored."""

    def add_column(self, field: Field) -> None:
        self._add(field.name, field.unit, field, field.state != State.ABSENT)

    def add_values(self, field: Field, stored_traits: Collection[str]) -> None:
        """The column of values or means, whose trait another column, its header or an option names."""
        trait = self._records.label("trait")
        for label in trait.unique():
            rows = (trait == label) & (field.state != State.ABSENT)
            name, unit = split_unit(without_ids(label) or self.bare_name(field))
            if label and _is_no_measurement(replace(field, name=name), rows, stored_traits):
                self.words.append(name)
                self._ledger.pass_over(self._records.rows[rows], field.origins[rows], _WORDS, name)
            else:
                self._add(name, unit or field.unit, field, rows)

    def bare_name(self, field: Field | None) -> str:
        """The trait of values that no column names. Empty where nothing says what was measured."""
        generic = " ".join(ROLES[role] for role in ("mean", "value")).split()
        named = field.name if field and folded(field.name) not in generic else ""
        return self._options.trait_name or named

    def frame(self, trial: Array) -> pd.DataFrame:
        """at, origin, trait, value. A trait that is blank in a whole trial, beside others, was not measured."""
        filled = np.zeros(trial.max() + 1, bool)
        for part in self._parts:
            filled[trial[part.at[~part.is_blank]]] = True
        names = []
        positions = []
        values = []
        origins = []
        for part in self._parts:
            measured = np.bincount(trial[part.at], ~part.is_blank, len(filled)) > 0
            kept = (measured | ~filled)[trial[part.at]]
            names.append(labels.constant(part.trait, kept.sum()))
            positions.append(part.at[kept])
            values.append(part.values[kept])
            origins.append(part.origins[kept])
        return pd.DataFrame(
            {
                "at": np.concatenate(positions),
                "origin": np.concatenate(origins),
                "trait": labels.stacked(names),
                "value": np.concatenate(values),
            }
        )

    def _add(self, name: str, unit: str, field: Field, rows: Array) -> None:
        name = next((known for known in self.units if known.casefold() == name.casefold()), name)
        field.check(self._records.rows, self._faults, among=rows)
        self._check_codes(field, rows)
        is_merged = (
            self._ledger.are_filled_down(self._records.rows, field.origins) & rows & (field.state == State.NUMBER)
        )
        self._faults.add(self._records.rows, is_merged, field.header, _MERGED)
        at = np.flatnonzero(rows)
        values = field.number[at]
        stated = self._records.label("unit")[at]
        for given in stated.unique():
            wanted = self.units[name] = self.units.get(name) or given or unit
            factor = conversion(given or unit, wanted)
            if factor is None:
                problem = say(
                    "{trait} is in {unit} here, but in {other} elsewhere. Convert one of them.",
                    trait=name,
                    unit=given or unit,
                    other=wanted,
                )
                self._faults.add(self._records.rows[at], stated == given, "", problem)
            elif factor != 1:
                values[stated == given] *= factor
        self._parts.append(_Part(name, at, values, field.state[at] == State.BLANK, field.origins[at]))

    def _check_codes(self, field: Field, rows: Array) -> None:
        negative = rows & (field.number < 0)
        # An export writes NA for what was lost, and its headers show that it is one.
        is_exported = (
            field.header.startswith("trait: ") or {"experiment", "trait", "mean"} <= self._records.headers.keys()
        )
        if (
            negative.any()
            and not (self._options.missing or is_exported)
            and np.isin(field.number[negative], _CODES_FOR_LOST).all()
        ):
            query_codes_for_lost(field, negative, self._records, self._faults)


def query_codes_for_lost(field: Field, rows: Array, records: Records, faults: Faults) -> None:
    problem = say(
        '"{text}" looks like a code for a lost value. If it is, add --missing={text}; if it was measured, '
        "add --missing=NA."
    )
    faults.add(records.rows, rows, field.header, lambda at: problem.given(text=field.text[at]))


def _is_no_measurement(field: Field, rows: Array, stored_traits: Collection[str]) -> bool:
    is_known = holds_a_yield(field.name, field.text[rows]) or field.name.casefold() in stored_traits
    return are_scores(field, rows) or not (field.is_numeric(rows) or is_known)


def distinct(
    frame: pd.DataFrame, keys: Sequence[str], values: Sequence[str], problem: Message, faults: Faults
) -> pd.DataFrame:
    """One row for each key. A repeat is dropped if it agrees, and is a fault if it does not.

    `problem` is given the {place} of the earlier row.
    """
    ids = labels.group_ids(
        *(frame[key].array if frame[key].dtype == "category" else frame[key].to_numpy() for key in keys)
    )
    first = labels.first_rows(ids)
    if len(first) == len(frame):
        return frame
    numbers = frame[list(values)].to_numpy(float)
    rows = frame["row"].to_numpy()
    differs = ~np.isclose(numbers, numbers[first[ids]], rtol=_ROUNDING, atol=0, equal_nan=True).all(axis=1)

    def describe(at: int) -> Phrase:
        return problem.given(place=faults.place(rows[first[ids[at]]], beside=rows[at]))

    faults.add(rows, differs, "", describe)
    return frame.iloc[first].reset_index(drop=True)
