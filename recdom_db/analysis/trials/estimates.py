"""Each trial's treatment means and contrasts."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from recdom_db.analysis.omissions import ConfoundedMeans, LeftOut
from recdom_db.analysis.profiles import (
    check_treatments,
    chosen_basis,
    natural_basis,
    nutrient_contrasts,
    season_profiles,
)
from recdom_db.analysis.study import Study, positions
from recdom_db.model.arrays import Array
from recdom_db.model.choices import Basis
from recdom_db.model.codes import DefinitionKind, Unestimated
from recdom_db.model.profiles import Profiles
from recdom_db.model.refusals import Refusal, Why
from recdom_db.model.summary import Summary
from recdom_db.stats.inference import two_sided_p
from recdom_db.stats.trial.factorial import main_effects
from recdom_db.stats.trial.profiles import standard_errors


@dataclass(frozen=True)
class Means:
    rows: pd.DataFrame
    """season, site, trial, treatment, mean, se, plots"""
    trials: int
    left_out: LeftOut


def means(study: Study) -> Means:
    if study.fitted.summaries and not study.fitted.with_means:
        raise Refusal(Why.NO_MEANS, experiment=study.experiment.name)
    no_cells = [np.zeros(0, int), np.zeros(0, int), np.zeros(0), np.zeros(0), np.zeros(0)]
    cells = [no_cells, *map(_cells, study.fitted.with_means)]
    trial, treatment, mean, se, plots = map(np.concatenate, zip(*cells, strict=True))
    order = np.lexsort((treatment, trial))
    rows = study.experiment.trial_labels(trial[order]).assign(
        treatment=study.experiment.treatment_names[treatment[order]], mean=mean[order], se=se[order], plots=plots[order]
    )
    confounded = np.unique(trial[np.isnan(mean)])
    left_out = (*study.left_out, ConfoundedMeans(positions(confounded))) if len(confounded) else study.left_out
    return Means(rows, len(np.unique(trial)), left_out)


def _cells(summary: Summary) -> list[Array]:
    """Trial, treatment, mean, se and plots, with an entry for each treatment of each trial."""
    estimable = 1.0 if summary.connected else np.nan
    columns = [
        summary.trials[:, None],
        summary.terms,
        summary.estimates * estimable,
        summary.standard_errors * estimable,
    ]
    return [column.ravel() for column in np.broadcast_arrays(*columns, summary.replication)]


@dataclass(frozen=True)
class Contrasts:
    basis: Basis
    rows: pd.DataFrame
    """season, site, trial, contrast, estimate, se, df, t, p, and as note an Unestimated or ""."""
    left_out: LeftOut


def contrasts(study: Study) -> Contrasts:
    found = season_profiles(study, _contrast_basis(study))
    rows = pd.concat([_contrast_rows(study, profiles) for profiles in found.seasons], ignore_index=True)
    return Contrasts(found.basis, rows, found.left_out)


def _contrast_basis(study: Study) -> Basis:
    """Unless told: factorial effects, else the omission of each nutrient, a stored set, the check, or the level."""
    options = study.options
    chosen = chosen_basis(study)
    if chosen in (Basis.MEANS, Basis.ATTRIBUTES):
        raise Refusal(Why.CONTRASTS_ON_WHAT)
    if options.on or options.contrast:
        return chosen
    if options.check:
        return Basis.CONTRASTS
    if nutrient_contrasts(study) and not _has_main_effects(study):
        return Basis.CONTRASTS
    if study.levels or natural_basis(study) is Basis.EFFECTS:
        return Basis.EFFECTS
    is_defined = len(study.experiment.defined(DefinitionKind.CONTRASTS)) == 1 or len(check_treatments(study)) > 0
    return Basis.CONTRASTS if is_defined else Basis.RESPONSE


def _has_main_effects(study: Study) -> bool:
    """In some trial, every one can be estimated."""
    if not study.levels:
        return False
    factorial = study.factorial(study.fitted.with_means)
    is_main = np.isin(factorial.names, main_effects(factorial.names))
    return any(np.isfinite(factorial.weights(each)[is_main]).all() for each in study.fitted.with_means)


def _contrast_rows(study: Study, profiles: Profiles) -> pd.DataFrame:
    values = profiles.values - (np.nanmean(profiles.values, axis=1, keepdims=True) if profiles.relative else 0)
    row, term = np.nonzero(profiles.present | (not profiles.relative))
    errors = standard_errors(profiles)
    estimate = values[row, term]
    se = errors.se[row, term]
    df = errors.df[row, term]
    reasons = [Unestimated.NOT_ESTIMABLE.value, Unestimated.NO_ERROR.value]
    return study.experiment.trial_labels(profiles.units[row]).assign(
        contrast=np.array(profiles.terms, object)[term],
        estimate=estimate,
        se=se,
        df=df,
        t=estimate / se,
        p=two_sided_p(estimate / se, df),
        note=np.select([np.isnan(estimate), np.isnan(se)], reasons, ""),
    )
