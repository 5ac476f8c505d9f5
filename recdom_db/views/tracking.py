"""`track`."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from recdom_db.analysis.seasons.lineages import Cluster, ClusterDistances, LineageStep, repetition
from recdom_db.analysis.seasons.moves import Moves, SiteMove
from recdom_db.analysis.seasons.tracking import Tracking
from recdom_db.model import counts
from recdom_db.model.arrays import Array
from recdom_db.model.codes import Fate, Move, Verdict
from recdom_db.model.messages import Phrase, joined, listed, plural, say
from recdom_db.views import domains
from recdom_db.views.consensus import consensus_sentences, consensus_tables
from recdom_db.views.frames import frame, frame_of
from recdom_db.views.money import limits_sentence, terms_sentence
from recdom_db.views.result import Grid, Result, Shown, Table
from recdom_db.views.study import result_of
from recdom_db.views.verdict import evidence_sentences, holdout_rows, series_sentence, verdict_row, verdict_sentence

_MOST_ON_A_TERMINAL = 12
_REPEATS = {True: say("yes"), False: say("no"), None: say("not known")}


def track_result(tracking: Tracking) -> Result:
    study = tracking.study
    unit = study.trait.unit
    seasons = tracking.across.seasons
    test = tracking.decision.test
    clusters = sum(len(season.grouping.names) + len(season.ungrouped) for season in seasons)
    tables = {
        "between": Table(
            say("Distances between clusters, not squared"),
            lambda: _between(tracking.between),
            Shown.LAST if clusters <= _MOST_ON_A_TERMINAL else Shown.IN_FILES,
            unit,
            Grid(("season_a", "domain_a"), ("season_b", "domain_b"), "distance"),
        ),
        "verdict": Table(say("Verdict"), verdict_row(tracking), Shown.IN_FILES),
        "holdout": Table(
            say("The held-out trials, season by season"),
            holdout_rows(test),
            Shown.ALWAYS if test and test.error_ratio.low < test.error_ratio.high else Shown.IN_FILES,
            unit,
        ),
        "membership": Table(say("Each site's domain, and its lasting kind of response"), lambda: _membership(tracking)),
        "lineages": lineages_table(tracking),
        "domains": Table(say("Each season's domains"), domains.domains_table(seasons).source, Shown.IN_FILES),
        "profiles": domains.profiles_table(seasons, unit),
        "history": Table(
            say("Each site's domain, season by season"),
            lambda: domains.membership_rows(study, seasons),
            Shown.IN_FILES,
            grid=Grid(("site", "trial"), ("season",), "domain"),
        ),
        "interaction": interaction_table(tracking),
        **consensus_tables(tracking.consensus),
    }
    if moves := tracking.moves:
        title = say('Sites that moved or joined since "{name}"', name=moves.name)
        tables["moves"] = Table(title, frame_of(SiteMove, moves.sites))
    return result_of(study, tracking.left_out, tables, lambda: _sentences(tracking))


def _sentences(tracking: Tracking) -> Iterator[Phrase | None]:
    if tracking.moves:
        yield from _since(tracking.moves, tracking.decision.verdict)
    yield verdict_sentence(tracking)
    yield from evidence_sentences(tracking)
    yield limits_sentence(tracking.forecast)
    yield terms_sentence(tracking.forecast)
    yield series_sentence(tracking.forecast)
    yield repetition_sentence(tracking)
    yield interaction_sentence(tracking)
    yield from consensus_sentences(tracking.consensus)


def cluster_name(cluster: Cluster) -> str:
    return f"({cluster.name})" if cluster.is_lone_site else cluster.name


def _between(between: ClusterDistances) -> pd.DataFrame:
    first, second = np.triu_indices(len(between.clusters), 1)
    seasons = np.array([cluster.season for cluster in between.clusters], object)
    names = np.array([cluster_name(cluster) for cluster in between.clusters], object)
    distances = between.distances[first, second]
    columns = {
        "season_a": seasons[first],
        "domain_a": names[first],
        "season_b": seasons[second],
        "domain_b": names[second],
        "distance": distances,
        "shared": between.shared[first, second],
        "note": _noted(np.isnan(distances), say("too few terms shared")),
    }
    return pd.DataFrame(columns)


def _membership(tracking: Tracking) -> pd.DataFrame:
    rows = tracking.membership
    is_rare = (rows["seasons"] == 1) & (len(tracking.across.outcomes.seasons) > 1)
    return rows.assign(note=_noted(is_rare.to_numpy(), say("seen once")))


def _noted(is_so: Array, note: Phrase) -> Array:
    notes = np.full(len(is_so), "", object)
    notes[is_so] = note
    return notes


def lineages_table(tracking: Tracking) -> Table:
    def rows() -> pd.DataFrame:
        steps = [
            [
                each.season,
                each.domain,
                each.lineage,
                each.sites,
                _event(each),
                "; ".join(each.sources),
                each.p,
                each.shared,
            ]
            for each in tracking.lineages
        ]
        columns = ["season", "domain", "lineage", "sites", "event", "sources", "p", "shared"]
        return frame(columns, steps).astype({"shared": "Int64"})

    return Table(say("Each season's domains, and where they came from"), rows, Shown.IN_FILES)


def _event(step: LineageStep) -> Phrase | Fate:
    if step.fate is Fate.MERGES:
        return say("takes in {lineages}", lineages=listed(step.sources))
    if step.fate is Fate.SPLITS:
        return say("splits from {lineages}", lineages=listed(step.sources))
    return step.fate


def interaction_table(tracking: Tracking) -> Table:
    def rows() -> pd.DataFrame:
        parts = tracking.interaction
        total = sum(part.variance for part in parts) or np.nan
        shares = [[part.source, part.variance, _REPEATS[part.repeats], 100 * part.variance / total] for part in parts]
        return frame(["source", "variance", "repeats", "percent"], shares)

    return Table(say("How the interaction with treatments divides"), rows, Shown.IN_FILES)


def interaction_sentence(tracking: Tracking) -> Phrase | None:
    if tracking.repeating_share is None:
        return None
    return say(
        "Of the differences between sites in how treatments perform, {share:.0%} repeats from season to season.",
        share=tracking.repeating_share,
    )


def repetition_sentence(tracking: Tracking) -> Phrase | None:
    found = repetition(tracking.across)
    if found is None:
        return None
    if not found.divided_seasons:
        return say("No season's sites showed more than one kind of response.")
    divided = say(
        "The sites showed several kinds of response in {divided} of {seasons}.",
        divided=found.divided_seasons,
        seasons=counts.seasons(found.seasons),
    )
    if found.came_back:
        again = say("Of {kinds}, {number} came back in another season.")
    else:
        again = say("Of {kinds}, none came back in another season.")
    kinds = plural("{count} kind of response", "{count} kinds of response", found.kinds)
    return joined([divided, again.given(kinds=kinds, number=len(found.came_back))])


def _count(sites: Sequence[SiteMove], change: Move) -> int:
    return sum(site.change is change for site in sites)


def _since(moves: Moves, verdict: Verdict) -> Iterator[Phrase]:
    moved = plural(
        'Since "{name}", {count} site moved and {joined} joined.',
        'Since "{name}", {count} sites moved and {joined} joined.',
        _count(moves.sites, Move.MOVED),
        name=moves.name,
        joined=_count(moves.sites, Move.NEW),
    )
    if moves.earlier_verdict is None:
        yield moved
    elif moves.earlier_verdict is verdict:
        yield joined([moved, say('The verdict is still "{verdict}".', verdict=verdict)])
    else:
        changed = say(
            'The verdict has changed from "{earlier}" to "{now}".', earlier=moves.earlier_verdict, now=verdict
        )
        yield joined([moved, changed])
    if moves.renamed and verdict is Verdict.SPLIT:
        yield joined(
            say("{domain} is the saved {earlier}.", domain=new, earlier=old) for new, old in moves.renamed.items()
        )
