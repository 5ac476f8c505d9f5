"""Follows domains across seasons, and says whether splitting pays."""

import numpy as np
import pandas as pd

from recdom_db.model.arrays import Array
from recdom_db.model.labels import domain_order, natural_key
from recdom_db.model.options import TrackOptions
from recdom_db.model.result import Grid, Result, Shown, Table
from recdom_db.model.wording import count, listing
from recdom_db.services import domain_tables as shared
from recdom_db.services.consensus import MOST_SITES
from recdom_db.services.groups import saved_groups
from recdom_db.services.lasting import Series
from recdom_db.services.saving import Keepsake
from recdom_db.services.study import Study
from recdom_db.services.verdict import SPLIT, Verdict
from recdom_db.stats.cluster.agreement import matched
from recdom_db.stats.distance.additive import mean_of_present
from recdom_db.stats.distance.distances import squared_between
from recdom_db.stats.series import holdout
from recdom_db.stats.series.prediction import variance_components

MOST_WITH_LONE_SITES = 400


def track(study: Study[TrackOptions]) -> tuple[Result, Keepsake]:
    verdict = Verdict(Series(study))
    result = tracked(verdict)
    if study.options.since:
        moves, sentences = _since(verdict, study.options.since)
        result = study.result({**result.tables, "moves": moves}, [*sentences, *result.sentences])
    members = result["membership"]
    given = verdict.series.grouped.given
    kept = pd.DataFrame({"site_id": members["site"].map(study.stored.site_ids), "domain": members["domain"]})
    return result, Keepsake(
        "track", kept, given is None or given.found_in is not None, verdict.word, verdict.error_ratio.value
    )


def tracked(verdict: Verdict) -> Result:
    series, study = verdict.series, verdict.series.study
    seasons, consensus, unit = series.seasons, verdict.consensus, study.trait.unit
    if len(consensus.sites) == MOST_SITES:
        study.notes.append(f"Pairs of sites and DiSTATIS cover the {MOST_SITES} sites that were sown most often.")
    groups = sum(len(season.grouping.names) for season in seasons)
    with_lone = groups + sum((season.grouping.labels < 0).sum() for season in seasons) <= MOST_WITH_LONE_SITES
    if not with_lone:
        study.notes.append(
            "The ungrouped sites are too many for the table of distances between clusters, and are left out of it."
        )
    between = Grid(("season_a", "domain_a"), ("season_b", "domain_b"), "distance")
    tables = {
        "between": Table(
            "Distances between clusters, not squared",
            lambda: _between(series, with_lone),
            Shown.ALWAYS if groups <= 12 else Shown.IN_FILES,
            unit,
            between,
        ),
        "verdict": Table("Verdict", _verdict_row(verdict), Shown.IN_FILES),
        "holdout": Table(
            "Each season, held out",
            lambda: _holdout(verdict),
            Shown.ALWAYS if verdict.error_ratio.low < verdict.error_ratio.high else Shown.IN_FILES,
            unit,
        ),
        "membership": Table("Lasting domains", lambda: _membership(verdict)),
        "lineages": Table("Each season's domains, and where they came from", lambda: _lineages(series), Shown.IN_FILES),
        "domains": Table("Each season's domains", shared.domains_table(seasons).source, Shown.IN_FILES),
        "profiles": shared.profiles_table(seasons, unit),
        "history": Table(
            "Each site's domain, season by season",
            lambda: shared.membership_table(study, seasons),
            Shown.IN_FILES,
            grid=Grid(("site", "trial"), ("season",), "domain"),
        ),
        "interaction": Table(
            "How the interaction with treatments divides", lambda: _interaction(series), Shown.IN_FILES
        ),
        **consensus.tables(),
    }
    return study.result(
        tables,
        lambda: [
            *verdict.sentences(),
            repetition(series),
            interaction_sentence(tables["interaction"].frame),
            *consensus.sentences(),
        ],
    )


def _verdict_row(verdict: Verdict) -> pd.DataFrame:
    ratio, gain = verdict.error_ratio, verdict.gain
    row = {
        "verdict": verdict.word,
        "error_ratio": ratio.value,
        "low": ratio.low,
        "high": ratio.high,
        "forecast_ratio": verdict.forecast_ratio.value,
    }
    row |= {"gain": gain.value, "gain_low": gain.low, "gain_high": gain.high, "seasons": len(verdict.scores)}
    return pd.DataFrame([row | {"domains": len(verdict.domains.names), "placed_by": verdict.basis}])


