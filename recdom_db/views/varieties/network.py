"""`network`."""

from collections.abc import Hashable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from recdom_db.analysis.varieties.network import DUPLICATE, Worth
from recdom_db.analysis.varieties.plans import Plans
from recdom_db.model import counts
from recdom_db.model.codes import PlanChoice
from recdom_db.model.messages import Number, Phrase, joined, listed, plural, say
from recdom_db.views.frames import worded
from recdom_db.views.phrases import quantity
from recdom_db.views.result import Part, Result, Shown, Table
from recdom_db.views.study import result_of

_SMALL_LOSS = 0.01
"""Of accuracy."""
_FEW_ENTRIES = 15
_MOSTLY = 0.75
_MOST_NAMED = 3


def network_result(worth: Worth) -> Result:
    unit = worth.study.trait.unit
    plans = Plans(worth)

    def of_stations(name: str) -> pd.DataFrame:
        rows: pd.DataFrame = getattr(worth, name)
        return rows if worth.has_stations else rows.head(0)

    tables = {
        "stations": Table(
            say("What each station adds to the accuracy, and to the gain from choosing the best entry"),
            lambda: of_stations("station_rows"),
            unit=unit,
        ),
        "choices": Table(
            say("The present plan, and others of as many seasons"),
            lambda: worded(plans.choices, "plan"),
            Shown.IN_FILES,
        ),
        "plans": Table(say("The accuracy of other plans"), lambda: plans.rows, parts=lambda: [_in_brief(plans)]),
        "pairs": Table(say("The stations that are most alike"), lambda: of_stations("pair_rows"), Shown.IN_FILES),
        "coverage": Table(say("How well each kind of site is served"), lambda: worth.coverage, Shown.IN_FILES),
        "candidates": Table(
            say("What each other site would add as a station"),
            lambda: of_stations("candidate_rows"),
            Shown.IN_FILES,
            unit,
        ),
    }
    return result_of(worth.study, worth.left_out, tables, lambda: _sentences(worth, plans))


def _in_brief(plans: Plans) -> Part:
    rows = plans.rows
    labels = ["sites", "replicates"] if plans.worth.replicates else ["sites"]
    wide = rows.pivot(index=labels, columns="seasons", values="accuracy").map(lambda each: Number(each, 2))
    wide = wide.rename(columns=lambda seasons: str(counts.seasons(seasons))).reset_index()
    return Part(Table(say("The accuracy of other plans"), wide), len(wide))


def _sentences(worth: Worth, plans: Plans) -> Iterator[Phrase | None]:
    if not worth.has_signal:
        yield say(
            "The treatments have not been shown to differ. What follows assumes that they do, and may be too hopeful."
        )
    yield say(
        "Treatments that are sown at {sites} for {seasons} are foretold with an accuracy of {accuracy:.2f}. That is "
        "the correlation between their forecast and their true differences, at each of {targets}.",
        sites=counts.sites(len(worth.stations)),
        seasons=counts.seasons(worth.plan.seasons),
        accuracy=worth.accuracy,
        targets=counts.sites(len(worth.targets.names)),
    )
    if worth.stations_of_an_entry < _MOSTLY * len(worth.stations):
        yield say(
            "In the latest season the usual entry was at only {sites}, so its accuracy is lower.",
            sites=counts.sites(worth.stations_of_an_entry),
        )
    if worth.has_stations:
        yield _best_and_least(worth)
        yield _duplicates(worth)
        if len(np.unique(worth.series.record.term)) < _FEW_ENTRIES:
            yield say("So few entries say little of how alike two stations are. Do not close one on this alone.")
    else:
        yield say("The farms are new each season, so none is judged by itself.")
    yield _coverage(worth)
    yield joined(_choices(worth, plans))
    if worth.series.record.seasons == 1:
        yield say("With one season, how much of a site's difference returns is assumed, so all this is provisional.")
    if worth.has_stations:
        yield say(
            "Alone is a station's accuracy by itself, and adds is what the others would lose without it. Goes is the "
            "order in which they could be closed, and left is the accuracy after each closure."
        )


