"""AMMI and GGE: the singular value decomposition of a table of treatments × sites.

AMMI decomposes the interaction, which is the table less both margins (Gauch 1988). GGE leaves the treatments' means in
it, since both decide what wins (Yan, Hunt, Sheng and Szlavnics 2000).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import fdtrc

from recdom_db.model.arrays import Array
from recdom_db.stats.inference import LEVEL

_DRAWS = (199, 1999)
_DRAWN_CELLS = 20_000_000
"""A large table gets fewer draws, so that a test takes about a second."""
_MOST_TESTED = 6
_SWEEPS = 8
_ZERO = 1e-9


@dataclass(frozen=True)
class Axes:
    """table = treatments @ diag(sizes) @ sites.T, with orthonormal columns. Axes of no size are left off."""

    treatments: Array
    sizes: Array
    sites: Array

    @classmethod
    def of(cls, table: Array, scale: float, leaning: Array) -> "Axes":
        """An axis has no direction of its own, so each is turned to go with `leaning`, a number for each treatment."""
        left, sizes, right = np.linalg.svd(table, full_matrices=False)
        is_real = sizes > _ZERO * scale * np.sqrt(table.size)
        signs = np.where((leaning - leaning.mean()) @ left < 0, -1, 1)
        return cls((left * signs)[:, is_real], sizes[is_real], (right.T * signs)[:, is_real])

    @property
    def shares(self) -> Array:
        return np.asarray(self.sizes**2 / (self.sizes**2).sum())

    def scores(self, to_treatments: float) -> tuple[Array, Array]:
        """Of the treatments and the sites on the first two axes, with this power of the sizes given to the former."""
        pair = (self.treatments * self.sizes**to_treatments, self.sites * self.sizes ** (1 - to_treatments))
        treatments, sites = (np.pad(each, [(0, 0), (0, 2)])[:, :2] for each in pair)
        return treatments, sites


@dataclass(frozen=True)
class Noise:
    """For each cell, the variances of what makes no pattern. Both are zero for one that was filled in."""

    interaction: Array
    error: Array
    df: Array
    """Of each site's error."""

    def drawn(self, draws: int, rng: np.random.Generator) -> Array:
        """Each table draws the sites' errors too, since they are only estimates."""
        errors = self.error * self.df / rng.chisquare(self.df, (draws, 1, len(self.df)))
        return np.asarray(rng.standard_normal(errors.shape) * np.sqrt(self.interaction + errors))

    @cached_property
    def is_sown(self) -> Array:
        return np.asarray(self.interaction + self.error > 0)


@dataclass(frozen=True)
class Ammi:
    table: Array
    noise: Noise
    seed: int

    @cached_property
    def axes(self) -> Axes:
        centred = self.table - self.table.mean(axis=0)
        return Axes.of(centred - centred.mean(axis=1, keepdims=True), np.abs(self.table).max(), self.table.mean(axis=1))

    @property
    def df(self) -> Array:
        """Gollob's: treatments + sites − 1 − 2k for the k-th axis."""
        return np.asarray(sum(self.table.shape) - 1 - 2 * np.arange(1, len(self.axes.sizes) + 1))

    @cached_property
    def p(self) -> Array:
        """Whether each axis stands out from those after it, by Forkman and Piepho's (2014) parametric bootstrap.

        The statistic is λ²_k / Σ_{i ≥ k} λ²_i. Its null distribution is that of tables of noise, with the earlier axes
        taken out. The tests go in order, and stop at the first that fails. The last axis has nothing to stand out from.
        """
        axes = self._tested
        rng = np.random.default_rng(self.seed)
        draws = int(np.clip(_DRAWN_CELLS // self.table.size, *_DRAWS))
        p = np.full(len(self.axes.sizes), np.nan)
        for at in range(min(len(p), len(axes.sizes), min(self.table.shape) - 2, _MOST_TESTED)):
            batches = np.array_split(np.arange(draws), -(-draws * self.table.size // 2_000_000))
            by_chance = np.concatenate([self._by_chance(at, len(batch), rng) for batch in batches if len(batch)])
            p[at] = (1 + (by_chance >= axes.shares[at] / axes.shares[at:].sum()).sum()) / (1 + draws)
            if p[at] >= LEVEL:
                break
        return p

    @cached_property
    def _tested(self) -> Axes:
        """With no interaction in the empty cells. Their forecasts would bring in a pattern for the test to find."""
        return Axes.of(self._of_the_sown(self.table), np.abs(self.table).max(), self.table.mean(axis=1))

    def _of_the_sown(self, tables: Array) -> Array:
        """The residuals from the additive model, by sweeping out the rows' and the columns' means in turn."""
        is_sown = self.noise.is_sown
        tables = tables * is_sown
        for axis in (-1, -2) * (1 if is_sown.all() else _SWEEPS):
            tables -= is_sown * tables.sum(axis=axis, keepdims=True) / is_sown.sum(axis=axis, keepdims=True)
        return tables

    def _by_chance(self, earlier: int, draws: int, rng: np.random.Generator) -> Array:
        left, right = self._tested.treatments[:, :earlier], self._tested.sites[:, :earlier]
        tables = self._of_the_sown(self.noise.drawn(draws, rng))
        tables -= left @ (left.T @ tables)
        tables -= tables @ right @ right.T
        squares = np.linalg.eigvalsh(tables @ tables.mT if len(left) < len(right) else tables.mT @ tables)
        return np.asarray(squares[:, -1] / squares.sum(axis=1))

    def p_against(self, error: float, error_df: float) -> Array:
        """Whether each axis and all after it together exceed the error variance of a cell: Cornelius's (1993) F_R."""
        treatments, sites = self.table.shape
        axis = np.arange(1, len(self.axes.sizes) + 1)
        df = (treatments - axis) * (sites - axis) - np.count_nonzero(~self.noise.is_sown)
        df = np.where(df > 0, df, np.nan)
        return np.asarray(fdtrc(df, error_df, np.cumsum(self.axes.sizes[::-1] ** 2)[::-1] / df / error))

    @property
    def stability_values(self) -> Array:
        """Purchase's ASV: √((SS₁ / SS₂ × score₁)² + score₂²). NaN with fewer than two axes."""
        sizes = self.axes.sizes
        first, second = self.axes.scores(0.5)[0].T
        return np.asarray(np.hypot((sizes[0] / sizes[1]) ** 2 * first, second) if len(sizes) > 1 else first * np.nan)


@dataclass(frozen=True)
class Gge:
    table: Array
    """More is better."""

    @cached_property
    def axes(self) -> Axes:
        return Axes.of(self.table - self.table.mean(axis=0), np.abs(self.table).max(), self.table.mean(axis=1))

    @property
    def fitted(self) -> Array:
        """By two axes, about each site's mean."""
        treatments, sites = self.axes.scores(1)
        return np.asarray(treatments @ sites.T)

    @property
    def along_the_average_site(self) -> tuple[Array, Array]:
        """The treatments and the sites, turned so that the first axis runs through the average site.

        A treatment's first coordinate is then its fitted mean, about that of all, and its second is its instability:
        the root mean square of the interaction along the other axis, with a sign.
        """
        treatments, sites = self.axes.scores(1)
        average = sites.mean(axis=0)
        length = np.hypot(*average)
        cosine, sine = average / length if length > _ZERO else (1, 0)
        turn = np.array([[cosine, -sine], [sine, cosine]])
        return treatments @ turn * [length, 1 / np.sqrt(len(sites))], sites @ turn
