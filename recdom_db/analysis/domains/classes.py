"""The classes into which one attribute puts sites: its own values, or ranges of a measurement."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count, islice

import numpy as np
import pandas as pd

from recdom_db.analysis.attributes import MOST_CATEGORIES, as_numbers
from recdom_db.model.arrays import Array
from recdom_db.model.labels import natural_order, range_names
from recdom_db.model.refusals import Refusal, Why

MOST_CLASSES = 200
MOST_CLASSES_PER_SITE = 0.8
"""An attribute with more values than either of these measures the sites, and does not class them."""
MOST_LEVELS = 5
"""Up to so many numbers, shared among the sites, are levels that someone chose. Ranges would hardly be fewer."""
LEAST_SPAN_FILLED = 0.75
"""Codes count 1, 2, 3 with few gaps. Measurements in whole numbers leave more of their span unused."""
LEAST_SITES_FOR_THREE = 12
"""Low, middle and high show a bend that two ranges hide, but need about four sites each to have a mean worth giving."""
CUT_SLACK = 0.15
"""The share of a range's sites by which a cut may move to reach a round number. The ranges stay about equal."""


@dataclass(frozen=True)
class AttributeClasses:
    attribute: str
    """As it is stored, with its unit."""
    names: tuple[str, ...]
    """In order. A range between the user's cuts may hold no site."""
    cuts: tuple[float, ...] = ()
    """Ascending, and empty for categories. A value at a cut belongs to the range above it."""

    @classmethod
    def of(cls, attribute: str, values: pd.Series, sites: int, cuts: Sequence[float] = ()) -> "AttributeClasses":
        """`values` are text, one for each of the `sites` that has one, or several for a site whose trials differ."""
        numbers = pd.to_numeric(values, errors="coerce").to_numpy(float)
        is_number = np.isfinite(numbers)
        if cuts and not is_number.all():
            raise Refusal(Why.CUT_ON_WORDS, attribute=attribute, value=values[~is_number].iloc[0])
        if not len(values) or not is_number.all():
            return cls._of_categories(attribute, values, sites)
        if not cuts and _are_codes(numbers):
            return cls(attribute, tuple(values.iloc[np.unique(numbers, return_index=True)[1]]))
        ordered = tuple(sorted({float(cut) for cut in cuts or round_cuts(numbers)}))
        if not any(numbers.min() < cut <= numbers.max() for cut in ordered):
            raise Refusal(Why.CUTS_DIVIDE_NOTHING, attribute=attribute, least=numbers.min(), most=numbers.max())
        return cls(attribute, range_names(ordered), ordered)

    @classmethod
    def _of_categories(cls, attribute: str, values: pd.Series, sites: int) -> "AttributeClasses":
        spellings = {text.casefold(): text for text in reversed(natural_order(values.unique()))}
        if len(spellings) > min(MOST_CLASSES, max(MOST_CLASSES_PER_SITE * sites, 2)):
            raise Refusal(Why.TOO_MANY_CLASSES, attribute=attribute, values=len(spellings))
        return cls(attribute, tuple(natural_order(spellings.values())))

    def classify(self, values: pd.Series) -> Array:
        """The class of each text, which is in the stored unit. None where it is missing, or is in no class."""
        names = np.array([*self.names, None], dtype=object)
        numbers = as_numbers(values)
        if self.cuts:
            positions = np.where(np.isnan(numbers), -1, np.searchsorted(self.cuts, numbers, side="right"))
        else:
            by_text = {name.casefold(): at for at, name in enumerate(self.names)}
            # So that 2.0 is in the class 2, and Y in the class yes.
            by_number = {number: at for at, number in enumerate(as_numbers(pd.Series(self.names, dtype=object)))}
            texts = (text.casefold() if isinstance(text, str) else "" for text in values)
            found = (by_text.get(text, by_number.get(number, -1)) for text, number in zip(texts, numbers, strict=True))
            positions = np.fromiter(found, int)
        classes: Array = names[positions]
        return classes


def _are_codes(numbers: Array) -> bool:
    distinct = np.unique(numbers)
    if len(distinct) <= max(min(MOST_LEVELS, MOST_CLASSES_PER_SITE * len(numbers)), 2):
        return True
    is_counting = (distinct % 1 == 0).all() and distinct[0] >= 0 and distinct[-1] <= MOST_CATEGORIES
    return bool(is_counting and len(distinct) >= LEAST_SPAN_FILLED * distinct[-1])


def round_cuts(numbers: Array) -> list[float]:
    """Round numbers that divide these, which are not all equal, into ranges of about equal counts."""
    ordered = np.sort(numbers)
    ranges = 3 if len(ordered) >= LEAST_SITES_FOR_THREE else 2
    size = len(ordered) / ranges
    # A cut can fall only between unequal values. These are the counts that it can have below it.
    possible = np.flatnonzero(np.diff(ordered)) + 1
    cuts = {}
    for wanted in size * np.arange(1, ranges):
        distance = np.abs(possible - wanted)
        near = possible[distance <= max(CUT_SLACK * size, distance.min())]
        cut = _roundest(ordered[near[0] - 1], ordered[near[-1]])
        cuts[int(np.searchsorted(ordered, cut))] = cut
    return list(cuts.values())


def _roundest(above: float, up_to: float) -> float:
    """Tries multiples of 1000, 500, 100, 50 and so on, each time the one nearest to the middle."""
    middle = (above + up_to) / 2
    first = math.ceil(math.log10(max(abs(above), abs(up_to))))
    steps = (digit * 10.0**power for power in count(first, -1) for digit in (5, 1))
    # No float has more than 17 digits, and each digit takes two steps.
    multiples = (float(f"{round(middle / step) * step:.15g}") for step in islice(steps, 2 * 17))
    return next((cut for cut in multiples if above < cut <= up_to), float(up_to))
