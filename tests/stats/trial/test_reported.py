import numpy as np
import pytest
from numpy.testing import assert_allclose

from recdom_db.model.codes import Source
from recdom_db.stats.trial.reported import Reported, ReportedErrors, fit_reported, with_error


def reported(values, ems, effects=False):
    errors = ReportedErrors(np.array([ems]), np.array([9.0]), np.array([4.0]))
    terms = np.arange(len(values))
    return fit_reported(
        Reported(terms * 0, terms, np.array(values), terms * np.nan, terms * np.nan), errors, effects=effects
    )[0]


@pytest.mark.parametrize(("effects", "expected"), [(False, 6 / 4), (True, 2 * 6 / 4)])
def test_variances_follow_from_the_ems_and_the_replication(effects, expected):
    (summary,) = reported([1.0, 2.0, 6.0], 6.0, effects).summaries
    assert_allclose(summary.scale * summary.strata[0].variances(), expected)


def test_the_treatment_mean_square_is_recovered_from_the_means():
    assert_allclose(reported([1.0, 2.0, 6.0], 6.0).mean_square(Source.TREATMENTS)[0], 4 * np.var([1, 2, 6], ddof=1))


def test_a_zero_ems_is_not_an_infinite_weight():
    assert np.isnan(reported([1.0, 2.0], 0.0).summaries[0].scale).all()


def test_a_given_error_goes_only_to_trials_without_their_own():
    given = np.array([2.0]), np.array([30.0])
    assert_allclose(with_error(reported([1.0, 2.0], np.nan), *given).mean_square(Source.ERROR), given)
    assert_allclose(with_error(reported([1.0, 2.0], 6.0), *given).mean_square(Source.ERROR), [[6], [9]])
