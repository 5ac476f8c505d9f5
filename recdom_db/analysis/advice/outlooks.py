"""What one domain can expect of every treatment."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recdom_db.analysis.advice.domains import Domain
from recdom_db.analysis.advice.forecast import Forecast
from recdom_db.analysis.advice.markets import Market
from recdom_db.analysis.advice.menus import Menu
from recdom_db.model.arrays import Array
from recdom_db.model.estimate import Estimate
from recdom_db.stats.series.curves.model import CurvedModel
from recdom_db.stats.series.forecast.model import Gains, Model
from recdom_db.stats.series.forecast.record import Record


@dataclass(frozen=True)
class Outlook:
    """The arrays have an entry for each of the series' terms."""

    forecast: Forecast
    domain: Domain

    @property
    def _model(self) -> Model | CurvedModel:
        return self.forecast.model(self.domain.series)

    @cached_property
    def record(self) -> Record:
        return self.domain.series.record.of_trials(self.domain.trials)

    @cached_property
    def menu(self) -> Menu:
        return self.forecast.menu(self.domain.series.eligible)

    @property
    def term(self) -> int:
        """The treatment advised."""
        return int(self.menu.terms[self.domain.option])

    @cached_property
    def market(self) -> Market | None:
        return self.forecast.markets.typical(self.domain.places.market) if self.forecast.markets else None

    @cached_property
    def worth(self) -> Array:
        """Of each option."""
        return self.menu.mean_worth(self.gains.values[self.columns(self.menu.terms)], self.domain.places.market)

    def columns(self, terms: Array) -> Array:
        return np.asarray(np.searchsorted(self.domain.series.terms, terms))

    @cached_property
    def gains(self) -> Gains:
        series = self.domain.series
        return self._model.mean_gains(self.domain.places, series.terms, series.baseline)

    @cached_property
    def margins(self) -> Array:
        return np.asarray(self._model.critical * np.sqrt(self.gains.variances))

    @cached_property
    def trials(self) -> Array:
        return np.asarray(self.record.uses[self.domain.series.terms])

    @cached_property
    def observed(self) -> Array:
        """The plain gains in the domain's own trials."""
        return np.asarray(self.domain.series.plain_gains(self.record)[self.domain.series.terms])

    @cached_property
    def yields(self) -> Array:
        """The gains, at the level that makes them agree with the domain's own trials."""
        series = self.domain.series
        record = self.record if self.trials.any() else series.record
        return np.asarray(self.gains.values + record.level_of(self.gains.values, series.terms))

    @cached_property
    def advised(self) -> Estimate:
        """The gain from the domain's option."""
        columns = self.columns(self.menu.terms)
        values, variances = (each[None, columns] for each in self.gains)
        (gain,), (variance,) = self.menu.of_chosen(np.array([self.domain.option]), values, variances)
        margin = self._model.critical * np.sqrt(variance)
        return Estimate(gain, gain - margin, gain + margin)

    @property
    def highest(self) -> int:
        """The option that does best, whatever it costs."""
        return int((self.menu.sign * self.gains.values[self.columns(self.menu.terms)]).argmax())

    def beside(self, term: int, others: Array) -> Gains:
        """The others' gains over this term."""
        baseline = np.arange(self.domain.series.record.terms) == term
        return self._model.mean_gains(self.domain.places, others, baseline.astype(float))

    @cached_property
    def as_good(self) -> list[int]:
        """The options that cannot be told from the one advised, with costs counted; the closest first."""
        option = self.domain.option
        beside = self.beside(self.term, self.menu.terms)
        worth = self.menu.mean_worth(beside.values, self.domain.places.market)
        is_close = worth[option] - worth < self._model.critical * np.sqrt(beside.variances)
        is_close &= self.domain.choice.is_open
        return [at for at in np.argsort(-worth, kind="stable").tolist() if is_close[at] and at != option]

    @property
    def share_worse(self) -> float:
        """Of the domain's trials that had both, those in which the treatment advised lost to the baseline."""
        series = self.domain.series
        observed = self.menu.sign * series.trial_gains(series.record, self.term)[self.domain.trials]
        observed = observed[np.isfinite(observed)]
        return float((observed < 0).mean()) if len(observed) and series.baseline[self.term] < 1 else np.nan