def _holdout(verdict: Verdict) -> pd.DataFrame:
    rows = []
    for season, score in verdict.scores.items():
        ratio, gain = holdout.error_ratio([score.errors]), holdout.mean_gain([score.gains])
        forecast = holdout.error_ratio([score.forecast_errors]).value
        rows.append(
            (season, len(score.gains), ratio.value, ratio.low, ratio.high, gain.value, gain.low, gain.high, forecast)
        )
    return pd.DataFrame(
        rows,
        columns=["season", "trials", "error_ratio", "low", "high", "gain", "gain_low", "gain_high", "forecast_ratio"],
    )


def _between(series: Series, with_lone: bool) -> pd.DataFrame:
    """Mead's table. A pair is scaled up to the length of the longer of its two seasons' profiles."""
    panel, labels, rows, lengths = series.panel, [], [], []
    for season in series.seasons:
        profiles, grouping = season.profiles, season.grouping
        lone = np.flatnonzero((grouping.labels < 0) & with_lone)
        values = np.vstack([season.centroids.values if grouping.names else profiles.values[:0], profiles.values[lone]])
        table = np.full((len(values), len(panel.terms)), np.nan)
        table[:, panel.columns_of(profiles)] = values - series.study.options.centre_seasons * mean_of_present(
            profiles.values
        )
        rows.append(table)
        labels += [(season.label, name) for name in (*grouping.names, *(f"({name})" for name in profiles.names[lone]))]
        lengths += [len(profiles.terms)] * len(values)
    centroids, length = np.vstack([np.zeros((0, len(panel.terms))), *rows]), np.array(lengths, int)
    squared, counts = squared_between(centroids, centroids, panel.relative, length=np.maximum.outer(length, length))
    first, second = np.triu_indices(len(labels), 1)
    named, least = (
        np.array(labels, object).reshape(-1, 2),
        np.minimum(2 + panel.relative, np.minimum(length[first], length[second])),
    )
    enough = counts[first, second] >= least
    sides = {
        f"{name}_{side}": named[at, column]
        for side, at in (("a", first), ("b", second))
        for column, name in enumerate(("season", "domain"))
    }
    return pd.DataFrame(sides).assign(
        distance=np.where(enough, np.sqrt(squared[first, second]), np.nan),
        shared=counts[first, second],
        note=np.where(enough, "", "too few terms shared"),
    )


def _named(labels: Array, names: tuple[str, ...]) -> Array:
    return np.asarray(np.array([*names, None], object)[labels])


def _membership(verdict: Verdict) -> pd.DataFrame:
    series, candidates = verdict.series, verdict.series.candidates
    tested, size = _named(candidates.labels, candidates.names), len(series.site_names)
    seasons, agreeing = np.zeros(size, int), np.zeros(size, int)
    for profiles in series.outcomes.seasons:
        seasons[np.unique(profiles.sites)] += 1
    for event in series.events:
        season = series.grouped.seasons[event.season]
        sites = np.unique(season.profiles.sites[season.grouping.labels == event.group])
        agreeing[sites] += tested[sites] == series.lineage_names[event.lineage]
    table = pd.DataFrame(
        {
            "site": series.site_names,
            "domain": pd.Series(_named(verdict.domains.labels, verdict.domains.names), dtype=object),
            "candidate": pd.Series(
                tested if verdict.domains is not candidates and len(candidates.names) > 1 else None, dtype=object
            ),
            "probability": np.nan
            if candidates.probability is None or len(candidates.names) < 2
            else candidates.probability,
            "seasons": seasons,
            "agreeing": pd.Series(agreeing, dtype="Int64").where(pd.notna(tested) & (len(candidates.names) > 1)),
            "note": np.where((seasons == 1) & (len(series.outcomes.seasons) > 1), "seen once", ""),
        }
    )
    labels = verdict.domains.labels
    order = np.lexsort(
        (np.argsort(np.argsort([natural_key(name) for name in series.site_names])), np.where(labels < 0, size, labels))
    )
    return table.iloc[order[seasons[order] > 0]]


def _lineages(series: Series) -> pd.DataFrame:
    names, seasons = series.lineage_names, series.grouped.seasons
    rows: list[tuple[object, ...]] = []
    before: set[int] = set()
    for index, season in enumerate(seasons):
        events = [event for event in series.events if event.season == index]
        for event in events:
            domain = season.grouping.names[event.group] if series.keeps_names else names[event.lineage]
            sources = listing(names[source] for source in event.sources)
            kind = {"merges": f"takes in {sources}", "splits": f"splits from {sources}"}.get(event.kind, event.kind)
            size, related = (
                int((season.grouping.labels == event.group).sum()),
                "; ".join(names[source] for source in event.sources),
            )
            rows.append(
                (season.label, domain, names[event.lineage], size, kind, related, event.p, event.shared or None)
            )
        now = {event.lineage for event in events}
        merged = {source for event in events if event.kind == "merges" for source in event.sources}
        rows += [
            (season.label, None, names[gone], 0, "vanishes", "", np.nan, None) for gone in sorted(before - now - merged)
        ]
        before = now
    return pd.DataFrame(
        rows, columns=["season", "domain", "lineage", "sites", "event", "sources", "p", "shared"]
    ).astype({"shared": "Int64"})


