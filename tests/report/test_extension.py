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
        means = plots[plots["site"] == host].groupby("P")["yield (t/ha)"].mean()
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
