"""`trend`."""

from collections.abc import Iterator

import numpy as np

from recdom_db.analysis.varieties.trend import TrendLine, YieldTrend
from recdom_db.model.codes import Cause
from recdom_db.model.messages import Phrase, joined, say
from recdom_db.views.frames import frame_of
from recdom_db.views.phrases import interval, span
from recdom_db.views.result import Result, Shown, Table
from recdom_db.views.study import result_of

_CHANGES = {
    Cause.VARIETIES: say("New varieties changed {trait} by {gain} a year (95% interval {low} to {high})."),
    Cause.ALL_ELSE: say("All else changed it by {gain} a year ({low} to {high})."),
    Cause.ALL: say("In all, {trait} changed by {gain} a year ({low} to {high}) from {seasons}."),
}


def trend_result(found: YieldTrend) -> Result:
    unit = found.study.trait.unit
    rows = frame_of(TrendLine, found.lines).rename(columns={"percent": "percent_a_year"})
    tables = {
        "trend": Table(say("The change in a year, with its 95% interval"), rows, unit=unit),
        "seasons": Table(
            say("Each season's mean, adjusted for its sites"),
            lambda: found.seasons.drop(columns="year"),
            Shown.IN_FILES,
            unit,
        ),
    }
    return result_of(found.study, found.left_out, tables, lambda: _sentences(found))


def _sentences(found: YieldTrend) -> Iterator[Phrase]:
    trait = found.study.trait
    seasons = span(list(found.seasons["season"]))
    for line in found.lines:
        change = _CHANGES[line.source].given(trait=trait.name, seasons=seasons)
        change = change.given(**interval(line.change, line.low, line.high, trait.unit))
        if line.low <= 0 <= line.high:
            yield joined([change, say("That could be chance.")])
        elif np.isfinite(line.percent):
            yield joined([change, say("That is {percent:.1f}% of the mean.", percent=abs(line.percent))])
        else:
            yield change
    if found.is_divided:
        yield say(
            "All else is weather, husbandry and the choice of fields. An old variety that loses its resistance counts "
            "as a gain from the new ones, and as a loss from all else."
        )
    else:
        yield say(
            "It is not divided, since that needs varieties that came in during at least three years after the first."
        )
