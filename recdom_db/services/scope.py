"""Which trials an analysis covers, and how to name them and what was set aside."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from recdom_db.model.arrays import Array
from recdom_db.model.errors import unknown
from recdom_db.model.wording import in_season, listing
from recdom_db.store.experiment import Experiment
from recdom_db.store.session import Session

TRIAL_COLUMNS = ["season", "site", "trial"]


def chosen_trials(experiment: Experiment, seasons: Sequence[str]) -> Array:
    for season in seasons:
        if season not in experiment.seasons:
            raise unknown("season", season, experiment.seasons, experiment.name)
    return np.flatnonzero(experiment.trials["season"].isin(seasons or experiment.seasons))


def trial_labels(experiment: Experiment, trials: Array) -> pd.DataFrame:
    return experiment.trials[TRIAL_COLUMNS].iloc[trials].reset_index(drop=True)


def name_trials(experiment: Experiment, trials: Iterable[int], most: int = 8) -> str:
    seasons = experiment.trials["season"].to_numpy()
    several = len(experiment.seasons) > 1
    return listing((experiment.trial_names[trial] + in_season(seasons[trial]) * several for trial in trials), most)


def exclusion_table(session: Session, experiment: Experiment) -> pd.DataFrame:
    rules = experiment.exclusions
    plots = session.rows(
        "plot", ["trial_id", "no", "label"], trial_id=rules["trial_id"][rules["no"].notna()].astype(int)
    )
    label = rules[["trial_id", "no"]].merge(plots.astype({"trial_id": float, "no": float}), how="left")["label"]
    return (
        experiment.trials.set_index("id")[TRIAL_COLUMNS]
        .reindex(rules["trial_id"])
        .reset_index(drop=True)
        .assign(
            plot=label.where(
                label.notna(), rules["no"].map(lambda number: None if np.isnan(number) else f"{number:.0f}")
            ),
            treatment=rules["treatment_id"].map(experiment.treatments.set_index("id")["name"]),
            trait=rules["trait_id"].map(experiment.traits.set_index("id")["name"]),
            reason=rules["reason"],
        )
    )


def exclusion_notes(session: Session, experiment: Experiment, trials: Array, traits: Sequence[str] = ()) -> list[str]:
    """A sentence for each reason, on the exclusions that bear on these trials and traits."""
    if experiment.exclusions.empty:
        return []
    table, ids = exclusion_table(session, experiment), experiment.exclusions["trial_id"]
    bears = ids.isna() | ids.isin(experiment.trials["id"].to_numpy()[trials])
    table = table[bears & (table["trait"].isna() | table["trait"].isin(traits) | (not traits))]
    notes = []
    for reason, rows in table.groupby("reason", sort=False):
        named = [_excluded(row) for row in rows.astype(object).where(rows.notna(), None).to_dict("records")]
        notes.append(f"Excluded ({reason}): {listing(named)}.")
    return notes


def _excluded(row: dict[str, str | None]) -> str:
    what = f"plot {row['plot']}" if row["plot"] else row["treatment"] or "the trial"
    where = f" at {row['site']}{in_season(row['season'] or '')}" if row["site"] else " in every trial"
    return what + where
