"""Each trial's analysis of variance, and each season's errors and components."""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from recdom_db.model.options import AnovaOptions, ProfileOptions
from recdom_db.model.result import Result, Shown, Table
from recdom_db.model.wording import count, listing
from recdom_db.services.anova_rows import anova_rows
from recdom_db.services.fitting import find_trait
from recdom_db.services.profiling import natural_profile, season_profiles
from recdom_db.services.scope import chosen_trials, exclusion_notes, name_trials, trial_labels
from recdom_db.services.study import Study
from recdom_db.stats.trial.variation import bartlett, components
from recdom_db.store.experiment import Experiment, read_experiment
from recdom_db.store.session import Session

MOST_PLOTS_UNASKED = 100_000
"""Past this, the components need `--table variation`, since they alone are not stored and need every plot."""
_TRIAL_COLUMNS = [
    "design",
    "mean",
    "ems",
    "df",
    "f",
    "p",
    "cv",
    "sed",
    "lsd",
    "repeatability",
    "treatments",
    "plots",
    "lost",
    "error_source",
]


def anova(session: Session, name: str | None, options: AnovaOptions) -> Result:
    """From the stored ANOVA, unless a formula, an error from outside or the components call for the plots."""
    experiment = read_experiment(session, name)
    trait, chosen = find_trait(experiment, options.trait), chosen_trials(experiment, options.season)

    def stored(table: str) -> pd.DataFrame:
        rows = session.rows(table, trait_id=trait.id or 0, trial_id=experiment.trials["id"].to_numpy()[chosen])
        return rows.assign(trial=experiment.trial_positions(rows["trial_id"])).sort_values(
            ["trial", *rows.columns.intersection(["position"])]
        )

    trials = stored("anova")
    small = options.table is None and trials["plots"].sum() <= MOST_PLOTS_UNASKED
    if trait.formula or options.error or small or options.table == "variation":
        study = Study.load(session, experiment.name, options)
        return analysed(
            study.using(ProfileOptions(**{key: value for key, value in options.settings().items() if key != "table"}))
        )
    notes = exclusion_notes(session, experiment, chosen, [trait.name])
    if len(absent := np.setdiff1d(chosen, trials["trial"])):
        notes.append(f"Left out, with no value of {trait.name}: {name_trials(experiment, absent)}.")
    if options.table is None:
        notes.append("How the variation divides needs every plot, and is given on request: add --table variation.")
    terms = (
        stored("anova_term")
        if options.table in (None, "terms")
        else session.rows("anova_term", trait_id=0).assign(trial=0)
    )
    tables = _tables(experiment, trials, terms, trait.unit)
    return Result(
        tables,
        lambda: _sentences(tables, trait.name),
        notes,
        {"experiment": experiment.name, "trait": trait.name, **options.settings()},
    )


def analysed(study: Study[ProfileOptions]) -> Result:
    tables = _tables(study.experiment, *anova_rows(study.fitted), study.trait.unit)
    tables["variation"] = Table(
        "How the variance of the treatment means divides, in percent", lambda: _variation(study)
    )
    return study.result(tables, lambda: _sentences(tables, study.trait.name))


def _tables(experiment: Experiment, trials: pd.DataFrame, terms: pd.DataFrame, unit: str) -> dict[str, Table]:
    trials = trials.assign(
        cv=100 * np.sqrt(trials["ems"]) / trials["mean"].where(trials["mean"] > 0),
        lsd=stdtrit(trials["df"].where(trials["df"] > 0), 0.975) * trials["sed"],
        repeatability=(1 - 1 / trials["f"].clip(lower=1)),
    )

    def labelled(rows: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
        return trial_labels(experiment, rows["trial"].to_numpy(int)).join(rows[columns].reset_index(drop=True))

    by_trial = labelled(trials, _TRIAL_COLUMNS)
    return {
        "trials": Table("Each trial", by_trial, unit=unit),
        "terms": Table(
            "Analysis of variance", lambda: labelled(terms, ["source", "df", "ss", "ms", "f", "p"]), Shown.IN_FILES
        ),
        "seasons": Table("Are the error mean squares alike? (Bartlett's test)", lambda: _homogeneity(by_trial)),
    }


def _homogeneity(trials: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for season, own in trials.groupby("season", sort=False):
        measured = own[
            (own["ems"] > 0)
            & (own["f"].notna() | own["design"].str.startswith("reported"))
            & (own["error_source"] != "given")
        ]
        ems, df = measured["ems"].to_numpy(float), measured["df"].to_numpy(float)
        pooled, spread = (ems @ df / df.sum(), ems.max() / ems.min()) if len(ems) else (np.nan, np.nan)
        rows.append((season, len(own), len(ems), pooled, spread, *bartlett(ems, df)))
    return pd.DataFrame(rows, columns=["season", "trials", "with_ems", "pooled_ems", "max_over_min", "chi_square", "p"])


def _variation(study: Study[ProfileOptions]) -> pd.DataFrame:
    rows = []
    if any(
        summary.connected and len(summary.terms) > 1 and not summary.are_effects for summary in study.fitted.summaries
    ):
        for profiles in season_profiles(study, "response") if natural_profile(study) == "response" else ():
            parts = np.array(components(profiles))
            rows.append((profiles.season, *(100 * parts / (np.nansum(parts) or np.nan)), np.nansum(parts) or np.nan))
    return pd.DataFrame(
        rows, columns=["season", "treatments", "site_x_treatment", "error", "total_variance"], dtype=object
    ).infer_objects()


def _sentences(tables: dict[str, Table], trait: str) -> list[str]:
    trials, seasons = tables["trials"].frame, tables["seasons"].frame
    designs = trials["design"].value_counts()
    kinds = (
        designs.index[0]
        if len(designs) == 1
        else listing(f"{design} ({number:,})" for design, number in designs.items())
    )
    sentences, cv = [f"{count(len(trials), 'trial')} of {trait}: {kinds}."], trials["cv"].dropna()
    if len(cv) > 1:
        sentences.append(f"The median CV is {cv.median():.1f}%, and the range {cv.min():.1f}% to {cv.max():.1f}%.")
    if lacking := int((trials["ems"].isna() & trials["mean"].notna()).sum()):
        sentences.append(
            f"There is no error mean square for {count(lacking, 'trial')}; site × treatment then includes error."
        )
    if unlike := int((seasons["p"] < 0.05).sum()):
        when = f" in {unlike} of {count(len(seasons), 'season')}" * (len(seasons) > 1)
        sentences.append(f"The error mean squares differ{when}, so each trial is judged by its own.")
    return sentences
