"""The one series that the combined analysis, the trend and the network describe."""

import numpy as np

from recdom_db.analysis import omissions
from recdom_db.analysis.advice.evidence import Series
from recdom_db.analysis.advice.forecast import Forecast
from recdom_db.analysis.omissions import LeftOut, Omission, OtherSeries
from recdom_db.model.refusals import Refusal, TooLittleData, Why

_ONLY_OF_ADVICE = (
    omissions.TooFewTrials,
    omissions.SeldomSownRates,
    omissions.OffTheCurves,
    omissions.WithoutCurve,
    omissions.CurveBetweenFarms,
    omissions.OwnDressings,
    omissions.RetiredTreatments,
)


def largest_series(forecast: Forecast) -> Series:
    if not forecast.across.outcomes.relative:
        raise Refusal(Why.NEEDS_MEANS)
    if not forecast.series:
        raise TooLittleData(Why.NO_SERIES)
    return forecast.series[0]


def left_out_of_data(forecast: Forecast, with_retired: bool = False) -> LeftOut:
    """What the forecast left out, but for what only bears on advice."""
    own: list[Omission] = [each for each in forecast.evidence.left_out if not isinstance(each, _ONLY_OF_ADVICE)]
    if with_retired:
        retired = (each for each in forecast.evidence.left_out if isinstance(each, omissions.RetiredTreatments))
        own += (omissions.RetiredFromTables(each.count) for each in retired)
        own += forecast.on_direction
    if len(forecast.series) > 1:
        sites = np.concatenate([each.sites for each in forecast.series[1:]])
        own.append(OtherSeries(tuple(forecast.across.site_names[sites])))
    return (*forecast.across.given_left_out, *forecast.across.outcome_profiles.left_out, *own)
