"""`rank`."""

from collections.abc import Hashable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from recdom_db.analysis.varieties.ranking import DomainList, Ranking
from recdom_db.model import counts
from recdom_db.model.experiment import EVERYWHERE
from recdom_db.model.labels import natural_order
from recdom_db.model.messages import Phrase, amount, joined, listed, plural, say
from recdom_db.views.money import limits_sentence
from recdom_db.views.phrases import baseline, chance, span, treatment
from recdom_db.views.result import Grid, Part, Result, Shown, Table
from recdom_db.views.study import result_of
from recdom_db.views.verdict import assumption_sentence, series_sentence, unlinked_sentence, verdict_sentence

COLUMNS = ["domain", "rank", "treatment", "mean", "low", "high", "percent", "gain", "chance", "trials", "seasons"]
_LAST_COLUMNS = ["baseline", "observed", "index", "near_top", "note"]
_MOST_ON_A_TERMINAL = 300
_MOST_IN_A_DOMAIN = 10
_MOST_DOMAINS = 8
_MOST_NAMED = 6


def rank_result(ranking: Ranking) -> Result:
    unit = ranking.study.trait.unit
    tables = {
        "ranking": Table(
            say("The list, with each mean as it is expected in a season to come"),
            lambda: pd.concat(list_rows(ranking, each) for each in ranking.lists),
            unit=unit,
            parts=partial(_parts, ranking),
        ),
        "sites": two_way_table(ranking, "site", "mean"),
        "seasons": two_way_table(ranking, "season", "mean"),
        "site_percents": two_way_table(ranking, "site", "percent"),
        "season_percents": two_way_table(ranking, "season", "percent"),
        "traits": Table(say("The other traits, over all sites"), lambda: _trait_rows(ranking), Shown.IN_FILES),
    }
    return result_of(
        ranking.study,
        ranking.left_out,
        tables,
        lambda: [*list_sentences(ranking), key_sentence(ranking), marks_sentence(ranking)],
    )


def trait_column(name: str) -> str:
    """A trait keeps its name, unless the list has a column of that name already."""
    return f"{name} (trait)" if name in (*COLUMNS, *_LAST_COLUMNS, "percent_low", "percent_high") else name


def list_rows(ranking: Ranking, own: DomainList) -> pd.DataFrame:
    rows = own.rows
    is_blanket = own.name == EVERYWHERE and not any(each.domain == EVERYWHERE for each in ranking.advice.by_domain)
    notes = [_note(ranking, row, is_blanket) for row in rows.to_dict("records")]
    rows = rows.assign(domain=own.name, baseline=own.baseline_mean, note=pd.Series(notes, dtype=object))
    rows["index"] = rows["index"] if ranking.forecast.index else np.nan
    traits = pd.DataFrame({trait_column(each.trait.name): each.values[rows["position"]] for each in ranking.traits})
    return pd.concat([rows[[*COLUMNS, *_LAST_COLUMNS]], traits], axis=1)


def _note(ranking: Ranking, row: Mapping[Hashable, Any], is_blanket: bool) -> Phrase | None:
    advised = say("blanket advice") if is_blanket else say("advised")
    marks = {"is_advised": advised, "is_check": say("check"), "is_untried": say("few trials")}
    notes: list[Phrase] = [mark for name, mark in marks.items() if row[name]]
    for trait, has_value in ranking.failures(row["position"]):
        notes.append((say("fails {trait}") if has_value else say("no {trait}")).given(trait=trait))
    if row["fails"] and not any(ranking.failures(row["position"])):
        notes.append(say("outside the limits"))
    return joined(notes, ", ") if notes else None


def _marks(own: DomainList) -> dict[str, tuple[Phrase, pd.Series]]:
    rows = own.rows
    return {
        "*": (say("advised"), rows["is_advised"]),
        "=": (say("cannot be told from the first"), rows["near_top"] & (rows["rank"] > 1)),
        "c": (say("check"), rows["is_check"]),
        "?": (say("too few trials to be advised"), rows["is_untried"]),
        "x": (say("outside the limits"), rows["fails"]),
    }


def marks_sentence(ranking: Ranking) -> Phrase | None:
    used = {mark: words for own in ranking.lists for mark, (words, has) in _marks(own).items() if has.any()}
    return say("Marks: {marks}.", marks=joined(map(joined, used.items()), "; ")) if used else None


