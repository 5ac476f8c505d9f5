"""What the forecast, and advice by its domains, would have achieved in trials that had no part in making them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from recdom_db.analysis.advice.forecast import Forecast
from recdom_db.analysis.seasons.lasting import SiteDomains
from recdom_db.model.arrays import Array
from recdom_db.model.codes import PlacedBy, Support
from recdom_db.model.cores import each_of
from recdom_db.model.estimate import Estimate
from recdom_db.stats.series import holdout
from recdom_db.stats.series.curves.model import CurvedModel
from recdom_db.stats.series.division import fewest_recommendations, group_means
from recdom_db.stats.series.forecast.fitting import is_quick
from recdom_db.stats.series.forecast.model import Model
from recdom_db.stats.series.forecast.record import Record
from recdom_db.stats.series.holdout import Score

MOST_SEASONS = 10
"""The latest so many are held out. They are the ones most like the season to come."""
FARM_FOLDS = 5
LARGE_FOLDS = 2
"""Each fold needs a fit of its own, so a large series has few."""
_LEAST_FARMS = 10
_LEAST_TRIALS = 4
"""Scored, for there to be a test."""
_CLEARLY_AGAINST = 0.05
_LIKELY = 0.8
"""Chances that the held-out gain is above zero."""


@dataclass(frozen=True)
class HeldOutSeason:
    season: str
    score: Score

    @property
    def trials(self) -> int:
        return len(self.score.gains)

    @property
    def error_ratio(self) -> Estimate:
        return holdout.error_ratio([np.array([self.score.by_site, self.score.plain])])

    @property
    def forecast_ratio(self) -> float:
        return holdout.error_ratio([np.array([self.score.by_domain, self.score.blanket])]).value

    @property
    def gain(self) -> Estimate:
        return holdout.mean_gain([self.score.gains])


@dataclass(frozen=True)
class HeldOutTest:
    placed_by: PlacedBy
    by_season: bool
    """Whole seasons were held out, and not farms."""
    seasons: Sequence[HeldOutSeason]

    @cached_property
    def score(self) -> Score:
        return Score.joined([each.score for each in self.seasons])

    @cached_property
    def error_ratio(self) -> Estimate:
        """Of the forecast for each site, to that of plain means."""
        return holdout.error_ratio([np.array([each.score.by_site, each.score.plain]) for each in self.seasons])

    @cached_property
    def forecast_ratio(self) -> Estimate:
        """Of the forecast for each domain, to that for all sites together."""
        return holdout.error_ratio([np.array([each.score.by_domain, each.score.blanket]) for each in self.seasons])

    @cached_property
    def gain(self) -> Estimate:
        return holdout.mean_gain([each.score.gains for each in self.seasons])

    @cached_property
    def support(self) -> Support:
        """Only confirming needs the interval over seasons. Over two it is so wide that it could never speak against."""
        chance = holdout.chance_of_benefit(self.score.gains)
        if self.gain.low > 0:
            return Support.CONFIRMED
        if chance < _CLEARLY_AGAINST:
            return Support.CONTRADICTED
        return Support.LIKELY if chance > _LIKELY else Support.UNCLEAR


def held_out_test(forecast: Forecast) -> HeldOutTest | None:
    """None if nothing can be tested. Groups that were found in some seasons can be tested only on the others."""
    across = forecast.across
    labels = [each.season for each in across.outcomes.seasons]
    records = list(dict.fromkeys(each.record for each in forecast.series))
    by_season = any(record.sites_recur for record in records)
    groups = across.zones
    is_open = np.ones(len(labels), bool)
    if (
        by_season
        and across.fixed
        and across.given
        and across.given.found_in
        and set(labels) - set(across.given.found_in)
    ):
        groups = across.fixed
        is_open = ~np.isin(labels, across.given.found_in)
    if not (by_season or groups or forecast.sites.is_described.any()):
        return None
    scores: dict[int, list[Score]] = {}
    for record in records:
        folds = _season_folds(record, is_open) if by_season else _farm_folds(record, forecast.study.options.seed)
        for of_fold in each_of(partial(_scores, forecast, record, groups), list(folds), "Holding trials out"):
            for season, score in of_fold.items():
                scores.setdefault(season, []).append(score)
    seasons = [HeldOutSeason(labels[season], Score.joined(scores[season])) for season in sorted(scores)]
    if sum(np.isfinite(each.score.gains).sum() for each in seasons) < _LEAST_TRIALS:
        return None
    usual = PlacedBy.RECORD if by_season else PlacedBy.ATTRIBUTES
    return HeldOutTest(PlacedBy.GROUPS if groups else usual, by_season, seasons)


def _season_folds(record: Record, is_open: Array) -> Iterator[Array]:
    seasons = np.unique(record.season[is_open[record.season]])[-MOST_SEASONS:]
    folds = len(seasons) if is_quick(record) else min(LARGE_FOLDS, len(seasons))
    return (np.isin(record.season, seasons[fold::folds]) for fold in range(folds))


def _farm_folds(record: Record, seed: int) -> Iterator[Array]:
    sites = np.random.default_rng(seed).permutation(np.unique(record.site))
    folds = (FARM_FOLDS if is_quick(record) else LARGE_FOLDS) * (len(sites) >= _LEAST_FARMS)
    return (np.isin(record.site, sites[fold::folds]) for fold in range(folds))


def _scores(forecast: Forecast, record: Record, groups: SiteDomains | None, is_held: Array) -> dict[int, Score]:
    """By season. Everything is fitted again without the held-out trials."""
    training = record.of_trials(~is_held)
    common = forecast.evidence.at_common_rates(training)
    if common.trials < 2 or common.df < 1:
        return {}
    model = forecast.fitted(training)
    layout = forecast.evidence.layout
    is_known = (common.uses >= min(forecast.evidence.least_trials(common.uses), common.uses.max()))[
        forecast.evidence.stand_in
    ]
    scores = {}
    for season in np.unique(record.season[is_held]).tolist():
        held = record.take((is_held & (record.season == season))[record.trial] & is_known[record.term])
        if layout and layout.is_dressing.any():  # Only the typical dressing is ever advised.
            held = layout.at_common_rates(held)
        if held.trials and len(options := forecast.menu(forecast.evidence.open_to_advice(np.unique(held.term))).terms):
            scores[season] = _score(forecast, model, record, held, options, groups)
    return scores


def _score(
    forecast: Forecast,
    model: Model | CurvedModel,
    whole: Record,
    held: Record,
    options: Array,
    groups: SiteDomains | None,
) -> Score:
    """The domains are drawn among all the sites, for the held-out trials' treatments, however small the benefit."""
    group = groups.of_rows(forecast.across.outcomes)[whole.unit] if groups else whole.zone
    _, first, place = np.unique(whole.site * (group.max() + 2) + group + 1, return_index=True, return_inverse=True)
    places = replace(forecast.sites.take(whole.site[first]), zone=whole.zone[first])
    terms = np.unique(held.term)
    at_places = model.gains(places, terms, np.zeros(held.terms))
    menu = forecast.menu(options)
    columns = np.searchsorted(terms, options)
    worth = menu.worth(at_places[:, columns], places.market)
    domains = group[first] if groups else fewest_recommendations(worth)
    rows = place[np.searchsorted(whole.unit, held.unit)]
    expected = at_places[rows]
    by_domain = group_means(at_places, domains)[rows]
    overall = at_places.mean(axis=0, keepdims=True)
    observed = held.table(terms)
    realised = menu.worth(observed[:, columns], places.market[rows])
    outcomes = [holdout.outcome(realised, each) for each in (group_means(worth, domains)[rows], worth.mean(axis=0))]
    plain = model.record.additive.effects[forecast.evidence.stand_in[terms]]
    return Score(
        differences=holdout.mean_squares(observed, held.relative),
        plain=holdout.mean_squares(observed - plain, held.relative),
        blanket=holdout.mean_squares(observed - overall, held.relative),
        by_domain=holdout.mean_squares(observed - by_domain, held.relative),
        by_site=holdout.mean_squares(observed - expected, held.relative),
        gains=outcomes[0] - outcomes[1],
    )
