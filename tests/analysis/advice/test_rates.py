"""Response curves and the economic optimum, against R's nls and simulations with known truth."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from recdom_db import Archive, RecdomError

FILES = Path(__file__).parent / "files"
RATES = {"N": [0, 40, 80, 120, 160, 200]}


def diminishing(rows, top=3000, scale=50):
    """At 8 of grain a unit, the best rate is scale × ln(top / (8 × scale))."""
    return top * (1 - np.exp(-rows["N"] / scale))


def rate_of(treatment):
    return float(re.search(r"N ([\d.]+)", treatment)[1])


@pytest.mark.parametrize("family", ["plateau", "quadratic_plateau", "mitscherlich", "quadratic"])
def test_the_curve_and_its_optimum_are_those_of_nls_given_the_right_family(archive, at_cost, family):
    plots, fit = (pd.read_csv(FILES / f"curve-{name}.csv").query(f"family == {family!r}") for name in ("plots", "fits"))
    archive.import_files(plots.drop(columns="family"), experiment="e", factor="N")
    result = archive.recommend(**at_cost(N=8))
    best = result["optimum"].iloc[0]
    assert_allclose(best["rate"], fit["optimum"].iloc[0], rtol=0.03)
    assert best["low"] <= fit["optimum"].iloc[0] <= best["high"] < best["low"] + 20
    curve = result["curves"]["mean"].to_numpy()
    assert_allclose(curve - curve[0], fit["gain"], atol=25)


def test_the_rates_that_earn_nearly_as_much_and_the_optimum_at_other_prices(archive, sow, at_cost):
    archive.import_files(sow(RATES, diminishing, sd=10), experiment="e", factor="N")
    result = archive.recommend(price=2, adjustment=20, minimum_return=60, unit_cost={"N": 8})
    grid = pd.DataFrame({"N": np.arange(0, 200, 0.1)})
    net = diminishing(grid) - 8 * grid["N"]
    near = grid["N"][net > net.max() - 0.01 * (4000 + diminishing(grid)[net.argmax()])]
    assert_allclose(result["optimum"].loc[0, ["near_low", "near_high"]].astype(float), [near.min(), near.max()], atol=3)
    ratios = result["ratios"]
    assert_allclose(ratios["price_ratio"], [2, 3, 4, 6, 8, 12])
    assert_allclose(ratios["rate"], 50 * np.log(60 / (2 * ratios["price_ratio"])), atol=3)
    unpriced = archive.recommend()["ratios"].query("rate < 200")
    assert_allclose(unpriced["rate"], 50 * np.log(60 / unpriced["price_ratio"]), atol=5)


def test_the_interval_of_the_optimum_holds_the_truth_and_is_no_wider_than_the_data_make_it(tmp_path, sow, at_cost):
    found = []
    for seed in range(12):
        archive = Archive(tmp_path / f"{seed}.db")
        archive.import_files(sow(RATES, diminishing, farms=6, seasons=2, sd=300, seed=seed), experiment="e", factor="N")
        found.append(archive.recommend(groups="all", **at_cost(N=8))["optimum"])
    found = pd.concat(found)
    truth = 50 * np.log(7.5)
    assert ((found["low"] <= truth) & (truth <= found["high"])).sum() >= 11
    assert 15 < (found["high"] - found["low"]).mean() < 70
    assert abs(found["rate"].mean() - truth) < 8


@pytest.mark.parametrize("with_control", [True, False])
def test_trials_that_each_have_their_own_rates_share_one_curve(archive, sow, at_cost, with_control):
    def own_rates(farm):
        return {"N": np.array([0 if with_control else 5 + farm / 4, 31 + farm, 72 + farm, 125 + farm, 190 + farm])}

    archive.import_files(sow(own_rates, diminishing, farms=40, sd=60), experiment="e", factor="N")
    result = archive.recommend(**at_cost(N=8))
    assert len(result["advice"]) == 1 and abs(rate_of(result["advice"]["treatment"][0]) - 101) < 25
    assert_allclose(result["optimum"]["rate"], 50 * np.log(7.5), rtol=0.06)
    means = result["means"].assign(N=lambda rows: rows["treatment"].map(rate_of))
    assert len(means) > 150 and (means["gain"] - diminishing(means)).std() < 25
    assert "rare treatment" not in set(archive.check()["findings"]["kind"])
    assert result["newcomers"].empty and "Counted in the curves" in " ".join(result.left_out)


def test_farms_that_respond_little_do_not_get_the_others_gain_from_rates_they_never_had(archive, sow, at_cost):
    def response(rows):
        return diminishing(rows, np.where(rows["farm"] % 2, 3000, 1000))

    plots = sow(lambda farm: {"N": RATES["N"][: 6 if farm % 2 else 4]}, response, 20, 3, sd=150, recur=True)
    archive.import_files(plots, experiment="e", factor="N")
    gains = archive.forecast()["forecasts"].set_index(["site", "treatment"])["gain"]
    assert_allclose(gains["F0", "N 200"] - gains["F0", "N 120"], 72, atol=60)
    assert_allclose(archive.recommend(groups="all", **at_cost(N=8))["optimum"]["rate"], 50 * np.log(5), rtol=0.1)


def test_farmers_own_rates_against_none_make_no_curve(archive, sow, at_cost):
    """Those who respond more use more, so the gains rise with the rate though no farm gains from more than 40."""
    plots = sow(lambda farm: {"N": [0, 40 + 5 * farm]}, lambda rows: (rows["N"] > 0) * (1000 + 100 * rows["farm"]), 30)
    archive.import_files(plots, experiment="e", factor="N")
    result = archive.recommend(groups="all", **at_cost(N=8))
    assert result["optimum"].empty and "its own rate of N" in " ".join(result.left_out)
    assert rate_of(result["advice"]["treatment"][0]) in (110, 115) and result["advice"]["trials"][0] == 30


@pytest.mark.parametrize("sd", [0, 1])
def test_data_with_little_or_no_error(archive, sow, at_cost, sd):
    archive.import_files(sow(RATES, diminishing, sd=sd), experiment="e", factor="N")
    assert_allclose(archive.recommend(**at_cost(N=8))["optimum"]["rate"], 50 * np.log(7.5), rtol=0.02)


def test_a_held_rate_is_judged_against_none_and_a_capped_one_is_not_called_the_best(archive, sow, at_cost):
    archive.import_files(sow(RATES, diminishing), experiment="e", factor="N")
    assert_allclose(archive.recommend(hold="N=40", **at_cost(N=8))["risk"]["profit"], 1652 - 320, atol=20)
    capped = " ".join(archive.recommend(max_cost=480, **at_cost(N=8)).sentences)
    assert "the best that the curve offers is N 60" in capped and "best rate of N" not in capped


def test_two_sets_of_rates_make_one_domain(archive):
    archive.import_files(FILES / "two-rate-sets.csv", factor="N")
    assert list(archive.recommend()["advice"]["domain"]) == ["all"]


def test_each_soil_has_its_own_plateau_and_the_blanket_is_not_their_mean(archive, sow, at_cost):
    def two_soils(rows):
        return 20 * np.minimum(rows["N"], np.where(rows["farm"] % 2, 60, 140))

    archive.import_files(sow(RATES, two_soils, seasons=3, recur=True), experiment="e", factor="N")
    result = archive.recommend(**at_cost(N=8))
    domain_of = result["membership"].set_index("site")["domain"]
    optimum = result["optimum"].set_index("domain")["rate"]
    assert_allclose(optimum[[domain_of["F1"], domain_of["F0"], "all"]], [60, 140, 140], atol=6)


def test_each_variety_has_its_own_curve_and_the_optimum_is_of_the_one_advised(archive, sow, at_cost):
    def response(rows):
        return np.where(rows["variety"] == "Hybrid", 25 * np.minimum(rows["N"], 150), 25 * np.minimum(rows["N"], 55))

    treatments = pd.DataFrame(RATES).merge(pd.DataFrame({"variety": ["Local", "Hybrid"]}), how="cross")
    archive.import_files(sow(treatments, response), experiment="e", factor=["variety", "N"])
    prices = at_cost(N=8)
    result = archive.recommend(**prices)
    assert result["advice"]["treatment"][0] == "Hybrid / N 160"
    assert list(result["optimum"]["at"]) == ["Hybrid"]
    assert_allclose(result["levels"].set_index("at").loc[["Hybrid", "Local"], "rate"], [150, 55], atol=6)
    held = archive.recommend(hold={"variety": "Local"}, **prices)
    assert held["advice"]["treatment"][0] == "Local / N 80" and list(held["levels"]["at"]) == ["Local"]
    assert_allclose(held["advice"]["gain"], 25 * 55, atol=30)
    assert set(archive.forecast(hold="variety=Local", **prices)["choices"]["treatment"]) == {"Local / N 80"}
    with pytest.raises(RecdomError, match='no level "Late"'):
        archive.recommend(hold="variety=Late")


def test_two_nutrients_that_need_each_other_have_a_joint_optimum(archive, sow, at_cost):
    def response(rows):
        return 4000 * (1 - 0.6 * np.exp(-rows["N"] / 60)) * (1 - 0.4 * np.exp(-rows["P"] / 15))

    treatments = pd.DataFrame({"N": [0, 50, 100, 150, 200]}).merge(pd.DataFrame({"P": [0, 15, 30, 60]}), how="cross")
    archive.import_files(sow(treatments, response), experiment="e", factor=["N", "P"])
    grid = pd.DataFrame({"N": range(201)}).merge(pd.DataFrame({"P": np.arange(0, 60, 0.5)}), how="cross")
    truth = grid.loc[(response(grid) - 8 * grid["N"] - 20 * grid["P"]).idxmax()]
    optimum = archive.recommend(**at_cost(N=8, P=20))["optimum"]
    assert_allclose(optimum["rate"], truth[optimum["factor"]], rtol=0.12)
    assert list(archive.recommend(hold="P=0", **at_cost(N=8, P=20))["optimum"]["at"]) == ["P 0"]


def test_the_control_keeps_its_whole_loss_in_noisy_trials(archive, sow):
    plots = sow(RATES, lambda rows: 1500.0 * (rows["N"] > 0), farms=30, blocks=1, sd=500)
    archive.import_files(plots, experiment="e", factor="N")
    means = plots.groupby("N")["yield"].mean()
    gains = archive.recommend(groups="all")["means"].set_index("treatment")["gain"]
    assert gains["N 0"] == 0
    assert_allclose(gains.drop("N 0").mean(), means.drop(0).mean() - means[0], rtol=0.03)


def test_a_domain_is_never_advised_beyond_the_rates_that_it_had(archive, sow, at_cost):
    plots = sow(lambda farm: {"N": [0, 40, 80] if farm < 6 else [0, 40, 80, 160]}, lambda rows: 20 * rows["N"])
    archive.import_files(plots, experiment="e", factor="N")
    result = archive.recommend(groups={"low": [f"F{farm}" for farm in range(6)]}, **at_cost(N=8))
    assert list(result["advice"]["treatment"]) == ["N 80", "N 160"]
    assert list(result["optimum"]["rate"]) == [80, 160]
    assert "N 160 might do better, but is beyond the rates that were sown there" in " ".join(result.sentences)


def test_a_cost_of_applying_any_at_all_can_make_none_the_best_rate(archive, sow):
    archive.import_files(sow(RATES, lambda rows: diminishing(rows, 600, 15)), experiment="e", factor="N")
    costs = {f"N {rate}": 400 * (rate > 0) + 8 * rate for rate in RATES["N"]}
    result = archive.recommend(price=1, adjustment=0, minimum_return=0, cost=costs)
    assert result["advice"]["treatment"][0] == "N 0" and result["optimum"]["rate"][0] == 0


@pytest.mark.parametrize("seed", range(8))
def test_the_advice_the_budget_and_the_optimum_agree(archive, sow, at_cost, seed):
    rng = np.random.default_rng(seed)
    rates = {"N": [0, *np.sort(rng.choice(np.arange(20, 260, 10), rng.integers(2, 6), replace=False))]}
    tops = rng.uniform(0, 4000, 2)
    plots = sow(rates, lambda rows: diminishing(rows, tops[rows["farm"] % 2]), 8, 2, sd=300, recur=True, seed=seed)
    archive.import_files(plots, experiment="e", factor="N")
    charge = rng.uniform(2, 14)
    result = archive.recommend(**at_cost(N=charge))
    best = result["advice"].merge(result["economics"], on=["domain", "treatment"]).merge(result["optimum"], on="domain")
    assert len(best) == len(result["advice"])
    assert (best["net_benefit_y"] >= best["net_benefit_x"] - 1e-6).all()
    for advised, optimum in zip(best["treatment"].map(rate_of), best["rate"], strict=True):
        assert not any(min(advised, optimum) < rate < max(advised, optimum) for rate in rates["N"])


def test_what_is_no_rate_gets_no_curve_and_is_named(archive, sow):
    together = {"N": [0, 50, 100, 150], "P": [0, 20, 40, 60]}
    archive.import_files(sow(together, diminishing), experiment="blend", factor=["N", "P"])
    blend = archive.recommend("blend")
    assert "curves" not in blend and "no curve for N and P" in " ".join(blend.left_out)
    codes = sow({"hybrid": [3394, 3751, 8501, 9000]}, lambda rows: 300.0 * (rows["hybrid"] == 3751))
    archive.import_files(codes, experiment="codes", factor="hybrid")
    assert "curves" not in archive.recommend("codes")


def test_a_treatment_with_anothers_rates_keeps_its_own_gain(archive, sow):
    treatments = {"treatment": ["N0", "N50", "N100", "N150", "N100 + manure"], "N": [0, 50, 100, 150, 100]}
    plots = sow(treatments, lambda rows: diminishing(rows) + 700 * rows["treatment"].str.contains("manure"))
    archive.import_files(plots, experiment="e", factor="N")
    result = archive.recommend()
    gains = result["means"].set_index("treatment")["gain"]
    assert_allclose(gains["N100 + manure"] - gains["N100"], 700, atol=30)
    assert "same rates: N100 + manure" in " ".join(result.left_out)
    with pytest.raises(RecdomError, match=r"none for N100 \+ manure"):
        archive.recommend(price=1, unit_cost="N=1")


@pytest.mark.parametrize(
    ("kind", "label"), [("curves", "earns nearly as much"), ("benefit", "N 80"), ("risk", "breaks even")]
)
def test_the_figures_show_their_data_and_state_the_prices(archive, sow, at_cost, tmp_path, kind, label):
    archive.import_files(sow(RATES, diminishing), experiment="e", factor="N")
    figure = archive.figure(output=tmp_path / "figure.svg", kind=kind, **at_cost(N=8))
    assert f">{label}<" in (tmp_path / "figure.svg").read_text(encoding="utf-8")
    assert "price 1, yields less 0%, minimum return 0%" in " ".join(figure.result.sentences)


@pytest.mark.parametrize(("kind", "cure"), [("curves", "--factor"), ("benefit", "recdom costs")])
def test_a_figure_that_the_data_cannot_give_says_what_would(mead, kind, cure):
    with pytest.raises(RecdomError, match=cure):
        mead.figure("ipiales", None, kind=kind)


def test_on_very_many_farms_each_still_gets_its_own_curve(archive, sow, at_cost):
    plots = sow(RATES, lambda rows: diminishing(rows, 1000 + 3 * rows["farm"]), farms=900, blocks=1, sd=100)
    archive.import_files(plots.assign(**{"site: need": plots["site"].str[1:]}), experiment="e", factor="N")
    farms = pd.DataFrame({"site": [f"new {need}" for need in range(100, 800)], "need": range(100, 800)})
    gains = archive.forecast(sites=farms)["forecasts"].query("treatment == 'N 120'")["gain"]
    assert_allclose(gains, diminishing({"N": 120}, 1000 + 3 * farms["need"]), rtol=0.15)
    optimum = archive.recommend(groups="all", **at_cost(N=8))["optimum"]
    assert_allclose(optimum["rate"], 50 * np.log(2350 / 400), rtol=0.04)


def test_seasons_that_disagree_widen_the_interval_however_precise_each_is(archive, sow, at_cost):
    """By themselves, the three seasons have optima of 46, 81 and 110."""
    plots = sow(RATES, lambda rows: diminishing(rows, rows["season"].map({2020: 1000, 2021: 2000, 2022: 3600})), 10, 3)
    archive.import_files(plots, experiment="e", factor="N")
    best = archive.recommend(groups="all", **at_cost(N=8))["optimum"].iloc[0]
    assert best["low"] < 65 < best["rate"] < 98 < best["high"]
