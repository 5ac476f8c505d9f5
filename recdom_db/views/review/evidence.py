"""What was sown where and when, how precise it was, and what was flagged or left out."""

from collections.abc import Iterator, Mapping

import pandas as pd

from recdom_db.analysis.review import Review
from recdom_db.analysis.trials.anova import Anova
from recdom_db.model.messages import plural, say
from recdom_db.views.charts import PrecisionChart
from recdom_db.views.checks import check_sentence, findings_table
from recdom_db.views.omissions import notes_on
from recdom_db.views.result import Table
from recdom_db.views.review.blocks import Block, Bullets, Heading, Listing, Paragraph, Picture, omitted, paragraph
from recdom_db.views.trials import anova_sentences, trials_table

MOST_TRIALS = 45
MOST_SEASONS = 60
MOST_FINDINGS = 12
MOST_NOTES = 20


def blocks(review: Review) -> Iterator[Block]:
    anova = review.anova
    yield Heading(say("What was sown"))
    yield from paragraph(anova_sentences(anova))
    if len(anova.seasons) > 1:
        yield _seasons(anova, review.study.treatments_by_season)
    yield Heading(say("Each trial's precision"))
    yield from _precision(anova)
    yield Heading(say("What was flagged or left out"))
    yield Paragraph(check_sentence(review.check))
    yield Listing(findings_table(review.check).showing(["season", "site", "kind", "message"]), most=MOST_FINDINGS)
    notes = notes_on(review.left_out, review.study.experiment)
    if len(notes) > MOST_NOTES:
        more = plural("... and {count} more such note.", "... and {count} more such notes.", len(notes) - MOST_NOTES)
        notes = [*notes[:MOST_NOTES], more]
    if notes:
        yield Bullets(notes)


def _seasons(anova: Anova, treatments: Mapping[str, int]) -> Listing:
    totals = anova.trials.groupby("season", sort=False).agg(
        trials=("site", "size"),
        plots=("plots", "sum"),
        lost=("lost", "sum"),
        mean=("mean", "mean"),
        cv=("cv", "median"),
    )
    totals.insert(1, "treatments", pd.Series(treatments).reindex(totals.index, fill_value=0))
    rows = totals.loc[:, totals.any()].reset_index()
    rows["max_over_min"] = [season.max_over_min for season in anova.seasons]
    rows["p"] = [season.p for season in anova.seasons]
    note = say(
        "The CV is the median. The last two columns compare the largest EMS with the smallest, and give Bartlett's "
        "test of their equality."
    )
    table = Table(say("The seasons"), rows.tail(MOST_SEASONS))
    return Listing(table, [note] if rows["p"].notna().any() else [], most=MOST_SEASONS)


def _precision(anova: Anova) -> Iterator[Block]:
    trials = anova.trials
    labels = ["season", "site", "trial"] if trials.duplicated(["season", "site"]).any() else ["season", "site"]
    columns = [*labels, "design", "mean", "ems", "df", "cv", "lsd", "repeatability", "p"]
    table = trials_table(trials, anova.trait.unit)
    if trials["ems"].isna().all():
        yield omitted(
            say(
                "No trial has an error mean square. Replicated plots, or a file of EMS and their df, would supply them."
            )
        )
        if trials["mean"].notna().any():
            yield Listing(table.showing([*labels, "design", "mean"]), most=MOST_TRIALS)
    elif len(trials) <= MOST_TRIALS:
        yield Listing(table.showing(columns), [say("The LSD is at 5%; p tests the treatments.")], most=MOST_TRIALS)
    else:
        if trials["cv"].count() > 1:
            yield Picture(say("The coefficient of variation of each trial."), PrecisionChart(trials[["season", "cv"]]))
        worst = trials[trials["ems"].notna()].sort_values(["cv", "ems"], ascending=False, kind="stable")
        least_precise = trials_table(worst, anova.trait.unit).titled(say("The least precise trials"))
        yield Listing(least_precise.showing(columns), most=10)
