"""Holds out seasons in turn, and scores on each the domains and predictions that were made without it."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.profiles import Profiles
from recdom_db.model.progress import steps
from recdom_db.stats.cluster.key import make_key
from recdom_db.stats.series import holdout
from recdom_db.stats.series.holdout import Score
from recdom_db.stats.series.panel import Panel
from recdom_db.stats.series.prediction import Prediction, placement, predict

LEAST_SITES = 4
"""Two domains of two sites each are the least that could be found."""


class Domains(Protocol):
    @property
    def labels(self) -> Array: ...

    def of_rows(self, rows: Panel | Profiles) -> Array: ...


@dataclass(frozen=True)
class Training:
    """What the other seasons gave."""

    panel: Panel
    domains: Domains
    prediction: Prediction


class Placed(NamedTuple):
    profiles: Profiles
    """What is to be scored."""
    domains: Array


Place = Callable[[Profiles], Placed | None]
Placer = Callable[[Training], Place]
"""A way of giving a held-out season's trials their domains."""


def by_site(training: Training) -> Place:
    return lambda season: Placed(season, training.domains.of_rows(season))


def by_attributes(attributes: Array, seed: int, training: Training) -> Place:
    """By a key that is made again without the held-out season, as for a new farm."""
    key = make_key(attributes, training.domains.labels, seed)
    if key is None or not key.useful:
        return lambda season: Placed(season, np.full(len(season), -1))
    of_rule = np.array([*(rule.domain for rule in key.rules), -1])
    return lambda season: Placed(season, of_rule[key.place(attributes[season.sites])])


def by_halves(halves: Mapping[str, tuple[Profiles, Profiles]], training: Training) -> Place:
    """Each trial is placed by the first half of its plots, and scored on the second."""
    own = training.domains.of_rows(training.panel)
    sizes = np.bincount(own[own >= 0])
    shares = sizes / sizes.sum() if len(sizes) == len(training.prediction.means) else np.ones(1)

    def place(season: Profiles) -> Placed | None:
        if season.season not in halves or len(halves[season.season][1]) < 2:
            return None
        first, second = halves[season.season]
        columns = training.panel.columns_of(first)
        known = columns >= 0
        chances = [
            placement(training.prediction, row[known], columns[known], first.relative, shares) for row in first.values
        ]
        scored = second.keep_terms(np.flatnonzero(training.panel.columns_of(second) >= 0))
        return Placed(scored, np.argmax(chances, axis=1))

    return place


def cross_validate(
    outcomes: Panel,
    scored: Collection[str],
    domains_without: Callable[[list[str]], Domains],
    placer: Placer,
    signs: Array,
) -> dict[str, Score]:
    """The score of each of these seasons that has one, in order of time. `signs` is as `holdout.score` takes it."""
    scores = {}
    for fold in steps(holdout.folds(len(outcomes.seasons)), "Holding out seasons"):
        held_out = [outcomes.seasons[index] for index in fold]
        wanted = [season for season in held_out if season.season in scored and len(season) >= 2]
        panel = outcomes.without(fold)
        if not wanted or len(np.unique(panel.sites)) < LEAST_SITES or not panel.shows_interaction:
            continue
        domains = domains_without([season.season for season in held_out])
        own = domains.of_rows(panel)
        is_split = len(np.unique(own[own >= 0])) > 1
        blanket = predict(panel, np.zeros(len(panel.units), int))
        by_domain = predict(panel, own) if is_split else blanket
        place = placer(Training(panel, domains, by_domain))
        for placed in filter(None, map(place, wanted)):
            columns = outcomes.columns_of(placed.profiles)
            where = np.where(is_split & (placed.domains < len(by_domain.means)), placed.domains, -1)
            score = holdout.score(placed.profiles, columns, where, by_domain, blanket, signs[columns])
            scores[placed.profiles.season] = score
    return {season.season: scores[season.season] for season in outcomes.seasons if season.season in scores}