def as_read(ranking: Ranking, own: DomainList, most: int, with_traits: bool = False) -> Part:
    """As a committee reads it: with marks for notes, and the interval in percent where there is one.

    Where it is cut, the checks and the entry that is advised stay.
    """
    marks = pd.DataFrame({mark: np.where(has, mark, "") for mark, (_, has) in _marks(own).items()})
    rows = list_rows(ranking, own).assign(**{"": marks.agg("".join, axis=1)})
    columns = ["mean", "low", "high"]
    if rows["percent"].notna().any():
        rows = rows.assign(**{f"percent_{end}": 100 * rows[end] / own.baseline_mean for end in ("low", "high")})
        columns = ["mean", "percent", "percent_low", "percent_high"]
    traits = [trait_column(each.trait.name) for each in ranking.traits] if with_traits else []
    columns = ["rank", "", "treatment", "index", *columns, "chance", "trials", "seasons", *traits]
    if own.name == EVERYWHERE:
        title = say("All sites: {trait} against {baseline}")
    else:
        title = say("Domain {domain} ({sites}): {trait} against {baseline}")
    names = natural_order(ranking.advice.tracking.across.site_names[own.outlook.domain.sites])
    sites = listed(names) if len(names) <= _MOST_NAMED else counts.sites(len(names))
    title = title.given(domain=own.name, sites=sites, trait=ranking.study.trait.name, baseline=baseline(own.checks))
    is_shown = (rows["rank"] <= most) | own.rows["is_advised"] | own.rows["is_check"]
    rows = rows.iloc[np.argsort(~is_shown.to_numpy(), kind="stable")]
    return Part(Table(title, rows[columns], unit=ranking.study.trait.unit), int(is_shown.sum()))


def _parts(ranking: Ranking) -> list[Part]:
    """A terminal has no room for the other traits beside the list, so they follow it."""
    first, *others = ranking.lists
    parts = [as_read(ranking, first, _MOST_ON_A_TERMINAL)]
    if ranking.traits:
        columns = ["rank", "treatment", *(trait_column(each.trait.name) for each in ranking.traits)]
        parts.append(Part(Table(say("Their other traits"), list_rows(ranking, first)[columns]), _MOST_ON_A_TERMINAL))
    most = _MOST_IN_A_DOMAIN if first.name == EVERYWHERE else _MOST_ON_A_TERMINAL
    return parts + [as_read(ranking, each, most) for each in others[:_MOST_DOMAINS]]


_TWO_WAY_TITLES = {
    ("site", "mean"): say("The mean that each entry gave at each site, allowing for the seasons that it missed"),
    ("season", "mean"): say("The mean that each entry gave in each season, allowing for the sites that it missed"),
    ("site", "percent"): say("Each entry at each site, as a percent of {baseline} in the same trials"),
    ("season", "percent"): say("Each entry in each season, as a percent of {baseline} in the same trials"),
}


def two_way_table(ranking: Ranking, by: str, value: str) -> Table:
    order = ranking.seasons if by == "season" else ranking.sites
    return Table(
        _TWO_WAY_TITLES[by, value].given(baseline=baseline(ranking.lists[0].checks)),
        lambda: (ranking.by_season if by == "season" else ranking.by_site)[["treatment", by, value, "trials"]],
        Shown.unless_large(len(ranking.lists[0].rows) * len(order)),
        ranking.study.trait.unit if value == "mean" else "",
        Grid(("treatment",), (by,), value, is_its_form=True, order=tuple(order)),
    )


def _trait_rows(ranking: Ranking) -> pd.DataFrame:
    listed_rows = pd.concat(each.rows for each in ranking.lists).drop_duplicates("position")
    rows = [
        (name, each.trait.name, each.values[at], np.sqrt(each.variances[at]) or np.nan, each.trials[at])
        for name, at in zip(listed_rows["treatment"], listed_rows["position"], strict=True)
        for each in ranking.traits
        if np.isfinite(each.values[at])
    ]
    return pd.DataFrame(rows, columns=["treatment", "trait", "mean", "se", "trials"])


