"""What an archive holds."""

import numpy as np
import pandas as pd

from recdom_db.model.labels import natural_order, season_key
from recdom_db.model.options import DataOptions, Selection
from recdom_db.model.result import Result, Shown, Table, stacked
from recdom_db.model.wording import count, listing
from recdom_db.services.checking import check
from recdom_db.services.excluding import plot_labels, selected_trials
from recdom_db.services.scope import TRIAL_COLUMNS, exclusion_table, trial_labels
from recdom_db.store.experiment import Experiment, read_attributes, read_experiment, read_values
from recdom_db.store.session import Session


def experiments(session: Session) -> list[Experiment]:
    return [read_experiment(session, name) for name in natural_order(session.rows("experiment")["name"])]


def span(seasons: list[str]) -> str:
    return f"{seasons[0]} to {seasons[-1]}" if len(seasons) > 2 else listing(filter(None, seasons))


def contents(session: Session) -> Result:
    rows = []
    for each in experiments(session):
        designs = session.rows("anova", ["design"], trait_id=each.traits["id"])["design"].unique()
        levels = dict.fromkeys(
            design.removeprefix("reported ") if design.startswith("reported") else "plots"
            for design in designs
            if design not in ("no data", "excluded")
        )
        rows.append(
            (
                each.name,
                span(each.seasons),
                each.trials["site_id"].nunique(),
                len(each.trials),
                len(each.treatments),
                ", ".join(levels),
                listing(each.traits["name"], 4),
            )
        )
    table = pd.DataFrame(rows, columns=["experiment", "seasons", "sites", "trials", "treatments", "data", "traits"])
    sites = session.rows("site").set_index("id")["name"]
    sentence = f"{session.backend.name} holds {count(len(table), 'experiment')} and {count(len(sites), 'site')}."
    trials = session.rows("trial", ["site_id"])["site_id"]
    return Result(
        {
            "experiments": Table("Experiments", table),
            "sites": Table("Sites", _sites(session, sites, trials), Shown.IN_FILES),
        },
        [sentence],
    )


def quality(session: Session) -> Result:
    """Each experiment's precision and suspect data, and what each season holds."""
    traits, found, sown = [], [], []
    for each in experiments(session):
        sown.append(each.trials.assign(experiment=each.name))
        for trait in each.traits.itertuples():
            rows = session.rows("anova", trait_id=trait.id)
            cv = 100 * np.sqrt(rows["ems"]) / rows["mean"].where(rows["mean"] > 0)
            median = cv.median() if cv.notna().any() else np.nan
            traits.append(
                (
                    each.name,
                    trait.name,
                    len(rows),
                    rows["ems"].notna().sum(),
                    rows["plots"].sum(),
                    rows["lost"].sum(),
                    median,
                )
            )
        kinds = check(session, each.name, DataOptions())["findings"].groupby("kind", sort=False)["site"]
        found += [(each.name, kind, len(sites), listing(sites.dropna().unique(), 6)) for kind, sites in kinds]
    seasons = (
        stacked(sown, ["season", "experiment", "site"])
        .groupby("season")
        .agg(
            trials=("site", "size"),
            sites=("site", "nunique"),
            experiments=("experiment", lambda names: listing(names.unique())),
        )
    )
    return Result(
        {
            "traits": Table(
                "Each trait's trials",
                pd.DataFrame(traits, columns=["experiment", "trait", "trials", "with_ems", "plots", "lost", "cv"]),
            ),
            "findings": Table("Suspect data", pd.DataFrame(found, columns=["experiment", "kind", "findings", "sites"])),
            "seasons": Table(
                "Seasons, the latest first",
                seasons.loc[sorted(seasons.index, key=season_key, reverse=True)].reset_index(),
            ),
        }
    )


def _beside(table: pd.DataFrame, attributes: pd.DataFrame) -> pd.DataFrame:
    return table.join(attributes.rename(columns=lambda name: f"{name} (yours)" if name in table else name))


def _sites(session: Session, names: pd.Series, trials: pd.Series) -> pd.DataFrame:
    aliases = session.rows("site_alias", site_id=names.index).groupby("site_id")["alias"].agg(", ".join)
    table = pd.DataFrame(
        {"site": names, "trials": trials.value_counts().reindex(names.index, fill_value=0), "aliases": aliases},
        index=names.index,
    )
    return (
        _beside(table, read_attributes(session, "site", names.index))
        .set_index("site")
        .loc[natural_order(names)]
        .reset_index()
    )


