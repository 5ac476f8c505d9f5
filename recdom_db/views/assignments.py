"""`assign`."""

from collections.abc import Iterator

import numpy as np

from recdom_db.analysis.advice.assignments import Assignments, ByAttributes, ByResults
from recdom_db.analysis.study import Study
from recdom_db.model import counts
from recdom_db.model.messages import Phrase, listed, say
from recdom_db.views.advice import NO_CLEAR_FACTOR
from recdom_db.views.frames import frame
from recdom_db.views.key import conditions, key_sentence, key_table
from recdom_db.views.result import Result, Table
from recdom_db.views.study import result_of
from recdom_db.views.verdict import verdict_sentence

_COLUMNS = ["site", "domain", "confidence", "treatment", "outside", "basis", "note"]


def assign_result(study: Study, found: Assignments) -> Result:
    rows = [_by_attributes(found, each) for each in found.by_attributes]
    rows += [_by_results(found, each) for each in found.by_results]
    tables = {"assignments": Table(say("Assignments"), frame(_COLUMNS, rows)), "key": key_table(found.advice.key)}
    return result_of(study, found.left_out, tables, list(_sentences(found)))


def _sentences(found: Assignments) -> Iterator[Phrase | None]:
    yield verdict_sentence(found.advice.tracking)
    if found.by_attributes:
        yield key_sentence(found.advice.key)
    domains = [each.domain for each in found.by_attributes] + [each.domain for each in found.by_results]
    if None in domains:
        sentence = say("Placed {placed} of {sites}; the others get the blanket advice.")
    else:
        sentence = say("Placed {placed} of {sites}.")
    yield sentence.given(placed=len(domains) - domains.count(None), sites=counts.sites(len(domains)))
    if outside := [each.site for each in found.by_attributes if each.outside]:
        yield say("Outside the range that the trials covered, so treat with care: {sites}.", sites=listed(outside))


def _by_attributes(found: Assignments, farm: ByAttributes) -> list[object]:
    note: Phrase | str = ""
    if farm.lacking:
        note = say("no usable value of {attributes}", attributes=listed(farm.lacking))
    elif farm.outside:
        note = say("{attributes} beyond the trials' range", attributes=listed(farm.outside))
    without_rule = say("there is one domain") if farm.domain else None
    basis = conditions(farm.rule) if farm.rule else without_rule
    confidence = farm.rule.confidence if farm.rule else np.nan
    advised = found.treatment_in(farm.domain) or NO_CLEAR_FACTOR
    return [farm.site, farm.domain, confidence, advised, bool(farm.outside), basis, note]


def _by_results(found: Assignments, site: ByResults) -> list[object]:
    basis = say("its results in {trials}", trials=counts.trials(site.trials)) if site.trials else None
    note = None if site.trials else say("its trials share too few treatments with the others")
    return [
        site.site,
        site.domain,
        site.confidence,
        found.treatment_in(site.domain) or NO_CLEAR_FACTOR,
        None,
        basis,
        note,
    ]
