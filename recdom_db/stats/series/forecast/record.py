"""A series of trials as the forecast takes it, with the plain estimates that come before the model."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import lsqr

from recdom_db.model.arrays import Array
from recdom_db.stats.series.comparable import recurring_share

_LEVEL_RANGE = (0.1, 4.0)
"""A trial's level is held within these shares of the mean, so that a failed crop cannot be scaled up without limit."""
_LEAST_RECURRING = 0.1
"""With a smaller share of the trials at sites that recur, how much of a site's difference returns cannot be seen."""


class Additive(NamedTuple):
    """value = the trial's level + the term's plain effect."""

    levels: Array
    effects: Array


@dataclass(frozen=True, eq=False)
class Record:
    """`trial`, `term`, `value` and `error` have an entry for each cell; the other arrays for each trial."""

    trial: Array
    term: Array
    value: Array
    error: Array
    """The variance of each value; all zero where it is not known."""
    unit: Array
    """The caller's number for the trial."""
    site: Array
    zone: Array
    """The user's group, or −1."""
    season: Array
    """In order of time, from 0."""
    terms: int
    relative: bool = True
    """Each trial has a level of its own. Effects and contrasts have none."""
    is_sample: bool = True
    """The terms are varieties, and so a sample of many."""

    @property
    def trials(self) -> int:
        return len(self.site)

    @cached_property
    def seasons(self) -> int:
        return len(np.unique(self.season))

    @cached_property
    def sizes(self) -> Array:
        """How many cells each trial has."""
        return np.bincount(self.trial, minlength=self.trials)

    @cached_property
    def uses(self) -> Array:
        """How many trials each term has."""
        return np.bincount(self.term, minlength=self.terms)

    @cached_property
    def seasons_sown(self) -> Array:
        """How many seasons each term has."""
        seasons = self.season.max(initial=0) + 1
        return np.bincount(np.unique(self.term * seasons + self.season[self.trial]) // seasons, minlength=self.terms)

    @property
    def pairs(self) -> int:
        """Of cells with the same term. The work of an exact fit grows with this."""
        return int(self.uses @ self.uses)

    @cached_property
    def sites_recur(self) -> bool:
        return recurring_share(self.site, self.season) >= _LEAST_RECURRING

    @property
    def has_errors(self) -> bool:
        return bool(self.error.any())

    @cached_property
    def first_seasons(self) -> Array:
        first = np.full(self.terms, self.season.max())
        np.minimum.at(first, self.term, self.season[self.trial])
        return first

    def by_trial(self, values: Array) -> Array:
        return np.asarray(np.bincount(self.trial, values, self.trials) / self.sizes)

    def by_term(self, values: Array) -> Array:
        return np.asarray(np.bincount(self.term, values, self.terms) / np.maximum(self.uses, 1))

    def take(self, is_kept: Array) -> "Record":
        """These cells. Trials that are left with nothing to compare go, and the others are numbered afresh."""
        sizes = np.bincount(self.trial[is_kept], minlength=self.trials)
        is_kept = is_kept & (sizes[self.trial] > self.relative)
        trials, trial = np.unique(self.trial[is_kept], return_inverse=True)
        return replace(
            self,
            trial=trial,
            term=self.term[is_kept],
            value=self.value[is_kept],
            error=self.error[is_kept],
            unit=self.unit[trials],
            site=self.site[trials],
            zone=self.zone[trials],
            season=self.season[trials],
        )

    def of_trials(self, is_kept: Array) -> "Record":
        return self.take(is_kept[self.trial])

    def table(self, terms: Array) -> Array:
        """Trials × these terms, with NaN for what was not sown."""
        column = np.full(self.terms, -1)
        column[terms] = np.arange(len(terms))
        is_wanted = column[self.term] >= 0
        table = np.full((self.trials, len(terms)), np.nan)
        table[self.trial[is_wanted], column[self.term[is_wanted]]] = self.value[is_wanted]
        return table

    def gains(self, term: int, checks: Array) -> Array:
        """In each trial, over the mean of the checks. NaN where one was not sown."""
        own = self.table(np.array([term]))[:, 0]
        return np.asarray(own - self.table(checks).mean(axis=1)) if self.relative else own

    def gains_over_mean(self, term: int, others: Array) -> Array:
        """Over the mean of the others, adjusted for those of them that a trial lacked."""
        own = self.table(np.array([term]))[:, 0]
        effects = self.additive.effects
        is_in = np.isin(self.term, others)
        if not self.relative or not is_in.any():
            return own + (np.nan if self.relative else 0)
        counts = np.bincount(self.trial, is_in)
        levels = np.bincount(self.trial, is_in * (self.value - effects[self.term])) / np.where(counts, counts, np.nan)
        return np.asarray(own - levels - effects[np.unique(self.term[is_in])].mean())

    def level_of(self, gains: Array, terms: Array, counts: Array | bool = True) -> float:
        """That which makes these terms' gains agree with their values here, over those of them that count."""
        return float(np.average(self.by_term(self.value)[terms] - gains, weights=self.uses[terms] * counts))

    def gain_errors(self, term: int, checks: Array) -> Array:
        """The error variances of the gains over the checks, or the trial's mean, as if its means were independent."""
        errors = replace(self, value=self.error)
        own = errors.table(np.array([term]))[:, 0]
        if len(checks):
            of_checks = errors.table(checks).mean(axis=1) / len(checks)
            return np.asarray(own * (1 - 2 * (term in checks) / len(checks)) + of_checks)
        return np.asarray(own * (1 - 2 / self.sizes) + self.by_trial(self.error) / self.sizes)

    @cached_property
    def additive(self) -> Additive:
        """By least squares."""
        if not self.relative:
            return Additive(np.zeros(self.trials), self.by_term(self.value))
        cells = np.arange(len(self.value))
        scales = 1 / np.sqrt(np.concatenate([self.sizes, np.maximum(self.uses, 1)]))
        columns = np.concatenate([self.trial, self.trials + self.term])
        design = csr_array((scales[columns], (np.tile(cells, 2), columns)), (len(cells), len(scales)))
        centred = self.value - self.by_trial(self.value)[self.trial]
        effects = (lsqr(design, centred, atol=1e-10, btol=1e-10, iter_lim=1000)[0] * scales)[self.trials :]
        effects = np.where(self.uses > 0, effects - effects[self.term].mean(), 0)
        return Additive(self.by_trial(self.value - effects[self.term]), effects)

    @property
    def plain_means(self) -> Array:
        """Of each term, adjusted for the trials that it was in. NaN for one that was in none."""
        if not self.trials:
            return np.full(self.terms, np.nan)
        return np.where(self.uses > 0, self.additive.levels.mean() + self.additive.effects, np.nan)

    @cached_property
    def has_scale(self) -> bool:
        """The trait counts from zero, as a yield does."""
        return bool(self.relative and (self.by_trial(self.value) >= 0).all() and self.additive.levels.mean() > 0)

    @cached_property
    def log_levels(self) -> Array:
        """log(level / mean level), or zeros for a trait with no scale."""
        levels = self.additive.levels
        if not self.has_scale:
            return np.zeros(self.trials)
        return np.asarray(np.log(np.clip(levels / levels.mean(), *_LEVEL_RANGE)))

    @cached_property
    def residuals(self) -> Array:
        levels, effects = self.additive
        return np.asarray(self.value - levels[self.trial] - effects[self.term])

    @property
    def df(self) -> int:
        """Of the residuals."""
        return int(len(self.value) - np.count_nonzero(self.uses) - self.relative * (self.trials - 1))

    @cached_property
    def interaction(self) -> float:
        """The mean square of the residuals, with error in it. It sets the scale of the priors."""
        found = (self.residuals**2).sum() / self.df if self.df > 0 else 0.0
        spread = np.mean(self.additive.effects[self.term] ** 2)
        return float(max(found, np.median(self.error), 1e-6 * spread) or 1.0)
