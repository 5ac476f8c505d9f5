"""Every season's profiles as one long table, on one scale."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.labels import natural_order
from recdom_db.model.profiles import Profiles
from recdom_db.stats.distance.additive import mean_of_present, two_way
from recdom_db.stats.series.comparable import recurring_share


class SeasonMeans(NamedTuple):
    """Seasons × terms."""

    means: Array
    trials: Array
    """How many are behind each mean."""


@dataclass(frozen=True)
class Panel:
    """The seasons' trials in one run of rows. `row`, `term` and the other long arrays have an entry for each value."""

    seasons: tuple[Profiles, ...]
    terms: tuple[str, ...]

    @classmethod
    def of(cls, seasons: Sequence[Profiles]) -> "Panel":
        terms = dict.fromkeys(term for season in seasons for term in season.terms)
        return cls(tuple(seasons), tuple(natural_order(terms) if seasons[0].relative else terms))

    def take(self, rows: Array) -> "Panel":
        is_kept = np.isin(np.arange(len(self.units)), rows)
        seasons = (each.take(is_kept[self.season_of_row == at]) for at, each in enumerate(self.seasons))
        return replace(self, seasons=tuple(each.trimmed() for each in seasons if len(each)))

    @property
    def relative(self) -> bool:
        return self.seasons[0].relative

    @cached_property
    def _position(self) -> dict[str, int]:
        return {term: index for index, term in enumerate(self.terms)}

    def columns_of(self, profiles: Profiles) -> Array:
        """Where these profiles' terms are among all; −1 for one that the panel lacks."""
        return np.array([self._position.get(term, -1) for term in profiles.terms])

    @cached_property
    def columns(self) -> list[Array]:
        return [self.columns_of(season) for season in self.seasons]

    @cached_property
    def season_of_row(self) -> Array:
        return np.repeat(np.arange(len(self.seasons)), [len(season) for season in self.seasons])

    @cached_property
    def units(self) -> Array:
        return np.concatenate([season.units for season in self.seasons])

    @cached_property
    def sites(self) -> Array:
        return np.concatenate([season.sites for season in self.seasons])

    @cached_property
    def row(self) -> Array:
        return np.repeat(
            np.arange(len(self.units)), np.concatenate([season.present.sum(axis=1) for season in self.seasons])
        )

    @cached_property
    def term(self) -> Array:
        return np.concatenate(
            [own[np.nonzero(each.present)[1]] for each, own in zip(self.seasons, self.columns, strict=True)]
        )

    @cached_property
    def season_means(self) -> SeasonMeans:
        means = np.full((len(self.seasons), len(self.terms)), np.nan)
        trials = np.zeros(means.shape)
        for index, (season, columns) in enumerate(zip(self.seasons, self.columns, strict=True)):
            means[index, columns] = mean_of_present(season.values)
            trials[index, columns] = season.present.sum(axis=0)
        return SeasonMeans(means, trials)

    @cached_property
    def value(self) -> Array:
        """Responses are measured from each season's own treatments, so seasons are aligned on those that they share."""
        offsets = two_way(*self.season_means)[0] if self.relative else np.zeros(len(self.seasons))
        return np.concatenate(
            [each.values[each.present] - offset for each, offset in zip(self.seasons, offsets, strict=True)]
        )

    @cached_property
    def yields(self) -> Array:
        """Each value with its trial's own level."""
        if not self.relative:
            return self.value
        levels = np.concatenate([each.level for each in self.seasons if each.level is not None])
        return np.asarray(self.value + (levels - np.bincount(self.row, self.value) / np.bincount(self.row))[self.row])

    @cached_property
    def interaction(self) -> Array:
        """Each value less its term's mean in that season, scaled for the mean having been taken from few trials."""
        season_of_value = self.season_of_row[self.row]
        means = self.season_means.means[season_of_value, self.term]
        counts = self.season_means.trials[season_of_value, self.term]
        own = np.concatenate([season.values[season.present] for season in self.seasons])
        return np.asarray((own - means) * np.sqrt(counts / np.where(counts > 1, counts - 1, np.nan)))

    @cached_property
    def shows_interaction(self) -> bool:
        """Some term differs between two trials by more than rounding. Otherwise no variance can be estimated."""
        means = np.bincount(self.term, self.value) / np.maximum(np.bincount(self.term), 1)
        return bool(np.abs(self.value - means[self.term]).max() > 1e-9 * np.abs(self.value).max())

    @cached_property
    def error(self) -> Array:
        """The error variance of each value, or NaN."""
        return np.concatenate([season.variances[season.present] for season in self.seasons])

    @cached_property
    def centring(self) -> float:
        """By how much taking out each trial's level has shrunk the variances."""
        return 1 - len(self.units) / len(self.row) if self.relative else 1.0

    def recurring(self) -> float:
        return recurring_share(self.sites, self.season_of_row)
