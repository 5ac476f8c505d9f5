"""The brief and the hosts' sheets, read back out of their PDFs."""

import re

import numpy as np
import pandas as pd
import pytest

from recdom_db import RecdomError
from recdom_db.demo.simulations import simulated_rates

STATISTICAL = re.compile(
    r"\b(interval\w*|intervall?[eo]s?|significa\w+|varian[cz]\w+|cluster\w*|held-out|p-value|CV|SED|ANOVA|"
    r"standard error|error estándar|erreur type|regression|REML)\b",
    re.IGNORECASE,
)


def test_the_brief_has_each_domains_advice_cost_return_and_risk(beans, pages):
    text = " ".join(pages(beans, "beans", brief=True))
    found = beans.recommend()
    changes = found["risk"].query("advised and domain != 'all'")
    assert len(found["advice"]) > 1 and len(changes)
    for row in changes.itertuples():
        own = text.partition(f"Domain {row.domain}: use {row.treatment}")[2].partition("Domain ")[0]
        gain, cost, profit = re.search(r"about (\S+) t/ha higher.*costs (\S+) more.*leave about (\S+)", own).groups()
        assert float(cost) == 3.5 * float(row.treatment.split()[-1])
        assert (float(gain), float(profit)) == pytest.approx((row.gain, row.profit), rel=0.05)
        assert float(re.search(r"(\d+)% of the farms lose money", own)[1]) == pytest.approx(100 * row.loses, abs=5)
    assert "Olsen P" in text.partition("Which domain is a farm in?")[2] and "a price of 600" in text
    assert "P in kg/ha" in text


@pytest.mark.parametrize(
    ("language", "title"), [("en", "What to recommend"), ("es", "Qué recomendar"), ("fr", "Que recommander")]
)
def test_the_brief_is_short_and_plain_in_each_language(beans, pages, language, title):
    found = pages(beans, "beans", brief=True, language=language)
    text = " ".join(found)
    assert len(found) <= 2 and title in text and not STATISTICAL.search(text)
    assert re.search(r"0\.\d+ t/ha" if language == "en" else r"0,\d+ t/ha", text)


def test_a_brief_of_many_domains_keeps_to_two_pages_and_says_what_it_lacks(archive, simulate, pages):
    archive.import_files(simulate(seasons=2, sites=90), experiment="e")
    groups = {f"S{site:03d}": f"The district that has the number {site // 2}" for site in range(90)}
    found = pages(archive, "e", brief=True, groups=groups)
    assert len(found) <= 2 and re.search(r"The review has \d+ more domains", " ".join(found))


def test_a_sheet_has_its_hosts_own_results_and_no_other_sites_name(beans, pages):
    plots = simulated_rates()[0]
    hosts = ["Bean farm 07", "Bean farm 30"]
    advice = beans.recommend()
    advised = advice["membership"].merge(advice["advice"], on="domain").set_index("site")["treatment"]
    for host, page in zip(hosts, pages(beans, "beans", for_site=hosts), strict=True):
        assert set(re.findall(r"Bean farm \d+", page)) == {host} and not STATISTICAL.search(page)
        shown = pd.Series({int(rate): float(mean) for rate, mean in re.findall(r"P (\d+) (\d\.\d+) all sites", page)})
        means = plots[plots["site"] == host].groupby("P (kg/ha)")["yield (t/ha)"].mean()
        assert np.allclose(shown.sort_index(), means, atol=0.0051) and shown.is_monotonic_decreasing
        assert re.search(rf"(Use|Keep) {advised[host]}\.", page)


def test_every_site_has_a_sheet(archive, clean, pages):
    archive.import_files(clean, experiment="e")
    assert len(pages(archive, "e", site_sheets=True)) == clean["site"].nunique()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"brief": True, "site_sheets": True}, "--brief"),
        ({"brief": True, "section": "findings"}, "--section"),
        ({"for_site": "Bean farm 99"}, "Bean farm 99"),
    ],
)
def test_options_that_cannot_take_effect_are_refused(beans, tmp_path, options, cause):
    with pytest.raises(RecdomError, match=cause):
        beans.report("beans", tmp_path / "out.pdf", **options)
    assert not list(tmp_path.iterdir())


def farms(responses, seed=1, sites=40, seasons=3):
    """`responses` gives each treatment's true yield from a site's rain and from a cause that was not recorded."""
    rng = np.random.default_rng(seed)
    known = pd.DataFrame({"site": [f"S{at}" for at in range(sites)], "rain": rng.uniform(400, 1200, sites).round()})
    true = pd.DataFrame(responses(known["rain"], rng.normal(size=sites)), known.index).assign(site=known["site"])
    plots = true.melt("site", var_name="treatment", value_name="yield")
    plots = plots.merge(pd.DataFrame(np.ndindex(seasons, 3), columns=["season", "block"]) + 1, how="cross")
    return plots.assign(**{"yield": plots["yield"] + rng.normal(0, 0.2, len(plots))}), known


