"""What allowing for the field did to each trial, and one trial's field plot by plot."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from recdom_db.analysis.omissions import LeftOut
from recdom_db.analysis.study import Study
from recdom_db.analysis.trials.fitting import Fitted
from recdom_db.model.codes import FieldTerm, Source
from recdom_db.model.refusals import Refusal, Why

_VARIANCES = {"rows": Source.ROWS, "columns": Source.COLUMNS, "trend": FieldTerm.TREND}
_CORRELATIONS = {"row_correlation": FieldTerm.ROW_CORRELATION, "column_correlation": FieldTerm.COLUMN_CORRELATION}


def field_parameters(fitted: Fitted) -> pd.DataFrame:
    """By trial: the variances as multiples of the plots' own, and the correlations of neighbours."""
    wide = fitted.field_parameters.pivot(index="trial", columns="term", values="value")
    wide = wide.reindex(columns=[term.value for term in (*_VARIANCES.values(), *_CORRELATIONS.values())]).astype(float)
    wide.columns = pd.Index([*_VARIANCES, *_CORRELATIONS])
    return wide[list(_VARIANCES)].apply(np.exp).join(wide[list(_CORRELATIONS)].apply(expit))


@dataclass(frozen=True)
class FieldMap:
    trial: int
    plots: pd.DataFrame
    """field, row and column (counted in plots), their labels field_row and field_column, value, trend and residual."""
    left_out: LeftOut


def field_map(study: Study) -> FieldMap:
    """A plot's value is its treatment's mean, the trend of the field where it lies, and its residual."""
    fits = [fit for fit in study.fitted.fits if fit.field is not None]
    trials = sorted(trial for fit in fits for trial in fit.trials.tolist())
    if not trials:
        raise Refusal(Why.NO_FIELDS)
    if len(trials) > 1:
        raise Refusal(Why.WHICH_FIELD, trials=study.experiment.name_trials(trials))
    (fit,) = fits
    (summary,) = fit.summaries
    assert fit.field is not None and fit.rows is not None and fit.residuals is not None
    plots = study.fitted.data.used_plots.iloc[fit.rows[0]]
    residual = fit.residuals.values[0]
    trend = plots["value"] - np.repeat(summary.estimates[0], summary.replication) - residual
    row, column = fit.field.steps.T
    mapped = plots[["field_row", "field_column", "value"]].assign(
        field=fit.field.field, row=row, column=column, trend=trend, residual=residual
    )
    return FieldMap(trials[0], mapped[np.bincount(fit.field.field)[fit.field.field] > 1], study.left_out)
