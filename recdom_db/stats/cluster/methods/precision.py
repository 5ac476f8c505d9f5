"""The default method: a mixture that weighs each trial by its own error, and chooses the number of domains."""

from dataclasses import replace

import numpy as np
from scipy.special import softmax

from recdom_db.model.arrays import Array
from recdom_db.model.choices import Method
from recdom_db.model.grouping import UNGROUPED, Alternative, Caveat, Grouping
from recdom_db.model.profiles import Profiles
from recdom_db.stats.cluster.mixture import Cells, Mixture, improve, left_out_probabilities, moderated
from recdom_db.stats.cluster.recipe import Recipe
from recdom_db.stats.cluster.trees import cut
from recdom_db.stats.distance.additive import filled

MOST_DOMAINS = 12
SEARCH_ROWS = 1500
"""The number of domains is chosen on a sample of this size, and all rows then refine them."""
LEAST_GAP = 2.0
"""Centroids closer than this many standard deviations make one hump, however many sites there are."""
MOST_GRADIENTS = 2
LEAST_PROBABILITY = 0.45
_HOPELESS = 15.0
"""A fit whose log evidence is so far behind is not pursued."""
_APART = 7.0
"""Domains so many standard deviations apart are no slices of a gradient."""
_NEGLIGIBLE = 0.01
_MOST_ALTERNATIVES = 5
_TREE_ROWS = 500
_MOST_ROTATED = 200
_MOST_LOG_LEVEL = 1.5


def group(profiles: Profiles, recipe: Recipe) -> Grouping:
    grouping = group_cells(cells_of(profiles), recipe.k, recipe.seed)
    if profiles.has_error.all() or not profiles.has_error.any():
        return grouping
    return replace(grouping, caveats=(Caveat.ASSUMED_ERRORS if profiles.mostly_measured else Caveat.FEW_ERRORS,))


def group_cells(cells: Cells, k: int | None, seed: int) -> Grouping:
    rng, rows = np.random.default_rng(seed), len(cells.df)
    sample = np.sort(rng.choice(rows, SEARCH_ROWS, replace=False)) if rows > SEARCH_ROWS else np.arange(rows)
    searched = cells.take(sample) if rows > SEARCH_ROWS else cells
    fits = _search(searched, k, rng)
    chances = softmax([fit.evidence for fit in fits])
    fits = fits[: np.count_nonzero(chances >= min(_NEGLIGIBLE, chances[0]))]
    probabilities = [left_out_probabilities(searched, fit) for fit in fits]
    labels = [_labels(own) for own in probabilities]
    chosen = _fewest_wrong_pairs(labels, probabilities, chances)
    alternatives = [
        Alternative(len(Grouping.named(labels[index]).names), sample, labels[index], float(chances[index]))
        for index in dict.fromkeys([chosen, *range(len(fits))])
    ]
    final = probabilities[chosen]
    if rows > SEARCH_ROWS:
        start = np.full(rows, UNGROUPED)
        start[sample] = labels[chosen]
        final = left_out_probabilities(
            cells, improve(cells, Mixture.start(cells, start, final.shape[1] - 1, fits[chosen]), 30)
        )
    graded = bool(fits[chosen].gradients.size) and not k
    return Grouping.named(
        _labels(final), Method.PRECISION, final[:, :-1], alternatives=_distinct(alternatives), graded=graded
    )


def _labels(probabilities: Array) -> Array:
    """A row is ungrouped if it more likely belongs to no domain than to its best, or if it is torn between several."""
    best = probabilities[:, :-1].max(axis=1)
    return np.where(
        (best > probabilities[:, -1]) & (best >= LEAST_PROBABILITY), probabilities[:, :-1].argmax(axis=1), UNGROUPED
    )


def _fewest_wrong_pairs(labels: list[Array], probabilities: list[Array], chances: Array) -> int:
    """The grouping that puts fewest pairs wrongly together or apart, on average over all the fits (Binder 1978).

    Putting a pair together gains its chance of being together, less one half. That chance is the product of two rows
    of `shares`, so the sum over a group needs no table of pairs.
    """
    weights = chances[: len(labels)] / chances[: len(labels)].sum()
    shares = np.hstack([np.sqrt(weight) * own[:, :-1] for weight, own in zip(weights, probabilities, strict=True)])

    def gain(own: Array) -> float:
        members = own[:, None] == np.arange(own.max() + 1)
        sizes = members.sum(axis=0)
        return float(((members.T @ shares) ** 2).sum() - (shares[own >= 0] ** 2).sum() - sizes @ (sizes - 1) / 2)

    return int(np.argmax([gain(own) for own in labels]))


