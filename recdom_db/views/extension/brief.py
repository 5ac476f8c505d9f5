"""At most two pages for extension staff: the advice, how to place a farm, the cost, the return and the risk."""

from collections.abc import Iterator, Sequence
from enum import IntEnum

import numpy as np

from recdom_db.analysis.advice.recommendations import Advice
from recdom_db.analysis.review import Review
from recdom_db.model.experiment import EVERYWHERE
from recdom_db.model.messages import Number, Phrase, decimals_for, listed, plural, say, with_unit
from recdom_db.views.charts import Legend
from recdom_db.views.decisions import Decision, basis_sentence, decisions, headline
from recdom_db.views.extension import sentences
from recdom_db.views.frames import frame
from recdom_db.views.goals import trait_limits
from recdom_db.views.key import conditions
from recdom_db.views.maps import SiteMap
from recdom_db.views.money import price_range
from recdom_db.views.phrases import quantity, treatment
from recdom_db.views.result import Table
from recdom_db.views.review.blocks import (
    Bar,
    Bars,
    Block,
    Document,
    Heading,
    Listing,
    Paragraph,
    Picture,
    Section,
    paragraph,
)
from recdom_db.views.verdict import verdict_sentence

_PAGES = 2
_MOST_IN_WORDS = 5
_MOST_BARS = 8


class Room(IntEnum):
    """How much is said. The first that fits the pages is printed."""

    FULL = 0
    TABLE = 1
    """The domains share one table."""
    NO_MAP = 2
    LEAST = 3

    @property
    def rows(self) -> int:
        return 8 if self is Room.LEAST else 20

    @property
    def names(self) -> int:
        return (24, 12, 8, 3)[self]


def brief_document(review: Review, room: Room = Room.FULL) -> Document:
    advice = review.required_advice
    study = review.study
    found = decisions(advice)
    sections = [Section(say("What to recommend"), list(_advice(advice, found, room)))]
    if len({each.treatment for each in found}) > 1:
        sections.append(Section(say("Which domain is a farm in?"), list(_placing(review, found, room))))
    elif where := list(_where_it_gains(review, found[0], room)):
        sections.append(Section(say("Where it gains most"), where))
    sections.append(Section(say("What this rests on"), list(paragraph(_basis(advice)))))
    return Document(
        study.options.title or study.experiment.name,
        [say("Brief for extension staff")],
        [],
        sections,
        Legend(review.tracking.domains.names),
        verdict=verdict_sentence(review.tracking),
        kind="brief",
        most_pages=_PAGES,
        shorter=None if room is Room.LEAST else lambda: brief_document(review, Room(room + 1)),
    )


def _advice(advice: Advice, found: Sequence[Decision], room: Room) -> Iterator[Block]:
    yield Paragraph(headline(found), "headline")
    if len(found) > (_MOST_IN_WORDS if room is Room.FULL else 1):
        yield _table(advice, found, room)
        return
    for own in found:
        if len(found) > 1:
            choice = (say("keep {choice}") if own.is_kept else say("use {choice}")).given(
                choice=treatment(own.treatment)
            )
            where = say("Elsewhere") if own.domain == EVERYWHERE else say("Domain {domain}", domain=own.domain)
            yield Heading(say("{where}: {choice}", where=where, choice=choice), own.domain)
        told = (
            *sentences.what_to_expect(advice, own),
            *sentences.cautions(advice, own),
            *sentences.alternatives(advice, own),
        )
        yield from paragraph(told)
    if len(found) == 1 and advice.panel.relative:
        yield _bars(advice, found[0])


def _table(advice: Advice, found: Sequence[Decision], room: Room) -> Listing:
    trait = advice.study.trait
    shown = sorted(found, key=lambda each: -len(each.sites))[: room.rows]
    references = {str(each.reference) for each in found}
    rows = [
        [
            each.domain,
            say("keep {choice}", choice=each.treatment) if each.is_kept else each.treatment,
            each.reference if len(references) > 1 else None,
            None if each.is_kept else sentences.change(each, trait),
            each.extra_cost,
            each.profit,
            sentences.frequency(each.loses) if np.isfinite(each.loses) else None,
            None
            if each.is_kept or next(sentences.cautions(advice, each), None) is None or each.gain.low > 0
            else say("not yet sure"),
        ]
        for each in found
        if any(each is other for other in shown)
    ]
    columns = ["domain", "advice", "reference", "gain", "extra_cost", "profit", "loses", "note"]
    reference = found[0].reference if len(references) == 1 else say("the treatment shown")
    headers = {
        "gain": say("change in {trait}", trait=trait.name),
        "profit": say("left after the cost"),
        "loses": say("farms that lose money") if advice.budgets else say("farms that do worse"),
    }
    notes = []
    if rest := len(found) - len(shown):
        notes.append(plural("The review has {count} more domain.", "The review has {count} more domains.", rest))
    table = Table(say("What to expect in a season, against {reference}", reference=reference), frame(columns, rows))
    return Listing(table, notes, headers=headers, numeric=("gain",))


