"""Gains on the scale of the yield.

The gains are the mean of two fits. One lets treatments share the leading responses, which is much the better for rates
and wherever sites lie along a gradient. The other has none, and has the kinds of site instead. On real variety trials
their mean foretold more than either.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.stats.inference import t_critical
from recdom_db.stats.series.forecast.fitting import fit_exactly, has_room_for_responses
from recdom_db.stats.series.forecast.levels import USUAL_POWER, UsualLevels
from recdom_db.stats.series.forecast.likeness import LASTING, Way
from recdom_db.stats.series.forecast.places import Places
from recdom_db.stats.series.forecast.pooling import Pooled, fit_any_size
from recdom_db.stats.series.forecast.posterior import Posterior
from recdom_db.stats.series.forecast.record import Record
from recdom_db.stats.series.forecast.responses import leading_responses, responses_of_rates

_MOSTLY_SOWN = 0.8
"""A rate with a smaller share of the trials may have had only some kinds of site."""


class Gains(NamedTuple):
    values: Array
    variances: Array


@dataclass(frozen=True)
class Model:
    """`sites` has a row for every site that `record.site` can name. A baseline is a weight on every term."""

    record: Record
    sites: Places
    kinds: Array
    """For each site, or −1."""
    seed: int
    are_rates: bool = False

    @property
    def critical(self) -> float:
        """Half the width of an interval, in standard errors."""
        return t_critical(max(self.record.df, 1))

    def gains(self, places: Places, terms: Array, baseline: Array) -> Array:
        """Over Σ baseline_j u_j, as places × terms."""
        gains = np.empty((len(places), len(terms)))
        for model, rows in self._serving(places):
            own = model.in_the_season_to_come(places.take(rows))
            gains[rows] = model._averaged([model._gains(fit, own, terms, baseline) for fit in model._fits])
        return gains

    def gains_and_variances(self, places: Places, terms: Array, baseline: Array) -> Gains:
        found = np.empty((2, len(places), len(terms)))
        for model, rows in self._serving(places):
            found[:, rows] = model._at_each(places.take(rows), terms, baseline)
        return Gains(*found)

    def _serving(self, places: Places) -> list[tuple["Model", Array]]:
        """The kinds take up what attributes would explain. A new farm has no kind, so its model is one without them."""
        is_new = ~np.isin(places.site, self.record.site) & places.is_described & (self.kinds.max() > 0)
        return [
            (self.without_kinds if new else self, np.flatnonzero(is_new == new)) for new in np.unique(is_new).tolist()
        ]

    @cached_property
    def without_kinds(self) -> "Model":
        return replace(self, kinds=np.full(len(self.kinds), -1)) if self.kinds.max() > 0 else self

    def _at_each(self, places: Places, terms: Array, baseline: Array) -> Gains:
        places = self.in_the_season_to_come(places)
        gains = [self._gains(fit, places, terms, baseline) for fit in self._fits]
        within = [
            fit.variances(places, terms, baseline) * self._scales(fit, places)[:, None] ** 2 for fit in self._fits
        ]
        if not (self.record.is_sample or self.are_rates):
            # A few practices that share one response say less of a site than the first fit takes them to, and the
            # site's kind was found from those same few values. So the doubt is that of the less sure fit.
            within = [np.max(within, axis=0)] * len(within)
        return self._combined(gains, within, self._levels.variances(places)[:, None], self._slopes(terms, baseline))

    def mean_gains(self, places: Places, terms: Array, baseline: Array) -> Gains:
        """Over these places together."""
        places = self.in_the_season_to_come(places)
        gains = [self._gains(fit, places, terms, baseline).mean(axis=0) for fit in self._fits]
        within = [
            fit.variances_of_mean(places, self._scales(fit, places) / len(places), terms, baseline)
            for fit in self._fits
        ]
        return self._combined(gains, within, self._levels.variance_of_mean(places), self._slopes(terms, baseline))

    def covariance_of_mean(self, places: Places, terms: Array) -> Array:
        """Of a few terms' gains over their own mean, made up as in `_combined`."""
        places = self.in_the_season_to_come(places)
        baseline = np.isin(np.arange(self.record.terms), terms) / len(terms)
        gains = [self._gains(fit, places, terms, baseline).mean(axis=0) for fit in self._fits]
        within = [fit.covariance_of_mean(places, self._scales(fit, places) / len(places), terms) for fit in self._fits]
        mean = self._averaged(gains)
        between = self._averaged([np.outer(each - mean, each - mean) for each in gains])
        with_level = _power(self._fits[0]) * mean + self._slopes(terms, baseline)
        of_level = self._levels.variance_of_mean(places) * np.outer(with_level, with_level)
        centring = np.eye(len(terms)) - 1 / len(terms)
        return np.asarray(centring @ self._averaged(within) @ centring + between + of_level)

    def _combined(
        self, gains: list[Array], variances: list[Array], level_variance: Array | float, slopes: Array
    ) -> Gains:
        """The variance is that within each fit, that between the fits, and that from the site's usual yield."""
        mean = self._averaged(gains)
        between = self._averaged([(each - mean) ** 2 for each in gains])
        of_level = level_variance * (_power(self._fits[0]) * mean + slopes) ** 2
        return Gains(mean, self._averaged(variances) + between + of_level)

    def _slopes(self, terms: Array, baseline: Array) -> Array:
        """How the gains move with the log of the yield, beyond what s does.

        A lone season may have been good or poor. Over several, that is part of the variance between seasons.
        """
        if self.record.seasons > 1:
            return np.zeros(len(terms))
        slopes = self.parts.level_slopes(np.arange(self.record.terms)) / self._levels.spread
        return np.asarray(slopes[terms] - baseline @ slopes)

    def _averaged(self, of_fits: list[Array]) -> Array:
        return np.asarray(np.average(of_fits, axis=0, weights=self._shares))

    @cached_property
    def _shares(self) -> list[float]:
        """Of the fits. The responses count for half, and fade where the kinds explain nearly all that lasts."""
        if len(self._fits) == 1:
            return [1.0]
        of_kinds = self.parts.spread(Way.KIND) / self.parts.spread(*LASTING)
        of_responses = (1 - of_kinds**2) / 2
        return [1 - of_responses, of_responses]

    @property
    def parts(self) -> Posterior:
        """The fit whose weights show how the interaction divides."""
        return _of_trials(self._fits[0])

    @cached_property
    def _fits(self) -> list[Posterior | Pooled]:
        record = self.record
        trials = self._levels.described_trials()
        with_kinds = replace(trials, kind=self.kinds[record.site])
        if not has_room_for_responses(record):
            return [fit_any_size(record, with_kinds, self.seed)]
        scales = np.exp(USUAL_POWER * record.log_levels)
        if self.are_rates and record.uses[record.uses > 0].min() < _MOSTLY_SOWN * record.trials:
            # Without the responses, a site would get the other sites' gain from any rate that it never had.
            return [fit_exactly(record, with_kinds, responses_of_rates(record, scales), self.seed)]
        responses = leading_responses(record, scales)
        if self.are_rates and not len(responses.variances):
            responses = responses_of_rates(record, scales)
        fits = [fit_any_size(record, with_kinds, self.seed)]
        return [*fits, fit_exactly(record, trials, responses, self.seed)] if len(responses.variances) else fits

    @cached_property
    def _levels(self) -> UsualLevels:
        record = self.record
        trials = replace(self.sites.take(record.site), site=record.site, zone=record.zone, season=record.season)
        return UsualLevels(record, trials, self.seed)

    def in_the_season_to_come(self, places: Places) -> Places:
        kinds = np.append(self.kinds, -1)[places.site]
        return self._levels.described(
            replace(places, kind=kinds, season=np.full(len(places), self.record.season.max() + 1))
        )

    def _gains(self, fit: Posterior | Pooled, places: Places, terms: Array, baseline: Array) -> Array:
        weighed = np.flatnonzero(baseline)
        means = fit.means(places, np.concatenate([terms, weighed]))
        gains = means[:, : len(terms)] - (means[:, len(terms) :] @ baseline[weighed])[:, None]
        return np.asarray(gains * self._scales(fit, places)[:, None])

    def _scales(self, fit: Posterior | Pooled, places: Places) -> Array:
        return self._levels.scales(places, _power(fit))


def _of_trials(fit: Posterior | Pooled) -> Posterior:
    return fit.sample if isinstance(fit, Pooled) else fit


def _power(fit: Posterior | Pooled) -> float:
    return float(_of_trials(fit).solution.weights.power)
