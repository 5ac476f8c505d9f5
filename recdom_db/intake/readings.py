"""Several readings of one plot. Those of one round are samples, and are averaged. Each round is a trait of its own."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from recdom_db.intake import labels
from recdom_db.intake.context import ImportContext
from recdom_db.intake.sheets import number_text
from recdom_db.intake.tables import Column, Table
from recdom_db.model.arrays import Array
from recdom_db.model.messages import listed, say
from recdom_db.model.units import split_unit

_DAY = r"\d{4}-\d\d-\d\d"
_TIMED = re.compile(rf"(.*?)(?:, ?(?:({_DAY}).*)?)?")
AVERAGED = say(
    "Where a plot has several readings of {traits} from one day, they are kept as its samples, and averaged."
)
_MEAN_STORED = say("Where a cell has several readings of {traits} from one day, their mean is stored.")


def with_readings_by_round(table: Table, context: ImportContext) -> Table:
    if table.layout.has_timed_cells:
        others = [each for column in table.others for each in _columns_by_round(column, context)]
        return replace(table, others=others)
    if table.layout.readings and (times := table.keyed("timestamp")):
        return _traits_by_round(table, times[0], context)
    return table


def _rounds(plots: Array, days: Array) -> Array:
    """For each reading, the first day of its round. A round ends when some plot is read again."""
    first_day: dict[object, str] = {}
    start = ""
    read: set[float] = set()
    for day, own in pd.Series(plots).groupby(days):
        if not first_day or read & set(own.tolist()):
            start = str(day)
            read = set()
        first_day[day] = start
        read |= set(own.tolist())
    return np.asarray(pd.Series(days).map(first_day), object)


def _dated(name: str, day: str) -> str:
    subject, unit = split_unit(name)
    return f"{subject} {day} ({unit})" if unit else f"{subject} {day}".strip()


def _note_rounds(name: str, days: list[str], context: ImportContext) -> None:
    note = say("{trait} was read again, so each round is a trait of its own: {days}.", trait=name, days=listed(days))
    context.notes.append(note)


def _traits_by_round(table: Table, times: Column, context: ImportContext) -> Table:
    """Field Book has a row for each reading."""
    trait = table.roles["trait"]
    plots = labels.group_ids(
        *(each.cells for role, each in table.roles.items() if role not in ("trait", "value", "unit")),
        np.zeros(len(table.rows), int),
    )
    days = np.asarray(labels.recoded(times.cells, lambda text: "".join(re.findall(_DAY, text)[:1])), object)
    names = np.array(trait.cells, object)
    for name in trait.cells.unique():
        own = np.asarray(trait.cells == name)
        rounds = _rounds(plots[own], days[own])
        if len(set(rounds)) > 1:
            names[own] = [_dated(name, day) for day in rounds]
            _note_rounds(name, sorted(set(rounds)), context)
    return replace(table, roles=table.roles | {"trait": replace(trait, cells=labels.from_texts(names))})


def _columns_by_round(column: Column, context: ImportContext) -> Iterator[Column]:
    """Breedbase writes "20.8, 2023-05-01 10:00:00", and with all values "value,time|value,time"."""
    if column.use != "measured" or not labels.where(column.cells, lambda text: "|" in text).any():
        is_timed = column.use in ("measured", "possible factor", "trait", "factor")
        yield replace(column, cells=labels.recoded(column.cells, lambda text: _parts(text)[0])) if is_timed else column
        return
    readings = pd.DataFrame(
        [(at, *_parts(part)) for at, text in enumerate(column.cells) if text for part in text.split("|")],
        columns=["at", "value", "day"],
    )
    readings["round"] = _rounds(readings["at"].to_numpy(), readings["day"].to_numpy())
    days = sorted(readings["round"].unique())
    if readings.duplicated(["at", "round"]).any():
        context.notes.append(_MEAN_STORED.given(traits=column.name))
    if len(days) > 1:
        _note_rounds(column.name, days, context)
    for day, own in readings.groupby("round"):
        texts = own.groupby("at")["value"].agg(_mean_of).reindex(range(len(column.cells)), fill_value="")
        cells = labels.from_texts(texts.to_numpy(object))
        name = _dated(column.name, str(day)) if len(days) > 1 else column.name
        yield replace(
            column, header=f"{column.header} {day}" if len(days) > 1 else column.header, name=name, cells=cells
        )


def _parts(reading: str) -> tuple[str, str]:
    found = _TIMED.fullmatch(reading.strip())
    return (found[1], found[2] or "") if found else (reading, "")


def _mean_of(texts: pd.Series) -> str:
    numbers = pd.to_numeric(texts, errors="coerce")
    return number_text(float(numbers.mean())) if len(texts) > 1 and numbers.notna().all() else "|".join(texts.unique())
