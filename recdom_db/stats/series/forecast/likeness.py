"""The ways in which two trials can be alike, and what each is expected to explain before the data are seen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist, pdist

from recdom_db.model.arrays import Array
from recdom_db.stats.series.forecast.places import Places
from recdom_db.stats.series.forecast.record import Record

REPEATING_SHARE = 0.3
"""Where no site recurs, the share of a site's difference from the others that is taken to return. It was 13% to 45% in
real series."""
SEASON_SHARE = 0.4
"""With one season, the variance of season × treatment is taken to be this share of that of site × treatment."""
_ERROR_FREE_SHARE = 0.5
"""Where no error is known, the share of the interaction that is taken not to be error."""
_LEAST_SEASONS_FOR_DRIFT = 5
_DRIFT_SEASONS = 4.0
"""The likeness of two seasons falls to 1/e when they are so far apart."""
_MOST_ATTRIBUTE_WEIGHTS = 24
"""Each weight needs a matrix of its own, so more attributes than this share them."""
_LEAST_LOCATED = 5
_MOST_FOR_DISTANCES = 500


class Way(Enum):
    CONSTANT = auto()
    SITE = auto()
    DISTANCE = auto()
    ATTRIBUTE = auto()
    USUAL_LEVEL = auto()
    ZONE = auto()
    KIND = auto()
    DRIFT = auto()
    SEASON = auto()
    SEASON_NEARBY = auto()
    SEASON_ZONE = auto()
    SEASON_KIND = auto()
    TRIAL_LEVEL = auto()
    TRIAL = auto()


LASTING = {Way.CONSTANT, Way.SITE, Way.DISTANCE, Way.ATTRIBUTE, Way.USUAL_LEVEL, Way.ZONE, Way.KIND, Way.DRIFT}


class Prior(NamedTuple):
    """Log-normal, for a weight as a share of the interaction."""

    median: float
    sd: float


PRIORS = {
    Way.CONSTANT: Prior(0.1, 2.0),
    Way.SITE: Prior(0.08, 1.5),
    Way.DISTANCE: Prior(0.02, 2.0),
    Way.ATTRIBUTE: Prior(0.003, 2.0),
    Way.USUAL_LEVEL: Prior(0.005, 2.0),
    Way.ZONE: Prior(0.05, 2.0),
    Way.KIND: Prior(0.02, 2.0),
    Way.DRIFT: Prior(0.03, 2.0),
    Way.SEASON: Prior(0.15, 1.0),
    Way.SEASON_NEARBY: Prior(0.05, 2.0),
    Way.SEASON_ZONE: Prior(0.05, 2.0),
    Way.SEASON_KIND: Prior(0.02, 2.0),
    Way.TRIAL_LEVEL: Prior(0.03, 2.0),
    Way.TRIAL: Prior(0.4, 1.5),
}
SHARED_SITE_PRIOR = Prior(0.01, 2.5)
"""For what moves as one: a response, a yield level, or practices and rates. A run of good weather at a site looks like
a lasting difference in all of it at once, so more evidence is asked than of many varieties."""


@dataclass(frozen=True)
class Likeness:
    way: Way
    fraction: float = 1.0
    attribute: int = 0
    reach: float = 1.0
    """For a distance, in km."""

    def between(self, a: Places, b: Places) -> Array:
        """K, for every one of a with every one of b."""
        return self.fraction * self._between(a, b)

    def _between(self, a: Places, b: Places) -> Array:
        match self.way:
            case Way.CONSTANT:
                return np.ones((len(a), len(b)))
            case Way.SITE:
                return np.asarray(_same(a.site, b.site) * b.site_weight)
            case Way.DISTANCE:
                return _nearness(a, b, self.reach)
            case Way.ATTRIBUTE:
                return np.asarray(a.features[:, self.attribute] @ b.features[:, self.attribute].T)
            case Way.USUAL_LEVEL:
                return np.outer(a.usual_level, b.usual_level)
            case Way.ZONE:
                return _same(a.zone, b.zone)
            case Way.KIND:
                return _same(a.kind, b.kind)
            case Way.DRIFT:
                return drift_likeness(a.season[:, None] - b.season)
            case Way.SEASON:
                return _same(a.season, b.season)
            case Way.SEASON_NEARBY:
                return np.asarray(_same(a.season, b.season) * _nearness(a, b, self.reach))
            case Way.SEASON_ZONE:
                return np.asarray(_same(a.season, b.season) * _same(a.zone, b.zone))
            case Way.SEASON_KIND:
                return np.asarray(_same(a.season, b.season) * _same(a.kind, b.kind))
            case Way.TRIAL_LEVEL:
                return np.outer(a.trial_level, b.trial_level)
            case Way.TRIAL:
                return np.diag(a.trial_weight)

    def own(self, places: Places) -> Array:
        """K of each with itself. What is not known of a site still varies, by the usual amount."""
        if self.way is Way.ATTRIBUTE:
            squares = (places.features[:, self.attribute] ** 2).sum(axis=1)
            return np.asarray(self.fraction * np.where(squares > 0, squares, 1))
        if self.way is Way.USUAL_LEVEL:
            return np.asarray(self.fraction * places.usual_level**2)
        return np.asarray(self.fraction * (places.site_weight if self.way is Way.SITE else np.ones(len(places))))


def drift_likeness(seasons_apart: Array) -> Array:
    return np.asarray(np.exp(-np.abs(seasons_apart) / _DRIFT_SEASONS))


def _same(a: Array, b: Array) -> Array:
    return np.asarray((a[:, None] == b) & (b >= 0), float)


def _nearness(a: Places, b: Places, reach: float) -> Array:
    """Matérn's, of smoothness 3/2."""
    apart = np.sqrt(3) * cdist(a.position, b.position) / reach
    return np.asarray(np.nan_to_num((1 + apart) * np.exp(-apart)))


