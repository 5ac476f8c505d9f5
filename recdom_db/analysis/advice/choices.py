"""The best option for some sites together, among those that they may be given."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from recdom_db.analysis.advice.exposure import Exposure
from recdom_db.model.arrays import Array

_MOST_TRIED_FOR_RISK = 100
"""Options, from the best down."""


class Bar(IntEnum):
    """What keeps an option from being advised."""

    NONE = 0
    NOT_SOWN = 1
    """Its rate is beyond those that were sown at these sites."""
    RISK = 2
    COST = 3
    TRAIT = 4
    """It does not meet the limits on the traits."""


@dataclass(frozen=True)
class Choice:
    option: int
    bars: Array
    """For each option."""
    is_within_risk: bool = True
    """If no option is, the least risky is chosen."""

    @property
    def is_open(self) -> Array:
        return np.asarray(self.bars == Bar.NONE)


def choose(exposure: Exposure, worth: Array) -> Choice:
    """`worth` is the mean for each option of the series' menu."""
    forecast = exposure.forecast
    menu = forecast.menu(exposure.series.eligible)
    bars = np.where(menu.is_affordable(exposure.places.market), Bar.NONE, Bar.COST)
    bars[menu.fails] = Bar.TRAIT
    if not (bars == Bar.NONE).any():  # Each site can afford something, but not the same thing.
        bars[np.where(menu.fails, -np.inf, worth).argmax()] = Bar.NONE
    is_beyond = (
        _is_beyond_the_rates_sown(exposure, menu.terms) & (bars == Bar.NONE) if forecast.evidence.layout else False
    )
    if (~is_beyond & (bars == Bar.NONE)).any():
        bars[is_beyond] = Bar.NOT_SOWN
    ranked = [at for at in np.argsort(-worth, kind="stable").tolist() if bars[at] == Bar.NONE]
    most = forecast.study.options.max_risk
    if most is None:
        return Choice(ranked[0], bars)
    tried = [
        at for place, at in enumerate(ranked) if place < _MOST_TRIED_FOR_RISK or exposure.is_reference(menu.terms[at])
    ]
    chances = {at: exposure.chance_of_loss(menu.terms[at]) for at in tried}
    within = [at for at, chance in chances.items() if 100 * chance <= most]
    allowed = within or [min(chances, key=chances.__getitem__)]
    bars[np.setdiff1d(ranked, allowed)] = Bar.RISK
    return Choice(allowed[0], bars, bool(within))


def _is_beyond_the_rates_sown(exposure: Exposure, terms: Array) -> Array:
    low, high = exposure.forecast.evidence.rates_sown(exposure.series, exposure.trials)
    layout = exposure.forecast.evidence.layout
    assert layout
    return np.asarray(
        (layout.surface[terms] >= 0) & ((layout.rates[terms] < low) | (layout.rates[terms] > high)).any(axis=1)
    )
