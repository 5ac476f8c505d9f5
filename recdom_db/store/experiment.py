"""Reads an experiment: what it consists of, and its data with the exclusions applied."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from sqlalchemy import bindparam, select

from recdom_db.model.arrays import Array
from recdom_db.model.codes import Thing
from recdom_db.model.errors import RecdomError, unknown
from recdom_db.model.experiment import Experiment
from recdom_db.model.fillers import FILLER_MARK, MARK_VALUES, is_named_filler
from recdom_db.model.goals import Goal
from recdom_db.model.messages import either, say
from recdom_db.model.ranks import ranks
from recdom_db.model.traits import harvest_of
from recdom_db.store import schema
from recdom_db.store.plots import with_their_plots
from recdom_db.store.session import Session, among


def find_experiment(session: Session, name: str | None) -> tuple[int, str]:
    """With no name, the only one."""
    stored = session.rows("experiment").set_index("name")["id"]
    if name is None and stored.empty:
        raise RecdomError(say("There is no experiment yet. Import some trials."))
    if name is None and len(stored) > 1:
        raise RecdomError(say("Name the experiment: {names}.", names=either(stored.index, 20)))
    name = stored.index[0] if name is None else name
    if name not in stored:
        raise unknown(Thing.EXPERIMENT, name, stored.index, session.backend.name)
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
    trial = schema.trial
    labels = [schema.site.c.name.label("site"), schema.season.c.label.label("season"), trial.c.label.label("trial")]
    query = select(trial.c.id, trial.c.site_id, *labels).select_from(trial.join(schema.site).join(schema.season))
    trials = session.frame(query.where(trial.c.experiment_id == number))
    order = np.lexsort([ranks(trials["trial"]), ranks(trials["site"]), ranks(trials["season"], by_time=True)])
    treatments = session.rows("treatment", ["id", "name", "is_check", "is_local"], experiment_id=number)
    treatments = treatments.iloc[np.argsort(ranks(treatments["name"]))].reset_index(drop=True)
    marks = read_filler_marks(session, treatments["id"])
    fillers = [marks.get(key, is_named_filler(label)) for key, label in treatments[["id", "name"]].to_numpy()]
    treatments["is_filler"] = np.array(fillers, bool)
    factors = session.rows("factor", experiment_id=number).sort_values("position")
    levels = read_attributes(session, "treatment", treatments["id"]) if len(factors) else pd.DataFrame()
    return Experiment(
        number,
        name,
        trials.iloc[order].reset_index(drop=True),
        treatments,
        levels.reindex(index=treatments["id"], columns=factors["name"]).reset_index(drop=True),
        session.rows("trait", experiment_id=number).sort_values("id", ignore_index=True),
        session.rows("definition", experiment_id=number).sort_values("name", ignore_index=True),
        session.rows("exclusion", experiment_id=number).sort_values("id", ignore_index=True),
        dict(session.rows("treatment_alias", ["alias", "treatment_id"], experiment_id=number).to_numpy().tolist()),
        _read_goals(session, number),
        dict(factors[["name", "unit"]].dropna().to_numpy().tolist()),
    )


def _read_goals(session: Session, number: int) -> dict[str, Goal]:
    rows = session.rows("trait_goal", ["trait", *vars(Goal())], experiment_id=number).sort_values("trait")
    return {trait: Goal(*rest) for trait, *rest in rows.astype(object).where(rows.notna(), None).to_numpy().tolist()}


def read_filler_marks(session: Session, ids: Collection[int]) -> dict[int, bool]:
    """By id, for those of these treatments that are marked as a filler or as none."""
    stored = session.rows("treatment_attribute", treatment_id=np.asarray(ids), name=FILLER_MARK)
    return dict(zip(stored["treatment_id"], stored["value"] == MARK_VALUES[True], strict=True))


def read_attributes(session: Session, owner: str, ids: Collection[int]) -> pd.DataFrame:
    """The attributes of sites, trials or treatments as text: a row for each id that has any, a column for each name."""
    key = f"{owner}_id"
    stored = session.rows(f"{owner}_attribute", [key, "name", "value"], **{key: np.asarray(ids)})
    if owner == "treatment":
        stored = stored[stored["name"] != FILLER_MARK]
    return stored.pivot(index=key, columns="name", values="value").rename_axis(columns=None).astype(object)


def treatments_by_season(session: Session, trials: Collection[int]) -> pd.Series:
    """How many distinct ones these trials have, by the season's label."""
    trial = schema.trial
    sown = [
        select(schema.season.c.label, table.c.treatment_id)
        .select_from(table.join(trial).join(schema.season))
        .where(trial.c.id.in_(bindparam("trials", list(trials), expanding=True, literal_execute=True, unique=True)))
        .distinct()
        for table in (schema.plot, schema.reported_mean)
    ]
    return pd.concat(map(session.frame, sown)).drop_duplicates()["label"].value_counts()


