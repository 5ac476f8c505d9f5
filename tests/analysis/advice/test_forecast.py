"""`forecast`, and what drives the response, on simulated series whose truth is known."""

import numpy as np
import pandas as pd
import pytest

from recdom_db import RecdomError


def limed_farms(seed=2, farms=90):
    """Lime gains 1 at pH 4, and nothing from pH 6 on. Altitude does nothing."""
    rng = np.random.default_rng(seed)
    site, limed = np.indices((farms, 2)).reshape(2, -1)
    ph = rng.uniform(4, 7, farms).round(1)
    yields = rng.normal(3, 0.3, farms)[site] + limed * np.maximum(3 - ph / 2, 0)[site] + rng.normal(0, 0.12, len(site))
    columns = {"site": site, "season": 2020 + site % 3, "treatment": np.where(limed, "lime", "none"), "yield": yields}
    return pd.DataFrame(columns).assign(**{"site: pH": ph[site], "site: altitude": rng.integers(0, 2000, farms)[site]})


@pytest.fixture
def limed(archive):
    archive.import_files(limed_farms(), experiment="e")
    return archive


def test_a_new_farm_is_forecast_from_its_attributes(limed):
    farms = pd.DataFrame({"site": ["acid", "sweet", "unknown"], "pH": [4.3, 6.7, None]})
    result = limed.forecast(sites=farms, check="none")
    lime = result["forecasts"].query("treatment == 'lime'").set_index("site")
    np.testing.assert_allclose(lime["gain"], [0.85, 0, 1 / 3], atol=0.12)
    assert (lime["high"] - lime["low"]).idxmax() == "unknown"
    assert "unknown gets the forecast for an average site" in " ".join(result.sentences)


def test_costs_divide_the_farms_where_the_gain_pays_and_the_key_gives_the_cut(limed):
    assert len(limed.recommend(check="none")["advice"]) == 1
    # Lime pays where it gains 0.5, which is below pH 5.
    limed.costs(price=100, adjustment=0, minimum_return=0, cost={"lime": 50, "none": 0})

    result = limed.recommend(check="none")

    advice = result["advice"].set_index("treatment")
    assert advice.loc["lime", "gain"] == pytest.approx(0.75, abs=0.1)
    assert advice.loc["none", "gain"] == 0
    rule = result["key"].set_index("domain").loc[advice.loc["lime", "domain"], "if"]
    assert float(rule.removeprefix("pH under ")) == pytest.approx(5, abs=0.25)
    assert dict(result["economics"][["domain", "treatment"]].to_numpy())[advice.loc["lime", "domain"]] == "lime"


def test_only_the_attribute_that_matters_is_a_driver_whatever_the_verdict(limed):
    drivers = limed.recommend(check="none")["drivers"]
    assert set(drivers["attribute"]) == {"pH"}
    np.testing.assert_allclose(drivers["gain"], [0.75, 0.25, 0], atol=0.12)


def test_a_plain_list_of_sites_can_be_known_or_new(archive, simulate, write):
    archive.import_files(simulate().replace({"site": {"S001": "Hill Farm, North"}}), experiment="e")
    listed = archive.forecast(sites=write("site\nHill Farm, North\nNew Farm\n", "sites.csv"))["choices"]
    every = archive.forecast()["choices"].set_index("site")
    assert list(listed["site"]) == ["Hill Farm, North", "New Farm"]
    assert list(listed["trials"]) == [4, 0]
    assert listed["gain"][0] == pytest.approx(every["gain"]["Hill Farm, North"])


def test_a_new_farm_is_forecast_by_the_attribute_that_divides_the_lasting_kinds(archive, simulate):
    plots = simulate(domains=2, sites=30, seasons=3)
    number = plots["site"].str[1:].astype(int)
    archive.import_files(plots.assign(altitude=500 + 1000 * (number % 2) + 20 * number), experiment="e")
    farms = pd.DataFrame({"site": ["low", "high", "S001"], "altitude": [700, 1900, None]})

    choices = archive.forecast(sites=farms, check="T5")["choices"]

    assert (
        list(choices["treatment"])
        == ["T0", "T1", "T1"]
        == list(archive.assign(sites=farms)["assignments"]["treatment"])
    )
    np.testing.assert_allclose(choices["gain"], 1.5, atol=0.4)


