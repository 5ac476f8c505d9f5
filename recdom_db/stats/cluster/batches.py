"""Tests on very many terms are made on a batch of them at a time, since their cost grows as the cube of the terms.

The batches' sums of squares are added. Those of complete blocks are independent, so nothing is lost but the comparisons
between batches, 1% of the df. Incomplete blocks link the batches, and the sum then has fewer df.
"""

from itertools import pairwise

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.profiles import Profiles
from recdom_db.stats.cluster.wald import generalised_inverse

MOST_AT_ONCE = 300
_BATCH = 100


def term_batches(present: Array) -> list[Array]:
    """`present` is rows × terms. Terms that the same rows have go together, and are otherwise shuffled."""
    if present.shape[1] <= MOST_AT_ONCE:
        return [np.arange(present.shape[1])]
    used = np.random.default_rng(0).permutation(np.flatnonzero(present.any(axis=0) | ~present.any()))
    ordered = used[np.lexsort(present[:, used])]
    return [np.sort(batch) for batch in np.array_split(ordered, max(len(used) // _BATCH, 1))]


def dependence(profiles: Profiles, rows: Array, batches: list[Array]) -> Array:
    """For each row, the factor c by which the df of its sum of squares are fewer (Satterthwaite).

    A sum over k batches, on q df, has the variance 2q + 2k(k − 1)κ, where κ is the mean sum of squared canonical
    correlations between two batches. So c = 1 + k(k − 1)κ / q. Neighbouring batches give κ.
    """
    if profiles.errors is None or len(batches) == 1:
        return np.ones(len(rows))
    shapes, first, which = np.unique(profiles.errors.shape[rows], return_index=True, return_inverse=True)
    factors = np.ones(len(shapes))
    for at, row in enumerate(rows[first]):
        own = [batch[profiles.present[row, batch]] for batch in batches]
        own = [batch for batch in own if len(batch) > 1]
        if len(own) > 1 and profiles.has_error[row]:
            shared = np.mean([_shared_by(profiles, shapes[at], *pair) for pair in pairwise(own)])
            factors[at] += len(own) * (len(own) - 1) * shared / sum(map(len, own))
    return factors[which]


def _shared_by(profiles: Profiles, shape: int, first: Array, second: Array) -> float:
    """tr(A⁻ B D⁻ B′) for the covariance [[A, B], [B′, D]] of two batches, each about its own mean if that is free."""
    assert profiles.errors is not None
    covariance = np.sum([each.gather(np.append(first, second)).matrix() for each in profiles.errors.shapes[shape]], 0)
    upper, lower = slice(len(first)), slice(len(first), None)
    between = covariance[upper, lower]
    inverses = [_inverse(covariance[part, part], profiles.relative) for part in (upper, lower)]
    return float(np.sum((inverses[0] @ between) * (between @ inverses[1])))


def _inverse(covariance: Array, relative: bool) -> Array:
    every = np.ones((1, len(covariance)), bool)
    return np.asarray(
        generalised_inverse(covariance[None], every, np.diag(covariance).mean(keepdims=True), relative)[0]
    )
