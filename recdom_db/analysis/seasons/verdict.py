"""Would advice by domain have beaten blanket advice in seasons that had no part in making the domains?"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from recdom_db.analysis.profiles import season_profiles
from recdom_db.analysis.seasons.lasting import AcrossSeasons, SiteDomains
from recdom_db.analysis.trials.fitting import fit_trait
from recdom_db.model.arrays import Array
from recdom_db.model.codes import PlacedBy, Verdict
from recdom_db.model.estimate import Estimate
from recdom_db.model.profiles import Profiles
from recdom_db.model.refusals import Refusal
from recdom_db.stats.cluster.key import LEAST_COVERAGE
from recdom_db.stats.series import cross_validation, holdout
from recdom_db.stats.series.cross_validation import Placer
from recdom_db.stats.series.holdout import Score
from recdom_db.stats.trial.factorial import main_effects

LEAST_SEASONS = 2


@dataclass(frozen=True)
class HeldOutSeason:
    season: str
    trials: int
    error_ratio: Estimate
    gain: Estimate
    forecast_ratio: float


@dataclass(frozen=True)
class HeldOutTest:
    verdict: Verdict
    domains: SiteDomains
    """Those that advice is given by."""
    placed_by: PlacedBy | None
    """None if a held-out season's sites cannot be placed."""
    seasons: list[HeldOutSeason]
    error_ratio: Estimate
    forecast_ratio: Estimate
    gain: Estimate


def held_out_test(across: AcrossSeasons) -> HeldOutTest:
    placed_by, placer = _placing(across)
    scores = _scores(across, placed_by, placer) if placed_by else {}
    error_ratio = holdout.error_ratio([score.errors for score in scores.values()])
    forecast_ratio = holdout.error_ratio([score.forecast_errors for score in scores.values()])
    candidates = across.candidates
    # A split needs an interval that excludes no benefit, and advice from other seasons that did no harm.
    pays = error_ratio.high < 1 and not forecast_ratio.value >= 1
    if len(scores) < LEAST_SEASONS or np.isnan(error_ratio.value):
        verdict = Verdict.UNTESTED
    else:
        verdict = Verdict.SPLIT if pays and len(candidates.names) > 1 else Verdict.ONE_DOMAIN
    places_a_trial = (candidates.of_rows(across.outcomes) >= 0).any()
    return HeldOutTest(
        verdict,
        candidates if places_a_trial and verdict is not Verdict.ONE_DOMAIN else across.one_domain,
        placed_by,
        [_held_out_season(label, score) for label, score in scores.items()],
        error_ratio,
        forecast_ratio,
        holdout.mean_gain([score.gains for score in scores.values()]),
    )


def _held_out_season(label: str, score: Score) -> HeldOutSeason:
    forecast_ratio = holdout.error_ratio([score.forecast_errors]).value
    error_ratio = holdout.error_ratio([score.errors])
    return HeldOutSeason(label, len(score.gains), error_ratio, holdout.mean_gain([score.gains]), forecast_ratio)


def _unseen_seasons(across: AcrossSeasons) -> list[str]:
    """Those that had no part in the given groups: the only ones that can test them as they stand."""
    given = across.groups.given
    seen = given.found_in if given and given.found_in else ()
    return [each.season for each in across.outcomes.seasons if each.season not in seen]


def _placing(across: AcrossSeasons) -> tuple[PlacedBy | None, Placer]:
    given = across.groups.given
    if len(across.outcomes.seasons) < LEAST_SEASONS:
        return None, cross_validation.by_site
    has_new_seasons = across.sites_recur and len(_unseen_seasons(across)) >= LEAST_SEASONS
    if given and across.fixed and (given.found_in is None or has_new_seasons):
        return PlacedBy.GROUPS, cross_validation.by_site
    if across.sites_recur:
        return PlacedBy.RECORD, cross_validation.by_site
    # Whether there are attributes decides, and not how well they do, which would flatter the figure.
    attributes = across.attributes.values
    if np.isfinite(attributes[across.outcomes.sites]).any(axis=1).mean() >= LEAST_COVERAGE:
        return PlacedBy.ATTRIBUTES, partial(cross_validation.by_attributes, attributes, across.study.options.seed)
    halves = _halves(across)
    return PlacedBy.HALVES if halves else None, partial(cross_validation.by_halves, halves)


def _scores(across: AcrossSeasons, placed_by: PlacedBy, placer: Placer) -> dict[str, Score]:
    outcomes = across.outcomes
    if placed_by is PlacedBy.GROUPS:
        unseen = _unseen_seasons(across)
        return cross_validation.cross_validate(outcomes, unseen, lambda _: across.candidates, placer, _signs(across))
    every = [each.season for each in outcomes.seasons]
    return cross_validation.cross_validate(outcomes, every, across.from_results, placer, _signs(across))


def _halves(across: AcrossSeasons) -> dict[str, tuple[Profiles, Profiles]]:
    """By season: each treatment's earlier plots, and its later ones, for the trials that have both."""
    study = across.study
    data = study.fitted.data
    plots = data.used_plots.sort_values(["trial", "no"])
    cells = plots.groupby(["trial", "treatment"])["no"]
    is_earlier = 2 * cells.cumcount() < cells.transform("size")
    halves = []
    for side in (is_earlier, ~is_earlier):
        fitted = fit_trait(replace(data, plots=plots[side], means=data.means[:0], effects=data.effects[:0]))
        try:
            half = season_profiles(replace(study, fitted=fitted), across.outcome_profiles.basis, with_local=True)
        except Refusal:
            return {}
        halves.append({each.season: each for each in half.seasons})
    earlier, later = halves
    found = {}
    for season in earlier.keys() & later.keys():
        _, first, second = np.intersect1d(earlier[season].units, later[season].units, return_indices=True)
        found[season] = (earlier[season].take(first), later[season].take(second))
    return found


def _signs(across: AcrossSeasons) -> Array:
    """Advice can choose among treatments that are the same everywhere, or among main effects."""
    experiment = across.study.experiment
    terms = across.outcomes.terms
    local = set(experiment.treatment_names[experiment.is_local])
    open_to_choice = set(terms) - local if across.outcomes.relative else set(main_effects(terms))
    sign = -1 if across.study.options.less_is_better else 1
    return np.array([sign if term in open_to_choice else 0 for term in terms])
