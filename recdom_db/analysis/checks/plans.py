"""Faults of the field plan, which no model can mend: no randomisation, or one for all the sites."""

from collections.abc import Iterator

import numpy as np

from recdom_db.analysis.checks.suspects import SharedPlan, Unrandomised
from recdom_db.analysis.study import positions
from recdom_db.analysis.trials.fitting import Fitted
from recdom_db.model.arrays import Array
from recdom_db.stats.trial.fields import keeps_to_its_line
from recdom_db.stats.trial.groupings import numbered

_LEAST_SHARING = 3
"""Sites."""
_LEAST_PLOTS = 12


def plan_faults(fitted: Fitted, site_of_trial: Array) -> Iterator[Unrandomised | SharedPlan]:
    """Trials that share a fit have the same treatments in the same places."""
    treatment = fitted.data.used_plots["treatment"].to_numpy()
    unrandomised = []
    for fit in fitted.fits:
        if fit.field is None or fit.rows is None or fit.rows.shape[1] < _LEAST_PLOTS:
            continue
        if keeps_to_its_line(fit.field, numbered(treatment[fit.rows[0]])):
            unrandomised += fit.trials.tolist()
        elif len(np.unique(site_of_trial[fit.trials])) >= _LEAST_SHARING:
            yield SharedPlan(positions(np.sort(fit.trials)))
    if unrandomised:
        yield Unrandomised(tuple(sorted(unrandomised)))
