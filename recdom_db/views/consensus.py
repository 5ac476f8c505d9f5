"""How far the seasons agree about the sites that recur."""

from collections.abc import Callable, Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from recdom_db.analysis.seasons.consensus import Compromise, Consensus, SeasonAgreement
from recdom_db.model.arrays import Array
from recdom_db.model.messages import Phrase, say
from recdom_db.views.frames import frame, frame_of
from recdom_db.views.result import Grid, Shown, Table

_MOST_AXES = 20
_RV = ["season_a", "season_b", "rv", "shared"]
_WEIGHTS = ["season", "weight", "sites"]
_EIGENVALUES = ["axis", "eigenvalue", "percent"]
_SCORES = ["score1", "score2", "score3"]


def consensus_sentences(consensus: Consensus) -> Iterator[Phrase]:
    found = consensus.compromise
    if found is None:
        return
    yield say(
        "On the sites that recur, the seasons' distances have a mean RV of {rv:.2f}, where 1 is the same pattern.",
        rv=found.mean_rv,
    )
    if found.odd_season is not None:
        yield say(
            "{season} is the odd season out, with a weight of {weight:.2f} against an average of {average:.2f}.",
            season=found.odd_season,
            weight=found.fit.weights.min(),
            average=1 / len(found.seasons),
        )
    if np.isnan(found.fit.partial).any():
        yield say(
            "As sites come and go, each RV is on the sites that two seasons share, and each pair's distance on the "
            "seasons that have both."
        )


def consensus_tables(consensus: Consensus) -> dict[str, Table]:
    def of_compromise(
        title: Phrase, rows: Callable[[Compromise], pd.DataFrame], columns: list[str], grid: Grid | None = None
    ) -> Table:
        def source() -> pd.DataFrame:
            return rows(consensus.compromise) if consensus.compromise else frame(columns, [])

        return Table(title, source, Shown.IN_FILES, grid=grid)

    return {
        "together": Table(
            say("How often each pair of sites was in one domain"),
            consensus.together,
            Shown.unless_large(len(consensus.sites) ** 2 // 2),
        ),
        "agreement": Table(
            say("Agreement between the seasons' groupings (adjusted Rand index)"),
            lambda: frame_of(SeasonAgreement, consensus.agreements()),
            Shown.IN_FILES,
            grid=Grid(("season_a",), ("season_b",), "agreement"),
        ),
        "rv": of_compromise(say("RV coefficients between seasons"), _rv, _RV, Grid(("season_a",), ("season_b",), "rv")),
        "weights": of_compromise(say("Each season's weight in the compromise"), _weights, _WEIGHTS),
        "eigenvalues": of_compromise(say("The axes of the compromise"), _eigenvalues, _EIGENVALUES),
        "scores": of_compromise(
            say("Sites in the compromise, with 95% bootstrap ellipses"), _scores, ["site", *_SCORES]
        ),
        "partial": of_compromise(say("Each season's partial scores"), _partial, ["season", "site", *_SCORES]),
    }


def _rv(found: Compromise) -> pd.DataFrame:
    pairs = combinations(enumerate(found.seasons), 2)
    return frame(
        _RV, ([first, second, found.fit.rv[a, b], found.fit.shared[a, b]] for (a, first), (b, second) in pairs)
    )


def _weights(found: Compromise) -> pd.DataFrame:
    return frame(_WEIGHTS, zip(found.seasons, found.fit.weights, found.sites_sown, strict=True))


def _eigenvalues(found: Compromise) -> pd.DataFrame:
    return frame(_EIGENVALUES, zip(range(1, _MOST_AXES + 1), found.fit.eigenvalues, found.percents, strict=False))


def _scores(found: Compromise) -> pd.DataFrame:
    columns = {
        "site": found.sites,
        **_by_axis("score", found.fit.scores),
        **_by_axis("contribution", found.fit.contributions),
        **dict(zip(("semi_major", "semi_minor", "angle"), found.ellipses.T, strict=True)),
        "seasons": np.isfinite(found.fit.partial[:, :, 0]).sum(axis=0),
    }
    return pd.DataFrame(columns)


def _partial(found: Compromise) -> pd.DataFrame:
    season, site = np.nonzero(np.isfinite(found.fit.partial[:, :, 0]))
    labels = {"season": np.array(found.seasons, object)[season], "site": found.sites[site]}
    return pd.DataFrame(labels | _by_axis("score", found.fit.partial[season, site]))


def _by_axis(name: str, values: Array) -> dict[str, Array]:
    return {f"{name}{axis + 1}": column for axis, column in enumerate(values.T)}
