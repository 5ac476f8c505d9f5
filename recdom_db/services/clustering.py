"""Groups each season's sites, and shows how firmly."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from recdom_db.model.errors import RecdomError
from recdom_db.model.options import ClusterOptions, MethodOptions
from recdom_db.model.result import Result, Shown, Table, stacked
from recdom_db.model.wording import called, count, in_season, listing
from recdom_db.services import domain_tables as shared
from recdom_db.services.domain_tables import by_season
from recdom_db.services.groups import Season, group_seasons
from recdom_db.services.profiling import DESCRIPTIONS, chosen_profile, compared_profiles, unit_labels, unit_noun
from recdom_db.services.saving import Keepsake
from recdom_db.services.settling import measure_of, recipe_of, settled
from recdom_db.services.study import Study
from recdom_db.stats.cluster import trees
from recdom_db.stats.cluster.agreement import adjusted_rand, moved
from recdom_db.stats.cluster.methods import find_groups
from recdom_db.stats.cluster.methods.base import condensed
from recdom_db.stats.cluster.resampling import Support, resample
from recdom_db.stats.distance.additive import filled
from recdom_db.stats.distance.distances import between_within
from recdom_db.stats.distance.ordination import principal_components
from recdom_db.stats.distance.scaling import scaled

DIAGNOSTIC_ROWS = 1000
SECOND_OPINIONS = ("average", "complete")
_SEASONS_TOLD = 6


def cluster(study: Study[ClusterOptions]) -> tuple[Result, Keepsake]:
    options = settled(study.options)
    seasons = group_seasons(study, compared_profiles(study))
    if not seasons:
        raise RecdomError(study.notes[-1])
    if options.transpose and study.options.save:
        raise RecdomError("Only a grouping of sites can be saved. Leave out --save or --transpose.")
    tables = cluster_tables(study, seasons)
    if study.options.resamples:
        supports = [
            resample(each.profiles, each.grouping, recipe_of(options), study.options.resamples) for each in seasons
        ]
        tables |= _support_tables(seasons, supports)
    return study.result(tables, lambda: _sentences(study, seasons, tables)), _keepsake(study, seasons)


def cluster_tables(study: Study[MethodOptions], seasons: list[Season]) -> dict[str, Table]:
    options, unit = settled(study.options), study.trait.unit
    size = sum(len(season.profiles) for season in seasons)
    if any(len(season.profiles) > DIAGNOSTIC_ROWS for season in seasons):
        study.notes.append(
            "Ratios, tree diagnostics, votes and second opinions come from a seeded sample of "
            f"at most {DIAGNOSTIC_ROWS:,} sites."
        )
    briefly = Shown.ALWAYS if len(seasons) <= _SEASONS_TOLD else Shown.IN_FILES
    diagnostics = ["sites", "domains", "ungrouped", "between", "within", "ratio", "cophenetic", "chaining"]
    tables = {
        "membership": Table("Membership", lambda: shared.membership_table(study, seasons), Shown.IN_FILES),
        "domains": shared.domains_table(seasons),
        "seasons": Table(
            "Mean distance between and within groups",
            by_season(seasons, diagnostics, lambda each: [_diagnostics(each, options)]),
            briefly,
        ),
        "profiles": shared.profiles_table(seasons, unit),
        "centroids": shared.centroid_table(study, seasons),
    }
    if options.on != "attributes" and not options.transpose:
        tables["differences"] = shared.differences_table(seasons, unit)
    if options.method == "precision":
        opinions = by_season(seasons, ["method", "agreement", "moved", "sites"], lambda each: _opinions(each, options))
        tables["opinions"] = Table("Second opinions, and the sites that they place otherwise", opinions, briefly)
    if any(season.grouping.tree is not None for season in seasons):
        tables["merges"] = Table(
            "Merges", by_season(seasons, ["step", "height", "first", "second", "size"], _merges), shared.detail(size)
        )
    evidence = {
        name for season in seasons for name in ("alternatives", "votes", "key") if getattr(season.grouping, name)
    }
    if "alternatives" in evidence:
        tables["alternatives"] = shared.alternatives_table(seasons)
    if "votes" in evidence:
        votes = by_season(
            seasons,
            ["criterion", "groups", "chosen"],
            lambda each: [[str(v.criterion), v.groups, v.chosen] for v in each.grouping.votes],
        )
        tables["votes"] = Table("Votes on the number of groups", votes)
    if "key" in evidence:
        tables["key"] = Table("Key", by_season(seasons, ["domain", "sites", "rule"], _key))
    return tables | _component_tables(study, seasons, options)


def _diagnostics(season: Season, options: MethodOptions) -> Sequence[Any]:
    profiles, grouping = scaled(season.profiles, measure_of(options)), season.grouping
    rows = profiles.sample(DIAGNOSTIC_ROWS, options.seed)
    apart = condensed(profiles.take(rows), measure_of(options))
    between, within = between_within(apart, grouping.partition()[rows])
    tree = grouping.tree
    if tree is not None and len(rows) < len(profiles):
        tree = find_groups(season.profiles.take(rows), recipe_of(replace(options, k=2))).tree
    shape = (
        (trees.cophenetic_correlation(tree, apart), trees.chaining(tree))
        if tree is not None and len(tree) == len(rows) - 1
        else (np.nan, np.nan)
    )
    return (
        len(profiles),
        len(grouping.names),
        int((grouping.labels < 0).sum()),
        between,
        within,
        between / (within or np.nan),
        *shape,
    )


def _opinions(season: Season, options: MethodOptions) -> Iterable[Sequence[Any]]:
    """Mead's linkages, cut into as many groups, single sites counted."""
    rows = season.profiles.sample(DIAGNOSTIC_ROWS, options.seed)
    profiles, own = season.profiles.take(rows), season.grouping.partition()[rows]
    for method in SECOND_OPINIONS if len(np.unique(own)) > 1 else ():
        other = find_groups(profiles, recipe_of(replace(options, method=method, k=len(np.unique(own))))).partition()
        differ = profiles.names[moved(own, other)]
        yield method, adjusted_rand(own, other), len(differ), listing(differ, 12)


