"""Each factor and interaction of a trial, with its F against the error of its own stratum."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from recdom_db.model.arrays import Array
from recdom_db.model.codes import Source
from recdom_db.model.experiment import Experiment
from recdom_db.model.summary import Summary
from recdom_db.stats.trial.differences import Pairs, kinds_of_difference, sed_and_df
from recdom_db.stats.trial.factor_lines import MOST_TREATMENTS, FactorLine, factor_lines
from recdom_db.stats.trial.fits import Fit, MeanSquare
from recdom_db.stats.trial.precision import variance_ratio
from recdom_db.stats.trial.strata import Classical


def _level_codes(experiment: Experiment) -> dict[str, Array]:
    return {str(name): pd.factorize(own.where(own != ""))[0] for name, own in experiment.levels.items()}


def factor_rows(experiment: Experiment, fits: list[Fit]) -> list[pd.DataFrame]:
    """Rows like the stored ones. Each is `part_of` one of those, and has its position."""
    levels = _level_codes(experiment)

    @cache
    def lines_of(terms: tuple[int, ...], sets: tuple[int, ...]) -> list[FactorLine]:
        return factor_lines({name: codes[list(terms)] for name, codes in levels.items()}, np.array(sets))

    columns: list[dict[str, Any]] = []
    for fit in fits if levels else ():
        for summary, rows, classical in _alike(fit):
            lines = lines_of(tuple(summary.terms.tolist()), tuple(summary.sets.tolist()))
            columns += (_tested(fit, rows, classical, line) for line in lines)
    if not columns:
        return []
    sizes = [len(each["trial"]) for each in columns]
    stacked = {
        name: np.concatenate(
            [np.broadcast_to(np.asarray(each[name]), size) for each, size in zip(columns, sizes, strict=True)]
        )
        for name in columns[0]
    }
    return [pd.DataFrame(stacked)]


def _alike(fit: Fit) -> Iterator[tuple[Summary, Array, Classical]]:
    """The fit's trials that have the same treatments, by their rows in it."""
    if not 1 < fit.treatments <= MOST_TREATMENTS or (classical := _classical(fit)) is None:
        return
    row_of = {trial: row for row, trial in enumerate(fit.trials.tolist())}
    by_terms: dict[bytes, list[Summary]] = {}
    for summary in fit.summaries:
        by_terms.setdefault(summary.terms.tobytes(), []).append(summary)
    for summaries in by_terms.values():
        rows = np.array([row_of[trial] for each in summaries for trial in each.trials.tolist()])
        yield summaries[0], rows, classical.take(rows)


def _classical(fit: Fit) -> Classical | None:
    """With any error that was reported or given. Means of unknown replication have no sums of squares."""
    ems, df = (each[:, None] for each in fit.mean_square(Source.ERROR))
    if fit.classical is not None:
        return fit.classical if len(fit.classical.strata) > 1 else replace(fit.classical, mean_squares=ems, df=df)
    (summary,) = fit.summaries
    if not np.isfinite(summary.replication).all():
        return None
    return Classical(summary.estimates, ems, df, summary.strata, (Source.ERROR,), summary.strata[0])


def _tested(fit: Fit, rows: Array, classical: Classical, line: FactorLine) -> dict[str, Any]:
    test = classical.test(line.weights)
    df = float(len(line.weights))
    tested = MeanSquare(test.ss / df, np.array(df))
    f, p = variance_ratio(tested, MeanSquare(test.error, test.error_df), fit.mean[rows])
    sources = [term.source for term in fit.terms]
    whole = next((each for each in reversed(sources) if each.error is test.against), sources[-1])
    return {
        "trial": fit.trials[rows],
        "source": line.factors.value if isinstance(line.factors, Source) else " × ".join(line.factors),
        "is_named_by_user": not isinstance(line.factors, Source),
        "part_of": whole.value,
        "position": sources.index(whole),
        **{"df": df, "ss": test.ss, "ms": tested.value, "f": f, "p": p},
        "against": test.against.value,
    }


def difference_rows(experiment: Experiment, fits: list[Fit]) -> pd.DataFrame:
    """trial, factor, is_averaged, sed and df, for each trial that is a complete factorial."""
    levels = _level_codes(experiment)

    @cache
    def kinds_of(terms: tuple[int, ...]) -> list[Pairs]:
        return list(kinds_of_difference({name: codes[list(terms)] for name, codes in levels.items()}))

    rows = []
    for summary in (each for fit in fits if 1 < fit.treatments <= MOST_TREATMENTS for each in fit.summaries):
        for pairs in kinds_of(tuple(summary.terms.tolist())) if summary.connected else ():
            errors = zip(summary.trials, *sed_and_df(summary, pairs), strict=True)
            rows += [(trial, pairs.factor, pairs.is_averaged, sed, df) for trial, sed, df in errors if sed > 0]
    return pd.DataFrame(rows, columns=["trial", "factor", "is_averaged", "sed", "df"]).sort_values(
        "trial", kind="stable"
    )
