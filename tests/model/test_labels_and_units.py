import pytest

from recdom_db.model.labels import season_key, season_year
from recdom_db.model.units import conversion, split_unit


@pytest.mark.parametrize(
    ("label", "year"),
    [
        ("1985", 1985),
        ("87", 1987),
        ("05", 2005),
        ("2019A", 2019),
        ("79-80", 1979),
        ("1981/82", 1981),
        ("Kharif 2020", 2020),
        ("wet", None),
    ],
)
def test_a_seasons_year_is_read_from_its_label(label, year):
    assert season_year(label) == year


def test_seasons_sort_by_time():
    assert sorted(["01", "2019B", "99", "2019A", "1981/82"], key=season_key) == [
        "1981/82",
        "99",
        "01",
        "2019A",
        "2019B",
    ]


@pytest.mark.parametrize(
    ("header", "parts"),
    [
        ("Yield (t/ha)", ("Yield", "t/ha")),
        ("yield_kg_ha", ("yield", "kg/ha")),
        ("height [cm]", ("height", "cm")),
        ("plant_height", ("plant_height", "")),
    ],
)
def test_a_unit_is_split_from_its_header(header, parts):
    assert split_unit(header) == parts


@pytest.mark.parametrize(
    ("unit", "into", "factor"),
    [("t/ha", "kg/ha", 1000), ("Mg ha-1", "t/ha", 1), ("g/m²", "kg/ha", 10), ("cm", "m", 0.01)],
)
def test_exact_conversions(unit, into, factor):
    assert conversion(unit, into) == pytest.approx(factor)


@pytest.mark.parametrize(("unit", "into"), [("kg/plot", "kg/ha"), ("bu/ac", "t/ha"), ("mg/ha", "t/ha"), ("cm", "kg")])
def test_other_conversions_are_not_made(unit, into):
    assert conversion(unit, into) is None
