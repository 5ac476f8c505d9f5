"""Coordinates that cannot be right are findings, and unusual ones that can be are not."""

import pandas as pd
import pytest

KENYA = [(0.52, 35.27), (0.28, 34.75), (-0.30, 36.07), (1.02, 35.00), (-0.53, 37.45), (-0.68, 34.77), (0.05, 37.65)]
MEXICO = [(19.53, -98.85), (27.37, -109.93), (20.58, -100.82), (19.23, -99.55), (18.68, -99.13), (20.45, -97.64)]


@pytest.fixture
def findings(archive, simulate):
    def findings(places):
        archive.import_files(simulate(seasons=1, sites=len(places)), experiment="e")
        sites = pd.DataFrame(places, columns=["latitude", "longitude"])
        archive.import_files(sites.assign(site=[f"S{at:03d}" for at in sites.index]), kind="sites")
        return archive.check("e")["findings"].query("kind == 'coordinates'")

    return findings


NAIROBI = [(-1.1 - at / 50, 36.7 + at % 3 / 20) for at in range(9)]
TUVALU = [(-8.52, 179.2), (-7.48, 178.68), (-5.68, 176.13)]


@pytest.mark.parametrize(
    "places",
    [KENYA, MEXICO, KENYA + MEXICO, [*KENYA, (-17.72, 31.02)], [KENYA[0]] * 5, [*NAIROBI, (1.1, 36.7)], TUVALU],
)
def test_real_places_are_not_suspect(findings, places):
    assert findings(places).empty


@pytest.mark.parametrize(
    ("places", "said"),
    [
        ([*KENYA, (35.5, 0.4)], "0.4 and 35.5 would be among them"),
        ([*MEXICO, (19.9, 99.2)], "19.9 and -99.2 would be among them"),
        ([*MEXICO, (-99.2, 19.9)], "swapped"),
        ([*KENYA, (0, 0)], "at sea"),
        ([*KENYA, (57300, 752000)], "not decimal degrees"),
    ],
)
def test_a_slip_at_one_site_is_named(findings, places, said):
    (found,) = findings(places).itertuples()
    assert found.site == f"S{len(places) - 1:03d}" and said in found.message


def test_many_sites_with_one_slip_do_not_hide_each_other(findings):
    found = findings([*MEXICO, *((-latitude - 0.1, longitude) for latitude, longitude in MEXICO[:4])])
    assert sorted(found["site"]) == ["S006", "S007", "S008", "S009"]


def test_all_sites_swapped_into_the_sea(findings):
    ghana = [(6.7, -1.6), (9.4, -1.0), (7.3, -2.3), (10.1, -2.5), (7.4, -1.4)]
    assert "swapped" in findings([place[::-1] for place in ghana])["message"].item()