def repetition(series: Series) -> str:
    """Whether kinds of response came back, on the same sites or on others."""
    if len(series.grouped.seasons) < 2 or (series.fixed and series.keeps_names):
        return ""
    several = {index for index, season in enumerate(series.grouped.seasons) if len(season.grouping.names) > 1}
    if not several:
        return "No season's sites fell into more than one domain."
    times = np.bincount([event.lineage for event in series.events])
    again = [series.lineage_names[number] for number in np.flatnonzero(times > 1)]
    opening = f"Sites fell into several domains in {len(several)} of {count(len(series.grouped.seasons), 'season')}."
    which = f" ({listing(domain_order(again))})" if again else ""
    return (
        f"{opening} Of {count(len(times), 'kind')} of response, {len(again) or 'none'} "
        f"came back in another season{which}."
    )


def _interaction(series: Series) -> pd.DataFrame:
    panel = series.panel
    parts = variance_components(panel, np.zeros(len(panel.units), int))
    error = min(float(np.nanmean(panel.error)), parts.residual) if np.isfinite(panel.error).mean() >= 0.5 else np.nan
    passing = "site × season × treatment" if parts.site_is_known else "trial × treatment"
    rows = [
        ("site × treatment", parts.site if parts.site_is_known else np.nan, "yes"),
        (
            passing + " and error" * bool(np.isnan(error)),
            parts.residual - np.nan_to_num(error),
            "no" if parts.site_is_known else "not known",
        ),
        ("season × treatment", parts.season if len(panel.seasons) > 1 else np.nan, "no"),
        ("error", error, "no"),
    ]
    table = pd.DataFrame(rows, columns=["source", "variance", "repeats"]).dropna()
    return table.assign(percent=100 * table["variance"] / (table["variance"].sum() or np.nan))


def interaction_sentence(table: pd.DataFrame) -> str:
    if len(table) < 2 or table["repeats"].iloc[0] != "yes" or not table["variance"].iloc[:2].sum():
        return ""
    share = table["variance"].iloc[0] / table["variance"].iloc[:2].sum()
    return f"Of the differences between sites in how treatments perform, {share:.0%} repeats from season to season."


def _since(verdict: Verdict, name: str) -> tuple[Table, list[str]]:
    """Domains are paired with the saved ones by their sites, so that a new name is not taken for a move."""
    series, study = verdict.series, verdict.series.study
    before = np.full(len(series.site_names), None)
    saved = saved_groups(study, name).domains
    before[series.site_of_trial[pd.notna(saved)]] = saved[pd.notna(saved)]
    was, now = pd.factorize(before), verdict.domains.labels
    both, counterpart = (was[0] >= 0) & (now >= 0), np.full(len(verdict.domains.names) + 1, -2)
    if both.any():
        found = matched(was[0][both], now[both])
        counterpart[: len(found)] = found
    groupings, members = study.stored.tables["grouping"].set_index("name"), study.stored.tables["grouping_member"]
    known = (
        study.experiment.trials.drop_duplicates("site_id")["site_id"]
        .isin(members["site_id"][members["grouping_id"] == groupings["id"][name]])
        .to_numpy()
    )
    stays = np.where(now < 0, was[0] < 0, (was[0] >= 0) & (counterpart[now] == was[0]))
    change = np.where(known, np.where(stays, "", "moved"), np.where(now < 0, "", "new"))
    table = pd.DataFrame(
        {"site": series.site_names, "was": before, "now": _named(now, verdict.domains.names), "change": change}
    )
    earlier = groupings["verdict"][name]
    held = (
        ""
        if pd.isna(earlier)
        else f' The verdict is still "{earlier}".'
        if earlier == verdict.word
        else f' The verdict has changed from "{earlier}" to "{verdict.word}".'
    )
    same = [
        f"{verdict.domains.names[label]} is the saved {was[1][at]}"
        for label, at in enumerate(counterpart[:-1])
        if at >= 0 and was[1][at] != verdict.domains.names[label]
    ]
    sentence = (
        f'Since "{name}", {count(int((change == "moved").sum()), "site")} moved and '
        f"{int((change == 'new').sum())} joined.{held}"
    )
    return Table(f'Sites that moved or joined since "{name}"', table[change != ""]), [
        sentence,
        f"{listing(same)}." * (bool(same) and verdict.word == SPLIT),
    ]
