"""What sets domains apart in their sites' attributes, and the key that places a farm by them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recdom_db.analysis.attributes import Attribute, SiteAttributes
from recdom_db.analysis.seasons.lasting import SiteDomains
from recdom_db.model.arrays import Array
from recdom_db.stats.cluster.key import Condition, Key, Rule, make_key, separation
from recdom_db.stats.distance.scaling import is_binary
from recdom_db.stats.inference import holm


@dataclass(frozen=True)
class InClass:
    attribute: str
    category: str
    holds: bool


@dataclass(frozen=True)
class Answered:
    attribute: str
    yes: bool


@dataclass(frozen=True)
class BeyondCut:
    attribute: str
    cut: float
    above: bool


Clause = InClass | Answered | BeyondCut


@dataclass(frozen=True)
class KeyRule:
    clauses: tuple[Clause, ...]
    domain: str
    sites: int
    confidence: float


@dataclass(frozen=True)
class Commonest:
    category: str
    share: float


@dataclass(frozen=True)
class Span:
    median: float
    low: float
    high: float


@dataclass(frozen=True)
class AttributeInDomain:
    """`explained` is the share of the attribute's variation that lies between domains."""

    attribute: str
    domain: str
    typical: Commonest | Span | None
    explained: float
    p_adjusted: float


@dataclass(frozen=True)
class DomainKey:
    attributes: SiteAttributes
    domains: SiteDomains
    seed: int
    drawn_by: str | None = None
    """The attribute that the domains were drawn by, and which is therefore their key."""

    @cached_property
    def fitted(self) -> Key | None:
        if len(self.domains.names) < 2 or self.drawn_by:
            return None
        return make_key(self.attributes.values, self.domains.labels, self.seed)

    @property
    def useful(self) -> Key | None:
        return self.fitted if self.fitted and self.fitted.useful else None

    @cached_property
    def rules(self) -> list[KeyRule]:
        if self.drawn_by:
            sizes = np.bincount(self.domains.labels + 1, minlength=len(self.domains.names) + 1)[1:]
            classes = zip(self.domains.names, sizes, strict=True)
            return [KeyRule((InClass(self.drawn_by, name, holds=True),), name, sites, 1.0) for name, sites in classes]
        return [
            KeyRule(self._clauses(rule), self.domains.names[rule.domain], rule.sites, rule.confidence)
            for rule in (self.useful.rules if self.useful else ())
        ]

    @property
    def needs(self) -> list[str]:
        """The attributes that the key asks about."""
        return list(dict.fromkeys(clause.attribute for rule in self.rules for clause in rule.clauses))

    def _clauses(self, rule: Rule) -> tuple[Clause, ...]:
        encoding = self.attributes.encoding
        # A later limit on the same side of one attribute is the tighter one.
        tightest = {(each.column, each.above): each for each in rule.conditions}.values()
        # And once a category is named, what it is not goes without saying.
        named = {encoding.attribute_of(each.column) for each in tightest if each.above}
        implied = {attribute for attribute in named if attribute.categories}
        kept = [each for each in tightest if each.above or encoding.attribute_of(each.column) not in implied]
        return tuple(map(self._clause, kept))

    def _clause(self, condition: Condition) -> Clause:
        attribute = self.attributes.encoding.attribute_of(condition.column)
        if attribute.categories:
            category = self.attributes.encoding.category_of(condition.column)
            others = [each for each in attribute.categories if each != category]
            if not condition.above and len(others) == 1:
                return InClass(attribute.name, others[0], holds=True)
            return InClass(attribute.name, category, holds=condition.above)
        if is_binary(self.attributes.values[:, [condition.column]]).all():
            return Answered(attribute.name, condition.above)
        return BeyondCut(attribute.name, condition.threshold, condition.above)

    def description(self) -> list[AttributeInDomain]:
        """The attribute that sets the domains apart most clearly comes first."""
        encoding = self.attributes.encoding
        labels = self.domains.labels
        columns = [self.attributes.values[:, encoding.variable == at] for at in range(len(encoding.attributes))]
        tests = [separation(own, labels) for own in columns]
        p = np.array([test.p for test in tests])
        adjusted = holm(p)
        found = []
        for at in np.argsort(p, kind="stable")[: np.isfinite(p).sum()]:
            attribute = encoding.attributes[at]
            for label, domain in enumerate(self.domains.names):
                typical = _typical(attribute, columns[at][(labels == label) & np.isfinite(columns[at]).all(axis=1)])
                found.append(AttributeInDomain(attribute.name, domain, typical, tests[at].share, adjusted[at]))
        return found


def _typical(attribute: Attribute, values: Array) -> Commonest | Span | None:
    if not len(values):
        return None
    if attribute.categories:
        return Commonest(attribute.categories[values.sum(axis=0).argmax()], values.mean(axis=0).max())
    return Span(float(np.median(values)), values.min(), values.max())
