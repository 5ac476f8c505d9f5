"""Builds one experiment's Dataset from its joined records."""

import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from recdom_db.intake import labels
from recdom_db.intake.classes import UNUSED, attributes, class_of
from recdom_db.intake.faults import Faults
from recdom_db.intake.measurements import Measurements, distinct
from recdom_db.intake.numbers import State
from recdom_db.intake.plots import identify_plots
from recdom_db.intake.records import LOCAL_CHECK, Field, Records
from recdom_db.model.arrays import Array
from recdom_db.model.dataset import Dataset
from recdom_db.model.errors import InputError
from recdom_db.model.labels import folded
from recdom_db.model.messages import Phrase, listed, say
from recdom_db.model.options import ImportOptions
from recdom_db.model.units import split_unit

_TAKEN_AS = {
    "site": "site attribute",
    "trial": "trial attribute",
    "treatment": "treatment attribute",
    "excluded": "reason for exclusion",
    UNUSED: "not stored: empty, or text that varies from row to row",
}


@dataclass
class Assembly:
    """What the steps of one import share."""

    options: ImportOptions
    faults: Faults = field(default_factory=Faults)
    notes: list[Phrase] = field(default_factory=list)
    columns: dict[str, str] = field(default_factory=dict)
    """How each header was taken."""


def trial_ids(records: Records) -> Array:
    return labels.group_ids(*(records.label(role) for role in ("site", "season", "trial")))


def build_dataset(experiment: str | None, records: Records, stored_traits: Collection[str], work: Assembly) -> Dataset:
    _check_labels(records, work.faults)
    trial, site, treatment = trial_ids(records), records.label("site"), records.label("treatment")
    if "treatment" in records.labels:
        _check_no_trial_is_torn(records, trial, work.faults)
    owners = {"site": labels.group_ids(site), "trial": trial}
    if "treatment" in records.labels:
        owners["treatment"] = labels.group_ids(treatment)
    classed: dict[str, list[Field]] = {use: [] for use in ("trait", "effect", "factor", *_TAKEN_AS)}
    for each in records.fields.values():
        use = class_of(each, records.kind, owners, stored_traits)
        classed[use].append(each)
        work.columns[each.header] = _TAKEN_AS.get(use, use) + (
            f", in {each.unit}" if each.unit and use == "trait" else ""
        )
    site_attributes = attributes(records, classed["site"], "site", site, work.faults)
    if records.kind == "sites":
        return Dataset(experiment, list(site.unique()), site_attributes=site_attributes, place=work.faults.place)

    first, entry_type = labels.first_rows(trial), records.label("entry_type")
    roles = {"site": "site", "season": "season", "label": "trial"}
    is_local = labels.where(entry_type, lambda text: "local" in text.casefold())
    is_local |= labels.where(treatment, lambda text: folded(text) == LOCAL_CHECK)
    is_check = labels.where(entry_type, lambda text: "check" in text.casefold() or text.casefold() == "c")
    dataset = Dataset(
        experiment,
        list(site.unique()),
        pd.DataFrame({name: np.asarray(records.label(role)[first]) for name, role in roles.items()}, dtype=object),
        site_attributes=site_attributes,
        trial_attributes=attributes(records, classed["trial"], "trial", trial, work.faults),
        treatment_attributes=attributes(
            records, [*classed["factor"], *classed["treatment"]], "treatment", treatment, work.faults
        ),
        factors=[each.name for each in classed["factor"]],
        checks=list(treatment[is_check].unique()),
        local=list(treatment[is_local].unique()),
        site_codes=records.codes.get("site", {}),
        treatment_codes=records.codes.get("treatment", {}),
        place=work.faults.place,
    )
    measured = _measurements(records, classed["trait"], stored_traits, work)
    parts: dict[str, Any] = {"units": measured.units}
    plot = None
    if records.kind == "plots":
        unused = [each for use in (UNUSED, "trait") for each in classed[use] if not each.use]
        plot, parts["plots"] = identify_plots(records, trial, unused, work.faults, work.notes)
        parts["observations"] = _observations(records, plot, measured.frame(trial), work)
    elif records.kind == "means":
        parts["means"] = _means(records, trial, measured.frame(trial), work.faults)
    elif records.kind == "effects":
        parts["effects"] = _effects(records, trial, classed["effect"], measured, work)
    if "ems" in records.numbers:
        parts["errors"] = _errors(records, trial, measured, work.faults)
    return replace(dataset, exclusions=_exclusions(records, trial, plot, classed["excluded"]), **parts)


def _check_labels(records: Records, faults: Faults) -> None:
    problems = {
        "site": say("the site is empty. Fill it in on every row, or delete the row."),
        "season": say("the season is empty. Fill it in on every row, or delete the row."),
        "treatment": say("the treatment is empty. Fill it in on every row, or delete the row."),
    }
    for role, problem in problems.items():
        if role not in records.labels:
            continue
        empty = ~labels.where(records.labels[role], bool)
        has_no_seasons = role == "season" and empty.all()
        if not has_no_seasons:
            faults.add(records.rows, empty, records.headers.get(role, ""), problem)


