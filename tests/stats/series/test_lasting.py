import numpy as np
import pytest

from recdom_db.model.choices import Method
from recdom_db.stats.cluster.recipe import Recipe
from recdom_db.stats.series.lasting import lasting_domains

PRECISION = Recipe(Method.PRECISION)


@pytest.mark.parametrize("recipe", [PRECISION, Recipe(Method.WARD, k=2)], ids=["precision", "ward"])
def test_seasons_together_show_domains_that_are_faint_in_each(panel, rng, as_sets, recipe):
    truth = np.arange(14) % 2
    values = truth[:, None] * np.linspace(-2, 2, 6) + rng.normal(0, 3, (8, 1, 6)) + rng.normal(size=(8, 14, 6))
    assert as_sets(lasting_domains(panel(values, variance=0.5), recipe).grouping.partition()) == as_sets(truth)


def test_interaction_that_never_repeats_makes_no_lasting_domains(panel, rng):
    def domains():
        values = rng.normal(0, 3, (5, 14, 6))
        return len(lasting_domains(panel(values, variance=0.5), PRECISION).grouping.names)

    assert np.mean([domains() == 1 for _ in range(20)]) >= 0.85
