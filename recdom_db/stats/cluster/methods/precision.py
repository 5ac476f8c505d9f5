"""The default method: a mixture that weighs each trial by its own error, and chooses the number of domains.

The model and its fitting are in `cluster.mixture`. Here profiles become its cells, and its fits become a grouping.
"""

from dataclasses import replace

import numpy as np
from scipy.special import softmax

from recdom_db.model.arrays import Array
from recdom_db.model.choices import Method
from recdom_db.model.grouping import UNGROUPED, Alternative, Caveat, Grouping
from recdom_db.model.profiles import Profiles
from recdom_db.stats.cluster.magnification import magnifications
from recdom_db.stats.cluster.mixture.cells import Cells, moderated
from recdom_db.stats.cluster.mixture.em import improve, left_out_probabilities
from recdom_db.stats.cluster.mixture.model import Mixture
from recdom_db.stats.cluster.mixture.search import search
from recdom_db.stats.cluster.recipe import Recipe
from recdom_db.stats.distance.additive import filled

SEARCH_ROWS = 1500
"""The number of domains is chosen on a sample of this size, and all rows then refine them. A larger sample costs time;
a smaller one can miss a rare domain."""
_REFINING_ROUNDS = 30
"""A cap on the rounds of EM with all rows, which start near their answer."""
LEAST_PROBABILITY = 0.45
"""Just under a half, so that a site between two domains is placed, and one that is torn among more is not."""
_NEGLIGIBLE = 0.01
"""Fits less probable than this have no say in the choice, and are not reported."""
_MOST_ALTERNATIVES = 5
_MOST_ROTATED = 200
"""Past so many terms their covariances are too costly to hold, and their errors are taken as independent."""
_MOST_LOG_LEVEL = 1.5
"""z is cut off here, at 4.5 times the usual yield or 1/4.5 of it, so that one failed crop cannot decide γ."""


def group(profiles: Profiles, recipe: Recipe) -> Grouping:
    grouping = group_cells(cells_of(profiles), recipe.k, recipe.seed)
    if profiles.has_error.all() or not profiles.has_error.any():
        return grouping
    return replace(grouping, caveats=(Caveat.ASSUMED_ERRORS if profiles.mostly_measured else Caveat.FEW_ERRORS,))


def group_cells(cells: Cells, k: int | None, seed: int) -> Grouping:
    """Weighs the fits by their evidence, and takes the grouping that agrees best with them all."""
    rng = np.random.default_rng(seed)
    is_sampled = len(cells) > SEARCH_ROWS
    sample = np.sort(rng.choice(len(cells), SEARCH_ROWS, replace=False)) if is_sampled else np.arange(len(cells))
    searched = cells.take(sample) if is_sampled else cells
    fits = search(searched, k, rng)
    chances = softmax([fit.evidence for fit in fits])
    fits = fits[: np.count_nonzero(chances >= min(_NEGLIGIBLE, chances[0]))]
    probabilities = [left_out_probabilities(searched, fit) for fit in fits]
    labels = [_labels(own) for own in probabilities]
    chosen = _fewest_wrong_pairs(labels, probabilities, chances)
    alternatives = [
        Alternative(len(Grouping.named(labels[index]).names), sample, labels[index], float(chances[index]))
        for index in dict.fromkeys([chosen, *range(len(fits))])
    ]
    final = _refined(cells, fits[chosen], sample, labels[chosen]) if is_sampled else probabilities[chosen]
    graded = fits[chosen].gradients.number > 0 and not k
    return Grouping.named(
        _labels(final), Method.PRECISION, final[:, :-1], alternatives=_distinct(alternatives), graded=graded
    )


def _refined(cells: Cells, fit: Mixture, sample: Array, labels: Array) -> Array:
    """Every row's probabilities, starting from the fit and the labels of a sample."""
    start = np.full(len(cells), UNGROUPED)
    start[sample] = labels
    return left_out_probabilities(cells, improve(cells, Mixture.start(cells, start, fit.groups, fit), _REFINING_ROUNDS))


def _labels(probabilities: Array) -> Array:
    """A row is ungrouped if it more likely belongs to no domain than to its best, or if it is torn between several."""
    of_domains = probabilities[:, :-1]
    best = of_domains.max(axis=1)
    is_placed = (best > probabilities[:, -1]) & (best >= LEAST_PROBABILITY)
    return np.where(is_placed, of_domains.argmax(axis=1), UNGROUPED)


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
        together = ((members.T @ shares) ** 2).sum() - (shares[own >= 0] ** 2).sum()
        return float(together - sizes @ (sizes - 1) / 2)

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
    """The profiles as the model takes them. If few trials have an error, τ² stands for all of the scatter.

    Responses are divided by their sites' magnifications, so that a difference in yield level alone is no difference.
    """
    present = profiles.present
    free_level = profiles.relative
    levels = _log_levels(profiles)
    magnified = (magnifications(profiles.values, levels) if free_level else np.ones(len(profiles)))[:, None]
    values = filled(replace(profiles, values=profiles.values / magnified))
    errors = profiles.errors
    if errors is None or not profiles.mostly_measured:
        return Cells(values, present.astype(float), np.zeros(values.shape), np.ones(len(values)), levels, free_level)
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
    return Cells(values, present.astype(float), pattern * shrunk[:, None] / magnified**2, df, levels, free_level)


def _log_levels(profiles: Profiles) -> Array:
    """z: each site's log yield level about their mean. All zero unless every level is positive."""
    if profiles.level is None or not (profiles.level > 0).all():
        return np.zeros(len(profiles))
    logs = np.log(profiles.level)
    return np.asarray(np.clip(logs - logs.mean(), -_MOST_LOG_LEVEL, _MOST_LOG_LEVEL))


def _rotated(profiles: Profiles, values: Array) -> tuple[Array, Array]:
    """The values and their variances in the axes of their mean covariance.

    Correlated contrasts, and the two strata of a split plot, are independent there.
    """
    assert profiles.errors
    errors = profiles.errors
    terms = len(profiles.terms)
    used, which = np.unique(errors.shape, return_inverse=True)
    shapes = np.array([sum(stratum.matrix() for stratum in errors.shapes[shape]) for shape in used])
    centring = np.eye(terms) - 1 / terms if profiles.relative else np.eye(terms)
    sizes, axes = np.linalg.eigh(centring @ np.tensordot(np.bincount(which), shapes, 1) @ centring)
    axes = axes[:, sizes > 1e-9 * sizes[-1]]
    return values @ axes, ((shapes @ axes) * axes).sum(axis=1)[which] * errors.scale[:, None]
