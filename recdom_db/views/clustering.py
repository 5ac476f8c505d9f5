"""`distances` and `cluster`."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd

from recdom_db.analysis.domains.clustering import Clustering, Diagnostics
from recdom_db.analysis.domains.distances import Distances
from recdom_db.analysis.domains.groups import GroupedSeason
from recdom_db.analysis.profiles import unit_labels
from recdom_db.analysis.study import Study
from recdom_db.model import counts
from recdom_db.model.arrays import Array
from recdom_db.model.choices import Basis, Method
from recdom_db.model.codes import Unit
from recdom_db.model.grouping import KeyLine
from recdom_db.model.messages import Phrase, joined, listed, say
from recdom_db.views import domains
from recdom_db.views.frames import frame, frame_of
from recdom_db.views.phrases import basis_of
from recdom_db.views.result import Grid, Result, Shown, Table
from recdom_db.views.study import result_of

_SEASONS_TOLD = 6
"""With more seasons, one sentence tallies them."""
_AXES = 3
_DISTANCES = {
    Unit.SITE: say("The {metric} distances between sites, on {basis}."),
    Unit.TREATMENT: say("The {metric} distances between treatments, over the sites."),
    Unit.ATTRIBUTE: say("The {metric} distances between attributes, over the sites."),
    Unit.EFFECT: say("The {metric} distances between effects, over the sites."),
    Unit.CONTRAST: say("The {metric} distances between contrasts, over the sites."),
}
_GROUPED = {
    Unit.SITE: say("Sites were grouped on {basis}, by the {method} method."),
    Unit.TREATMENT: say("Treatments were grouped, by the {method} method."),
    Unit.ATTRIBUTE: say("Attributes were grouped, by the {method} method."),
    Unit.EFFECT: say("Effects were grouped, by the {method} method."),
    Unit.CONTRAST: say("Contrasts were grouped, by the {method} method."),
}


def distances_result(study: Study, distances: Distances) -> Result:
    compared = distances.compared
    pairs = distances.pairs
    sentences = [_DISTANCES[compared.unit].given(metric=distances.metric, basis=basis_of(compared.basis))]
    if any(not profiles.present.all() for profiles in compared.seasons):
        sentences.append(say("Each pair is compared on the terms that it shares, scaled up to the full length."))
    if gaps := int(pairs["distance"].isna().sum()):
        sentences.append(
            say("{gaps} of {pairs} pairs share too little to have a distance.", gaps=gaps, pairs=len(pairs))
        )
    labels = ["site", "trial"] if compared.unit is Unit.SITE else [compared.unit.value]
    grid = Grid(("season", *(f"{name}_a" for name in labels)), tuple(f"{name}_b" for name in labels), "distance")
    return result_of(study, distances.left_out, {"distances": Table(say("Distances"), pairs, grid=grid)}, sentences)


def cluster_result(clustering: Clustering) -> Result:
    study = clustering.study
    seasons = clustering.groups.seasons
    unit = clustering.groups.compared.unit
    briefly = Shown.ALWAYS if len(seasons) <= _SEASONS_TOLD else Shown.IN_FILES
    tables = {
        "membership": Table(say("Membership"), lambda: domains.membership_rows(study, seasons, unit), Shown.IN_FILES),
        "domains": domains.domains_table(seasons),
        "seasons": Table(
            say("Mean distance between and within groups"),
            lambda: frame_of(Diagnostics, clustering.diagnostics),
            briefly,
        ),
        "profiles": domains.profiles_table(seasons, study.trait.unit),
        "centroids": domains.centroid_table(study, seasons, unit),
    }
    if _has_responses(clustering):
        tables["differences"] = domains.differences_table(seasons, study.trait.unit)
    if clustering.recipe.method is Method.PRECISION:
        title = say("Second opinions, and the sites that they place otherwise")
        tables["opinions"] = Table(title, lambda: _opinions(clustering), briefly)
    tables |= _method_tables(seasons)
    tables["components"] = Table(say("Principal components"), lambda: _scores(clustering), Shown.BY_NAME)
    tables["loadings"] = Table(say("Loadings"), lambda: _loadings(clustering), Shown.BY_NAME)
    if clustering.supports:
        tables |= _support_tables(clustering)
    return result_of(study, clustering.left_out, tables, lambda: _sentences(clustering))


def _has_responses(clustering: Clustering) -> bool:
    compared = clustering.groups.compared
    return compared.unit is Unit.SITE and compared.basis is not Basis.ATTRIBUTES


def _sentences(clustering: Clustering) -> Iterator[Phrase | None]:
    compared = clustering.groups.compared
    seasons = clustering.groups.seasons
    yield _GROUPED[compared.unit].given(basis=basis_of(compared.basis), method=clustering.recipe.method)
    if clustering.recipe.reallocate:
        yield say("Each was then moved to its nearest centroid.")
    if len(seasons) <= _SEASONS_TOLD:
        yield from (domains.season_sentence(season, compared.unit) for season in seasons)
        yield domains.differences_sentence(seasons) if _has_responses(clustering) else None
    else:
        yield _tally(seasons, compared.unit)
    if len(seasons) > 1:
        yield say("Each season is grouped and named by itself; `recdom track` follows domains across them.")


def _tally(seasons: list[GroupedSeason], unit: Unit) -> Phrase:
    whole = Counter(len(season.grouping.names) for season in seasons if not domains.is_in_series(season, unit))
    in_series = Counter(
        max(map(len, season.grouping.names_by_series())) for season in seasons if domains.is_in_series(season, unit)
    )
    found = [
        say("{seasons} had {domains}", seasons=times, domains=counts.domains(number))
        for number, times in sorted(whole.items())
    ]
    found += [
        say("{seasons} had separate series of at most {domains} each", seasons=times, domains=counts.domains(number))
        for number, times in sorted(in_series.items())
    ]
    return say("Of {seasons}, {found}.", seasons=counts.seasons(len(seasons)), found=listed(found, 14))


def _opinions(clustering: Clustering) -> pd.DataFrame:
    rows = [
        [each.season, each.method, each.agreement, len(each.moved), listed(each.moved, 12)]
        for each in clustering.opinions
    ]
    return frame(["season", "method", "agreement", "moved", "sites"], rows)


def _method_tables(seasons: list[GroupedSeason]) -> dict[str, Table]:
    """What this method has to show for its choice."""
    tables = {}
    if any(season.grouping.tree is not None for season in seasons):
        size = sum(len(season.profiles) for season in seasons)
        columns = ["season", "step", "height", "first", "second", "size"]
        tables["merges"] = Table(say("Merges"), lambda: frame(columns, _merges(seasons)), Shown.unless_large(size))
    if any(season.grouping.alternatives for season in seasons):
        tables["alternatives"] = domains.alternatives_table(seasons)
    votes = [[each.label, vote.criterion, vote.groups, vote.chosen] for each in seasons for vote in each.grouping.votes]
    if votes:
        title = say("Votes on the number of groups")
        tables["votes"] = Table(title, frame(["season", "criterion", "groups", "chosen"], votes))
    key = [
        [season.label, season.grouping.domains[line.row], line.sites, _rule(line)]
        for season in seasons
        for line in season.grouping.key
    ]
    if key:
        tables["key"] = Table(say("Key"), frame(["season", "domain", "sites", "rule"], key))
    return tables


def _merges(seasons: list[GroupedSeason]) -> Iterator[list[object]]:
    for season in seasons:
        merges = [] if season.grouping.tree is None else season.grouping.tree.tolist()
        nodes = [*season.profiles.names, *(say("step {step:d}", step=step + 1) for step in range(len(merges)))]
        for step, (first, second, height, size) in enumerate(merges, 1):
            yield [season.label, step, height, nodes[int(first)], nodes[int(second)], int(size)]


def _rule(line: KeyLine) -> Phrase:
    answers = (
        say("{attribute}: yes", attribute=question) if answer else say("{attribute}: no", attribute=question)
        for question, answer in line.answers
    )
    return joined(answers, "; ")


def _by_axis(values: Array) -> dict[str, Array]:
    return {f"pc{axis + 1}": column for axis, column in enumerate(values.T[:_AXES])}


def _scores(clustering: Clustering) -> pd.DataFrame:
    frames = []
    for season, components in zip(clustering.groups.seasons, clustering.components, strict=True):
        labels = unit_labels(clustering.study, season.profiles, clustering.groups.compared.unit)
        frames.append(labels.assign(domain=season.grouping.domains, **_by_axis(components.scores)))
    return pd.concat(frames)


def _loadings(clustering: Clustering) -> pd.DataFrame:
    frames = []
    for season, components in zip(clustering.groups.seasons, clustering.components, strict=True):
        terms = [*season.profiles.terms, say("(share of variance)")]
        values = np.vstack([components.loadings, components.shares])
        frames.append(pd.DataFrame({"season": season.label, "term": terms, **_by_axis(values)}))
    return pd.concat(frames)


def _support_tables(clustering: Clustering) -> dict[str, Table]:
    resampled = list(zip(clustering.groups.seasons, clustering.supports, strict=True))

    def pairs() -> pd.DataFrame:
        frames = []
        for season, support in resampled:
            first, second = np.triu_indices(len(support.rows), 1)
            names = season.profiles.names[support.rows]
            columns = {"site_a": names[first], "site_b": names[second], "together": support.together[first, second]}
            frames.append(pd.DataFrame({"season": season.label, **columns}))
        return pd.concat(frames)

    rows = [
        [season.label, name, support.domains[at], support.cohesion[at], support.redrawn]
        for season, support in resampled
        for at, name in enumerate(season.grouping.names)
    ]
    size = sum(len(support.rows) ** 2 // 2 for support in clustering.supports)
    return {
        "support": Table(
            say("How often each domain came back, and its pairs stayed together"),
            frame(["season", "domain", "support", "cohesion", "redrawn"], rows),
        ),
        "pairs": Table(say("How often each pair of sites stayed together"), pairs, Shown.unless_large(size)),
    }
