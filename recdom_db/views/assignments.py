"""`assign`."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from recdom_db.analysis.advice.assignments import Assignments, Ground, Placing
from recdom_db.analysis.advice.maps import locations
from recdom_db.analysis.study import Study
from recdom_db.model import counts
from recdom_db.model.messages import Phrase, listed, say
from recdom_db.views.frames import frame
from recdom_db.views.key import conditions, key_sentence, key_table
from recdom_db.views.money import limits_sentence, terms_sentence
from recdom_db.views.result import Result, Table
from recdom_db.views.study import result_of
from recdom_db.views.verdict import verdict_sentence

_COLUMNS = ["site", "domain", "confidence", "treatment", "outside", "basis", "note"]
_GROUNDS = {
    Ground.ONE_DOMAIN: say("there is one domain"),
    Ground.CLASS: say("its {attribute}"),
    Ground.FORECAST: say("the forecast from its attributes"),
    Ground.MEMBER: say("it is one of the domain's sites"),
    Ground.RESULTS: say("its results in {trials}"),
}


def assign_result(study: Study, found: Assignments) -> Result:
    rows = [_row(study, each, bool(each.outside), _note(each)) for each in found.new_farms]
    no_results = say("it has no results that can be compared with the others'")
    rows += [_row(study, each, None, None if each.trials else no_results) for each in found.by_results]
    tables = {"assignments": Table(say("Assignments"), frame(_COLUMNS, rows)), "key": key_table(found.advice.key)}
    return replace(result_of(study, found.left_out, tables, lambda: _sentences(found)), located=lambda: _located(found))


def _located(found: Assignments) -> pd.DataFrame:
    forecast = found.advice.forecast
    return pd.concat(locations(forecast, each, found.new_farms) for each in found.farms).drop_duplicates("site")


def _sentences(found: Assignments) -> Iterator[Phrase | None]:
    yield verdict_sentence(found.advice.tracking)
    yield limits_sentence(found.advice.forecast)
    yield terms_sentence(found.advice.forecast)
    if found.new_farms:
        yield key_sentence(found.advice.key)
    domains = [each.domain for each in (*found.new_farms, *found.by_results)]
    if None in domains:
        sentence = say("Placed {placed} of {sites}; the others get the blanket advice.")
    else:
        sentence = say("Placed {placed} of {sites}.")
    yield sentence.given(placed=len(domains) - domains.count(None), sites=counts.sites(len(domains)))
    if outside := [each.site for each in found.new_farms if each.outside]:
        yield say("Outside the range that the trials covered, so treat with care: {sites}.", sites=listed(outside))


def _row(study: Study, placing: Placing, is_outside: bool | None, note: Phrase | str | None) -> list[object]:
    basis = conditions(placing.rule) if placing.rule else None
    if placing.ground in _GROUNDS:
        basis = _GROUNDS[placing.ground].given(attribute=study.options.groups_by, trials=counts.trials(placing.trials))
    return [placing.site, placing.domain, placing.confidence, placing.treatment, is_outside, basis, note]


def _note(farm: Placing) -> Phrase | str:
    if farm.lacking:
        return say("no usable value of {attributes}", attributes=listed(farm.lacking))
    return say("{attributes} beyond the trials' range", attributes=listed(farm.outside)) if farm.outside else ""
