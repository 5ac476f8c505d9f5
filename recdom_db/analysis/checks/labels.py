"""Suspect labels: one thing under two names, and treatments that no other trial shares."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from recdom_db.analysis.checks.suspects import RareTreatments, SimilarNames
from recdom_db.model.arrays import Array
from recdom_db.model.codes import Thing
from recdom_db.model.experiment import Experiment
from recdom_db.model.summary import Summary
from recdom_db.stats.trial.factorial import numeric_levels
from recdom_db.stats.trial.screening import similar_names

LEAST_TRIALS = 4
"""In a smaller season, a treatment that only one trial has is no surprise."""
NEARLY_WHOLE = 0.9
"""With less of a season's trials in view, the treatment may well be in the others."""


@dataclass(frozen=True)
class Sown:
    """What was sown where, with an entry for each treatment of each trial."""

    trial: Array
    treatment: Array

    @classmethod
    def of(cls, experiment: Experiment, summaries: Sequence[Summary]) -> "Sown":
        treatments = max(len(experiment.treatments), 1)
        cells = [(each.trials[:, None] * treatments + each.terms).ravel() for each in summaries]
        return cls(*np.divmod(pd.unique(np.concatenate([np.zeros(0, int), *cells])), treatments))


def similar_labels(experiment: Experiment, sown: Sown, plots: Sequence[pd.DataFrame]) -> Iterator[SimilarNames]:
    """The rarer spelling is the suspect. Names that are a letter apart, but are sown side by side, are two things."""
    every = np.arange(len(experiment.trials))
    in_view = np.isin(every, sown.trial)
    season = pd.factorize(experiment.trials["season"])[0]
    yield from _similar(Thing.SITE, list(experiment.sites), experiment.site_of_trial, every, season, in_view)
    names = list(experiment.treatment_names)
    for found in _similar(Thing.TREATMENT, names, sown.treatment, sown.trial, sown.trial, in_view):
        pair = [names.index(found.rare), names.index(found.usual)]
        can_merge = found.can_merge or (any(map(len, plots)) and not any(_share_a_block(own, pair) for own in plots))
        yield replace(found, can_merge=can_merge and not (experiment.levels.iloc[pair].nunique() > 1).any())


def _share_a_block(plots: pd.DataFrame, treatments: list[int]) -> bool:
    cells = plots[plots["treatment"].isin(treatments)].drop_duplicates(["trial", "rep", "block", "treatment"])
    return bool(cells.duplicated(["trial", "rep", "block"]).any())


def _similar(
    thing: Thing, names: list[str], name: Array, trial: Array, beside: Array, in_view: Array
) -> Iterator[SimilarNames]:
    """`name`, `trial` and `beside` have an entry for each use. Two uses with one `beside` are side by side."""
    uses = np.bincount(name, minlength=len(names))
    # A slip in one block puts both spellings of a treatment in that trial.
    most_together = 1 if thing is Thing.TREATMENT else 0
    for pair in similar_names(names):
        rare, usual = sorted((pair.first, pair.second), key=lambda index: (uses[index], names[index]))
        trials = trial[(name == rare) & in_view[trial]]
        together = len(np.intersect1d(beside[name == rare], beside[name == usual]))
        if len(trials) and (pair.exact or together <= most_together):
            yield SimilarNames(int(trials.min()), thing, names[rare], names[usual], can_merge=not together)


def _are_rates(experiment: Experiment) -> Array:
    """A rate that no other trial had still lies on their curve."""
    factors = [name for name, own in experiment.levels.items() if numeric_levels(list(own.fillna(""))) is not None]
    return np.asarray(experiment.levels[factors].notna().any(axis=1), bool)


def rare_treatments(experiment: Experiment, sown: Sown) -> Iterator[RareTreatments]:
    """Treatments that one trial alone has, in a season that is here nearly whole."""
    season = pd.factorize(experiment.trials["season"])[0]
    in_view = np.bincount(season[pd.unique(sown.trial)], minlength=len(experiment.seasons))
    is_whole = in_view >= np.maximum(NEARLY_WHOLE * np.bincount(season), LEAST_TRIALS)
    cell = pd.factorize(season[sown.trial] * len(experiment.treatments) + sown.treatment)[0]
    is_rare = (np.bincount(cell)[cell] == 1) & is_whole[season[sown.trial]] & ~experiment.is_local[sown.treatment]
    is_rare &= ~_are_rates(experiment)[sown.treatment]
    by_trial: dict[int, list[str]] = {}
    for trial, name in zip(
        sown.trial[is_rare].tolist(), experiment.treatment_names[sown.treatment[is_rare]], strict=True
    ):
        by_trial.setdefault(trial, []).append(name)
    for trial, names in by_trial.items():
        yield RareTreatments(trial, tuple(sorted(names)))
