"""The same model in linear time, for very many trials.

Sites that are alike in all but their own record are pooled, and each pool's season is one trial of an exact fit. What
sets a site apart from its pool is then added, term by term:

    d = w Σ (r / v) / (1 + w Σ (1 / v)),        with variance w / (1 + w Σ (1 / v)),

where r is the site's residual from its pool in a trial, v the variance of what does not repeat, and w that between
sites.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from recdom_db.model.arrays import Array
from recdom_db.stats.series.forecast.fitting import (
    EXACT_PAIRS,
    EXACT_TRIALS,
    FEW_TERMS,
    fit_exactly,
    fit_sample,
    is_exact,
    solved,
)
from recdom_db.stats.series.forecast.likeness import Way, components_for
from recdom_db.stats.series.forecast.places import Places
from recdom_db.stats.series.forecast.posterior import Posterior
from recdom_db.stats.series.forecast.record import Record
from recdom_db.stats.series.forecast.reml import Priors
from recdom_db.stats.series.forecast.responses import Responses

_POOLED_TRIALS = 300
_MOST_POOLS = 128
_SWEEPS = 8


@dataclass(frozen=True)
class Pooled:
    """It answers as a Posterior does."""

    sample: Posterior
    """Of a sample of the trials themselves. It has γ, and the weights that a pool hides."""
    pools: Posterior
    pool_of_site: Array
    departures: csr_array
    """d, as sites × terms. The last row is for a new site."""
    trust: csr_array
    """The share of a site's variance that its record removes."""
    shape: Array | None
    """For few terms, how their residuals vary together, on a scale at which independent ones give the identity."""

    def means(self, places: Places, terms: Array) -> Array:
        return np.asarray(self.pools.means(self._in_pools(places), terms) + self._of(self.departures, places, terms))

    def variances(self, places: Places, terms: Array, baseline: Array) -> Array:
        of_pools = self.pools.variances(self._in_pools(places), terms, baseline)
        return np.asarray(of_pools + self._own_variances(places, terms, baseline))

    def variances_of_mean(self, places: Places, shares: Array, terms: Array, baseline: Array) -> Array:
        of_pools = self.pools.variances_of_mean(self._in_pools(places), shares, terms, baseline)
        return np.asarray(of_pools + shares**2 @ self._own_variances(places, terms, baseline))

    def covariance_of_mean(self, places: Places, shares: Array, terms: Array) -> Array:
        baselines = np.arange(self.departures.shape[1]) == terms[:, None]
        own = np.vstack([shares**2 @ self._own_variances(places, terms, each.astype(float)) for each in baselines])
        return np.asarray(self.pools.covariance_of_mean(self._in_pools(places), shares, terms) - own / 2)

    def _in_pools(self, places: Places) -> Places:
        return replace(places, site=self.pool_of_site[self._rows(places)])

    def _rows(self, places: Places) -> Array:
        return np.where(places.site < len(self.pool_of_site) - 1, places.site, -1) % len(self.pool_of_site)

    def _of(self, table: csr_array, places: Places, terms: Array) -> Array:
        return np.asarray(table[self._rows(places)][:, terms].toarray())

    def _own_variances(self, places: Places, terms: Array, baseline: Array) -> Array:
        """A site with no pool has all of its variance from the exact fit."""
        between = self.sample.weight_of(Way.SITE) * (self.pool_of_site[self._rows(places)] >= 0)[:, None]
        shares = baseline[baseline != 0]
        of_baseline = (1 - self._of(self.trust, places, np.flatnonzero(baseline))) @ shares**2
        own = (1 - self._of(self.trust, places, terms)) * (1 - 2 * baseline[terms])
        return np.asarray(between * (own + of_baseline[:, None]) * self._unevenness(terms, baseline))

    def _unevenness(self, terms: Array, baseline: Array) -> Array | float:
        """Practices that share a response differ far more from a control than from each other: c′Sc / c′c."""
        if self.shape is None or not baseline.any():
            return 1.0
        contrasts = np.eye(len(baseline))[terms] - baseline
        return np.asarray(
            np.vecdot(contrasts @ self.shape, contrasts) / np.maximum(np.vecdot(contrasts, contrasts), 1e-9)
        )


