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
from recdom_db.model.units import conversion, split_unit

_ALONE = say("in a row with no result")


def _positive(records: Records, role: str, faults: Faults) -> Array:
    """A column of reps or df, or of the EMS or standard errors, which can be zero."""
    if role not in records.numbers:
        return np.full(len(records.rows), np.nan)
    each = records.numbers[role]
    each.check(records.rows, faults)
    wrong = each.number < 0 if role in ("ems", "se") else each.number <= 0
    faults.add(
        records.rows,
        wrong,
        each.header,
        lambda at: say("{role} cannot be {text}. Correct it, or leave it empty.", role=role, text=each.text[at]),
    )
    return each.number


def _take(records: Records, at: Array, roles: str, context: ImportContext) -> None:
    """In these rows. In any other, there is nothing for such a number to describe."""
    for field in (records.numbers[role] for role in roles.split() if role in records.numbers):
        context.ledger.take(records.rows[at], field.origins[at])
        context.ledger.pass_over(records.rows, field.origins, _ALONE, field.header)


def reported_means(records: Records, trial: Array, measured: Measurements, context: ImportContext) -> pd.DataFrame:
    faults = context.faults
    values = measured.frame(trial)
    at = values.pop("at").to_numpy()
    origins = values.pop("origin").to_numpy()
    context.ledger.take(records.rows[at], origins)
    # A trait in a column of its own, beside the means, has no share in their standard errors.
    has_se = origins == records.numbers["mean"].origins[at] if "mean" in records.numbers else True
    _take(records, at, "reps se", context)
    means = values.rename(columns={"value": "mean"}).assign(
        trial=trial[at],
        treatment=records.label("treatment")[at],
        reps=_positive(records, "reps", faults)[at],
        se=np.where(has_se, _standard_errors(records, measured, faults)[at], np.nan),
        row=records.rows[at],
    )
    problem = say(
        "this treatment's mean is also in {place}, with another value. "
        "Correct one, or add a trial column if these are two trials."
    )
    return distinct(means, ["trial", "trait", "treatment"], ["mean", "reps", "se"], problem, faults)


def _standard_errors(records: Records, measured: Measurements, faults: Faults) -> Array:
    """In the unit of the means."""
    errors = _positive(records, "se", faults)
    if "se" not in records.numbers:
        return errors
    column = records.numbers["se"]
    place = faults.sheet_place(records.rows[0])
    if len(measured.units) > 1 and "mean" not in records.numbers:
        problem = say(
            '{place}: there is one "{header}" for the traits {traits}. Say which it belongs to with '
            "--column mean=HEADER."
        )
        raise InputError(problem.given(place=place, header=column.header, traits=listed(measured.units)))
    factors = {conversion(column.unit, unit) for unit in measured.units.values()}
    if len(factors) > 1 or (factor := factors.pop()) is None:
        problem = say('{place}: "{header}" is not in the unit of the means. Convert the column and its header.')
        raise InputError(problem.given(place=place, header=column.header))
    return errors * factor


def _row_traits(records: Records, measured: Measurements) -> Labels:
    """The trait that each row's EMS or effects belong to."""
    unnamed = next(iter(measured.units), measured.bare_name(None))
    names = {}
    for label, unit in set(zip(records.label("trait"), records.label("unit"), strict=True)):
        name, unit_in_name = split_unit(label or unnamed)
        names[label] = name
        measured.units.setdefault(name, unit or unit_in_name)
    return labels.recoded(records.label("trait"), lambda label: names.get(label, label))


def reported_errors(records: Records, trial: Array, measured: Measurements, context: ImportContext) -> pd.DataFrame:
    """Beside standard errors, a df is kept with no EMS."""
    faults = context.faults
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
    given = ~np.isnan(ems) | ~np.isnan(df) & ("se" in records.numbers)
    _take(records, np.flatnonzero(given), "ems df reps" if records.kind == "ems" else "ems df", context)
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
        "Correct one, or add a trial column if these are two trials."
    )
    return distinct(errors[given], ["trial", "trait"], ["ems", "df", "reps"], problem, faults)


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
    _take(records, np.arange(len(records.rows)), "reps", context)
    frames = []
    for position, each in enumerate(columns):
        each.check(records.rows, context.faults)
        frame = pd.DataFrame(
            {**shared, "term": each.name, "position": position, "estimate": each.number, "row": records.rows}
        )
        context.ledger.take(records.rows, each.origins)
        frames.append(frame[~np.isin(each.state, (State.ABSENT, State.BLANK))])
    problem = say(
        "this trial is also in {place}, with another value. Correct one, or add a trial column if these are two trials."
    )
    return distinct(pd.concat(frames), ["trial", "trait", "position"], ["estimate", "reps"], problem, context.faults)
