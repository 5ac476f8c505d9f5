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
    """For each option, the yield that pays for it."""
    combinations: Array | None = None
    """Options × terms: a half of each effect, plus or minus."""

    @classmethod
    def of_effects(cls, terms: Array, sign: int) -> "Menu":
        terms = terms[:MOST_FACTORS]
        combinations = np.array(list(product((0.5, -0.5), repeat=len(terms))))
        return cls(terms, sign, np.zeros(len(combinations)), combinations)

    def worth(self, gains: Array) -> Array:
        """From rows × terms to rows × options. A missing treatment stays so, and a missing effect is zero."""
        of_options = gains if self.combinations is None else np.nan_to_num(gains) @ self.combinations.T
        return np.asarray(self.sign * of_options - self.charges)

    def of_chosen(self, options: Array, gains: Array, variances: Array) -> tuple[Array, Array]:
        """The gain from each row's option, with its variance. The effects' errors are taken to be independent."""
        if self.combinations is None:
            rows = np.arange(len(options))
            return self.sign * gains[rows, options], variances[rows, options]
        weights = self.combinations[options]
        return self.sign * np.vecdot(weights, gains), np.vecdot(weights**2, variances)
