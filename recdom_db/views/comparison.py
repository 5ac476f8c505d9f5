"""`compare`."""

from statistics import fmean

import pandas as pd

from recdom_db.analysis.domains.comparison import MethodComparison, MethodPair, MethodScore
from recdom_db.analysis.profiles import unit_labels
from recdom_db.analysis.study import Study
from recdom_db.model.messages import say
from recdom_db.views.domains import spelled
from recdom_db.views.frames import frame, frame_of
from recdom_db.views.result import Grid, Result, Shown, Table
from recdom_db.views.study import result_of

_COLUMNS = ["season", "method", "domains", "ungrouped", "rejected", "mean_t_squared", "agreement", "grouping"]


def compare_result(study: Study, comparison: MethodComparison) -> Result:
    scores = [score for season in comparison.seasons for score in season.scores]
    pairs = [pair for season in comparison.seasons for pair in season.pairs]
    members = [
        unit_labels(study, season.scores[0].season.profiles, comparison.unit).assign(
            **{score.method.value: score.season.grouping.domains for score in season.scores}
        )
        for season in comparison.seasons
    ]
    grid = Grid(("season", "method_a"), ("method_b",), "agreement")
    tables = {
        "methods": Table(say("Each method's grouping"), frame(_COLUMNS, map(_row, scores))),
        "agreement": Table(say("Adjusted Rand index"), frame_of(MethodPair, pairs), Shown.IN_FILES, grid=grid),
        "membership": Table(say("Each site's domain, by method"), pd.concat(members), Shown.IN_FILES),
    }
    sentences = []
    if pairs:
        sentences.append(
            say(
                "The methods' mean agreement is {agreement:.2f}, where 1 is the same grouping and 0 is chance.",
                agreement=fmean(pair.agreement for pair in pairs),
            )
        )
    sentences.append(
        say(
            '"rejected" counts the sites that differ from their domain by more than plot error. '
            "More groups always reject fewer."
        )
    )
    return result_of(study, comparison.left_out, tables, sentences)


def _row(score: MethodScore) -> list[object]:
    season = score.season
    return [
        season.label,
        score.method,
        len(season.grouping.names),
        len(season.ungrouped),
        score.rejected,
        score.mean_t_squared,
        score.agreement,
        spelled(season.grouping.labels, season.profiles.names),
    ]
