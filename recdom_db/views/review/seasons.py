"""Each season's tree, distances and validation."""

from collections.abc import Iterator

from recdom_db.analysis.domains.groups import GroupedSeason
from recdom_db.analysis.domains.trees import Tree
from recdom_db.analysis.domains.validation import SeasonValidation
from recdom_db.analysis.review import Review
from recdom_db.model import counts
from recdom_db.model.messages import Phrase, joined, listed, say
from recdom_db.views.charts import TreeChart
from recdom_db.views.domains import differences_sentence, season_sentence
from recdom_db.views.frames import frame
from recdom_db.views.phrases import basis_of
from recdom_db.views.refusals import refusal_sentence
from recdom_db.views.result import Table
from recdom_db.views.review.blocks import Block, Heading, Listing, Paragraph, Picture, omitted, paragraph
from recdom_db.views.validation import sites_table, validation_sentences

MOST_SITES = 36
MOST_WHEN_CUT = 12
_KEY = say(
    "In the tables, each site is compared with the mean of the others in its domain. SS(t) is Mead's sum of squared "
    "t-values, and should be near the number of terms. p tests the site against plot error, and p spread against error "
    "plus the usual spread within a domain. A shaded row is a misfit by the second test, allowing for the number of "
    "sites. cause is the term that disagrees most, by the difference shown; detectable is the smallest such difference "
    "that the test would usually find."
)


def blocks(review: Review) -> Iterator[Block]:
    seasons = review.across.seasons
    detailed = review.detailed.seasons
    if not detailed:
        yield omitted(
            say("No season has enough comparable trials to be grouped. Three in one season would supply this section.")
        )
        return
    opening = [say("Each season's sites are compared on {basis}.", basis=basis_of(review.across.groups.compared.basis))]
    if len(detailed) < len(seasons):
        opening.append(
            say(
                "The latest {shown} of {seasons} are shown in detail; --season chooses others.",
                shown=len(detailed),
                seasons=counts.seasons(len(seasons)),
            )
        )
    yield from paragraph([*opening, *validation_sentences(review.detailed)])
    if len(detailed) < len(seasons):
        rows = frame(["season", "trials", "domains", "ungrouped", "sizes"], map(_in_brief, reversed(seasons)))
        yield Listing(Table(say("Each season's domains, the latest first"), rows), most=50)
    yield Paragraph(_KEY, "note")
    for each in detailed:
        yield from _season(review, each)


def _in_brief(season: GroupedSeason) -> list[object]:
    members = season.grouping.members()
    sizes = listed(f"{name}: {len(rows)}" for name, rows in members.items())
    return [season.label, len(season.profiles), len(members), len(season.ungrouped), sizes]


def _season(review: Review, tested: SeasonValidation) -> Iterator[Block]:
    season = tested.season
    yield Heading(season.label or say("The season"))
    yield from paragraph([season_sentence(season), differences_sentence([season])])
    tree = review.trees[season.label]
    if isinstance(tree, Tree):
        yield Picture(_tree_caption(tree, season.label), TreeChart(tree))
    else:
        yield omitted(joined([say("There is no tree."), refusal_sentence(tree)]))
    yield _sites(tested, review.study.trait.unit)
    wholes = []
    if agreeing := [domain.domain for domain in tested.domains if domain.agrees]:
        wholes.append(say("Taken whole, the sites agree to within plot error in {domains}.", domains=listed(agreeing)))
    if differing := [domain.domain for domain in tested.domains if domain.differs]:
        wholes.append(say("In {domains}, the sites differ by more than plot error.", domains=listed(differing)))
    yield from paragraph(wholes)


def _tree_caption(tree: Tree, season: str) -> Phrase:
    if season:
        subject = say("{season}: the tree by the {method} method, and the distances in its order.")
    else:
        subject = say("The tree by the {method} method, and the distances in its order.")
    sample = say("It is of a seeded sample of {sites}.", sites=counts.sites(len(tree.names))) if tree.sampled else None
    return joined([subject.given(season=season, method=tree.method), sample, say("Markers show the domains.")])


def _sites(tested: SeasonValidation, unit: str) -> Listing:
    sites = tested.sites.dropna(subset=["p", "p_spread"], how="all")
    labels = ["domain", "site", "trial"] if sites["site"].duplicated().any() else ["domain", "site"]
    columns = [*labels, "ss_t", "terms", "p", "p_spread", "cause", "difference", "detectable"]
    is_cut = len(sites) > MOST_SITES
    if is_cut:
        sites = sites.sort_values("p_spread", kind="stable")
    table = sites_table(sites, unit).showing(columns)
    flagged = sites["misfit"].fillna(False).tolist()
    if is_cut:
        return Listing(table.titled(say("The sites that fit their domain least")), most=MOST_WHEN_CUT, flagged=flagged)
    return Listing(table, flagged=flagged)
