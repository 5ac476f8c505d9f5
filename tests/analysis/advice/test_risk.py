"""The risk on one farm, the limits on advice, and what is said of money. All data are simulated."""

import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm

from recdom_db import RecdomError

TWO = {"treatment": ["none", "spray"]}
MONEY = {"price": 2, "adjustment": 50, "minimum_return": 100, "cost": {"none": 0, "spray": 200}}
"""The spray breaks even at a gain of 200, and earns the minimum return at 400."""


def by_farm(gains):
    return lambda rows: np.asarray(gains)[rows["farm"]] * (rows["treatment"] == "spray")


def said(result):
    return " ".join(result.sentences)


def test_the_risk_is_that_of_the_farms_true_gains_without_the_plot_error(archive, sow):
    gains = 500 + 300 * norm.ppf((np.random.default_rng(1).permutation(120) + 0.5) / 120)
    found = []
    for seed in range(5):
        plots = sow(TWO, by_farm(gains), farms=15, seasons=8, blocks=3, sd=400, seed=seed)
        archive.import_files(plots, experiment=f"e{seed}")
        found.append(archive.recommend(f"e{seed}", **MONEY)["risk"])
    assert tuple(found[0].loc[0, ["treatment", "reference"]]) == ("spray", "none")
    risk = pd.concat(found).mean(numeric_only=True)
    truth = norm(500, 300)
    assert_allclose([risk["loses"], risk["misses"]], truth.cdf([200, 400]), atol=0.05)
    assert_allclose([risk["low"], risk["high"]], truth.ppf([0.025, 0.975]), atol=140)
    assert_allclose([risk["poor_gain"], risk["poor_profit"], risk["profit"]], [119, -81, 300], atol=60)


def test_a_bad_season_shows_in_the_risk_and_on_page_one(archive, sow, tmp_path):
    poor = np.tile([50, 50, 600, 600, 600], 6)
    plots = sow(TWO, by_farm([*np.full(30, 1800), *poor]), farms=30, seasons=2, blocks=1, sd=10)
    archive.import_files(plots, experiment="e")
    result = archive.recommend(**MONEY)
    assert_allclose(result["season_risk"]["loses"], [0, 0.4])
    assert result["risk"]["loses"][0] > 0.15
    net = plots.pivot(index="site", columns="treatment", values="yield") - [0, 200]
    worst = net.apply(lambda own: own.nsmallest(15).mean())
    assert_allclose(result["risk"].loc[0, ["poor_net_reference", "poor_net"]].astype(float), worst)
    archive.report("e", tmp_path / "review.html", section="findings", **MONEY)
    page = (tmp_path / "review.html").read_text(encoding="utf-8")
    assert "in 2021, when 40% of farms lost money" in page and "plot error cannot be told" in page
    assert "a price of 2 for each unit of yield, with trial yields lowered by 50%, and a minimum return of 100%" in page


def test_two_humps_are_not_smoothed_into_one(archive, sow):
    gains = np.tile([0, 1000, 1000, 1000], 30)
    archive.import_files(sow(TWO, by_farm(gains), farms=20, seasons=6), experiment="e")
    risk = archive.recommend(**MONEY)["risk"].iloc[0]
    assert_allclose([risk["loses"], risk["misses"]], 0.25, atol=0.025)


def test_the_farms_that_gain_nothing_are_not_lost_in_the_plot_error(archive, sow):
    gains = np.tile([0, 1600, 1600], 60)
    archive.import_files(sow(TWO, by_farm(gains), farms=30, seasons=6, blocks=3, sd=400), experiment="e")
    result = archive.recommend(**MONEY)
    assert_allclose(result["risk"]["misses"], 1 / 3, atol=0.05)
    assert_allclose(result["risk"]["gain"], gains.mean(), rtol=0.04)


def test_all_that_is_said_of_a_domain_has_one_baseline(archive, sow, at_cost):
    treatments = pd.DataFrame({"N": [0, 50, 100]}).merge(pd.DataFrame({"variety": ["Local", "Hybrid"]}), how="cross")
    plots = sow(treatments, lambda rows: 10 * rows["N"] + 300 * (rows["variety"] == "Hybrid"), sd=5)
    archive.import_files(plots, experiment="e", factor=["variety", "N"])
    told = said(archive.recommend(level_cost={"variety:Local": 0, "variety:Hybrid": 50}, **at_cost(N=2)))
    assert re.search(r"Hybrid / N 100: 1,(29|30)\d\S* above Local / N 0", told) and "average treatment" not in told


@pytest.fixture
def sowings(archive, sow):
    """Late sowing loses 1,000, and then Short is 400 better than Local."""
    treatments = {"sowing": ["early"] * 2 + ["late"] * 2, "variety": ["Local", "Short"] * 2}
    plots = sow(treatments, lambda rows: (rows["sowing"] == "late") * (400 * (rows["variety"] == "Short") - 1000))
    archive.import_files(plots, experiment="e", factor=["sowing", "variety"])
    return archive