def _best_and_least(worth: Worth) -> Phrase:
    rows = worth.station_rows
    best = rows.iloc[0]
    first = say(
        "{site} adds most: {adds:.3f}, which is worth {gain} in {trait} when the best of {entries} entries is chosen.",
        site=best["site"],
        adds=best["adds"],
        gain=quantity(best["gain"], worth.study.trait.unit),
        trait=worth.study.trait.name,
        entries=worth.entries,
    )
    in_order = rows.sort_values("goes")
    spare = in_order[worth.accuracy - in_order["left"] < _SMALL_LOSS]
    going = spare if len(spare) else in_order.head(1)
    if worth.costs and worth.costs.of_stations:
        second = say("For what they cost, the least is lost by closing {sites}: the accuracy falls by {loss:.3f}.")
    else:
        second = say("The least is lost by closing {sites}: the accuracy falls by {loss:.3f}.")
    return joined([first, second.given(sites=listed(going["site"]), loss=worth.accuracy - going["left"].iloc[-1])])


def _duplicates(worth: Worth) -> Phrase:
    alike = worth.pair_rows[worth.pair_rows["correlation"] >= DUPLICATE]
    if alike.empty:
        return say("No two stations could be shown to duplicate each other.")
    pairs = [
        say("{first} with {second} ({correlation:.2f})", first=first, second=second, correlation=correlation)
        for first, second, correlation in alike[["site_a", "site_b", "correlation"]].to_numpy()
    ]
    return say(
        "These partly duplicate each other, by the correlation of their departures: {pairs}.", pairs=listed(pairs, 5)
    )


def _coverage(worth: Worth) -> Phrase:
    rows = worth.coverage
    candidates = worth.candidate_rows if worth.has_stations else rows.head(0)
    if rows.empty:
        first = say("The sites have no attributes, by which to see what kinds are thinly covered.")
    elif not rows["thin"].any():
        first = say("No kind of site is thinly covered.")
    else:
        kinds = [
            plural(
                "{kind} ({sites}, of which {count} is now sown; accuracy {accuracy:.2f})",
                "{kind} ({sites}, of which {count} are now sown; accuracy {accuracy:.2f})",
                row["stations"],
                kind=f"{row['attribute']} {row['kind']}".strip(),
                sites=counts.sites(row["sites"]),
                accuracy=row["accuracy"],
            )
            for row in rows[rows["thin"]].head(_MOST_NAMED).to_dict("records")
        ]
        first = say("Thinly covered: {kinds}.", kinds=listed(kinds))
    if candidates.empty:
        return first
    best = candidates.iloc[0]
    return joined(
        [first, say("Of the other sites, {site} would add most: {adds:.3f}.", site=best["site"], adds=best["adds"])]
    )


def _choices(worth: Worth, plans: Plans) -> Iterator[Phrase]:
    if worth.costs is None:
        yield say("For the best plan at a price, add --trial-cost and --plot-cost.")
        return
    rows = plans.choices.set_index("plan")
    sentences = {
        PlanChoice.PRESENT: say("The present plan costs {cost:,.0f}."),
        PlanChoice.MOST_ACCURATE: say(
            "In as many seasons and for at most {budget:,.0f}, {plan} would do best: {accuracy:.2f}."
        ),
        PlanChoice.CHEAPEST: say("The present accuracy could be had as soon for {cost:,.0f}, from {plan}."),
    }
    for choice, sentence in sentences.items():
        if choice not in rows.index:
            yield say("The budget is too small for any plan.")
            continue
        row = rows.loc[choice].to_dict()
        is_present = choice is not PlanChoice.PRESENT and rows.loc[[PlanChoice.PRESENT, choice]].duplicated().any()
        if is_present:
            yield (
                say("No cheaper plan of as many seasons is as accurate.")
                if choice is PlanChoice.CHEAPEST
                else say("No plan of as many seasons is more accurate for that money.")
            )
        else:
            yield sentence.given(plan=_plan(row), accuracy=row["accuracy"], cost=row["cost"], budget=plans.budget)


def _plan(row: Mapping[Hashable, Any]) -> Phrase:
    sites = counts.sites(row["sites"])
    if pd.isna(row["replicates"]):
        return sites
    return plural("{sites} with {count} replicate", "{sites} with {count} replicates", row["replicates"], sites=sites)
