"""Where the treatments lie: on which surface, at what rates, and near which of a few common rates."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from recdom_db.model.arrays import Array
from recdom_db.stats.series.curves.shapes import MOST_INPUTS
from recdom_db.stats.series.forecast.record import Record

LEAST_RATES = 3
"""For a curve."""
_LEAST_COMMON = 6
_MOST_CANDIDATES = 50


@dataclass(frozen=True)
class Layout:
    """The arrays have an entry for each term. There is one surface for each combination of the other factors."""

    inputs: Array
    """Which of the factors that were offered have curves."""
    rates: Array
    """Terms × inputs."""
    surface: Array
    """−1 for a term that is on none."""
    stand_in: Array
    """The term at the nearest common rates. For one on no surface, it is itself."""
    has_line: Array
    """Surfaces × inputs: the input was varied by itself there."""

    def terms_on(self, surface: int) -> Array:
        return np.flatnonzero(self.surface == surface)

    def bounds(self, surface: int) -> tuple[Array, Array]:
        own = self.rates[self.surface == surface]
        return own.min(axis=0), own.max(axis=0)

    def scaled(self, surface: int, rates: Array) -> Array:
        """From 0 to 1 over the rates sown on it."""
        low, high = self.bounds(surface)
        return np.asarray((rates - low) / np.where(high > low, high - low, 1))

    @cached_property
    def moves_any(self) -> bool:
        return bool((self.stand_in != np.arange(len(self.stand_in))).any())

    def at_common_rates(self, record: Record, steps: Array | float = 0.0) -> Record:
        """Each value moved by its step to its term's stand-in. Those that meet in a trial are averaged."""
        if not self.moves_any:
            return record
        cells, cell = np.unique(record.trial * record.terms + self.stand_in[record.term], return_inverse=True)
        trial, term = np.divmod(cells, record.terms)
        counts = np.bincount(cell)
        value = np.bincount(cell, record.value + steps) / counts
        merged = replace(record, trial=trial, term=term, value=value, error=np.bincount(cell, record.error) / counts**2)
        return merged.take(np.ones(len(cells), bool))

    def shares(self, terms: Array, common: Array) -> Array:
        """Terms × common terms: weights that interpolate between them."""
        shares = (self.stand_in[terms, None] == common).astype(float)
        is_between = ~np.isin(terms, common) & (self.surface[terms] >= 0)
        for surface in np.unique(self.surface[terms[is_between]]).tolist():
            rows = is_between & (self.surface[terms] == surface)
            columns = self.surface[common] == surface
            known, wanted = (self.scaled(surface, self.rates[each]) for each in (common[columns], terms[rows]))
            if len(known):
                shares[np.ix_(rows, columns)] = interpolation(known, wanted)
        return np.asarray(shares)


def interpolation(known: Array, wanted: Array) -> Array:
    """Wanted points × known ones. With one input the weights are linear: they are kriging's, for a linear variogram."""
    system = np.block([[cdist(known, known), np.ones((len(known), 1))], [np.ones(len(known)), 0]])
    sides = np.vstack([cdist(known, wanted), np.ones(len(wanted))])
    weights = np.maximum(np.linalg.solve(system, sides)[:-1].T, 0)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def lay_out(record: Record, rates: Array, others: Array) -> Layout | None:
    """None if nothing has a curve.

    `rates` is terms × numeric factors, with NaN for a term that is to be on no curve. `others` numbers the
    combinations of all other factors. A numeric factor that is never varied by itself counts as one of those.
    """
    is_placed = np.isfinite(rates).all(axis=1) & (record.uses > 0)
    placed = record.take(is_placed[record.term])
    if not placed.trials:
        return None
    common = np.column_stack([_nearest_common(placed, own) for own in rates.T])
    is_input = np.array([_lines(placed, common, others, at).nunique() >= LEAST_RATES for at in range(rates.shape[1])])
    if not 0 < is_input.sum() <= MOST_INPUTS:
        return None
    group = _groups(others, *rates[:, ~is_input].T)
    rates = rates[:, is_input]
    common = common[:, is_input]
    counts = [_lines(placed, common, group, at).groupby(level=0).nunique() for at in range(rates.shape[1])]
    has_line = pd.concat(counts, axis=1).sort_index() >= LEAST_RATES
    has_line = has_line[has_line.any(axis=1)]
    if has_line.empty:
        return None
    surface = np.where(placed.uses > 0, has_line.index.get_indexer(pd.Index(group)), -1)
    stand_in = _stand_ins(surface, rates, common, record.uses)
    return Layout(np.flatnonzero(is_input), rates, surface, stand_in, has_line.to_numpy())


def _groups(*keys: Array) -> Array:
    return np.asarray(pd.DataFrame(dict(enumerate(keys))).groupby(list(range(len(keys))), dropna=False).ngroup())


def _lines(record: Record, rates: Array, group: Array, factor: int) -> pd.Series:
    """The rates of a factor that some trial compares with all else equal, indexed by their group."""
    line = _groups(record.trial, _groups(group, *np.delete(rates, factor, axis=1).T)[record.term])
    sown = pd.Series(rates[record.term, factor], group[record.term])
    return sown[sown.groupby(line).transform("nunique").to_numpy() > 1]


def _nearest_common(record: Record, rates: Array) -> Array:
    """For each term. No rate is ever taken for none at all: a control stands alone."""
    common = _common_rates(record, rates)
    apart = np.abs(rates[:, None] - common)
    apart[(rates[:, None] != 0) & (common == 0)] = np.inf
    return np.asarray(common[apart.argmin(axis=1)])


def _common_rates(record: Record, rates: Array) -> Array:
    """A few more than a trial has: the two ends, and then in turn whichever rate most shortens the moves."""
    sown = rates[record.term]
    distinct, counts = np.unique(sown, return_counts=True)
    in_a_trial = pd.Series(sown).groupby(record.trial).nunique().quantile(0.75, interpolation="higher")
    wanted = max(in_a_trial + 1, _LEAST_COMMON)
    if len(distinct) <= wanted:
        return np.asarray(distinct)
    spread = np.quantile(sown, np.linspace(0, 1, _MOST_CANDIDATES), method="nearest")
    candidates = np.union1d(distinct[np.argsort(-counts, kind="stable")[:_MOST_CANDIDATES]], spread)
    apart = np.abs(distinct[:, None] - candidates)
    chosen = [0, len(candidates) - 1]
    while len(chosen) < wanted:
        chosen.append(int((counts @ np.minimum(apart, apart[:, chosen].min(axis=1, keepdims=True))).argmin()))
    return np.unique(candidates[chosen])


def _stand_ins(surface: Array, rates: Array, common: Array, uses: Array) -> Array:
    """Of the terms that share common rates, the one nearest to them, and then the one sown most."""
    terms = np.arange(len(surface))
    on = terms[surface >= 0]
    cluster = _groups(surface[on], *common[on].T)
    apart = (np.abs(rates[on] - common[on]) / np.ptp(rates[on], axis=0).clip(1e-300)).sum(axis=1)
    order = np.lexsort((-uses[on], apart, cluster))
    terms[on] = on[order[np.unique(cluster[order], return_index=True)[1]]][cluster]
    return terms
