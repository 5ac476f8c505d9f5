"""Reads from the archive all that an analysis needs, so that it needs no database afterwards."""

import json
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from recdom_db.analysis.goals import goals_for, stored_goals
from recdom_db.analysis.omissions import Excluded, ExcludedPart, Limit, NoValue, Omission, PastLimit
from recdom_db.analysis.study import Study, positions
from recdom_db.analysis.trials.anova import Anova
from recdom_db.analysis.trials.covariates import covariate_omissions, with_covariate
from recdom_db.analysis.trials.fitting import AnovaRows, Fitted, fit_trait
from recdom_db.analysis.trials.traits import Trait, TraitData, computed, find_trait
from recdom_db.curation.tables import group_table
from recdom_db.model.arrays import Array
from recdom_db.model.choices import Basis, Spatial
from recdom_db.model.codes import Thing, Verdict
from recdom_db.model.errors import unknown
from recdom_db.model.experiment import TRIAL_COLUMNS, Experiment, SavedAnalysis, SavedGrouping, Sites
from recdom_db.model.messages import listed
from recdom_db.model.options import AnalysisOptions, Selection
from recdom_db.model.refusals import Refusal, Why
from recdom_db.model.traits import harvest_of
from recdom_db.stats.trial.anova import Starts
from recdom_db.store.costs import read_costs
from recdom_db.store.experiment import no_experiment, read_attributes, read_experiment, read_values, site_ids
from recdom_db.store.session import Session

_MOST_LISTED_TRAITS = 6
MOST_PLOTS_UNASKED = 100_000
"""Past this, `anova` gives the components only on request, since they alone are not stored and need every plot."""


def load_study(session: Session, name: str | None, options: AnalysisOptions, sites_alone: bool = False) -> Study:
    """`sites_alone`: the command can work on the sites' attributes, with no results and even no experiment."""
    needs_results = not (sites_alone and options.on is Basis.ATTRIBUTES)
    experiment = read_experiment(session, name) if needs_results or name else no_experiment(session)
    trials = chosen_trials(session, experiment, options) if experiment.id else np.zeros(0, int)
    trait = find_trait(experiment, options.trait).directed(options.direction) if needs_results else Trait("")
    sites = _read_sites(session, experiment)
    if not needs_results and (options.site or options.trial):
        sites = sites.only(
            experiment.trials["site_id"].iloc[trials] if experiment.id else map(sites.id_of, options.site)
        )
    saved = read_saved(session, experiment)
    fitted = fit_as_asked(session, experiment, trait, trials, options)
    study = Study(
        experiment,
        options,
        trait,
        trials,
        fitted=fitted,
        excluded=read_excluded(session, experiment, trials, _measured(experiment, trait)),
        sites=sites,
        costs=read_costs(session, experiment),
        saved=saved,
        group_table=group_table(options, sites, saved),
        on_covariate=covariate_omissions(options.covariate, fitted) if options.covariate else (),
    )
    if not needs_results:
        return study
    study = replace(study.with_asked_error(), goals=goals_for(experiment, trait, options))
    stored = [name for name, goal in stored_goals(experiment).items() if goal.bears_on_advice]
    return _with_others(session, study, [*study.goals, *stored])


def load_list(session: Session, name: str | None, options: AnalysisOptions) -> Study:
    """With the other traits that a list shows: those with a goal, and those asked for or else the first few."""
    study = load_study(session, name, options)
    experiment = study.experiment
    asked = [find_trait(experiment, each).name for each in options.also]
    measured = list(experiment.traits["name"])
    usual = [] if asked else [each for each in measured if harvest_of(each) not in measured]
    names = [each for each in dict.fromkeys([*study.goals, *asked, *usual]) if each != study.trait.name]
    listed = names if asked else names[: max(_MOST_LISTED_TRAITS, len(study.goals))]
    study = replace(study, listed_traits=tuple(listed), unlisted_traits=tuple(names[len(listed) :]))
    return _with_others(session, study, listed)


