"""The search over starting groups, numbers of domains and gradients. Margins are in units of log evidence."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from recdom_db.model.arrays import Array
from recdom_db.model.grouping import UNGROUPED
from recdom_db.stats.cluster.mixture.cells import Cells
from recdom_db.stats.cluster.mixture.em import improve
from recdom_db.stats.cluster.mixture.model import Mixture
from recdom_db.stats.cluster.mixture.shapes import Positions, broken_gain, unbroken_gain
from recdom_db.stats.cluster.trees import cut

MOST_DOMAINS = 12
"""It bounds the time of the search. More domains than that have to be asked for."""
MOST_GRADIENTS = 2
"""Each costs a further fit for every number of domains that still competes."""
_ROWS_PER_GRADIENT = 10
"""For each domain. Any two domains lie on a line, and any three in a plane. Fewer rows cannot show whether what lies
between is filled, and gradients would take the place of the groups that Mead found among 7 and 14 sites."""
LEAST_GAP = 2.0
"""Centroids closer than this many standard deviations make one hump, however many sites there are."""
_LEAST_SIZE = 1.5
"""A domain's memberships must add up to nearer two sites than one."""
_APART = 7.0
"""Domains so many standard deviations apart are no slices of a gradient, and none is tried within them."""
_FOR_ONE_GRADED_DOMAIN = 1.0
"""Its log prior odds against any one way of slicing it, of which there are many. With none, twenty sites on a gradient
are cut in a quarter of seasons; with more, two close domains pass for its ends."""
_PATIENCE = 2
"""The search ends after so many numbers with no gain. With one, three groups that gain little from two are missed."""
_HOPELESS = 15.0
"""A fit so far behind is not pursued. A wider margin costs time; a narrower one can stop short of a later rise."""
_WITHIN_REACH = 5.0
"""A fit is worth finishing if it can come this near the best, since it may then be reported as an alternative."""
_ROUNDS_FOR_ONE_DOMAIN = 50
_ROUNDS_FOR_A_GRADIENT = 40
"""Caps on the rounds of EM, for a fit that never settles."""
_TREE_ROWS = 500
"""The starting tree needs every distance, so it is made on a sample of this size."""
_FEW_CELLS = 2000
"""Up to this size a fit is cheap and its starts are unsure, so more of them are tried."""


class _Heat(NamedTuple):
    """The starts race for so many rounds. Up to `kept` go on, if they are within `margin` of the leader."""

    rounds: int
    kept: int | None
    margin: float


_HEATS = (
    _Heat(rounds=2, kept=None, margin=30),
    _Heat(rounds=3, kept=2, margin=5),
    _Heat(rounds=60, kept=2, margin=np.inf),
)
"""Most starts show early that they will lose. Longer heats cost time; shorter ones can drop the eventual winner."""


def _evidence(fit: Mixture) -> float:
    return fit.evidence


def search(cells: Cells, k: int | None, rng: np.random.Generator) -> list[Mixture]:
    """Distinct fits, best first: of k domains or, with no k, of any number."""
    starts = _Starts(cells, rng)
    single = improve(cells, Mixture.start(cells, np.zeros(len(cells), int), 1), _ROUNDS_FOR_ONE_DOMAIN)
    fits = _of_given_number(cells, starts, single, k) if k else _of_any_number(cells, starts, single)
    fits += _with_gradients(cells, fits, k, rng)
    return _distinct(fits)


def _distinct(fits: Iterable[Mixture]) -> list[Mixture]:
    """Best first. Of those that place every row alike, however they number the domains, only the best stays."""
    distinct = {pd.factorize(fit.membership.argmax(axis=1))[0].tobytes(): fit for fit in sorted(fits, key=_evidence)}
    return sorted(distinct.values(), key=_evidence, reverse=True)


def _of_given_number(cells: Cells, starts: "_Starts", single: Mixture, k: int) -> list[Mixture]:
    """Works up to k, since each number starts from splits of the one before. Unsound fits serve as a last resort."""
    fits = [single]
    for _ in range(1, k):
        fits = _with_one_more_domain(cells, starts, fits[0], to_beat=-np.inf)
    return [fit for fit in fits if _is_sound(cells, fit)] or fits


