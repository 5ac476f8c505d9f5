"""Describes domains by their sites' attributes, and makes a key that places a farm by them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc, chdtrc, fdtrc

from recdom_db.model.arrays import Array
from recdom_db.stats.inference import LEVEL

DEPTH = 3
"""The most questions on the way to a domain. A longer key is hard to follow in the field, and fits chance."""
LEAST_SITES = 8
"""With fewer, cross-validation can hardly tell a key from a guess."""
LEAST_COVERAGE = 0.8
"""The share of sites that must have an attribute. Each one that is used costs the key the sites that lack it."""
_LEAST_GAIN = 0.04
"""The fall in Gini impurity that earns a question. Less lets in chance splits; more leaves out small domains."""
_RULE_COVERS_ONE_IN = 40
"""A rule must cover one in so many of the sites, and at least two."""
_FOLDS = 10
_FEW_SITES = 300
_REPEATS_WITH_FEW_SITES = 3
"""With few sites the accuracy depends on how the folds fall, so they are dealt several times."""


@dataclass(frozen=True)
class Condition:
    column: int
    threshold: float
    above: bool


@dataclass(frozen=True)
class Rule:
    conditions: tuple[Condition, ...]
    domain: int
    sites: int
    right: int

    @property
    def confidence(self) -> float:
        """The share of the rule's sites that are in its domain, by Laplace's rule, so that 3 of 3 is not certainty."""
        return (self.right + 1) / (self.sites + 2)

    def fits(self, values: Array) -> Array:
        fits = np.ones(len(values), bool)
        for each in self.conditions:
            fits &= values[:, each.column] >= each.threshold if each.above else values[:, each.column] < each.threshold
        return fits


@dataclass(frozen=True)
class Key:
    rules: tuple[Rule, ...]
    accuracy: float
    """Cross-validated."""
    baseline: float
    """That of always naming the largest domain."""
    sites: int

    @property
    def useful(self) -> bool:
        """Better than that guess, by a one-sided binomial test at 5%."""
        right = round(self.accuracy * self.sites)
        return len(self.rules) > 1 and right > 0 and bool(bdtrc(right - 1, self.sites, self.baseline) < LEVEL)

    def place(self, values: Array) -> Array:
        """Each row's rule; −1 where it lacks a value that it needs."""
        return _placed(self.rules, values)


def _placed(rules: tuple[Rule, ...], values: Array) -> Array:
    fits = np.array([rule.fits(values) for rule in rules])
    return np.where(fits.any(axis=0), fits.argmax(axis=0), -1)


def make_key(values: Array, domains: Array, seed: int) -> Key | None:
    """A shallow classification tree. Nothing in it is tuned to the data, so cross-validation does not flatter it.

    Columns that few sites have are passed over, and so are sites that lack one of the rest. None if too little is left.
    """
    grouped = domains >= 0
    if grouped.sum() < LEAST_SITES:
        return None
    columns = np.flatnonzero(np.isfinite(values[grouped]).mean(axis=0) >= LEAST_COVERAGE)
    rows = grouped & np.isfinite(values[:, columns]).all(axis=1)
    values = values[rows]
    domains = domains[rows]
    if not len(columns) or len(domains) < LEAST_SITES or len(np.unique(domains)) < 2:
        return None
    return Key(
        rules=_rules(values, domains, columns, seed),
        accuracy=_cross_validated_accuracy(values, domains, columns, seed),
        baseline=np.bincount(domains).max() / len(domains),
        sites=len(domains),
    )


def _cross_validated_accuracy(values: Array, domains: Array, columns: Array, seed: int) -> float:
    rng = np.random.default_rng(seed)
    repeats = _REPEATS_WITH_FEW_SITES if len(domains) < _FEW_SITES else 1
    folds = min(_FOLDS, len(domains))
    right = 0
    for _ in range(repeats):
        # Dealt out domain by domain, so that every fold has its share of each.
        fold = np.argsort(np.lexsort((rng.random(len(domains)), domains))) % folds
        for number in range(folds):
            held_out = fold == number
            rules = _rules(values[~held_out], domains[~held_out], columns, seed)
            guesses = np.array([rule.domain for rule in rules])[_placed(rules, values[held_out])]
            right += (guesses == domains[held_out]).sum()
    return right / repeats / len(domains)


def _rules(values: Array, domains: Array, columns: Array, seed: int) -> tuple[Rule, ...]:
    """The tree's leaves. A question whose answers all lead to one domain is not asked."""
    from sklearn.tree import DecisionTreeClassifier

    least = max(2, len(domains) // _RULE_COVERS_ONE_IN)
    model = DecisionTreeClassifier(
        max_depth=DEPTH, min_samples_leaf=least, min_impurity_decrease=_LEAST_GAIN, random_state=seed
    )
    tree = model.fit(values[:, columns], domains).tree_

    def rule(rows: Array, conditions: tuple[Condition, ...]) -> Rule:
        counts = np.bincount(domains[rows])
        return Rule(conditions, domain=int(counts.argmax()), sites=int(counts.sum()), right=int(counts.max()))

    def rules_under(node: int, rows: Array, conditions: tuple[Condition, ...]) -> list[Rule]:
        if tree.children_left[node] < 0:
            return [rule(rows, conditions)]
        column = int(columns[tree.feature[node]])
        high = rows & (values[:, column] > tree.threshold[node])
        low = rows & ~high
        threshold = _round_between(values[low, column].max(), values[high, column].min())
        found = rules_under(tree.children_left[node], low, (*conditions, Condition(column, threshold, above=False)))
        found += rules_under(tree.children_right[node], high, (*conditions, Condition(column, threshold, above=True)))
        return found if len({each.domain for each in found}) > 1 else [rule(rows, conditions)]

    return tuple(rules_under(0, np.ones(len(domains), bool), ()))


def _round_between(low: float, high: float) -> float:
    """The roundest number near the middle of the gap."""
    middle = (low + high) / 2
    for digits in range(-9, 15):
        near = round(middle, digits)
        if abs(near - middle) <= (high - low) / 4:
            return float(near)
    return high


class Separation(NamedTuple):
    """NaN where the attribute does not vary, or there are too few sites or domains."""

    share: float
    """Of the attribute's variation, that which lies between domains."""
    p: float


def separation(values: Array, domains: Array) -> Separation:
    """How well one attribute tells the domains apart.

    One column is a measurement, tested by F. Several are a category, tested by χ², with Cramér's V² as the share.
    """
    known = np.isfinite(values).all(axis=1) & (domains >= 0)
    values = values[known]
    members = domains[known, None] == np.unique(domains[known])
    sites, groups = members.shape
    if not 1 < groups < sites or not np.ptp(values, axis=0).any():
        return Separation(np.nan, np.nan)
    values = values[:, np.ptp(values, axis=0) > 0]
    sizes = members.sum(axis=0)
    totals = members.T @ values
    expected = np.outer(sizes, values.mean(axis=0))
    if values.shape[1] > 1:
        chi_square = ((totals - expected) ** 2 / expected).sum()
        share = chi_square / sites / (min(totals.shape) - 1)
        return Separation(float(share), float(chdtrc((groups - 1) * (values.shape[1] - 1), chi_square)))
    between_ss = ((totals - expected)[:, 0] ** 2 / sizes).sum()
    share = min(between_ss / (values.var() * sites), 1 - 1e-12)
    f = share / (groups - 1) / ((1 - share) / (sites - groups))
    return Separation(float(share), float(fdtrc(groups - 1, sites - groups, f)))