@dataclass(frozen=True)
class Component:
    """Likenesses that share one weight. There are several where the data could not tell them apart."""

    parts: tuple[Likeness, ...]
    prior: Prior

    @classmethod
    def of(cls, way: Way, reach: float = 1.0) -> "Component":
        return cls((Likeness(way, reach=reach),), PRIORS[way])

    @property
    def lasting(self) -> list[Likeness]:
        return [part for part in self.parts if part.way in LASTING]

    def has(self, *ways: Way) -> bool:
        return any(part.way in ways for part in self.parts)

    def among(self, trials: Places) -> Array:
        return np.asarray(sum(part.between(trials, trials) for part in self.parts))


def site_component(components: Sequence[Component]) -> int:
    return [component.has(Way.SITE) for component in components].index(True)


def components_for(record: Record, trials: Places, has_responses: bool = False) -> list[Component]:
    """Those that these trials could show. The trial's own comes first."""
    seasons = record.seasons
    found = _of_the_site(record)
    if trials.trial_level.any():
        found += [Component.of(Way.TRIAL_LEVEL), Component.of(Way.USUAL_LEVEL)]
    if has_responses:
        # A response can have a mean of its own. Without this, it could only pass for one by way of the seasons.
        found.append(Component.of(Way.CONSTANT))
    found += _of_the_attributes(trials)
    zones = len(np.unique(trials.zone[trials.zone >= 0]))
    if zones == seasons > 1 and len(np.unique(trials.zone * (trials.season.max() + 1) + trials.season)) == seasons:
        # The user's groups are the seasons themselves, so what sets a season apart is wanted, and is no weather.
        return [*found, Component.of(Way.ZONE)]
    if zones > 1:
        found += _of_a_region(Way.ZONE, Way.SEASON_ZONE, seasons)
    if len(np.unique(trials.kind[trials.kind >= 0])) > 1:
        found += _of_a_region(Way.KIND, Way.SEASON_KIND, seasons)
    found += _of_the_distance(trials, seasons)
    if seasons > 1:
        found.append(Component.of(Way.SEASON))
    if seasons >= _LEAST_SEASONS_FOR_DRIFT:
        found.append(Component.of(Way.DRIFT))
    return found


def _of_the_site(record: Record) -> list[Component]:
    """Where no site recurs, the site cannot be told from the trial, so they share one weight in a set proportion."""
    if record.sites_recur:
        site = Component.of(Way.SITE)
        return [Component.of(Way.TRIAL), site if record.is_sample else replace(site, prior=SHARED_SITE_PRIOR)]
    # A trial's level is measured almost without error.
    real = 1.0 if record.has_errors or record.terms == 1 else _ERROR_FREE_SHARE
    parts = [Likeness(Way.TRIAL, 1 - real * REPEATING_SHARE), Likeness(Way.SITE, real * REPEATING_SHARE)]
    if record.seasons == 1:
        parts.append(Likeness(Way.SEASON, real * SEASON_SHARE))
    return [Component(tuple(parts), PRIORS[Way.TRIAL])]


def _of_the_attributes(trials: Places) -> list[Component]:
    attributes = np.flatnonzero(trials.features.any(axis=(0, 2))).tolist()
    sets = (
        attributes[first::_MOST_ATTRIBUTE_WEIGHTS] for first in range(min(len(attributes), _MOST_ATTRIBUTE_WEIGHTS))
    )
    return [
        Component(tuple(Likeness(Way.ATTRIBUTE, attribute=at) for at in each), PRIORS[Way.ATTRIBUTE]) for each in sets
    ]


def _of_the_distance(trials: Places, seasons: int) -> Sequence[Component]:
    located = np.unique(trials.position[np.isfinite(trials.position).all(axis=1)], axis=0)
    if len(located) < _LEAST_LOCATED:
        return []
    typical = float(np.median(pdist(located[:: -(-len(located) // _MOST_FOR_DISTANCES)])))
    return [
        each
        for reach in (typical / 4, typical)
        for each in _of_a_region(Way.DISTANCE, Way.SEASON_NEARBY, seasons, reach)
    ]


def _of_a_region(lasting: Way, passing: Way, seasons: int, reach: float = 1.0) -> list[Component]:
    """In one season a region's weather cannot be told from its soils and climate, so each is given half."""
    if seasons > 1:
        return [Component.of(lasting, reach=reach), Component.of(passing, reach=reach)]
    return [Component((Likeness(lasting, 0.5, reach=reach), Likeness(passing, 0.5, reach=reach)), PRIORS[lasting])]
