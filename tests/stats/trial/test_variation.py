import numpy as np
from numpy.testing import assert_allclose

from recdom_db.stats.trial.variation import bartlett, components


def test_bartletts_test_matches_r(reference):
    errors = reference("anova")
    assert_allclose(bartlett(errors["ems"].to_numpy(), errors["df"].to_numpy()), reference("bartlett").iloc[0])


def test_a_seasons_variation_divides_as_in_the_two_way_anova(profiles, rng):
    values = rng.normal(0, 3, 5) + rng.normal(size=(8, 5))
    residuals = values - values.mean(axis=0) - values.mean(axis=1, keepdims=True) + values.mean()
    interaction, treatments = (residuals**2).sum() / (7 * 4), 8 * values.mean(axis=0).var(ddof=1)
    general = (treatments - interaction) / 8
    assert_allclose(components(profiles(values, True, variance=0.2)), [general, interaction - 0.2, 0.2])
    assert_allclose(components(profiles(values, True)), [general, interaction, np.nan])
