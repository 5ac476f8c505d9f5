"""Each domain's sites, profile, advice and economics, and how to place a farm."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from recdom_db.model.wording import amount, count, listing
from recdom_db.report.blocks import Block, Heading, Picture, listed, omitted, paragraph
from recdom_db.report.figures import domains as figures
from recdom_db.report.figures.canvas import embedded
from recdom_db.report.results import Results
from recdom_db.services.advising import BLANKET, NO_ADVICE, Advice
from recdom_db.services.attributes import find_attribute

MOST_DOMAINS, MOST_TERMS, MOST_SITES = 8, 16, 40
_COORDINATES = {"latitude": ("latitude", "lat"), "longitude": ("longitude", "long", "lon", "lng")}


def blocks(results: Results) -> Iterator[Block]:
    advice = results.advice
    if advice is None:
        yield omitted(NO_ADVICE)
        return
    result, styles = advice.result, results.styles
    table = result["advice"]
    columns = ["domain", "sites", "treatment", "gain", "low", "high", "trials", "share_worse", "as_good"]
    note = (
        "The last columns give the share of trials in which it did worse than that, and the "
        "treatments that cannot be told from it." * advice.panel.relative
    )
    with_blanket = pd.concat([table, result["blanket"]]).drop_duplicates("domain")
    yield from listed(
        result.table("advice"),
        columns,
        rows=with_blanket,
        styles=styles,
        note=note + ' The row "all" is the blanket advice.' * (len(table) > 1),
    )
    largest = (
        table.sort_values("trials" if table["sites"].isna().all() else "sites", ascending=False, kind="stable")
        .head(MOST_DOMAINS)
        .sort_index()
    )
    yield _profiles(results, advice, largest)
    if "economics" in result.tables:
        yield from listed(
            result.table("economics"),
            styles=styles,
            note="An empty limit means that no price on that side changes the choice.",
        )
        yield from listed(result.table("optimum"), styles=styles)
    elif advice.panel.relative:
        yield omitted(
            "There is no partial budget. A price and the treatments' costs, stored with recdom costs, would supply one."
        )
    for row in largest.itertuples():
        yield from _domain(results, advice, row.domain)
    if len(table) > len(largest):
        yield omitted(f"The {len(table) - len(largest)} smallest domains are not described here; --workbook has them.")
    if len(table) > 1:
        yield from _placing(results, advice)
    yield from _map(results)
    yield from _stability(results, advice)


def _profiles(results: Results, advice: Advice, domains: pd.DataFrame) -> Picture:
    unit = f" ({results.study.trait.unit})" * bool(results.study.trait.unit)
    if not advice.panel.relative:
        rows = advice.result["factors"].query("domain in @domains.domain")
        figure = figures.intervals(
            rows, "factor", "effect", f"effect on {results.study.trait.name}{unit}", results.styles
        )
        return Picture("Each domain's main effects, with 95% intervals.", embedded(figure))
    rows = advice.result["means"].query("domain in @domains.domain")
    best = rows.groupby("treatment")["gain"].max().sort_values(ascending=False, kind="stable").index
    shown = best[np.isin(best, domains["treatment"]) | (np.arange(len(best)) < MOST_TERMS)]
    rows = rows.set_index("treatment").loc[shown].reset_index()
    figure = figures.intervals(rows, "treatment", "gain", f"gain over {advice.baseline}{unit}", results.styles)
    which = f", for the best {len(shown)} of {len(best)} treatments under test" * (len(shown) < len(best))
    return Picture(f"The response expected in each domain, with 95% intervals{which}.", embedded(figure))


def _domain(results: Results, advice: Advice, name: str) -> Iterator[Block]:
    members, result = results.track["membership"], advice.result
    sites = members["site"][members["domain"] == name]
    yield Heading("All sites" if name == BLANKET else f"Domain {name}", results.styles.get(name))
    yield from paragraph(
        f"{count(len(sites), 'site')}: {listing(sites, MOST_SITES)}."
        if len(sites)
        else "No site was in it in most of its seasons."
    )
    if "means" in result.tables:
        rows = result["means"].query("domain == @name")
        caption = (
            "The best treatments"
            + f" in domain {name}" * (name != BLANKET)
            + f", and their gain over {advice.baseline}"
        )
        yield from listed(
            result.table("means"),
            ["treatment", "mean", "gain", "low", "high", "trials"],
            rows=rows.head(6),
            caption=caption,
        )
    else:
        yield from listed(
            result.table("factors"),
            ["factor", "effect", "low", "high", "level", "clear"],
            rows=result["factors"].query("domain == @name"),
        )
    if "budget" in result.tables:
        rows, choice = result["budget"].query("domain == @name"), result["economics"].set_index("domain").loc[name]
        rows = rows if len(rows) <= 12 else rows[~rows["dominated"]]
        note = f"The marked row is the choice, with a net benefit of {amount(choice['net_benefit'])}."
        yield from listed(
            result.table("budget"),
            rows.columns[1:],
            rows=rows.assign(chosen=rows["treatment"] == choice["treatment"]),
            most=15,
            flag="chosen",
            note=note,
        )


def _placing(results: Results, advice: Advice) -> Iterator[Block]:
    yield Heading("Placing a farm")
    described = bool(advice.description.surroundings.encoding.attributes)
    yield from paragraph(advice.description.sentence(), role="" if described else "omitted")
    yield from listed(advice.result.table("key"), styles=results.styles)
    note = (
        "Medians with ranges, or the commonest class. "
        "explained is the share of the attribute's variation that lies between domains."
    )
    yield from listed(advice.result.table("description"), grid=True, most=10, note=note)


def _map(results: Results) -> Iterator[Block]:
    stored, sites = results.study.stored, results.track["membership"][["site", "domain"]]
    for axis, names in _COORDINATES.items():
        column = next(
            filter(None, (find_attribute(list(stored.site_attributes.columns), name) for name in names)), None
        )
        sites[axis] = (
            pd.to_numeric(sites["site"].map(stored.site_ids).map(stored.site_attributes[column]), errors="coerce")
            if column
            else np.nan
        )
    located = sites[(sites["latitude"].abs() <= 90) & (sites["longitude"].abs() <= 360)]
    if len(located) < 2:
        yield omitted(
            "There is no map. Site attributes named latitude and longitude, in decimal degrees, would supply one."
        )
        return
    lacking = f" {count(len(sites) - len(located), 'site')} with no coordinates left off." * (len(located) < len(sites))
    yield Picture(f"Where the sites are.{lacking}", embedded(figures.site_map(located, results.styles)))


def _stability(results: Results, advice: Advice) -> Iterator[Block]:
    if "stability" not in advice.result.tables or not len(lines := advice.leading_lines()):
        return
    yield Heading("On poor sites and good ones")
    trait = results.study.trait
    figure = figures.stability(advice.stability_points(), lines, trait.name + f" ({trait.unit})" * bool(trait.unit))
    yield Picture(
        "The leading treatments against the trial mean (Hildebrand's analysis). "
        "Where lines cross, the best treatment depends on how good the site is.",
        embedded(figure),
    )
    yield from listed(
        advice.result.table("stability"),
        rows=lines,
        note="A slope above 1 marks a treatment that gains most on good sites.",
    )