def read_values(session: Session, experiment: Experiment, table: str, trait_id: int, trials: Array) -> pd.DataFrame:
    """One trait's observations or reported results, for the trials at these positions.

    `trial` and `treatment` are positions in the experiment. `excluded` is the reason for which a row is set aside,
    or missing. Every analysis reads through here, so none can miss an exclusion.
    """
    source = schema.metadata.tables[table]
    query = select(*(column for column in source.c if column.name not in ("trait_id", "change_id")))
    ids = experiment.trials["id"].to_numpy()[trials]
    held = session.new_observations.get(trait_id) if source is schema.observation else None
    stored = ids if held is None else np.setdiff1d(ids, held["trial_id"].unique())
    values = _of_trials(
        session.frame(query.where(source.c.trait_id == trait_id, among(source.c.trial_id, stored))), stored
    )
    if source is schema.observation:
        values = with_their_plots(session, values)
    if held is not None:
        held = _of_trials(held, ids)
        values = pd.concat([values, held], ignore_index=True) if len(values) else held
    values["trial"] = experiment.trial_positions(values["trial_id"])
    if "treatment_id" in values:
        values["treatment"] = experiment.treatment_positions(values["treatment_id"])
    values["excluded"] = exclusion_reasons(experiment.exclusions, values, _with_harvests(experiment, trait_id))
    return values


def _with_harvests(experiment: Experiment, trait_id: int) -> list[int]:
    """A total is as doubtful as any of its harvests."""
    traits = experiment.traits
    own = [name.casefold() for name in traits["name"][traits["id"] == trait_id]]
    return [trait_id, *traits["id"][[harvest_of(name).casefold() in own for name in traits["name"]]]] if own else []


def _of_trials(rows: pd.DataFrame, ids: Array) -> pd.DataFrame:
    wanted = rows["trial_id"].isin(ids)
    return (rows if wanted.all() else rows[wanted]).reset_index(drop=True)


def exclusion_reasons(exclusions: pd.DataFrame, rows: pd.DataFrame, traits: Collection[int]) -> pd.Series:
    """Why each row is set aside for any of these traits, if it is. An exclusion's empty columns match everything."""
    reasons = pd.Index(exclusions["reason"].unique(), dtype=object)
    codes = np.full(len(rows), -1)
    rules = exclusions[exclusions["trait_id"].isna() | exclusions["trait_id"].isin(traits)]
    for columns in (["trial_id"], ["treatment_id"], ["trial_id", "treatment_id"], ["trial_id", "no"]):
        given = rules[["trial_id", "treatment_id", "no"]].notna()
        alike = rules[(given == given.columns.isin(columns)).all(axis=1)].drop_duplicates(columns)
        if len(alike) and set(columns) <= set(rows.columns):
            found = pd.MultiIndex.from_frame(alike[columns].astype(int)).get_indexer(
                pd.MultiIndex.from_frame(rows[columns])
            )
            codes[found >= 0] = reasons.get_indexer(pd.Index(alike["reason"]))[found[found >= 0]]
    return pd.Series(pd.Categorical.from_codes(codes, reasons, validate=False), index=rows.index)
