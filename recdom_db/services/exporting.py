"""An experiment as sheets that import back to the same data, and an empty workbook to fill in."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd

from recdom_db.model.errors import RecdomError
from recdom_db.services.scope import trial_labels
from recdom_db.store.experiment import Experiment, read_attributes, read_experiment, read_values
from recdom_db.store.session import Session

LOST = "NA"
"""An empty cell is a value that was never recorded."""


def export_sheets(session: Session, name: str | None) -> dict[str, pd.DataFrame]:
    """Headers such as "site: soil" say what each column is, so that no option is needed to import them."""
    experiment = read_experiment(session, name)
    every = np.arange(len(experiment.trials))

    def read(table: str) -> pd.DataFrame:
        frames = [
            read_values(session, experiment, table, trait.id, every).assign(trait=trait.name, unit=trait.unit)
            for trait in experiment.traits.itertuples()
        ]
        return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()

    sheets = {}
    if len(values := read("observation")):
        sheets["plots"] = _plots(session, experiment, values)
    if len(means := read("reported_mean")):
        means = means.sort_values(["trait", "trial", "treatment"], ignore_index=True)
        sheets["means"] = _labelled(
            session,
            experiment,
            means,
            means[["trait", "unit"]].assign(
                mean=_marked(means["mean"]), reps=means["reps"], excluded=means["excluded"]
            ),
        )
    if len(effects := read("reported_effect")):
        keys, terms = ["trait", "unit", "trial"], effects.sort_values("position")["term"].unique()
        wide = (
            effects.assign(estimate=_marked(effects["estimate"]))
            .pivot(index=keys, columns="term", values="estimate")[terms]
            .add_prefix("effect: ")
        )
        wide = wide.join(effects.groupby(keys)[["reps", "excluded"]].first()).reset_index()
        sheets["effects"] = _labelled(session, experiment, wide, wide.drop(columns="trial"))
    if len(errors := read("reported_error")):
        errors = errors.sort_values(["trait", "trial"], ignore_index=True)
        sheets["ems"] = _labelled(session, experiment, errors, errors[["trait", "unit", "ems", "df", "reps"]])
    if not sheets:
        raise RecdomError(f"{experiment.name} has no results to export.")
    return {name: sheet.loc[:, (sheet.notna() & (sheet != "")).any()] for name, sheet in sheets.items()}


def _marked(values: pd.Series) -> pd.Series:
    return values.astype(object).where(values.notna(), LOST)


def _labelled(session: Session, experiment: Experiment, rows: pd.DataFrame, values: pd.DataFrame) -> pd.DataFrame:
    trials = experiment.trials.iloc[rows["trial"]]
    parts = [
        trial_labels(experiment, rows["trial"].to_numpy()).assign(experiment=experiment.name)[
            ["experiment", "site", "season", "trial"]
        ]
    ]
    owners = {"site": trials["site_id"], "trial": trials["id"]}
    if "treatment" in rows:
        treatments = experiment.treatments.iloc[rows["treatment"]].reset_index(drop=True)
        marks = (
            np.where(treatments["is_check"], "check ", "") + np.where(treatments["is_local"], "local", "")
        ).tolist()
        parts.append(pd.DataFrame({"treatment": treatments["name"], "entry type": [mark.strip() for mark in marks]}))
        owners["treatment"] = treatments["id"]
    parts.append(values)
    for owner, ids in owners.items():
        attributes = read_attributes(session, owner, ids.unique()).reindex(ids).reset_index(drop=True)
        factors = [name for name in experiment.levels.columns if owner == "treatment" and name in attributes]
        parts += [attributes[factors].add_prefix("factor: "), attributes.drop(columns=factors).add_prefix(f"{owner}: ")]
    return pd.concat(parts, axis=1)


def _plots(session: Session, experiment: Experiment, values: pd.DataFrame) -> pd.DataFrame:
    plots = session.rows("plot", trial_id=experiment.trials["id"])
    plots = plots.assign(
        trial=experiment.trial_positions(plots["trial_id"]),
        treatment=experiment.treatment_positions(plots["treatment_id"]),
    )
    plots = plots.sort_values(["trial", "no"], ignore_index=True)
    columns, reasons = plots[["rep", "block", "whole_plot", "label"]].rename(columns={"label": "plot"}), {}
    for (name, unit), own in values.groupby(["trait", "unit"], sort=False):
        aligned = plots[["trial_id", "no"]].merge(own.assign(value=_marked(own["value"])), how="left")
        columns[f"trait: {name}{f' ({unit})' * bool(unit)}"], reasons[f"excluded: {name}"] = (
            aligned["value"],
            aligned["excluded"],
        )
    return _labelled(session, experiment, plots, columns.assign(**reasons))


def template_sheets(
    sites: Sequence[str], treatments: Sequence[str], blocks: int, season: str, traits: Sequence[str]
) -> dict[str, pd.DataFrame]:
    """With sites and treatments, every plot's row is filled in but for its measurements."""
    if not 1 <= blocks <= 100:
        raise RecdomError(f"--blocks is {blocks}, but must be from 1 to 100.")
    rows = [
        (site, season, str(block + 1), treatment)
        for site, block, treatment in product(sites, range(blocks), treatments)
    ]
    plots = pd.DataFrame(rows, columns=["site", "season", "block", "treatment"], dtype=object)
    advice = [
        "Fill in the sheet named plots, with a row for each plot. "
        "Leave a lost plot's measurement empty; a true zero is 0.",
        "Add a column for each further measurement, with its unit in brackets, as in height (cm).",
        "The sheet named sites is optional: a row for each place, and a column for whatever describes it.",
        "Then run: recdom import THIS_FILE --experiment NAME",
    ]
    return {
        "plots": plots.assign(**dict.fromkeys(traits or ["yield (t/ha)"], np.nan)),
        "sites": pd.DataFrame(
            {
                "site": pd.Series(list(sites), dtype=object),
                "latitude": np.nan,
                "longitude": np.nan,
                "rainfall (mm)": np.nan,
                "soil": None,
            }
        ),
        "how to fill in": pd.DataFrame({"Instructions": advice}),
    }
