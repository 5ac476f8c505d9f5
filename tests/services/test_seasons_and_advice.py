"""Tracking, saved analyses, advice and placing farms, on simulated series whose truth is known."""

import numpy as np
import pandas as pd
import pytest

from recdom_db import RecdomError


def verdict(result):
    return result["verdict"].iloc[0]


def test_lasting_domains_are_split_and_keep_their_names(either, simulate, write):
    either.import_files(write(simulate()))
    result = either.track()
    assert verdict(result)["verdict"] == "split" and verdict(result)["high"] < 0.5
    # Advice by domain gains 1.5 on the two thirds of sites that the blanket advice does not suit.
    assert verdict(result)["gain"] == pytest.approx(1.0, abs=0.15)
    lasting = result["membership"].set_index("site")["domain"]
    assert (result["history"]["domain"] == result["history"]["site"].map(lasting)).all()
    assert set(result["together"]["share"]) == {0, 1}


def test_domains_drawn_afresh_each_season_are_one_domain_with_the_blanket_advice(archive, simulate, write):
    archive.import_files(write(simulate(lasting=False)))
    result, advice = archive.track(), archive.recommend()["advice"]
    assert verdict(result)["verdict"] == "one domain"
    assert set(result["membership"]["domain"]) == {"all"} == set(advice["domain"])
    assert result["lineages"]["lineage"].nunique() == 3


def test_one_season_is_untested_and_keeps_its_own_domains(archive, simulate, write):
    archive.import_files(write(simulate(seasons=1)))
    result = archive.track()
    assert (verdict(result)["verdict"], result["membership"]["domain"].nunique()) == ("untested", 3)


def test_your_own_groups_get_the_same_verdict(archive, simulate, write):
    plots = simulate()
    number = plots["site"].str[1:].astype(int)
    archive.import_files(
        write(plots.assign(true=(number % 3).map("z{}".format), useless=(number // 9).map("z{}".format)))
    )
    assert verdict(archive.track(groups_by="true"))["verdict"] == "split"
    assert verdict(archive.track(groups_by="useless"))["verdict"] == "one domain"


@pytest.mark.parametrize(
    ("blocks", "described", "expected"),
    [
        (2, False, ["split", "half of their plots"]),
        (1, True, ["split", "their attributes"]),
        (1, False, ["untested", None]),
    ],
)
def test_farms_that_never_recur(archive, simulate, write, blocks, described, expected):
    plots = simulate(blocks=blocks, new_farms=True)
    archive.import_files(write(plots.assign(rain=plots["site"].str[1:].astype(int) % 3 * 300) if described else plots))
    result = archive.track()
    assert list(verdict(result)[["verdict", "placed_by"]]) == expected
    assert result["membership"]["domain"].value_counts().head(3).sum() >= 68


def test_a_whole_season_that_shifts_can_be_taken_out(archive, simulate, write):
    plots = simulate(seasons=2, new_farms=True)
    plots["yield"] += 3 * ((plots["season"] == 2021) & (plots["treatment"] == "T5"))
    archive.import_files(write(plots))
    assert [archive.track(centre_seasons=centre)["lineages"]["lineage"].nunique() for centre in (False, True)] == [6, 3]


def test_seasons_that_share_too_few_treatments_have_no_distance(archive, simulate, write):
    plots = simulate(seasons=2)
    later = (plots["season"] == 2021) & (plots["treatment"] > "T1")
    archive.import_files(write(plots.assign(treatment=plots["treatment"].where(~later, plots["treatment"] + " new"))))
    across = archive.track()["between"].query("season_a != season_b")
    assert (
        across["distance"].isna().all()
        and set(across["shared"]) == {2}
        and across["note"].str.contains("too few").all()
    )
    assert all(name.endswith("new") or name < "T2" for name in archive.recommend()["means"]["treatment"])


def test_a_saved_analysis_is_named_reused_and_goes_out_of_date(either, simulate, write):
    plots = simulate(seasons=5)
    either.import_files(write(plots.query("season < 2023 and site != 'S017'")))
    either.track(save="review")
    either.rename("domain", "A", "dry", saved="review")
    assert "dry" in set(either.recommend(groups="review")["advice"]["domain"])
    assert "found again without each" in " ".join(either.track(groups="review").sentences)
    assert list(either.saved()["saved"]["state"]) == ["current"]
    either.import_files(write(plots.query("season >= 2023")))
    assert list(either.saved()["saved"]["state"]) == ["out of date"]
    assert list(either.track(groups="review")["holdout"]["season"]) == ["2023", "2024"]
    since = either.track(since="review")
    assert since["moves"][["site", "change"]].to_numpy().tolist() == [["S017", "new"]]
    assert 'still "split"' in since.sentences[0]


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


def test_new_farms_are_placed_by_the_key(programme, write):
    farms = write(
        "farm,Rainfall,SOIL\ndry,600,clay\nclay,1000,Clay\nsand,1000,sand\ndesert,100,sand\nunknown,1000,\n",
        "farms.csv",
    )
    placed = programme.assign(sites=farms)["assignments"].set_index("site")
    lasting = programme.track()["membership"].set_index("site")["domain"]
    assert list(placed["domain"]) == [*lasting[["Farm 01", "Farm 02", "Farm 03", "Farm 01"]], None]
    assert list(placed["outside"]) == [False, False, False, True, False]
    assert "soil" in placed["note"]["unknown"]
    with pytest.raises(RecdomError, match="no values of soil, which the key needs"):
        programme.assign(sites=write("site,rainfall\nx,600\n", "farms.csv"))


def test_a_site_is_placed_by_its_own_results(programme):
    placed = programme.assign(site="Farm 02")["assignments"].iloc[0]
    assert (placed["treatment"], placed["confidence"] > 0.99) == ("Hybrid / N 150", True)


def test_attributes_that_predict_nothing_give_no_key(archive, simulate, write):
    plots = simulate()
    archive.import_files(
        write(
            plots.assign(
                ph=plots["site"].map(
                    dict(zip(plots["site"].unique(), np.random.default_rng(3).normal(6, 1, 18), strict=True))
                )
            )
        )
    )
    result = archive.recommend()
    assert result["key"].empty and "no key is given" in result.sentences[-1]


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


def test_a_site_is_not_placed_by_one_other(archive, simulate, write):
    archive.import_files(write(simulate(seasons=1, sites=2)))
    with pytest.raises(RecdomError, match="too little data for advice"):
        archive.assign(site="S000")
