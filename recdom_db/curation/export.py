"""An experiment as sheets that import back to the same data."""

from itertools import compress

import numpy as np
import pandas as pd

from recdom_db.intake.words import exported_header
from recdom_db.model.arrays import Array
from recdom_db.model.errors import RecdomError
from recdom_db.model.experiment import Experiment
from recdom_db.model.layout import LABEL_OF_ROLE
from recdom_db.model.messages import say, with_unit
from recdom_db.model.ranks import ranks
from recdom_db.store.experiment import read_attributes, read_experiment, read_filler_marks, read_values
from recdom_db.store.session import Session

LOST = "NA"
"""An empty cell is a value that was never recorded."""
_SCOPES = {
    "excluded trial": ["trial_id"],
    "excluded treatment everywhere": ["treatment_id"],
    "excluded treatment": ["trial_id", "treatment_id"],
    "excluded": ["trial_id", "no"],
}


def export_sheets(session: Session, name: str | None) -> dict[str, pd.DataFrame]:
    """Headers such as "site: soil" say what each column is, so that no option is needed to import them."""
    experiment = read_experiment(session, name)
    kinds = {
        "plots": ("observation", _plots),
        "means": ("reported_mean", _means),
        "effects": ("reported_effect", _effects),
        "ems": ("reported_error", _errors),
    }
    sheets = {}
    for title, (table, as_sheet) in kinds.items():
        if len(rows := _of_every_trait(session, experiment, table)):
            sheet = as_sheet(session, experiment, rows)
            if len(sheet):
                sheets[title] = sheet.loc[:, (sheet.notna() & (sheet != "")).any()]
    if not sheets:
        raise RecdomError(say("{experiment} has no results to export.", experiment=experiment.name))
    return sheets


def _of_every_trait(session: Session, experiment: Experiment, table: str) -> pd.DataFrame:
    every = np.arange(len(experiment.trials))
    frames = [
        read_values(session, experiment, table, trait["id"], every).assign(
            trait_id=trait["id"], trait=trait["name"], unit=trait["unit"]
        )
        for trait in experiment.traits.to_dict("records")
    ]
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()


def _marked(values: pd.Series) -> pd.Series:
    return values.astype(object).where(values.notna(), LOST)


def _plots(session: Session, experiment: Experiment, values: pd.DataFrame) -> pd.DataFrame:
    plots = session.rows("plot", trial_id=experiment.trials["id"])
    plots["trial"] = experiment.trial_positions(plots["trial_id"])
    plots["treatment"] = experiment.treatment_positions(plots["treatment_id"])
    plots = plots.sort_values(["trial", "no"], ignore_index=True)
    samples = session.rows("sample", trait_id=experiment.traits["id"]).rename(columns={"label": "sample"})
    values = values.assign(value=_marked(values["value"]), sample="")
    plots = plots.assign(sample="")
    if len(samples):
        plots, values = _with_samples(
            plots, values, samples.merge(values[["trait_id", "trait", "unit"]].drop_duplicates())
        )
    headers = {name: exported_header(role) for role, name in LABEL_OF_ROLE.items()}
    headers |= {"label": "plot", "sample": exported_header("sample")}
    columns = plots[list(headers)].rename(columns=headers)
    keys = ["trial_id", "no", "sample"]
    for (name, unit), own in values.groupby(["trait", "unit"], sort=False):
        columns[f"trait: {with_unit(str(name), str(unit))}"] = plots[keys].merge(own[[*keys, "value"]], how="left")[
            "value"
        ]
    return _labelled(session, experiment, plots, columns.assign(**_reasons(experiment, plots)))