def _merges(season: Season) -> Iterable[Sequence[Any]]:
    tree = season.grouping.tree
    names = [*season.profiles.names, *(f"step {step + 1}" for step in range(len(season.profiles)))]
    for step, (first, second, height, size) in enumerate([] if tree is None else tree.tolist(), 1):
        yield step, height, names[int(first)], names[int(second)], int(size)


def _key(season: Season) -> Iterable[Sequence[Any]]:
    return [
        (season.grouping.domains[row.row], row.sites, "; ".join(f"{q}: {'yes' if a else 'no'}" for q, a in row.answers))
        for row in season.grouping.key
    ]


def components_of(season: Season, options: MethodOptions) -> tuple[Any, Any, Any]:
    """Attributes are standardised first, having no common unit."""
    options = replace(options, metric="sqeuclidean")
    return principal_components(filled(scaled(season.profiles, measure_of(options))))


def _component_tables(study: Study[MethodOptions], seasons: list[Season], options: MethodOptions) -> dict[str, Table]:
    def named(values: Any) -> dict[str, Any]:
        return {f"pc{axis + 1}": column for axis, column in enumerate(values.T[:3])}

    def scores() -> pd.DataFrame:
        return pd.concat(
            [
                unit_labels(study, each.profiles).assign(
                    domain=each.grouping.domains, **named(components_of(each, options)[0])
                )
                for each in seasons
            ]
        )

    def loadings() -> pd.DataFrame:
        frames = []
        for each in seasons:
            _, weights, shares = components_of(each, options)
            frames.append(
                pd.DataFrame(
                    {
                        "season": each.label,
                        "term": [*each.profiles.terms, "(share of variance)"],
                        **named(np.vstack([weights, shares])),
                    }
                )
            )
        return pd.concat(frames)

    return {
        "components": Table("Principal components", scores, Shown.BY_NAME),
        "loadings": Table("Loadings", loadings, Shown.BY_NAME),
    }


