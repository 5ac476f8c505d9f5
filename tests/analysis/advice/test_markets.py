"""Prices and costs that differ by zone or by site, and those that are only tried. All data are simulated."""

import pandas as pd
import pytest
from numpy.testing import assert_allclose

from recdom_db import RecdomError


@pytest.fixture
def like_farms(either, sow):
    """Lime gains 500 everywhere, and costs 300 of grain at the general prices. F0 to F3 are remote."""
    plots = sow({"treatment": ["none", "lime"]}, lambda rows: 500.0 * (rows["treatment"] == "lime"), 8, 2, recur=True)
    either.import_files(plots, experiment="e")
    sites = pd.DataFrame(
        {"site": [f"F{farm}" for farm in range(8)], "road": ["far"] * 4 + ["near"] * 4, "soil": "loam"}
    )
    either.import_files(sites, kind="sites")
    either.costs(price=1, adjustment=0, minimum_return=0, cost={"none": 0, "lime": 300})
    return either


def limed(archive, **options):
    choices = archive.forecast(**options)["choices"]
    return list(choices["site"][choices["treatment"] == "lime"])


def test_prices_alone_make_domains_and_place_new_farms(like_farms):
    like_farms.costs(where={"Road": "far"}, price=0.5)
    result = like_farms.recommend()
    assert dict(result["economics"][["treatment", "price"]].head(2).to_numpy()) == {"none": 0.5, "lime": 1}
    assert "a price of 0.5 to 1" in " ".join(result.sentences)
    farms = pd.DataFrame({"site": ["x", "y"], "road": ["Far", "unheard of"]})
    assert limed(like_farms, sites=farms) == ["y"]
    assert list(like_farms.assign(sites=farms)["assignments"]["treatment"]) == ["none", "lime"]


def test_a_sites_own_cost_comes_before_its_zones_and_its_zones_before_the_general_one(like_farms):
    like_farms.costs(where="road=far", price=0.5)
    like_farms.costs(site=["F0", "F7"], cost={"lime": 200})
    like_farms.costs(site="F7", cost={"lime": 600})
    like_farms.costs(site="F1", cost={"lime": 280})
    assert limed(like_farms) == ["F0", "F4", "F5", "F6"]
    assert len(like_farms.costs()["local"]) == 4
    like_farms.costs(where="road=far", clear=True)
    assert len(limed(like_farms)) == 7
    like_farms.undo()
    assert len(limed(like_farms)) == 4
    assert like_farms.costs(clear=True)["local"].empty


def test_the_chance_of_a_loss_is_at_each_sites_own_prices(like_farms):
    like_farms.costs(site=["F0", "F1"], cost={"lime": 700})
    assert_allclose(like_farms.recommend(groups="all")["risk"]["loses"][0], 0.25, atol=0.01)


def test_a_scenario_holds_everywhere_and_is_not_stored(like_farms, location, dump):
    like_farms.costs(where="road=far", price=0.5)
    before = dump(location)
    assert len(limed(like_farms, price=0.7)) == 8 and limed(like_farms, minimum_return=100) == []
    assert "was not stored" in " ".join(like_farms.recommend(price=0.7).sentences)
    assert dump(location) == before


def test_a_merge_keeps_the_local_costs(like_farms):
    extra = pd.DataFrame({"site": "Ef7", "season": 2030, "treatment": ["none", "Lime"], "yield": [4000, 4500]})
    like_farms.import_files(extra, experiment="e")
    like_farms.costs(site="Ef7", cost={"Lime": 900})
    like_farms.merge("treatment", "Lime", "lime", "e")
    like_farms.merge("site", "Ef7", "F7")
    assert like_farms.costs()["local"].to_numpy().tolist() == [["F7", "lime", 900]]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"where": "road=Far away", "price": 2}, 'no zone "Far away"'),
        ({"where": "rain=1", "price": 2}, 'no site attribute "rain"'),
        ({"where": ["road=far", "soil=loam"], "price": 2}, "already differ by road"),
        ({"site": "F9", "price": 2}, 'no site "F9"'),
        ({"site": "F1", "adjustment": 5}, "hold for all sites"),
        ({"site": "F1"}, "Give a price or a cost"),
    ],
)
def test_a_local_price_that_cannot_hold_is_refused(like_farms, options, words):
    with pytest.raises(RecdomError, match=words):
        like_farms.costs(**options)
    assert like_farms.costs()["local"].empty


def test_a_scenario_that_lacks_a_price_or_a_cost_is_refused(like_farms):
    like_farms.costs(clear=True)
    with pytest.raises(RecdomError, match="Give a --price"):
        like_farms.recommend(max_cost=5)
    with pytest.raises(RecdomError, match="there is none for none"):
        like_farms.recommend(price=1, cost="lime=5")