def test_with_a_level_held_gains_are_over_what_can_be_sown_at_it(sowings):
    held = sowings.recommend(hold="sowing=late")
    assert held["advice"]["share_worse"][0] == 0
    assert_allclose([held["advice"]["gain"][0], held["season_risk"]["gain"][0]], 200, atol=20)
    sowings.mark("e", "early / Local", check=True)
    risk = sowings.recommend(hold="sowing=late")["risk"].iloc[0]
    assert (risk["treatment"], risk["reference"]) == ("late / Short", "late / Local")


@pytest.fixture
def three(archive, sow):
    """Bold gains 1,500 on average but fails on a third of farms. Mild always gains 500."""

    def response(rows):
        bold = np.where(rows["farm"] % 3, 2250, 0)
        return np.select([rows["treatment"] == "bold", rows["treatment"] == "mild"], [bold, 500], 0)

    archive.import_files(sow({"treatment": ["none", "mild", "bold"]}, response, seasons=4), experiment="e")
    archive.costs(price=1, adjustment=0, minimum_return=0, cost={"none": 0, "mild": 100, "bold": 300})
    return archive


def test_a_limit_on_risk_or_on_cost_gives_the_best_within_it(three):
    assert (
        three.recommend()["advice"]["treatment"][0] == three.recommend(max_risk=45)["advice"]["treatment"][0] == "bold"
    )
    safe = three.recommend(max_risk=15)
    assert safe["advice"]["treatment"][0] == safe["economics"]["treatment"][0] == "mild"
    assert safe["risk"]["loses"][0] <= 0.15 and "bold would do better on average, but has a chance of 3" in said(safe)
    cheap = three.recommend(max_cost=100)
    assert cheap["advice"]["treatment"][0] == "mild" and "bold would pay better, but costs too much" in said(cheap)
    assert set(three.forecast(max_cost=100)["choices"]["treatment"]) == {"mild"}
    assert three.recommend(max_cost=99)["advice"]["treatment"][0] == "none"
    with pytest.raises(RecdomError, match="costs less than 50"):
        three.recommend(max_cost=10, cost="none=50")


@pytest.mark.parametrize(
    ("cost", "words"),
    [(1700, "the extra yield does not repay its extra cost"), (900, "returns only 2")],
)
def test_what_is_said_of_the_highest_yield_is_true(three, cost, words):
    """Bold gives 1,000 more than mild: for 1,600 more that is a loss, and for 800 a return of about 25%."""
    result = three.recommend(cost={"bold": cost}, minimum_return=100)
    assert result["advice"]["treatment"][0] == "mild" and words in said(result)


def test_a_cheaper_treatment_is_said_to_be_cheaper(three):
    result = three.recommend(check="bold", cost={"bold": 1500})
    assert "It costs 1,400 less than bold" in said(result) and np.isnan(result["risk"]["misses"][0])


def test_advice_to_change_nothing_claims_no_gain_and_gives_the_next_best(three, tmp_path):
    dear = {"check": "none", "cost": {"mild": 600, "bold": 3000}}
    risk = three.recommend(**dear)["risk"].iloc[0]
    assert (risk["treatment"], risk["advised"]) == ("mild", False) and risk["loses"] > 0.6
    three.report("e", tmp_path / "review.html", section="findings", **dear)
    page = (tmp_path / "review.html").read_text(encoding="utf-8")
    assert "Keep none everywhere" in page and "clear" not in page.split("How sure is this?")[1]


def test_every_result_that_counts_money_states_its_terms(three):
    farms = pd.DataFrame({"site": ["new"]})
    for result in (three.recommend(), three.forecast(), three.track(), three.assign(sites=farms)):
        assert "at a price of 1 for each unit of yield, with trial yields lowered by 0%" in said(result)
    for name in ("economics", "budget", "risk", "season_risk"):
        assert three.recommend().table(name).caption.endswith("price 1, yields less 0%, minimum return 0%")


def test_a_limit_on_risk_makes_no_split_of_sites_that_hardly_differ(archive, sow):
    """Each of two dressings is a hair better on half of the farms, and one half has a failure in four."""

    def response(rows):
        is_odd = rows["farm"] % 2
        fails = is_odd & ((rows["farm"] // 2 + rows["season"]) % 4 == 0)
        hair = 20 * (is_odd == (rows["treatment"] == "second"))
        return (rows["treatment"] != "none") * (1000 * ~fails.astype(bool) + hair)

    plots = sow({"treatment": ["none", "first", "second"]}, response, farms=16, seasons=4, sd=2, recur=True)
    archive.import_files(plots, experiment="e")
    archive.costs(price=1, adjustment=0, minimum_return=0, cost={"none": 0, "first": 300, "second": 300})
    assert 0 < archive.track()["verdict"]["percent"][0] < 0.5
    assert list(archive.recommend(max_risk=10)["advice"]["domain"]) == ["all"]