def fit_any_size(record: Record, trials: Places, seed: int) -> Posterior | Pooled:
    """Without responses."""
    if is_exact(record):
        return fit_exactly(record, trials, Responses.none(record), seed)
    return fit_pooled(record, trials, seed)


def fit_pooled(record: Record, trials: Places, seed: int) -> Pooled:
    if len(np.unique(trials.zone)) > _POOLED_TRIALS:  # So many groups can only be the means of their sites.
        trials = replace(trials, zone=np.full(len(trials), -1))
    components = components_for(record, trials)
    responses = Responses.none(record)
    priors = Priors.of(record, components, responses)
    sample = fit_sample(record, trials, components, priors, responses, seed)
    weights = sample.solution.weights
    scales = np.exp(weights.power * record.log_levels)[record.trial]
    passing = weights.error * record.error / scales**2 + sample.weight_of(Way.TRIAL)
    pool = _pools(trials, _number_of_pools(record))
    # Where groups force many pools, the earliest seasons count as one, so that the fit stays small.
    latest = np.unique(record.season)[-max(EXACT_TRIALS // (pool.max() + 1), 2) :]
    scaled = replace(record, value=record.value / scales, season=np.maximum(record.season, latest[0]))
    merged = _Merged(scaled, pool, passing)
    between = sample.weight_of(Way.SITE)
    pooled = merged.record(sample.weight_of(Way.TRIAL), between)
    held = priors.holding(weights, np.array([each.has(Way.TRIAL, Way.SITE) for each in components]))
    pools = solved(pooled, merged.places(trials), components, held, responses, seed)

    pool_of_site = np.full(record.site.max() + 2, -1)
    pool_of_site[record.site] = pool
    cells = (record.site[record.trial], record.term)
    # What the pools' fit foretells from a site's own attributes is no part of its departure.
    _, first, site = np.unique(record.site, return_index=True, return_inverse=True)
    foretold = pools.means(replace(trials.take(first), site=pool[first]), np.arange(record.terms))
    unexplained = scaled.value - foretold[site[record.trial], record.term]
    residuals = _Merged(replace(scaled, value=unexplained), pool, passing).residuals
    shape = (len(pool_of_site), record.terms)
    departures = csr_array((between * residuals / passing, cells), shape)
    trust = csr_array((between / passing, cells), shape)
    departures.data /= 1 + trust.data
    trust.data /= 1 + trust.data
    return Pooled(sample, pools, pool_of_site, departures, trust, _shape(replace(record, value=residuals)))


def _shape(residuals: Record) -> Array | None:
    if not residuals.relative or residuals.terms > FEW_TERMS or (residuals.sizes < residuals.terms).mean() > 0.5:
        return None
    table = np.nan_to_num(residuals.table(np.arange(residuals.terms)))
    table -= table.mean(axis=1, keepdims=True)
    return np.asarray(table.T @ table / max((table**2).sum(), 1e-300) * (residuals.terms - 1))


def _number_of_pools(record: Record) -> int:
    sown = np.unique(record.term * (record.season.max() + 1) + record.season[record.trial])
    seasons_of_term = np.bincount(sown // (record.season.max() + 1))
    by_pairs = np.sqrt(EXACT_PAIRS / (seasons_of_term @ seasons_of_term))
    return max(int(min(_POOLED_TRIALS / record.seasons, float(by_pairs), _MOST_POOLS)), 1)


def _pools(trials: Places, number: int) -> Array:
    """Within each zone and kind, the pool with most spread is halved on its widest axis, until there are so many."""
    position = np.nan_to_num(trials.position - np.nan_to_num(trials.position).mean(axis=0))
    axes = np.column_stack(
        [trials.features.reshape(len(trials), -1), 2 * position / (position.std() or 1), trials.usual_level]
    )
    strata = np.column_stack([trials.zone, trials.kind, np.isnan(trials.position[:, 0])])
    pool = np.unique(strata, axis=0, return_inverse=True)[1].ravel()
    members = [np.flatnonzero(pool == each) for each in range(pool.max() + 1)]
    spreads = [len(rows) * axes[rows].var(axis=0) for rows in members]
    while len(members) < number and max(each.max() for each in spreads) > 1e-9:
        widest = int(np.argmax([each.max() for each in spreads]))
        rows = members.pop(widest)
        values = axes[rows, spreads.pop(widest).argmax()]
        halves = [rows[values <= values.mean()], rows[values > values.mean()]]
        members += halves
        spreads += [len(half) * axes[half].var(axis=0) for half in halves]
    for label, rows in enumerate(members):
        pool[rows] = label
    return pool


class _Merged:
    """The trials of each pool and season as one: weighted means of their values, once their levels are out."""

    def __init__(self, scaled: Record, pool: Array, passing: Array) -> None:
        self.scaled = scaled
        self.pool = pool
        self.weights = 1 / passing
        _, self.first, self.merged = np.unique(scaled.season * (pool.max() + 1) + pool, True, True)
        self.cells, self.cell = np.unique(self.merged[scaled.trial] * scaled.terms + scaled.term, return_inverse=True)
        levels = np.zeros(len(scaled.value))
        for _ in range(_SWEEPS if scaled.relative else 0):
            levels = self._weighted(scaled.trial, scaled.value - self._weighted(self.cell, scaled.value - levels))
        self.means = self._weighted(self.cell, scaled.value - levels)
        self.residuals = scaled.value - levels - self.means

    def _weighted(self, group: Array, values: Array) -> Array:
        """Each value's group's mean."""
        return np.asarray((np.bincount(group, self.weights * values) / np.bincount(group, self.weights))[group])

    @property
    def _sites(self) -> Array:
        """How many are in each merged trial's pool."""
        pairs = np.unique(self.pool * (self.scaled.site.max() + 1) + self.scaled.site)
        return np.asarray(np.bincount(pairs // (self.scaled.site.max() + 1))[self.pool[self.first]])

    def record(self, between_trials: float, between_sites: float) -> Record:
        """A mean's error is all of its variance that the kernels of a pool do not have."""
        trial, term = np.divmod(self.cells, self.scaled.terms)
        error = 1 / np.bincount(self.cell, self.weights) - between_trials / np.bincount(self.merged)[trial]
        error += between_sites * np.maximum(1 / np.bincount(self.cell) - 1 / self._sites[trial], 0)
        value = np.zeros(len(self.cells))
        value[self.cell] = self.means
        # Levels are free, and a record with negative ones is not scaled again.
        value -= self.scaled.relative * (np.abs(value).max() + 1)
        return replace(
            self.scaled,
            trial=trial,
            term=term,
            value=value,
            error=np.maximum(error, 0),
            unit=np.arange(len(self.first)),
            site=self.pool[self.first],
            zone=self.scaled.zone[self.first],
            season=self.scaled.season[self.first],
        )

    def places(self, trials: Places) -> Places:
        sizes = np.bincount(self.merged)
        shares = csr_array((1 / sizes[self.merged], (self.merged, np.arange(len(trials)))))
        features = shares @ trials.features.reshape(len(trials), -1)
        return replace(
            trials.take(self.first),
            site=self.pool[self.first],
            season=self.scaled.season[self.first],
            features=features.reshape(len(sizes), *trials.features.shape[1:]),
            position=shares @ trials.position,
            usual_level=shares @ trials.usual_level,
            trial_level=shares @ trials.trial_level,
            site_weight=1 / self._sites,
            trial_weight=1 / sizes,
        )
