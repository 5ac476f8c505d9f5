"""The domains across seasons: Mead's table, the lineages, the consensus and the held-out test."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from recdom_db.model.result import Table
from recdom_db.model.wording import decimals_for
from recdom_db.output.cells import Column, cell
from recdom_db.report.blocks import Block, Heading, Listing, Picture, listed, omitted, paragraph
from recdom_db.report.figures import seasons as figures
from recdom_db.report.figures.canvas import embedded
from recdom_db.report.results import Results
from recdom_db.services.tracking import interaction_sentence, repetition

MOST_CLUSTERS, MOST_TERMS, MOST_LINEAGES, MOST_SITES = 18, 11, 24, 36


def blocks(results: Results) -> Iterator[Block]:
    if results.series.seasons:
        yield from _clusters(results)
    if len(results.series.outcomes.seasons) < 2:
        yield omitted(
            "With one season there are no lineages, no consensus and no held-out test. "
            "A second season would supply them."
        )
        return
    yield from _lineages(results)
    yield from _consensus(results)
    yield Heading("The held-out test")
    yield from paragraph(*results.verdict.sentences())
    if len(held := results.track["holdout"].dropna(subset="error_ratio")) and (held["low"] < held["high"]).any():
        figure = figures.held_out(held, results.track["verdict"].iloc[0], results.study.trait.unit)
        yield Picture(
            "Each season, scored with domains that were made without it, with 95% intervals. "
            "Splitting pays to the left of 1, and to the right of 0.",
            embedded(figure),
        )


def _clusters(results: Results) -> Iterator[Block]:
    between, profiles = results.track["between"], results.track["profiles"]
    sides = [between[[f"season_{side}", f"domain_{side}"]].set_axis(["season", "domain"], axis=1) for side in "ab"]
    clusters = pd.concat(sides).drop_duplicates(ignore_index=True)
    if len(clusters) > MOST_CLUSTERS:  # Single sites give way first, and then the earlier seasons.
        clusters = clusters.merge(profiles[["season", "domain"]].drop_duplicates())
    shown = clusters.tail(MOST_CLUSTERS)
    shown = (
        shown[shown["season"] != clusters["season"].iloc[-MOST_CLUSTERS - 1]]
        if len(clusters) > MOST_CLUSTERS and shown["season"].nunique() > 1
        else shown
    )
    yield Heading("The clusters side by side")
    rows = profiles.merge(shown) if len(shown) else profiles
    common = (
        rows.groupby("term", sort=False)["mean"]
        .agg(["size", "std"])
        .sort_values(["size", "std"], ascending=False, kind="stable")
        .index
    )
    which = f"The {MOST_TERMS} most widely shared of {len(common)} terms." * (len(common) > MOST_TERMS)
    relative = "Values are departures from the average treatment of the season." * results.series.panel.relative
    yield from listed(
        results.track.table("profiles"),
        rows=rows[rows["term"].isin(common[:MOST_TERMS])],
        grid=True,
        caption="Each cluster's mean profile",
        note=f"{relative} {which}".strip(),
        styles=results.styles,
    )
    if len(shown) < 2:
        yield omitted("There is one cluster, and so no table of distances between clusters.")
        return
    yield _between(
        results, results.track.table("between"), shown, cut=len(shown) < len(pd.concat(sides).drop_duplicates())
    )
    if len(clusters) > len(shown):
        named = between.merge(clusters.add_suffix("_a")).merge(clusters.add_suffix("_b"))
        yield Picture(
            f"The distances between all {len(clusters)} domains, season by season. "
            "Dark is alike; grey pairs share too few terms.",
            embedded(figures.between_overview(named)),
        )


def _between(results: Results, table: Table, clusters: pd.DataFrame, cut: bool) -> Listing:
    """Mead's table, grouped by season, with the closest pairs darkest."""
    index, frame = pd.MultiIndex.from_frame(clusters), table.frame
    first, second = (
        index.get_indexer(pd.MultiIndex.from_frame(frame[[f"season_{side}", f"domain_{side}"]])) for side in "ab"
    )
    kept, square = (first >= 0) & (second >= 0), np.full((len(index), len(index)), np.nan)
    square[first[kept], second[kept]] = square[second[kept], first[kept]] = frame["distance"][kept]
    known = square[np.isfinite(square)]
    decimals = decimals_for(float(np.median(known))) if len(known) else 0
    shades = np.where(
        np.isnan(square),
        0,
        5 - np.searchsorted(np.quantile(known, [0.1, 0.25, 0.4, 0.55, 0.7]) if len(known) else [], square),
    )
    names, starts = clusters["domain"].tolist(), ~clusters["season"].duplicated()
    numbered = max(map(len, names)) > 90 // len(names)
    labels = [
        Column("season", clusters["season"].where(starts, "").tolist(), False),
        Column("cluster", [f"{at + 1}. {name}" if numbered else name for at, name in enumerate(names)], False),
    ]
    values = [
        Column(
            str(at + 1) if numbered else name,
            [cell(value, decimals) or ("" if row == at else "–") for row, value in enumerate(square[at].tolist())],
            True,
        )
        for at, name in enumerate(names)
    ]
    shared = frame["shared"][kept]
    notes = (
        "The closest pairs are darkest.",
        "A name in brackets is a single site." * any(name not in results.styles for name in names),
        f"Pairs share {shared.min()} to {shared.max()} terms, and are scaled to the full length."
        * bool(shared.nunique() > 1),
        "A dash marks a pair that shares too few." * bool(frame["distance"][kept].isna().any()),
        "Only the latest seasons' domains fit here; --workbook has every pair." * cut,
    )
    return Listing(
        "Distances between clusters across seasons, not squared" + f" ({table.unit})" * bool(table.unit),
        [*labels, *values],
        " ".join(filter(None, notes)),
        marks={1: [results.styles.get(name) for name in names]},
        shades=[[0] * len(names)] * 2 + shades.tolist(),
        spans=[("", 2), *clusters.groupby("season", sort=False).size().items()],
        breaks=starts.tolist(),
        dense=len(names) > 11,
    )


