"""Each domain's sites, profile, advice and economics, and how to place a farm."""

from collections.abc import Iterator

from recdom_db.analysis.advice.recommendations import Advice, Recommendation
from recdom_db.analysis.attributes import coordinates
from recdom_db.analysis.review import Review
from recdom_db.model import counts
from recdom_db.model.experiment import EVERYWHERE
from recdom_db.model.messages import joined, listed, plural, say, with_unit
from recdom_db.model.refusals import Why
from recdom_db.views import advice as tables
from recdom_db.views.charts import Interval, IntervalChart, SiteMap, StabilityChart
from recdom_db.views.drivers import driver_sentences, drivers_table
from recdom_db.views.key import description_table, key_sentence, key_table
from recdom_db.views.refusals import SENTENCES
from recdom_db.views.review import money
from recdom_db.views.review.blocks import Block, Heading, Listing, Paragraph, Picture, omitted, paragraph

MOST_DOMAINS = 8
MOST_TERMS = 16
MOST_SITES = 40
MOST_TREATMENTS = 6
MOST_DRIVER_ROWS = 24


def blocks(review: Review) -> Iterator[Block]:
    advice = review.advice
    if advice is None:
        yield omitted(SENTENCES[Why.NO_ADVICE])
        return
    largest = sorted(advice.by_domain, key=lambda each: -each.sites)[:MOST_DOMAINS]
    described = [each for each in advice.by_domain if any(each is other for other in largest)]
    if len(advice.by_domain) > 1 and not review.tracking.kinds_are_domains:
        yield Paragraph(
            say(
                "These domains are the sites that get the same advice. The later sections group sites by their whole "
                "response, and their letters are not these."
            )
        )
    yield _summary(advice)
    evidence = advice.forecast.evidence
    if not advice.panel.relative:
        yield _effects(advice, described)
    elif not (len(evidence.inputs) == 1 and evidence.is_on_curve.all()):
        yield _gains(advice, described)
    yield Listing(tables.newcomers_table(advice))
    yield from money.blocks(advice)
    for each in described:
        yield from _domain(advice, each.domain)
    if rest := len(advice.by_domain) - len(described):
        yield omitted(
            plural(
                "The smallest domain is not described here; --workbook has it.",
                "The {count} smallest domains are not described here; --workbook has them.",
                rest,
            )
        )
    yield from _drivers(review)
    if len(advice.by_domain) > 1:
        yield from _placing(advice)
    yield _map(review)
    yield from _stability(advice)


def _summary(advice: Advice) -> Listing:
    notes = []
    if advice.panel.relative:
        notes.append(
            say(
                "The last columns give the share of trials in which it did worse than that, and the treatments that "
                "cannot be told from it."
            )
        )
    if len(advice.by_domain) > 1 and advice.blanket:
        notes.append(say('The row "all" is the blanket advice.'))
    with_blanket = {each.domain: each for each in (*advice.by_domain, advice.blanket) if each}
    columns = ["domain", "sites", "treatment", "gain", "low", "high", "trials", "share_worse", "as_good"]
    return Listing(tables.advice_table(advice, list(with_blanket.values())).showing(columns), notes)


def _effects(advice: Advice, described: list[Recommendation]) -> Picture:
    domains = {each.domain for each in described}
    intervals = [Interval(each.domain, each.factor, each.effect, each.low, each.high) for each in advice.factors]
    label = with_unit(say("effect on {trait}", trait=advice.study.trait.name), advice.study.trait.unit)
    chart = IntervalChart([each for each in intervals if each.domain in domains], label)
    return Picture(say("Each domain's main effects, with 95% intervals."), chart)


