"""Wallace and Boulton's (1968) classification by the shortest message.

The classes are those with which the sites' attributes can be told in the fewest digits: first the classes, and then
each site's values by them. Within a class the attributes are independent: a measurement is normal, and a category has
its own chances. A further class must shorten the second part by more than it adds to the first, so the number of
classes needs no test. A missing value is left out of the message. The lengths, in nits, are those of Wallace and Dowe
(2000, Statistics and Computing 10, 73–83). For a class of n sites, with κ the lattice constant of two dimensions,

    M chances p:       (M − 1) (log(n / 12) + 1) / 2 − log (M − 1)! − Σ log p / 2
    a mean and an SD:  log(range × log(range / precision)) + log(2 n² / σ²) / 2 + 1 + log κ

A class can instead say that an attribute is as it is in all sites, so an idle attribute costs almost nothing.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import gammaln, logsumexp

from recdom_db.model.arrays import Array
from recdom_db.model.grouping import Alternative, Caveat, Grouping
from recdom_db.model.profiles import Profiles
from recdom_db.stats.cluster.recipe import Recipe

_KAPPA = 5 / (36 * np.sqrt(3))
_LEAST_SITES = 3.0
"""A class needs about so many to have a spread of its own."""
_MOST_STATES = 7
_RELATED = 0.4
"""A correlation within classes that is enough to make classes by itself."""
_MOST_CLASSES = 20
_MOST_SEARCHED = 2000
_STARTS = 6
_PATIENCE = 2
_MOST_SWEEPS = 60
_SETTLED = 0.01


class _Classes(NamedTuple):
    length: float
    shares: Array
    """Sites × classes."""


def _chances_length(chances: Array, sizes: Array) -> Array:
    """The states are along the last axis."""
    states = chances.shape[-1]
    return np.asarray((states - 1) * (np.log(sizes / 12) + 1) / 2 - gammaln(states) - np.log(chances).sum(axis=-1) / 2)


@dataclass(frozen=True)
class _Category:
    states: Array
    """Sites × states, with a row of zeros where it is missing."""

    def told(self, shares: Array, of: "_Category") -> tuple[Array, Array]:
        """With classes made of these sites: each one's own length, and that of each of `of`'s sites by each."""
        counts = shares.T @ self.states
        sizes = counts.sum(axis=1)
        chances = (counts + 0.5) / (sizes + counts.shape[1] / 2)[:, None]
        return np.maximum(_chances_length(chances, np.maximum(sizes, 1)), 0), -of.states @ np.log(chances).T

    def take(self, rows: Array) -> "_Category":
        return _Category(self.states[rows])


@dataclass(frozen=True)
class _Measurement:
    values: Array
    """In units of their range."""
    precision: float
    """The step in which they were recorded. No spread is taken to be less than half of it."""

    @classmethod
    def of(cls, values: Array) -> "_Measurement":
        """As they are or as their logs, whichever one normal tells more shortly. A long tail is then no class."""
        known = values[np.isfinite(values)]
        if known.min() > 0 and np.log(np.log(known).std()) + np.log(known).mean() < np.log(known.std()):
            values = np.log(values)
        distinct = np.unique(values[np.isfinite(values)])
        span = np.ptp(distinct)
        # Many sites at one value, such as none of an input, are no class that is known more finely than the rest.
        step = max(np.diff(distinct).min() / span, 1 / (2 * len(distinct)))
        return cls((values - distinct[0]) / span, min(step, 0.5))

    def told(self, shares: Array, of: "_Measurement") -> tuple[Array, Array]:
        is_known = np.isfinite(self.values)
        values = self.values[is_known, None]
        shares = shares[is_known]
        sizes = np.maximum(shares.sum(axis=0), 1e-9)
        means = (shares * values).sum(axis=0) / sizes
        variances = (shares * (values - means) ** 2).sum(axis=0) / np.maximum(sizes - 1, 1e-9)
        variances = np.clip(variances, self.precision**2 / 4, 1)
        own = np.log(np.log(2 / self.precision)) + np.log(2 * sizes**2 / variances) / 2 + 1 + np.log(_KAPPA)
        by_class = (np.log(2 * np.pi * variances) + (of.values[:, None] - means) ** 2 / variances) / 2
        return np.where(sizes >= _LEAST_SITES - 0.5, np.maximum(own, 0), np.inf), np.nan_to_num(by_class)

    def take(self, rows: Array) -> "_Measurement":
        return _Measurement(self.values[rows], self.precision)


_Attribute = _Category | _Measurement


def group(profiles: Profiles, recipe: Recipe) -> Grouping:
    attributes = list(_attributes(profiles))
    rows = profiles.sample(_MOST_SEARCHED, recipe.seed)
    searched = [each.take(rows) for each in attributes]
    found = _search(searched, profiles.values[rows], recipe)
    best = found[-1] if recipe.k else min(found, key=lambda each: each.length)
    shares = _reassigned(searched, best.shares, attributes, len(profiles)).shares
    odds = np.exp(min(each.length for each in found) - np.array([each.length for each in found]))
    alternatives = [
        Alternative(each.shares.shape[1], rows, each.shares.argmax(axis=1), float(own / odds.sum()))
        for each, own in zip(found, odds, strict=True)
        if not recipe.k and own >= 0.01
    ]
    alternatives.sort(key=lambda each: -each.probability)
    labels = shares.argmax(axis=1)
    caveats = (Caveat.RELATED_ATTRIBUTES,) if labels.any() and _are_related(attributes, labels) else ()
    return Grouping.named(labels, recipe.method, shares, alternatives=tuple(alternatives), caveats=caveats)


def _are_related(attributes: list[_Attribute], labels: Array) -> bool:
    """Some two measurements go together within the classes, by more than chance."""
    table = pd.DataFrame(dict(enumerate(each.values for each in attributes if isinstance(each, _Measurement))))
    if table.shape[1] < 2:
        return False
    correlations = (table - table.groupby(labels).transform("mean")).corr().abs().to_numpy()
    return bool((np.triu(correlations, 1) > max(_RELATED, 3 / np.sqrt(len(table)))).any())


def _attributes(profiles: Profiles) -> Iterator[_Attribute]:
    """Those that vary. A score with a few values is a category."""
    variable = np.arange(len(profiles.terms)) if profiles.variable is None else profiles.variable
    for number in np.unique(variable):
        columns = profiles.values[:, variable == number]
        known = columns[np.isfinite(columns)]
        distinct = np.unique(known)
        if len(distinct) < 2:
            continue
        if columns.shape[1] > 1:
            yield _Category((columns == np.nanmax(columns, axis=0)).astype(float))
        elif len(distinct) <= max(min(_MOST_STATES, len(known) // 3), 2):
            yield _Category((columns == distinct).astype(float))
        else:
            yield _Measurement.of(columns[:, 0])


def _reassigned(attributes: list[_Attribute], shares: Array, of: list[_Attribute], sites: int) -> _Classes:
    """One step of EM: the classes that these shares make, and then the shares of the sites in `of`."""
    count = shares.shape[1]
    weights = (shares.sum(axis=0) + 0.5) / (len(shares) + count / 2)
    # The classes can be told in any order, which saves log K!.
    length = max(float(_chances_length(weights, np.array(len(shares)))) - gammaln(count + 1), 0) + np.log(2) * count
    by_class = np.zeros((sites, count)) - np.log(weights)
    with_all = np.column_stack([shares, np.ones(len(shares))])
    for attribute, other in zip(attributes, of, strict=True):
        own, told = attribute.told(with_all, other)  # type: ignore[arg-type]
        on_own_sites = told if other is attribute else attribute.told(with_all, attribute)[1]  # type: ignore[arg-type]
        saved = (shares * (on_own_sites[:, -1:] - on_own_sites[:, :-1])).sum(axis=0)
        differs = saved > own[:-1]
        length += own[:-1][differs].sum() + np.log(2) * count * (count > 1)
        length += 0 if differs.all() else np.nan_to_num(own[-1], posinf=0)
        by_class += np.where(differs, told[:, :-1], told[:, -1:])
    totals = logsumexp(-by_class, axis=1, keepdims=True)
    return _Classes(float(length - totals.sum()), np.exp(-by_class - totals))


def _settled(attributes: list[_Attribute], labels: Array) -> _Classes:
    best = _reassigned(attributes, np.eye(labels.max() + 1)[labels], attributes, len(labels))
    for _ in range(_MOST_SWEEPS):
        moved = _reassigned(attributes, best.shares, attributes, len(labels))
        if moved.length > best.length - _SETTLED:
            break
        best = moved
    return best


def _search(attributes: list[_Attribute], values: Array, recipe: Recipe) -> list[_Classes]:
    """The best for each number of classes in turn, until more have twice failed to shorten the message."""
    rng = np.random.default_rng(recipe.seed)
    points = np.nan_to_num(values - np.nanmean(values, axis=0))
    points /= np.where(points.any(axis=0), points.std(axis=0), 1) + 1e-300
    found = [_settled(attributes, np.zeros(len(values), int))]
    most = recipe.k or min(_MOST_CLASSES, int(len(values) // _LEAST_SITES))
    for count in range(2, most + 1):
        starts = [*_splits(found[-1].shares.argmax(axis=1), points), *_fresh_starts(points, count, rng)]
        tried = [_settled(attributes, labels) for labels in starts if len(np.unique(labels)) == count]
        # A class that ends up with no site of its own is only a way of having fewer.
        whole = [each for each in tried if len(np.unique(each.shares.argmax(axis=1))) == count]
        if not whole:
            break
        found.append(min(whole, key=lambda each: each.length))
        if not recipe.k and np.argmin([each.length for each in found]) < len(found) - _PATIENCE:
            break
    return found


def _splits(labels: Array, points: Array) -> Iterator[Array]:
    """Each class in two, across its longest axis."""
    for label in range(labels.max() + 1):
        own = points[labels == label] - points[labels == label].mean(axis=0)
        divided = labels.copy()
        divided[labels == label] = np.where(
            own @ np.linalg.svd(own, full_matrices=False).Vh[0] > 0, label, labels.max() + 1
        )
        yield divided


def _fresh_starts(points: Array, count: int, rng: np.random.Generator) -> Iterator[Array]:
    from sklearn.cluster import KMeans

    if len(np.unique(points, axis=0)) >= count:
        for seed in rng.integers(2**31, size=_STARTS):
            yield KMeans(count, n_init=1, random_state=seed).fit_predict(points)