def show(session: Session, name: str | None, selection: Selection, table: str | None) -> Result:
    """The plots are read only if they are asked for, or if the selection is one trial."""
    experiment = read_experiment(session, name)
    trials, treatments = selected_trials(session, experiment, selection), experiment.treatments.set_index("id")
    anova = session.rows(
        "anova", ["trial_id", "trait_id", "design", "treatments", "plots", "lost"], trial_id=trials["id"]
    )
    by_trial = (
        anova.sort_values("plots")
        .drop_duplicates("trial_id", keep="last")
        .set_index("trial_id")
        .drop(columns="trait_id")
    )
    sown = _beside(
        trials.set_index("id")[TRIAL_COLUMNS].join(by_trial), read_attributes(session, "trial", trials["id"])
    )
    seasons = sown.groupby("season", sort=False).agg(
        trials=("site", "size"), treatments=("treatments", "max"), plots=("plots", "sum"), lost=("lost", "sum")
    )
    marks = treatments.rename(columns={"name": "treatment", "is_check": "check", "is_local": "local"})
    traits = experiment.traits.assign(
        trials=experiment.traits["id"]
        .map(anova[anova["design"] != "no data"]["trait_id"].value_counts())
        .fillna(0)
        .astype(int)
    )
    tables = {
        "seasons": Table("Seasons", seasons.reset_index()),
        "traits": Table("Traits", traits[["name", "unit", "trials"]].rename(columns={"name": "trait"})),
        "trials": Table("Trials", sown, Shown.IN_FILES),
        "sites": Table(
            "Sites",
            _sites(session, trials.drop_duplicates("site_id").set_index("site_id")["site"], trials["site_id"]),
            Shown.IN_FILES,
        ),
        "treatments": Table(
            "Treatments", _beside(marks, read_attributes(session, "treatment", treatments.index)), Shown.IN_FILES
        ),
        "definitions": Table("Definitions", experiment.definitions[["name", "kind", "text"]]),
        "exclusions": Table("Exclusions", exclusion_table(session, experiment)),
    }
    if table == "plots" or len(trials) == 1:
        tables["plots"] = Table("Plots", _plots(session, experiment, trials, selection))
    factors = f", made of {listing(experiment.levels.columns)}" * bool(experiment.levels.shape[1])
    sentence = (
        f"{experiment.name}: {count(len(trials), 'trial')} at {count(trials['site_id'].nunique(), 'site')}, with "
        f"{count(len(treatments), 'treatment')}{factors}."
    )
    return Result(
        tables, [sentence, "For the plots, add --table plots." * bool("plots" not in tables and anova["plots"].any())]
    )


def _plots(session: Session, experiment: Experiment, trials: pd.DataFrame, selection: Selection) -> pd.DataFrame:
    plots = session.rows("plot", trial_id=trials["id"])
    plots = plots.assign(trial=experiment.trial_positions(plots["trial_id"])).sort_values(
        ["trial", "no"], ignore_index=True
    )
    names = experiment.treatments["name"].to_numpy()[experiment.treatment_positions(plots["treatment_id"])]
    table = trial_labels(experiment, plots["trial"].to_numpy()).assign(
        plot=plot_labels(plots), rep=plots["rep"], block=plots["block"], treatment=names
    )
    excluded = pd.Series(None, index=plots.index, dtype=object)
    for trait in experiment.traits.itertuples():
        values = plots[["trial_id", "no"]].merge(
            read_values(session, experiment, "observation", trait.id, trials.index.to_numpy()), how="left"
        )
        if selection.trait is None or selection.trait.casefold() == trait.name.casefold():
            table, excluded = (
                _beside(table, values["value"].rename(trait.name).to_frame()),
                excluded.where(excluded.notna(), values["excluded"]),
            )
    kept = np.ones(len(table), bool)
    for asked, columns in (
        (selection.treatment, ["treatment"]),
        (selection.plot, ["plot"]),
        (selection.block, ["rep", "block"]),
    ):
        kept &= table[columns].isin(asked).any(axis=1).to_numpy() | (not asked)
    return _beside(table, excluded.rename("excluded").to_frame())[kept]