def _distinct(alternatives: list[Alternative]) -> tuple[Alternative, ...]:
    """Fits that place every row alike are one alternative."""
    found: dict[bytes, Alternative] = {}
    for each in alternatives:
        placing = Grouping.named(each.labels).labels.tobytes()
        same = found.get(placing)
        found[placing] = replace(same, probability=same.probability + each.probability) if same else each
    return tuple(found.values())[:_MOST_ALTERNATIVES]


def cells_of(profiles: Profiles) -> Cells:
    """The profiles as the model takes them. If few trials have an error, τ² stands for all of the scatter."""
    values = filled(profiles)
    present = profiles.present
    free_level = profiles.relative
    size = _log_levels(profiles)
    errors = profiles.errors
    if errors is None or not profiles.mostly_measured:
        return Cells(values, present.astype(float), np.zeros(values.shape), np.ones(len(size)), size, free_level)
    variances = profiles.variances
    is_correlated = not free_level or errors.df.shape[1] > 1
    if is_correlated and present.all() and len(profiles.terms) <= _MOST_ROTATED:
        values, variances = _rotated(profiles, values)
        present = np.ones(values.shape, bool)
        free_level = False
    known = profiles.has_error
    typical = np.where(known, np.nansum(variances, axis=1) / present.sum(axis=1), np.nan)
    shrunk, df = moderated(typical, errors.df[:, 0])
    pattern = np.where(known[:, None], np.nan_to_num(variances / typical[:, None]), present)
    return Cells(values, present.astype(float), pattern * shrunk[:, None], df, size, free_level)


def _log_levels(profiles: Profiles) -> Array:
    """z: each site's log yield level about their mean. All zero unless every level is positive."""
    if profiles.level is None or not (profiles.level > 0).all():
        return np.zeros(len(profiles))
    logs = np.log(profiles.level)
    return np.asarray(np.clip(logs - logs.mean(), -_MOST_LOG_LEVEL, _MOST_LOG_LEVEL))


def _rotated(profiles: Profiles, values: Array) -> tuple[Array, Array]:
    """Correlated contrasts and the two strata of a split plot are independent in the axes of their mean covariance."""
    assert profiles.errors
    errors, terms = profiles.errors, len(profiles.terms)
    used, which = np.unique(errors.shape, return_inverse=True)
    shapes = np.array([sum(stratum.matrix() for stratum in errors.shapes[shape]) for shape in used])
    centring = np.eye(terms) - profiles.relative / terms
    sizes, axes = np.linalg.eigh(centring @ np.tensordot(np.bincount(which), shapes, 1) @ centring)
    axes = axes[:, sizes > 1e-9 * sizes[-1]]
    return values @ axes, ((shapes @ axes) * axes).sum(axis=1)[which] * errors.scale[:, None]


