"""Reads an experiment: what it consists of, and its data with the exclusions applied."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from sqlalchemy import select

from recdom_db.model.arrays import Array
from recdom_db.model.errors import RecdomError, unknown
from recdom_db.model.labels import natural_key, season_key
from recdom_db.model.wording import listing
from recdom_db.store import schema
from recdom_db.store.session import Session, among


@dataclass(frozen=True)
class Experiment:
    """Trials and treatments are in the order of their labels, so no result depends on the order of import."""

    id: int
    name: str
    trials: pd.DataFrame
    """id, site_id, site, season, trial"""
    treatments: pd.DataFrame
    """id, name, is_check, is_local"""
    levels: pd.DataFrame
    """A row for each treatment and a column for each factor."""
    traits: pd.DataFrame
    definitions: pd.DataFrame
    exclusions: pd.DataFrame
    aliases: dict[str, int]
    """Other names of treatments, with their ids."""

    @cached_property
    def seasons(self) -> list[str]:
        return list(self.trials["season"].unique())

    @cached_property
    def trial_names(self) -> Array:
        """The site, with the trial's label where the site has several in that season."""
        trials, names = self.trials, self.trials["site"].to_numpy(copy=True)
        several = (trials.duplicated(["site_id", "season"], keep=False) & (trials["trial"] != "")).to_numpy()
        names[several] += " (" + trials["trial"].to_numpy()[several] + ")"
        return np.asarray(names)

    def trial_positions(self, ids: pd.Series) -> Array:
        return np.asarray(pd.Index(self.trials["id"]).get_indexer(ids))

    def treatment_positions(self, ids: pd.Series) -> Array:
        return np.asarray(pd.Index(self.treatments["id"]).get_indexer(ids))

    def treatment(self, name: str) -> int:
        found = np.flatnonzero((self.treatments["name"] == name) | (self.treatments["id"] == self.aliases.get(name)))
        if not len(found):
            raise unknown("treatment", name, self.treatments["name"], self.name)
        return int(found[0])

    def trait(self, name: str) -> pd.Series | None:
        found = self.traits[[stored.casefold() == name.casefold() for stored in self.traits["name"]]]
        return found.iloc[0] if len(found) else None


def find_experiment(session: Session, name: str | None) -> tuple[int, str]:
    """With no name, the only one."""
    stored = session.rows("experiment").set_index("name")["id"]
    if name is None and len(stored) != 1:
        choices = f": {listing(stored.index, 20, 'or')}" if len(stored) else ". There is none yet; import some trials"
        raise RecdomError(f"Name the experiment{choices}.")
    name = stored.index[0] if name is None else name
    if name not in stored:
        raise unknown("experiment", name, stored.index, session.backend.name)
    return int(stored[name]), name


def site_ids(session: Session) -> dict[str, int]:
    """By name and by alias."""
    named = (session.rows("site_alias", ["alias", "site_id"]), session.rows("site", ["name", "id"]))
    return {name: number for frame in named for name, number in frame.to_numpy().tolist()}


def read_experiment(session: Session, name: str | None) -> Experiment:
    number, name = find_experiment(session, name)
    return _read(session, number, name)


def no_experiment(session: Session) -> Experiment:
    """One with no trials, for work on the sites alone."""
    return _read(session, 0, "")


def _read(session: Session, number: int, name: str) -> Experiment:
    trial, site, season = schema.trial, schema.site, schema.season
    labels = site.c.name.label("site"), season.c.label.label("season"), trial.c.label.label("trial")
    query = select(trial.c.id, trial.c.site_id, *labels).select_from(trial.join(site).join(season))
    trials = session.frame(query.where(trial.c.experiment_id == number))
    order = np.lexsort([ranks(trials["trial"]), ranks(trials["site"]), ranks(trials["season"], by_time=True)])
    treatments = session.rows("treatment", ["id", "name", "is_check", "is_local"], experiment_id=number)
    treatments = treatments.iloc[np.argsort(ranks(treatments["name"]))].reset_index(drop=True)
    factors = session.rows("factor", experiment_id=number).sort_values("position")["name"]
    levels = read_attributes(session, "treatment", treatments["id"]) if len(factors) else pd.DataFrame()
    return Experiment(
        number,
        name,
        trials.iloc[order].reset_index(drop=True),
        treatments,
        levels.reindex(index=treatments["id"], columns=factors).reset_index(drop=True),
        session.rows("trait", experiment_id=number).sort_values("id", ignore_index=True),
        session.rows("definition", experiment_id=number).sort_values("name", ignore_index=True),
        session.rows("exclusion", experiment_id=number).sort_values("id", ignore_index=True),
        dict(session.rows("treatment_alias", ["alias", "treatment_id"], experiment_id=number).to_numpy().tolist()),
    )


