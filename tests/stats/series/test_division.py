from itertools import combinations

import numpy as np
import pytest

from recdom_db.stats.series.division import benefit, fewest_recommendations


def fewest_by_brute_force(worth):
    blanket = worth.mean(axis=0).max()
    wanted = blanket + 0.9 * (worth.max(axis=1).mean() - blanket)
    options = range(worth.shape[1])
    choices = (each for size in options for each in combinations(options, size + 1))
    return next(len(each) for each in choices if worth[:, each].max(axis=1).mean() >= wanted)


def test_the_domains_are_as_few_as_brute_force_finds_and_keep_the_benefit(rng):
    extra = []
    for _ in range(100):
        worth = rng.normal(size=8) + rng.normal(size=(25, 2)) @ rng.normal(size=(2, 8))
        chosen = fewest_recommendations(worth)
        assert benefit(worth, chosen) >= 0.9 * benefit(worth, worth.argmax(axis=1)) - 1e-9
        assert all(worth[chosen == option].mean(axis=0).argmax() == option for option in set(chosen))
        extra.append(len(set(chosen)) - fewest_by_brute_force(worth))
    assert np.mean(extra) < 0.03


def test_a_compromise_gives_way_to_the_two_that_it_lay_between():
    worth = np.array([[10, 6, 0]] * 5 + [[0, 6, 10]] * 5, float)
    chosen = fewest_recommendations(worth)
    assert list(chosen) == [0] * 5 + [2] * 5
    assert benefit(worth, chosen) == pytest.approx(4)
