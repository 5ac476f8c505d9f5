"""Chooses what sites are compared on, and builds each season's profiles."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from recdom_db.analysis.attributes import Encoding
from recdom_db.analysis.omissions import (
    IdleAttributes,
    LeftOut,
    NeverEstimable,
    NoProfile,
    NothingLeft,
    Omission,
    UndescribedSites,
)
from recdom_db.analysis.study import Study, positions
from recdom_db.model.arrays import Array
from recdom_db.model.choices import Basis
from recdom_db.model.codes import DefinitionKind, Thing, Unit
from recdom_db.model.errors import unknown
from recdom_db.model.labels import natural_key
from recdom_db.model.profiles import Profiles
from recdom_db.model.refusals import Refusal, Why
from recdom_db.model.summary import Summary
from recdom_db.stats.trial.expressions import read_contrast
from recdom_db.stats.trial.profiles import TrialLabels, contrast_profiles, on_terms, term_profiles

_TRANSPOSED_UNITS = {Basis.ATTRIBUTES: Unit.ATTRIBUTE, Basis.EFFECTS: Unit.EFFECT, Basis.CONTRASTS: Unit.CONTRAST}


@dataclass(frozen=True)
class SeasonProfiles:
    basis: Basis
    seasons: list[Profiles]
    """Those that have any trial with such a profile."""
    left_out: LeftOut
    unit: Unit = Unit.SITE


def natural_basis(study: Study) -> Basis:
    """The response, unless most trials have only effects, or are so confounded that they have no means."""
    summaries = study.fitted.summaries
    without_means = [each for each in summaries if each.are_effects or (study.levels and not each.connected)]
    mostly = 2 * sum(len(each.trials) for each in without_means) > sum(len(each.trials) for each in summaries)
    return Basis.EFFECTS if mostly else Basis.RESPONSE


def chosen_basis(study: Study) -> Basis:
    options = study.options
    if options.contrast and options.on not in (None, Basis.CONTRASTS):
        raise Refusal(Why.CONTRAST_UNUSED, on=options.on)
    return options.on or (Basis.CONTRASTS if options.contrast else natural_basis(study))


def compared_profiles(study: Study) -> SeasonProfiles:
    """What `distances` and `cluster` work on."""
    basis = chosen_basis(study)
    if study.options.attribute and basis is not Basis.ATTRIBUTES:
        raise Refusal(Why.ATTRIBUTE_UNUSED)
    found = attribute_profiles(study) if basis is Basis.ATTRIBUTES else season_profiles(study, basis)
    if not study.options.transpose:
        return found
    unit = _TRANSPOSED_UNITS.get(basis, Unit.TREATMENT)
    return replace(found, seasons=[_transposed(each) for each in found.seasons], unit=unit)


def season_profiles(study: Study, basis: Basis, with_local: bool = False) -> SeasonProfiles:
    """`with_local` keeps the treatments that are a different thing at every site."""
    experiment = study.experiment
    nutrients = nutrient_contrasts(study) if basis is Basis.CONTRASTS else []
    contrasts = _contrast_weights(study) if basis is Basis.CONTRASTS and not nutrients else {}
    seasons = []
    for season, summaries in study.seasons.items():
        labels = TrialLabels(season, experiment.trial_names, experiment.site_of_trial)
        if basis is Basis.EFFECTS:
            seasons.append(_effects(study, summaries, labels))
        elif nutrients:
            names = [f"with {name} - without {name}" for name in nutrients]
            seasons.append(
                contrast_profiles(_with_means(summaries), partial(study.doses.weights, nutrients), names, labels)
            )
        elif basis is Basis.CONTRASTS:
            seasons.append(_contrasts(study, summaries, labels, contrasts))
        else:
            seasons.append(_treatments(study, summaries, labels, basis is Basis.RESPONSE, with_local))
    seasons = [each for each in seasons if len(each)]
    if not seasons:
        raise _why_none(study, basis)
    left_out: list[Omission] = list(study.left_out)
    if len(unused := np.setdiff1d(study.fitted.trials, np.concatenate([each.units for each in seasons]))):
        left_out.append(NoProfile(basis, positions(unused)))
    absent = {each.terms[at] for each in seasons for at in np.flatnonzero(~each.present.any(axis=0))}
    if absent and basis in (Basis.EFFECTS, Basis.CONTRASTS):
        left_out.append(NeverEstimable(tuple(sorted(absent))))
    return SeasonProfiles(basis, [each.trimmed() for each in seasons], tuple(left_out))


def _why_none(study: Study, basis: Basis) -> Refusal:
    if not study.fitted.fits:
        return NothingLeft(Why.NO_VALUES, study.experiment, study.left_out, trait=study.trait.name)
    if basis is Basis.EFFECTS:
        return Refusal(Why.NO_EFFECTS)
    return Refusal(Why.ONLY_EFFECTS if natural_basis(study) is Basis.EFFECTS else Why.NOTHING_ESTIMABLE, on=basis)


def _with_means(summaries: list[Summary]) -> list[Summary]:
    return [summary for summary in summaries if not summary.are_effects]


def _sown(summaries: list[Summary]) -> Array:
    return np.unique(np.concatenate([np.zeros(0, int), *(summary.terms for summary in _with_means(summaries))]))


def _treatments(
    study: Study, summaries: list[Summary], labels: TrialLabels, relative: bool, with_local: bool
) -> Profiles:
    sown = _sown(summaries)
    if not with_local:
        sown = sown[~study.experiment.is_local[sown]]
    names = list(study.experiment.treatment_names[sown])
    return term_profiles(_with_means(summaries), sown, names, labels, relative=relative)


def _effects(study: Study, summaries: list[Summary], labels: TrialLabels) -> Profiles:
    with_means = _with_means(summaries)
    if with_means and study.levels:
        factorial = study.factorial(with_means)
        return contrast_profiles(with_means if factorial.names else [], factorial.weights, factorial.names, labels)
    names = study.fitted.data.effect_names
    reported = [each for each in summaries if each.are_effects]
    return term_profiles(reported, np.arange(len(names)), names, labels, relative=False)


def _contrasts(study: Study, summaries: list[Summary], labels: TrialLabels, weights: Mapping[str, Array]) -> Profiles:
    """Those that were asked for are all kept; of the others, only those whose treatments the season had."""
    sown = _sown(summaries)
    names = [name for name in weights if study.options.contrast or np.isin(np.flatnonzero(weights[name]), sown).all()]
    table = np.array([weights[name] for name in names]).reshape(len(names), len(study.experiment.treatments))
    return contrast_profiles(_with_means(summaries), partial(on_terms, table), names, labels)


def nutrient_contrasts(study: Study) -> list[str]:
    """The nutrients of an omission trial, where no other contrasts are asked for or stored.

    A stored check comes first too, except in place of factorial effects that the trials cannot give.
    """
    options = study.options
    if options.contrast or options.check or study.experiment.defined(DefinitionKind.CONTRASTS):
        return []
    yields_to_check = len(check_treatments(study)) and (options.on or not study.levels)
    return [] if yields_to_check else study.omitted_nutrients


def check_treatments(study: Study) -> Array:
    """Those of --check, else the stored check that most trials have, else none."""
    if study.options.check:
        return np.unique([study.experiment.treatment(name) for name in study.options.check])
    trials = np.zeros(len(study.experiment.treatments))
    for summary in study.fitted.with_means:
        trials[summary.terms] += len(summary.trials)
    trials *= study.experiment.treatments["is_check"].to_numpy(bool)
    return np.array([trials.argmax()] if trials.any() else [], int)


def _contrast_weights(study: Study) -> dict[str, Array]:
    """Weights on all treatments, by name: those asked for, else the only stored set, else each against the check."""
    experiment = study.experiment
    sets = experiment.defined(DefinitionKind.CONTRASTS)
    asked = list(study.options.contrast) or (list(sets) if len(sets) == 1 and not study.options.check else [])
    if not asked:
        return _against_check(study)
    found: dict[str, Array] = {}
    for given in asked:
        if given not in sets and not any(sign in given for sign in "=-−"):
            raise unknown(Thing.CONTRASTS, given, sets, experiment.name)
        for name, weights in map(read_contrast, sets.get(given, given).splitlines()):
            if name in found:
                raise Refusal(Why.CONTRAST_NAMED_TWICE, name=name)
            treatments = [experiment.treatment(each) for each in weights]
            found[name] = np.bincount(treatments, list(weights.values()), len(experiment.treatments))
    return found


def _against_check(study: Study) -> dict[str, Array]:
    checks = check_treatments(study)
    if not len(checks):
        raise Refusal(Why.WHICH_CONTRASTS)
    names = study.experiment.treatment_names
    every = np.arange(len(names))
    baseline = np.isin(every, checks) / len(checks)
    called = names[checks[0]] if len(checks) == 1 else f"({' + '.join(names[checks])})/{len(checks)}"
    return {f"{names[at]} - {called}": (every == at) - baseline for at in every if at not in checks}


def attribute_profiles(study: Study) -> SeasonProfiles:
    """One table, of no season, whose units are sites by id."""
    sites = study.sites.names
    if len(study.trials):
        sites = sites.loc[study.experiment.trials["site_id"].iloc[study.trials].unique()]
    sites = sites.sort_values(key=lambda names: names.map(natural_key))
    table = study.sites.attributes.reindex(sites.index)
    encoding = Encoding.of(table, study.options.attribute)
    if not encoding.attributes:
        raise Refusal(Why.NO_ATTRIBUTES)
    values = encoding.encode(table)
    is_described = np.isfinite(values).sum(axis=1) > 0
    left_out: list[Omission] = list(study.left_out)
    if encoding.passed_over:
        left_out.append(IdleAttributes(encoding.passed_over))
    if not is_described.all():
        left_out.append(UndescribedSites(tuple(sites[~is_described])))
    ids = sites.index.to_numpy()
    profiles = Profiles("", ids, sites.to_numpy(), ids, tuple(encoding.columns), values, variable=encoding.variable)
    return SeasonProfiles(Basis.ATTRIBUTES, [profiles.take(is_described)], tuple(left_out))


def _transposed(profiles: Profiles) -> Profiles:
    """Attributes keep their standing as such, so that they are scaled and measured alike."""
    terms = np.arange(len(profiles.terms))
    values = profiles.values
    turned = Profiles(profiles.season, terms, np.array(profiles.terms, object), terms, tuple(profiles.names), values.T)
    if profiles.variable is None:
        return turned
    low = np.nanmin(values, axis=0)
    span = np.nanmax(values, axis=0) - low
    return replace(turned, values=((values - low) / np.where(span, span, 1)).T, variable=np.arange(len(profiles)))


def unit_labels(study: Study, profiles: Profiles, unit: Unit = Unit.SITE) -> pd.DataFrame:
    """Season, site and trial for each row; or the season and whatever else is grouped."""
    if unit is not Unit.SITE:
        return pd.DataFrame({"season": profiles.season, unit.value: profiles.names})
    if profiles.variable is None:
        return study.experiment.trial_labels(profiles.units)
    return pd.DataFrame({"season": profiles.season, "site": profiles.names, "trial": ""})