def test_a_season_as_a_group_has_its_own_gain(archive, simulate):
    plots = simulate(domains=1, seasons=2)
    plots.loc[(plots["season"] == 2021) & (plots["treatment"] == "T0"), "yield"] += 3
    archive.import_files(plots, experiment="e")
    advice = archive.recommend(groups_by="season", check="T5")["advice"]
    np.testing.assert_allclose(advice["gain"], [1.5, 4.5], atol=0.2)


def test_the_benefit_of_groups_counts_the_sites_that_are_in_none(archive, simulate):
    archive.import_files(simulate(domains=2, sites=15), experiment="e")
    # The blanket suits the eight even sites. One odd site of the fifteen gains 1.5.
    assert archive.track(groups="S001; S000")["verdict"]["benefit"].item() == pytest.approx(0.1, abs=0.03)


def test_a_retired_treatment_that_would_win_is_named(archive, simulate):
    plots = simulate(domains=1)
    archive.import_files(plots[(plots["season"] < 2023) | (plots["treatment"] != "T0")], experiment="e")
    assert "expected to beat the advice: T0." in " ".join(archive.recommend().sentences)


def test_a_last_farm_with_no_attributes_is_no_footnote(limed, write):
    result = limed.forecast(
        sites=write("site,pH,altitude\nacid,4.3,900\nlast,,\nSource: the 2020 survey,,\n", "farms.csv")
    )
    assert list(result["choices"]["site"]) == ["acid", "last"]
    assert "Source: the 2020 survey" in " ".join(result.left_out)


def test_an_attribute_that_only_shifts_with_the_season_is_no_driver(archive):
    plots = limed_farms().drop(columns="site: pH")
    late = plots["season"] - 2020
    plots["yield"] += 2 * late * (plots["treatment"] == "lime")
    archive.import_files(plots.assign(**{"site: altitude": plots["site: altitude"] + 1500 * late}), experiment="e")
    assert archive.recommend(check="none")["drivers"].empty


def test_a_control_among_many_practices_is_not_shrunk_toward_them(archive):
    rng = np.random.default_rng(1)
    site, practice, block = np.indices((5, 8, 2)).reshape(3, -1)
    plots = pd.DataFrame({"site": site, "block": block, "treatment": practice})
    plots["yield"] = 3 + 2 * (practice > 0) + rng.normal(0, 0.7, len(site))
    archive.import_files(plots, experiment="e")
    means = archive.recommend(check="0", groups="all")["means"]
    assert means["gain"].mean() == pytest.approx(means["observed"].mean(), abs=0.08)


def test_one_station_can_be_a_domain(archive, simulate):
    plots = simulate(domains=1, sites=8, seasons=5)
    plots.loc[(plots["site"] == "S003") & (plots["treatment"] == "T4"), "yield"] += 2.5
    archive.import_files(plots, experiment="e")

    result = archive.recommend()

    assert result["advice"][["treatment", "sites"]].to_numpy().tolist() == [["T0", 7], ["T4", 1]]
    assert result["membership"].query("domain == 'B'")["site"].item() == "S003"


def test_good_sites_that_only_magnify_the_differences_are_one_domain(archive):
    rng = np.random.default_rng(1)
    season, site, entry, block = np.indices((4, 20, 8, 2)).reshape(4, -1)
    level = 4 * rng.lognormal(0, 0.5, 20)
    merit = np.linspace(0.7, 1.3, 8)
    yields = level[site] * merit[entry] * rng.lognormal(0, 0.06, len(site))
    columns = {"site": site, "season": 2000 + season, "block": block, "treatment": entry, "yield": yields}
    archive.import_files(pd.DataFrame(columns), experiment="e")

    choices = archive.forecast(check="0")["choices"]

    np.testing.assert_allclose(choices["gain"], 0.6 * level[choices["site"].astype(int)], rtol=0.12)
    assert archive.track()["verdict"]["verdict"].item() == "one domain"


def test_the_forecast_does_not_depend_on_the_unit_or_the_order_of_the_rows(archive, simulate):
    plots = simulate(seasons=3, sites=9)
    archive.import_files(plots, experiment="tonnes")
    archive.import_files(
        plots.assign(**{"yield": 1000 * plots["yield"]}).sample(frac=1, random_state=1), experiment="kg"
    )
    tonnes, kg = (archive.forecast(name)["forecasts"].set_index(["site", "treatment"]) for name in ("tonnes", "kg"))
    pd.testing.assert_frame_equal(1000 * tonnes, kg, atol=1)


