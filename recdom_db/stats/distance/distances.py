"""Distances between profiles, on the terms that each pair shares."""

from collections.abc import Callable
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.choices import Metric
from recdom_db.model.profiles import Profiles
from recdom_db.model.refusals import Refusal, Why
from recdom_db.stats.distance.measure import Measure
from recdom_db.stats.distance.scaling import is_binary, metric_of, term_weights

MOST_ROWS = 20_000
"""The distances between so many rows take 1.6 GB."""
_BLOCK_CELLS = 4_000_000
"""The size of a working array. Larger ones cost memory, and smaller ones more turns of a Python loop."""
_PATTERNS_AT_ONCE = 200
"""How many patterns of gaps are set against all the others in one product, for the same reason."""


def measured(profiles: Profiles, measure: Measure) -> Array:
    """The `distances` by this measure, of profiles that are already `scaled`."""
    return distances(profiles, metric_of(profiles, measure), term_weights(profiles, measure), measure.joint_absences)


def distances(
    profiles: Profiles, metric: Metric = Metric.SQEUCLIDEAN, weights: Array | None = None, joint_absences: bool = False
) -> Array:
    """Every pair, in scipy's condensed order. NaN where a pair shares too little.

    With gaps, sums over the shared terms are scaled up to the full length, and relative profiles are centred on them.
    """
    from scipy.spatial.distance import pdist

    sites = len(profiles)
    if sites > MOST_ROWS:
        # Half of the square, at eight bytes each.
        raise Refusal(Why.TOO_MANY_DISTANCES, sites=sites, gigabytes=sites**2 * 4 / 1e9, most=MOST_ROWS)
    if metric in (Metric.GOWER, Metric.MATCHING, Metric.JACCARD):
        return _by_blocks(sites, len(profiles.terms), _gower(profiles, metric, weights, joint_absences))
    if metric in (Metric.CANBERRA, Metric.BRAYCURTIS) and (profiles.values < 0).any():
        raise Refusal(Why.METRIC_NEEDS_POSITIVE, metric=metric)
    if metric == Metric.EUCLIDEAN:
        return np.sqrt(distances(profiles, Metric.SQEUCLIDEAN, weights))
    is_complete = profiles.present.all()
    if metric != Metric.SQEUCLIDEAN and not is_complete:
        return _by_patterns(profiles, metric, weights)
    condensed = _from_scipy(pdist, metric, weights, _centred(profiles.values, profiles.relative))
    if not is_complete:
        _fill_in_gapped_rows(condensed, profiles, weights)
    return condensed


def _centred(values: Array, relative: bool) -> Array:
    return values - values.mean(axis=1, keepdims=True) if relative else values


