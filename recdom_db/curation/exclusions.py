"""Sets plots, treatments or trials aside with a reason, and brings them back. The values stay in the archive."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from recdom_db.curation.changes import change
from recdom_db.curation.loading import plot_labels, read_exclusions, selected_trials
from recdom_db.curation.rows import are_among, without
from recdom_db.model import counts
from recdom_db.model.codes import Action, Thing
from recdom_db.model.errors import RecdomError, unknown
from recdom_db.model.experiment import Experiment
from recdom_db.model.messages import Phrase, command, listed, say
from recdom_db.model.options import Selection
from recdom_db.store.experiment import read_experiment
from recdom_db.store.session import Session

TARGET = ["trial_id", "no", "treatment_id", "trait_id"]


@dataclass(frozen=True)
class Standing:
    """The exclusions after a change."""

    summary: Phrase | None
    """As the history has it; None if nothing changed."""
    exclusions: pd.DataFrame


def exclude(session: Session, name: str | None, selection: Selection, reason: str) -> Standing:
    if not (reason := reason.strip()):
        raise RecdomError(say("Say why, with --reason. It is shown with every result."))
    experiment = read_experiment(session, name)
    wanted = _targets(session, experiment, selection, for_one_trial=True)
    new = without(wanted, experiment.exclusions, TARGET)
    summary = say(
        "{what} of {experiment} set aside: {reason}.", what=_counted(new), experiment=experiment.name, reason=reason
    )
    with change(session, Action.EXCLUSION) as record:
        record.create("exclusion", new.assign(experiment_id=experiment.id, reason=reason))
        record.summary = str(summary)
    return Standing(summary if len(new) else None, read_exclusions(session, read_experiment(session, experiment.name)))


def include(session: Session, name: str | None, selection: Selection, everything: bool) -> Standing:
    """Lifts every exclusion that lies within the selection."""
    experiment = read_experiment(session, name)
    lifted = experiment.exclusions if everything else _within(session, experiment, selection)
    if lifted.empty:
        listing = command("show", experiment.name, table="exclusions")
        raise RecdomError(say("No exclusion lies within that. `{command}` lists them.", command=listing))
    summary = say("{what} of {experiment} brought back.", what=_counted(lifted), experiment=experiment.name)
    with change(session, Action.INCLUSION) as record:
        record.delete("exclusion", lifted)
        record.summary = str(summary)
    return Standing(summary, read_exclusions(session, read_experiment(session, experiment.name)))


def _within(session: Session, experiment: Experiment, selection: Selection) -> pd.DataFrame:
    rules = experiment.exclusions
    wanted = _targets(session, experiment, selection, for_one_trial=False)
    columns = list(wanted.columns[wanted.notna().all()])
    plots = session.rows("plot", ["trial_id", "no", "treatment_id"], trial_id=rules["trial_id"].dropna().astype(int))
    sown = rules[["trial_id", "no"]].astype(float).merge(plots.astype(float), how="left")["treatment_id"]
    return rules[are_among(rules.fillna({"treatment_id": sown}), wanted, columns)]


def _counted(rules: pd.DataFrame) -> Phrase:
    by_treatment = rules["treatment_id"].dropna()
    plots = int(rules["no"].notna().sum())
    trials = len(rules) - plots - len(by_treatment)
    parts = [counts.plots(plots), counts.treatments(by_treatment.nunique()), counts.trials(trials)]
    return listed(part for part in parts if part.count)


def _targets(session: Session, experiment: Experiment, selection: Selection, for_one_trial: bool) -> pd.DataFrame:
    """The selection as rows of an exclusion, whose empty columns match everything."""
    names_trials = selection.site or selection.season or selection.trial is not None
    names_plots = selection.plot or selection.block
    if not (names_trials or names_plots or selection.treatment):
        raise RecdomError(say("Say what, with --site, --season, --treatment, --block or --plot."))
    trials = selected_trials(session, experiment, selection)
    treatments = [experiment.treatment_id(name) for name in selection.treatment]
    trait = experiment.trait(selection.trait) if selection.trait else None
    if selection.trait and trait is None:
        raise unknown(Thing.MEASURED_TRAIT, selection.trait, experiment.traits["name"], experiment.name)
    if names_plots and for_one_trial and len(trials) > 1:
        raise RecdomError(
            say(
                "Plots and blocks belong to one trial, and {trials} match. Narrow it with --site, --season or --trial.",
                trials=len(trials),
            )
        )
    if names_plots:
        targets = _plots(session.rows("plot", trial_id=trials["id"]), selection, treatments)
    else:
        targets = pd.DataFrame({"trial_id": trials["id"] if names_trials else [np.nan]})
        targets = targets.merge(pd.DataFrame({"treatment_id": list(map(float, treatments)) or [np.nan]}), how="cross")
    return targets.reindex(columns=TARGET).assign(trait_id=np.nan if trait is None else trait["id"]).astype(float)


def _plots(plots: pd.DataFrame, selection: Selection, treatments: list[int]) -> pd.DataFrame:
    kept = plots["treatment_id"].isin(treatments) | (not treatments)
    kept &= _having(Thing.BLOCK, selection.block, _block_labels(plots, selection.block))
    kept &= _having(Thing.PLOT, selection.plot, plot_labels(plots))
    if not kept.any():
        raise RecdomError(say("No plot matches all of that. `recdom show EXPERIMENT --table plots` lists the plots."))
    return plots[kept][["trial_id", "no"]]


def _block_labels(plots: pd.DataFrame, asked: Sequence[str]) -> pd.Series:
    """--block means the replicate where there is one of that name, and "REP BLOCK" a block inside it."""
    nested = plots["rep"].fillna("") + " " + plots["block"].fillna("")
    meant = (labels for labels in (plots["rep"], plots["block"], nested) if set(asked) <= set(labels))
    return next(meant, plots["rep"].fillna(plots["block"]))


def _having(thing: Thing, asked: Sequence[str], labels: pd.Series) -> pd.Series:
    for label in asked:
        if label not in set(labels):
            raise unknown(thing, label, labels.dropna().unique(), say("that trial"))
    return labels.isin(asked) | (not asked)
