"""Each season's tree, distances and validation."""

from collections.abc import Iterator

import pandas as pd

from recdom_db.model.options import MethodOptions
from recdom_db.model.refusals import TooLittleData
from recdom_db.model.result import Table
from recdom_db.model.wording import listing
from recdom_db.report.blocks import Block, Heading, Picture, listed, omitted, paragraph
from recdom_db.report.figures.canvas import embedded
from recdom_db.report.figures.trees import Tree, dendrogram_and_heatmap
from recdom_db.report.results import Results
from recdom_db.services.clustering import differences_sentence, season_sentence
from recdom_db.services.groups import Season
from recdom_db.services.profiling import DESCRIPTIONS
from recdom_db.services.settling import settled

MOST_SITES, MOST_WHEN_CUT = 36, 12
_KEY = (
    "In the tables, each site is compared with the mean of the others in its domain. "
    "SS(t) is Mead's sum of squared t-values, and should be near "
    "the number of terms. p tests the site against plot error, and p spread against error plus the usual "
    "spread within a domain. A shaded row is a "
    "misfit by the second test, allowing for the number of sites. "
    "cause is the term that disagrees most, by the difference shown; detectable is the "
    "smallest such difference that the test would usually find."
)


def blocks(results: Results) -> Iterator[Block]:
    seasons, detailed = results.series.seasons, results.detailed
    if not detailed:
        yield omitted(
            "No season has enough comparable trials to be grouped. Three in one season would supply this section."
        )
        return
    shown = f"The latest {len(detailed)} of {len(seasons)} seasons are shown in detail; --season chooses others." * (
        len(detailed) < len(seasons)
    )
    yield from paragraph(
        f"Each season's sites are compared on {DESCRIPTIONS[results.series.grouped.on]}.",
        shown,
        *results.validation.sentences,
    )
    if len(detailed) < len(seasons):
        rows = [
            (
                each.label,
                len(each.profiles),
                len(each.grouping.names),
                int((each.grouping.labels < 0).sum()),
                _sizes(each),
            )
            for each in reversed(seasons)
        ]
        yield from listed(
            Table(
                "Each season's domains, the latest first",
                pd.DataFrame(rows, columns=["season", "trials", "domains", "ungrouped", "sizes"]),
            ),
            most=50,
        )
    yield from paragraph(_KEY, role="note")
    for season in detailed:
        yield from _season(results, season)


def _sizes(season: Season) -> str:
    return listing((f"{name}: {len(rows)}" for name, rows in season.grouping.members().items()), 8)


def _season(results: Results, season: Season) -> Iterator[Block]:
    options, validation = results.study.options, results.validation
    yield Heading(season.label or "The season")
    pairs = validation["differences"].query("season == @season.label")
    yield from paragraph(season_sentence(season), differences_sentence(pairs))
    try:
        tree = Tree.of(season, settled(MethodOptions() if options.on == "attributes" else options))
    except TooLittleData as why:
        yield omitted(f"There is no tree, as {why}.")
    else:
        sample = f", for a seeded sample of {len(tree.names)} sites" * tree.sampled
        caption = (
            f"{season.label}{': the' if season.label else 'The'} tree by the {tree.method} method, and the "
            f"distances in its order{sample}. Markers show the domains."
        )
        yield Picture(caption, embedded(dendrogram_and_heatmap(tree, results.styles)))
    sites = validation["sites"].query("season == @season.label")
    sites = sites[sites["p"].notna() | sites["p_spread"].notna()]
    columns = [
        "domain",
        "site",
        *["trial"] * bool(sites["site"].duplicated().any()),
        "ss_t",
        "terms",
        "p",
        "p_spread",
        "cause",
        "difference",
        "detectable",
    ]
    if len(sites) > MOST_SITES:
        cut = {
            "rows": sites.sort_values("p_spread", kind="stable"),
            "most": MOST_WHEN_CUT,
            "caption": "The sites that fit their domain least",
        }
        yield from listed(validation.table("sites"), columns, flag="misfit", styles=results.styles, **cut)
    else:
        yield from listed(validation.table("sites"), columns, rows=sites, flag="misfit", styles=results.styles)
    domains = validation["domains"].query("season == @season.label").dropna(subset="p")
    if len(domains):
        apart = domains["domain"][domains["p_adjusted"] < 0.05]
        agreeing = domains["domain"][domains["p_adjusted"] >= 0.05]
        yield from paragraph(
            f"Taken whole, the sites agree to within plot error in {listing(agreeing)}." * bool(len(agreeing)),
            f"In {listing(apart)}, the sites differ by more than plot error." * bool(len(apart)),
        )
