"""The top of page one: what to do and where, what it gains and how often it fails, with the figure that shows it."""

from collections.abc import Iterator, Sequence

import numpy as np

from recdom_db.analysis.advice.recommendations import Advice
from recdom_db.analysis.review import Review
from recdom_db.model import counts
from recdom_db.model.codes import Verdict
from recdom_db.model.experiment import EVERYWHERE
from recdom_db.model.messages import Number, Phrase, amount, decimals_for, listed, plural, say, with_unit
from recdom_db.model.refusals import Why
from recdom_db.views.decisions import Decision, basis_sentence, decisions, headline, units_sentence
from recdom_db.views.frames import frame
from recdom_db.views.money import limits_sentence, terms_sentence, unit_costs_sentence
from recdom_db.views.phrases import chance, interval
from recdom_db.views.result import Table
from recdom_db.views.review.blocks import Block, Figure, Figures, Listing, Paragraph, paragraph
from recdom_db.views.review.pictures import leading_picture
from recdom_db.views.risks import bad_season_sentence
from recdom_db.views.shortages import SHORTAGES
from recdom_db.views.verdict import series_sentence, unlinked_sentence

_MOST_DOMAINS = 12
_MOST_NAMED = 3


def blocks(review: Review) -> Iterator[Block]:
    advice = review.advice
    if advice is None:
        yield Paragraph(SHORTAGES[Why.NO_ADVICE], "headline")
        return
    found = decisions(advice)
    yield Paragraph(headline(found), "headline")
    if len(found) > 1:
        yield _by_domain(advice, found)
    elif not found[0].is_kept:
        yield Figures(list(_figures(advice, found[0])))
    only = advice.changes.get(found[0].domain) if len(found) == 1 else None
    yield from paragraph(
        [
            units_sentence(advice),
            _status(advice, found),
            bad_season_sentence(only, advice.study.trait.unit) if only else None,
            series_sentence(advice.forecast),
            unlinked_sentence(advice.forecast),
            basis_sentence(advice),
            terms_sentence(advice.forecast) or say("No costs are counted."),
            unit_costs_sentence(advice.forecast),
            limits_sentence(advice.forecast),
        ]
    )
    yield leading_picture(review)


def _status(advice: Advice, found: Sequence[Decision]) -> Phrase | None:
    decision = advice.tracking.decision
    if len(found) == 1 and found[0].is_kept:
        return say("Nothing else that may be advised is expected to be worth a change.")
    if decision.division.advice_differs and decision.verdict is Verdict.UNTESTED:
        return say("This division is provisional, since it could not be tested.")
    if decision.division.advice_differs and decision.verdict is Verdict.ONE_DOMAIN and advice.blanket:
        return say(
            "These are your groups. {choice} in all of them would do about as well.", choice=advice.blanket.treatment
        )
    return None


def _figures(advice: Advice, own: Decision) -> Iterator[Figure]:
    trait = advice.study.trait
    # A gain is a fall where less is better, and is shown as the change in the trait.
    change, *limits = (trait.sign * each for each in (own.gain.value, own.gain.low, own.gain.high))
    told = interval(change, min(limits), max(limits), trait.unit)
    label = say("{trait} against {reference} (95% interval {low} to {high})")
    yield Figure(
        say("+{amount}", amount=told["gain"]) if change > 0 else told["gain"],
        label.given(trait=trait.name, reference=own.reference, **told),
    )
    if np.isfinite(own.profit):
        if own.extra_cost >= 0:
            label = say("net benefit, after an extra cost of {cost}")
        else:
            label = say("net benefit, with a saving of {cost}")
        profit = say("+{amount}", amount=amount(own.profit)) if own.profit > 0 else amount(own.profit)
        yield Figure(profit, label.given(cost=amount(abs(own.extra_cost))))
    if np.isfinite(own.loses):
        if np.isfinite(own.profit):
            yield Figure(chance(own.loses), say("chance that one farm loses money by it in a season"))
        else:
            yield Figure(chance(own.loses), say("chance that one farm does worse with it in a season"))


def _by_domain(advice: Advice, found: Sequence[Decision]) -> Listing:
    trait = advice.study.trait
    decimals = decimals_for(
        float(np.median([each.gain.high - each.gain.low for each in found if not each.is_kept] or 0)), 2
    )
    references = list(dict.fromkeys(str(each.reference) for each in found))
    rows = []
    for each in found:
        sites = listed(each.sites) if 0 < len(each.sites) <= _MOST_NAMED else counts.sites(len(each.sites))
        gain, low, high = (Number(value, decimals) for value in (each.gain.value, each.gain.low, each.gain.high))
        figures = [gain, say("{low} to {high}", low=low, high=high), each.extra_cost, each.profit]
        rows.append(
            [
                each.domain,
                sites,
                say("keep {choice}", choice=each.treatment) if each.is_kept else each.treatment,
                each.reference if len(references) > 1 else None,
                *([None, None, np.nan, np.nan] if each.is_kept else figures),
                chance(each.loses) if np.isfinite(each.loses) else None,
                each.trials,
            ]
        )
    columns = ["domain", "sites", "advice", "reference", "gain", "interval", "extra_cost", "profit", "loses", "trials"]
    if trait.less_is_better:
        title = say("The advice, and the fall in {trait} that it brings against {reference}")
    else:
        title = say("The advice, and the gain in {trait} that it brings over {reference}")
    reference = found[0].reference if len(references) == 1 else say("the treatment shown")
    notes: list[Phrase] = []
    if advice.changes:
        in_money = say("The chance is that one farm loses money by the advice in one season.")
        notes.append(
            in_money if advice.budgets else say("The chance is that one farm does worse with the advice in one season.")
        )
    if any(each.domain == EVERYWHERE for each in found):
        notes.append(say("Outside the groups, the advice and its figures are those for all sites."))
    if len(found) > _MOST_DOMAINS:
        notes.append(
            plural(
                "{count} more domain is in the workbook.",
                "{count} more domains are in the workbook.",
                len(found) - _MOST_DOMAINS,
            )
        )
    table = Table(title.given(trait=trait.name, reference=reference), frame(columns, rows[:_MOST_DOMAINS]))
    return Listing(
        table, notes, headers={"gain": with_unit(say("gain"), trait.unit)}, numeric=("gain", "interval", "loses")
    )