def test_the_users_groups_and_the_seasons_get_their_means_whatever_the_verdict(archive, simulate):
    plots = simulate(domains=1)
    archive.import_files(plots, experiment="e")

    result = archive.recommend(groups="S000,S001,S002; S003,S004")

    assert "has not been shown to pay" in " ".join(result.sentences)
    assert list(result["advice"]["domain"]) == ["A", "B", "all"] == list(result["means"]["domain"].unique())
    assert list(result["membership"]["domain"].value_counts()[["A", "B", "all"]]) == [3, 2, 13]
    seasons = result["seasons"].astype({"season": int}).set_index(["season", "treatment"])
    np.testing.assert_allclose(seasons["mean"], plots.groupby(["season", "treatment"])["yield"].mean())
    assert list(archive.recommend(groups_by="season")["advice"]["domain"]) == ["2020", "2021", "2022", "2023"]


def test_the_interaction_divides_as_it_was_made(archive):
    rng = np.random.default_rng(1)
    season, site, entry, block = np.indices((6, 15, 30, 2)).reshape(4, -1)
    yields = rng.normal(0, 0.6, (15, 30))[site, entry] + rng.normal(0, 0.4, (6, 15, 30))[season, site, entry]
    yields += 20 + rng.normal(0, 0.3, (6, 30))[season, entry] + rng.normal(0, 0.5, len(site))
    columns = {"site": site, "season": 2000 + season, "block": block, "treatment": entry, "yield": yields}
    archive.import_files(pd.DataFrame(columns), experiment="e")

    variances = archive.track()["interaction"]["variance"]

    np.testing.assert_allclose(variances, [0.36, 0.16, 0.09, 0.125], rtol=0.25)


def test_one_trial_is_too_little(archive, simulate):
    archive.import_files(simulate(seasons=1, sites=1), experiment="e")
    with pytest.raises(RecdomError, match="too little data for advice"):
        archive.forecast()


def stations(rng, odd):
    """Twelve stations with small differences of their own. The first has `odd` more, for each of 20 entries."""
    season, site, entry = np.indices((3, 12, 20)).reshape(3, -1)
    truth = rng.normal(0, 0.1, (12, 20)) + np.outer(np.arange(12) == 0, odd)
    yields = 20 + truth[site, entry] + rng.normal(0, 0.5, len(site))
    return pd.DataFrame({"site": site, "season": 2000 + season, "treatment": entry, "yield": yields})


def test_an_unusual_station_is_believed_more_than_the_rest(archive):
    rng = np.random.default_rng(1)
    plots = stations(rng, odd=rng.normal(0, 0.7, 20))
    archive.import_files(plots, experiment="e")

    told = archive.forecast()["forecasts"].astype({"site": int, "treatment": int})

    tables = (
        told.pivot(index="site", columns="treatment", values="gain"),
        plots.pivot_table("yield", "site", "treatment"),
    )
    forecast, seen = (each.sub(each.mean(axis=1), axis=0).pipe(lambda rows: rows - rows.mean()) for each in tables)
    trust = (forecast * seen).sum(axis=1) / (seen**2).sum(axis=1)
    assert trust[0] > trust[1:].mean() + 0.3


def test_one_wild_value_counts_for_little(archive):
    plots = stations(np.random.default_rng(1), odd=np.zeros(20))
    plots["yield"] += 0.2 * plots["treatment"]
    archive.import_files(plots, experiment="sound")
    plots.loc[(plots["site"] == 5) & (plots["season"] == 2001) & (plots["treatment"] == 7), "yield"] += 8
    archive.import_files(plots, experiment="wild")

    sound, wild = (archive.recommend(name, groups="all")["means"].set_index("treatment") for name in ("sound", "wild"))

    shift = wild.loc["7", ["gain", "observed"]] - sound.loc["7", ["gain", "observed"]]
    assert shift["observed"] == pytest.approx(8 / 36 * 19 / 20)
    assert shift["gain"] < 0.5 * shift["observed"]