def _gains(advice: Advice, described: list[Recommendation]) -> Picture:
    domains = {each.domain for each in described}
    advised = {each.treatment for each in described}
    means = [each for each in advice.means if each.domain in domains]
    ranked = list(dict.fromkeys(each.treatment for each in sorted(means, key=lambda each: -each.gain)))
    shown = [name for place, name in enumerate(ranked) if place < MOST_TERMS or name in advised]
    intervals = [
        Interval(each.domain, name, each.gain, each.low, each.high)
        for name in shown
        for each in means
        if each.treatment == name
    ]
    if len(shown) < len(ranked):
        caption = say(
            "The response expected in each domain, with 95% intervals, for the best {shown} of "
            "{treatments} under test.",
            shown=len(shown),
            treatments=counts.treatments(len(ranked)),
        )
    else:
        caption = say("The response expected in each domain, with 95% intervals.")
    label = with_unit(
        say("gain over {baseline}", baseline=tables.baseline_of_all(advice.forecast)), advice.study.trait.unit
    )
    return Picture(caption, IntervalChart(intervals, label))


def _domain(advice: Advice, name: str) -> Iterator[Block]:
    members = advice.tracking.site_domains
    sites = members["site"][members["domain"] == name]
    unit = advice.study.trait.unit
    yield Heading(say("All sites") if name == EVERYWHERE else say("Domain {domain}", domain=name), name)
    if len(sites):
        names = listed(sites, MOST_SITES)
        yield Paragraph(plural("{count} site: {names}.", "{count} sites: {names}.", len(sites), names=names))
    else:
        yield Paragraph(say("No site was in it in most of its seasons."))
    if advice.panel.relative:
        if name == EVERYWHERE:
            title = say("The best treatments, and their gain over {baseline}")
        else:
            title = say("The best treatments in domain {domain}, and their gain over {baseline}")
        best = [each for each in advice.means if each.domain == name][:MOST_TREATMENTS]
        table = tables.means_table(best, unit).titled(
            title.given(domain=name, baseline=tables.baseline_of_all(advice.forecast))
        )
        yield Listing(table.showing(["treatment", "mean", "gain", "low", "high", "trials", "observed"]))
    else:
        table = tables.factors_table((each for each in advice.factors if each.domain == name), unit)
        yield Listing(table.showing(["factor", "effect", "low", "high", "level", "clear"]))
    if advice.budgets:
        yield money.budget_listing(advice, advice.budgets[name])


def _drivers(review: Review) -> Iterator[Block]:
    if review.drivers:
        baseline = tables.baseline_of_all(review.tracking.forecast)
        yield Heading(say("What drives the response"))
        yield from paragraph(driver_sentences(review.drivers, baseline))
        table = drivers_table(review.drivers, baseline, review.study.trait.unit)
        note = say("Each attribute is taken by itself, so those that go together tell the same story.")
        yield Listing(table, [note], most=MOST_DRIVER_ROWS)


def _placing(advice: Advice) -> Iterator[Block]:
    key = advice.key
    yield Heading(say("Placing a farm"))
    yield from paragraph([key_sentence(key)], role="" if key.attributes.encoding.attributes else "omitted")
    yield Listing(key_table(key))
    note = say(
        "Medians with ranges, or the commonest class. "
        "explained is the share of the attribute's variation that lies between domains."
    )
    yield Listing(description_table(key), [note], most=10, as_grid=True)


def _map(review: Review) -> Block:
    sites = review.tracking.site_domains.join(coordinates(review.across.attributes.table))
    located = sites.dropna(subset="latitude")
    if len(located) < 2:
        return omitted(
            say("There is no map. Site attributes named latitude and longitude, in decimal degrees, would supply one.")
        )
    caption = [say("Where the sites are.")]
    if lacking := len(sites) - len(located):
        caption.append(
            plural("{count} site with no coordinates left off.", "{count} sites with no coordinates left off.", lacking)
        )
    return Picture(joined(caption), SiteMap(located))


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
    note = say("A slope above 1 marks a treatment that gains most on good sites.")
    yield Listing(tables.stability_table(chart.lines), [note])