def load(archive, plots, known):
    archive.import_files(plots, experiment="e")
    archive.import_files(known, kind="sites")


def test_the_risk_beside_a_key_is_that_of_farms_which_the_key_places(archive, pages):
    def responses(rain, hidden):
        wetness = (rain - 800) / 600 + 0.4 * hidden
        return {"Local": 4, "Wet": 4.1 + wetness, "Dry": 4.1 - wetness}

    load(archive, *farms(responses, sites=120))
    text = " ".join(pages(archive, "e", brief=True, check="Local"))
    rng = np.random.default_rng(2)
    rain = rng.uniform(400, 1200, 100_000)
    new = responses(rain, rng.normal(size=len(rain)))
    losing = 100 * np.mean(np.where(rain > 800, new["Wet"], new["Dry"]) < 4)
    stated = [int(each) for each in re.findall(r"(\d+)% of the farms do worse", text)]
    assert losing > 15 and np.mean(stated) == pytest.approx(losing, abs=6)


def test_every_gain_in_a_brief_is_over_one_reference(archive, pages):
    load(archive, *farms(lambda rain, _: {"Local": 2, "Half": 3, "Full": 4 + rain / 1000}))
    text = " ".join(pages(archive, "e", brief=True, price=100, cost=["Local=0", "Half=20", "Full=40"]))
    most, least = map(float, re.search(r"gains about (\S+) where .* and (\S+) where", text).groups())
    assert "2.8 higher than with Local" in text and (most, least) == pytest.approx((3.05, 2.55), abs=0.15)


def test_a_brief_under_a_limit_states_it_and_does_not_deny_the_gain(archive, pages):
    load(archive, *farms(lambda *_: {"Local": 2, "Full": 4}, sites=8))
    text = " ".join(pages(archive, "e", brief=True, price=100, cost=["Local=0", "Full=40"], max_cost=20))
    assert "cost at most 20" in text and "Nothing else that was tried" not in text


def test_a_sheet_counts_money_at_its_own_sites_price(archive, pages):
    load(archive, *farms(lambda *_: {"Local": 2, "Full": 4}, sites=8))
    archive.costs(price=400, cost=["Local=0", "Full=50"])
    archive.costs(site="S1", price=150)
    (page,) = pages(archive, "e", for_site="S1")
    assert float(re.search(r"leave about (\d+)", page)[1]) == pytest.approx(2 * 0.9 * 150 - 50, rel=0.07)
    assert "a price of 150" in page


def test_a_rates_unit_is_kept_and_another_is_refused(archive, tmp_path):
    plots = simulated_rates()[0].head(40)
    archive.import_files(plots, experiment="e", factor="P")
    archive.export("e", tmp_path / "e.csv")
    assert "factor: P (kg/ha)" in (tmp_path / "e.csv").read_text(encoding="utf-8")
    with pytest.raises(RecdomError, match="lb/ac here, and in kg/ha"):
        archive.import_files(
            plots.rename(columns={"P (kg/ha)": "P (lb/ac)"}).assign(season=2030), experiment="e", factor="P"
        )


def test_each_separate_series_is_measured_against_its_own_check(archive, pages):
    first, _ = farms(lambda *_: {"Local": 2, "A": 3, "B": 2}, sites=8)
    second, _ = farms(lambda *_: {"Usual": 3, "C": 3.5, "D": 3}, sites=6)
    archive.import_files(pd.concat([first, second.assign(site="T" + second["site"])]), experiment="e")
    archive.mark("e", "Local", "Usual", check=True)
    assert "higher than with Usual" in " ".join(pages(archive, "e", brief=True))


def test_the_brief_tells_of_a_season_far_worse_than_the_rest(archive, pages):
    """The dressing gains 2 t/ha, but in one season of four it gains nothing on every other farm."""
    rng = np.random.default_rng(1)
    season, farm, is_dressed, block = np.indices((4, 20, 2, 2)).reshape(4, -1)
    gain = 2 * is_dressed * ((season > 0) | (farm % 2 == 0))
    plots = {"site": season * 20 + farm, "season": 2020 + season, "block": block + 1}
    plots |= {"treatment": np.where(is_dressed, "dressed", "none"), "yield": rng.normal(3 + gain, 0.05)}
    archive.import_files(pd.DataFrame(plots), experiment="e")
    archive.costs(price=100, cost={"none": 0, "dressed": 50})
    assert "In the worst season of the trials, about 50% did." in " ".join(pages(archive, "e", brief=True))


def test_a_brief_without_a_unit_says_how_to_give_one(archive, simulate, tmp_path):
    plots = simulate(seasons=1, sites=6)
    archive.import_files(plots, experiment="e")
    assert any('"yield (UNIT)"' in note for note in archive.report("e", tmp_path / "b.html", brief=True).left_out)
    archive.import_files(plots.rename(columns={"yield": "yield (t/ha)"}), experiment="e")
    assert not archive.report("e", tmp_path / "b.html", brief=True).left_out
