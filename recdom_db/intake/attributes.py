"""Gathers the attributes of sites, trials and treatments."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from recdom_db.intake import labels
from recdom_db.intake.classes import stated
from recdom_db.intake.context import ImportContext
from recdom_db.intake.faults import Faults
from recdom_db.intake.fields import Field
from recdom_db.intake.labels import Labels
from recdom_db.intake.measurements import query_codes_for_lost
from recdom_db.intake.numbers import State
from recdom_db.intake.records import Records
from recdom_db.model.arrays import Array
from recdom_db.model.messages import Message, Phrase, say

# A few words among many numbers are slips. More make a column of codes, such as soil classes 1, 2 and 2b.
_NUMBERS_PER_SLIP = 5
# Not −9 or −99, which could be a latitude or a longitude.
_CODES_FOR_LOST = (-999, -9999)


def attributes(
    records: Records, fields: Collection[Field], owner: str, keys: Labels | Array, context: ImportContext
) -> pd.DataFrame:
    """One row for each owner and attribute. An owner with two values is a fault."""
    if not fields:
        return pd.DataFrame(columns=[owner, "name", "value", "row"])
    return pd.concat([_attribute(records, field, owner, keys, context) for field in fields], ignore_index=True)


def _attribute(
    records: Records, field: Field, owner: str, keys: Labels | Array, context: ImportContext
) -> pd.DataFrame:
    faults = context.faults
    if field.use != "factor":
        _check_numbers(field, records, faults)
    if field.use in ("", "attribute") and not context.options.missing:
        query_codes_for_lost(field, np.isin(field.number, _CODES_FOR_LOST), records, faults)
    values = stated(field)
    given = np.flatnonzero(labels.where(values, bool))
    values = values[given]
    rows = records.rows[given]
    groups = labels.group_ids(keys[given])
    first = labels.first_rows(groups)
    numbers = np.where(field.use == "factor", np.nan, field.number[given])
    differs = (values.codes != values.codes[first[groups]]) & (numbers != numbers[first[groups]])
    _report_second_values(values, differs, first[groups], rows, field.header, _two_values(owner, records.kind), faults)
    context.ledger.take(records.rows, field.origins)
    name = f"{field.name} ({field.unit})" if field.unit and field.use != "factor" else field.name
    return pd.DataFrame(
        {owner: np.asarray(keys[given][first]), "name": name, "value": np.asarray(values[first]), "row": rows[first]}
    )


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


def _report_second_values(
    values: Labels, differs: Array, earlier: Array, rows: Array, header: str, problem: Message, faults: Faults
) -> None:
    """`earlier` is, for each value, the position of its owner's first."""

    def problem_at(at: int) -> Phrase:
        place = faults.place(rows[earlier[at]], beside=rows[at])
        return problem.given(value=values[at], other=values[earlier[at]], place=place)

    faults.add(rows, differs, header, problem_at)


def _check_numbers(field: Field, records: Records, faults: Faults) -> None:
    numbers = len(field.text[field.state == State.NUMBER].unique())
    words = len(field.text[field.state == State.TEXT].unique())
    words_are_slips = records.kind == "sites" and numbers >= _NUMBERS_PER_SLIP * max(words, 1)
    field.check(records.rows, faults, among=words_are_slips or field.state != State.TEXT)
