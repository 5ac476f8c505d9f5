"""The intervals that `recommend` gives are 95% intervals."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

SEED = 1


@pytest.fixture
def rng():
    return np.random.default_rng(SEED)


def test_nineteen_intervals_in_twenty_hold_the_true_gain(archive, write, rng):
    zones = np.array(["coast", "hills", "plain"])
    treatments = np.array([f"T{number:03d}" for number in range(150)])
    sites = 12
    seasons = 3
    site, season, treatment = np.indices((sites, seasons, len(treatments))).reshape(3, -1)
    zone = site % len(zones)
    truth = rng.normal(0, 0.6, len(treatments)) + rng.normal(0, 0.6, (len(zones), len(treatments)))
    yields = (
        rng.normal(10, 1, (sites, seasons))[site, season]
        + truth[zone, treatment]
        + rng.normal(0, 0.25, (seasons, len(treatments)))[season, treatment]
        + rng.normal(0, 0.25, (len(zones), seasons, len(treatments)))[zone, season, treatment]
        + rng.normal(0, 0.3, (sites, len(treatments)))[site, treatment]
        + rng.normal(0, 0.4, len(site))
    )
    columns = {"site": site, "zone": zones[zone], "season": 2020 + season, "treatment": treatments[treatment]}
    archive.import_files(write(pd.DataFrame({**columns, "yield": yields.round(4)})))

    means = archive.recommend(groups_by="zone")["means"].set_index(["domain", "treatment"])

    gains = pd.DataFrame(truth - truth.mean(axis=1, keepdims=True), zones, treatments).stack()
    intervals = means.loc[gains.index]
    # Over 450 intervals, the share has a standard error of about 0.012.
    assert 0.9 < gains.between(intervals["low"], intervals["high"]).mean() < 0.99


def test_with_nothing_to_shrink_the_interval_is_the_textbook_one_with_sites_as_blocks(archive, write, rng):
    sites = 6
    treatments = ["T0", "T1", "T2", "T3", "T4"]
    # The treatments are so far apart, beside their error, that shrinkage is under a thousandth.
    yields = rng.normal(20, 1, (sites, 1)) + 5 * np.arange(len(treatments)) + rng.normal(0, 0.4, (sites, 5))
    table = pd.DataFrame(yields, columns=treatments).rename_axis(index="site", columns="treatment")
    archive.import_files(write(table.stack().reset_index(name="yield")))

    advice = archive.recommend(groups="all", check="T0")["advice"].iloc[0]

    residuals = yields - yields.mean(axis=0) - yields.mean(axis=1, keepdims=True) + yields.mean()
    df = (sites - 1) * (len(treatments) - 1)
    margin = stats.t.ppf(0.975, df) * np.sqrt(2 * (residuals**2).sum() / df / sites)
    assert advice["treatment"] == "T4"
    assert advice["gain"] == pytest.approx((table["T4"] - table["T0"]).mean(), rel=0.01)
    assert advice["high"] - advice["gain"] == pytest.approx(margin, rel=0.01)
    assert advice["gain"] - advice["low"] == pytest.approx(margin, rel=0.01)
