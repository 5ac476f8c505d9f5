"""What was sown where and when, how precise it was, and what was flagged or left out."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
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

MOST_TRIALS = 25
MOST_SEASONS = 20
_MOST_OF_A_KIND = 3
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
    yield _findings(review)
    notes = notes_on(review.left_out, review.study.experiment)
    if len(notes) > MOST_NOTES:
        more = plural("... and {count} more such note.", "... and {count} more such notes.", len(notes) - MOST_NOTES)
        notes = [*notes[:MOST_NOTES], more]
    if notes:
        yield Bullets(notes)


def _findings(review: Review) -> Listing:
    """The first few of each kind come first."""
    table = findings_table(review.check)
    is_early = table.frame.groupby("kind").cumcount() < _MOST_OF_A_KIND
    rows = table.cells.iloc[np.argsort(~is_early.to_numpy(), kind="stable")]
    most = min(int(is_early.sum()), MOST_FINDINGS)
    return Listing(replace(table, source=rows[["season", "site", "kind", "message"]]), most=most)


def _seasons(anova: Anova, treatments: Mapping[str, int]) -> Listing:
    totals = anova.trials.groupby("season", sort=False).agg(
        trials=("site", "size"),
        plots=("plots", "sum"),
        lost=("lost", "sum"),
        mean=("mean", "mean"),
        cv=("cv", "median"),
    )
    totals["cv"] = totals["cv"].where(anova.trials["cv"].notna().groupby(anova.trials["season"]).mean() >= 0.5)
    totals.insert(1, "treatments", pd.Series(treatments).reindex(totals.index, fill_value=0))
    rows = totals.loc[:, totals.any()].reset_index()
    rows["max_over_min"] = [season.max_over_min for season in anova.seasons]
    rows["p"] = [season.p for season in anova.seasons]
    note = say("The CV is the median, and p is Bartlett's test of whether the trials' errors are equal.")
    table = Table(say("The seasons, the latest first"), rows[::-1], unit=anova.trait.unit)
    return Listing(table, [note] if rows["p"].notna().any() else [], most=MOST_SEASONS)


def _precision(anova: Anova) -> Iterator[Block]:
    trials = anova.trials
    labels = ["season", "site", "trial"] if trials.duplicated(["season", "site"]).any() else ["season", "site"]
    columns = [*labels, "design", "mean", "ems", "df", "cv", "lsd", "repeatability", "p"]
    table = trials_table(trials, anova.trait.unit)
    if trials["ems"].isna().all() and trials["sed"].notna().any():
        yield Paragraph(say("The means came with their standard errors, by which they are weighed."))
    elif trials["ems"].isna().all():
        yield omitted(
            say(
                "No trial has an error mean square. Replicated plots, or a file of EMS and their df, would supply them."
            )
        )
        if trials["mean"].notna().any() and len(trials) <= MOST_TRIALS:
            yield Listing(table.showing([*labels, "design", "mean"]), most=MOST_TRIALS)
    elif len(trials) <= MOST_TRIALS:
        yield Listing(table.showing(columns), [say("The LSD is at 5%; p tests the treatments.")], most=MOST_TRIALS)
    else:
        if trials["cv"].count() > 1:
            yield Picture(say("The coefficient of variation of each trial."), PrecisionChart(trials[["season", "cv"]]))
        worst = trials[trials["ems"].notna()].sort_values(["cv", "ems"], ascending=False, kind="stable")
        least_precise = trials_table(worst, anova.trait.unit).titled(say("The least precise trials"))
        yield Listing(least_precise.showing(columns), most=5)