def _with_others(session: Session, study: Study, names: Sequence[str]) -> Study:
    experiment = study.experiment
    asked = study.options
    options = AnalysisOptions(seed=asked.seed, spatial=Spatial.OFF if asked.spatial is Spatial.OFF else None)
    options = replace(options, all_treatments=True)
    others = dict(study.others)
    for name in (each for each in dict.fromkeys(names) if each not in (study.trait.name, *study.others)):
        trait = find_trait(experiment, name)
        fitted = fit_as_asked(session, experiment, trait, study.trials, options)
        excluded = read_excluded(session, experiment, study.trials, _measured(experiment, trait))
        others[name] = Study(experiment, options, trait, study.trials, fitted, excluded, study.sites, study.costs, {})
    return replace(study, others=others)


def _measured(experiment: Experiment, trait: Trait) -> list[str]:
    return [find_trait(experiment, each).name for each in trait.formula.names] if trait.formula else [trait.name]


def selected_trials(session: Session, experiment: Experiment, selection: Selection | AnalysisOptions) -> pd.DataFrame:
    trials = experiment.trials.iloc[experiment.trials_in(selection.season)]
    if selection.site:
        known = site_ids(session)
        within = listed(selection.season) if selection.season else experiment.name
        for site in selection.site:
            if known.get(site) not in set(trials["site_id"]):
                raise unknown(Thing.SITE, site, trials["site"].unique(), within)
        trials = trials[trials["site_id"].isin([known[site] for site in selection.site])]
    labels = [selection.trial] if isinstance(selection.trial, str) else selection.trial or ()
    for label in labels:
        if label not in set(trials["trial"]):
            raise unknown(Thing.TRIAL, label, trials["trial"].unique())
    return trials[trials["trial"].isin(labels)] if labels else trials


def chosen_trials(session: Session, experiment: Experiment, options: AnalysisOptions) -> Array:
    """The positions of those that an analysis is narrowed to."""
    trials = selected_trials(session, experiment, options)
    if options.last:
        trials = trials[trials["season"].isin(trials["season"].unique()[-options.last :])]
    return trials.index.to_numpy()


def fit_as_asked(
    session: Session, experiment: Experiment, trait: Trait, trials: Array, options: AnalysisOptions
) -> Fitted:
    data = load_trait(session, experiment, trait, trials)
    if options.covariate:
        covariate = find_trait(experiment, options.covariate)
        if covariate.name == trait.name:
            raise Refusal(Why.COVARIATE_IS_TRAIT, name=trait.name)
        data = with_covariate(data, load_trait(session, experiment, covariate, trials))
    elif "field_row" in data.plots:
        data = replace(data, starts=_field_parameters(session, experiment, trait))
    if options.spatial not in (None, Spatial.OFF) and not (
        "field_row" in data.plots and data.plots["field_row"].count()
    ):
        raise Refusal(Why.NO_FIELDS)
    return fit_trait(data, options.spatial)


def _field_parameters(session: Session, experiment: Experiment, trait: Trait) -> Starts:
    stored = session.rows("field_parameter", trait_id=trait.id or 0)
    found: dict[int, dict[str, float]] = {}
    trials = experiment.trial_positions(stored["trial_id"]).tolist()
    for trial, term, value in zip(trials, stored["term"], stored["value"], strict=True):
        found.setdefault(trial, {})[term] = value
    return found


def load_trait(session: Session, experiment: Experiment, trait: Trait, trials: Array) -> TraitData:
    if trait.formula:
        parts = {name: find_trait(experiment, name) for name in trait.formula.names}
        return computed(trait.formula, {name: load_trait(session, experiment, parts[name], trials) for name in parts})

    def read(table: str) -> pd.DataFrame:
        rows = read_values(session, experiment, table, trait.id or 0, trials)
        return rows.rename(columns={"mean": "value", "estimate": "value"})

    return TraitData(
        plots=read("observation"),
        means=read("reported_mean"),
        effects=read("reported_effect"),
        errors=read("reported_error"),
        trials=len(experiment.trials),
    )


