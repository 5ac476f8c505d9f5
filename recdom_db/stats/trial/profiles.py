"""Means, responses, effects and contrasts: each is a matrix applied to the trials' summaries."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.profiles import Errors, Profiles
from recdom_db.model.summary import Covariance, Summary
from recdom_db.stats.distance.additive import levelled


class _Part(NamedTuple):
    """One summary's trials, on the profiles' terms."""

    summary: Summary
    values: Array
    strata: tuple[Covariance, ...]


@dataclass(frozen=True)
class TrialLabels:
    """The season, and the name and site code of every trial in the experiment."""

    season: str
    names: Array
    sites: Array


def term_profiles(
    summaries: Sequence[Summary], terms: Array, names: Sequence[str], labels: TrialLabels, relative: bool
) -> Profiles:
    """The estimates of these terms as they stand. `relative` frees each trial's level.

    Where confounding cuts a trial's treatments into sets, it has no means; its response is that of its largest set.
    """
    parts = []
    for summary in summaries:
        usable = summary.sets == np.bincount(summary.sets).argmax()
        at = np.minimum(np.searchsorted(summary.terms, terms), len(usable) - 1)
        sources = np.where((summary.terms[at] == terms) & usable[at], at, -1)
        least = 2 if relative else 1
        if (sources >= 0).sum() >= least and (relative or summary.connected):
            values = np.where(sources >= 0, summary.estimates[:, sources], np.nan)
            parts.append(_Part(summary, values, tuple(stratum.gather(sources) for stratum in summary.strata)))
    profiles = _assembled(parts, names, labels, relative)
    if relative and len(profiles):
        profiles = replace(profiles, values=profiles.values - np.nanmean(profiles.values, axis=1, keepdims=True))
        return replace(profiles, values=levelled(profiles))
    return profiles


def contrast_profiles(
    summaries: Sequence[Summary], weights_for: Callable[[Summary], Array], names: Sequence[str], labels: TrialLabels
) -> Profiles:
    """A contrast is estimable if its weights add up to zero within each set of treatments that shares blocks."""
    parts = []
    for summary in summaries:
        weights = weights_for(summary)
        by_set = weights @ (summary.sets[:, None] == np.unique(summary.sets))
        estimable = (np.abs(by_set) < 1e-8).all(axis=1)
        if estimable.any():
            weights = np.where(estimable[:, None], weights, 0.0)
            values = np.where(estimable, summary.estimates @ weights.T, np.nan)
            parts.append(_Part(summary, values, tuple(stratum.of(weights) for stratum in summary.strata)))
    return _assembled(parts, names, labels, relative=False)


def on_terms(weights: Array, summary: Summary) -> Array:
    """Weights on all treatments as weights on a trial's own; NaN for a contrast that needs one that it lacks."""
    own = weights[:, summary.terms]
    return np.where((np.count_nonzero(own, axis=1) == np.count_nonzero(weights, axis=1))[:, None], own, np.nan)


def _assembled(parts: Sequence[_Part], names: Sequence[str], labels: TrialLabels, relative: bool) -> Profiles:
    if not parts:
        nothing = np.zeros(0, int)
        values = np.zeros((0, len(names)))
        return Profiles(labels.season, nothing, labels.names[:0], nothing, tuple(names), values, relative)
    summaries = [part.summary for part in parts]
    trials = np.concatenate([summary.trials for summary in summaries])
    level = None if summaries[0].are_effects else np.concatenate([each.estimates.mean(axis=1) for each in summaries])
    profiles = Profiles(
        season=labels.season,
        units=trials,
        names=labels.names[trials],
        sites=labels.sites[trials],
        terms=tuple(names),
        values=np.vstack([part.values for part in parts]),
        relative=relative,
        level=level,
        errors=_errors(parts),
    )
    return profiles.take(np.argsort(trials))


def _errors(parts: Sequence[_Part]) -> Errors:
    """A stratum that a trial lacks has no variance, and infinite df."""
    shape = np.repeat(np.arange(len(parts)), [len(part.values) for part in parts])
    df = np.full((len(shape), max(len(part.strata) for part in parts)), np.inf)
    for index, part in enumerate(parts):
        df[shape == index, : len(part.strata)] = part.summary.df
    scale = np.concatenate([part.summary.scale for part in parts])
    return Errors(scale, shape, tuple(part.strata for part in parts), df)


class StandardErrors(NamedTuple):
    """Rows × terms; NaN where the value or its error is not known."""

    se: Array
    df: Array


def standard_errors(profiles: Profiles) -> StandardErrors:
    """Of each value, with Satterthwaite's degrees of freedom: (Σ v_s)² / Σ (v_s² / df_s) over the strata."""
    errors = profiles.errors
    if errors is None:
        return StandardErrors(np.full(profiles.values.shape, np.nan), np.full(profiles.values.shape, np.nan))
    used, first, which = np.unique(errors.shape, return_index=True, return_inverse=True)
    unscaled = np.zeros((len(used), errors.df.shape[1], len(profiles.terms)))
    for index, (shape, present) in enumerate(zip(used, profiles.present[first], strict=True)):
        for number, stratum in enumerate(errors.shapes[shape]):
            unscaled[index, number] = stratum.centred_variances(present) if profiles.relative else stratum.variances()
    by_stratum = np.where(profiles.present[:, None], unscaled[which] * errors.scale[:, None, None], np.nan)
    variance = by_stratum.sum(axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        return StandardErrors(np.sqrt(variance), variance**2 / (by_stratum**2 / errors.df[:, :, None]).sum(axis=1))


def average_sed(summary: Summary) -> Array:
    """The root of the mean variance of a difference between two treatments; NaN if some have no difference."""
    treatments = len(summary.terms)
    if treatments < 2 or not summary.connected or summary.are_effects:
        return np.full(len(summary.trials), np.nan)
    spread = sum(stratum.centred_variances(np.ones(treatments, bool)).sum() for stratum in summary.strata)
    sed: Array = np.sqrt(2 * spread / (treatments - 1) * summary.scale)
    return sed
