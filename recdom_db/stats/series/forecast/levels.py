"""Each site's usual yield, forecast by the same model with one term: the log of each trial's level."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.stats.series.forecast.places import Places
from recdom_db.stats.series.forecast.pooling import Pooled, fit_any_size
from recdom_db.stats.series.forecast.posterior import Posterior
from recdom_db.stats.series.forecast.record import Record

USUAL_POWER = 0.5
"""Stands for γ in what is worked out before it."""
_ONLY_TERM = np.zeros(1, int)
_NO_BASELINE = np.zeros(1)


@dataclass(frozen=True)
class UsualLevels:
    record: Record
    trials: Places
    seed: int

    def scales(self, places: Places, power: float) -> Array:
        """s at the usual level, raised so that its mean over the trials' sites is that over the trials themselves."""
        raised = np.exp(power * self.record.log_levels).mean() / np.exp(power * self._at_trials).mean()
        return np.asarray(raised * np.exp(power * self._logs(places)))

    def variances(self, places: Places) -> Array:
        """Of the logs."""
        return self._fit.variances(places, _ONLY_TERM, _NO_BASELINE)[:, 0] if self._fit else np.zeros(len(places))

    def variance_of_mean(self, places: Places) -> float:
        shares = np.full(len(places), 1 / len(places))
        return float(self._fit.variances_of_mean(places, shares, _ONLY_TERM, _NO_BASELINE)[0]) if self._fit else 0.0

    def described(self, places: Places) -> Places:
        """With `usual_level`. Where sites do not recur, their own yields may be only weather, and are not used."""
        logs = self._logs(places if self.record.sites_recur else places.without_record())
        return replace(places, usual_level=(logs - self._at_trials.mean()) / self.spread)

    def described_trials(self) -> Places:
        """With their `trial_level` too."""
        logs = self.record.log_levels
        trials = self.described(self.trials)
        departures = logs / self.spread - trials.usual_level
        # Centred as the trials count in a mean yield, so that a forecast for an average season is of that mean.
        return replace(trials, trial_level=departures - np.average(departures, weights=np.exp(USUAL_POWER * logs)))

    @cached_property
    def _fit(self) -> Posterior | Pooled | None:
        """None if the levels are all alike, or the trait has no scale."""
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
        return fit_any_size(levels, self.trials, self.seed)

    @cached_property
    def spread(self) -> float:
        """The unit of `usual_level` and `trial_level`, in log level."""
        return float(self.record.log_levels.std()) if self._fit else 1.0

    @cached_property
    def _at_trials(self) -> Array:
        return self._logs(self.trials)

    def _logs(self, places: Places) -> Array:
        to_come = replace(places, season=np.full(len(places), self.record.season.max() + 1))
        return self._fit.means(to_come, _ONLY_TERM)[:, 0] if self._fit else np.zeros(len(places))
