"""Omission trials, simulated. N adds 1,200 everywhere, P 800 on three farms in four, and K nothing."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

PRESENT = pd.DataFrame([[0, 0, 0], [0, 1, 1], [1, 0, 1], [1, 1, 0], [1, 1, 1]], columns=["N", "P", "K"])


def response(rows):
    return 1200 * (rows["N"] > 0) + 800 * (rows["P"] > 0) * (rows["farm"] % 4 > 0)


def test_each_nutrients_response_efficiency_and_share_that_does_not_respond(archive, sow, at_cost):
    archive.import_files(sow(PRESENT * [100, 30, 50], response, farms=40), experiment="e", factor=["N", "P", "K"])
    found = archive.recommend(groups="all", **at_cost(N=4, P=10, K=2))["nutrients"]
    assert list(found["nutrient"]) == ["N", "P", "K"] and (found["trials"] == 40).all()
    assert_allclose(found["response"], [1200, 600, 0], atol=25)
    assert_allclose(found["efficiency"], [12, 20, 0], atol=0.7)
    assert_allclose(found["value_cost"], [3, 2, 0], atol=0.2)
    assert_allclose(found["unresponsive"], [0, 0.25, 1], atol=0.02)
    lacking = {f"F{farm}": "rich" if farm % 4 == 0 else "poor" for farm in range(40)}
    by_domain = archive.recommend(groups=lacking)["nutrients"].query("nutrient == 'P'").set_index("domain")
    assert_allclose(by_domain.loc[["rich", "poor"], "unresponsive"], [1, 0], atol=0.02)


def test_each_farm_may_have_its_own_dressing(archive, sow):
    plots = sow(lambda farm: PRESENT * [77 + 2 * farm, 20 + farm, 70 - farm], response, farms=24)
    archive.import_files(plots, experiment="e", factor=["N", "P", "K"])
    result = archive.recommend(groups="all")
    found = result["nutrients"].iloc[0]
    assert found["trials"] == 24 and found["rate"] == pytest.approx(100)
    assert_allclose(result["nutrients"]["response"], [1200, 600, 0], atol=30)
    assert "curves" not in result


@pytest.mark.parametrize(
    "names",
    [["Control", "PK", "NK", "NP", "NPK"], ["none", "-N", "NPK - P", "minus K", "N+P+K"]],
    ids=["given", "omitted"],
)
def test_nutrients_are_read_from_names(archive, sow, names):
    plots = sow(PRESENT.assign(treatment=names), response, farms=20).drop(columns=["N", "P", "K"])
    archive.import_files(plots, experiment="e")
    result = archive.recommend(groups="all")
    assert_allclose(result["nutrients"].set_index("nutrient")["response"][["N", "P", "K"]], [1200, 600, 0], atol=30)
    assert result["nutrients"]["efficiency"].isna().all()
    assert result["means"].set_index("treatment")["gain"][names[0]] == 0


def test_the_contrasts_of_an_omission_trial_are_the_nutrients_responses(archive, sow):
    rates = pd.DataFrame([[50, 30, 50], [150, 30, 50], [100, 60, 50], [100, 30, 25]], columns=["N", "P", "K"])
    plots = sow(pd.concat([PRESENT * [100, 30, 50], rates]), response, farms=3)
    archive.import_files(plots, experiment="e", factor=["N", "P", "K"])
    found = archive.contrasts()["contrasts"].query("site == 'F1'")
    means = plots.query("site == 'F1'").groupby(["N", "P", "K"])["yield"].mean()
    assert list(found["contrast"]) == [f"with {name} - without {name}" for name in "NPK"]
    assert_allclose(found["estimate"], means[100, 30, 50] - means[[(0, 30, 50), (100, 0, 50), (100, 30, 0)]])
    assert np.isfinite(found["p"]).all()


def test_a_full_factorial_keeps_its_effects(archive, sow):
    treatments = pd.DataFrame(list(np.ndindex(2, 2, 2)), columns=["N", "P", "K"]) * 50
    archive.import_files(sow(treatments, response, farms=3), experiment="e", factor=["N", "P", "K"])
    assert "N × P" in set(archive.contrasts()["contrasts"]["contrast"])
