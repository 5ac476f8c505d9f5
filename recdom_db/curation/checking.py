"""Reads what the data check needs, and runs it. Nothing is changed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from recdom_db.analysis.checks.suspects import DataCheck, HighCv, Suspect, WildPlot
from recdom_db.analysis.checks.values import TraitScreen, find_suspects
from recdom_db.analysis.trials.fitting import Fitted
from recdom_db.analysis.trials.traits import Trait, find_trait
from recdom_db.curation.loading import chosen_trials, fit_as_asked, load_list, plot_labels, read_excluded
from recdom_db.model.arrays import Array
from recdom_db.model.experiment import Experiment
from recdom_db.model.options import AnalysisOptions
from recdom_db.store.experiment import read_attributes, read_experiment
from recdom_db.store.session import Session

if TYPE_CHECKING:
    from recdom_db.analysis.review import Review


def check(session: Session, name: str | None, options: AnalysisOptions) -> DataCheck:
    """Every measured trait, unless one is asked for."""
    experiment = read_experiment(session, name)
    trials = chosen_trials(session, experiment, options)
    names = [options.trait] if options.trait else list(experiment.traits["name"])
    traits = [find_trait(experiment, each) for each in names]
    if options.covariate and not options.trait:
        traits = [trait for trait in traits if trait.name != find_trait(experiment, options.covariate).name]
    fitted = [(trait, fit_as_asked(session, experiment, trait, trials, options)) for trait in traits]
    found = check_fitted(session, experiment, trials, fitted)
    return replace(found, left_out=read_excluded(session, experiment, trials))


def load_review(session: Session, name: str | None, options: AnalysisOptions) -> "Review":
    """A study, with the check of its trait."""
    from recdom_db.analysis.review import Review

    study = load_list(session, name, options)
    return Review(study, check_fitted(session, study.experiment, study.trials, [(study.trait, study.fitted)]))


def check_fitted(
    session: Session, experiment: Experiment, trials: Array, traits: Sequence[tuple[Trait, Fitted]]
) -> DataCheck:
    background = Background.read(session, experiment, [trait for trait, _ in traits])
    return data_check(session, experiment, trials, background.suspects(traits))


@dataclass(frozen=True)
class Background:
    """What the archive has to judge fitted trials against."""

    experiment: Experiment
    stored_means: Sequence[Array]
    """For each trait."""
    attributes: pd.DataFrame

    @classmethod
    def read(cls, session: Session, experiment: Experiment, traits: Sequence[Trait]) -> "Background":
        means = [_stored_means(session, experiment, trait) for trait in traits]
        return cls(experiment, means, read_attributes(session, "site", experiment.sites.index))

    def suspects(self, traits: Sequence[tuple[Trait, Fitted]]) -> list[Suspect]:
        screens = [TraitScreen(*fit, means) for fit, means in zip(traits, self.stored_means, strict=True)]
        return find_suspects(self.experiment, screens, self.attributes)


def data_check(session: Session, experiment: Experiment, trials: Array, suspects: list[Suspect]) -> DataCheck:
    """With the labels of the plots that are named."""
    with_plots = [each.trial for each in suspects if isinstance(each, WildPlot | HighCv)]
    plots = session.rows("plot", ["trial_id", "no", "label"], trial_id=experiment.trials["id"].to_numpy()[with_plots])
    keys = zip(experiment.trial_positions(plots["trial_id"]).tolist(), plots["no"].tolist(), strict=True)
    return DataCheck(experiment, len(trials), suspects, dict(zip(keys, plot_labels(plots), strict=True)))


def _stored_means(session: Session, experiment: Experiment, trait: Trait) -> Array:
    stored = session.rows("anova", ["trial_id", "mean"], trait_id=trait.id or 0)
    means = np.full(len(experiment.trials), np.nan)
    means[experiment.trial_positions(stored["trial_id"])] = stored["mean"]
    return means