def _bars(advice: Advice, own: Decision) -> Bars:
    """The best few, with the one advised and the reference."""
    means = [each for each in advice.means if each.domain == own.domain]
    outlook = advice.outlooks[own.domain]
    wanted = {own.treatment, *advice.forecast.evidence.names(outlook.domain.exposure.reference)}
    is_open = set(advice.forecast.evidence.names(outlook.menu.terms[outlook.domain.choice.is_open]))
    means = [each for each in means if each.treatment in is_open | wanted]
    shown = [each for at, each in enumerate(means) if at < _MOST_BARS - 1 or each.treatment in wanted]
    decimals = decimals_for(max(abs(each.mean) for each in shown))
    costs = {line.treatment: line.costs for line in advice.budgets[own.domain].lines} if advice.budgets else {}
    bars = [
        Bar(
            each.treatment,
            each.mean,
            Number(each.mean, decimals),
            each.treatment == own.treatment,
            say("costs {cost}", cost=sentences.cost(costs[each.treatment])) if each.treatment in costs else "",
        )
        for each in shown
    ]
    trait = with_unit(advice.study.trait.name, advice.study.trait.unit)
    return Bars(say("What to expect in a trial: {trait}. The dark bar is the advice.", trait=trait), bars)


def _placing(review: Review, found: Sequence[Decision], room: Room) -> Iterator[Block]:
    advice = review.required_advice
    key = advice.key
    opening = say("A domain is a set of places that get the same advice.")
    if key.rules and len(key.rules) <= room.rows:
        if key.useful:
            trust = say(
                "These rules are right for {share} of the farms.", share=sentences.frequency(key.useful.accuracy)
            )
        yield from paragraph([opening, trust if key.useful else None])
        advised = {each.domain: each.treatment for each in found}
        rows = [[conditions(rule), rule.domain, advised.get(rule.domain)] for rule in key.rules]
        yield Listing(Table(say("Find the line that fits the farm"), frame(["if", "domain", "advice"], rows)))
        reached = {rule.domain for rule in key.rules} | {EVERYWHERE}
        yield from paragraph(
            say(
                "No line leads to domain {domain}. Its advice is for {sites}, and land like theirs.",
                domain=each.domain,
                sites=listed(each.sites, room.names),
            )
            for each in found[: room.rows]
            if each.domain not in reached and each.sites
        )
    else:
        blanket = (
            say("If none is, use {choice}.", choice=treatment(advice.blanket.treatment)) if advice.blanket else None
        )
        yield from paragraph(
            [opening, say("No simple rule tells them apart. Go by the trial site that is most like the farm."), blanket]
        )
        rows = [[each.domain, listed(each.sites, room.names)] for each in found[: room.rows]]
        yield Listing(Table(say("The trial sites"), frame(["domain", "sites"], rows)))
    if room < Room.NO_MAP and (located := SiteMap.of(advice, review.farms, False, height=3.2)):
        yield Picture(located.caption, located)


def _where_it_gains(review: Review, own: Decision, room: Room) -> Iterator[Block]:
    advice = review.required_advice
    drivers = [each for each in review.drivers if each.treatment == own.treatment and not own.is_kept]
    told = []
    for driver in drivers[:2]:
        least, *_, most = sorted(driver.steps, key=lambda step: step.gain)
        unit = advice.study.trait.unit
        told.append(
            say(
                "It gains about {most} where {attribute} is {best}, and {least} where it is {worst}.",
                attribute=driver.attribute,
                most=quantity(most.gain, unit),
                best=most.range,
                least=quantity(least.gain, unit),
                worst=least.range,
            )
        )
    yield from paragraph(told)
    if (
        (told or review.farms)
        and room < Room.NO_MAP
        and (located := SiteMap.of(advice, review.farms, True, height=3.0))
    ):
        yield Picture(located.caption, located)


def _basis(advice: Advice) -> Iterator[Phrase | None]:
    forecast = advice.forecast
    trait = advice.study.trait
    yield basis_sentence(advice)
    if all(each.record.seasons == 1 for each in forecast.series):
        yield say("Another season may turn out differently, so the advice is provisional.")
    elif advice.tracking.decision.division.advice_differs and not advice.tracking.decision.is_confirmed:
        yield say("More trials are needed to be sure that the domains need different advice.")
    if forecast.markets:
        yield say(
            "The sums of money are for a price of {price} for each {unit} of {trait}, and allow for farms yielding "
            "{adjustment:g}% less than trials. If prices have changed much, ask for new advice.",
            price=price_range(forecast),
            unit=trait.unit or say("unit"),
            trait=trait.name,
            adjustment=forecast.markets.general.adjustment,
        )
    else:
        yield say("No costs are counted, so check that the gain pays for any extra cost.")
    if limits := list(trait_limits(forecast)):
        yield say("Only treatments that {limits} are advised.", limits=listed(limits))
    if others := list(forecast.index)[1:]:
        yield say("The choice also allows for {traits}.", traits=listed(others))