def _with_samples(
    plots: pd.DataFrame, values: pd.DataFrame, samples: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each sample. A plot has one of its own only for what is not the mean of its samples."""
    keys = ["trial_id", "no"]
    means = values[[*keys, "trait"]].join(samples.groupby([*keys, "trait"])["value"].mean(), on=[*keys, "trait"])
    is_mean = np.isclose(pd.to_numeric(values["value"], errors="coerce"), means["value"], rtol=1e-12, atol=0)
    values = pd.concat([values[~is_mean], samples])[[*keys, "sample", "trait", "unit", "value"]]
    rows = plots.drop(columns="sample").merge(values[[*keys, "sample"]].drop_duplicates(), how="left")
    rows = rows.fillna({"sample": ""})
    order = np.lexsort([ranks(rows["sample"]), rows["no"].to_numpy(), rows["trial"].to_numpy()])
    return rows.iloc[order].reset_index(drop=True), values


def _means(session: Session, experiment: Experiment, means: pd.DataFrame) -> pd.DataFrame:
    means = means.sort_values(["trait", "trial", "treatment"], ignore_index=True)
    errors = _of_every_trait(session, experiment, "reported_error")
    keys = ["trait", "trial"]
    means["df"] = means[keys].merge(errors[errors["ems"].isna()], how="left")["df"]  # It belongs to the se.
    values = means.assign(mean=_marked(means["mean"]))[["trait", "unit", "mean", "reps", "se", "df"]]
    return _labelled(session, experiment, means, values.assign(**_reasons(experiment, means)))


def _effects(session: Session, experiment: Experiment, effects: pd.DataFrame) -> pd.DataFrame:
    keys = ["trait", "unit", "trial"]
    terms = list(effects.sort_values("position")["term"].unique())
    wide = effects.assign(estimate=_marked(effects["estimate"])).pivot(index=keys, columns="term", values="estimate")
    wide = wide[terms].add_prefix("effect: ").join(effects.groupby(keys)[["reps", "trial_id"]].first()).reset_index()
    values = wide.drop(columns=["trial", "trial_id"])
    return _labelled(session, experiment, wide, values.assign(**_reasons(experiment, wide)))


def _errors(session: Session, experiment: Experiment, errors: pd.DataFrame) -> pd.DataFrame:
    errors = errors.dropna(subset="ems").sort_values(["trait", "trial"], ignore_index=True)
    return _labelled(session, experiment, errors, errors[["trait", "unit", "ems", "df", "reps"]])


def _reasons(experiment: Experiment, rows: pd.DataFrame) -> dict[str, Array]:
    """A column for each scope of exclusion, and for each trait that has its own. The rows covered have the reason."""
    rules = experiment.exclusions
    rules = rules.assign(trait=rules["trait_id"].map(experiment.traits.set_index("id")["name"]).fillna(""))
    is_given = rules[["trial_id", "no", "treatment_id"]].notna()
    columns = {}
    for scope, keys in _SCOPES.items():
        of_scope = rules[(is_given == is_given.columns.isin(keys)).all(axis=1)]
        for trait, own in of_scope.groupby("trait") if set(keys) <= set(rows.columns) else ():
            reasons = rows[keys].astype(float).merge(own.drop_duplicates(keys), how="left")["reason"]
            columns[f"{scope}: {trait!s}" if trait else scope] = reasons.to_numpy()
    return columns


def _entry_types(session: Session, experiment: Experiment) -> Array:
    """Each treatment's marks, in the words that `import` reads."""
    treatments = experiment.treatments
    is_marked = treatments["id"].isin(list(read_filler_marks(session, treatments["id"])))
    flags = {
        "check": treatments["is_check"],
        "local": treatments["is_local"],
        "filler": treatments["is_filler"],
        "not filler": is_marked & ~treatments["is_filler"],
    }
    return np.array([" ".join(compress(flags, own)) for own in zip(*flags.values(), strict=True)], dtype=object)


def _labelled(session: Session, experiment: Experiment, rows: pd.DataFrame, values: pd.DataFrame) -> pd.DataFrame:
    """The values, after the labels of their rows and before their attributes."""
    trials = experiment.trials.iloc[rows["trial"]].reset_index(drop=True)
    parts = [trials.assign(experiment=experiment.name)[["experiment", "site", "season", "trial"]]]
    owners = {"site": trials["site_id"], "trial": trials["id"]}
    if "treatment" in rows:
        treatments = experiment.treatments.iloc[rows["treatment"]].reset_index(drop=True)
        marks = _entry_types(session, experiment)[rows["treatment"]]
        parts.append(pd.DataFrame({"treatment": treatments["name"], "entry type": marks}))
        owners["treatment"] = treatments["id"]
    parts.append(values)
    with_units = {name: f"{name} ({unit})" for name, unit in experiment.factor_units.items()}
    for owner, ids in owners.items():
        attributes = read_attributes(session, owner, ids.unique()).reindex(ids).reset_index(drop=True)
        factors = [name for name in experiment.levels.columns if owner == "treatment" and name in attributes]
        parts.append(attributes[factors].rename(columns=with_units).add_prefix("factor: "))
        parts.append(attributes.drop(columns=factors).add_prefix(f"{owner}: "))
    return pd.concat(parts, axis=1)
