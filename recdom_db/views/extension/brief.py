"""At most two pages for extension staff: the advice, how to place a farm, the cost, the return and the risk."""

from collections.abc import Callable, Iterator, Sequence
from enum import IntEnum
from functools import cache, partial

import numpy as np

from recdom_db.analysis.advice.audiences import as_the_key_places
from recdom_db.analysis.advice.recommendations import Advice
from recdom_db.analysis.advice.risks import Risk
from recdom_db.analysis.review import Review
from recdom_db.model.experiment import EVERYWHERE
from recdom_db.model.messages import Message, Number, Phrase, decimals_for, listed, plural, say, with_unit
from recdom_db.views.charts import Legend
from recdom_db.views.decisions import Decision, basis_sentence, decision, decisions, headline, units_sentence
from recdom_db.views.extension import sentences
from recdom_db.views.frames import frame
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


def brief_document(review: Review) -> Document:
    return _brief(review, Room.FULL, cache(partial(as_the_key_places, review.required_advice)))


def _brief(review: Review, room: Room, by_key: Callable[[], dict[str, Risk]]) -> Document:
    advice = review.required_advice
    study = review.study
    found = decisions(advice, by_key() if _shows_key(advice, room) else None)
    if advice.blanket and {each.treatment for each in found} == {advice.blanket.treatment}:
        found = [decision(advice, advice.blanket)]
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
        shorter=None if room is Room.LEAST else lambda: _brief(review, Room(room + 1), by_key),
    )


def _advice(advice: Advice, found: Sequence[Decision], room: Room) -> Iterator[Block]:
    yield Paragraph(headline(found), "headline")
    yield from paragraph([units_sentence(advice)])
    if len(found) > (_MOST_IN_WORDS if room is Room.FULL else 1):
        yield _table(advice, found, room)
        return
    for own in found:
        if len(found) > 1:
            choice = _what_to_do(own).given(choice=treatment(own.treatment))
            where = say("Elsewhere") if own.domain == EVERYWHERE else say("Domain {domain}", domain=own.domain)
            yield Heading(say("{where}: {choice}", where=where, choice=choice), own.domain)
        told = (
            *sentences.what_to_expect(advice, own),
            *sentences.cautions(advice, own),
            *sentences.alternatives(advice, own),
        )
        yield from paragraph(told)
    if len(found) == 1 and advice.panel.relative and len((bars := _bars(advice, found[0])).items) > 1:
        yield bars


def _what_to_do(own: Decision) -> Message:
    if own.is_kept:
        return say("keep {choice}")
    return say("try {choice} on a small area") if sentences.needs_trying(own) else say("use {choice}")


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
            say("not yet sure") if sentences.needs_trying(each) else None,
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
    may_show = wanted | set(advice.forecast.evidence.names(outlook.menu.terms[outlook.domain.choice.is_open]))
    means = [each for each in means if each.treatment in may_show]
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


def _shows_key(advice: Advice, room: Room) -> bool:
    """A key to groups that leave some sites out would send those sites' farms to a group too."""
    covers_all = advice.key.drawn_by or all(each.domain != EVERYWHERE for each in advice.by_domain)
    return bool(covers_all and 0 < len(advice.key.rules) <= room.rows)


def _trust(advice: Advice) -> Phrase | None:
    """Domains that were drawn from the sites' attributes agree with a key on them, which proves nothing."""
    key = advice.key.useful
    division = advice.tracking.decision.division
    if key is None or not (advice.tracking.across.sites_recur or division.rests_on_assumed_share or division.groups):
        return None
    return say(
        "These rules are right for {share} of the trial sites, and the figures above allow for the rest.",
        share=sentences.frequency(key.accuracy),
    )


def _placing(review: Review, found: Sequence[Decision], room: Room) -> Iterator[Block]:
    advice = review.required_advice
    key = advice.key
    opening = say("A domain is a set of places that get the same advice.")
    if _shows_key(advice, room):
        yield from paragraph([opening, _trust(advice)])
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
    yield basis_sentence(advice)
    if all(each.record.seasons == 1 for each in forecast.series):
        yield say("Another season may turn out differently, so the advice is provisional.")
    elif advice.tracking.decision.division.advice_differs and not advice.tracking.decision.is_confirmed:
        yield say("More trials are needed to be sure that the domains need different advice.")
    yield from sentences.terms(advice, price_range(forecast) if forecast.markets else None)
    if forecast.markets and forecast.markets.differ:
        yield say("Prices or costs differ from place to place, and the sums are averages.")
