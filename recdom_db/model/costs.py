"""The price of the crop and the costs that vary, for all sites and for some."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from recdom_db.model.arrays import Array
from recdom_db.model.experiment import Experiment

USUAL_TERMS = {"adjustment": 10.0, "minimum_return": 100.0}
"""The percents that CIMMYT's manual suggests where nothing better is known."""
EACH_UNIT = ""
"""Stands for a level, in the cost of one unit of a numeric factor."""


@dataclass(frozen=True)
class PriceList:
    prices: Mapping[str, float] = field(default_factory=dict)
    """By trait."""
    of_treatments: Mapping[int, float] = field(default_factory=dict)
    """By id."""
    of_levels: Mapping[tuple[str, str], float] = field(default_factory=dict)
    """By factor and level."""

    def __bool__(self) -> bool:
        return bool(self.prices or self.of_treatments or self.of_levels)

    def changed_by(self, other: "PriceList") -> "PriceList":
        return PriceList(
            {**self.prices, **other.prices},
            {**self.of_treatments, **other.of_treatments},
            {**self.of_levels, **other.of_levels},
        )

    def totals(self, experiment: Experiment) -> Array:
        """For each treatment, its own cost and those of its levels. NaN if it has none, or lacks that of a level."""
        own = experiment.treatments["id"].map(self.of_treatments).astype(float)
        total = own.fillna(0)
        is_costed = own.notna()
        for factor in {factor for factor, _ in self.of_levels}:
            amounts = {level: amount for (name, level), amount in self.of_levels.items() if name == factor}
            levels = experiment.levels[factor]
            by_unit = pd.to_numeric(levels, errors="coerce") * amounts.get(EACH_UNIT, float("nan"))
            total += levels.map(amounts).astype(float).add(by_unit, fill_value=0).where(levels.notna(), 0)
            is_costed |= levels.notna()
        if any(level == EACH_UNIT for _, level in self.of_levels):
            is_costed &= own.notna() | ~_has_something_more(experiment)
        return total.where(is_costed).to_numpy(float)


def _has_something_more(experiment: Experiment) -> pd.Series:
    """Such as "NPK + manure" beside "NPK": it has the same levels, so they do not give all of its cost."""
    names = experiment.treatments["name"]
    alike = [experiment.levels[factor] for factor in experiment.levels]
    plainest = names.groupby(alike, dropna=False).transform(lambda own: min(own, key=len))
    rests = [
        name.removeprefix(plain) if name.startswith(plain) else "" for name, plain in zip(names, plainest, strict=True)
    ]
    return pd.Series([bool(rest) and not rest[0].isdigit() for rest in rests], names.index)


@dataclass(frozen=True)
class Costs:
    """What a site or a zone does not have of its own comes from the wider list."""

    terms: pd.DataFrame
    """trait, price, adjustment, minimum_return"""
    general: PriceList
    zone_attribute: str | None
    zones: Mapping[str, PriceList]
    """By the value of that attribute."""
    sites: Mapping[int, PriceList]
    """By id."""

    def terms_of(self, trait: str) -> dict[str, float]:
        """The price, the adjustment and the minimum return. With none stored, there are only the usual percents."""
        stored = self.terms[self.terms["trait"] == trait]
        return {name: float(stored[name].iloc[0]) for name in ("price", *USUAL_TERMS)} if len(stored) else USUAL_TERMS
