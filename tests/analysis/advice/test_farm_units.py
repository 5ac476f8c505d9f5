"""New farms are read in the units of the stored attributes."""

import pandas as pd
import pytest

from recdom_db import RecdomError


@pytest.fixture
def hills(archive, simulate):
    """T0 is best below 1,000 m, and T1 above 1,500 m."""
    archive.import_files(simulate(domains=2), experiment="e")
    sites = [(f"S{at:03d}", 400 + 1200 * (at % 2) + 30 * at, 5 + at % 7 / 4) for at in range(18)]
    archive.import_files(pd.DataFrame(sites, columns=["site", "altitude (m)", "pH"]), kind="sites")
    return archive


def advised(archive, columns):
    farms = pd.DataFrame({"site": ["low", "high"], **columns})
    return list(archive.assign(sites=farms)["assignments"]["treatment"])


@pytest.mark.parametrize(
    "columns",
    [
        {"altitude (ft)": [2297, 6000]},
        {"Altitude_ft": ["2297", "6000"]},
        {"altitude（ft）": [2297, 6000]},
        {"altitude (km)": [0.7, 1.8]},
        {"altitude": [700, 1800]},
        {"altitude": ["2297 ft", "1800"]},
    ],
)
def test_a_farm_gets_the_same_advice_in_any_unit(hills, columns):
    assert advised(hills, columns) == ["T0", "T1"]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"altitude (hPa)": [930, 810]}, r'column "altitude \(hPa\)": the archive has this in m, and hPa cannot'),
        ({"altitude": ["2,297 ft", "1800"]}, '"2,297 ft" for low cannot be read as a number'),
        ({"altitude (ft)": ["2297", "no"]}, '"no" for high cannot be read as a number'),
        ({"altitude": [700, 1800], "pH": ["acid", "6"]}, '"acid" for low cannot be read as a number'),
        ({"altitude": [700, 1800], "pH (%)": [5, 6]}, 'has "pH" with no unit'),
    ],
)
def test_what_cannot_be_read_in_the_stored_unit_is_refused(hills, columns, message):
    with pytest.raises(RecdomError, match=message):
        advised(hills, columns)
