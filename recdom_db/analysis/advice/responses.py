"""Omission trials: what each nutrient adds to the full dressing in a domain."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from recdom_db.analysis.advice.outlooks import Outlook
from recdom_db.model.arrays import Array
from recdom_db.model.summary import Summary
from recdom_db.model.units import conversion
from recdom_db.stats.series.risk import Spread

UNRESPONSIVE = 0.9
"""A farm does not respond if it has this share of the full yield without the nutrient."""
_NEARLY_ALL = 0.8


@dataclass(frozen=True)
class NutrientResponse:
    domain: str
    nutrient: str
    response: float
    low: float
    high: float
    efficiency: float
    """Agronomic: the response for each unit applied, in kg if the yield is a mass by area."""
    unresponsive: float
    """The share of farms, with plot error taken out where it is known."""
    value_cost: float
    """What the response is worth, over what the nutrient costs."""
    rate: float
    """NaN, with the efficiency, where only its presence is known."""
    observed: float
    """The plain mean of the trials' responses."""
    trials: int


def nutrient_responses(outlook: Outlook) -> Iterator[NutrientResponse]:
    study = outlook.forecast.study
    if not outlook.record.has_scale or study.trait.less_is_better or not study.omitted_nutrients:
        return
    trials = outlook.forecast.across.outcomes.units[outlook.record.unit]
    summaries = [each.take(np.isin(each.trials, trials)) for each in study.fitted.with_means]
    weighed = [(each, study.doses.weights(study.omitted_nutrients, each)) for each in summaries if len(each.trials)]
    for row, nutrient in enumerate(study.omitted_nutrients):
        if own := [(summary, weights[row]) for summary, weights in weighed if np.isfinite(weights[row]).all()]:
            yield _response(outlook, nutrient, _of_the_usual_pair(own))


def _of_the_usual_pair(summaries: list[tuple[Summary, Array]]) -> list[tuple[Summary, Array]]:
    """Where nearly all trials have one full dressing, the few that lost its plot are not judged by another."""
    pairs = [tuple(summary.terms[weights != 0]) for summary, weights in summaries]
    trials = pd.Series([len(summary.trials) for summary, _ in summaries]).groupby(pd.Series(pairs)).sum()
    if trials.max() < _NEARLY_ALL * trials.sum():
        return summaries
    return [each for each, pair in zip(summaries, pairs, strict=True) if pair == trials.idxmax()]


def _response(outlook: Outlook, nutrient: str, summaries: list[tuple[Summary, Array]]) -> NutrientResponse:
    """Where the trials' dressings differ, each counts by its number of trials."""
    forecast = outlook.forecast
    doses = forecast.study.doses
    trials = sum(len(summary.trials) for summary, _ in summaries)
    contrast = np.zeros(len(doses.table))
    for summary, weights in summaries:
        contrast[summary.terms] += weights * len(summary.trials) / trials
    of_terms = pd.Series(contrast).reindex(forecast.treatments, fill_value=0).to_numpy()
    full = np.flatnonzero(of_terms > 0)
    model = forecast.model(outlook.domain.series)
    gains, variances = model.mean_gains(outlook.domain.places, full, np.maximum(-of_terms, 0))
    response = float(of_terms[full] @ gains)
    margin = model.critical * float(of_terms[full] @ np.sqrt(variances))
    used = np.flatnonzero(contrast)
    rate = float(contrast[used] @ doses.table[nutrient].to_numpy()[used]) if doses.is_an_amount(nutrient) else np.nan
    cost = float(contrast[used] @ outlook.market.costs[used]) if outlook.market else np.nan
    value_cost = response * outlook.market.prices.worth / cost if outlook.market and cost > 0 else np.nan
    return NutrientResponse(
        outlook.domain.name,
        nutrient,
        response,
        response - margin,
        response + margin,
        efficiency=response / rate * (conversion(forecast.study.trait.unit, "kg/ha") or 1),
        rate=rate,
        observed=float(np.concatenate([summary.estimates @ weights for summary, weights in summaries]).mean()),
        value_cost=value_cost,
        unresponsive=_share_unresponsive(summaries),
        trials=trials,
    )


def _share_unresponsive(summaries: list[tuple[Summary, Array]]) -> float:
    shortfalls = []
    errors = []
    for summary, weights in summaries:
        weights = np.where(weights > 0, UNRESPONSIVE * weights, weights)
        shortfalls.append(summary.estimates @ weights)
        errors.append(np.nan_to_num(summary.standard_errors**2) @ weights**2)
    return Spread.of_trials(np.concatenate(shortfalls), np.concatenate(errors)).below(0)
