"""The ANOVA of fitted trials as rows, the same whether they are stored or computed on demand."""

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from recdom_db.model.arrays import Array
from recdom_db.model.codes import Source
from recdom_db.services.fitting import Fitted
from recdom_db.stats.trial.anova import Fit, Term, is_zero_error
from recdom_db.stats.trial.profiles import average_sed

NO_DATA, EXCLUDED = "no data", "excluded"


def anova_rows(fitted: Fitted) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each trial that has rows of the trait, and a row for each of its sources of variation."""
    data = fitted.data
    columns = {name: np.full(data.trials, np.nan) for name in ("mean", "ems", "df", "f", "p", "sed")}
    design, treatments = np.full(data.trials, None), np.zeros(data.trials, int)
    for rows in (data.errors, data.effects, data.means, data.plots):
        design[rows["trial"]] = NO_DATA
        design[rows["trial"][rows["excluded"].notna()]] = EXCLUDED
    terms: list[tuple[Array, ...]] = []
    for fit in fitted.fits:
        design[fit.trials], treatments[fit.trials], columns["mean"][fit.trials] = fit.design, fit.treatments, fit.mean
        columns["ems"][fit.trials], columns["df"][fit.trials] = fit.mean_square(Source.ERROR)
        for summary in fit.summaries:
            columns["sed"][summary.trials] = average_sed(summary)
        for position, term in enumerate(fit.terms):
            ms, df, f, p = _tested(fit, term)
            terms.append(
                (fit.trials, np.full(len(ms), term.source, object), np.full(len(ms), position), df, term.ss, ms, f, p)
            )
            if term.source == Source.TREATMENTS:
                columns["f"][fit.trials], columns["p"][fit.trials] = f, p
    plots = np.bincount(data.used_plots["trial"], minlength=data.trials)
    columns["df"][np.isnan(columns["df"]) & (plots > 0)] = 0
    trials = pd.DataFrame(
        {
            "trial": np.arange(data.trials),
            "design": design,
            "treatments": treatments,
            "plots": plots,
            "lost": np.bincount(data.plots["trial"][data.plots["value"].isna()], minlength=data.trials),
            **columns,
            "error_source": np.where(
                pd.isna(fitted.error_source) & np.isfinite(columns["ems"]), "plots", fitted.error_source
            ),
        }
    )
    names = ["trial", "source", "position", "df", "ss", "ms", "f", "p"]
    sources = pd.DataFrame(dict(zip(names, map(np.concatenate, zip(*terms, strict=True)), strict=False)), columns=names)
    return trials[trials["design"].notna()], sources[sources["df"].notna()].sort_values(["trial", "position"])


def _tested(fit: Fit, term: Term) -> tuple[Array, Array, Array, Array]:
    ms, df = fit.mean_square(term.source)
    error, error_df = fit.mean_square(term.against or "")
    f = ms / np.where(is_zero_error(error, ms, fit.mean), np.nan, error)
    return ms, df, f, fdtrc(df, error_df, f)
