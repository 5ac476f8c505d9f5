"""An attribute that comes in another unit joins the stored one, or is refused."""

import pandas as pd
import pytest

from recdom_db import RecdomError


def import_site(archive, site, header, value):
    result = archive.import_files(pd.DataFrame({"site": [site], header: [value]}), kind="sites")
    return " ".join(map(str, result.notes))


def attributes(archive):
    return archive.list()["sites"].set_index("site").drop(columns=["trials", "aliases"])


@pytest.mark.parametrize(
    ("stored", "header", "value", "expected"),
    [
        ("altitude (m)", "Altitude (ft)", "1000", 304.8),
        ("altitude_m", "altitude_ft", "1000", 304.8),
        ("altitude (m a.s.l.)", "altitude (m)", "700", 700),
        ("altitude (m)", "altitude", "700", 700),
        ("altitude (m)", "altitude", "1000 ft", 304.8),
        ("rain (mm)", "rain (inches)", "30", 762),
        ("temperature (°C)", "temperature (°F)", "68", 20),
        ("temperature (deg F)", "temperature (ºC)", "-5", 23),
        ("carbon (%)", "carbon (g kg⁻¹)", "12", 1.2),
        ("P (ppm)", "P (mg/kg)", "12", 12),
        ("size (ha)", "size (acres)", "10", 4.0468564224),
        ("N (kg/ha)", "N (lb/ac)", "100", 112.085115619),
    ],
)
def test_another_unit_is_converted_and_noted(archive, stored, header, value, expected):
    import_site(archive, "A", stored, "5")

    assert f'the stored "{stored}"' in import_site(archive, "B", header, value)
    assert list(attributes(archive).columns) == [stored]
    assert float(attributes(archive).loc["B", stored]) == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize(
    ("stored", "header", "value", "message"),
    [
        ("P (ppm)", "P (mg/L)", "12", "cannot be converted to it exactly"),
        ("temperature range (°C)", "temperature range (°F)", "18", "cannot be converted to it exactly"),
        ("altitude (m)", "altitude (ft)", "high", '"high" under "altitude .ft." is not a number'),
    ],
)
def test_what_does_not_convert_is_refused(archive, stored, header, value, message):
    import_site(archive, "A", stored, "5")

    with pytest.raises(RecdomError, match=message):
        import_site(archive, "B", header, value)


def test_brackets_that_hold_no_unit_make_a_second_attribute_with_a_note(archive):
    import_site(archive, "A", "pH (water)", "5")

    assert 'beside "pH (water)"' in import_site(archive, "B", "pH (KCl)", "6")
    assert len(attributes(archive).columns) == 2


def test_the_first_unit_given_holds_throughout_until_undone(either):
    import_site(either, "A", "altitude", "5")

    assert "had no unit" in import_site(either, "B", "altitude (m)", "6")
    assert attributes(either).to_dict("list") == {"altitude (m)": ["5", "6"]}
    either.undo()
    assert attributes(either).to_dict("list") == {"altitude": ["5"]}


def test_a_later_seasons_rain_is_converted_before_it_is_stored_with_the_trials(archive, simulate):
    first, second = (own for _, own in simulate(seasons=2, sites=3).groupby("season"))
    archive.import_files(first.assign(**{"rain (mm)": 500}), experiment="e")
    archive.import_files(second.assign(**{"rain (in)": 30}), experiment="e")

    assert set(archive.show("e", season=2021)["trials"]["rain (mm)"]) == {"762"}
