"""Each trial's treatment means and contrasts."""

import numpy as np
import pandas as pd
from scipy.special import stdtr

from recdom_db.model.arrays import Array
from recdom_db.model.errors import RecdomError
from recdom_db.model.options import DataOptions, ProfileOptions
from recdom_db.model.profiles import Profiles
from recdom_db.model.result import Grid, Result, Table, stacked
from recdom_db.model.wording import count
from recdom_db.services.profiling import check_treatment, chosen_profile, natural_profile, season_profiles
from recdom_db.services.scope import TRIAL_COLUMNS, name_trials, trial_labels
from recdom_db.services.study import Study
from recdom_db.stats.trial.profiles import standard_errors

_CAPTIONS = {
    "response": "Each treatment against its trial's level",
    "effects": "Factorial effects",
    "contrasts": "Contrasts",
}


def means(study: Study[DataOptions]) -> Result:
    summaries = [summary for summary in study.fitted.summaries if not summary.are_effects]
    if study.fitted.summaries and not summaries:
        raise RecdomError(f"{study.experiment.name} holds effects, and no means. See them with `recdom contrasts`.")
    parts: list[list[Array]] = [[np.zeros(0, int)] * 2 + [np.zeros(0)] * 3]
    for summary in summaries:
        estimable = 1.0 if summary.connected else np.nan
        se = np.sqrt(summary.scale[:, None] * sum(stratum.variances() for stratum in summary.strata))
        columns = (
            summary.trials[:, None],
            summary.terms,
            summary.estimates * estimable,
            se * estimable,
            summary.replication,
        )
        parts.append([column.ravel() for column in np.broadcast_arrays(*columns)])
    trial, treatment, mean, se, plots = (np.concatenate(column) for column in zip(*parts, strict=True))
    order = np.lexsort((treatment, trial))
    table = trial_labels(study.experiment, trial[order]).assign(
        treatment=study.experiment.treatments["name"].to_numpy()[treatment[order]],
        mean=mean[order],
        se=se[order],
        plots=plots[order],
    )
    if len(confounded := np.unique(trial[np.isnan(mean)])):
        study.notes.append(
            f"The means are not estimable at {name_trials(study.experiment, confounded)}: some treatments never share "
            "a block with the others. `recdom contrasts` gives what can be estimated."
        )
    grid = Grid(("season", "treatment"), ("site", "trial"), "mean")
    sentence = f"Least-squares means of {study.trait.name} in {count(len(np.unique(trial)), 'trial')}."
    return study.result({"means": Table("Treatment means", table, unit=study.trait.unit, grid=grid)}, [sentence])


def contrasts(study: Study[ProfileOptions]) -> Result:
    """Unless told: the factorial effects if there are any, else a stored set, the check, or the trial's level."""
    options, on = study.options, chosen_profile(study)
    if on in ("means", "attributes"):
        raise RecdomError("`recdom contrasts` takes --on effects, contrasts or response.")
    if options.on is None and not options.contrast:
        has_effects = natural_profile(study) == "effects" or bool(study.levels)
        defined = (study.experiment.definitions["kind"] == "contrasts").sum() == 1 or check_treatment(study) is not None
        on = "contrasts" if options.check or (defined and not has_effects) else "effects" if has_effects else "response"
    table = stacked(
        [_contrast_rows(study, profiles) for profiles in season_profiles(study, on)],
        [*TRIAL_COLUMNS, "contrast", "estimate", "se", "df", "t", "p", "note"],
    )
    grid = Grid(tuple(TRIAL_COLUMNS), ("contrast",), "estimate")
    sentences = [f"{count(table['contrast'].nunique(), 'contrast')} of {study.trait.name}."]
    if gaps := int(table["estimate"].isna().sum()):
        sentences.append(
            f"{gaps:,} of the {len(table):,} values cannot be estimated: "
            "a treatment is missing, or is confounded with blocks."
        )
    return study.result({"contrasts": Table(_CAPTIONS[on], table, unit=study.trait.unit, grid=grid)}, sentences)


def _contrast_rows(study: Study[ProfileOptions], profiles: Profiles) -> pd.DataFrame:
    values = profiles.values - (np.nanmean(profiles.values, axis=1, keepdims=True) if profiles.relative else 0)
    row, term = np.nonzero(profiles.present | (not profiles.relative))
    se, df = (part[row, term] for part in standard_errors(profiles))
    estimate = values[row, term]
    return trial_labels(study.experiment, profiles.units[row]).assign(
        contrast=np.array(profiles.terms, object)[term],
        estimate=estimate,
        se=se,
        df=df,
        t=estimate / se,
        p=2 * stdtr(df, -np.abs(estimate / se)),
        note=np.select([np.isnan(estimate), np.isnan(se)], ["not estimable", "no error"], ""),
    )
