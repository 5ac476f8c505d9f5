"""`forecast`."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from recdom_db.analysis.advice.maps import locations
from recdom_db.analysis.advice.sites import SiteForecasts
from recdom_db.model import counts
from recdom_db.model.messages import Phrase, listed, plural, say
from recdom_db.views.advice import baseline_of_all
from recdom_db.views.money import limits_sentence, terms_sentence
from recdom_db.views.phrases import treatment
from recdom_db.views.result import Grid, Result, Shown, Table
from recdom_db.views.study import result_of
from recdom_db.views.verdict import assumption_sentence, series_sentence


def forecast_result(found: SiteForecasts) -> Result:
    study = found.forecast.study
    baseline = baseline_of_all(found.forecast)
    tables = {
        "choices": Table(
            say("The best choice at each site, with its gain over {baseline} and 95% interval", baseline=baseline),
            lambda: _choices(found),
            unit=study.trait.unit,
        ),
        "forecasts": Table(
            say("The gain over {baseline} expected in a season to come", baseline=baseline),
            lambda: _forecasts(found),
            Shown.IN_FILES,
            study.trait.unit,
            Grid(("treatment",), ("site",), "gain"),
        ),
    }
    result = result_of(study, found.left_out, tables, lambda: _sentences(found))
    return replace(result, located=lambda: locations(found.forecast, found.farms))


def _in_order_of_sites(parts: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(parts).sort_index(kind="stable")


def _choices(found: SiteForecasts) -> pd.DataFrame:
    parts = []
    for part in found.parts:
        columns = {
            "site": found.farms.names[part.rows],
            "treatment": part.choices,
            "gain": part.chosen_gains,
            "low": part.chosen_gains - part.chosen_margins,
            "high": part.chosen_gains + part.chosen_margins,
            "trials": part.chosen_trials,
        }
        parts.append(pd.DataFrame(columns, index=part.rows))
    return _in_order_of_sites(parts)


def _forecasts(found: SiteForecasts) -> pd.DataFrame:
    parts = []
    for part in found.parts:
        rows = np.repeat(part.rows, len(part.terms))
        columns = {
            "site": found.farms.names[rows],
            "treatment": np.tile(np.array(part.terms, object), len(part.rows)),
            "gain": part.gains.ravel(),
            "low": (part.gains - part.margins).ravel(),
            "high": (part.gains + part.margins).ravel(),
        }
        parts.append(pd.DataFrame(columns, index=rows))
    return _in_order_of_sites(parts)


def _sentences(found: SiteForecasts) -> Iterator[Phrase | None]:
    tally = Counter(name for part in found.parts for name in part.choices)
    choices = [
        say("{treatment} at {sites}", treatment=treatment(name), sites=counts.sites(sites))
        for name, sites in tally.most_common()
    ]
    if found.forecast.markets:
        yield say("With costs counted, the best choice is {choices}.", choices=listed(choices, 6))
    else:
        yield say("The best choice is {choices}.", choices=listed(choices, 6))
    if len(tally) > 1:
        yield say("`recdom recommend` says whether the differences are worth separate advice.")
    yield limits_sentence(found.forecast)
    yield terms_sentence(found.forecast)
    yield series_sentence(found.forecast)
    has_record = np.zeros(len(found.farms.names), bool)
    for part in found.parts:
        has_record[part.rows] = part.trials > 0
    if len(unknown := found.farms.names[~has_record & ~found.farms.places.is_described]):
        yield plural(
            "With no results and no attributes, {sites} gets the forecast for an average site.",
            "With no results and no attributes, {sites} get the forecast for an average site.",
            len(unknown),
            sites=listed(unknown),
        )
    yield assumption_sentence(found.forecast)
