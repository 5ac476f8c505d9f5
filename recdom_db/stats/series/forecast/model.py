"""Gains on the scale of the yield.

A site's usual yield is forecast first, by the same model with one term: the log of each trial's level. That sets the
site's s, for a new farm too.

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
from recdom_db.stats.series.forecast.fitting import fit_exactly, has_room_for_responses, is_exact
from recdom_db.stats.series.forecast.likeness import LASTING, Way
from recdom_db.stats.series.forecast.places import Places
from recdom_db.stats.series.forecast.pooling import Pooled, fit_pooled
from recdom_db.stats.series.forecast.posterior import Posterior
from recdom_db.stats.series.forecast.record import Record
from recdom_db.stats.series.forecast.responses import Responses, leading_responses

_USUAL_POWER = 0.5
"""Stands for γ in what is worked out before it."""
_ONLY_TERM = np.zeros(1, int)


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

    @property
    def critical(self) -> float:
        """Half the width of an interval, in standard errors."""
        return t_critical(max(self.record.df, 1))

    def gains(self, places: Places, terms: Array, baseline: Array) -> Array:
        """Over Σ baseline_j u_j, as places × terms."""
        gains = np.empty((len(places), len(terms)))
        for model, rows in self._serving(places):
            own = model._in_the_season_to_come(places.take(rows))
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
            (self._without_kinds if new else self, np.flatnonzero(is_new == new)) for new in np.unique(is_new).tolist()
        ]

    @cached_property
    def _without_kinds(self) -> "Model":
        return replace(self, kinds=np.full(len(self.kinds), -1))

    def _at_each(self, places: Places, terms: Array, baseline: Array) -> Gains:
        places = self._in_the_season_to_come(places)
        gains = [self._gains(fit, places, terms, baseline) for fit in self._fits]
        within = [
            fit.variances(places, terms, baseline) * self._scales(fit, places)[:, None] ** 2 for fit in self._fits
        ]
        return self._combined(gains, within, self._level_variances(places)[:, None])

    def mean_gains(self, places: Places, terms: Array, baseline: Array) -> Gains:
        """Over these places together."""
        places = self._in_the_season_to_come(places)
        gains = [self._gains(fit, places, terms, baseline).mean(axis=0) for fit in self._fits]
        within = [
            fit.variances_of_mean(places, self._scales(fit, places) / len(places), terms, baseline)
            for fit in self._fits
        ]
        return self._combined(gains, within, self._mean_level_variance(places))

    def _combined(self, gains: list[Array], variances: list[Array], level_variance: Array | float) -> Gains:
        """The variance is that within each fit, that between the fits, and that of the site's scale."""
        mean = self._averaged(gains)
        between = self._averaged([(each - mean) ** 2 for each in gains])
        of_scale = _power(self._fits[0]) ** 2 * level_variance * mean**2
        return Gains(mean, self._averaged(variances) + between + of_scale)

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
        trials = self._with_levels(self._trials)
        departures = record.log_levels - self._level_spread * trials.usual_level
        # Centred as the trials count in a mean yield, so that a forecast for an average season is of that mean.
        departures -= np.average(departures, weights=np.exp(_USUAL_POWER * record.log_levels))
        trials = replace(trials, trial_level=departures / self._level_spread)
        fits = [_fit(record, replace(trials, kind=self.kinds[record.site]), self.seed)]
        if len(self._responses.variances):
            fits.append(fit_exactly(record, trials, self._responses, self.seed))
        return fits

    @cached_property
    def _responses(self) -> Responses:
        if not has_room_for_responses(self.record):
            return Responses.none(self.record)
        return leading_responses(self.record, np.exp(_USUAL_POWER * self.record.log_levels))

    @cached_property
    def _trials(self) -> Places:
        record = self.record
        return replace(self.sites.take(record.site), site=record.site, zone=record.zone, season=record.season)

    def _in_the_season_to_come(self, places: Places) -> Places:
        kinds = np.append(self.kinds, -1)[places.site]
        return self._with_levels(replace(places, kind=kinds, season=np.full(len(places), self.record.season.max() + 1)))

    def _gains(self, fit: Posterior | Pooled, places: Places, terms: Array, baseline: Array) -> Array:
        weighed = np.flatnonzero(baseline)
        means = fit.means(places, np.concatenate([terms, weighed]))
        gains = means[:, : len(terms)] - (means[:, len(terms) :] @ baseline[weighed])[:, None]
        return np.asarray(gains * self._scales(fit, places)[:, None])

    # The sites' usual yields

    @cached_property
    def _levels(self) -> Posterior | Pooled | None:
        record = self.record
        if not np.ptp(record.log_levels) > 1e-9:
            return None
        levels = replace(
            record,
            trial=np.arange(record.trials),
            term=np.zeros(record.trials, int),
            value=record.log_levels,
            error=np.zeros(record.trials),
            terms=1,
            relative=False,
            is_sample=False,
        )
        return _fit(levels, self._trials, self.seed)

    @cached_property
    def _level_spread(self) -> float:
        return float(self.record.log_levels.std()) if self._levels else 1.0

    def _log_levels(self, places: Places) -> Array:
        if self._levels is None:
            return np.zeros(len(places))
        to_come = replace(places, season=np.full(len(places), self.record.season.max() + 1))
        return np.asarray(self._levels.means(to_come, _ONLY_TERM)[:, 0])

    def _level_variances(self, places: Places) -> Array:
        if self._levels is None:
            return np.zeros(len(places))
        return np.asarray(self._levels.variances(places, _ONLY_TERM, np.zeros(1))[:, 0])

    def _mean_level_variance(self, places: Places) -> float:
        if self._levels is None:
            return 0.0
        shares = np.full(len(places), 1 / len(places))
        return float(self._levels.variances_of_mean(places, shares, _ONLY_TERM, np.zeros(1))[0])

    @cached_property
    def _trial_log_levels(self) -> Array:
        """The usual one at each trial's site."""
        return self._log_levels(self._trials)

    def _with_levels(self, places: Places) -> Places:
        """Where sites do not recur, a site's own yield may be only weather, and says nothing of its kind."""
        logs = self._log_levels(places if self.record.sites_recur else places.without_record())
        return replace(places, usual_level=(logs - self._trial_log_levels.mean()) / self._level_spread)

    def _scales(self, fit: Posterior | Pooled, places: Places) -> Array:
        """s at the usual level, raised so that its mean over the trials' sites is that over the trials themselves."""
        power = _power(fit)
        raised = np.exp(power * self.record.log_levels).mean() / np.exp(power * self._trial_log_levels).mean()
        return np.asarray(raised * np.exp(power * self._log_levels(places)))


def _fit(record: Record, trials: Places, seed: int) -> Posterior | Pooled:
    if is_exact(record):
        return fit_exactly(record, trials, Responses.none(record), seed)
    return fit_pooled(record, trials, seed)


def _of_trials(fit: Posterior | Pooled) -> Posterior:
    return fit.sample if isinstance(fit, Pooled) else fit


def _power(fit: Posterior | Pooled) -> float:
    return float(_of_trials(fit).solution.weights.power)
