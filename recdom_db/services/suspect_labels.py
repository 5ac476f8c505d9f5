"""Findings about labels: one thing under two names, and treatments that no other trial shares."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from recdom_db.model.arrays import Array
from recdom_db.model.wording import command, in_season, listing
from recdom_db.stats.trial.screening import similar_names
from recdom_db.store.experiment import Experiment

Finding = dict[str, Any]
LEAST_TRIALS = 4


def about(experiment: Experiment, trial: int, kind: str, message: str, cure: str, **rest: Any) -> Finding:
    labels = {name: experiment.trials[name].iat[trial] for name in ("site", "season", "trial")}
    return {**labels, "at": trial, "kind": kind, "message": message, "command": cure, **rest}


def similar_labels(experiment: Experiment, trial: Array, treatment: Array) -> Iterator[Finding]:
    """`trial` and `treatment` list what was sown where. The rarer spelling is the suspect.

    Names that are a letter apart, but are sown side by side, are two things.
    """
    site, sites = pd.factorize(experiment.trials["site"])
    season, in_scope = pd.factorize(experiment.trials["season"])[0], np.bincount(trial, minlength=len(site)) > 0
    for noun, names, codes, trials, beside in (
        ("site", list(sites), site, np.arange(len(site)), season),
        ("treatment", list(experiment.treatments["name"]), treatment, trial, trial),
    ):
        uses = np.bincount(codes, minlength=len(names))
        for *pair, exact in similar_names(names):
            rare, usual = sorted(pair, key=lambda index: (uses[index], names[index]))
            at = trials[(codes == rare) & in_scope[trials]]
            together = len(np.intersect1d(beside[codes == rare], beside[codes == usual]))
            if len(at) and (exact or together <= (noun == "treatment")):
                text = f'The {noun} "{names[rare]}" may be "{names[usual]}" under another spelling.'
                cure = command(
                    "merge", noun, names[rare], names[usual], experiment=experiment.name * (noun == "treatment")
                )
                yield about(experiment, int(at.min()), "similar names", text, cure)


def rare_treatments(experiment: Experiment, trial: Array, treatment: Array) -> Iterator[Finding]:
    """Treatments that one trial alone has, in a season that is here nearly whole."""
    season, seasons = pd.factorize(experiment.trials["season"])
    here = np.bincount(season[pd.unique(trial)], minlength=len(seasons))
    whole = here >= np.maximum(0.9 * np.bincount(season), LEAST_TRIALS)
    cell = pd.factorize(season[trial] * len(experiment.treatments) + treatment)[0]
    alone = (
        (np.bincount(cell)[cell] == 1)
        & whole[season[trial]]
        & ~experiment.treatments["is_local"].to_numpy(bool)[treatment]
    )
    for at, own in pd.Series(experiment.treatments["name"].to_numpy()[treatment[alone]]).groupby(trial[alone]):
        text = (
            f"No other trial{in_season(seasons[season[at]])} has {listing(sorted(own), 5)}, so it cannot help to "
            "compare sites. If it is misspelt, merge it; if it is the site's own check, mark it."
        )
        yield about(experiment, at, "rare treatment", text, command("mark", experiment.name, min(own), local=True))
