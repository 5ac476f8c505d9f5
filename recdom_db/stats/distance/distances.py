"""Distances between profiles, on the terms that each pair shares."""

from collections.abc import Callable
from itertools import combinations_with_replacement

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.errors import RecdomError
from recdom_db.model.profiles import Profiles
from recdom_db.stats.distance.scaling import is_binary, require_not_negative

MOST_ROWS = 20_000
_BLOCK_CELLS = 4_000_000


def distances(
    profiles: Profiles, metric: str = "sqeuclidean", weights: Array | None = None, joint_absences: bool = False
) -> Array:
    """Every pair, in scipy's condensed order. NaN where a pair shares too little.

    With gaps, sums over the shared terms are scaled up to the full length, and relative profiles are centred on them.
    """
    from scipy.spatial.distance import pdist

    if len(profiles) > MOST_ROWS:
        raise RecdomError(
            f"The distances between {len(profiles):,} sites would need {len(profiles) ** 2 * 4 / 1e9:.0f} GB, and the "
            f"limit is {MOST_ROWS:,} sites. Use --method precision or --method kmeans, which need none."
        )
    values = profiles.values
    if metric in ("gower", "matching", "jaccard"):
        return _by_blocks(len(values), values.shape[1], _gower(profiles, metric, weights, joint_absences))
    if metric in ("canberra", "braycurtis"):
        require_not_negative(profiles, f"--metric {metric}", "--metric manhattan")
    if metric == "euclidean":
        return np.sqrt(distances(profiles, "sqeuclidean", weights))
    if metric != "sqeuclidean" and not profiles.present.all():
        return _by_patterns(profiles, metric, weights)
    values = values - values.mean(axis=1, keepdims=True) if profiles.relative else values
    found = _from_scipy(pdist, metric, weights, values)
    # That leaves NaN for the rows with gaps, whose pairs are now taken on the terms that they share.
    gapped, size = np.flatnonzero(~profiles.present.all(axis=1)), len(values)
    for rows in np.array_split(gapped, 1 + 4 * len(gapped) * size // _BLOCK_CELLS) if len(gapped) else ():
        squared, shared = squared_between(profiles.values[rows], profiles.values, profiles.relative, weights)
        low, high = np.minimum.outer(rows, np.arange(size)), np.maximum.outer(rows, np.arange(size))
        positions = low * (2 * size - low - 3) // 2 + high - 1
        found[positions[low < high]] = np.where(shared >= profiles.least_shared, squared, np.nan)[low < high]
    return found


def squared_between(
    first: Array, second: Array, relative: bool, weights: Array | None = None, length: Array | None = None
) -> tuple[Array, Array]:
    """Squared Euclidean distances from each row of one table to each of another, and the counts of shared terms.

    Over m shared terms of p, with differences d: (p / m) Σd² or, for relative rows, ((p − 1) / (m − 1)) Σ(d − d̄)².
    """
    weight = np.ones(first.shape[1]) if weights is None else weights
    has_a, has_b, a, b = ~np.isnan(first) * 1.0, ~np.isnan(second) * 1.0, np.nan_to_num(first), np.nan_to_num(second)
    shared = has_a @ has_b.T
    counted = shared if weights is None else (has_a * weight) @ has_b.T
    total = np.hstack([a**2 * weight, has_a * weight, -2 * a * weight]) @ np.hstack([has_b, b**2, b]).T
    full = first.shape[1] if length is None else length
    with np.errstate(divide="ignore", invalid="ignore"):
        if relative:
            total -= (np.hstack([a * weight, -has_a * weight]) @ np.hstack([has_b, b]).T) ** 2 / counted
        total *= (full - relative) / (shared - relative) * (weight.mean() * shared / counted)
    return np.maximum(total, 0), shared.astype(int)


def shared_counts(profiles: Profiles) -> Array:
    present = profiles.present * 1.0
    return _by_blocks(len(present), 1, lambda rows, columns: present[rows] @ present[columns].T).astype(int)


def _from_scipy(function: Callable[..., Array], metric: str, weights: Array | None, *tables: Array) -> Array:
    """Canberra is the mean over the terms, as in Walker's review."""
    found = function(
        *tables, {"manhattan": "cityblock"}.get(metric, metric), **({} if weights is None else {"w": weights})
    )
    return found / (tables[0].shape[1] if weights is None else weights.sum()) if metric == "canberra" else found


def _by_patterns(profiles: Profiles, metric: str, weights: Array | None) -> Array:
    from scipy.spatial.distance import cdist, squareform

    patterns, which = np.unique(profiles.present, axis=0, return_inverse=True)
    members = [np.flatnonzero(which == index) for index in range(len(patterns))]
    square = np.full((len(profiles),) * 2, np.nan)
    for a, b in combinations_with_replacement(range(len(patterns)), 2):
        shared = patterns[a] & patterns[b]
        if shared.sum() >= profiles.least_shared:
            tables = [profiles.values[np.ix_(members[side], shared)] for side in (a, b)]
            tables = [table - profiles.relative * table.mean(axis=1, keepdims=True) for table in tables]
            found = _from_scipy(cdist, metric, None if weights is None else weights[shared], *tables)
            found *= len(shared) / shared.sum() if metric == "manhattan" else 1
            square[np.ix_(members[a], members[b])], square[np.ix_(members[b], members[a])] = found, found.T
    return np.asarray(squareform(square, checks=False))


def _gower(
    profiles: Profiles, metric: str, weights: Array | None, joint_absences: bool
) -> Callable[[slice, slice], Array]:
    """The mean over variables of |difference| / range, a category counting 1 where it differs (Gower 1971).

    On presence and absence it is 1 − simple matching if joint absences count, and 1 − Jaccard if they do not.
    """
    values = profiles.values
    binary = is_binary(values)
    if metric != "gower" and not binary.all():
        raise RecdomError(
            f'--metric {metric} is for yes/no values and categories, and "{profiles.terms[binary.argmin()]}" is '
            "neither. Use --metric gower."
        )
    variable = np.arange(values.shape[1]) if profiles.variable is None else profiles.variable
    columns = np.bincount(variable)[variable]
    weight = np.ones(len(columns)) if weights is None else weights
    span = np.nanmax(values, axis=0) - np.nanmin(values, axis=0)
    unlike = weight / np.where(span > 0, span, 1) / np.minimum(columns, 2)
    asymmetric = binary & (columns == 1) & (metric == "jaccard" or (metric == "gower" and not joint_absences))
    present, absent = profiles.present * 1.0, (values == 0) * asymmetric * 1.0

    def block(rows: slice, others: slice) -> Array:
        total = np.nan_to_num(np.abs(values[rows, None] - values[None, others])) @ unlike
        shared = (present[rows] * weight / columns) @ present[others].T
        counted = shared - (absent[rows] * weight) @ absent[others].T
        return np.where(shared > 0, total / np.maximum(counted, 1e-12), np.nan)

    return block


def _by_blocks(size: int, depth: int, block: Callable[[slice, slice], Array]) -> Array:
    """Fills the condensed vector a few rows at a time, so that no square matrix is ever held."""
    condensed, done = np.empty(size * (size - 1) // 2), 0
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
    if profiles.present.all(axis=1).any() and profiles.present.sum(axis=1).min() >= profiles.least_shared:
        return np.zeros(len(profiles), int)  # One complete row joins all the others.
    packed = np.ascontiguousarray(np.packbits(profiles.present, axis=1))
    _, first, which = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_index=True, return_inverse=True)
    patterns, sets = profiles.present[first].astype(np.float32), np.full(len(first), -1)
    while (sets < 0).any():
        waiting = [int((sets < 0).argmax())]
        number = sets[waiting[0]] = sets.max() + 1
        while waiting and (free := np.flatnonzero(sets < 0)).size:
            reached = free[(patterns[free] @ patterns[waiting[:200]].T >= profiles.least_shared).any(axis=1)]
            sets[reached], waiting = number, [*waiting[200:], *reached.tolist()]
    # Rows with too few terms to be compared at all stand alone, even if their terms are the same.
    too_few = profiles.present.sum(axis=1) < profiles.least_shared
    return np.unique(np.where(too_few, len(first) + np.arange(len(profiles)), sets[which]), return_inverse=True)[1]


def between_within(condensed: Array, labels: Array) -> tuple[float, float]:
    """Mead's mean distance between groups, and within them. A group of one adds no pair within."""
    first, second = np.triu_indices(len(labels), 1)
    together, known = labels[first] == labels[second], ~np.isnan(condensed)
    between, within = (condensed[pairs & known] for pairs in (~together, together))
    return float(between.mean()) if len(between) else np.nan, float(within.mean()) if len(within) else np.nan
