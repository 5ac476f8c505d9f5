"""What was sown where and when, how precise it was, and what was flagged or left out."""

from collections.abc import Iterator

from recdom_db.model.result import Table
from recdom_db.report.blocks import Block, Bullets, Heading, Picture, listed, omitted, paragraph
from recdom_db.report.figures.canvas import embedded
from recdom_db.report.figures.seasons import precision
from recdom_db.report.results import Results

MOST_TRIALS, MOST_SEASONS, MOST_FINDINGS = 45, 60, 12


def blocks(results: Results) -> Iterator[Block]:
    anova = results.anova
    trials = anova["trials"]
    yield Heading("What was sown")
    yield from paragraph(*anova.sentences)
    if trials["season"].nunique() > 1:
        seasons = trials.groupby("season", sort=False).agg(
            treatments=("treatments", "max"),
            plots=("plots", "sum"),
            lost=("lost", "sum"),
            mean=("mean", "mean"),
            cv=("cv", "median"),
        )
        seasons = (
            anova["seasons"][["season", "trials"]]
            .join(seasons.loc[:, seasons.any()], on="season")
            .assign(**anova["seasons"][["max_over_min", "p"]])
        )
        note = (
            "The CV is the median. The last two columns compare the largest EMS with the smallest, and "
            "give Bartlett's test of their equality."
        )
        yield from listed(
            Table("The seasons", seasons.iloc[::-1].head(MOST_SEASONS).iloc[::-1]),
            most=MOST_SEASONS,
            note=note * bool(seasons["p"].notna().any()),
        )
    yield Heading("Each trial's precision")
    columns = ["season", "site", "trial", "design", "mean", "ems", "df", "cv", "lsd", "repeatability", "p"]
    columns = [name for name in columns if name != "trial" or trials.duplicated(["season", "site"]).any()]
    if trials["ems"].isna().all():
        yield omitted(
            "No trial has an error mean square. Replicated plots, or a file of EMS and their df, would supply them."
        )
        if trials["mean"].notna().any():
            yield from listed(anova.table("trials"), columns[:-6], most=MOST_TRIALS)
    elif len(trials) <= MOST_TRIALS:
        yield from listed(
            anova.table("trials"), columns, most=MOST_TRIALS, note="The LSD is at 5%; p tests the treatments."
        )
    else:
        if trials["cv"].notna().sum() > 1:
            yield Picture("The coefficient of variation of each trial.", embedded(precision(trials)))
        worst = trials[trials["ems"].notna()].sort_values(["cv", "ems"], ascending=False, kind="stable")
        yield from listed(anova.table("trials"), columns, rows=worst, most=10, caption="The least precise trials")
    yield Heading("What was flagged or left out")
    yield from paragraph(*results.check.sentences)
    yield from listed(results.check.table("findings"), ["season", "site", "kind", "message"], most=MOST_FINDINGS)
    if notes := list(dict.fromkeys(results.study.notes)):
        yield Bullets([*notes[:20], *[f"... and {len(notes) - 20} more such notes."] * (len(notes) > 20)])
