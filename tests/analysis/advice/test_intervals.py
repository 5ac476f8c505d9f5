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
    lasting = rng.normal(0, 0.3, (sites, len(treatments)))
    yields = (
        rng.normal(10, 1, (sites, seasons))[site, season]
        + truth[zone, treatment]
        + rng.normal(0, 0.25, (seasons, len(treatments)))[season, treatment]
        + rng.normal(0, 0.25, (len(zones), seasons, len(treatments)))[zone, season, treatment]
        + lasting[site, treatment]
        + rng.normal(0, 0.4, len(site))
    )
    columns = {"site": site, "zone": zones[zone], "season": 2020 + season, "treatment": treatments[treatment]}
    archive.import_files(write(pd.DataFrame({**columns, "yield": yields.round(4)})))

    means = archive.recommend(groups_by="zone")["means"].set_index(["domain", "treatment"])

    # A domain is its sites, whose own lasting differences count.
    truth = truth + lasting.reshape(-1, len(zones), len(treatments)).mean(axis=0)
    gains = pd.DataFrame(truth - truth.mean(axis=1, keepdims=True), zones, treatments).stack()
    intervals = means.loc[gains.index]
    # Over 450 intervals, the share has a standard error of about 0.012.
    assert 0.9 < gains.between(intervals["low"], intervals["high"]).mean() < 0.99


def test_with_nothing_to_shrink_the_interval_is_near_the_textbook_one_with_sites_as_blocks(archive, write, rng):
    sites = 6
    # A single season adds an assumed variance between seasons, so each site has a season of its own.
    treatments = ["T0", "T1", "T2", "T3", "T4"]
    # The treatments are so far apart, beside their error, that shrinkage is under a thousandth.
    yields = rng.normal(20, 1, (sites, 1)) + 5 * np.arange(len(treatments)) + rng.normal(0, 0.4, (sites, 5))
    table = pd.DataFrame(yields, columns=treatments).rename_axis(index="site", columns="treatment")
    plots = table.stack().reset_index(name="yield")
    archive.import_files(write(plots.assign(season=2000 + plots["site"])))

    advice = archive.recommend(groups="all", check="T0")["advice"].iloc[0]

    residuals = yields - yields.mean(axis=0) - yields.mean(axis=1, keepdims=True) + yields.mean()
    df = (sites - 1) * (len(treatments) - 1)
    margin = stats.t.ppf(0.975, df) * np.sqrt(2 * (residuals**2).sum() / df / sites)
    assert advice["treatment"] == "T4"
    assert advice["gain"] == pytest.approx((table["T4"] - table["T0"]).mean(), rel=0.01)
    # The model also allows for a drift, and for the sites' own lasting differences, so it can be wider.
    assert 0.9 * margin < advice["high"] - advice["gain"] < 2 * margin
    assert advice["gain"] - advice["low"] == pytest.approx(advice["high"] - advice["gain"])


@pytest.mark.parametrize(("seasons", "sites"), [(1, 30), (4, 12), (3, 300)])
def test_the_intervals_of_a_forecast_hold_each_sites_long_run_gain(archive, rng, seasons, sites):
    """Of a site's difference, 30% lasts. The last case has so many trials that sites are pooled."""
    entries = 40
    truth = rng.normal(0, 0.4, entries) + rng.normal(0, np.sqrt(0.3) * 0.5, (sites, entries))
    passing = rng.normal(0, np.sqrt(0.7) * 0.5, (seasons, sites, entries))
    passing += rng.normal(0, np.sqrt(0.3) * 0.5, (seasons, 1, entries))
    season, site, entry, block = np.indices((seasons, sites, entries, 2)).reshape(4, -1)
    error = rng.normal(0, 0.4, len(site)) * rng.lognormal(0, 0.3, (seasons, sites))[season, site]
    yields = rng.normal(8, 1, (seasons, sites))[season, site] + (truth + passing)[season, site, entry] + error
    columns = {"site": site, "season": 2000 + season, "block": block, "treatment": entry, "yield": yields}
    archive.import_files(pd.DataFrame(columns), experiment="e")

    told = archive.forecast()["forecasts"].astype({"site": int, "treatment": int})

    gains = (truth - truth.mean(axis=1, keepdims=True))[told["site"], told["treatment"]]
    assert 0.9 < ((told["low"] < gains) & (gains < told["high"])).mean() < 0.985


def test_two_treatments_in_two_seasons_leave_room_for_doubt_in_how_much_sites_differ(archive, rng):
    season, site, treatment, block = np.indices((2, 15, 2, 3)).reshape(4, -1)
    covered = []
    for number in range(30):
        truth = rng.normal(0, 0.2, (15, 2))
        yields = 5 + (truth + rng.normal(0, 0.25, (2, 15, 2)))[season, site, treatment] + rng.normal(0, 0.4, len(site))
        columns = {"site": site, "season": 2000 + season, "block": block, "treatment": treatment, "yield": yields}
        archive.import_files(pd.DataFrame(columns), experiment=number)
        told = archive.forecast(number, check=0)["forecasts"].query("treatment == '1'")
        gains = (truth[:, 1] - truth[:, 0])[told["site"].astype(int)]
        covered.append(((told["low"] < gains) & (gains < told["high"])).mean())
    assert np.mean(covered) > 0.85
