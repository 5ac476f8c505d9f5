"""The domains across seasons: Mead's table, the lineages, the consensus and the held-out test."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from recdom_db.analysis.domains.description import DomainMean, domain_means
from recdom_db.analysis.review import Review
from recdom_db.analysis.seasons.lineages import Cluster, ClusterDistances
from recdom_db.analysis.seasons.tracking import Tracking
from recdom_db.model.messages import joined, say, with_unit
from recdom_db.views import charts
from recdom_db.views.consensus import consensus_sentences
from recdom_db.views.domains import membership_rows, profiles_table
from recdom_db.views.frames import frame_of
from recdom_db.views.review.blocks import Block, Heading, Listing, Matrix, Picture, omitted, paragraph, side_by_side
from recdom_db.views.tracking import interaction_sentence, interaction_table, repetition_sentence
from recdom_db.views.verdict import evidence_sentences, verdict_sentence

MOST_CLUSTERS = 18
MOST_TERMS = 11
MOST_LINEAGES = 24
MOST_SITES = 36
_LABEL_LETTERS = 18
_CLUSTER = {"domain": say("cluster")}


def blocks(review: Review) -> Iterator[Block]:
    tracking = review.tracking
    if review.across.seasons:
        yield from _clusters(review.clusters)
    if len(review.across.outcomes.seasons) < 2:
        yield omitted(
            say(
                "With one season there are no lineages, no consensus and no season to hold out. "
                "A second season would supply them."
            )
        )
        return
    if len(review.across.seasons) > 1 and any(len(season.grouping.names) > 1 for season in review.across.seasons):
        yield from _lineages(review)
    yield from _consensus(tracking)
    yield Heading(say("The held-out test"))
    yield from paragraph([verdict_sentence(tracking), *evidence_sentences(tracking)])
    test = tracking.decision.test
    if test and any(season.error_ratio.low < season.error_ratio.high for season in test.seasons):
        caption = say(
            "Each season's held-out trials, with 95% intervals. The forecast beat plain means to the left of 1, and "
            "advice by domain beat blanket advice to the right of 0."
        )
        yield Picture(caption, charts.HeldOutChart(test, review.study.trait.unit))


def _clusters(tracking: Tracking) -> Iterator[Block]:
    """Where there are too many, single sites give way first, and then the earlier seasons."""
    between = tracking.between
    clusters = between.clusters
    if len(clusters) > MOST_CLUSTERS:
        clusters = [cluster for cluster in clusters if not cluster.is_lone_site]
    shown = clusters[-MOST_CLUSTERS:]
    if len(clusters) > MOST_CLUSTERS and shown[0].season != shown[-1].season:
        shown = [cluster for cluster in shown if cluster.season != clusters[-MOST_CLUSTERS - 1].season]
    yield Heading(say("The clusters side by side"))
    if len({cluster.name for cluster in shown if not cluster.is_lone_site}) > 1:
        yield _profiles(tracking, shown)
    if len(shown) < 2:
        yield omitted(say("There is one cluster, and so no table of distances between clusters."))
        return
    yield _matrix(between.among(shown), tracking.study.trait.unit, is_cut=len(shown) < len(between.clusters))
    if len(clusters) > len(shown) and len({cluster.name for cluster in clusters}) > 1:
        caption = say(
            "The distances between all {domains} clusters, season by season. "
            "Dark is alike; grey pairs share too few terms.",
            domains=len(clusters),
        )
        yield Picture(caption, charts.DistanceShades(between.among(clusters)))


def _profiles(tracking: Tracking, shown: list[Cluster]) -> Listing:
    wanted = {(cluster.season, cluster.name) for cluster in shown if not cluster.is_lone_site}
    seasons = [season for season in tracking.across.seasons if season.label in {label for label, _ in wanted}]
    means = [each for season in seasons for each in domain_means(season) if (each.season, each.domain) in wanted]
    by_term: dict[str, list[float]] = {}
    for each in means:
        by_term.setdefault(each.term, []).append(each.mean)
    terms = sorted(by_term, key=lambda term: (-len(by_term[term]), -np.std(by_term[term])))[:MOST_TERMS]
    if len(terms) < len(by_term):
        terms = side_by_side(terms, _LABEL_LETTERS)
    notes = []
    if tracking.across.panel.relative:
        notes.append(say("Values are departures from the average treatment of the season."))
    if len(terms) < len(by_term):
        notes.append(say("The {shown} most widely shared of {terms} terms.", shown=len(terms), terms=len(by_term)))
    rows = frame_of(DomainMean, (each for each in means if each.term in terms))
    table = replace(profiles_table(seasons, tracking.study.trait.unit), source=rows)
    return Listing(table.titled(say("Each cluster's mean profile")), notes, as_grid=True, headers=_CLUSTER)


def _matrix(between: ClusterDistances, unit: str, is_cut: bool) -> Matrix:
    pairs = np.triu_indices(len(between.clusters), 1)
    shared = between.shared[pairs]
    notes = [say("The closest pairs are darkest.")]
    if any(cluster.is_lone_site for cluster in between.clusters):
        notes.append(say("A name in brackets is a single site."))
    if shared.min() < shared.max():
        notes.append(
            say(
                "Pairs share {least} to {most} terms, and are scaled to the full length.",
                least=shared.min(),
                most=shared.max(),
            )
        )
    if np.isnan(between.distances[pairs]).any():
        notes.append(say("A dash marks a pair that shares too few."))
    if is_cut:
        notes.append(
            say("Single sites and the earlier seasons give way where there is no room; --workbook has every pair.")
        )
    return Matrix(with_unit(say("Distances between clusters across seasons, not squared"), unit), between, notes)


def _lineages(review: Review) -> Iterator[Block]:
    tracking = review.clusters
    seasons = [season.label for season in tracking.across.seasons]
    yield Heading(say("Lineages"))
    yield from paragraph([repetition_sentence(tracking)])
    sizes: Counter[str] = Counter()
    for step in tracking.lineages:
        sizes[step.lineage] += step.sites
    largest = dict(sizes.most_common(MOST_LINEAGES))
    caption = [
        say(
            "Each kind of response through the seasons. Markers grow with the number of sites; "
            "slanting lines are splits and mergers."
        )
    ]
    if len(largest) < len(sizes):
        caption.append(say("The {shown} largest of {lineages}.", shown=len(largest), lineages=len(sizes)))
    steps = [step for step in tracking.lineages if step.lineage in largest and step.sites]
    yield Picture(joined(caption), charts.Timeline(steps, seasons))
    if tracking.across.sites_recur:
        yield _membership(review, seasons)


def _membership(review: Review, seasons: list[str]) -> Picture:
    tracking = review.clusters
    members = review.tracking.membership.reset_index(drop=True)
    often = members.sort_values("seasons", ascending=False, kind="stable").head(MOST_SITES).sort_index()
    often = often.sort_values("candidate", kind="stable")
    if len(often) < len(members):
        subject = say(
            "Each site's cluster, season by season, for the {sites} sites that were sown most often.", sites=len(often)
        )
    else:
        subject = say("Each site's cluster, season by season.")
    history = membership_rows(tracking.study, tracking.across.seasons)
    caption = joined([subject, say("A gap is a season in which it was not sown.")])
    return Picture(caption, charts.MembershipGrid(history, often["site"].tolist(), seasons))


def _consensus(tracking: Tracking) -> Iterator[Block]:
    compromise = tracking.consensus.compromise
    if compromise is None or compromise.fit.scores.shape[1] < 2:
        yield omitted(say("There is no DiSTATIS map. It needs two seasons that share at least three sites."))
        return
    yield Heading(say("How far the seasons agree"))
    yield from paragraph([*consensus_sentences(tracking.consensus), interaction_sentence(tracking)])
    domains = tracking.membership.set_index("site")["domain"].reindex(compromise.sites).to_numpy()
    chart = charts.CompromiseMap(compromise, domains)
    if chart.is_detailed and np.isfinite(compromise.ellipses).any():
        subject = say(
            "The DiSTATIS compromise of all seasons, with 95% bootstrap ellipses, and each season's weight in it."
        )
    else:
        subject = say("The DiSTATIS compromise of all seasons, and each season's weight in it.")
    yield Picture(joined([subject, say("Sites that are close respond alike. Markers show the domains.")]), chart)
    yield Listing(interaction_table(tracking))