def _support_tables(seasons: list[Season], supports: list[Support]) -> dict[str, Table]:
    def pairs() -> pd.DataFrame:
        frames = []
        for season, support in zip(seasons, supports, strict=True):
            first, second = np.triu_indices(len(support.rows), 1)
            names = season.profiles.names[support.rows]
            frames.append(
                pd.DataFrame(
                    {
                        "season": season.label,
                        "site_a": names[first],
                        "site_b": names[second],
                        "together": support.together[first, second],
                    }
                )
            )
        return pd.concat(frames)

    frames = [
        pd.DataFrame(
            {
                "season": season.label,
                "domain": season.grouping.names,
                "support": support.domains,
                "cohesion": support.cohesion,
                "redrawn": str(support.redrawn),
            }
        )
        for season, support in zip(seasons, supports, strict=True)
    ]
    size = sum(len(support.rows) ** 2 // 2 for support in supports)
    return {
        "support": Table(
            "How often each domain came back, and its pairs stayed together", stacked(frames, list(frames[0].columns))
        ),
        "pairs": Table("How often each pair of sites stayed together", pairs, shared.detail(size)),
    }


def _keepsake(study: Study[ClusterOptions], seasons: list[Season]) -> Keepsake:
    units, domains = (
        np.concatenate(parts)
        for parts in zip(*((each.profiles.units, each.grouping.domains) for each in seasons), strict=True)
    )
    if study.options.on == "attributes" or study.options.transpose:
        return Keepsake("cluster", pd.DataFrame({"site_id": units, "domain": domains}), found=False)
    trials = study.experiment.trials.iloc[units]
    return Keepsake(
        "cluster", pd.DataFrame({"site_id": trials["site_id"], "trial_id": trials["id"], "domain": domains}), found=True
    )


def season_sentence(season: Season, noun: str = "site") -> str:
    grouping, size = season.grouping, len(season.profiles)
    alone = season.profiles.names[grouping.labels < 0]
    subject = f"The {size:,} {noun}s{in_season(season.label)}"
    if not grouping.names:
        return f"{subject} make no domain: each stands alone."
    made = "are one domain" if len(grouping.names) == 1 else f"make {len(grouping.names)} domains"
    graded = (
        f" {'They' if len(grouping.names) == 1 else 'Within these, they'} vary along a gradient, with no clear break."
    )
    return (
        f"{subject} {made}"
        + (f", with {called(noun, *alone, most=6)} ungrouped." if len(alone) else ".")
        + graded * grouping.graded
    )


def differences_sentence(pairs: pd.DataFrame) -> str:
    kinds = {
        "ranking": "in the ranking of treatments",
        "size": "in the size of the response, with no clear change of ranking",
    }
    if len(pairs) == 1:
        pair = pairs.iloc[0]
        return (
            f"{pair['domain_a']} and {pair['domain_b']} "
            f"{'differ ' + kinds[pair['differ_in']] if pair['differ_in'] in kinds else 'cannot clearly be told apart'}."
        )
    tally = pairs["differ_in"].value_counts()
    counted = [
        f"{count(tally[kind], 'differs', 'differ')} {wording}" for kind, wording in kinds.items() if kind in tally
    ]
    return f"Of {len(pairs):,} pairs of domains, {listing(counted)}." * bool(counted)


def _sentences(study: Study[ClusterOptions], seasons: list[Season], tables: dict[str, Table]) -> list[str]:
    noun = unit_noun(study.options)
    basis = f" on {DESCRIPTIONS[chosen_profile(study)]}" * (noun == "site")
    sentences = [f"{noun.capitalize()}s were grouped{basis}, by the {seasons[0].grouping.method} method."]
    if len(seasons) <= _SEASONS_TOLD:
        sentences += [season_sentence(season, noun) for season in seasons]
    else:
        tally = pd.Series([len(season.grouping.names) for season in seasons]).value_counts().sort_index()
        counted = (f"{times} had {count(domains, 'domain')}" for domains, times in tally.items())
        sentences.append(f"Of {len(seasons)} seasons, {listing(counted, 14)}.")
    if "differences" in tables and len(seasons) <= _SEASONS_TOLD:
        sentences.append(differences_sentence(tables["differences"].frame))
    if len(seasons) > 1:
        sentences.append("Each season is grouped and named by itself; `recdom track` follows domains across them.")
    return sentences
