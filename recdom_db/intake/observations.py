"""From the measured values to one for each plot and trait. Harvests become traits, and samples are averaged."""

import re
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
_ROUNDING = 0.02
_NEARLY_ALL = 0.9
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
        dataset, values = _by_harvest(dataset, values, _harvests(dataset, values, records, at, context))
    if records.readings and (again := values.duplicated([*_KEYS, *values.columns.intersection(["sample"])])).any():
        context.notes.append(AVERAGED.given(traits=listed(values["trait"][again].unique())))
        is_read_again = values["trait"].isin(values["trait"][again])
        turns = labels.occurrences(labels.group_ids(values["plot"].to_numpy(), values["trait"].array)) + 1
        values["sample"] = labels.from_codes(turns * is_read_again, ["", *map(str, range(1, turns.max() + 1))])
    if "sample" not in values:
        return replace(dataset, observations=distinct(values, _KEYS, ["value"], _TWICE, context.faults))
    return _with_samples(dataset, distinct(values, [*_KEYS, "sample"], ["value"], _TWICE, context.faults), context)


def _harvests(
    dataset: Dataset, values: pd.DataFrame, records: Records, at: Array, context: ImportContext
) -> labels.Labels:
    """Each value's harvest. A row of totals has none, or it would be added to the harvests that it adds up."""
    header = records.headers["harvest"]
    harvest = labels.recoded(records.labels["harvest"][at], _plain_harvest)
    is_subtotal = labels.where(harvest, lambda text: "+" in text)
    rows = values["row"].to_numpy()
    if total := _harvest_of_totals(values.assign(harvest=np.asarray(harvest))):
        context.notes.append(say('The harvest "{label}" is the sum of the others, and is their total.', label=total))
        is_subtotal &= harvest != total
        harvest = labels.recoded(harvest, lambda text: "" if text == total else text)
    context.faults.add(rows, is_subtotal, header, say("this looks like a sum of harvests. Delete its rows."))
    is_cut = labels.where(harvest, bool)
    plot = values["plot"].to_numpy()
    trial = dataset.plots["trial"].to_numpy()
    cuts = pd.DataFrame({"plot": plot, "trial": trial[plot], "harvest": harvest.codes})[is_cut].drop_duplicates()
    is_short = cuts.groupby("plot")["harvest"].transform("size") < cuts.groupby("trial")["harvest"].transform("nunique")
    is_usual = is_short.groupby(cuts["trial"]).transform("mean") > 0.5
    problem = say(
        "most plots of this trial lack some of its harvests, and would have no total. Give a cut one label, even if it "
        "took two days; and give each plot a row for each, with 0 where there was nothing to pick."
    )
    is_first = np.isin(np.arange(len(rows)), cuts[is_usual].drop_duplicates("trial").index)
    context.faults.add(rows, is_first, header, problem)
    return harvest


def _plain_harvest(text: str) -> str:
    return "" if text.casefold() in ("total", "sum") else re.sub(r"^0+(\d+)$", r"\1", text)


def _harvest_of_totals(values: pd.DataFrame) -> str | None:
    """One that is, but for rounding, half of all that its plot has of a trait, nearly always."""
    by_plot = values[values["harvest"] != ""].groupby(_KEYS)["value"]
    others = by_plot.transform("sum") - values["value"]
    is_telling = (by_plot.transform("count") > 2) & (others > 0) & values["value"].notna()
    is_sum = (values["value"] - others).abs() < _ROUNDING * others
    shares = is_sum[is_telling].groupby([values["harvest"], values["trait"]]).mean()
    return str(shares.index[int(shares.argmax())][0]) if len(shares) and shares.max() > _NEARLY_ALL else None


def _by_harvest(dataset: Dataset, values: pd.DataFrame, harvest: labels.Labels) -> tuple[Dataset, pd.DataFrame]:
    """A trait that is blank throughout one harvest of a trial was not measured then."""
    measured = labels.from_texts(values["trait"].to_numpy(object))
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
