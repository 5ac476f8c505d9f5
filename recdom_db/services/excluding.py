"""Sets plots, treatments or trials aside with a reason, and brings them back. The values stay in the archive."""

import numpy as np
import pandas as pd

from recdom_db.model.errors import RecdomError, unknown
from recdom_db.model.options import Selection
from recdom_db.model.result import Result, Table
from recdom_db.model.wording import count, listing
from recdom_db.services.changes import change
from recdom_db.services.scope import chosen_trials, exclusion_table
from recdom_db.store.experiment import Experiment, read_experiment, site_ids
from recdom_db.store.session import Session

_TARGET = ["trial_id", "no", "treatment_id", "trait_id"]


def exclude(session: Session, name: str | None, selection: Selection, reason: str) -> Result:
    if not reason.strip():
        raise RecdomError("Say why, with --reason. It is shown with every result.")
    experiment = read_experiment(session, name)
    wanted = _targets(session, experiment, selection).astype(float)
    known = (
        wanted.merge(experiment.exclusions[_TARGET].drop_duplicates().astype(float), how="left", indicator=True)[
            "_merge"
        ]
        == "both"
    )
    new = wanted[~known.to_numpy()]
    with change(session, "exclusion") as record:
        record.create("exclusion", new.assign(experiment_id=experiment.id, reason=reason.strip()))
        record.summary = f"{_counted(new)} of {experiment.name} set aside: {reason.strip()}."
    return _standing(session, experiment, record.summary if len(new) else "That is excluded already; nothing changed.")


def include(session: Session, name: str | None, selection: Selection, everything: bool) -> Result:
    """Lifts every exclusion that lies within the selection."""
    experiment = read_experiment(session, name)
    rules = experiment.exclusions
    lifted = np.full(len(rules), everything)
    if not everything:
        wanted = _targets(session, experiment, selection, for_one_trial=False).astype(float)
        columns = list(wanted.columns[wanted.notna().all()])
        plots = session.rows("plot", _TARGET[:3], trial_id=rules["trial_id"].dropna().astype(int)).astype(float)
        sown = rules[["trial_id", "no"]].astype(float).merge(plots, how="left")["treatment_id"]
        within = rules.fillna({"treatment_id": sown})[columns].astype(float)
        lifted = (
            within.merge(wanted[columns].drop_duplicates(), how="left", indicator=True)["_merge"] == "both"
        ).to_numpy()
    if not lifted.any():
        raise RecdomError(
            f"No exclusion lies within that. `recdom show {experiment.name} --table exclusions` lists them."
        )
    with change(session, "inclusion") as record:
        record.delete("exclusion", rules[lifted])
        record.summary = f"{_counted(rules[lifted])} of {experiment.name} brought back."
    return _standing(session, experiment, record.summary)


def _standing(session: Session, experiment: Experiment, sentence: str) -> Result:
    table = exclusion_table(session, read_experiment(session, experiment.name))
    return Result({"exclusions": Table("Now excluded", table)}, [sentence])


def _counted(rules: pd.DataFrame) -> str:
    by_treatment = rules["treatment_id"].dropna()
    numbers = {"plot": rules["no"].notna().sum(), "treatment": by_treatment.nunique()}
    numbers["trial"] = len(rules) - numbers["plot"] - len(by_treatment)
    return listing(count(int(number), kind) for kind, number in numbers.items() if number)


def selected_trials(session: Session, experiment: Experiment, selection: Selection) -> pd.DataFrame:
    trials, known = (
        experiment.trials.iloc[chosen_trials(experiment, selection.season)],
        site_ids(session) if selection.site else {},
    )
    for site in selection.site:
        if known.get(site) not in set(trials["site_id"]):
            raise unknown("site", site, trials["site"].unique(), listing(selection.season) or experiment.name)
    trials = trials[trials["site_id"].isin([known[site] for site in selection.site]) | (not selection.site)]
    if selection.trial is not None and selection.trial not in set(trials["trial"]):
        raise unknown("trial", selection.trial, trials["trial"].unique())
    return trials if selection.trial is None else trials[trials["trial"] == selection.trial]


def plot_labels(plots: pd.DataFrame) -> pd.Series:
    """A plot with no label of its own goes by its number in the trial."""
    return plots["label"].where(plots["label"].notna(), plots["no"].astype(str))


def _targets(
    session: Session, experiment: Experiment, selection: Selection, for_one_trial: bool = True
) -> pd.DataFrame:
    some_trials, some_plots = (
        selection.site or selection.season or selection.trial is not None,
        selection.plot or selection.block,
    )
    if not (some_trials or some_plots or selection.treatment):
        raise RecdomError("Say what, with --site, --season, --treatment, --block or --plot.")
    trials = selected_trials(session, experiment, selection)
    treatments = [experiment.treatments["id"].iat[experiment.treatment(name)] for name in selection.treatment]
    trait = experiment.trait(selection.trait) if selection.trait else None
    if selection.trait and trait is None:
        raise unknown("measured trait", selection.trait, experiment.traits["name"], experiment.name)
    if some_plots:
        if len(trials) > 1 and for_one_trial:
            raise RecdomError(
                f"Plots and blocks belong to one trial, and {len(trials)} match. "
                "Narrow it with --site, --season or --trial."
            )
        targets = _plots(session.rows("plot", trial_id=trials["id"]), selection, treatments)
    else:
        targets = pd.DataFrame({"trial_id": trials["id"] if some_trials else [np.nan]})
        targets = targets.merge(pd.DataFrame({"treatment_id": treatments or [np.nan]}), how="cross")
    return targets.reindex(columns=_TARGET).assign(trait_id=np.nan if trait is None else trait["id"])


def _plots(plots: pd.DataFrame, selection: Selection, treatments: list[int]) -> pd.DataFrame:
    """--block means the replicate where there is one of that name, and "REP BLOCK" a block inside it."""
    both = plots["rep"].fillna("") + " " + plots["block"].fillna("")
    blocks = next(
        (each for each in (plots["rep"], plots["block"], both) if set(selection.block) <= set(each)),
        plots["rep"].fillna(plots["block"]),
    )
    kept = plots["treatment_id"].isin(treatments) | (not treatments)
    for noun, asked, labels in (("block", selection.block, blocks), ("plot", selection.plot, plot_labels(plots))):
        for label in asked:
            if label not in set(labels):
                raise unknown(noun, label, labels.dropna().unique(), "that trial")
        kept &= labels.isin(asked) | (not asked)
    if not kept.any():
        raise RecdomError("No plot matches all of that. `recdom show EXPERIMENT --table plots` lists the plots.")
    return plots[kept][["trial_id", "no"]]
