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
_MOST_ALLOTTED = 7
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
    """The term at the nearest common rates. It is often the term itself."""
    is_dressing: Array
    """For each factor that was offered: a trial had one rate of it or none, so only its presence counts."""
    has_own_dressing: Array
    """It differs from its stand-in in such a factor."""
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
    """None if no treatment has rates.

    `rates` is terms × numeric factors, with NaN for a term that is to be on no curve. `others` numbers the
    combinations of all other factors. A numeric factor that has no curve counts as one of those.
    """
    placed = record.take((np.isfinite(rates).all(axis=1) & (record.uses > 0))[record.term])
    if not placed.trials:
        return None
    common = np.column_stack([_nearest_common(placed, own) for own in rates.T])
    is_input = _have_curves(placed, rates, common, others)
    is_dressing = ~is_input & np.array([has_one_rate(placed, own) for own in rates.T])
    for at in np.flatnonzero(~is_input):
        common[:, at] = _typical_or_none(placed, rates[:, at]) if is_dressing[at] else rates[:, at]
    group = _groups(others, *common[:, ~is_input].T)
    has_line = pd.DataFrame(
        {
            at: _lines(placed, common, group, at).groupby("group")["rate"].nunique()
            for at in np.flatnonzero(is_input).tolist()
        }
    )
    has_line = (has_line >= LEAST_RATES).sort_index().pipe(lambda table: table[table.any(axis=1)])
    surface = np.where(placed.uses > 0, has_line.index.get_indexer(pd.Index(group)), -1)
    common[np.ix_(surface < 0, is_input)] = rates[np.ix_(surface < 0, is_input)]
    stand_in = _stand_ins(placed, others, rates, common)
    has_own_dressing = (placed.uses > 0) & (rates != rates[stand_in])[:, is_dressing].any(axis=1)
    is_input &= len(has_line) > 0
    inputs = np.flatnonzero(is_input)
    return Layout(inputs, rates[:, is_input], surface, stand_in, is_dressing, has_own_dressing, has_line.to_numpy())


def _have_curves(record: Record, rates: Array, common: Array, others: Array) -> Array:
    """Where each farm compares only two rates, the curve is made by comparing farms.

    That serves for one input, at a few rates that were allotted. It does not for several inputs, nor for one rate
    against none that is each farm's own: farmers use more where it does more.
    """
    lines = [_lines(record, common, others, at) for at in range(common.shape[1])]
    least = LEAST_RATES if sum(len(own) > 0 for own in lines) > 1 else 2
    found = np.array([own["rate"].nunique() >= LEAST_RATES and own["length"].max() >= least for own in lines])
    found &= [not has_one_rate(record, own) or len(np.unique(own[record.term])) <= _MOST_ALLOTTED for own in rates.T]
    return np.asarray(found & (found.sum() <= MOST_INPUTS))


def has_one_rate(record: Record, rates: Array) -> bool:
    """In a typical trial, apart from none at all."""
    return _rates_in_a_trial(record, np.where(rates, rates, np.nan)) <= 1


def _rates_in_a_trial(record: Record, rates: Array) -> int:
    """Three trials in four have no more than this."""
    return int(pd.Series(rates[record.term]).groupby(record.trial).nunique().quantile(0.75, interpolation="higher"))


def _typical_or_none(record: Record, rates: Array) -> Array:
    sown = rates[record.term]
    return np.where(rates == 0, 0, np.median(sown[sown != 0]) if sown.any() else 0)


def _groups(*keys: Array) -> Array:
    return np.asarray(pd.DataFrame(dict(enumerate(keys))).groupby(list(range(len(keys))), dropna=False).ngroup())


def _lines(record: Record, rates: Array, group: Array, factor: int) -> pd.DataFrame:
    """The rates of a factor that a trial compares with all else equal, with their group and how many they are."""
    line = _groups(record.trial, _groups(group, *np.delete(rates, factor, axis=1).T)[record.term])
    sown = pd.DataFrame({"rate": rates[record.term, factor], "group": group[record.term]})
    sown["length"] = sown["rate"].groupby(line).transform("nunique")
    return sown[sown["length"] > 1]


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
    wanted = max(_rates_in_a_trial(record, rates) + 1, _LEAST_COMMON)
    if len(distinct) <= wanted:
        return np.asarray(distinct)
    spread = np.quantile(sown, np.linspace(0, 1, _MOST_CANDIDATES), method="nearest")
    candidates = np.union1d(distinct[np.argsort(-counts, kind="stable")[:_MOST_CANDIDATES]], spread)
    apart = np.abs(distinct[:, None] - candidates)
    chosen = [0, len(candidates) - 1]
    while len(chosen) < wanted:
        chosen.append(int((counts @ np.minimum(apart, apart[:, chosen].min(axis=1, keepdims=True))).argmin()))
    return np.unique(candidates[chosen])


def _stand_ins(record: Record, others: Array, rates: Array, common: Array) -> Array:
    """Of the terms that share common rates, the one nearest to them, and then the one sown most."""
    terms = np.arange(record.terms)
    sown = terms[record.uses > 0]
    cluster = _groups(others[sown], *common[sown].T)
    apart = (np.abs(rates[sown] - common[sown]) / np.ptp(rates[sown], axis=0).clip(1e-300)).sum(axis=1)
    order = np.lexsort((-record.uses[sown], apart, cluster))
    terms[sown] = sown[order[np.unique(cluster[order], return_index=True)[1]]][cluster]
    return terms