def _fill_in_gapped_rows(condensed: Array, profiles: Profiles, weights: Array | None) -> None:
    """scipy leaves NaN for the rows with gaps. Their squared distances are taken on the terms that each pair shares."""
    size = len(profiles)
    gapped = np.flatnonzero(~profiles.present.all(axis=1))
    for rows in np.array_split(gapped, 1 + 4 * len(gapped) * size // _BLOCK_CELLS):
        squared, shared = squared_between(profiles.values[rows], profiles.values, profiles.relative, weights)
        low = np.minimum.outer(rows, np.arange(size))
        high = np.maximum.outer(rows, np.arange(size))
        positions = low * (2 * size - low - 3) // 2 + high - 1
        condensed[positions[low < high]] = np.where(shared >= profiles.least_shared, squared, np.nan)[low < high]


class Squared(NamedTuple):
    distances: Array
    shared: Array
    """How many terms each pair has in common."""


def squared_between(
    first: Array, second: Array, relative: bool, weights: Array | None = None, length: Array | None = None
) -> Squared:
    """Squared Euclidean distances from each row of one table to each of another.

    Over m shared terms of p, with differences d: (p / m) Σd² or, for relative rows, ((p − 1) / (m − 1)) Σ(d − d̄)².
    p is `length`, if that is given. Σ(a − b)² is expanded as Σa² + Σb² − 2Σab, so that it is a product of matrices.
    """
    weight = np.ones(first.shape[1]) if weights is None else weights
    a = np.nan_to_num(first)
    b = np.nan_to_num(second)
    has_a = (~np.isnan(first)).astype(float)
    has_b = (~np.isnan(second)).astype(float)
    shared = has_a @ has_b.T
    shared_weight = shared if weights is None else (has_a * weight) @ has_b.T
    total = np.hstack([a**2 * weight, has_a * weight, -2 * a * weight]) @ np.hstack([has_b, b**2, b]).T
    full = first.shape[1] if length is None else length
    with np.errstate(divide="ignore", invalid="ignore"):
        if relative:
            total -= (np.hstack([a * weight, -has_a * weight]) @ np.hstack([has_b, b]).T) ** 2 / shared_weight
        total *= (full - relative) / (shared - relative) * (weight.mean() * shared / shared_weight)
    return Squared(np.maximum(total, 0), shared.astype(int))


def shared_counts(profiles: Profiles) -> Array:
    present = profiles.present.astype(float)
    return _by_blocks(len(present), 1, lambda rows, columns: present[rows] @ present[columns].T).astype(int)


def _from_scipy(function: Callable[..., Array], metric: Metric, weights: Array | None, *tables: Array) -> Array:
    """Canberra is the mean over the terms, as in Walker's review."""
    name = "cityblock" if metric == Metric.MANHATTAN else str(metric)
    found = function(*tables, name) if weights is None else function(*tables, name, w=weights)
    if metric == Metric.CANBERRA:
        found /= tables[0].shape[1] if weights is None else weights.sum()
    return found


def _by_patterns(profiles: Profiles, metric: Metric, weights: Array | None) -> Array:
    """Rows with the same gaps make a complete table, so scipy can take each two such tables on their shared terms."""
    from scipy.spatial.distance import cdist, squareform

    patterns, which = np.unique(profiles.present, axis=0, return_inverse=True)
    members = [np.flatnonzero(which == index) for index in range(len(patterns))]
    square = np.full((len(profiles), len(profiles)), np.nan)
    for a, b in combinations_with_replacement(range(len(patterns)), 2):
        shared = patterns[a] & patterns[b]
        if shared.sum() < profiles.least_shared:
            continue
        first = _centred(profiles.values[np.ix_(members[a], shared)], profiles.relative)
        second = _centred(profiles.values[np.ix_(members[b], shared)], profiles.relative)
        found = _from_scipy(cdist, metric, None if weights is None else weights[shared], first, second)
        if metric == Metric.MANHATTAN:
            found *= len(shared) / shared.sum()
        square[np.ix_(members[a], members[b])] = found
        square[np.ix_(members[b], members[a])] = found.T
    return np.asarray(squareform(square, checks=False))


def _gower(
    profiles: Profiles, metric: Metric, weights: Array | None, joint_absences: bool
) -> Callable[[slice, slice], Array]:
    """The mean over variables of |difference| / range, a category counting 1 where it differs (Gower 1971).

    On presence and absence it is 1 − simple matching if joint absences count, and 1 − Jaccard if they do not.
    """
    values = profiles.values
    binary = is_binary(values)
    if metric != Metric.GOWER and not binary.all():
        raise Refusal(Why.METRIC_NEEDS_PRESENCES, metric=metric, term=profiles.terms[binary.argmin()])
    variable = np.arange(values.shape[1]) if profiles.variable is None else profiles.variable
    columns = np.bincount(variable)[variable]
    weight = np.ones(len(columns)) if weights is None else weights
    span = np.nanmax(values, axis=0) - np.nanmin(values, axis=0)
    # Sites of different categories differ in two of its columns, so each counts for half.
    per_unit = weight / np.where(span > 0, span, 1) / np.minimum(columns, 2)
    skips_absences = metric == Metric.JACCARD or (metric == Metric.GOWER and not joint_absences)
    present = profiles.present.astype(float)
    absent = ((values == 0) & binary & (columns == 1) & skips_absences).astype(float)

    def block(rows: slice, others: slice) -> Array:
        total = np.nan_to_num(np.abs(values[rows, None] - values[None, others])) @ per_unit
        shared = (present[rows] * weight / columns) @ present[others].T
        counted = shared - (absent[rows] * weight) @ absent[others].T
        return np.where(shared > 0, total / np.maximum(counted, 1e-12), np.nan)

    return block


def _by_blocks(size: int, depth: int, block: Callable[[slice, slice], Array]) -> Array:
    """Fills the condensed vector a few rows at a time, so that no square matrix is ever held."""
    condensed = np.empty(size * (size - 1) // 2)
    done = 0
    step = max(1, _BLOCK_CELLS // max(size * depth, 1))
    for start in range(0, size, step):
        found = block(slice(start, start + step), slice(start, None))
        upper = found[np.arange(found.shape[1]) > np.arange(len(found))[:, None]]
        condensed[done : done + len(upper)] = upper
        done += len(upper)
    return condensed


def completed(condensed: Array) -> Array:
    """For methods that need every distance: one that is missing becomes the mean of the two rows' mean distances."""
    if not np.isnan(condensed.sum()):
        return condensed
    from scipy.spatial.distance import squareform

    square = squareform(condensed, checks=False)
    known = (~np.isnan(square)).sum(axis=1) - 1
    typical = np.where(known > 0, np.nansum(square, axis=1) / np.maximum(known, 1), np.nanmax(square))
    rows, columns = np.nonzero(np.isnan(square))
    square[rows, columns] = (typical[rows] + typical[columns]) / 2
    return np.asarray(squareform(square, checks=False))


def comparable_sets(profiles: Profiles) -> Array:
    """For each row, its set: the rows that a chain of sufficient overlaps joins."""
    # Rows with too few terms to be compared at all stand alone, even if their terms are the same.
    too_few = profiles.present.sum(axis=1) < profiles.least_shared
    if profiles.present.all(axis=1).any() and not too_few.any():
        return np.zeros(len(profiles), int)  # One complete row joins all the others.
    packed = np.ascontiguousarray(np.packbits(profiles.present, axis=1))
    _, first, which = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_index=True, return_inverse=True)
    sets = _joined_patterns(profiles.present[first].astype(np.float32), profiles.least_shared)
    return np.unique(np.where(too_few, len(first) + np.arange(len(profiles)), sets[which]), return_inverse=True)[1]


def series_of(profiles: Profiles, sets: Array) -> Array:
    """For each row, its series: its comparable set, or the sparse design of which that set is a fragment.

    A nursery has entries of its own, and shares only checks. Where each farm has a few of the same treatments, a set
    has little that others lack. So sets that share most of their terms are fragments, and those that any term links are
    one series. A row with no comparison in it stays alone.
    """
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    count = sets.max() + 1
    rows, terms = np.nonzero(profiles.present)
    has = csr_array((np.ones(len(rows)), (sets[rows], terms)), shape=(count, len(profiles.terms))) > 0
    sizes = has.sum(axis=1)
    shared = has @ (has.sum(axis=0) > 1).astype(int)
    is_fragment = (2 * shared > sizes) & (sizes > profiles.relative)
    linking = is_fragment[sets[rows]]
    nodes = count + len(profiles.terms)
    links = csr_array((np.ones(linking.sum()), (sets[rows[linking]], count + terms[linking])), shape=(nodes, nodes))
    return np.unique(connected_components(links, directed=False)[1][sets], return_inverse=True)[1]


def _joined_patterns(patterns: Array, least_shared: int) -> Array:
    """Connected components, by a breadth-first search that never holds the overlaps of every pair."""
    sets = np.full(len(patterns), -1)
    while (sets < 0).any():
        number = sets.max() + 1
        waiting = [int((sets < 0).argmax())]
        sets[waiting] = number
        while waiting and (free := np.flatnonzero(sets < 0)).size:
            overlaps = patterns[free] @ patterns[waiting[:_PATTERNS_AT_ONCE]].T
            reached = free[(overlaps >= least_shared).any(axis=1)]
            sets[reached] = number
            waiting = waiting[_PATTERNS_AT_ONCE:] + reached.tolist()
    return sets


class MeanDistances(NamedTuple):
    """NaN where there is no such pair."""

    between: float
    within: float


def between_within(condensed: Array, labels: Array) -> MeanDistances:
    """Mead's mean distance between groups, and within them. A group of one adds no pair within."""
    first, second = np.triu_indices(len(labels), 1)
    together = labels[first] == labels[second]

    def mean_of(pairs: Array) -> float:
        known = condensed[pairs & ~np.isnan(condensed)]
        return float(known.mean()) if len(known) else np.nan

    return MeanDistances(between=mean_of(~together), within=mean_of(together))
