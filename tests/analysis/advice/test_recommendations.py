"""Advice and budgets, on simulated series whose truth is known."""

import numpy as np
import pandas as pd
import pytest

from recdom_db import RecdomError


def test_each_domain_is_advised_its_true_best_treatment(archive, simulate, write):
    archive.import_files(write(simulate()))
    advice = archive.recommend(check="T5")["advice"]
    assert list(advice["treatment"]) == ["T0", "T1", "T2"]
    np.testing.assert_allclose(advice["gain"], 1.5, atol=0.2)
    assert (advice["share_worse"] == 0).all() and (advice["as_good"] == "").all()
    archive.mark("trials", "T5", check=True)
    pd.testing.assert_frame_equal(archive.recommend()["advice"], advice)
    with pytest.raises(RecdomError, match='no treatment "T9"'):
        archive.recommend(check="T9")


def test_less_is_better(archive, simulate, write):
    plots = simulate()
    archive.import_files(write(plots.assign(**{"yield": 20 - plots["yield"]})))
    advice = archive.recommend(less_is_better=True)["advice"]
    assert list(advice["treatment"]) == ["T0", "T1", "T2"] and (advice["low"] > 0).all()


def test_a_stored_price_that_cannot_count_is_named(archive, simulate):
    archive.import_files(simulate(), experiment="e")
    archive.costs(price=200, cost={f"T{number}": number for number in range(6)})
    said = "The stored price and costs are not counted, because less yield is better."
    assert said in archive.recommend(less_is_better=True).left_out and said not in archive.recommend().left_out


def test_a_benefit_is_no_percent_of_a_mean_that_is_about_zero(archive, simulate):
    plots = simulate()
    archive.import_files(plots.assign(change=plots.pop("yield") - 6), experiment="e")
    said = " ".join(archive.track().sentences)
    assert "more than blanket advice." in said and "of the mean" not in said


def test_with_only_effects_the_advice_is_by_factor(mead):
    factors = mead.recommend("factors", groups="all")["factors"].set_index("factor")
    assert list(factors.index) == ["F1", "F2", "F3", "F4"]
    assert list(factors.loc["F4", ["level", "clear"]]) == ["−", True]


def test_the_budget_follows_from_the_means_and_the_costs(programme):
    programme.costs(price=250, level_cost="variety:Hybrid=60", unit_cost="N=1.2")
    assert "no cost is stored for Local / N 0" in " ".join(programme.recommend().left_out)
    programme.costs(level_cost="variety:Local=10")
    result = programme.recommend()
    budget = result["budget"].merge(result["means"], on=["domain", "treatment"])
    costs = np.where(budget["treatment"].str.startswith("Hybrid"), 60, 10) + 1.2 * budget["treatment"].str.split().str[
        -1
    ].astype(int)
    np.testing.assert_allclose(budget["net_benefit"], 0.9 * 250 * budget["mean"] - costs)
    best = budget.loc[(budget["net_benefit"] - costs).groupby(budget["domain"]).idxmax()]
    assert dict(best[["domain", "treatment"]].to_numpy()) == dict(
        result["economics"][["domain", "treatment"]].to_numpy()
    )


def test_one_late_trial_does_not_decide_what_is_under_test(archive, simulate, write):
    plots = simulate()
    late = (
        plots.query("season == 2020 and site == 'S000' and treatment > 'T2'").assign(season=2030).replace({"T3": "new"})
    )
    archive.import_files(write(pd.concat([plots, late])))
    assert list(archive.recommend()["advice"]["treatment"]) == ["T0", "T1", "T2"]


@pytest.mark.parametrize("fault", ["nothing shared", "no variation"])
def test_no_advice_is_made_up(archive, simulate, write, fault):
    plots = simulate(seasons=1, sites=4)
    own = plots["treatment"].where(plots["treatment"] == "T0", plots["treatment"] + plots["site"])
    archive.import_files(
        write(plots.assign(treatment=own) if fault == "nothing shared" else plots.assign(**{"yield": 0}))
    )
    with pytest.raises(RecdomError, match="too little data for advice"):
        archive.recommend()
    assert archive.track()["verdict"]["verdict"][0] == "untested"
