"""Names suspect data, and the command that deals with each case. Nothing is changed."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from recdom_db.model.options import DataOptions
from recdom_db.model.result import Result, Table
from recdom_db.model.wording import count, listing
from recdom_db.services.fitting import Fitted, Trait, find_trait, fit_trait, load_trait
from recdom_db.services.scope import chosen_trials, exclusion_notes
from recdom_db.services.suspect_labels import Finding, rare_treatments, similar_labels
from recdom_db.services.suspect_values import Screen
from recdom_db.store.experiment import Experiment, read_experiment
from recdom_db.store.session import Session

FINDING_COLUMNS = ["site", "season", "trial", "plot", "trait", "kind", "message", "command"]
KINDS = (
    "other unit",
    "two scales",
    "outlier",
    "copied means",
    "no variation",
    "no data",
    "no error",
    "similar names",
    "low cv",
    "high cv",
    "rare treatment",
    "not recorded",
)
"""The gravest first."""


def check(session: Session, name: str | None, options: DataOptions) -> Result:
    """Every measured trait, unless one is asked for."""
    experiment = read_experiment(session, name)
    trials = chosen_trials(experiment, options.season)
    traits = [
        find_trait(experiment, each) for each in ([options.trait] if options.trait else experiment.traits["name"])
    ]
    fitted = [(trait, fit_trait(load_trait(session, experiment, trait, trials))) for trait in traits]
    return checked(
        findings(session, experiment, fitted), len(trials), exclusion_notes(session, experiment, trials), options
    )


def checked(found: pd.DataFrame, trials: int, left_out: Sequence[str], options: DataOptions) -> Result:
    looked = count(trials, "trial")
    sentence = f"{count(len(found), 'finding')} in {looked}: {kinds_in_brief(found)}. Nothing was changed."
    tables = {"findings": Table("Suspect data", found, as_list=True)}
    return Result(tables, [sentence if len(found) else f"Nothing suspect in {looked}."], left_out, options.settings())


def kinds_in_brief(found: pd.DataFrame) -> str:
    by_kind = {kind: sites.dropna().unique() for kind, sites in found.groupby("kind", sort=False)["site"]}
    return "; ".join(f"{kind} at {listing(sites, 4)}" if len(sites) else kind for kind, sites in by_kind.items())


def findings(session: Session, experiment: Experiment, traits: Sequence[tuple[Trait, Fitted]]) -> pd.DataFrame:
    found: list[Finding] = []
    screens: list[Screen] = []
    screens += [Screen(session, experiment, trait, fitted, screens) for trait, fitted in traits]
    for screen in screens:
        found += screen.findings()
    with_means = [each for _, fitted in traits for each in fitted.summaries if not each.are_effects]
    treatments = max(len(experiment.treatments), 1)
    cells = [(each.trials[:, None] * treatments + each.terms).ravel() for each in with_means]
    trial, treatment = np.divmod(pd.unique(np.concatenate([np.zeros(0, int), *cells])), treatments)
    found += [*similar_labels(experiment, trial, treatment), *rare_treatments(experiment, trial, treatment)]
    found.sort(key=lambda each: (KINDS.index(each["kind"]), each.get("at", -1)))
    return pd.DataFrame(
        [[each.get(name) for name in FINDING_COLUMNS] for each in found], columns=FINDING_COLUMNS, dtype=object
    )
