"""The worth of the stations, on simulated series whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from recdom_db import Archive, RecdomError
from recdom_db.stats.series.network.accuracy import Network, Plan


def test_the_formulas_are_those_of_leaving_a_station_out_and_of_the_textbook():
    rng = np.random.default_rng(1)
    lasting, passing = (np.cov(rng.normal(size=(7, 12))) for _ in range(2))
    network = Network(lasting + 1, passing, rng.random(7), 0.3, np.arange(2, 7))
    plan = Plan(np.arange(4), 2, 1.5)
    without = [network.accuracy(plan._replace(stations=np.delete(plan.stations, at))) for at in range(4)]
    assert_allclose(network.without_each(plan), without)
    with_it = [network.accuracy(plan._replace(stations=np.append(plan.stations, at))) for at in (5, 6)]
    assert_allclose(network.with_each(plan, np.array([5, 6])), with_it)
    plain = Network(4 + np.diag([1.0] * 6 + [0]), 0.5 + 2 * np.eye(7), np.full(7, 3.0), 0, np.array([6]))
    assert plain.accuracy(Plan(np.arange(6), 2, 1.5)) ** 2 == pytest.approx(4 / (4 + 1 / 6 + 0.5 / 2 + (2 + 2) / 12))


def test_the_accuracy_that_is_claimed_is_the_one_that_the_forecast_achieves(tmp_path, series):
    claimed, achieved = [], []
    for seed in range(3):
        plots, truth = series(80, 5, 2, seed, noise=2)
        archive = Archive(tmp_path / f"{seed}.db")
        archive.import_files(plots, experiment="e")
        plans = archive.network()["plans"].set_index(["sites", "seasons", "replicates"])["accuracy"]
        claimed.append([plans[5, 2, 2], plans[5, 2, 1]])
        archive.import_files(plots.query("block == 1"), experiment="part")
        gains = (archive.forecast(name)["forecasts"]["gain"] for name in ("e", "part"))
        achieved.append([np.corrcoef(each, truth.to_numpy().T.ravel())[0, 1] for each in gains])
    assert_allclose(np.mean(claimed, axis=0), np.mean(achieved, axis=0), atol=0.05)


def test_twins_are_found_and_one_of_them_goes_but_not_the_station_that_is_like_no_other(archive, series):
    lasting = np.diag([2.5, 0, 1, 1, 1, 3.5])
    lasting[0, 1] = 2.5
    archive.import_files(series(30, 6, 5, lasting=lasting, new_entries=True)[0], experiment="e")
    result = archive.network()
    assert list(result["pairs"].iloc[0][:2]) == ["S0", "S1"] and "S0 with S1" in " ".join(result.sentences)
    stations = result["stations"].set_index("site")
    assert (
        stations.index[0] == "S5" and stations["goes"][["S0", "S1"]].min() <= 3 < stations["goes"][["S0", "S1"]].max()
    )


def test_stations_that_differ_only_by_chance_are_no_twins(archive, series):
    archive.import_files(series(12, 8, 3)[0], experiment="e")
    assert "No two stations could be shown to duplicate each other." in archive.network().sentences


def test_an_accuracy_that_rests_on_no_differences_says_so(archive, series):
    plots, truth = series(10, 6, 3)
    archive.import_files(plots, experiment="real")
    plots["yield"] -= truth.to_numpy()[plots["entry"].str[1:].astype(int), plots["site"].str[1:].astype(int)] - 50
    archive.import_files(plots, experiment="none")
    assert ["not been shown to differ" in archive.network(name).sentences[0] for name in ("real", "none")] == [
        False,
        True,
    ]


def test_a_noisy_station_goes_first_unless_another_costs_far_more(archive, series):
    archive.import_files(series(30, 5, 4, noise=[1, 1, 4, 1, 1])[0], experiment="e")

    def first_to_go(**options):
        return archive.network(**options)["stations"].query("goes == 1")["site"].item()

    assert first_to_go() == "S2" and first_to_go(trial_cost=100, station_cost={"S4": 100_000}) == "S4"


def test_the_plans_cost_what_was_given_and_the_best_is_within_the_budget(archive, series):
    archive.import_files(series()[0], experiment="e")
    result = archive.network(trial_cost=500, plot_cost=10, budget=9000, test_seasons=2)
    plans = result["plans"]
    assert_allclose(plans["cost"], plans["sites"] * plans["seasons"] * (500 + 10 * 12 * plans["replicates"]))
    for name in ("sites", "seasons", "replicates"):
        others = [each for each in ("sites", "seasons", "replicates") if each != name]
        assert plans.groupby(others)["accuracy"].is_monotonic_increasing.all()
    present, best, cheapest = result["choices"].itertuples()
    affordable = plans.query("seasons == 2 and cost <= 9000 and replicates > 1")
    assert best.cost <= 9000 and best.accuracy >= affordable["accuracy"].max()
    assert cheapest.cost <= present.cost == 2 * 6 * 740 and cheapest.accuracy >= present.accuracy
    with pytest.raises(RecdomError, match="Add --trial-cost"):
        archive.network(budget=9000)


def test_a_kind_of_land_with_no_station_is_thinly_covered(archive, series):
    is_clay = np.arange(10) >= 6
    lasting = 0.3 * np.eye(10)
    lasting[9] += 3 * is_clay
    plots, _ = series(25, 10, 4, lasting=lasting)
    archive.import_files(plots[(plots["season"] < 2023) | (plots["site"] < "S6")], experiment="e")
    soils = pd.DataFrame({"site": [f"S{at}" for at in range(10)], "soil": np.where(is_clay, "clay", "sand")})
    archive.import_files(soils, kind="sites")
    result = archive.network()
    clay, sand = result["coverage"].itertuples()
    assert (clay.kind, clay.stations, clay.thin, sand.thin) == ("clay", 0, True, False)
    assert clay.accuracy < sand.accuracy - 0.15
    assert result["candidates"]["adds"].min() > result["stations"]["adds"].max()
    on_sand = archive.network(sites=pd.DataFrame({"site": ["x", "y"], "soil": "sand"}))
    assert on_sand["choices"]["accuracy"][0] > clay.accuracy + 0.1


def test_new_farms_have_plans_and_no_stations(archive, simulate):
    archive.import_files(simulate(new_farms=True), experiment="e")
    result = archive.network()
    assert result["stations"].empty and result["plans"]["sites"].max() == 36
    # Nothing tells a new farm's domain, so no number of trials foretells it well.
    assert result["plans"]["accuracy"].max() < 0.9
