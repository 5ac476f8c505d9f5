"""Each season's tree, distances and validation."""

from collections.abc import Iterator
from dataclasses import replace

from recdom_db.analysis.domains.groups import GroupedSeason
from recdom_db.analysis.domains.trees import Tree
from recdom_db.analysis.domains.validation import SeasonValidation
from recdom_db.analysis.review import Review
from recdom_db.model import counts
from recdom_db.model.codes import Unit
from recdom_db.model.messages import Phrase, joined, listed, plural, say
from recdom_db.views.charts import TreeChart
from recdom_db.views.domains import differences_sentence
from recdom_db.views.frames import frame
from recdom_db.views.phrases import basis_of, called, labelled
from recdom_db.views.refusals import refusal_sentence
from recdom_db.views.result import Table
from recdom_db.views.review.blocks import Block, Heading, Listing, Picture, omitted, paragraph
from recdom_db.views.validation import fairness_sentences, sites_table

MOST_SITES = 24
MOST_WHEN_CUT = 8
_MOST_SEASONS = 20
_KEY = say(
    "Each site is compared with the mean of the others in its cluster. SS(t) is Mead's sum of squared t-values, and "
    "should be near the number of comparisons. The first p tests the site against plot error, and the second against "
    "error and the usual spread within a cluster. A shaded row is a misfit by the second test."
)


def blocks(review: Review) -> Iterator[Block]:
    seasons = review.clusters.across.seasons
    detailed = review.detailed.seasons
    if not any(len(season.profiles) > 1 for season in seasons):
        yield omitted(
            say("No season has enough comparable trials to be grouped. Three in one season would supply this section.")
        )
        return
    basis = basis_of(review.across.groups.compared.basis)
    opening = [say("Within each season, the sites are put in clusters by {basis}.", basis=basis)]
    if not review.clusters_are_domains:
        opening.append(
            say("A cluster is not a domain. Its sites responded alike in one season, which need not change the advice.")
        )
    if not detailed:
        opening.append(say("No season's sites divide, so none is shown in detail; --season would show one."))
    elif len(detailed) < len(seasons):
        shown = listed(each.season.label for each in detailed)
        opening.append(say("Only {seasons} can be seen in detail below; --season chooses others.", seasons=shown))
    yield from paragraph(opening)
    if len(detailed) < len(seasons):
        rows = frame(["season", "trials", "domains", "sizes", "ungrouped"], map(_in_brief, reversed(seasons)))
        table = Table(say("Each season's clusters, the latest first"), rows)
        yield Listing(table, most=_MOST_SEASONS, headers={"domains": say("clusters")})
    for each in detailed:
        yield from _season(review, each, with_key=each is detailed[0])
    if detailed:
        yield from paragraph(fairness_sentences(review.detailed), "note")


def _in_brief(season: GroupedSeason) -> list[object]:
    members = season.grouping.members()
    sizes = listed(labelled(name, len(rows)) for name, rows in members.items())
    alone = season.profiles.names[season.ungrouped]
    return [season.label, len(season.profiles), len(members), sizes if len(members) > 1 else None, listed(alone, 3)]


def _season(review: Review, tested: SeasonValidation, with_key: bool) -> Iterator[Block]:
    season = tested.season
    yield Heading(season.label or say("The season"))
    sentences = [_clusters_sentence(season), differences_sentence([season])]
    if agreeing := [domain.domain for domain in tested.domains if domain.agrees]:
        sentences.append(
            say("Taken whole, the sites agree to within plot error in {domains}.", domains=listed(agreeing))
        )
    if differing := [domain.domain for domain in tested.domains if domain.differs]:
        sentences.append(say("In {domains}, the sites differ by more than plot error.", domains=listed(differing)))
    yield from paragraph(sentences)
    tree = review.trees[season.label]
    if isinstance(tree, Tree):
        yield Picture(_tree_caption(tree, season.label), TreeChart(tree))
    else:
        yield omitted(joined([say("There is no tree."), refusal_sentence(tree)]))
    listing = _sites(tested, review.study.trait.unit)
    yield replace(listing, notes=[_KEY] if with_key else [], headers={"domain": say("cluster")})


def _clusters_sentence(season: GroupedSeason) -> Phrase:
    made = plural("The {sites} make {count} cluster.", "The {sites} make {count} clusters.", len(season.grouping.names))
    sentences: list[Phrase] = [made.given(sites=counts.sites(len(season.profiles)))]
    if alone := list(season.profiles.names[season.ungrouped]):
        sentences.append(say("That leaves {alone} ungrouped.", alone=called(Unit.SITE, alone, 6)))
    if season.grouping.series is not None:
        sentences.append(say("Sites that have too few treatments in common were kept apart."))
    if season.grouping.graded:
        sentences.append(say("Sites also vary along a gradient, with no clear break."))
    return joined(sentences)


def _tree_caption(tree: Tree, season: str) -> Phrase:
    if season:
        subject = say("{season}: the tree by the {method} method, and the distances in its order.")
    else:
        subject = say("The tree by the {method} method, and the distances in its order.")
    sample = say("It is of a seeded sample of {sites}.", sites=counts.sites(len(tree.names))) if tree.sampled else None
    return joined([subject.given(season=season, method=tree.method), sample, say("Markers show the clusters.")])


def _sites(tested: SeasonValidation, unit: str) -> Listing:
    sites = tested.sites.dropna(subset=["p", "p_spread"], how="all")
    labels = ["domain", "site", "trial"] if sites["site"].duplicated().any() else ["domain", "site"]
    columns = [*labels, "ss_t", "terms", "p", "p_spread", "cause", "difference", "detectable"]
    is_cut = len(sites) > MOST_SITES
    if is_cut:
        sites = sites.sort_values("p_spread", kind="stable")
    table = sites_table(sites, unit).showing(columns).titled(say("Each site against the others of its cluster"))
    flagged = sites["misfit"].fillna(False).tolist()
    if is_cut:
        return Listing(table.titled(say("The sites that fit their cluster least")), most=MOST_WHEN_CUT, flagged=flagged)
    return Listing(table, flagged=flagged)
