"""The list, for a series of varieties."""

from collections.abc import Iterator
from dataclasses import replace

from recdom_db.analysis.review import Review
from recdom_db.analysis.varieties.ranking import Ranking
from recdom_db.model.choices import SectionName
from recdom_db.model.experiment import EVERYWHERE
from recdom_db.model.messages import Phrase, say
from recdom_db.views.review.blocks import Block, Heading, Listing, omitted, paragraph, side_by_side
from recdom_db.views.varieties.ranking import as_read, key_sentence, list_sentences, marks_sentence, two_way_table

_MOST_ENTRIES = 60
_MOST_IN_A_DOMAIN = 10
_MOST_DOMAINS = 8
_MOST_IN_TWO_WAYS = 30
_MOST_SEASONS = 8
_MOST_SITES = 10


def blocks(review: Review) -> Iterator[Block]:
    ranking = review.ranking
    if ranking is None:
        if SectionName.LIST in review.study.options.section:
            yield omitted(say("The list is for five or more varieties. `recdom rank` makes one of any treatments."))
        return
    first, *others = ranking.lists
    yield from paragraph(list_sentences(ranking))
    for each in (first, *others[:_MOST_DOMAINS]):
        is_main = each is first or first.name != EVERYWHERE
        table, most = as_read(ranking, each, _MOST_ENTRIES if is_main else _MOST_IN_A_DOMAIN, with_traits=is_main)
        notes = [key_sentence(ranking), marks_sentence(ranking)] if each is first else []
        is_advised = table.cells[""].str.contains("*", regex=False)
        yield Listing(table, list(filter(None, notes)), most, is_advised.tolist())
    yield Heading(say("By season and by site"))
    if len(ranking.seasons) > 1:
        yield _two_way(ranking, "season")
    yield _two_way(ranking, "site")


def _two_way(ranking: Ranking, by: str) -> Listing:
    table = two_way_table(ranking, by, "percent" if ranking.lists[0].rows["percent"].notna().any() else "mean")
    rows = table.cells
    entries = rows["treatment"].unique()[:_MOST_IN_TWO_WAYS]
    of_shown = rows.loc[rows["treatment"].isin(entries), by]
    beside = max(map(len, ["treatment", *entries]))
    notes: list[Phrase] = []
    if by == "season":
        sown = [each for each in ranking.seasons if each in set(rows[by])]
        since_the_first = sown[min(map(sown.index, set(of_shown))) :]
        kept = side_by_side(since_the_first[::-1][:_MOST_SEASONS], beside)
        cut = say("These are the latest {shown} of {count} seasons.")
    else:
        sown = list(rows[by].unique())
        fullest = of_shown.value_counts(sort=False).sort_values(ascending=False, kind="stable").index
        kept = side_by_side(list(fullest[:_MOST_SITES]), beside)
        cut = say("These are the {shown} of {count} sites that had most of the entries.")
    if len(kept) < len(sown):
        notes.append(cut.given(shown=len(kept), count=len(sown)))
    return Listing(replace(table, source=rows[rows[by].isin(kept)]), notes, _MOST_IN_TWO_WAYS, as_grid=True)