def list_sentences(ranking: Ranking) -> Iterator[Phrase | None]:
    first, *others = ranking.lists
    yield _scope(ranking)
    yield _leader(ranking, first)
    yield unlinked_sentence(ranking.forecast)
    if others:
        yield verdict_sentence(ranking.advice.tracking)
        advised = [
            say("{entry} in {domain}", entry=treatment(name), domain=each.name)
            for each in others
            for name in each.rows["treatment"][each.rows["is_advised"]]
        ]
        if len({each.treatment for each in ranking.advice.by_domain}) > 1 and advised:
            yield say("The advice by domain is {entries}.", entries=listed(advised))
    yield series_sentence(ranking.forecast)
    yield limits_sentence(ranking.forecast)
    if not all(ranking.forecast.has_advice_for(each.series) for each in ranking.lists):
        yield say("No entry with enough trials meets the limits, so none is advised.")
    if ranking.forecast.markets:
        yield say("The order takes no account of costs. What is marked as advised does.")
    yield _without_check(ranking)
    yield assumption_sentence(ranking.forecast)


def key_sentence(ranking: Ranking) -> Phrase:
    return say(
        "Each mean is adjusted for the trials that the entry was in, and drawn toward the others by as much as its "
        "data are few. Low and high are the 95% interval of its difference from {baseline}, and chance is that it is "
        "truly the better.",
        baseline=baseline(ranking.lists[0].checks),
    )


def _scope(ranking: Ranking) -> Phrase:
    entries = pd.concat(each.rows["position"] for each in ranking.lists).nunique()
    trials = len(np.unique(np.concatenate([each.record.unit for each in ranking.forecast.series])))
    values = {"trials": counts.trials(trials), "sites": counts.sites(len(ranking.sites))}
    if not any(ranking.seasons):
        one = plural("{count} entry, from {trials} at {sites}.", "{count} entries, from {trials} at {sites}.", entries)
        return one.given(**values)
    return plural(
        "{count} entry, from {trials} at {sites} in {seasons}.",
        "{count} entries, from {trials} at {sites} in {seasons}.",
        entries,
        seasons=span(ranking.seasons),
    ).given(**values)


def _leader(ranking: Ranking, own: DomainList) -> Phrase:
    top = own.rows.iloc[0]
    values = {
        "where": say("Over all sites") if own.name == EVERYWHERE else say("In domain {domain}", domain=own.name),
        "entry": treatment(top["treatment"]),
        "mean": joined([amount(top["mean"]), ranking.study.trait.unit or None]),
        "baseline": baseline(own.checks),
    }
    if ranking.forecast.index:
        sentence = say("{where}, {entry} is first by the index, with {index}. Its {trait} is {mean}.")
        sentence = sentence.given(index=amount(top["index"]), trait=ranking.study.trait.name)
    elif np.isnan(top["chance"]):
        sentence = say("{where}, {entry} is first, with {mean}.")
    elif np.isnan(top["percent"]):
        sentence = say("{where}, {entry} is first, with {mean}. The chance that it beats {baseline} is {chance}.")
    else:
        sentence = say(
            "{where}, {entry} is first, with {mean}, or {percent:.0f}% of {baseline}. The chance that it is truly "
            "better than that is {chance}."
        )
    first: Phrase = sentence.given(**values, percent=top["percent"], chance=chance(top["chance"]))
    first = joined([first, _ties(own)])
    advised = own.rows["treatment"][own.rows["is_advised"] & (own.rows["rank"] > 1)]
    if advised.empty:
        return first
    if top["is_untried"]:
        second = say("{first} has too few trials to be advised, so the choice is {entry}.")
    else:
        second = say("The choice is {entry}, and not {first}.")
    return joined([first, second.given(first=top["treatment"], entry=treatment(advised.iloc[0]))])


def _ties(own: DomainList) -> Phrase | None:
    close = own.rows["treatment"][own.rows["near_top"]].iloc[1:]
    if close.empty:
        return say("It is clearly ahead of all the others.") if len(own.rows) > 1 else None
    if len(close) > _MOST_NAMED:
        return say("{entries} of the others cannot be told from it.", entries=len(close))
    return say("These cannot be told from the first: {entries}.", entries=listed(close))


def _without_check(ranking: Ranking) -> Phrase | None:
    if ranking.lists[0].checks:
        return None
    sentences = [say("No check is marked, so entries are set against their average. Name one with --check.")]
    if ranking.veterans:
        sentences.append(say("The most widely sown are {entries}.", entries=listed(ranking.veterans)))
    return joined(sentences)
