"""Placing farms, on simulated series whose truth is known."""

import numpy as np
import pytest

from recdom_db import RecdomError


def test_new_farms_are_placed_by_the_key(programme, write):
    farms = write(
        "farm,Rainfall,SOIL\ndry,600,clay\nclay,1000,Clay\nsand,1000,sand\ndesert,100,sand\nunknown,1000,\n",
        "farms.csv",
    )
    placed = programme.assign(sites=farms)["assignments"].set_index("site")
    lasting = programme.track()["membership"].set_index("site")["domain"]
    assert list(placed["domain"][:4]) == list(lasting[["Farm 01", "Farm 02", "Farm 03", "Farm 01"]])
    assert placed["domain"]["unknown"] in set(lasting[["Farm 02", "Farm 03"]])
    assert (placed["basis"]["unknown"], placed["confidence"]["unknown"] < 0.8) == (
        "the forecast from its attributes",
        True,
    )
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


def test_the_attribute_that_defines_the_groups_places_a_farm(programme, write):
    farms = write("farm,rainfall,soil\nlow,799,clay\nat the cut,800,sand\nunknown,,sand\n", "farms.csv")
    result = programme.assign(sites=farms, groups_by="rainfall", cut=800)["assignments"]
    advice = programme.recommend(groups_by="rainfall", cut=800)
    assert list(result["domain"]) == ["<800", "≥800", None]
    assert list(result["treatment"]) == [*advice["advice"]["treatment"], advice["blanket"]["treatment"].item()]
