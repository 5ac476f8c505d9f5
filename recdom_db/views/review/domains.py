"""Each domain's sites, advice and economics, and how to place a farm."""

from collections.abc import Iterator

from recdom_db.analysis.advice.recommendations import Advice
from recdom_db.analysis.review import Review
from recdom_db.model.experiment import EVERYWHERE
from recdom_db.model.messages import listed, plural, say
from recdom_db.model.refusals import Why
from recdom_db.views import advice as tables
from recdom_db.views.charts import StabilityChart
from recdom_db.views.drivers import driver_sentences, drivers_table
from recdom_db.views.key import description_table, key_sentence, key_table
from recdom_db.views.review import money
from recdom_db.views.review.blocks import Block, Heading, Listing, Paragraph, Picture, omitted, paragraph
from recdom_db.views.review.pictures import gains_picture, map_picture
from recdom_db.views.shortages import SHORTAGES

MOST_DOMAINS = 8
MOST_SITES = 40
MOST_TREATMENTS = 6
MOST_DRIVER_ROWS = 12


def blocks(review: Review) -> Iterator[Block]:
    advice = review.advice
    if advice is None:
        yield omitted(SHORTAGES[Why.NO_ADVICE])
        return
    largest = {each.domain for each in sorted(advice.by_domain, key=lambda each: -each.sites)[:MOST_DOMAINS]}
    for each in advice.by_domain:
        if each.domain in largest:
            yield from _domain(review, advice, each.domain)
    if rest := len(advice.by_domain) - len(largest):
        yield omitted(
            plural(
                "The smallest domain is not described here; --workbook has it.",
                "The {count} smallest domains are not described here; --workbook has them.",
                rest,
            )
        )
    yield from paragraph(tables.general_sentences(advice))
    evidence = advice.forecast.evidence
    is_all_on_a_curve = len(evidence.inputs) == 1 and evidence.is_on_curve.all()
    if not (review.ranking or is_all_on_a_curve):
        yield gains_picture(advice)
    yield from money.blocks(advice)
    yield from _drivers(review, advice)
    if len(advice.by_domain) > 1:
        yield from _placing(advice)
    yield from _map(review, advice)
    yield from _stability(advice)


def _domain(review: Review, advice: Advice, name: str) -> Iterator[Block]:
    members = advice.tracking.site_domains
    sites = members["site"][members["domain"] == name]
    unit = advice.study.trait.unit
    if len(advice.by_domain) > 1:
        yield Heading(say("Other sites") if name == EVERYWHERE else say("Domain {domain}", domain=name), name)
        if len(sites):
            names = listed(sites, MOST_SITES)
            yield Paragraph(plural("{count} site: {names}.", "{count} sites: {names}.", len(sites), names=names))
        else:
            yield Paragraph(say("No site was in it in most of its seasons."))
    yield from paragraph([tables.domain_sentences(advice).get(name), tables.risk_sentences(advice).get(name)])
    if not advice.panel.relative:
        table = tables.factors_table((each for each in advice.factors if each.domain == name), unit)
        yield Listing(table.showing(["factor", "effect", "low", "high", "level", "clear"]))
    elif advice.budgets:
        yield money.budget_listing(advice, advice.budgets[name])
    elif not review.ranking:
        title = say(
            "The best treatments, and their gain over {baseline}", baseline=tables.baseline_of_all(advice.forecast)
        )
        best = [each for each in advice.means if each.domain == name][:MOST_TREATMENTS]
        table = tables.means_table(best, unit).titled(title)
        yield Listing(table.showing(["treatment", "mean", "gain", "low", "high", "trials", "observed"]))


def _drivers(review: Review, advice: Advice) -> Iterator[Block]:
    advised = {each.treatment for each in advice.by_domain}
    drivers = [each for each in review.drivers if each.treatment in advised] or review.drivers
    if drivers:
        baseline = tables.reference_of_all(advice)
        yield Heading(say("What drives the response"))
        yield from paragraph(driver_sentences(drivers, baseline))
        table = drivers_table(drivers, baseline, review.study.trait.unit)
        note = say("Each attribute is taken by itself, so those that go together tell the same story.")
        yield Listing(table, [note], most=MOST_DRIVER_ROWS)


def _placing(advice: Advice) -> Iterator[Block]:
    key = advice.key
    if not key.attributes.encoding.attributes:
        return
    yield Heading(say("Placing a farm"))
    yield from paragraph([key_sentence(key)])
    yield Listing(key_table(key))
    yield Listing(description_table(key), [say("Medians with ranges, or the commonest class.")], most=6, as_grid=True)


def _map(review: Review, advice: Advice) -> Iterator[Block]:
    """By domain where there are several, and by gain."""
    kinds = (False, True) if len(advice.by_domain) > 1 else (True,)
    pictures = [picture for by_gain in kinds if (picture := map_picture(review, by_gain))]
    if not pictures:
        yield omitted(
            say("There is no map. Site attributes named latitude and longitude, in decimal degrees, would supply one.")
        )
    yield from pictures


def _stability(advice: Advice) -> Iterator[Block]:
    chart = StabilityChart.of(advice)
    if chart is None:
        return
    yield Heading(say("On poor sites and good ones"))
    caption = say(
        "The leading treatments against the trial mean (Hildebrand's analysis). "
        "Where lines cross, the best treatment depends on how good the site is."
    )
    yield Picture(caption, chart)