def _of_any_number(cells: Cells, starts: "_Starts", single: Mixture) -> list[Mixture]:
    """Numbers of domains are tried upward, until they stop doing better."""
    fits = [single]
    latest = single
    best = single
    while latest.groups < min(MOST_DOMAINS, len(cells) // 2):
        finishers = _with_one_more_domain(cells, starts, latest, to_beat=best.evidence - _WITHIN_REACH)
        latest = finishers[0]
        fits += [fit for fit in finishers if _is_sound(cells, fit)]
        best = max(fits, key=_evidence)
        if latest.groups >= best.groups + _PATIENCE or latest.evidence < best.evidence - _HOPELESS:
            break
    return fits


def _with_one_more_domain(cells: Cells, starts: "_Starts", previous: Mixture, to_beat: float) -> list[Mixture]:
    """The fits that finish the heats, best first."""
    groups = previous.groups + 1
    fits = [Mixture.start(cells, labels, groups, previous) for labels in starts.labels(groups, previous)]
    for heat in _HEATS:
        fits = _distinct(improve(cells, fit, heat.rounds, to_beat) for fit in fits)
        fits = [fit for fit in fits[: heat.kept] if fit.evidence > fits[0].evidence - heat.margin]
    return fits


def _is_sound(cells: Cells, fit: Mixture) -> bool:
    return bool(fit.membership.sum(axis=0).min() >= _LEAST_SIZE and fit.separation(cells) >= LEAST_GAP)


def _with_gradients(cells: Cells, fits: list[Mixture], k: int | None, rng: np.random.Generator) -> list[Mixture]:
    """Gradients can only explain domains away, so they are tried from the best number downward, while they compete.

    One domain is always tried, since a whole gradient can do better than any number of its slices.
    """
    best_of = {fit.groups: fit for fit in sorted(fits, key=_evidence)}
    best = max(fits, key=_evidence)
    to_beat = best.evidence - 2 * _HOPELESS
    wholes = _graded(cells, best_of.pop(1), to_beat) if 1 in best_of else []
    found = [_unbroken(cells, whole) for whole in wholes]
    found += [fit for whole in wholes for fit in _broken(cells, whole, list(best_of.values()))]
    # A second gradient may only be the line from one domain to another.
    if not k and len(wholes) > 1 and wholes[1].evidence > max(wholes[0].evidence, best.evidence - _HOPELESS):
        found += _across(cells, wholes[0], rng)
    for groups in sorted((number for number in best_of if number <= best.groups), reverse=True):
        plain = best_of[groups]
        if groups == best.groups and plain.separation(cells) > _APART:
            break
        graded = [_unbroken(cells, fit) for fit in _graded(cells, plain, to_beat)]
        found += [fit for fit in graded if k or _is_sound(cells, fit)]
        if max(map(_evidence, [plain, *graded])) < max(map(_evidence, [best, *found])) - _HOPELESS:
            break
    return found


def _graded(cells: Cells, fit: Mixture, to_beat: float) -> list[Mixture]:
    """The fit with one gradient and then another, while they raise the evidence or come near it."""
    found = []
    most = min(MOST_GRADIENTS, cells.dimensions.max() // 2, len(cells) // (_ROWS_PER_GRADIENT * fit.groups))
    for _ in range(int(most)):
        wider = improve(cells, _with_next_gradient(cells, fit), _ROUNDS_FOR_A_GRADIENT, max(fit.evidence, to_beat))
        if wider.evidence > fit.evidence - _WITHIN_REACH:
            found.append(wider)
        if wider.evidence <= fit.evidence:
            break
        fit = wider
    return found


def _with_next_gradient(cells: Cells, fit: Mixture) -> Mixture:
    """A start along the leading axis of what is unexplained."""
    assert fit.centroids is not None
    residuals = (cells.values - fit.membership @ fit.centroids) * cells.present
    residuals -= residuals @ np.linalg.pinv(fit.gradients.means) @ fit.gradients.means
    weight = 1 / (cells.error + fit.within(cells))
    direction = _leading_axes(residuals * np.sqrt(weight)[:, None], 1)[:, 0]
    return fit.with_gradient(cells, direction, float(np.average((residuals @ direction) ** 2, weights=weight)))


def _across(cells: Cells, graded: Mixture, rng: np.random.Generator) -> list[Mixture]:
    """Domains that lie side by side along one gradient. The starts ignore it, or they would only slice it."""
    along = np.linalg.pinv(graded.gradients.means) @ graded.gradients.means
    starts = _Starts(replace(cells, values=cells.values - cells.values @ along), rng)
    return [_unbroken(cells, fit) for fit in _of_any_number(cells, starts, graded) if fit.groups > 1]


def _unbroken(cells: Cells, graded: Mixture) -> Mixture:
    prior = _FOR_ONE_GRADED_DOMAIN if graded.groups == 1 else 0.0
    return replace(graded, evidence=graded.evidence + unbroken_gain(cells, graded) + prior)


def _broken(cells: Cells, whole: Mixture, divisions: list[Mixture]) -> list[Mixture]:
    """Those divisions that have more evidence as humps along the whole's gradients than they had by themselves."""
    axes = [Positions.along(cells, whole, axis) for axis in range(whole.gradients.number)]
    evidences = [
        whole.evidence + max(broken_gain(axes[:number], fit.membership) for number in {1, len(axes)})
        for fit in divisions
    ]
    return [replace(fit, evidence=own) for fit, own in zip(divisions, evidences, strict=True) if own > fit.evidence]


class _Halving(NamedTuple):
    """A group cut across its leading axis."""

    scatter: float
    """Along that axis."""
    leavers: Array


class _Starts:
    """Starting groups, from the leading components of the values: a tree cut, splits of the last fit, and chance."""

    def __init__(self, cells: Cells, rng: np.random.Generator) -> None:
        from scipy.cluster.hierarchy import linkage
        from scipy.spatial.distance import pdist

        self._rng = rng
        is_small = cells.values.size <= _FEW_CELLS
        self._halvings = 3 if is_small else 2
        self._draws = 3 if is_small else 0
        # Noisy rows count for less. The added variance keeps a very precise one from deciding alone.
        self._weight = 1 / (cells.error + cells.total_variance / 2)
        self._scores = cells.values @ _leading_axes(cells.values * np.sqrt(self._weight)[:, None], MOST_DOMAINS)
        self._leaves = np.sort(rng.permutation(len(cells))[:_TREE_ROWS])
        self._tree = linkage(pdist(self._scores[self._leaves]), "ward") if len(cells) > 1 else np.zeros((0, 4))

    def labels(self, groups: int, previous: Mixture) -> list[Array]:
        from_tree = np.full(len(self._scores), UNGROUPED)
        from_tree[self._leaves] = cut(self._tree, groups)
        last = previous.membership.argmax(axis=1)
        halvings = sorted((self._halved(last == label) for label in np.unique(last)), key=lambda each: -each.scatter)
        from_last = [np.where(each.leavers, groups - 1, last) for each in halvings[: self._halvings]]
        by_chance = [self._by_chance(groups) for _ in range(self._draws)]
        return [from_tree, *from_last, *by_chance]

    def _halved(self, inside: Array) -> _Halving:
        weight = self._weight * inside
        deviations = self._scores - weight @ self._scores / weight.sum()
        along = deviations @ _leading_axes(deviations * np.sqrt(weight)[:, None], 1)[:, 0]
        return _Halving(float(weight @ along**2), inside & (along > 0))

    def _by_chance(self, groups: int) -> Array:
        """Each row goes to the nearest of a few that are drawn."""
        seeds = self._rng.choice(len(self._scores), groups, replace=False, p=self._weight / self._weight.sum())
        return np.asarray(((self._scores[:, None] - self._scores[seeds]) ** 2).sum(axis=2).argmin(axis=1))


def _leading_axes(values: Array, most: int) -> Array:
    """The first principal axes, as columns, by whichever way is cheaper for the table's shape."""
    if values.shape[1] > values.shape[0]:
        return np.linalg.svd(values, full_matrices=False).Vh[:most].T
    return np.linalg.eigh(values.T @ values).eigenvectors[:, ::-1][:, :most]
