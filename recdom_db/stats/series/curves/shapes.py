"""The shapes that a response to one input can have. x runs from 0 to 1 over the rates sown, and θ sets the bend.

    linear-plateau       min(x / θ, 1)
    quadratic-plateau    1 − (1 − min(x / θ, 1))²
    Mitscherlich         1 − exp(−3x / θ)
    quadratic            1 − (1 − x / θ)²

Each reaches its top at x = θ; Mitscherlich's reaches 95% of it. They fit most trials about equally well, and put the
optimum far apart (Cerrato and Blackmer 1990, Agronomy Journal 82, 138–143), so none is chosen.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.special import stdtrit

from recdom_db.model.arrays import Array

_FOR_ONE_INPUT = 640
_FOR_SEVERAL = 1024
_DF = 6
_REACH = (-4.0, 3.0)
"""Of log θ, in units of its family's scale."""
_INTERACTION = 0.2
"""Before the data are seen, an interaction is expected to be this share of a main effect."""
_PRIMES = np.array([2, 3, 5, 7, 11, 13, 17, 19, 23, 29])
MOST_INPUTS = len(_PRIMES)


@dataclass(frozen=True)
class Family:
    """log θ follows Student's t. Rates are mostly chosen so that the response levels off among them."""

    curve: Callable[[Array], Array]
    """Of x / θ."""
    median: float
    sd: float


FAMILIES = (
    Family(lambda z: np.minimum(z, 1), 0.5, 0.6),
    Family(lambda z: 1 - (1 - np.minimum(z, 1)) ** 2, 0.75, 0.7),
    Family(lambda z: 1 - np.exp(-3 * z), 0.9, 0.8),
    Family(lambda z: 1 - (1 - z) ** 2, 0.9, 0.5),
)


@dataclass(frozen=True)
class Shapes:
    """Those that a surface can have. `family` and `bend` are shapes × inputs."""

    family: Array
    bend: Array
    """θ"""
    log_chances: Array

    @classmethod
    def for_inputs(cls, inputs: int) -> "Shapes":
        """One input gets an even grid of log θ, fine enough for precise data.

        Several have too many combinations for that, and get equally likely ones, by Kronecker's sequence.
        """
        count = _FOR_ONE_INPUT if inputs == 1 else _FOR_SEVERAL
        steps = np.append(1 / count, np.sqrt(_PRIMES[: inputs - 1]))
        share, family = np.modf(len(FAMILIES) * (np.outer(np.arange(count) + 0.5, steps) % 1))
        if inputs == 1:
            z = _REACH[0] + share * np.ptp(_REACH)
            log_chances = -(_DF + 1) / 2 * np.log1p(z[:, 0] ** 2 / _DF)
        else:
            z = np.clip(stdtrit(_DF, share), *_REACH)
            log_chances = np.zeros(count)
        family = family.astype(int)
        medians, sds = np.array([(each.median, each.sd) for each in FAMILIES]).T
        return cls(family, medians[family] * np.exp(sds[family] * z), log_chances)

    def columns(self, x: Array) -> Array:
        """Shapes × effects × points: each input's curve, with a range of about 1, and the product of each two."""
        ranges = np.ptp(self._curves(np.linspace(0, 1, 5)[:, None]), axis=2, keepdims=True)
        mains = self._curves(x) / ranges
        products = [_INTERACTION * mains[:, [a]] * mains[:, [b]] for a, b in combinations(range(mains.shape[1]), 2)]
        return np.concatenate([mains, *products], axis=1)

    def _curves(self, x: Array) -> Array:
        curves = x.T / self.bend[:, :, None]
        for number, family in enumerate(FAMILIES):
            curves[self.family == number] = family.curve(curves[self.family == number])
        return np.asarray(curves)