def ranks(labels: pd.Series, by_time: bool = False) -> Array:
    """Each label's place in natural order, with −1 for none."""
    codes, distinct = pd.factorize(labels)
    keys = [season_key(label) if by_time else natural_key(label) for label in distinct]
    order = np.argsort(sorted(range(len(keys)), key=keys.__getitem__))
    return np.asarray(np.append(order, -1)[codes])


def read_attributes(session: Session, owner: str, ids: Collection[int]) -> pd.DataFrame:
    """The attributes of sites, trials or treatments as text: a row for each id that has any, a column for each name."""
    key = f"{owner}_id"
    stored = session.rows(f"{owner}_attribute", [key, "name", "value"], **{key: np.asarray(ids)})
    return stored.pivot(index=key, columns="name", values="value").rename_axis(columns=None).astype(object)


def read_values(session: Session, experiment: Experiment, table: str, trait_id: int, trials: Array) -> pd.DataFrame:
    """One trait's observations or reported results, for the trials at these positions.

    `trial` and `treatment` are positions in the experiment. `excluded` is the reason for which a row is set aside,
    or None. Every analysis reads through here, so none can miss an exclusion.
    """
    source, plot = schema.metadata.tables[table], schema.plot
    query = select(*(column for column in source.c if column.name not in ("trait_id", "change_id")))
    if source is schema.observation:
        layout = plot.c.treatment_id, plot.c.rep, plot.c.block, plot.c.whole_plot
        query = query.add_columns(*layout).select_from(source.join(plot))
    ids = experiment.trials["id"].to_numpy()[trials]
    held = session.new_observations.get(trait_id) if source is schema.observation else None
    stored = ids if held is None else np.setdiff1d(ids, held["trial_id"].unique())
    values = _of_trials(
        session.frame(query.where(source.c.trait_id == trait_id, among(source.c.trial_id, stored))), stored
    )
    if held is not None:
        held = _of_trials(held[values.columns], ids)
        values = pd.concat([values, held], ignore_index=True) if len(values) else held
    values["trial"] = experiment.trial_positions(values["trial_id"])
    if "treatment_id" in values:
        values["treatment"] = experiment.treatment_positions(values["treatment_id"])
    values["excluded"] = exclusion_reasons(experiment.exclusions, values, trait_id)
    return values


def _of_trials(rows: pd.DataFrame, ids: Array) -> pd.DataFrame:
    wanted = rows["trial_id"].isin(ids)
    return (rows if wanted.all() else rows[wanted]).reset_index(drop=True)


def exclusion_reasons(exclusions: pd.DataFrame, rows: pd.DataFrame, trait_id: int) -> pd.Series:
    """Why each row is set aside for this trait, or None. An exclusion's empty columns match everything."""
    reasons = pd.Series(None, index=rows.index, dtype=object)
    rules = exclusions[exclusions["trait_id"].isna() | (exclusions["trait_id"] == trait_id)]
    for columns in (["trial_id"], ["treatment_id"], ["trial_id", "treatment_id"], ["trial_id", "no"]):
        given = rules[["trial_id", "treatment_id", "no"]].notna()
        alike = rules[(given == given.columns.isin(columns)).all(axis=1)].drop_duplicates(columns)
        if len(alike) and set(columns) <= set(rows.columns):
            found = pd.MultiIndex.from_frame(alike[columns].astype(int)).get_indexer(
                pd.MultiIndex.from_frame(rows[columns])
            )
            reasons[found >= 0] = alike["reason"].to_numpy()[found[found >= 0]]
    return reasons
