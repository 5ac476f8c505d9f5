"""What drives the response: how a treatment's gain changes along each attribute that matters."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from recdom_db.analysis.advice.evidence import Series
from recdom_db.analysis.advice.recommendations import Advice
from recdom_db.analysis.attributes import is_a_coordinate
from recdom_db.analysis.domains.classes import AttributeClasses
from recdom_db.model.arrays import Array
from recdom_db.stats.cluster.key import separation
from recdom_db.stats.inference import LEVEL, holm

_MOST_TREATMENTS = 4
_LEAST_SITES = 8
_LEAST_CHANGE = 0.25
"""Of the largest gain. An attribute of the key need not change every treatment's gain."""


@dataclass(frozen=True)
class Step:
    """One range or class of an attribute."""

    range: str
    sites: int
    gain: float
    low: float
    high: float
    observed: float
    """The mean of those sites' gains, adjusted for their seasons."""


@dataclass(frozen=True)
class Driver:
    attribute: str
    treatment: str
    p_adjusted: float
    steps: list[Step]


class _Test(NamedTuple):
    """Of one attribute on one treatment's gain."""

    classes: AttributeClasses
    labels: Array
    term: int
    observed: Array
    p: float


def drivers(advice: Advice) -> list[Driver]:
    """Those along which the sites' own gains differ, by an F-test with Holm's adjustment, and those of the key.

    The treatments advised come first, and then the clearest. Each attribute is taken by itself, as a field officer
    would, so those that go together tell the same story.
    """
    series = advice.forecast.series[0]
    tests = list(_tests(advice, series))
    adjusted = holm(np.array([each.p for each in tests]))
    names = pd.Index([each.classes.attribute for each in tests])
    is_advised = np.isin([each.term for each in tests], _advised_terms(advice, series))
    matters = (adjusted < LEVEL) | (is_advised & names.isin(advice.key.needs if advice.key.useful else []))
    # Coordinates stand for something else, and are told only where nothing else is.
    is_coordinate = np.array([is_a_coordinate(name) for name in names], bool)
    matters &= ~is_coordinate | ~(matters & ~is_coordinate).any()
    order = [at for at in np.lexsort((adjusted, ~is_advised)) if matters[at]]
    found = [_driver(advice, series, tests[at], adjusted[at]) for at in order]
    return [each for each in found if len(each.steps) > 1 and (each.p_adjusted < LEVEL or _changes(each))]


def _changes(driver: Driver) -> bool:
    gains = np.array([step.gain for step in driver.steps])
    return bool(np.ptp(gains) >= _LEAST_CHANGE * np.abs(gains).max())


def _against_reference(advice: Advice, series: Series) -> Series:
    """So that a gain here is over the same treatment as in the advice."""
    return advice.tracking.decision.blanket.first_of(series).exposure.against_reference


def _advised_terms(advice: Advice, series: Series) -> list[int]:
    if not series.record.relative:
        return list(series.eligible)
    return [each.menu.terms[each.domain.option] for each in advice.outlooks.values() if each.domain.series is series]


def _leading_terms(advice: Advice, series: Series) -> list[int]:
    """The treatments advised, and the two best over all sites."""
    advised = _advised_terms(advice, series)
    if not series.record.relative:
        return advised
    overall = [each for each in advice.outlooks.values() if each.domain.series is series][-1]
    gains = advice.forecast.sign * overall.gains.values[overall.columns(series.eligible)]
    wanted = dict.fromkeys([*advised, *series.eligible[np.argsort(-gains)[:2]]])
    baseline = _against_reference(advice, series).baseline
    return [term for term in wanted if baseline[term] < 1][:_MOST_TREATMENTS]


def _tests(advice: Advice, series: Series) -> Iterator[_Test]:
    attributes = advice.tracking.across.attributes
    record = advice.forecast.model(series).record
    compared = _against_reference(advice, series)
    of_sites = {}
    for term in _leading_terms(advice, series) if attributes.encoding.attributes else ():
        gains = pd.Series(compared.trial_gains(record, advice.forecast.evidence.stand_in[term]))
        # Otherwise an attribute that shifts with the season, as rainfall does, would be credited with its weather.
        gains += gains.mean() - gains.groupby(record.season).transform("mean")
        of_sites[term] = gains.groupby(record.site).mean().reindex(series.sites).to_numpy()
    for attribute in attributes.encoding.attributes:
        values = attributes.table[attribute.name].iloc[series.sites]
        if values.count() < _LEAST_SITES or values.nunique() < 2:
            continue
        # Every class of a category is kept, however many there are beside the sites.
        classes = AttributeClasses.of(attribute.name, values.dropna(), 2 * len(values))
        labels = pd.Index(classes.names, dtype=object).get_indexer(pd.Index(classes.classify(values), dtype=object))
        for term, observed in of_sites.items():
            yield _Test(classes, labels, term, observed, separation(observed[:, None], labels).p)


def _driver(advice: Advice, series: Series, test: _Test, p: float) -> Driver:
    forecast = advice.forecast
    model = forecast.model(series)
    sign = forecast.sign if series.record.relative else 1
    baseline = _against_reference(advice, series).baseline
    steps = []
    for label, name in enumerate(test.classes.names):
        is_in = (test.labels == label) & np.isfinite(test.observed)
        if is_in.any():
            places = forecast.sites.take(series.sites[is_in])
            (gain,), (variance,) = model.mean_gains(places, np.array([test.term]), baseline)
            margin = model.critical * np.sqrt(variance)
            interval = (sign * gain - margin, sign * gain + margin)
            steps.append(Step(name, int(is_in.sum()), sign * gain, *interval, sign * test.observed[is_in].mean()))
    return Driver(test.classes.attribute, advice.panel.terms[test.term], p, steps)
