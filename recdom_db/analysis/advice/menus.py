"""The options among which advice chooses, and what each is worth."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from recdom_db.model.arrays import Array

MOST_FACTORS = 10
"""So many make 1,024 combinations."""


@dataclass(frozen=True)
class Menu:
    """Each treatment is an option. With only effects, each combination of the factors' levels is one."""

    terms: Array
    sign: int
    """−1 where less is better."""
    charges: Array
    """Markets × options: the yield that pays for it or, in an index, for what it lacks in the other traits."""
    is_too_dear: Array
    """Markets × options."""
    fails: Array
    """For each option: it does not meet the limits on the traits."""
    combinations: Array | None = None
    """Options × terms: a half of each effect, plus or minus."""

    @classmethod
    def of_effects(cls, terms: Array, sign: int) -> "Menu":
        terms = terms[:MOST_FACTORS]
        combinations = np.array(list(product((0.5, -0.5), repeat=len(terms))))
        nothing = np.zeros((1, len(combinations)))
        return cls(terms, sign, nothing, nothing > 0, nothing[0] > 0, combinations)

    def worth(self, gains: Array, markets: Array) -> Array:
        """From rows × terms to rows × options. A missing treatment stays so, and a missing effect is zero.

        What a site cannot afford, or may not be advised, is worth less there than anything else.
        """
        worth = self._of_options(gains) - self.charges[markets]
        is_barred = self.is_too_dear | self.fails
        if not is_barred.any():
            return np.asarray(worth)
        least = np.fmin.reduce(worth, axis=1, keepdims=True)
        return np.where(is_barred[markets] & np.isfinite(worth), least - 1e-9 * (1 + np.abs(least)), worth)

    def mean_worth(self, gains: Array, markets: Array) -> Array:
        """Of the mean gains at sites in these markets, whether they can afford it or not."""
        shares = np.bincount(markets, minlength=len(self.charges)) / len(markets)
        return np.asarray(self._of_options(gains) - shares @ self.charges)

    def is_affordable(self, markets: Array) -> Array:
        return np.asarray(~self.is_too_dear[np.unique(markets)].any(axis=0))

    def _of_options(self, gains: Array) -> Array:
        return self.sign * (gains if self.combinations is None else np.nan_to_num(gains) @ self.combinations.T)

    def of_chosen(self, options: Array, gains: Array, variances: Array) -> tuple[Array, Array]:
        """The gain from each row's option, with its variance. The effects' errors are taken to be independent."""
        if self.combinations is None:
            rows = np.arange(len(options))
            return self.sign * gains[rows, options], variances[rows, options]
        weights = self.combinations[options]
        return self.sign * np.vecdot(weights, gains), np.vecdot(weights**2, variances)