def _lineages(results: Results) -> Iterator[Block]:
    series, lineages = results.series, results.track["lineages"]
    if len(series.seasons) < 2 or lineages.empty:
        return
    labels = [season.label for season in series.seasons]
    yield Heading("Lineages")
    yield from paragraph(repetition(series))
    sizes = lineages.groupby("lineage", sort=False)["sites"].sum().sort_values(ascending=False, kind="stable")
    which = f" The {MOST_LINEAGES} largest of {len(sizes)}." * (len(sizes) > MOST_LINEAGES)
    figure = figures.timeline(lineages[lineages["lineage"].isin(sizes.index[:MOST_LINEAGES])], labels, results.styles)
    yield Picture(
        "Each kind of response through the seasons. Markers grow with the number of sites; "
        f"slanting lines are splits and mergers.{which}",
        embedded(figure),
    )
    if not series.recurs:
        yield from listed(
            results.track.table("lineages"),
            ["season", "domain", "lineage", "sites", "event", "p"],
            most=25,
            styles=results.styles,
            note="p tests whether the centroid differs from the lineage's.",
        )
        return
    members = results.track["membership"]
    often = members.sort_values("seasons", ascending=False, kind="stable").head(MOST_SITES).sort_index()
    often = often.sort_values("candidate", kind="stable") if often["candidate"].notna().any() else often
    which = f", for the {len(often)} sites that were sown most often" * (len(often) < len(members))
    figure = figures.membership_grid(results.track["history"], often["site"].tolist(), labels, results.styles)
    yield Picture(
        f"Each site's domain, season by season{which}. A gap is a season in which it was not sown.", embedded(figure)
    )


def _consensus(results: Results) -> Iterator[Block]:
    track = results.track
    yield Heading("How far the seasons agree")
    if "score2" not in track["scores"] or track["scores"].empty:
        yield omitted("There is no DiSTATIS map. It needs two seasons that share at least three sites.")
        return
    yield from paragraph(*results.verdict.consensus.sentences(), interaction_sentence(track["interaction"]))
    scores = track["scores"].merge(track["membership"][["site", "domain"]], how="left")
    figure = figures.compromise(scores, track["eigenvalues"], track["weights"], results.styles)
    ellipses = ", with 95% bootstrap ellipses" * bool(
        len(scores) <= figures.MOST_LABELLED and scores["angle"].notna().any()
    )
    yield Picture(
        f"The DiSTATIS compromise of all seasons{ellipses}, and each season's weight in it. "
        "Sites that are close respond alike.",
        embedded(figure),
    )
    yield from listed(track.table("interaction"))
