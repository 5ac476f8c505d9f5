"""A page for each site, to give back to the farmer who hosted the trial. It names no other site."""

from collections.abc import Iterator
from datetime import date
from functools import cache

from recdom_db.analysis.advice.audiences import in_market
from recdom_db.analysis.advice.hosts import Host, hosts
from recdom_db.analysis.advice.recommendations import Advice
from recdom_db.analysis.review import Review
from recdom_db.model.experiment import in_season
from recdom_db.model.messages import Number, decimals_for, joined, say, with_unit
from recdom_db.views.decisions import Decision, basis_sentence, decision, units_sentence
from recdom_db.views.extension import sentences
from recdom_db.views.phrases import treatment
from recdom_db.views.review.blocks import Bar, Bars, Block, Document, Heading, Paragraph, Section, paragraph

_MOST_BARS = 20


def sheets_document(review: Review) -> Document:
    advice = review.required_advice
    title = review.study.options.title or review.study.experiment.name
    advised = {each.domain: each for each in advice.by_domain}

    @cache
    def decided(domain: str, market: int) -> Decision:
        risk = advice.changes.get(domain)
        return decision(advice, advised[domain], in_market(risk, market) if risk else None)

    sections = [
        Section(
            host.site,
            [
                Paragraph(joined([title, date.today()], " · "), "subtitle"),
                *_sheet(advice, host, decided(host.domain, host.market)),
            ],
        )
        for host in hosts(advice)
    ]
    return Document(title, [], [], sections, kind="sheets")


def _sheet(advice: Advice, host: Host, own: Decision) -> Iterator[Block]:
    trait = advice.study.trait
    rows = host.results
    shown = rows[rows.index.isin([*rows.index[:_MOST_BARS], own.treatment])]
    decimals = decimals_for(rows["own"].abs().max())
    bars = [
        Bar(
            name,
            value,
            Number(value, decimals),
            name == own.treatment,
            say("all sites: {value}", value=Number(usual, decimals)),
        )
        for name, value, usual in shown.itertuples()
    ]
    yield Heading(in_season(say("Your trial"), host.season))
    part = say("These are the best {shown} of {treatments}.", shown=len(shown), treatments=len(rows))
    caption = say("What each treatment gave on your land: {trait}.", trait=with_unit(trait.name, trait.unit))
    yield Bars(joined([caption, part if len(shown) < len(rows) else None]), bars)
    yield Heading(say("What we recommend for land like yours"))
    choice = say("Keep {choice}.") if own.is_kept else say("Use {choice}.")
    choice = say("Try {choice} on a small area.") if sentences.needs_trying(own) else choice
    yield Paragraph(choice.given(choice=treatment(own.treatment)), "headline")
    yield from paragraph(
        [units_sentence(advice), *sentences.what_to_expect(advice, own), *sentences.cautions(advice, own)]
    )
    differs = say(
        "It need not be what did best in your trial. Small plots vary by luck, seasons differ, and the highest yield "
        "may not repay its cost."
    )
    yield from paragraph([basis_sentence(advice), None if rows.index[0] == own.treatment else differs])
    markets = advice.forecast.markets
    price = say("{number:,.10g}", number=markets.prices[host.market]) if markets else None
    yield from paragraph(sentences.terms(advice, price))
    yield Paragraph(say("Thank you for hosting the trial."))
