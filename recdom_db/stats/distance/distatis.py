"""DiSTATIS: the compromise among several seasons' distances between the same sites (Abdi and others 2005).

Each season's squared distances are double-centred and divided by their first eigenvalue. The RV coefficient of two
seasons is tr(A′B) / √(tr(A′A) tr(B′B)). The first eigenvector of the RV matrix, scaled to sum to 1, weighs the
seasons, and the weighted sum is decomposed.

Where sites are missing, two seasons' RV is taken on the sites that they share, and each pair of sites is averaged over
the seasons that have both. A season is scaled to its own sites' share of the compromise's scatter, or one that lacks
the outlying sites would look spread out. Its gaps are filled from the compromise to get its partial scores.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.stats.distance.distances import completed
from recdom_db.stats.distance.ordination import double_centred, principal_coordinates

LEAST_SITES = 3
AXES = 3
_BOOTSTRAPS = 500
_RESCALINGS = 2


@dataclass(frozen=True)
class Distatis:
    rv: Array
    shared: Array
    weights: Array
    eigenvalues: Array
    scores: Array
    """Sites × axes."""
    partial: Array
    """Seasons × sites × axes; NaN where the site was not sown."""

    @property
    def contributions(self) -> Array:
        return np.asarray(self.scores**2 / (self.scores**2).sum(axis=0))

    def regions(self, seed: int) -> Array:
        """95% ellipses on the first two axes, from a bootstrap of the seasons: half-axes and angle in degrees.

        NaN for a site seen in fewer than three seasons.
        """
        _, sites, axes = self.partial.shape
        sown, ellipses = np.isfinite(self.partial[:, :, 0]), np.full((sites, 3), np.nan)
        rng = np.random.default_rng(seed)
        for site in np.flatnonzero((sown.sum(axis=0) >= 3) & (axes > 1)):
            own = np.flatnonzero(sown[:, site])
            drawn = rng.multinomial(len(own), np.full(len(own), 1 / len(own)), _BOOTSTRAPS) * self.weights[own]
            means = drawn @ self.partial[own, site, :2] / np.maximum(drawn.sum(axis=1, keepdims=True), 1e-300)
            sizes, directions = np.linalg.eigh(np.cov(means.T) * len(own) / (len(own) - 1))
            half_axes = np.sqrt(np.maximum(sizes[::-1], 0) * -2 * np.log(0.05))
            ellipses[site] = *half_axes, np.degrees(np.arctan2(directions[1, 1], directions[0, 1])) % 180
        return ellipses


def distatis(tables: Sequence[tuple[Array, Array]], sites: int) -> Distatis:
    """Each table is a season's sites, numbered below `sites` and in order, and their squared distances."""
    normed = [(rows, squared / np.linalg.eigvalsh(double_centred(squared))[-1]) for rows, squared in tables]
    rv, shared = _rv(normed)
    known = np.where(np.isnan(rv), np.nanmean(rv[~np.eye(len(rv), dtype=bool)]), rv)
    weights = np.abs(np.linalg.eigh(known)[1][:, -1])
    weights /= weights.sum()
    scaled = [(rows, squared * len(rows) / sites) for rows, squared in normed]
    compromise = _averaged(scaled, weights, sites)
    for _ in range(_RESCALINGS if any(len(rows) < sites for rows, _ in tables) else 0):
        scatter = compromise.sum() / sites
        scaled = [(rows, own * compromise[np.ix_(rows, rows)].sum() / len(rows) / scatter) for rows, own in normed]
        compromise = _averaged(scaled, weights, sites)
    coordinates, eigenvalues = principal_coordinates(compromise)
    scores = coordinates[:, :AXES]
    partial = np.full((len(tables), *scores.shape), np.nan)
    for index, (rows, squared) in enumerate(scaled):
        own = compromise.copy()
        own[np.ix_(rows, rows)] = squared
        partial[index, rows] = (double_centred(own) @ (scores / eigenvalues[:AXES]))[rows]
    return Distatis(rv, shared, weights, eigenvalues, scores, partial)


def _averaged(tables: Sequence[tuple[Array, Array]], weights: Array, sites: int) -> Array:
    from scipy.spatial.distance import squareform

    total, counted = np.zeros((sites, sites)), np.zeros((sites, sites))
    for (rows, squared), weight in zip(tables, weights, strict=True):
        total[np.ix_(rows, rows)] += weight * squared
        counted[np.ix_(rows, rows)] += weight
    return np.asarray(squareform(completed(squareform(total / np.where(counted, counted, np.nan), checks=False))))


def _rv(tables: Sequence[tuple[Array, Array]]) -> tuple[Array, Array]:
    rv, shared = np.where(np.eye(len(tables)), 1.0, np.nan), np.diag([len(rows) for rows, _ in tables])
    for a, b in combinations(range(len(tables)), 2):
        _, *positions = np.intersect1d(tables[a][0], tables[b][0], assume_unique=True, return_indices=True)
        shared[a, b] = shared[b, a] = len(positions[0])
        if shared[a, b] >= LEAST_SITES:
            first, second = (
                double_centred(tables[side][1][np.ix_(at, at)]) for side, at in zip((a, b), positions, strict=True)
            )
            size = np.sqrt((first**2).sum() * (second**2).sum())
            rv[a, b] = rv[b, a] = (first * second).sum() / size if size else np.nan
    return rv, shared
