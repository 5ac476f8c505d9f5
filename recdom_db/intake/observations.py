"""From the measured values to one for each plot and trait. Harvests become traits, and samples are averaged."""

from dataclasses import replace

import numpy as np
import pandas as pd

from recdom_db.intake import labels
from recdom_db.intake.context import ImportContext
from recdom_db.intake.measurements import distinct
from recdom_db.intake.readings import AVERAGED
from recdom_db.intake.records import Records
from recdom_db.model.arrays import Array
from recdom_db.model.dataset import Dataset
from recdom_db.model.messages import listed, say
from recdom_db.model.traits import UNNAMED_TRAIT, harvest_name

_KEYS = ["plot", "trait"]
_TWICE = say(
    "this plot is also in {place}, with another value. Correct one, or tell them apart by a block or a trial column."
)


def with_observations(
    dataset: Dataset, records: Records, plot: Array, values: pd.DataFrame, context: ImportContext
) -> Dataset:
    """`values` are as `Measurements.frame` gives them, and `plot` has each record's."""
    at = values.pop("at").to_numpy()
    context.ledger.take(records.rows[at], values.pop("origin").to_numpy())
    values = values.assign(plot=plot[at], row=records.rows[at])
    if "sample" in records.labels:
        values["sample"] = records.labels["sample"][at]
    if "harvest" in records.labels:
        dataset, values = _by_harvest(dataset, values, records.labels["harvest"][at])
    if records.readings and (again := values.duplicated([*_KEYS, *values.columns.intersection(["sample"])])).any():
        context.notes.append(AVERAGED.given(traits=listed(values["trait"][again].unique())))
        is_read_again = values["trait"].isin(values["trait"][again])
        turns = labels.occurrences(labels.group_ids(values["plot"].to_numpy(), values["trait"].array)) + 1
        values["sample"] = labels.from_codes(turns * is_read_again, ["", *map(str, range(1, turns.max() + 1))])
    if "sample" not in values:
        return replace(dataset, observations=distinct(values, _KEYS, ["value"], _TWICE, context.faults))
    return _with_samples(dataset, distinct(values, [*_KEYS, "sample"], ["value"], _TWICE, context.faults), context)


def _by_harvest(dataset: Dataset, values: pd.DataFrame, harvest: labels.Labels) -> tuple[Dataset, pd.DataFrame]:
    """A trait that is blank throughout one harvest of a trial was not measured then."""
    harvest = labels.recoded(harvest, lambda text: "" if text.casefold() in ("total", "sum") else text)
    measured = labels.from_codes(*pd.factorize(values["trait"].to_numpy(object)))
    trait = labels.combined([measured, harvest], lambda name, own: harvest_name(name or UNNAMED_TRAIT, own))
    group = labels.group_ids(dataset.plots["trial"].to_numpy()[values["plot"]], trait)
    kept = (np.bincount(group, values["value"].notna()) > 0)[group] | values["value"].isna().all()
    first = np.flatnonzero(kept)[labels.first_rows(labels.group_ids(trait[kept]))]
    units = {str(trait[at]): dataset.units[measured[at]] for at in first}
    return replace(dataset, units=units), values.assign(trait=trait)[kept].reset_index(drop=True)


def _with_samples(dataset: Dataset, values: pd.DataFrame, context: ImportContext) -> Dataset:
    """A row with no sample is the plot's own. Failing a value there, the plot has the mean of its samples."""
    is_sample = values["sample"] != ""
    own = values.assign(own=values["value"].mask(is_sample))
    plots = own.groupby(_KEYS, as_index=False, sort=False).agg({"value": "mean", "own": "first", "row": "first"})
    # Fifteen digits, so that the order of the samples leaves no trace.
    plots["value"] = plots.pop("own").fillna(plots["value"].map(lambda mean: float(f"{mean:.15g}")))
    samples = values[is_sample & values["value"].notna()]
    if len(samples) and context.options.repeats is None and "sample" in context.columns.values():
        note = say("The samples of {traits} are kept, and each plot is analysed by their mean.")
        context.notes.append(note.given(traits=listed(samples["trait"].unique())))
    return replace(dataset, observations=plots, samples=samples)
