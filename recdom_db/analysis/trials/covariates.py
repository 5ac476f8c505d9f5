"""A trait of the plots, such as the stand, for which another is adjusted."""

from dataclasses import replace

import numpy as np

from recdom_db.analysis.omissions import Adjusted, AffectedCovariate, LeftOut, Unadjusted, WithoutCovariate
from recdom_db.analysis.trials.fitting import Fitted, fit_trait
from recdom_db.analysis.trials.traits import TraitData
from recdom_db.model.arrays import Array
from recdom_db.model.choices import Spatial
from recdom_db.model.codes import Source
from recdom_db.model.refusals import Refusal, Why
from recdom_db.stats.inference import LEVEL, holm

_LACKING = "no covariate"
"""Among the reasons for which plots are set aside."""


def with_covariate(data: TraitData, covariate: TraitData) -> TraitData:
    """In a trial where most plots have it, the others are set aside. Any other trial is left as it is."""
    keys = ["trial", "no"]
    values = data.plots[keys].merge(covariate.used_plots[[*keys, "value"]], how="left")["value"].to_numpy()
    plots = data.plots
    is_used = (plots["value"].notna() & plots["excluded"].isna()).to_numpy()
    balance = np.bincount(plots["trial"], is_used * np.where(np.isnan(values), -1, 1), data.trials)
    is_adjusted = (balance > 0)[plots["trial"]]
    excluded = plots["excluded"].astype(object).mask(is_used & is_adjusted & np.isnan(values), _LACKING)
    return replace(data, plots=plots.assign(covariate=np.where(is_adjusted, values, np.nan), excluded=excluded))


def covariate_omissions(name: str, fitted: Fitted) -> LeftOut:
    adjusted = [fit.trials for fit in fitted.fits if any(term.source is Source.COVARIATE for term in fit.terms)]
    if not adjusted:
        raise Refusal(Why.COVARIATE_UNUSED, name=name)
    trials = np.concatenate(adjusted)
    plots = fitted.data.plots
    lacking = plots["trial"][plots["excluded"] == _LACKING].to_numpy()
    found = (
        Adjusted(name, _listed(trials)),
        WithoutCovariate(name, len(lacking), _listed(lacking)),
        Unadjusted(name, _listed(np.setdiff1d(fitted.trials, trials))),
        AffectedCovariate(name, _listed(_affected(fitted.data, trials))),
    )
    return tuple(each for each in found if each.trials)


def _affected(data: TraitData, trials: Array) -> Array:
    """Where the treatments differ in the covariate itself, allowing for the number of trials."""
    own = data.used_plots[data.used_plots["trial"].isin(trials)]
    as_trait = own.assign(value=own["covariate"]).drop(columns="covariate")
    anova = fit_trait(replace(data, plots=as_trait, means=data.means[:0], effects=data.effects[:0]), Spatial.OFF).anova
    tests = anova.terms[anova.terms["p"].notna()]
    return np.asarray(tests["trial"].to_numpy(int)[holm(tests["p"].to_numpy(float)) < LEVEL])


def _listed(trials: Array) -> tuple[int, ...]:
    return tuple(np.unique(trials).tolist())
