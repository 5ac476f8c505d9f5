"""What an archive holds, and what one of its experiments does."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from recdom_db.analysis.checks.suspects import DataCheck
from recdom_db.curation.checking import check
from recdom_db.curation.loading import plot_labels, read_exclusions, selected_trials
from recdom_db.curation.saved import SavedEntry, saved
from recdom_db.model.codes import DesignName
from recdom_db.model.experiment import TRIAL_COLUMNS, Experiment
from recdom_db.model.labels import natural_order
from recdom_db.model.layout import LABEL_OF_ROLE
from recdom_db.model.options import AnalysisOptions, Selection
from recdom_db.stats.trial.precision import cv
from recdom_db.store.experiment import read_attributes, read_experiment, read_values, treatments_by_season
from recdom_db.store.session import Session


@dataclass(frozen=True)
class Contents:
    name: str
    experiments: list[Experiment]
    designs: dict[str, list[DesignName]]
    """Those that each experiment's trials have."""
    sites: pd.DataFrame


def contents(session: Session) -> Contents:
    experiments = [read_experiment(session, name) for name in natural_order(session.rows("experiment")["name"])]
    designs = {
        each.name: list(
            map(DesignName, session.rows("anova", ["design"], trait_id=each.traits["id"])["design"].unique())
        )
        for each in experiments
    }
    sites = _sites(session, session.rows("site").set_index("id")["name"], session.rows("trial", ["site_id"])["site_id"])
    return Contents(session.backend.name, experiments, designs, sites)


@dataclass(frozen=True)
class TraitQuality:
    experiment: str
    trait: str
    trials: int
    with_ems: int
    plots: int
    lost: int
    cv: float
    """The median."""


@dataclass(frozen=True)
class Overview:
    contents: Contents
    traits: list[TraitQuality]
    checks: list[DataCheck]
    saved: list[SavedEntry]


def overview(session: Session) -> Overview:
    held = contents(session)
    traits = []
    for experiment in held.experiments:
        for number, name in zip(experiment.traits["id"], experiment.traits["name"], strict=True):
            rows = session.rows("anova", trait_id=number)
            cvs = cv(rows["ems"], rows["mean"])
            median = float(np.nanmedian(cvs)) if np.isfinite(cvs).any() else np.nan
            totals = (rows["ems"].count(), rows["plots"].sum(), rows["lost"].sum())
            traits.append(TraitQuality(experiment.name, name, len(rows), *totals, median))
    checks = [check(session, each.name, AnalysisOptions()) for each in held.experiments]
    return Overview(held, traits, checks, saved(session, None))


@dataclass(frozen=True)
class ExperimentContents:
    experiment: Experiment
    trials: pd.DataFrame
    seasons: pd.DataFrame
    traits: pd.DataFrame
    sites: pd.DataFrame
    treatments: pd.DataFrame
    exclusions: pd.DataFrame
    plots: pd.DataFrame | None
    """None unless they were asked for, or the selection is one trial."""


def experiment_contents(
    session: Session, name: str | None, selection: Selection, with_plots: bool
) -> ExperimentContents:
    experiment = read_experiment(session, name)
    trials = selected_trials(session, experiment, selection)
    columns = ["trial_id", "trait_id", "design", "treatments", "plots", "lost"]
    anova = session.rows("anova", columns, trial_id=trials["id"])
    fullest = anova.sort_values("plots").drop_duplicates("trial_id", keep="last").set_index("trial_id")
    sown = trials.set_index("id")[TRIAL_COLUMNS].join(fullest.drop(columns="trait_id"))
    seasons = sown.groupby("season", sort=False).agg(
        trials=("site", "size"), treatments=("treatments", "max"), plots=("plots", "sum"), lost=("lost", "sum")
    )
    # Bare effects have no treatments, so theirs stays the number of effects.
    seasons.update(treatments_by_season(session, trials["id"].tolist()).rename("treatments"))
    measured = anova["trait_id"][anova["design"] != DesignName.NO_DATA].value_counts()
    traits = experiment.traits.assign(trials=experiment.traits["id"].map(measured).fillna(0).astype(int))
    marks = experiment.treatments.set_index("id").rename(
        columns={"name": "treatment", "is_check": "check", "is_local": "local", "is_filler": "filler"}
    )
    return ExperimentContents(
        experiment,
        trials=_beside(sown, read_attributes(session, "trial", trials["id"])),
        seasons=seasons.reset_index(),
        traits=traits[["name", "unit", "trials"]].rename(columns={"name": "trait"}),
        sites=_sites(session, experiment.sites.loc[trials["site_id"].unique()], trials["site_id"]),
        treatments=_beside(marks, read_attributes(session, "treatment", marks.index)),
        exclusions=read_exclusions(session, experiment),
        plots=_plots(session, experiment, trials, selection) if with_plots or len(trials) == 1 else None,
    )


def _beside(table: pd.DataFrame, attributes: pd.DataFrame) -> pd.DataFrame:
    return table.join(attributes.rename(columns=lambda name: f"{name} (yours)" if name in table else name))


def _sites(session: Session, names: pd.Series, site_of_trial: pd.Series) -> pd.DataFrame:
    aliases = session.rows("site_alias", site_id=names.index).groupby("site_id")["alias"].agg(", ".join)
    trials = site_of_trial.value_counts().reindex(names.index, fill_value=0)
    table = pd.DataFrame({"site": names, "trials": trials, "aliases": aliases}, index=names.index)
    described = _beside(table, read_attributes(session, "site", names.index))
    return described.set_index("site").loc[natural_order(names)].reset_index()


def _plots(session: Session, experiment: Experiment, trials: pd.DataFrame, selection: Selection) -> pd.DataFrame:
    plots = session.rows("plot", trial_id=trials["id"])
    plots["trial"] = experiment.trial_positions(plots["trial_id"])
    plots = plots.sort_values(["trial", "no"], ignore_index=True)
    table = experiment.trial_labels(plots["trial"].to_numpy()).assign(
        plot=plot_labels(plots),
        rep=plots["rep"],
        block=plots["block"],
        **{
            role: plots[name]
            for role, name in LABEL_OF_ROLE.items()
            if name not in ("rep", "block") and plots[name].count()
        },
        treatment=experiment.treatment_names[experiment.treatment_positions(plots["treatment_id"])],
    )
    excluded = pd.Series(None, index=plots.index, dtype=object, name="excluded")
    for number, name in zip(experiment.traits["id"], experiment.traits["name"], strict=True):
        if selection.trait is None or selection.trait.casefold() == name.casefold():
            stored = read_values(session, experiment, "observation", number, trials.index.to_numpy())
            values = plots[["trial_id", "no"]].merge(stored, how="left")
            table = _beside(table, values["value"].to_frame(name))
            excluded = excluded.where(excluded.notna(), values["excluded"])
    kept = table["treatment"].isin(selection.treatment) | (not selection.treatment)
    kept &= table["plot"].isin(selection.plot) | (not selection.plot)
    kept &= table[["rep", "block"]].isin(selection.block).any(axis=1) | (not selection.block)
    return _beside(table, excluded.to_frame())[kept]
