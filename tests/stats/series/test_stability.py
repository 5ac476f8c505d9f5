import numpy as np
from numpy.testing import assert_allclose
from scipy.stats import linregress

from recdom_db.stats.series.stability import regress


def test_each_treatments_line_is_its_ordinary_regression_on_the_trial_mean(rng):
    treatment, index = rng.permutation(np.repeat([0, 1, 2], [9, 5, 2])), rng.uniform(1, 6, 16)
    value = index * (0.7 + treatment / 2) + rng.normal(0, 0.3, 16)
    lines = regress(treatment, index, value, 3)
    found = np.column_stack([lines.intercept, lines.slope, lines.slope_se, lines.r_squared])
    for own in (0, 1):
        line = linregress(index[treatment == own], value[treatment == own])
        assert_allclose(found[own], [line.intercept, line.slope, line.stderr, line.rvalue**2])
    assert np.isnan(found[2]).all()