def _search(cells: Cells, k: int | None, rng: np.random.Generator) -> list[Mixture]:
    """Distinct fits, best first. Numbers of domains are tried upward until two in a row do no better."""
    rows = len(cells.df)
    starts = _Starts(cells, rng)
    previous = improve(cells, Mixture.start(cells, np.zeros(rows, int), 1), 50)
    fits, best_at, best = [previous], 1, previous.evidence
    for groups in range(2, (k or min(MOST_DOMAINS, rows // 2)) + 1):
        tried = [Mixture.start(cells, labels, groups, previous) for labels in starts.labels(groups, previous)]
        for rounds, kept, margin in ((2, len(tried), 30), (3, 2, 5), (60, 2, np.inf)):
            tried = sorted(
                (improve(cells, fit, rounds, -np.inf if k else best - 5) for fit in tried),
                key=lambda fit: -fit.evidence,
            )
            tried = [fit for fit in tried[:kept] if fit.evidence > tried[0].evidence - margin]
        previous = max(tried, key=lambda fit: fit.evidence)
        sound = [fit for fit in tried if _is_sound(cells, fit)]
        fits = (sound or tried) if k else fits + sound
        if sound and max(fit.evidence for fit in sound) > best:
            best_at, best = groups, max(fit.evidence for fit in sound)
        if not k and (groups >= best_at + 2 or previous.evidence < best - _HOPELESS):
            break
    fits += _with_gradients(cells, fits, k)
    distinct = {
        Grouping.named(fit.membership.argmax(axis=1)).labels.tobytes(): fit
        for fit in sorted(fits, key=lambda fit: fit.evidence)
    }
    return sorted(distinct.values(), key=lambda fit: -fit.evidence)


def _is_sound(cells: Cells, fit: Mixture) -> bool:
    return bool(fit.membership.sum(axis=0).min() >= 1.5 and fit.separation(cells) >= LEAST_GAP)


def _with_gradients(cells: Cells, fits: list[Mixture], k: int | None) -> list[Mixture]:
    """Gradients can only explain domains away, so they are tried from the best number downward, while they compete."""
    by_groups = {fit.membership.shape[1]: fit for fit in sorted(fits, key=lambda fit: fit.evidence)}
    best, found = max(fits, key=lambda fit: fit.evidence), []
    for groups in sorted((number for number in by_groups if number <= best.membership.shape[1]), reverse=True):
        fit = plain = by_groups[groups]
        if plain is best and _APART < plain.separation(cells) < np.inf:
            break
        for _ in range(int(min(MOST_GRADIENTS, cells.dimensions.max() // 2))):
            assert fit.centroids is not None
            residuals = (cells.values - fit.membership @ fit.centroids) * cells.present
            residuals -= residuals @ np.linalg.pinv(fit.gradients[0]) @ fit.gradients[0]
            direction = _leading_axes(residuals / np.sqrt(cells.error + fit.within(cells))[:, None], 1)[:, 0]
            wider = improve(
                cells, fit.with_gradient(cells, direction), 40, max(fit.evidence, best.evidence - 2 * _HOPELESS)
            )
            if wider.evidence <= fit.evidence:
                break
            fit = wider
        found += [fit] * (fit is not plain and (bool(k) or groups == 1 or _is_sound(cells, fit)))
        if fit.evidence < max(each.evidence for each in (best, *found)) - _HOPELESS:
            break
    return found


class _Starts:
    """Starting groups, from the leading components of the values: a tree cut, splits of the last fit, and chance."""

    def __init__(self, cells: Cells, rng: np.random.Generator) -> None:
        from scipy.cluster.hierarchy import linkage
        from scipy.spatial.distance import pdist

        self._rng, self._small = rng, cells.values.size <= 2000
        self._weight = 1 / (cells.error + cells.total_variance / 2)
        weighted = cells.values * np.sqrt(self._weight)[:, None]
        self._scores = cells.values @ _leading_axes(weighted, MOST_DOMAINS)
        self._leaves = np.sort(rng.permutation(len(weighted))[:_TREE_ROWS])
        self._tree = linkage(pdist(self._scores[self._leaves]), "ward") if len(weighted) > 1 else np.zeros((0, 4))

    def labels(self, groups: int, previous: Mixture) -> list[Array]:
        from_tree = np.full(len(self._scores), UNGROUPED)
        from_tree[self._leaves] = cut(self._tree, groups)
        last = previous.membership.argmax(axis=1)
        splits = sorted((self._split(last, label) for label in np.unique(last)), key=lambda split: -split[0])
        by_chance = [self._by_chance(groups) for _ in range(3 if self._small else 0)]
        return [
            from_tree,
            *(np.where(side, groups - 1, last) for _, side in splits[: 3 if self._small else 2]),
            *by_chance,
        ]

    def _split(self, labels: Array, label: int) -> tuple[float, Array]:
        inside = labels == label
        weight = self._weight * inside
        deviations = self._scores - weight @ self._scores / weight.sum()
        along = deviations @ _leading_axes(deviations * np.sqrt(weight)[:, None], 1)[:, 0]
        return float(weight @ along**2), inside & (along > 0)

    def _by_chance(self, groups: int) -> Array:
        seeds = self._rng.choice(len(self._scores), groups, replace=False, p=self._weight / self._weight.sum())
        return np.asarray(((self._scores[:, None] - self._scores[seeds]) ** 2).sum(axis=2).argmin(axis=1))


def _leading_axes(values: Array, most: int) -> Array:
    if values.shape[1] > values.shape[0]:
        return np.linalg.svd(values, full_matrices=False)[2][:most].T
    return np.linalg.eigh(values.T @ values)[1][:, ::-1][:, :most]
