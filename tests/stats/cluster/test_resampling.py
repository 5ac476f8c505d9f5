import numpy as np
import pytest
from scipy.stats import norm

from recdom_db.model.choices import Method
from recdom_db.model.codes import Redrawn
from recdom_db.stats.cluster.methods import find_groups
from recdom_db.stats.cluster.recipe import Recipe
from recdom_db.stats.cluster.resampling import resample


def support(profiles, times, method=Method.AVERAGE, seed=1):
    recipe = Recipe(method, k=2, seed=seed)
    return resample(profiles, find_groups(profiles, recipe), recipe, times)


@pytest.mark.parametrize(("variance", "redrawn"), [(1.0, Redrawn.ERRORS), (None, Redrawn.TERMS)])
def test_clear_domains_always_come_back(profiles, rng, variance, redrawn):
    truth = np.repeat([0, 1], 5)
    found = support(profiles(truth[:, None] * 10 * np.arange(12) + rng.normal(size=(10, 12)), True, variance), 30)
    assert found.redrawn == redrawn
    assert found.domains.tolist() == found.cohesion.tolist() == [1, 1]
    assert (found.together == (truth[:, None] == truth)).all()


def test_domains_cut_from_noise_seldom_come_back(profiles, rng):
    assert support(profiles(rng.normal(size=(20, 6)), True, 1.0), 50, method=Method.WARD).domains.max() < 0.5


def test_a_site_changes_sides_as_often_as_its_error_carries_it_past_the_middle(profiles):
    found = support(profiles([[0], [0], [4.5], [10], [10]], variance=[1e-6, 1e-6, 0.64, 1e-6, 1e-6]), 1000)
    assert found.together[2, 3] == pytest.approx(norm.sf(0.5 / 0.8), abs=0.04)


def test_the_seed_decides_the_resamples(profiles, rng):
    noise = profiles(rng.normal(size=(10, 4)), True, 1.0)
    first, again, other = (support(noise, 10, seed=seed).together.tolist() for seed in (1, 1, 2))
    assert first == again != other
