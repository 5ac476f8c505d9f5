"""The results of trials that come without their plots: means, error mean squares and effects."""

import numpy as np
import pandas as pd

from recdom_db.intake import labels
from recdom_db.intake.context import ImportContext
from recdom_db.intake.faults import Faults
from recdom_db.intake.fields import Field
from recdom_db.intake.labels import Labels
from recdom_db.intake.measurements import Measurements, distinct
from recdom_db.intake.numbers import State
from recdom_db.intake.records import Records
from recdom_db.model.arrays import Array
from recdom_db.model.errors import InputError
from recdom_db.model.messages import listed, say
from recdom_db.model.units import split_unit


def _positive(records: Records, role: str, faults: Faults) -> Array:
    """A column of reps, df or EMS, of which only the last can be zero."""
    if role not in records.numbers:
        return np.full(len(records.rows), np.nan)
    each = records.numbers[role]
    each.check(records.rows, faults)
    wrong = each.number < 0 if role == "ems" else each.number <= 0
    faults.add(
        records.rows,
        wrong,
        each.header,
        lambda at: say("{role} cannot be {text}. Correct it, or leave it empty.", role=role, text=each.text[at]),
    )
    return each.number


def reported_means(records: Records, trial: Array, values: pd.DataFrame, faults: Faults) -> pd.DataFrame:
    at = values.pop("at").to_numpy()
    means = values.rename(columns={"value": "mean"}).assign(
        trial=trial[at],
        treatment=records.label("treatment")[at],
        reps=_positive(records, "reps", faults)[at],
        row=records.rows[at],
    )
    problem = say(
        "this treatment's mean is also in {place}, with another value. "
        "Delete one, or add a trial column if these are two trials."
    )
    return distinct(means, ["trial", "trait", "treatment"], ["mean", "reps"], problem, faults)


def _row_traits(records: Records, measured: Measurements) -> Labels:
    """The trait that each row's EMS or effects belong to."""
    unnamed = next(iter(measured.units), measured.bare_name(None))
    names = {}
    for label, unit in set(zip(records.label("trait"), records.label("unit"), strict=True)):
        name, unit_in_name = split_unit(label or unnamed)
        names[label] = name
        measured.units.setdefault(name, unit or unit_in_name)
    return labels.recoded(records.label("trait"), lambda label: names.get(label, label))


def reported_errors(records: Records, trial: Array, measured: Measurements, faults: Faults) -> pd.DataFrame:
    if len(measured.units) > 1 and "trait" not in records.labels and "mean" not in records.numbers:
        raise InputError(
            say(
                "{place}: there is one EMS for the traits {traits}. Say which it belongs to with --column mean=HEADER.",
                place=faults.place(records.rows[0]),
                traits=listed(measured.units),
            )
        )
    ems = _positive(records, "ems", faults)
    df = _positive(records, "df", faults)
    given = ~np.isnan(ems)
    faults.add(
        records.rows,
        given & np.isin(records.numbers["df"].state, (State.BLANK, State.LOST)),
        records.headers["df"],
        say("an EMS needs its degrees of freedom. Fill them in."),
    )
    reps = _positive(records, "reps", faults) if records.kind == "ems" else np.nan
    errors = pd.DataFrame(
        {
            "trial": trial,
            "trait": _row_traits(records, measured),
            "ems": ems,
            "df": df,
            "reps": reps,
            "row": records.rows,
        }
    )
    problem = say(
        "this trial's EMS is also in {place}, with another value. "
        "Delete one, or add a trial column if these are two trials."
    )
    return distinct(errors[given], ["trial", "trait"], ["ems", "df"], problem, faults)


def reported_effects(
    records: Records, trial: Array, columns: list[Field], measured: Measurements, context: ImportContext
) -> pd.DataFrame:
    if not columns:
        place = context.faults.place(records.rows[0])
        raise InputError(say("{place}: no column holds numbers, so there are no effects.", place=place))
    shared = {
        "trial": trial,
        "trait": _row_traits(records, measured),
        "reps": _positive(records, "reps", context.faults),
    }
    frames = []
    for position, each in enumerate(columns):
        each.check(records.rows, context.faults)
        frame = pd.DataFrame(
            {**shared, "term": each.name, "position": position, "estimate": each.number, "row": records.rows}
        )
        frames.append(frame[~np.isin(each.state, (State.ABSENT, State.BLANK))])
    problem = say(
        "this trial is also in {place}, with another value. Delete one, or add a trial column if these are two trials."
    )
    return distinct(pd.concat(frames), ["trial", "trait", "position"], ["estimate"], problem, context.faults)
