"""Describes domains by their sites' attributes, and makes a key that places a farm by them."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import bdtrc, chdtrc, fdtrc

from recdom_db.model.arrays import Array
from recdom_db.stats.inference import LEVEL

DEPTH = 3
LEAST_SITES = 8
LEAST_COVERAGE = 0.8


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
    """A shallow classification tree. Nothing in it is tuned, so its cross-validated accuracy is not flattered.

    Columns that few sites have are passed over, and so are sites that lack one of the rest. None if too little is left.
    """
    values, domains = values[domains >= 0], domains[domains >= 0]
    if len(domains) < LEAST_SITES:
        return None
    columns = np.flatnonzero(np.isfinite(values).mean(axis=0) >= LEAST_COVERAGE)
    rows = np.isfinite(values[:, columns]).all(axis=1)
    values, domains = values[rows], domains[rows]
    if not len(columns) or len(domains) < LEAST_SITES or len(np.unique(domains)) < 2:
        return None
    right, repeats, rng = 0, 3 if len(domains) < 300 else 1, np.random.default_rng(seed)
    for _ in range(repeats):
        # Dealt out domain by domain, so that every fold has its share of each.
        fold = np.argsort(np.lexsort((rng.random(len(domains)), domains))) % min(10, len(domains))
        for number in range(fold.max() + 1):
            rules = _rules(values[fold != number], domains[fold != number], columns, seed)
            guesses = np.array([rule.domain for rule in rules])[_placed(rules, values[fold == number])]
            right += (guesses == domains[fold == number]).sum()
    baseline = np.bincount(domains).max() / len(domains)
    return Key(_rules(values, domains, columns, seed), right / repeats / len(domains), baseline, len(domains))


def _rules(values: Array, domains: Array, columns: Array, seed: int) -> tuple[Rule, ...]:
    from sklearn.tree import DecisionTreeClassifier

    least = max(2, len(domains) // 40)
    model = DecisionTreeClassifier(
        max_depth=DEPTH, min_samples_leaf=least, min_impurity_decrease=0.04, random_state=seed
    )
    tree: Any = model.fit(values[:, columns], domains).tree_

    def rule(rows: Array, conditions: tuple[Condition, ...]) -> Rule:
        counts = np.bincount(domains[rows])
        return Rule(conditions, int(counts.argmax()), int(counts.sum()), int(counts.max()))

    def below(node: int, rows: Array, conditions: tuple[Condition, ...]) -> list[Rule]:
        if tree.children_left[node] < 0:
            return [rule(rows, conditions)]
        column = int(columns[tree.feature[node]])
        above = values[:, column] > tree.threshold[node]
        threshold = _round_between(values[rows & ~above, column].max(), values[rows & above, column].min())
        found = below(tree.children_left[node], rows & ~above, (*conditions, Condition(column, threshold, False)))
        found += below(tree.children_right[node], rows & above, (*conditions, Condition(column, threshold, True)))
        return found if len({each.domain for each in found}) > 1 else [rule(rows, conditions)]

    return tuple(below(0, np.ones(len(domains), bool), ()))


def _round_between(low: float, high: float) -> float:
    """The roundest number near the middle of the gap."""
    for digits in range(-9, 15):
        if abs((near := round((low + high) / 2, digits)) - (low + high) / 2) <= (high - low) / 4:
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
