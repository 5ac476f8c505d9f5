"""The key for placing a farm, and what sets the domains apart."""

from typing import assert_never

import pandas as pd

from recdom_db.analysis.advice.key import Answered, BeyondCut, Clause, Commonest, DomainKey, InClass, KeyRule, Span
from recdom_db.model.messages import Phrase, amount, listed, say
from recdom_db.views.frames import frame
from recdom_db.views.result import Grid, Shown, Table


def key_sentence(key: DomainKey) -> Phrase | None:
    if len(key.domains.names) < 2:
        return None
    if not key.attributes.encoding.attributes:
        return say(
            "No site attributes are stored, so there is no key for placing a farm. Import some with --kind sites."
        )
    if key.drawn_by:
        return say("A farm's {attribute} places it.", attribute=key.drawn_by)
    if key.fitted is None:
        return say("Too few sites have attributes for a key to be made.")
    if key.useful:
        sentence = say(
            "A key on {attributes} puts {accuracy:.0%} of held-out sites in their domain, against {baseline:.0%} for "
            "guessing the largest."
        )
    else:
        sentence = say(
            "The sites' attributes do not predict their domains ({accuracy:.0%} of held-out sites, against "
            "{baseline:.0%} for guessing the largest domain), so no key is given."
        )
    return sentence.given(attributes=listed(key.needs), accuracy=key.fitted.accuracy, baseline=key.fitted.baseline)


def conditions(rule: KeyRule) -> Phrase:
    cuts = {(each.attribute, each.above): each.cut for each in rule.clauses if isinstance(each, BeyondCut)}
    told: list[Phrase] = []
    for clause in rule.clauses:
        if (clause.attribute, True) not in cuts or (clause.attribute, False) not in cuts:
            told.append(_condition(clause))
        elif isinstance(clause, BeyondCut) and clause.above:
            between = say("{attribute} from {low:g} to under {high:g}")
            told.append(between.given(attribute=clause.attribute, low=clause.cut, high=cuts[clause.attribute, False]))
    first, *others = told
    for other in others:
        first = say("{condition} and {another}", condition=first, another=other)
    return first


def _condition(clause: Clause) -> Phrase:
    match clause:
        case InClass():
            phrase = say("{attribute} is {category}") if clause.holds else say("{attribute} is not {category}")
            return phrase.given(attribute=clause.attribute, category=clause.category)
        case Answered():
            phrase = say("{attribute}: yes") if clause.yes else say("{attribute}: no")
            return phrase.given(attribute=clause.attribute)
        case BeyondCut():
            phrase = say("{attribute} {cut:g} or more") if clause.above else say("{attribute} under {cut:g}")
            return phrase.given(attribute=clause.attribute, cut=clause.cut)
    assert_never(clause)


def key_table(key: DomainKey) -> Table:
    def rows() -> pd.DataFrame:
        rules = [[conditions(rule), rule.domain, rule.sites, rule.confidence] for rule in key.rules]
        return frame(["if", "domain", "sites", "confidence"], rules)

    return Table(say("A key for placing a farm"), rows)


def description_table(key: DomainKey) -> Table:
    def rows() -> pd.DataFrame:
        found = [
            [each.attribute, each.domain, _typical(each.typical), each.explained, each.p_adjusted]
            for each in key.description()
        ]
        return frame(["attribute", "domain", "typical", "explained", "p_adjusted"], found)

    grid = Grid(("attribute", "explained", "p_adjusted"), ("domain",), "typical")
    return Table(say("What sets the domains apart"), rows, Shown.IN_FILES, grid=grid)


def _typical(typical: Commonest | Span | None) -> Phrase | str:
    if isinstance(typical, Commonest):
        return say("{category} ({share:.0%})", category=typical.category, share=typical.share)
    if isinstance(typical, Span):
        return say(
            "{median} ({low} to {high})",
            median=amount(typical.median),
            low=amount(typical.low),
            high=amount(typical.high),
        )
    return ""
