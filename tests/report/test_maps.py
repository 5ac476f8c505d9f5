"""Maps, and GeoJSON for other programs."""

import json

import numpy as np
import pandas as pd
import pytest

from recdom_db import RecdomError
from recdom_db.model.outlines import world
from recdom_db.output.files import write_geojson

POINTS = pd.DataFrame(
    {
        "site": ["poor", "rich", "unheard of", "far", "nowhere"],
        "latitude": [0.6, 0.6, 0.6, 3.0, None],
        "longitude": [35.0, 35.1, 35.0, 38.0, None],
        "Olsen P (mg/kg)": [5, 18, 400, 8, 8],
    }
)
SQUARE = [[34.7, 0.4], [35.2, 0.4], [35.2, 0.8], [34.7, 0.8], [34.7, 0.4]]


@pytest.mark.parametrize(
    ("longitude", "latitude", "is_land"),
    [(36.8, -1.3, True), (-99.1, 19.4, True), (178.0, -17.8, True), (100, 62, True), (-30, 0, False), (70, -10, False)],
)
def test_the_bundled_outlines_know_land_from_sea(longitude, latitude, is_land):
    assert world().is_near_land(longitude, latitude, 0.01) == is_land


def drawn_points(figure):
    axes = figure.axes[0]
    marked = [line.get_xydata() for line in axes.lines if line.get_linestyle() == "None"]
    return np.vstack([*marked, *(each.get_offsets() for each in axes.collections)]).round(6)


@pytest.mark.parametrize("kind", ["map", "gain-map"])
def test_a_map_has_every_site_in_its_place_and_a_true_scale(beans, kind):
    figure = beans.figure("beans", None, kind=kind)
    axes = figure.axes[0]
    sites = beans.show("beans")["sites"][["longitude", "latitude"]].astype(float)
    assert set(map(tuple, sites.to_numpy())) <= set(map(tuple, drawn_points(figure).tolist()))
    (label,) = (text.get_text() for text in axes.texts if text.get_text().endswith(" km"))
    degrees = np.ptp(axes.lines[-1].get_xdata()) * np.ptp(axes.get_xlim())
    assert 111.2 * degrees == pytest.approx(float(label.split()[0]), rel=0.01)


def test_the_users_outlines_are_drawn(beans, write):
    district = {"type": "Feature", "properties": {}, "geometry": {"type": "MultiPolygon", "coordinates": [[SQUARE]]}}
    outlines = write(json.dumps({"type": "FeatureCollection", "features": [district]}), "districts.geojson")
    axes = beans.figure("beans", None, kind="map", outlines=outlines).axes[0]
    assert any(np.array_equal(path.vertices[:5], SQUARE) for each in axes.collections for path in each.get_paths())


@pytest.mark.parametrize(
    ("text", "cure"),
    [
        ("site,latitude\n", "not GeoJSON"),
        ("[1, 2]", "not GeoJSON"),
        (json.dumps({"type": "Point", "coordinates": [35, 0]}), "no polygons or lines"),
        (json.dumps({"type": "LineString", "coordinates": [[700000, 60000], [710000, 61000]]}), "EPSG:4326"),
    ],
)
def test_outlines_that_cannot_be_drawn_name_the_cure(beans, write, text, cure):
    with pytest.raises(RecdomError, match=cure):
        beans.figure("beans", None, kind="map", outlines=write(text, "districts.geojson"))


def test_a_map_needs_coordinates(mead):
    with pytest.raises(RecdomError, match="latitude"):
        mead.figure("ipiales", None, kind="map")


@pytest.mark.parametrize("command", ["forecast", "assign"])
def test_points_beyond_the_trials_are_marked(beans, command):
    located = getattr(beans, command)("beans", sites=POINTS).locations.set_index("site")
    assert located["beyond"].to_dict() == {"poor": 0, "rich": 0, "unheard of": 1, "far": 1, "nowhere": 0}


def test_geojson_has_longitude_first_and_keeps_a_site_with_no_place(tmp_path):
    with (tmp_path / "out.geojson").open("w", encoding="utf-8") as stream:
        write_geojson(POINTS.assign(gain=[1, 2, 3, np.nan, 5]), stream)
    features = json.loads((tmp_path / "out.geojson").read_text(encoding="utf-8"))["features"]
    assert features[1]["geometry"] == {"type": "Point", "coordinates": [35.1, 0.6]}
    assert features[3]["properties"]["gain"] is None
    assert features[4]["geometry"] is None and features[4]["properties"]["site"] == "nowhere"


def test_points_with_their_coordinates_swapped_are_refused(beans):
    swapped = POINTS.rename(columns={"latitude": "longitude", "longitude": "latitude"})
    with pytest.raises(RecdomError, match="Exchange the two headers"):
        beans.forecast("beans", sites=swapped)
    assert beans.forecast("beans", sites=POINTS.assign(latitude=-20.0)).locations["beyond"][:4].all()


def test_a_grid_that_lacks_what_places_a_farm_is_refused(beans):
    with pytest.raises(RecdomError, match="Olsen P"):
        beans.figure("beans", None, kind="map", sites=POINTS.drop(columns="Olsen P (mg/kg)"))


@pytest.mark.parametrize("names", [("Y", "X"), ("latitud", "longitud"), ("lat", "lon")])
def test_a_grids_coordinates_may_have_other_names(beans, names):
    renamed = POINTS.rename(columns=dict(zip(["latitude", "longitude"], names, strict=True)))
    pd.testing.assert_frame_equal(*(beans.forecast("beans", sites=each).locations for each in (POINTS, renamed)))
