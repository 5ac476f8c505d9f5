"""With very many entries the tests are made in batches, and still hold their level and find a misfit."""

import numpy as np
import pandas as pd
import pytest

from recdom_db.model.profiles import Errors, Profiles
from recdom_db.model.summary import Covariance
from recdom_db.stats.cluster import batches

ENTRIES = 160


def nursery(design, seasons, misfit=0.0):
    """Five sites a season that respond alike, but for the first's `misfit`."""
    rng, trials = np.random.default_rng(1), []
    for season, site in np.ndindex(seasons, 5):
        if design == "augmented":
            entry = np.append(rng.permutation(np.arange(2, ENTRIES)), np.tile([0, 1], 16))
            block = np.append(np.arange(ENTRIES - 2) % 16, np.repeat(np.arange(16), 2))
        else:
            block, entry = np.indices((2, ENTRIES)).reshape(2, -1)
        true = np.sin(np.arange(ENTRIES)) + misfit * (site == 0) * rng.normal(size=ENTRIES)
        values = 10 + true[entry] + rng.normal(size=16)[block] + rng.normal(0, rng.uniform(0.5, 1), len(entry))
        trials.append(pd.DataFrame({"site": site, "season": season, "block": block, "entry": entry, "yield": values}))
    return pd.concat(trials)


@pytest.fixture
def in_batches(monkeypatch):
    def in_batches():
        monkeypatch.setattr(batches, "MOST_AT_ONCE", 50)
        monkeypatch.setattr(batches, "_BATCH", 20)

    return in_batches


def test_for_complete_blocks_the_batches_give_the_whole_tests_answer(archive, in_batches):
    archive.import_files(nursery("complete", 4, misfit=0.3), experiment="e")
    whole = archive.validate(groups="all")
    whole = {name: whole[name] for name in ("sites", "domains")}
    in_batches()
    for name, expected in whole.items():
        found = archive.validate(groups="all")[name]
        assert not np.array_equal(found["p"], expected["p"]) and expected["p"].min() < 0.05
        assert np.allclose(np.log(found["p"]), np.log(expected["p"]), atol=0.7, rtol=0.25)


def test_incomplete_blocks_link_the_batches_and_the_df_allow_for_it():
    rng = np.random.default_rng(1)
    covariance = Covariance(np.ones(1000), np.eye(20)[np.arange(1000) % 20], np.eye(20) / 2)
    errors = Errors(np.ones(1), np.zeros(1, int), ((covariance,),), np.ones((1, 1)))
    one = np.zeros(1, int)
    profiles = Profiles("", one, one, one, tuple(map(str, range(1000))), np.zeros((1, 1000)), errors=errors)
    parts = batches.term_batches(profiles.present)
    draws = rng.normal(size=(4000, 1000)) + rng.normal(0, 0.5**0.5, (4000, 20)) @ covariance.loadings.T
    sums = sum((draws[:, at] @ np.linalg.inv(covariance.gather(at).matrix()) * draws[:, at]).sum(1) for at in parts)
    assert sums.var() / 2000 > 1.5
    assert batches.dependence(profiles, one, parts) == pytest.approx(sums.var() / 2000, rel=0.1)


def test_an_augmented_nursery_keeps_its_level(archive, in_batches):
    archive.import_files(nursery("augmented", 60), experiment="e")
    in_batches()
    assert 0.015 < (archive.validate(groups="all")["sites"]["p"] < 0.05).mean() < 0.1
