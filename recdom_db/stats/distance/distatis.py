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
from typing import NamedTuple

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.stats.distance.distances import completed
from recdom_db.stats.distance.ordination import double_centred, principal_coordinates
from recdom_db.stats.inference import LEVEL

LEAST_SITES = 3
"""Two seasons that share only two sites always agree perfectly."""
AXES = 3
_LEAST_SEASONS = 3
"""With fewer, a site's bootstrap lies along a line, and makes no ellipse."""
_BOOTSTRAPS = 500
"""Enough for a 2 × 2 covariance that is only drawn."""
_RESCALINGS = 2
"""The seasons' scales and the compromise depend on each other, so each is made from the other so many times."""


class _Season(NamedTuple):
    sites: Array
    squared: Array
    """The square table of their squared distances."""

    @property
    def cells(self) -> tuple[Array, ...]:
        """Its place in a table of all sites."""
        return np.ix_(self.sites, self.sites)


@dataclass(frozen=True)
class Distatis:
    rv: Array
    """Seasons × seasons; NaN where two share too few sites."""
    shared: Array
    """How many sites each two seasons share."""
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
        sown = np.isfinite(self.partial[:, :, 0])
        ellipses = np.full((sites, 3), np.nan)
        rng = np.random.default_rng(seed)
        chi_square = -2 * np.log(LEVEL)  # Its upper point on 2 df.
        for site in np.flatnonzero((sown.sum(axis=0) >= _LEAST_SEASONS) & (axes > 1)):
            own = np.flatnonzero(sown[:, site])
            drawn = rng.multinomial(len(own), np.full(len(own), 1 / len(own)), _BOOTSTRAPS) * self.weights[own]
            means = drawn @ self.partial[own, site, :2] / np.maximum(drawn.sum(axis=1, keepdims=True), 1e-300)
            sizes, directions = np.linalg.eigh(np.cov(means.T) * len(own) / (len(own) - 1))
            ellipses[site, :2] = np.sqrt(np.maximum(sizes[::-1], 0) * chi_square)
            ellipses[site, 2] = np.degrees(np.arctan2(directions[1, 1], directions[0, 1])) % 180
        return ellipses


def distatis(tables: Sequence[tuple[Array, Array]], sites: int) -> Distatis:
    """Each table is a season's sites, numbered below `sites` and in order, and their squared distances."""
    normed = [_Season(rows, squared / np.linalg.eigvalsh(double_centred(squared))[-1]) for rows, squared in tables]
    rv, shared = _rv_table(normed)
    weights = _weights(rv)
    scaled = [_Season(each.sites, each.squared * len(each.sites) / sites) for each in normed]
    compromise = _averaged(scaled, weights, sites)
    if any(len(each.sites) < sites for each in normed):
        for _ in range(_RESCALINGS):
            scaled = [_scaled_to(compromise, each) for each in normed]
            compromise = _averaged(scaled, weights, sites)
    coordinates, eigenvalues = principal_coordinates(compromise)
    scores = coordinates[:, :AXES]
    partial = np.full((len(tables), *scores.shape), np.nan)
    for index, season in enumerate(scaled):
        own = compromise.copy()
        own[season.cells] = season.squared
        partial[index, season.sites] = (double_centred(own) @ (scores / eigenvalues[:AXES]))[season.sites]
    return Distatis(rv, shared, weights, eigenvalues, scores, partial)


def _weights(rv: Array) -> Array:
    """The first eigenvector, scaled to sum to 1. An RV that is not known is taken as the mean of the others."""
    typical = np.nanmean(rv[~np.eye(len(rv), dtype=bool)])
    first = np.abs(np.linalg.eigh(np.where(np.isnan(rv), typical, rv)).eigenvectors[:, -1])
    return np.asarray(first / first.sum())


def _scaled_to(compromise: Array, season: _Season) -> _Season:
    """By its own sites' share of the compromise's scatter."""
    own_scatter = compromise[season.cells].sum() / len(season.sites)
    whole_scatter = compromise.sum() / len(compromise)
    return _Season(season.sites, season.squared * own_scatter / whole_scatter)


def _averaged(seasons: Sequence[_Season], weights: Array, sites: int) -> Array:
    from scipy.spatial.distance import squareform

    total = np.zeros((sites, sites))
    counted = np.zeros((sites, sites))
    for season, weight in zip(seasons, weights, strict=True):
        total[season.cells] += weight * season.squared
        counted[season.cells] += weight
    means = total / np.where(counted, counted, np.nan)
    return np.asarray(squareform(completed(squareform(means, checks=False))))


def _rv_table(seasons: Sequence[_Season]) -> tuple[Array, Array]:
    """The RV coefficient of each two seasons, and how many sites it rests on."""
    rv = np.where(np.eye(len(seasons)), 1.0, np.nan)
    shared = np.diag([len(season.sites) for season in seasons])
    for a, b in combinations(range(len(seasons)), 2):
        both, in_a, in_b = np.intersect1d(seasons[a].sites, seasons[b].sites, assume_unique=True, return_indices=True)
        shared[a, b] = shared[b, a] = len(both)
        if len(both) >= LEAST_SITES:
            first = double_centred(seasons[a].squared[np.ix_(in_a, in_a)])
            second = double_centred(seasons[b].squared[np.ix_(in_b, in_b)])
            size = np.sqrt((first**2).sum() * (second**2).sum())
            rv[a, b] = rv[b, a] = (first * second).sum() / size if size else np.nan
    return rv, shared