def _check_no_trial_is_torn(records: Records, trial: Array, faults: Faults) -> None:
    """Two spellings of a site, each with some of a trial's plots, would be two false trials past merging."""
    site = records.label("site")
    plain = labels.recoded(site, lambda name: unicodedata.normalize("NFKC", name).casefold().rstrip(". "))
    if len(plain.unique()) == len(site.unique()):
        return
    whole = labels.group_ids(plain, records.label("season"), records.label("trial"))
    cell = labels.group_ids(whole, *(records.label(role) for role in ("rep", "block", "treatment")))
    overlapping = np.bincount(whole, labels.varies_within(cell, trial)) > 0
    sizes = pd.Series(np.bincount(trial)[trial])
    usual = sizes.groupby(whole).idxmax().to_numpy()[whole]
    faults.add(
        records.rows,
        (trial != trial[usual]) & ~overlapping[whole],
        records.headers["site"],
        lambda at: say(
            '"{site}" seems to be part of the trial at "{usual}". '
            "Spell them alike or, if they are two places, further apart.",
            site=site[at],
            usual=site[usual[at]],
        ),
    )


def _measurements(
    records: Records, columns: list[Field], stored_traits: Collection[str], work: Assembly
) -> Measurements:
    measured = Measurements(records, work.options, work.faults)
    if records.kind not in ("plots", "means"):
        return measured
    for role in {"mean", "value"} & set(records.numbers):
        measured.add_values(records.numbers[role], stored_traits)
    for each in columns:
        measured.add_column(each)
    if measured.words:
        work.notes.append(say("The values of {traits} are words, and were not stored.", traits=listed(measured.words)))
    if not measured.units:
        raise InputError(
            say(
                "{place} has no column of measurements. Name the one that was measured with --trait HEADER.",
                place=work.faults.sheet_place(records.rows[0]),
            )
        )
    return measured


def _observations(records: Records, plot: Array, values: pd.DataFrame, work: Assembly) -> pd.DataFrame:
    at = values.pop("at").to_numpy()
    values = values.assign(plot=plot[at], row=records.rows[at])
    if records.readings and (again := values.duplicated(["plot", "trait"])).any():
        work.notes.append(
            say(
                "Where a plot has several readings of {traits}, their mean is stored.",
                traits=listed(values["trait"][again].unique()),
            )
        )
        return values.groupby(["plot", "trait"], as_index=False).agg({"value": "mean", "row": "first"})
    problem = say(
        "this plot is also in {place}, with another value. Delete one, or add a trial column if these are two trials."
    )
    return distinct(values, ["plot", "trait"], ["value"], problem, work.faults)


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


def _means(records: Records, trial: Array, values: pd.DataFrame, faults: Faults) -> pd.DataFrame:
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


def _row_traits(records: Records, measured: Measurements) -> pd.Categorical:
    """The trait that each row's EMS or effects belong to."""
    unnamed = next(iter(measured.units), measured.bare_name(None))
    names = {}
    for label, unit in set(zip(records.label("trait"), records.label("unit"), strict=True)):
        names[label], in_name = split_unit(label or unnamed)
        measured.units.setdefault(names[label], unit or in_name)
    return labels.recoded(records.label("trait"), lambda label: names.get(label, label))


def _errors(records: Records, trial: Array, measured: Measurements, faults: Faults) -> pd.DataFrame:
    if len(measured.units) > 1 and "trait" not in records.labels and "mean" not in records.numbers:
        raise InputError(
            say(
                "{place}: there is one EMS for the traits {traits}. Say which it belongs to with --column mean=HEADER.",
                place=faults.place(records.rows[0]),
                traits=listed(measured.units),
            )
        )
    ems, df = (_positive(records, role, faults) for role in ("ems", "df"))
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


def _effects(
    records: Records, trial: Array, columns: list[Field], measured: Measurements, work: Assembly
) -> pd.DataFrame:
    if not columns:
        place = work.faults.place(records.rows[0])
        raise InputError(say("{place}: no column holds numbers, so there are no effects.", place=place))
    shared = {"trial": trial, "trait": _row_traits(records, measured), "reps": _positive(records, "reps", work.faults)}
    frames = []
    for position, each in enumerate(columns):
        each.check(records.rows, work.faults)
        frame = pd.DataFrame(
            {**shared, "term": each.name, "position": position, "estimate": each.number, "row": records.rows}
        )
        frames.append(frame[~np.isin(each.state, (State.ABSENT, State.BLANK))])
    problem = say(
        "this trial is also in {place}, with another value. Delete one, or add a trial column if these are two trials."
    )
    return distinct(pd.concat(frames), ["trial", "trait", "position"], ["estimate"], problem, work.faults)


def _exclusions(records: Records, trial: Array, plot: Array | None, columns: list[Field]) -> pd.DataFrame:
    frames = [Dataset(None).exclusions]
    for each in columns:
        at = np.flatnonzero(labels.where(each.text, bool))
        by_treatment = plot is None and records.kind == "means"
        target = {
            "trial": trial[at],
            "plot": np.nan if plot is None else plot[at],
            "treatment": np.asarray(records.label("treatment")[at]) if by_treatment else None,
            "trait": None if each.name.casefold() == "excluded" else each.name,
        }
        frames.append(pd.DataFrame({**target, "reason": np.asarray(each.text[at])}))
    return pd.concat(frames[1:] or frames, ignore_index=True).drop_duplicates()
