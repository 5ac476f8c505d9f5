"""Chooses the profile that the options ask for, and builds it for each season."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from recdom_db.model.arrays import Array
from recdom_db.model.errors import RecdomError, unknown
from recdom_db.model.labels import natural_key
from recdom_db.model.options import DistanceOptions, ProfileOptions
from recdom_db.model.profiles import Profiles
from recdom_db.model.summary import Summary
from recdom_db.model.wording import listing
from recdom_db.services.attributes import Encoding
from recdom_db.services.scope import trial_labels
from recdom_db.services.study import Study
from recdom_db.stats.trial.expressions import read_contrast
from recdom_db.stats.trial.profiles import TrialLabels, contrast_profiles, on_terms, term_profiles

DESCRIPTIONS = {
    "response": "their response to the treatments",
    "means": "their treatment means",
    "effects": "their factorial effects",
    "contrasts": "the chosen contrasts",
    "attributes": "their attributes",
}


def natural_profile(study: Study[ProfileOptions]) -> str:
    """response, unless only effects are stored or confounding leaves the means inestimable."""
    summaries = study.fitted.summaries
    no_means = sum(len(each.trials) for each in summaries if each.are_effects or (study.levels and not each.connected))
    return "effects" if 2 * no_means > sum(len(each.trials) for each in summaries) else "response"


def chosen_profile(study: Study[ProfileOptions]) -> str:
    options = study.options
    if options.contrast and options.on not in (None, "contrasts"):
        raise RecdomError(f"--contrast has no use with --on {options.on}. Use --on contrasts.")
    return options.on or ("contrasts" if options.contrast else natural_profile(study))


def season_profiles(study: Study[ProfileOptions], on: str, with_local: bool = False) -> list[Profiles]:
    """For each season that has any trial with such a profile. The trials that have none are noted."""
    experiment = study.experiment
    sites = pd.factorize(experiment.trials["site_id"])[0]
    contrasts = _contrasts(study) if on == "contrasts" else {}
    found = []
    for season, summaries in study.seasons.items():
        frame = TrialLabels(season, experiment.trial_names, sites)
        found.append(_profiles(study, on, summaries, frame, contrasts, with_local))
    fitted, used = (
        np.concatenate([study.trials[:0], *parts])
        for parts in ([fit.trials for fit in study.fitted.fits], [each.units for each in found])
    )
    if not len(used):
        raise RecdomError(_why_none(study, on))
    lacking = "two treatments that can be compared" if on == "response" else f"{on} that can be estimated"
    study.set_aside(np.setdiff1d(fitted, used), f"with no {lacking}")
    found = [each for each in found if len(each)]
    if on in ("effects", "contrasts") and (
        gaps := {
            term for each in found for term, some in zip(each.terms, each.present.sum(axis=0), strict=True) if not some
        }
    ):
        study.notes.append(f"Not estimable in any trial of some season: {listing(sorted(gaps))}.")
    return [each.trimmed() for each in found]


def _why_none(study: Study[ProfileOptions], on: str) -> str:
    if not study.fitted.fits:
        return (
            f"No trial of {study.experiment.name} has a usable value of "
            f"{study.trait.name}. {' '.join(study.notes)}".strip()
        )
    if on == "effects":
        return (
            "There are no factorial effects to estimate. "
            "Name the factors on import, with --factor HEADER, or use --on response."
        )
    if natural_profile(study) == "effects":
        return (
            f"These trials have no estimable {on}, since only effects are stored or blocks "
            "confound them. Use --on effects."
        )
    return (
        f"No trial has estimable {on}. "
        "Each needs at least two treatments that share a block, and all that a contrast names."
    )


def _profiles(
    study: Study[ProfileOptions],
    on: str,
    summaries: list[Summary],
    frame: TrialLabels,
    contrasts: dict[str, Array],
    with_local: bool,
) -> Profiles:
    treatments = study.experiment.treatments
    with_means = [summary for summary in summaries if not summary.are_effects]
    if on == "effects" and not (with_means and study.levels):
        names = study.fitted.data.effect_names
        return term_profiles(
            [each for each in summaries if each.are_effects], np.arange(len(names)), names, frame, relative=False
        )
    if on == "effects":
        factorial = study.factorial(with_means)
        return contrast_profiles(with_means if factorial.names else [], factorial.weights, factorial.names, frame)
    sown = np.unique(np.concatenate([np.zeros(0, int), *(summary.terms for summary in with_means)]))
    if on == "contrasts":
        own = {
            name: weights
            for name, weights in contrasts.items()
            if study.options.contrast or np.isin(np.flatnonzero(weights), sown).all()
        }
        weights = np.array(list(own.values())).reshape(len(own), len(treatments))
        return contrast_profiles(with_means, partial(on_terms, weights), list(own), frame)
    sown = sown if with_local else sown[~treatments["is_local"].to_numpy(bool)[sown]]
    return term_profiles(with_means, sown, list(treatments["name"].to_numpy()[sown]), frame, relative=on == "response")


def check_treatment(study: Study[ProfileOptions]) -> int | None:
    """--check, else the stored check that most trials have."""
    if study.options.check is not None:
        return study.experiment.treatment(study.options.check)
    trials = np.zeros(len(study.experiment.treatments))
    for summary in study.fitted.summaries:
        trials[summary.terms if not summary.are_effects else []] += len(summary.trials)
    trials *= study.experiment.treatments["is_check"].to_numpy(bool)
    return int(trials.argmax()) if trials.any() else None


def _contrasts(study: Study[ProfileOptions]) -> dict[str, Array]:
    """Weights on all treatments, by name: those asked for, else each treatment against the check."""
    experiment, names = study.experiment, study.experiment.treatments["name"]
    sets = experiment.definitions.query("kind == 'contrasts'").set_index("name")["text"]
    asked = list(study.options.contrast) or (list(sets.index) if len(sets) == 1 and not study.options.check else [])
    found: dict[str, Array] = {}
    for given in asked:
        if given not in sets and not any(sign in given for sign in "=-−"):
            raise unknown("set of contrasts", given, sets.index, experiment.name)
        for name, weights in map(read_contrast, sets.get(given, given).splitlines()):
            if name in found:
                raise RecdomError(f'Two contrasts are named "{name}". Give each its own name.')
            found[name] = np.bincount(
                [experiment.treatment(each) for each in weights], list(weights.values()), len(names)
            )
    if asked:
        return found
    if (check := check_treatment(study)) is None:
        raise RecdomError('Say which contrasts, with --contrast "NAME = T3 - T2" or --check TREATMENT.')
    positions = np.arange(len(names))
    return {
        f"{name} - {names[check]}": (positions == at) * 1.0 - (positions == check)
        for at, name in enumerate(names)
        if at != check
    }


def attribute_profiles(study: Study[DistanceOptions]) -> Profiles:
    """The units are sites, by id."""
    table, sites = study.stored.site_attributes, study.stored.sites
    if len(study.trials):
        sites = sites[study.experiment.trials["site_id"].iloc[study.trials].unique()]
    sites = sites.sort_values(key=lambda names: names.map(natural_key))
    table = table.reindex(sites.index)
    encoding = Encoding.of(table, study.options.attribute)
    if not encoding.attributes:
        raise RecdomError(
            "No site attribute tells these sites apart. Import some with: recdom import FILE --kind sites"
        )
    values = encoding.encode(table)
    described = np.isfinite(values).sum(axis=1) > 0
    if encoding.passed_over:
        study.notes.append(
            f"Attributes left out, as the same everywhere or different everywhere: {listing(encoding.passed_over)}."
        )
    if not described.all():
        study.notes.append(f"Left out, with no attributes: {listing(sites[~described])}.")
    ids = sites.index.to_numpy()
    return Profiles("", ids, sites.to_numpy(), ids, tuple(encoding.columns), values, variable=encoding.variable).take(
        described
    )


def compared_profiles(study: Study[DistanceOptions]) -> list[Profiles]:
    """What `distances` and `cluster` work on."""
    on = chosen_profile(study)
    if study.options.attribute and on != "attributes":
        raise RecdomError("--attribute chooses among site attributes. Add --on attributes.")
    found = [attribute_profiles(study)] if on == "attributes" else season_profiles(study, on)
    return [_transposed(each) for each in found] if study.options.transpose else found


def _transposed(profiles: Profiles) -> Profiles:
    """Attributes keep their standing as such, so that they are scaled and measured alike."""
    terms, values = np.arange(len(profiles.terms)), profiles.values
    turned = Profiles(profiles.season, terms, np.array(profiles.terms, object), terms, tuple(profiles.names), values.T)
    if profiles.variable is None:
        return turned
    low, span = np.nanmin(values, axis=0), np.nanmax(values, axis=0) - np.nanmin(values, axis=0)
    return replace(turned, values=((values - low) / np.where(span, span, 1)).T, variable=np.arange(len(profiles)))


def unit_noun(options: ProfileOptions) -> str:
    if not getattr(options, "transpose", False):
        return "site"
    return {"attributes": "attribute", "effects": "effect", "contrasts": "contrast"}.get(options.on or "", "treatment")


def unit_labels(study: Study[ProfileOptions], profiles: Profiles) -> pd.DataFrame:
    """Season, site and trial for each row; or the season and whatever else is clustered."""
    noun = unit_noun(study.options)
    if noun == "site" and profiles.variable is None:
        return trial_labels(study.experiment, profiles.units)
    return pd.DataFrame({"season": profiles.season, noun: profiles.names, **({"trial": ""} if noun == "site" else {})})
