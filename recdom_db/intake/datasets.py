"""Builds one experiment's Dataset from its joined records."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from recdom_db.intake import labels
from recdom_db.intake.attributes import attributes
from recdom_db.intake.classes import Unused, class_of
from recdom_db.intake.context import ImportContext
from recdom_db.intake.entry_types import with_marks
from recdom_db.intake.fields import Field
from recdom_db.intake.label_checks import check_labels_are_filled, check_no_trial_is_torn
from recdom_db.intake.measurements import Measurements
from recdom_db.intake.observations import with_observations
from recdom_db.intake.plots import identify_plots
from recdom_db.intake.records import Records
from recdom_db.intake.reported import reported_effects, reported_errors, reported_means
from recdom_db.intake.series import several_series
from recdom_db.intake.words import is_one_of_x_and_y
from recdom_db.model.arrays import Array
from recdom_db.model.dataset import Dataset
from recdom_db.model.errors import InputError
from recdom_db.model.layout import LABEL_OF_ROLE
from recdom_db.model.messages import listed, say

_ByClass = dict[str | Unused, list[Field]]
_TAKEN_AS = {
    "trait": "trait",
    "effect": "effect",
    "factor": "factor",
    "site": "site attribute",
    "trial": "trial attribute",
    "treatment": "treatment attribute",
    "excluded": "reason for exclusion",
}
_NOT_STORED = {
    Unused.WORDS: say("text that varies from row to row"),
    Unused.SCORES: say("scores such as 20MS, which are not numbers"),
    Unused.ID: say("an id, or the number of a row"),
    Unused.POSITION: say("a place in the field, but not its row and its column"),
    Unused.NO_PLACE: say("numbers that a file of this kind has no place for"),
}


def build_dataset(
    experiment: str | None, records: Records, stored_traits: Collection[str], context: ImportContext
) -> Dataset:
    faults = context.faults
    trial = records.trial_ids()
    check_labels_are_filled(records, faults)
    if "treatment" in records.labels:
        check_no_trial_is_torn(records, trial, faults)
    classed = _classed_fields(records, trial, stored_traits, context)
    site = records.label("site")
    site_attributes = attributes(records, classed["site"], "site", site, context)
    dataset = Dataset(experiment, list(site.unique()), site_attributes=site_attributes, place=faults.place)
    if records.kind == "sites":
        return dataset
    dataset = _with_trials(dataset, records, trial, classed, context)
    dataset = _with_treatments(dataset, records, classed, context)
    if note := several_series(records, trial):
        context.notes.append(note)
    dataset = with_marks(dataset, records, context.notes)
    dataset = replace(dataset, not_traits=_declared_no_traits(classed, stored_traits))
    measured = _measurements(records, classed["trait"], stored_traits, context)
    return _with_results(dataset, records, trial, classed, measured, context)


def _classed_fields(records: Records, trial: Array, stored_traits: Collection[str], context: ImportContext) -> _ByClass:
    owners = {"site": labels.group_ids(records.label("site")), "trial": trial}
    if "treatment" in records.labels:
        owners["treatment"] = labels.group_ids(records.labels["treatment"])
    fields = list(records.fields.values())
    headers = [each.header for each in fields]
    evidence = fields
    if "se" in records.numbers:  # A row that was repeated for each of its traits shows no constancy.
        once = np.unique(records.rows, return_index=True)[1]
        owners = {owner: groups[once] for owner, groups in owners.items()}
        evidence = [each.take(once) for each in fields]
    classed: _ByClass = {use: [] for use in (*_TAKEN_AS, *Unused)}
    for each, seen in zip(fields, evidence, strict=True):
        use = class_of(seen, records.kind, owners, stored_traits)
        if use == "trait" and not each.use and is_one_of_x_and_y(each.header, headers):
            use = Unused.POSITION
        classed[use].append(each)
        if isinstance(use, Unused):
            context.columns[each.header] = "not stored"
            context.ledger.pass_over(records.rows, each.origins, _NOT_STORED[use], each.header)
            continue
        context.columns[each.header] = f"trait, in {each.unit}" if use == "trait" and each.unit else _TAKEN_AS[use]
        if use in ("trait", "site", "trial", "treatment") and each.use in ("", "measured"):
            context.faults.needless.add(each.header)
    if scores := [each.header for each in classed[Unused.SCORES]]:
        context.notes.append(
            say("{traits}: scores such as 20MS are not numbers, so none was stored.", traits=listed(scores))
        )
    return classed


def _declared_no_traits(classed: _ByClass, stored_traits: Collection[str]) -> list[str]:
    """An export can have a trait and an attribute of one name, and means both."""
    stored = set(stored_traits) - {each.name.casefold() for each in classed["trait"]}
    declared = [each for use in ("factor", "site", "trial", "treatment") for each in classed[use] if each.use]
    return [each.name for each in declared if each.name.casefold() in stored]


def _with_trials(
    dataset: Dataset, records: Records, trial: Array, classed: _ByClass, context: ImportContext
) -> Dataset:
    first = labels.first_rows(trial)
    roles = {"site": "site", "season": "season", "label": "trial"}
    trials = {name: np.asarray(records.label(role)[first]) for name, role in roles.items()}
    return replace(
        dataset,
        trials=pd.DataFrame(trials, dtype=object),
        trial_attributes=attributes(records, classed["trial"], "trial", trial, context),
        site_codes=records.codes.get("site", {}),
    )


def _with_treatments(dataset: Dataset, records: Records, classed: _ByClass, context: ImportContext) -> Dataset:
    treatment = records.label("treatment")
    describing = [*classed["factor"], *classed["treatment"]]
    return replace(
        dataset,
        treatment_attributes=attributes(records, describing, "treatment", treatment, context),
        factors=[each.name for each in classed["factor"]],
        factor_units={each.name: each.unit for each in classed["factor"] if each.unit},
        not_factors=[each.name for each in classed["treatment"] if each.use == "attribute"],
        treatment_codes=records.codes.get("treatment", {}),
    )


def _with_results(
    dataset: Dataset, records: Records, trial: Array, classed: _ByClass, measured: Measurements, context: ImportContext
) -> Dataset:
    plot = None
    dataset = replace(dataset, units=measured.units)
    if records.kind == "plots":
        unused = (*classed[Unused.WORDS], *classed["trait"], *classed[Unused.POSITION], *classed[Unused.ID])
        undeclared = [each for each in unused if each.use in ("", "attribute")]
        records, plot, plots = identify_plots(records, trial, undeclared, context)
        headers = {name: records.headers[role] for role, name in LABEL_OF_ROLE.items() if role in records.headers}
        dataset = replace(dataset, plots=plots, layout_headers=headers)
        if measured.units:
            dataset = with_observations(dataset, records, plot, measured.frame(trial), context)
    elif records.kind == "means":
        dataset = replace(dataset, means=reported_means(records, trial, measured, context))
    elif records.kind == "effects":
        dataset = replace(dataset, effects=reported_effects(records, trial, classed["effect"], measured, context))
    if records.numbers.keys() & {"ems", "df"}:
        dataset = replace(dataset, errors=reported_errors(records, trial, measured, context))
    return replace(dataset, exclusions=_exclusions(records, trial, plot, classed["excluded"], context))


def _measurements(
    records: Records, columns: list[Field], stored_traits: Collection[str], context: ImportContext
) -> Measurements:
    measured = Measurements(records, context)
    if records.kind not in ("plots", "means"):
        return measured
    for role in {"mean", "value"} & set(records.numbers):
        measured.add_values(records.numbers[role], stored_traits)
    for each in columns:
        measured.add_column(each)
    if measured.words:
        context.notes.append(
            say("The values of {traits} are words or scores, and were not stored.", traits=listed(measured.words))
        )
    if not (measured.units or "row" in records.labels):  # A map of the field needs none.
        raise InputError(
            say(
                "{place} has no column of measurements. Name the one that was measured with --trait HEADER.",
                place=context.faults.sheet_place(records.rows[0]),
            )
        )
    return measured


def _exclusions(
    records: Records, trial: Array, plot: Array | None, columns: list[Field], context: ImportContext
) -> pd.DataFrame:
    """A header is "excluded", then any scope wider than its row, and then any one trait after a colon."""
    frames = []
    for each in columns:
        context.ledger.take(records.rows, each.origins)
        at = np.flatnonzero(labels.where(each.text, bool))
        words, _, trait = (part.strip() for part in each.header.partition(":"))
        scope = words.casefold().split()[1:]
        by_treatment = "treatment" in scope or (not scope and records.kind == "means")
        target = {
            "trial": np.nan if "everywhere" in scope else trial[at],
            "plot": np.nan if plot is None or scope else plot[at],
            "treatment": np.asarray(records.label("treatment")[at]) if by_treatment else None,
            "trait": trait or None,
        }
        frames.append(((not scope, bool(trait)), pd.DataFrame({**target, "reason": np.asarray(each.text[at])})))
    widest_first = [frame for _, frame in sorted(frames, key=lambda each: each[0])]
    return pd.concat(widest_first or [Dataset(None).exclusions], ignore_index=True).drop_duplicates()