def load_anova(session: Session, name: str | None, options: AnalysisOptions) -> Anova:
    """The stored ANOVA, unless another analysis is asked for, or a table that needs the plots."""
    experiment = read_experiment(session, name)
    trait = find_trait(experiment, options.trait)
    chosen = chosen_trials(session, experiment, options)

    def stored(table: str, trials: Array) -> pd.DataFrame:
        rows = session.rows(table, trait_id=trait.id or 0, trial_id=experiment.trials["id"].to_numpy()[trials])
        order = ["trial", "position"] if "position" in rows else ["trial"]
        return rows.assign(trial=experiment.trial_positions(rows["trial_id"])).sort_values(order)

    trials = stored("anova", chosen)
    is_small = options.table is None and trials["plots"].sum() <= MOST_PLOTS_UNASKED
    has_factors = len(experiment.levels.columns) > 0
    needs_plots = options.table in ("variation", "fields", "differences") or (options.table == "terms" and has_factors)
    # Format 0001 stored no heritability.
    is_partial = (trials["sed"].notna() & trials["heritability"].isna()).any()
    if trait.formula or options.error or options.covariate or options.spatial or is_small or needs_plots or is_partial:
        return Anova.of(load_study(session, experiment.name, options))
    left_out: list[Omission] = list(read_excluded(session, experiment, chosen, [trait.name]))
    if len(absent := np.setdiff1d(chosen, trials["trial"])):
        left_out.append(NoValue(trait.name, positions(absent)))
    if options.table is None:
        left_out.append(PastLimit(Limit.VARIATION_PLOTS, MOST_PLOTS_UNASKED))
        left_out += [PastLimit(Limit.FACTOR_PLOTS, MOST_PLOTS_UNASKED)] if has_factors else []
    terms = stored("anova_term", chosen if options.table in (None, "terms") else chosen[:0])
    return Anova(experiment, trait, AnovaRows(trials, terms), tuple(left_out))


def _read_sites(session: Session, experiment: Experiment) -> Sites:
    names = experiment.sites if len(experiment.trials) else session.rows("site").set_index("id")["name"]
    attributes = read_attributes(session, "site", names.index)
    return Sites(names, site_ids(session), attributes, read_attributes(session, "trial", experiment.trials["id"]))


def read_saved(session: Session, experiment: Experiment) -> dict[str, SavedAnalysis]:
    groupings = session.rows("grouping", experiment_id=experiment.id)
    members = session.rows("grouping_member", grouping_id=groupings["id"])
    found = {}
    for row in groupings.to_dict("records"):
        settings = json.loads(row["settings"])
        verdict = None if pd.isna(row["verdict"]) else Verdict(row["verdict"])
        grouping = SavedGrouping(
            members[members["grouping_id"] == row["id"]], row["found"], verdict, row["error_ratio"]
        )
        found[row["name"]] = SavedAnalysis(grouping, row["command"], settings, row["fingerprint"], row["inputs"])
    return found


def plot_labels(plots: pd.DataFrame) -> pd.Series:
    """A plot with no label of its own goes by its number in the trial."""
    return plots["label"].where(plots["label"].notna(), plots["no"].astype(str))


def read_exclusions(session: Session, experiment: Experiment) -> pd.DataFrame:
    """By their labels: season, site, trial, plot, treatment, trait and reason."""
    rules = experiment.exclusions
    plots = session.rows(
        "plot", ["trial_id", "no", "label"], trial_id=rules.dropna(subset="no")["trial_id"].astype(int)
    )
    labels = plots.assign(label=plot_labels(plots)).astype({"trial_id": float, "no": float})
    trials = experiment.trials.set_index("id")[TRIAL_COLUMNS].reindex(rules["trial_id"]).reset_index(drop=True)
    return trials.assign(
        plot=rules[["trial_id", "no"]].merge(labels, how="left")["label"],
        treatment=rules["treatment_id"].map(experiment.treatments.set_index("id")["name"]),
        trait=rules["trait_id"].map(experiment.traits.set_index("id")["name"]),
        reason=rules["reason"],
    )


def read_excluded(
    session: Session, experiment: Experiment, trials: Array, traits: Sequence[str] = ()
) -> tuple[Excluded, ...]:
    """The exclusions that bear on these trials and traits, by reason."""
    if experiment.exclusions.empty:
        return ()
    table = read_exclusions(session, experiment)
    ids = experiment.exclusions["trial_id"]
    on_these_trials = ids.isna() | ids.isin(experiment.trials["id"].to_numpy()[trials])
    on_these_traits = table["trait"].isna() | table["trait"].isin(traits) | (not traits)
    parts: dict[str, list[ExcludedPart]] = {}
    for row in table[on_these_trials & on_these_traits].to_dict("records"):
        labels = [None if pd.isna(row[name]) else row[name] for name in ("site", "season", "plot", "treatment")]
        parts.setdefault(row["reason"], []).append(ExcludedPart(*labels))
    return tuple(Excluded(reason, tuple(own)) for reason, own in parts.items())
